"""Programs for the emulated card. test_emulated_cuda.py runs each under `tilefit run`, by its name."""

import contextlib
import ctypes as c
import sys
import types

import numpy as np
from emulated_card import PASSED_ON, Handle, driver, nvidia, on_card, pointers_to

N, T = 0, 1
LOWER, UPPER, LEFT, NON_UNIT = 0, 1, 0, 0
F32, F64, F16, I8 = 0, 1, 2, 3
COMPUTE_16F, COMPUTE_32F, COMPUTE_64F, COMPUTE_TF32 = 64, 68, 70, 77

n = 20
ONES = np.tri(n)
MINIMA = ONES @ ONES.T
one, two, zero = np.ones(1), np.full(1, 2.0), np.zeros(1)


def check_taken(handle, result, wanted, *call):
    """The work is on the handle's stream, and nowhere else."""
    before = np.copy(result)
    assert handle.call(*call) == 0, call[0]
    np.testing.assert_array_equal(result, before)
    handle.wait()
    np.testing.assert_allclose(result, wanted, atol=1e-9, equal_nan=False)


def factorisations():
    handle = Handle()
    factor = ONES + np.triu(MINIMA, 1)
    a, info = on_card(MINIMA), on_card(np.full(3, -7, np.int32))
    check_taken(handle, a, factor, "cusolverDnDpotrf", LOWER, n, a, n, 0, 0, info)
    assert list(info) == [0, -7, -7]
    a[...] = MINIMA
    check_taken(handle, a, factor, "cusolverDnXpotrf", 0, LOWER, n, F64, a, n, F64, 0, 0, 0, 0, info)
    for call in (("cusolverDnDpotrs", LOWER, n, 2, a, n), ("cusolverDnXpotrs", 0, LOWER, n, 2, F64, a, n, F64)):
        b, info[0] = on_card(MINIMA[:, :2]), -7
        check_taken(handle, b, np.eye(n, 2), *call, b, n, info)
        assert info[0] == 0
    b = on_card(ONES[:, :2])
    check_taken(handle, b, 2 * np.eye(n, 2), "cublasDtrsm_v2_64", LEFT, LOWER, N, NON_UNIT, n, 2, two, a, n, b, n)
    inverse = np.tril(np.linalg.inv(MINIMA)) + np.triu(MINIMA, 1)
    check_taken(handle, a, inverse, "cusolverDnDpotri", LOWER, n, a, n, 0, 0, info)

    matrices = [on_card(scale * MINIMA) for scale in (1, -1, 4)]
    wanted = 2 * ONES + np.triu(4 * MINIMA, 1)
    check_taken(handle, matrices[2], wanted, "cusolverDnDpotrfBatched", LOWER, n, pointers_to(matrices), n, info, 3)
    assert list(info) == [0, 1, 0]
    sides = [on_card(MINIMA[:, 0]) for _ in range(2)]
    call = ("cusolverDnDpotrsBatched", LOWER, n, 1, pointers_to(matrices[::2]), n, pointers_to(sides), n, info, 2)
    check_taken(handle, sides, [np.eye(n)[0], np.eye(n)[0] / 4], *call)
    assert list(info) == [0, 1, 0]


def products():
    handle = Handle()
    a, out = on_card([ONES, 2 * ONES]), on_card(np.full((2, n, n), np.nan))
    squares = np.array([MINIMA, 2 * MINIMA])
    start = (N, T, n, n, n)
    check_taken(handle, out[0], 2 * MINIMA, "cublasDgemm_v2", *start, two, a, n, a, n, zero, out, n)
    call = ("cublasGemmEx", *start, one, a, F64, n, a, F64, n, two, out, F64, n, COMPUTE_64F, -1)
    check_taken(handle, out[0], 5 * MINIMA, *call)
    call = ("cublasDgemmStridedBatched_64", *start, one, a, n, n * n, a, n, 0, zero, out, n, n * n, 2)
    check_taken(handle, out, squares, *call)
    arrays = [pointers_to(x) for x in (a[::-1], [a[0], a[0]], out[::-1])]
    call = ("cublasDgemmBatched", *start, one, arrays[0], n, arrays[1], n, two, arrays[2], n, 2)
    check_taken(handle, out, 3 * squares, *call)

    # A graph holds the calls that were planned before it. It runs nothing until it is replayed.
    handle.capture(True)
    assert handle.call(*call) == 0
    assert handle.call("cublasDgemm_v2", N, T, 7, n, n, one, a, n, a, n, zero, out, n) == PASSED_ON
    handle.capture(False)
    handle.wait()
    assert (out == 3 * squares).all()
    handle.replay()
    handle.replay()
    assert (out == 15 * squares).all()

    # A stream keeps a small workspace. Another stream may not use that.
    driver.emulation_exhaust_pool(True)
    assert handle.call(*call) == 0
    handle.wait()
    handle = Handle()
    assert handle.call(*call) == PASSED_ON and handle.got_the_arguments()
    handle.wait()
    assert (out == 31 * squares).all()


