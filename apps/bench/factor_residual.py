"""Prints norm(A - L L^T) / norm(A), in epsilons, for PyTorch's Cholesky factor on a GPU.

Run it plainly and under `tilefit run`, and compare. It does not import tilefit.
"""

import importlib
from typing import Any

torch: Any = importlib.import_module("torch")


def residual(a: Any) -> float:
    """Forming L L^T in f64 would add an error as large as an f64 factor's own, so L is split first.

    Its entries are under 2. Rounded to multiples of 2^-18, their products and every sum of 8192 of those are exact.
    """
    factor = torch.linalg.cholesky(a).double()
    high = (factor * 2**18).round() / 2**18
    low = factor - high
    difference = (a.double() - high @ high.T) - (high @ low.T + low @ factor.T)
    return float(difference.norm() / a.double().norm() / torch.finfo(a.dtype).eps)


def main() -> None:
    torch.manual_seed(0)
    where = {"device": "cuda", "dtype": torch.float64}
    print("order  random: f32   f64  kernel: f32   f64")
    for n in (512, 2048, 4096, 8192):
        g, x, eye = torch.randn(n, n, **where), torch.linspace(0, 1, n, **where), torch.eye(n, **where)
        matrices = g @ g.T / n + 2 * eye, torch.exp(-((x[:, None] - x) ** 2) / 0.02) + 0.1 * eye
        print(f"{n:5}", *(f"{residual(a.float()):12.2f} {residual(a):5.2f}" for a in matrices))


if __name__ == "__main__":
    main()
