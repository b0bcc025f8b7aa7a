"""Times bf16 products against PyTorch's on a GPU: in short turns, as `bench` does, and each alone for a while.

In short turns both run at one clock. Alone, each gets the clock that its power allows.
"""

import importlib
import os
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import tilefit

torch: Any = importlib.import_module("torch")

Call = Callable[[], object]

# Tokens, inputs and outputs.
SHAPES = [
    (1400, 2304, 6400),
    (784, 3824, 5896),
    (2048, 5120, 2560),
    (3000, 1224, 7000),
    (4096, 4096, 4096),
    (4096, 4096, 14336),
]
SAMPLE_SECONDS = 0.01


def sample(call: Call, calls: int) -> float:
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    call()  # Keeps the device busy until the others are queued.
    start.record()
    for _ in range(calls):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / calls


def ratio(theirs: Call, ours: Call, samples_in_turn: int, rounds: int) -> float:
    calls = max(1, round(SAMPLE_SECONDS / sample(theirs, 10)))
    seconds: dict[Call, list[float]] = {theirs: [], ours: []}
    for round_index in range(rounds):
        for call in (ours, theirs) if round_index % 2 else (theirs, ours):
            turn = [sample(call, calls) for _ in range(samples_in_turn)]
            seconds[call].append(statistics.median(turn[2 * samples_in_turn // 3 :]))
    return statistics.median(seconds[theirs]) / statistics.median(seconds[ours])


def main() -> None:
    os.environ["TILEFIT_KERNELS"] = "own"
    print("tokens inputs outputs in_turns alone")
    for m, k, n in SHAPES:
        x, w, y = ((2 * torch.rand(shape, device="cuda") - 1).bfloat16() for shape in ((m, k), (k, n), (m, n)))
        theirs, ours = partial(torch.matmul, x, w, out=y), partial(tilefit.matmul, x, w, out=y)
        ours()
        time.sleep(0.3)
        print(m, k, n, f"{ratio(theirs, ours, 1, 11):.3f} {ratio(theirs, ours, 25, 5):.3f}", flush=True)


if __name__ == "__main__":
    main()
