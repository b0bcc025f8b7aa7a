"""Fits a Gaussian process to noisy samples of a sine, by its likelihood's gradient, and predicts with it.

python gaussian_process.py [--points 2000] [--arrays numpy|cupy]
"""

import argparse
import importlib
import math
from typing import Any

import numpy as np

import tilefit


def squared_distances(x: Any, z: Any) -> Any:
    return (x[:, None] - z[None, :]) ** 2


def fit(xp: Any, x: Any, y: Any, steps: int) -> tuple[float, float, float]:
    """The length scale, the noise, and the negative log-likelihood for each point."""
    distances, identity = squared_distances(x, x), xp.eye(len(x))
    logs, rates, signs = np.log([1.0, 0.5]), np.full(2, 0.2), np.zeros(2)
    for _ in range(steps):
        length, noise = np.exp(logs)
        kernel = xp.exp(-distances / (2 * length**2))
        factor = tilefit.cholesky(kernel + noise**2 * identity, overwrite=True)
        weights = tilefit.cho_solve(factor, y)
        loss = float(tilefit.matmul(y, weights) + tilefit.cho_logdet(factor)) / (2 * len(x)) + math.log(2 * math.pi) / 2

        # The loss's derivative by a parameter is half the trace of (K^-1 - w w^T) dK. Each step uses its sign alone.
        inner = tilefit.cho_inverse(factor, overwrite=True) - xp.outer(weights, weights)
        before, signs = signs, np.sign([float((inner * kernel * distances).sum()), float(inner.trace())])
        rates *= np.where(before * signs < 0, 0.5, 1.0)
        logs -= rates * signs
    return float(length), float(noise), loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=2000)
    parser.add_argument("--steps", type=int, default=30)
    parser.add_argument("--arrays", choices=["numpy", "cupy"], default="numpy", help="cupy keeps all on the GPU")
    options = parser.parse_args()
    xp = importlib.import_module(options.arrays)

    random = np.random.default_rng(0)
    x = xp.asarray(random.uniform(0, 4, options.points))
    y = xp.sin(8 * x) + xp.asarray(random.normal(0, 0.1, options.points))
    length, noise, loss = fit(xp, x, y, options.steps)
    print(f"length scale {length:.2f}, noise {noise:.2f}, loss {loss:.3f}")

    new = xp.linspace(0, 4, 100)
    factor = tilefit.cholesky(xp.exp(-squared_distances(x, x) / (2 * length**2)) + noise**2 * xp.eye(len(x)))
    cross = xp.exp(-squared_distances(x, new) / (2 * length**2))
    mean = tilefit.matmul(cross.T, tilefit.cho_solve(factor, y))
    variance = 1 - (tilefit.solve_triangular(factor, cross) ** 2).sum(axis=0)
    error = float(((mean - xp.sin(8 * new)) ** 2).mean()) ** 0.5
    print(f"error at new points {error:.3f}, expected {float(variance.mean()) ** 0.5:.3f}")


if __name__ == "__main__":
    main()
