"""Arrays as operands: checked, and copied where the library cannot use them as they lie."""

import functools
from typing import Any, TypeVar

import numpy as np

from tilefit._frameworks import Framework, Shape, framework_of
from tilefit._layout import CACHED, Layout, layout_of

Array = TypeVar("Array")

BLAS_TYPES = ("f32", "f64", "c32", "c64")
AS_COLUMN: Shape = (-1,)
AS_ROW: Shape = (-2,)
AS_ELEMENT: Shape = (-2, -1)


class Operand:
    """An array with its layout. If it `is_swapped`, the array holds the transposes of the matrices."""

    __slots__ = ("added_axes", "array", "framework", "is_swapped", "layout", "view")

    def __init__(self, framework: Framework, array: Any, added_axes: Shape = (), is_swapped: bool = False) -> None:
        self.framework = framework
        self.array = array
        self.added_axes = added_axes
        self.is_swapped = is_swapped
        self.view = framework.view(array)
        layout = layout_of(self.view.signature, added_axes)
        self.layout: Layout = layout.transposed if is_swapped else layout

    def result(self) -> Any:
        return self.array.swapaxes(-1, -2) if self.is_swapped else self.array

    def stream(self) -> int:
        device = self.layout.device
        return self.framework.stream(device) if device >= 0 else 0

    def copy(self, batch: Shape | None = None, by_rows: bool = True) -> "Operand":
        """Tightly packed, and broadcast to the batch."""
        swaps = not by_rows and not self.added_axes
        source = self.array.swapaxes(-1, -2) if swaps != self.is_swapped else self.array
        inner = tuple(source.shape[len(self.layout.batch) :])
        shape = (self.layout.batch if batch is None else batch) + inner
        return Operand(self.framework, self.framework.copy(source, shape), self.added_axes, swaps)

    def readable(self) -> "Operand":
        return self if self.layout.is_readable else self.copy()

    def as_output(
        self, call: str, out: Any, shape: Shape, dtype: str, added_axes: Shape, arrays: dict[str, Any]
    ) -> "Operand":
        """`out`, if it can take a result of that shape and type beside this operand."""
        framework = self.framework
        if (
            framework_of(out) is not framework
            or framework.name_of(out.dtype) != dtype
            or not framework.is_writable(out)
        ):
            raise TypeError(
                f"{call}: out must be writable, and of the operands' kind and in {dtype}: {described(arrays | {'out': out})}"
            )
        if out.shape != shape:
            raise ValueError(f"{call}: the result has shape {shape}: {described(arrays | {'out': out})}")
        operand = Operand(framework, framework.plain(out), added_axes)
        if operand.layout.device != self.layout.device:
            raise ValueError(f"{call}: out is on another device than the operands")
        return operand

    def can_replace(self, given: object, batch: Shape, *inputs: "Operand") -> bool:
        """Whether a result may be written straight into the array that the caller gave."""
        if self.array is not given or not self.layout.is_writable or self.layout.batch != batch:
            return False
        return self.framework.is_writable(given) and not any(self.view.overlaps(other.view) for other in inputs)


def described(arrays: dict[str, Any]) -> str:
    return " and ".join(f"{name} has shape {tuple(x.shape)} and type {x.dtype}" for name, x in arrays.items())


def take(
    call: str, arrays: dict[str, Any], vectors: dict[str, Shape], types: tuple[str, ...], free: tuple[str, ...] = ()
) -> list[Operand]:
    """All are of one kind and device, and of one type but for the `free` ones, which may also have no axis.

    `vectors` names those that may have one axis, and says which they lack.
    """
    operands: list[Operand] = []
    frameworks = [framework_of(array) for array in arrays.values()]
    for framework, (name, array) in zip(frameworks, arrays.items()):
        if framework is not frameworks[0]:
            raise TypeError(f"{call} takes arrays of one kind, not of {frameworks[0].name} and {framework.name}")
        added_axes = (
            vectors.get(name, ()) if array.ndim == 1 else AS_ELEMENT if array.ndim == 0 and name in free else ()
        )
        if array.ndim + len(added_axes) < 2:
            raise ValueError(f"{call}: {name} has too few axes: {described(arrays)}")
        array = framework.plain(array)
        try:
            operands.append(Operand(framework, array, added_axes))
        except (TypeError, BufferError, RuntimeError) as error:
            raise TypeError(f"{call} cannot take the type or the device of {name}: {described(arrays)}") from error
        layout, first = operands[-1].layout, operands[0].layout
        if name not in free and (layout.type != first.type or layout.type not in types):
            raise TypeError(f"{call} takes operands of one type among {', '.join(types)}: {described(arrays)}")
        if layout.device != first.device:
            raise ValueError(f"{call} takes operands on one device: {described(arrays)}")
    return operands


@functools.lru_cache(CACHED)
def _broadcast(first: Shape, second: Shape) -> Shape | None:
    try:
        return np.broadcast_shapes(first, second)
    except ValueError:
        return None


def broadcasts_to(shape: Shape, wanted: Shape) -> bool:
    return _broadcast(tuple(shape), wanted) == wanted


def take_sizes(call: str, sizes: Any, beside: Operand, batch: Shape) -> Operand:
    """One size for each matrix, as consecutive 32-bit integers. Converting them does not wait for the device."""
    framework = beside.framework
    dtype = framework.name_of(sizes.dtype) if framework_of(sizes) is framework else ""
    if dtype not in ("int32", "int64"):
        raise TypeError(
            f"{call}: sizes must be int32 or int64, and of the operands' kind: {described({'sizes': sizes})}"
        )
    if not broadcasts_to(sizes.shape, batch):
        raise ValueError(f"{call}: the batch has shape {batch}, and {described({'sizes': sizes})}")
    if dtype == "int64":  # A bad size stays one.
        sizes = framework.copy(sizes.clip(-1, 2**31 - 1), batch, "int32")
    taken = Operand(framework, framework.plain(sizes), AS_ELEMENT)
    layout = taken.layout
    if layout.device != beside.layout.device:
        raise ValueError(f"{call}: sizes is on another device than the operands")
    is_consecutive = layout.batch == batch and (batch == () or layout.batch_strides == (1,))
    return taken if is_consecutive else taken.copy(batch)


def common_batch(call: str, arrays: dict[str, Any], first: Layout, second: Layout, do_sizes_fit: bool) -> Shape:
    batch = _broadcast(first.batch, second.batch)
    if batch is None or not do_sizes_fit:
        raise ValueError(f"{call}: the shapes do not fit: {described(arrays)}")
    return batch
