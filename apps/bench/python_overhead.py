"""Prints the host's microseconds for a warm call of the Python package on a GPU, as the median of 201 bursts."""

import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

import tilefit

BURST = 20  # So few calls never fill the driver's queue.


def microseconds(call: Callable[[], object], wait: Callable[[], object]) -> float:
    times = []
    for _ in range(201):
        wait()
        start = time.perf_counter()
        for _ in range(BURST):
            call()
        times.append((time.perf_counter() - start) / BURST * 1e6)
    return statistics.median(times)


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
    for label, call in calls.items():
        print(f"{name:8}{label:18}{microseconds(call, wait):6.1f}")


def main() -> None:
    torch: Any = importlib.import_module("torch")
    cupy: Any = importlib.import_module("cupy")
    measure("PyTorch", lambda: torch.eye(64, device="cuda"), torch.cuda.synchronize)
    measure("CuPy", lambda: cupy.eye(64, dtype="float32"), cupy.cuda.Device().synchronize)


if __name__ == "__main__":
    main()
