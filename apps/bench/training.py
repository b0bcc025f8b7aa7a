"""Trains a model with PyTorch on a GPU, and prints each step's loss and the times as JSON.

Run it plainly and under `tilefit run`, and compare. It does not import tilefit.
"""

import argparse
import importlib
import json
import statistics
import time
from collections.abc import Callable
from typing import Any

torch: Any = importlib.import_module("torch")

Model = tuple[Any, Callable[[], Any]]  # Its optimiser, and what computes its loss.


def gaussian_process() -> Model:
    """An exact one in GPyTorch, on 4000 points in f64, by Cholesky."""
    gpytorch: Any = importlib.import_module("gpytorch")
    x = torch.rand(4000, 3, device="cuda", dtype=torch.float64)
    y = torch.sin(6 * x).sum(1) + 0.1 * torch.randn_like(x[:, 0])
    parts = torch.nn.ModuleList(
        [
            gpytorch.means.ConstantMean(),
            gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel()),
            gpytorch.likelihoods.GaussianLikelihood(),
        ]
    ).to("cuda", torch.float64)
    mean, kernel, likelihood = parts

    def loss() -> Any:
        with gpytorch.settings.fast_computations(False, False, False), gpytorch.settings.max_cholesky_size(len(y)):
            return -likelihood(gpytorch.distributions.MultivariateNormal(mean(x), kernel(x))).log_prob(y) / len(y)

    return torch.optim.Adam(parts.parameters(), lr=0.1), loss


def transformer() -> Model:
    """Four layers of width 512, on 16 sequences of 256 tokens, in bf16."""
    words, width = 8192, 512
    layers = [torch.nn.TransformerEncoderLayer(width, 8, dropout=0, batch_first=True) for _ in range(4)]
    model = torch.nn.Sequential(torch.nn.Embedding(words, width), *layers, torch.nn.Linear(width, words)).cuda()
    tokens = torch.randint(words, (16, 256), device="cuda")

    def loss() -> Any:
        with torch.autocast("cuda", torch.bfloat16):
            return torch.nn.functional.cross_entropy(model(tokens).flatten(0, 1), tokens.roll(1, 1).flatten())

    return torch.optim.AdamW(model.parameters(), lr=1e-4), loss


def main() -> None:
    models = {"gp": gaussian_process, "transformer": transformer}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=models)
    parser.add_argument("--steps", type=int, default=50)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    optimiser, loss = models[arguments.model]()
    losses, seconds = [], []
    for _ in range(arguments.steps):
        start = time.perf_counter()
        optimiser.zero_grad()
        value = loss()
        value.backward()
        optimiser.step()
        losses.append(value.item())
        seconds.append(time.perf_counter() - start)
    times = {"total_s": sum(seconds), "first_step_s": seconds[0], "median_step_s": statistics.median(seconds)}
    print(json.dumps({**times, "losses": losses}))


if __name__ == "__main__":
    main()
