"""Times tilefit.grouped_matmul beside PyTorch's _grouped_mm, on 64 experts whose tokens are spread as 1/rank."""

import importlib
import statistics
from collections.abc import Callable
from typing import Any

import tilefit

torch: Any = importlib.import_module("torch")

EXPERTS = 64
CALLS = 20
ROUNDS = 7


def microseconds(call: Callable[[], object]) -> float:
    event: Any = torch.cuda.Event
    start, end = event(enable_timing=True), event(enable_timing=True)
    call()
    start.record()
    for _ in range(CALLS):
        call()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) * 1000 / CALLS


def compare(tokens: int, inputs: int, outputs: int, is_transposed: bool) -> None:
    shares = (1 / torch.arange(1, EXPERTS + 1, dtype=torch.float64)).cumsum(0)
    ends = (tokens * shares / shares[-1]).round().to("cuda", torch.int32)
    sizes = ends.diff(prepend=ends.new_zeros(1))
    x = torch.randn(tokens, inputs, device="cuda", dtype=torch.bfloat16)
    weights = torch.randn(EXPERTS, inputs, outputs, device="cuda", dtype=torch.bfloat16) / inputs**0.5
    if is_transposed:  # As nn.Linear keeps them.
        weights = weights.mT.contiguous().mT
    torch.testing.assert_close(tilefit.grouped_matmul(x, weights, sizes), torch._grouped_mm(x, weights, ends))
    calls: list[Callable[[], object]] = [
        lambda: tilefit.grouped_matmul(x, weights, sizes, check=False),
        lambda: torch._grouped_mm(x, weights, ends),
    ]
    rounds = [[microseconds(call) for call in calls] for _ in range(ROUNDS)]
    ours, theirs = map(statistics.median, zip(*rounds))
    weights_text = f"{inputs} x {outputs}{', transposed' if is_transposed else ''}"
    print(f"{tokens} tokens, {weights_text}: {ours:.0f} us, PyTorch {theirs:.0f} us, {theirs / ours:.2f}x", flush=True)


if __name__ == "__main__":
    for count in (4096, 32768):
        for shape in ((2048, 4096), (4096, 2048)):
            for transposed in (False, True):
                compare(count, *shape, transposed)
