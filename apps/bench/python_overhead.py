"""Prints the host's microseconds for a warm call of the Python package on a GPU, in the median and the best burst."""

import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import tilefit

BURST = 20  # So few calls never fill the driver's queue.
ROUNDS = 501


def microseconds(call: Callable[[], object], wait: Callable[[], object]) -> float:
    wait()
    start = time.perf_counter()
    for _ in range(BURST):
        call()
    return (time.perf_counter() - start) / BURST * 1e6


def measure(name: str, eye: Callable[[], Any], wait: Callable[[], object]) -> None:
    a, b, c, v = eye(), eye(), eye(), eye()[1:2].reshape(-1) * 0
    calls: dict[str, Callable[[], object]] = {
        "its own a @ b": lambda: a @ b,
        "matmul": lambda: tilefit.matmul(a, b, out=c),
        "cholesky": lambda: tilefit.cholesky(a, overwrite=True, check=False),
        "cho_solve": lambda: tilefit.cho_solve(a, v, overwrite=True),
        "solve_triangular": lambda: tilefit.solve_triangular(a, v, overwrite=True),
        "solve": lambda: tilefit.solve(a, v, overwrite=True, check=False),
        "cho_inverse": lambda: tilefit.cho_inverse(a, overwrite=True, check=False),
        "cho_update": lambda: tilefit.cho_update(a, v, overwrite=True, check=False),
    }
    # The calls take turns, as the host's speed changes from second to second.
    rounds = [[microseconds(call, wait) for call in calls.values()] for _ in range(ROUNDS)]
    for label, times in zip(calls, zip(*rounds)):
        print(f"{name:8}{label:18}{statistics.median(times):6.1f}{min(times):6.1f}")


def main() -> None:
    torch: Any = importlib.import_module("torch")
    cupy: Any = importlib.import_module("cupy")
    measure("PyTorch", lambda: torch.eye(64, device="cuda"), torch.cuda.synchronize)
    measure("CuPy", lambda: cupy.eye(64, dtype="float32"), cupy.cuda.Device().synchronize)


if __name__ == "__main__":
    main()
