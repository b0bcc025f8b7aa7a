"""Tuned GEMM and Cholesky on arrays of NumPy, PyTorch, CuPy and JAX.

A result is of its operands' kind, on their device. Leading axes are a batch, and broadcast as in NumPy. Any strides
give the right result, and row- and column-major views are not copied. Work on a GPU runs on the framework's current
stream.
"""

from tilefit import _core
from tilefit._cholesky import cho_inverse, cho_logdet, cho_update, cholesky
from tilefit._grouped import grouped_matmul
from tilefit._handles import record
from tilefit._info import LinAlgError
from tilefit._matmul import matmul
from tilefit._solve import cho_solve, solve, solve_triangular
from tilefit._tuning import Device, devices, explain, tune

__version__ = _core.version()

__all__ = [
    "Device",
    "LinAlgError",
    "cho_inverse",
    "cho_logdet",
    "cho_solve",
    "cho_update",
    "cholesky",
    "devices",
    "explain",
    "grouped_matmul",
    "matmul",
    "record",
    "solve",
    "solve_triangular",
    "tune",
]
