"""What differs between the kinds of array: allocating, copying, streams and the way to DLPack."""

import functools
import importlib
import operator
from collections.abc import Callable, Hashable
from typing import Any

import numpy as np

from tilefit._core import View

Shape = tuple[int, ...]


class Framework:
    """NumPy, and the others where they are like it. New arrays are row-major."""

    name = "NumPy"
    waits = False  # Whether a result must be complete when it is returned.

    def __init__(self, module: str = "numpy") -> None:
        self.xp: Any = importlib.import_module(module)
        self.to_dlpack: Callable[[Any], Any] = lambda array: array
        # What DLPack does not tell of an array, and yet decides whether it is used as it is.
        self.flags: tuple[Callable[[Any], Hashable], ...] = (self.is_writable, lambda array: self.plain(array) is array)

    def plain(self, array: Any) -> Any:
        """The array itself, or a copy that DLPack can describe."""
        if isinstance(array, np.ma.MaskedArray):
            raise TypeError("tilefit does not take masked arrays")
        size = array.itemsize or 1
        if array.flags.aligned and array.dtype.isnative and not any(stride % size for stride in array.strides):
            return array
        return np.array(array, array.dtype.newbyteorder("="))

    def view(self, array: Any) -> View:
        return View(self.to_dlpack(array))

    def is_writable(self, array: Any) -> bool:
        return bool(array.flags.writeable)

    def empty(self, like: Any, shape: Shape, dtype: str | None = None) -> Any:
        return self.xp.empty(shape, dtype or like.dtype)

    def name_of(self, dtype: Any) -> str:
        """Such as "float32", which `empty` takes."""
        return str(np.dtype(dtype).name)

    def assign(self, to: Any, array: Any) -> None:
        to[...] = array

    def copy(self, array: Any, shape: Shape, dtype: str | None = None) -> Any:
        """Broadcast to that shape."""
        result = self.empty(array, shape, dtype)
        self.assign(result, array)
        return result

    def zeros(self, like: Any, shape: Shape, dtype: str) -> Any:
        result = self.empty(like, shape, dtype)
        self.assign(result, 0)
        return result

    def note_written(self, array: Any) -> None:
        pass

    def to_numpy(self, array: Any) -> Any:
        return np.asarray(array)

    def stream(self, device: int) -> int:
        return 0

    def is_capturing(self, device: int) -> bool:
        return False


class Torch(Framework):
    name = "PyTorch"

    def __init__(self, module: str) -> None:
        super().__init__(module)
        self.to_dlpack = self.xp.utils.dlpack.to_dlpack
        self.flags = operator.attrgetter("requires_grad"), self.xp.Tensor.is_conj, self.xp.Tensor.is_neg
        self._increment_version = self.xp.autograd.graph.increment_version

    def plain(self, array: Any) -> Any:
        if array.requires_grad:
            raise TypeError(
                "tilefit's functions have no gradients, and this tensor requires one. Run the unchanged program with "
                "`tilefit run -- python ...`, or pass tensor.detach()"
            )
        return array.resolve_conj().resolve_neg() if array.is_conj() or array.is_neg() else array

    def is_writable(self, array: Any) -> bool:
        return True

    def empty(self, like: Any, shape: Shape, dtype: str | None = None) -> Any:
        return like.new_empty(shape, dtype=dtype and getattr(self.xp, dtype))

    def name_of(self, dtype: Any) -> str:
        return str(dtype).removeprefix("torch.")

    def note_written(self, array: Any) -> None:
        # Autograd must learn that a tensor which it has saved has changed.
        self._increment_version(array)

    def to_numpy(self, array: Any) -> Any:
        return array.cpu().numpy()

    def stream(self, device: int) -> int:
        return int(self.xp._C._cuda_getCurrentRawStream(device))

    def is_capturing(self, device: int) -> bool:
        with self.xp.cuda.device(device):
            return bool(self.xp.cuda.is_current_stream_capturing())


class CuPy(Framework):
    name = "CuPy"

    def __init__(self, module: str) -> None:
        super().__init__(module)
        self.to_dlpack = operator.methodcaller("__dlpack__", stream=-1)  # The work goes on the current stream.
        self.flags = (operator.attrgetter("strides"),)  # DLPack rounds them to whole elements.

    def plain(self, array: Any) -> Any:
        size = array.itemsize
        return array.copy() if any(stride < 0 or stride % size for stride in array.strides) else array

    def is_writable(self, array: Any) -> bool:
        return True

    def empty(self, like: Any, shape: Shape, dtype: str | None = None) -> Any:
        with like.device:
            return super().empty(like, shape, dtype)

    def assign(self, to: Any, array: Any) -> None:
        with to.device:
            to[...] = array

    def to_numpy(self, array: Any) -> Any:
        return array.get()

    def stream(self, device: int) -> int:
        return int(self.xp.cuda.get_current_stream(device).ptr)

    def is_capturing(self, device: int) -> bool:
        stream = self.xp.cuda.get_current_stream(device)
        return stream.ptr != 0 and bool(stream.is_capturing())


class Jax(Framework):
    """Its arrays never change, so tilefit writes only new ones that nobody has seen. Its streams are hidden."""

    name = "JAX"
    waits = True

    def plain(self, array: Any) -> Any:
        if isinstance(array, self.xp.core.Tracer):
            raise TypeError("tilefit's functions cannot be traced; call them outside jit, grad and vmap")
        return array

    def view(self, array: Any) -> View:
        return View(array.block_until_ready().__dlpack__())

    def is_writable(self, array: Any) -> bool:
        return False

    def empty(self, like: Any, shape: Shape, dtype: str | None = None) -> Any:
        return self.xp.numpy.zeros(shape, dtype or like.dtype, device=like.device)

    def copy(self, array: Any, shape: Shape, dtype: str | None = None) -> Any:
        return self.xp.numpy.array(self.xp.numpy.broadcast_to(array, shape), dtype, copy=True)

    def zeros(self, like: Any, shape: Shape, dtype: str) -> Any:
        return self.empty(like, shape, dtype)


_BY_PACKAGE = {
    "numpy": (Framework, "numpy", "ndarray"),
    "torch": (Torch, "torch", "Tensor"),
    "cupy": (CuPy, "cupy", "ndarray"),
    "jax": (Jax, "jax", "Array"),
    "jaxlib": (Jax, "jax", "Array"),
}
_known: dict[type, Framework] = {}


@functools.cache
def _framework(kind: type[Framework], module: str) -> Framework:
    return kind(module)


def framework_of(array: object) -> Framework:
    """It imports no package but the array's own."""
    found = _known.get(type(array))
    if found is not None:
        return found
    for base in type(array).__mro__:
        if entry := _BY_PACKAGE.get(base.__module__.partition(".")[0]):
            kind, module, array_class = entry
            framework = _framework(kind, module)
            if isinstance(array, getattr(framework.xp, array_class)):
                return _known.setdefault(type(array), framework)
    raise TypeError(f"tilefit takes arrays of NumPy, PyTorch, CuPy and JAX, not {type(array).__name__}")
