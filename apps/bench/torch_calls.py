"""Prints the microseconds of PyTorch's Cholesky calls, with the host's time. Run it alone and under `tilefit run`."""

import importlib
import statistics
import time
from collections.abc import Callable
from typing import Any

torch: Any = importlib.import_module("torch")

CALLS = 5
BURSTS = 7


def microseconds(call: Callable[[], object]) -> float:
    bursts = []
    for _ in range(1 + BURSTS):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(CALLS):
            call()
        torch.cuda.synchronize()
        bursts.append((time.perf_counter() - start) * 1e6 / CALLS)
    return statistics.median(bursts[1:])


def measure(order: int, dtype: Any) -> None:
    points = torch.linspace(0, 1, order, device="cuda", dtype=dtype)
    kernel = torch.exp(-((points[:, None] - points) ** 2) / 0.02) + 0.1 * torch.eye(order, device="cuda", dtype=dtype)
    values = points[:, None].sin()
    factor = torch.linalg.cholesky(kernel)

    def likelihood() -> object:
        own = torch.linalg.cholesky_ex(kernel).L
        return (values * torch.cholesky_solve(values, own)).sum() + 2 * own.diagonal().log().sum()

    calls: dict[str, Callable[[], object]] = {
        "cholesky_ex": lambda: torch.linalg.cholesky_ex(kernel),
        "cholesky_solve": lambda: torch.cholesky_solve(values, factor),
        "cholesky_inverse": lambda: torch.cholesky_inverse(factor),
        "likelihood": likelihood,
    }
    print(order, dtype, *(f"{name} {microseconds(call):.0f}" for name, call in calls.items()), flush=True)


if __name__ == "__main__":
    for size in (512, 2048, 4096):
        for kind in (torch.float32, torch.float64):
            measure(size, kind)
