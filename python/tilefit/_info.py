"""LAPACK's `info`: for each matrix, the pivot at which it failed."""

import numpy as np

from tilefit._frameworks import Framework, Shape
from tilefit._layout import CACHED
from tilefit._operands import AS_ELEMENT, Operand

_BAD_SIZE = -2


class LinAlgError(np.linalg.LinAlgError):
    """A matrix is not positive definite, or a factor is singular.

    `batch_index` is that of the first such matrix, and () without a batch. `pivot` counts from 1.
    """

    def __init__(self, message: str, batch_index: Shape = (), pivot: int = 0) -> None:
        super().__init__(message)
        self.batch_index = batch_index
        self.pivot = pivot


# What nobody reads is kept, by stream: allocating takes long, and a captured graph goes on writing there.
_unread: dict[tuple[Framework, int, int, Shape], Operand] = {}


def info_for(matrices: Operand, is_read: bool) -> Operand:
    framework, layout = matrices.framework, matrices.layout
    key = (framework, layout.device, matrices.stream(), layout.batch)
    info = None if is_read else _unread.get(key)
    if info is None:
        info = Operand(framework, framework.empty(matrices.array, layout.batch, "int32"), AS_ELEMENT)
        if not is_read and len(_unread) < CACHED:
            _unread[key] = info
    return info


def raise_failure(info: Operand, fault: str = "") -> None:
    """It waits for the device."""
    pivots = info.framework.to_numpy(info.array)
    if pivots.any():
        index = tuple(int(i) for i in np.argwhere(pivots)[0])
        matrix = f"matrix {index} of the batch" if index else "the matrix"
        if pivots[index] == _BAD_SIZE:
            raise ValueError(f"{matrix} has a size that is negative, or reaches beyond its arrays")
        raise LinAlgError(f"{matrix} {fault} at pivot {pivots[index]}", index, int(pivots[index]))