def refusals():
    a, out, info = on_card(ONES), on_card(np.zeros((n, n))), on_card(np.zeros(2, np.int32))
    gemm = ("cublasDgemm_v2", N, T, n, n, n, one, a, n, a, n, zero, out, n)

    def general(inputs, output, compute, algorithm=-1):
        call = ("cublasGemmStridedBatchedEx", N, T, n, n, n, one, a, inputs, n, 2**33, a, inputs, n, 2**34, zero, out)
        return (*call, output, n, 2**35, 1, compute, algorithm)

    for settings, call in (
        ({"pointer_mode": 1}, gemm),
        ({"math": 2}, gemm),
        ({"math": 8}, gemm),
        ({"multiprocessors": 4}, gemm),
        ({"math": 3}, ("cublasCgemm_v2", *gemm[1:])),
        ({"math": 3}, general(F32, F32, COMPUTE_32F)),
        ({}, general(F16, F32, COMPUTE_32F)),
        ({}, general(I8, I8, COMPUTE_32F)),
        ({}, general(F16, F16, COMPUTE_16F)),
        ({}, general(F64, F64, COMPUTE_64F, 3)),
        ({}, (*gemm[:6], zero, *gemm[7:])),
        ({}, (*gemm[:-1], n - 1)),
        ({}, (*gemm[:-2], np.zeros((n, n)), n)),
        ({}, (*gemm[:3], 0, *gemm[4:])),
        ({}, ("cublasDgemm_v2", 3, *gemm[2:])),
        ({}, ("cusolverDnDpotrf", 2, n, out, n, 0, 0, info)),
        ({}, ("cusolverDnXpotrf", 0, LOWER, n, F16, out, n, F16, 0, 0, 0, 0, info)),
        ({}, ("cusolverDnDpotrsBatched", LOWER, n, 2, pointers_to([a]), n, pointers_to([out]), n, info, 1)),
    ):
        handle = Handle(**settings)
        assert handle.call(*call) == PASSED_ON and handle.got_the_arguments(), (settings, call)
    handle = Handle()
    addresses = [c.c_void_p(x.ctypes.data) for x in (a, out)]
    assert nvidia.solver_multiplies(c.CDLL(None).cublasDgemm_v2, c.byref(handle), n, *addresses) == PASSED_ON
    driver.cuCtxSynchronize()
    assert not out.any()


def modes():
    """With TILEFIT_OFFLOAD=never, for the record of what each means."""
    a = on_card(np.zeros((n, n), np.float32))
    Handle(math=3).call("cublasSgemm_v2", N, N, 1, n, n, one, a, n, a, n, zero, a, n)
    Handle(math=16).call("cublasSgemm_v2", N, N, 2, n, n, one, a[1:], n, a, n, zero, a, n)
    Handle().call("cublasGemmEx", N, N, 3, n, n, one, a, F32, n, a, F32, n, zero, a, F32, n, COMPUTE_TF32, -1)
    Handle().call("cublasSgemmEx", T, N, 4, n, n, one, a, F16, n, a, F16, n, zero, a, F16, n)


def one_product():
    a, out = on_card(ONES), on_card(ONES)
    print(Handle().call("cublasDgemm_v2", N, T, n, n, n, one, a, n, a, n, zero, out, n))


def package():
    """The package on device memory, through arrays that say what CuPy's do."""
    handle = Handle()

    class ndarray(np.ndarray):
        __module__ = "cupy"
        device = contextlib.nullcontext()

        def __dlpack__(self, stream):
            capsule = np.asarray(self).__dlpack__()
            address_of = c.pythonapi.PyCapsule_GetPointer
            address_of.restype = c.c_void_p
            c.c_int32.from_address(address_of(c.py_object(capsule), b"dltensor") + 8).value = 2  # kDLCUDA
            return capsule

        def get(self):
            handle.wait()
            return np.asarray(self)

    def empty(shape, dtype):
        return on_card(np.full(int(np.prod(shape)), 99, dtype)).reshape(shape).view(ndarray)

    stream = types.SimpleNamespace(ptr=handle.stream, is_capturing=lambda: capturing)
    cupy = sys.modules["cupy"] = types.ModuleType("cupy")
    cupy.ndarray, cupy.empty, cupy.cuda = ndarray, empty, types.SimpleNamespace(get_current_stream=lambda _: stream)
    import tilefit

    ones, factor, capturing = on_card(ONES).view(ndarray), on_card(ONES).view(ndarray), False

    def work():
        return tilefit.cholesky(tilefit.matmul(ones, ones.T, out=factor), overwrite=True, check=False)

    work().get()  # Making a plan may wait for the card.
    factor[...] = np.nan
    assert work() is factor and np.isnan(factor).all()
    assert np.allclose(factor.get(), ONES)
    handle.capture(capturing := True)
    work()
    try:
        tilefit.matmul(ones[:3], ones, out=factor[:3])
        raise AssertionError
    except RuntimeError as error:
        assert "before the graph is captured" in str(error)
    handle.capture(capturing := False)
    ones *= 2
    handle.replay()
    assert np.allclose(factor.get(), 2 * ONES)
    assert np.allclose(tilefit.cho_inverse(factor, overwrite=True).get(), np.linalg.inv(4 * MINIMA))
    try:
        tilefit.cholesky(on_card(-MINIMA).view(ndarray))
        raise AssertionError
    except tilefit.LinAlgError as error:
        assert error.pivot == 1


globals()[sys.argv[1]]()
