"""A program's view of the card in tests/cuda_emulation. It needs that folder's libraries on the loader's path."""

import ctypes as c

import numpy as np

driver = c.CDLL("libcuda.so.1")
nvidia = c.CDLL("libemulated_libraries.so")
PASSED_ON = 99

_context = c.c_void_p()
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(c.byref(_context), 0)
driver.cuCtxPushCurrent_v2(_context)


class Handle(c.Structure):
    """Of cuBLAS or cuSOLVER, on a stream of its own."""

    _fields_ = [
        ("stream", c.c_void_p),
        ("pointer_mode", c.c_int),
        ("math", c.c_int),
        ("multiprocessors", c.c_int),
        ("arguments", c.c_int64 * 22),
    ]

    def __init__(self, **settings):
        stream = c.c_void_p()
        driver.cuStreamCreate(c.byref(stream), 0)
        super().__init__(stream, **settings)

    def call(self, routine, *arguments):
        """It goes to whichever library comes first, as a program's call does. An array stands for its address."""
        self.words = [x.ctypes.data if isinstance(x, np.ndarray) else x for x in arguments]
        return getattr(c.CDLL(None), routine)(c.byref(self), *map(c.c_int64, self.words))

    def got_the_arguments(self):
        """The upper half of an int's register may hold anything."""
        return all(x == y or (abs(x) < 2**31 and x == c.c_int32(y).value) for x, y in zip(self.words, self.arguments))

    def wait(self):
        assert driver.cuStreamSynchronize(c.c_void_p(self.stream)) == 0

    def capture(self, starts):
        driver.emulation_capture(c.c_void_p(self.stream), starts)

    def replay(self):
        driver.emulation_replay(c.c_void_p(self.stream))
        self.wait()


def on_card(array):
    """A copy whose matrices are column-major."""
    array = np.asarray(array)
    address = c.c_uint64()
    assert driver.cuMemAlloc_v2(c.byref(address), c.c_size_t(array.nbytes)) == 0
    memory = np.frombuffer((c.c_char * array.nbytes).from_address(address.value), array.dtype)
    copy = memory.reshape(array.mT.shape).mT if array.ndim > 1 else memory.reshape(array.shape)
    copy[...] = array
    return copy


def pointers_to(matrices):
    return on_card([matrix.ctypes.data for matrix in matrices])
