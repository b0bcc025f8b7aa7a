"""What a NumPy and SciPy user does, checked against products that use no BLAS.

Arguments name further things to do: "threads", "fork" and "large".
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.linalg


def multiply(a, b):
    return np.einsum("ik,kj->ij", a, b, optimize=False)


def check(name, found, wanted):
    error = np.abs(found - wanted).max() / np.abs(wanted).max()
    assert error < 1000 * np.finfo(found.dtype).eps, f"{name} in {found.dtype} is off by {error}"


def work(dtype, n):
    random = np.random.default_rng(n)
    a, b = (random.normal(size=(n, 2 * n)).view(complex) for _ in range(2))
    a, b = ((x if np.issubdtype(dtype, np.complexfloating) else x.real).astype(dtype) for x in (a, b))
    check("a @ b", a @ b, multiply(a, b))
    matrix = multiply(a, a.conj().T) + n * np.eye(n, dtype=dtype)
    factor = np.linalg.cholesky(matrix)
    check("cholesky", multiply(factor, factor.conj().T), matrix)
    check("cho_solve", multiply(matrix, scipy.linalg.cho_solve(scipy.linalg.cho_factor(matrix), b)), b)

    posv = scipy.linalg.get_lapack_funcs("posv", (matrix,))
    _, sides, info = posv(-matrix, b)
    assert info == 1 and (sides == b).all(), "posv changed B without a factor"

    trtri, potri, trtrs = scipy.linalg.get_lapack_funcs(("trtri", "potri", "trtrs"), (factor,))
    check("trtri", multiply(trtri(factor, lower=1)[0], factor), np.eye(n))
    check("trtrs", multiply(factor, trtrs(factor, b, lower=1)[0]), b)
    singular = factor.copy()
    singular[7, 7] = singular[9, 9] = 0
    for (left, info), given in (
        (trtri(singular, lower=1), singular),
        (potri(singular, lower=1), singular),
        (trtrs(singular, b, lower=1), b),
    ):
        assert info == 8 and (left == given).all(), "a singular triangle was not left alone"


def in_child(dtype, n):
    child = os.fork()
    if child == 0:
        work(dtype, n)
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0


work(np.float64, 16)
with open("/proc/self/maps") as maps:
    print("driver" if "libOpenCL" in maps.read() else "no driver", flush=True)
for dtype in (np.float64, np.complex64):
    work(dtype, 160)
if "threads" in sys.argv:
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: work(np.float64, n), range(128, 192, 8)))
if "fork" in sys.argv:
    in_child(np.float64, 200)
if "large" in sys.argv:
    check("cholesky", np.diag(scipy.linalg.cholesky(4 * np.eye(6000), lower=True)), np.full(6000, 2.0))
