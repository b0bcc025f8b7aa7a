"""Holds the gain that `tune` states against a program's own time, for a small PyTorch program on a GPU.

The program is recorded, timed, tuned from an empty database and timed again: in bursts, and without a pause. It prints
JSON, with times in microseconds for a step.
"""

import argparse
import importlib
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import tilefit

torch: Any = importlib.import_module("torch")

Step = Callable[[], object]

BURST_SECONDS = 0.025
PAUSE_SECONDS = 0.02
SUSTAINED_SECONDS = 3


def two_layers(dtype: Any, tokens: int, width: int, hidden: int) -> Step:
    shapes = (tokens, width), (width, hidden), (tokens, hidden), (hidden, width), (tokens, width)
    x, up, h, down, y = (0.05 * torch.randn(shape, device="cuda", dtype=dtype) for shape in shapes)
    return lambda: tilefit.matmul(tilefit.matmul(x, up, out=h), down, out=y)


PROGRAMS: dict[str, Callable[[], Step]] = {
    "bf16": partial(two_layers, torch.bfloat16, 1400, 2304, 6400),
    "f16": partial(two_layers, torch.float16, 784, 3824, 5896),
    "bf16-skinny": partial(two_layers, torch.bfloat16, 48, 7168, 18432),
    "f16-skinny": partial(two_layers, torch.float16, 24, 6144, 21504),
    "f32": partial(two_layers, torch.float32, 900, 1100, 2100),
    "f64": partial(two_layers, torch.float64, 1200, 1560, 2600),
}


def seconds_of(step: Step, steps: int, pause: float = 0) -> float:
    time.sleep(pause)
    start = time.perf_counter()
    for _ in range(steps):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / steps


def own_seconds(step: Step) -> dict[str, float]:
    seconds_of(step, 1)
    rough = seconds_of(step, 20, pause=1)
    bursts = [seconds_of(step, round(BURST_SECONDS / rough), PAUSE_SECONDS) for _ in range(15)]
    return {"bursts": statistics.median(bursts), "sustained": seconds_of(step, round(SUSTAINED_SECONDS / rough))}


def compare(step: Step, workload: str, budget: str) -> dict[str, dict[str, float]]:
    steps = 100
    with tilefit.record(workload):
        seconds_of(step, steps)
    before = own_seconds(step)
    total = tilefit.tune(workload, budget, device="cuda:0")["totals"][0]
    times = {name: (before[name], after) for name, after in own_seconds(step).items()}
    times["tune"] = total["before_seconds"] / steps, total["seconds"] / steps
    return {
        name: {"before": round(1e6 * old, 1), "after": round(1e6 * new, 1), "gain": round(old / new, 3)}
        for name, (old, new) in times.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", choices=PROGRAMS)
    parser.add_argument("--budget", default="30s")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TILEFIT_DB"] = f"{folder}/tuning.db"
        print(json.dumps(compare(PROGRAMS[arguments.program](), f"{folder}/calls.csv", arguments.budget)))


if __name__ == "__main__":
    main()
