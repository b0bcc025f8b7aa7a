"""An array's shape and strides as a batch of matrices."""

import functools
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from tilefit._frameworks import Shape

if TYPE_CHECKING:
    from tilefit._core import Signature

BYTES = {"e4m3": 1, "i8": 1, "f16": 2, "bf16": 2, "f32": 4, "f64": 8, "c32": 8, "c64": 16, "i32": 4}
CACHED = 4096  # Layouts and plans of each kind. One that has dropped out is made again.


# Compared by identity, which is quick: layout_of gives one object for each signature.
@dataclass(frozen=True, eq=False)
class Layout:
    type: str
    device: int
    align: int
    batch: Shape
    batch_strides: Shape
    rows: int
    columns: int
    row_stride: int
    column_stride: int

    @functools.cached_property
    def is_complex(self) -> bool:
        return self.type in ("c32", "c64")

    @functools.cached_property
    def transposed(self) -> "Layout":
        return replace(
            self, rows=self.columns, columns=self.rows, row_stride=self.column_stride, column_stride=self.row_stride
        )

    @functools.cached_property
    def is_column_major(self) -> bool:
        if self.rows == 0 or self.columns == 0:
            return True
        return (self.rows == 1 or self.row_stride == 1) and (self.columns == 1 or self.column_stride >= self.rows)

    def lies(self, by_rows: bool) -> bool:
        return (self.transposed if by_rows else self).is_column_major

    def prefers_rows(self, by_default: bool) -> bool:
        """A vector lies either way. As one line it is read in the widest pieces."""
        if self.lies(True) != self.lies(False):
            return self.lies(True)
        return by_default if self.rows == self.columns else self.rows < self.columns

    def ld(self, by_rows: bool) -> int:
        stored = self.transposed if by_rows else self
        if stored.columns > 1 and stored.rows > 0:
            return stored.column_stride
        elements = max(1, 16 // BYTES[self.type])
        return -(-max(1, stored.rows) // elements) * elements  # Nothing uses it, so it shall not spoil the alignment.

    @functools.cached_property
    def is_readable(self) -> bool:
        """Whether the library can read it where it lies."""
        goes_forward = all(stride >= 0 or size == 1 for size, stride in zip(self.batch, self.batch_strides))
        return goes_forward and self.align >= BYTES[self.type] and (self.lies(True) or self.lies(False))

    @functools.cached_property
    def is_writable(self) -> bool:
        """Also, each axis steps over all that the finer ones reach, so no two elements are one."""
        sizes = (*self.batch, self.rows, self.columns)
        reach = 1
        for stride, size in sorted(zip((*self.batch_strides, self.row_stride, self.column_stride), sizes)):
            if size > 1:
                if stride < reach and 0 not in sizes:
                    return False
                reach += (size - 1) * stride
        return self.is_readable

    def strides_in(self, batch: Shape) -> Shape:
        """Broadcast to that batch."""
        own = tuple(stride if size > 1 else 0 for size, stride in zip(self.batch, self.batch_strides))
        return (0,) * (len(batch) - len(own)) + own


@functools.lru_cache(CACHED)
def layout_of(signature: "Signature", added_axes: Shape) -> Layout:
    """`added_axes` are those of the last two, -2 and -1, that the array lacks: a vector lacks one."""
    type, device, shape, strides, align = signature
    for axis in sorted(added_axes, reverse=True):
        place = len(shape) + axis + 1
        shape, strides = (*shape[:place], 1, *shape[place:]), (*strides[:place], 1, *strides[place:])
    return Layout(type, device, align, shape[:-2], strides[:-2], shape[-2], shape[-1], strides[-2], strides[-1])
