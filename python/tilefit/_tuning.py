"""The devices, what runs on them, and tuning them."""

import json
import os
import subprocess
from typing import Any, NamedTuple

from tilefit import _core
from tilefit._command import PROGRAM
from tilefit._handles import handle_for, retire_handles
from tilefit._plans import forget_plans


class Device(NamedTuple):
    id: str
    name: str
    backend: str
    kind: str
    memory_bytes: int
    compute_units: int
    has_f64: bool


def devices() -> list[Device]:
    """All that tilefit can use. A card that both CUDA and OpenCL reach is listed twice."""
    return [Device(*fields) for fields in _core.devices()]


def explain(op: str, *, device: str | None = None, **problem: int | str) -> dict[str, Any]:
    """Which kernel runs a problem, and why. It compiles and checks that kernel, as a first call would.

    The keywords are the columns of a workload file, whose matrices are column-major: `explain("gemm", type="f32",
    m=512, n=8, k=512)`. `device` is an id such as "cuda:0", or a part of a name; by default it is that of NumPy's
    arrays.
    """
    handle = handle_for(-1) if device is None else _core.Handle.on_host_memory(device)
    settings = {name: str(value) if name == "sign" else value for name, value in problem.items()}
    plan = _core.Plan(handle, op, settings, [], [])
    choice: dict[str, Any] = {name: plan.text(name) for name in ("kernel", "origin", "match", "reason")}
    choice.update({name: json.loads(plan.text(name) or "{}") for name in ("config", "children")})
    choice.update(json.loads(plan.text("prediction") or '{"predicted_seconds": null, "runners_up": []}'))
    return choice


def tune(
    workload: str | os.PathLike[str] | None = None, budget: str | float | None = None, *, device: str | None = None
) -> dict[str, Any]:
    """Runs `tilefit tune`, and gives what that prints with --json. Later calls use the new winners.

    Without a workload file it makes the portfolios, which serve all shapes. `budget` is a time such as "90s" or "5m",
    or seconds. Without a `device`, all are tuned. Progress and errors go to standard error.
    """
    options = {"workload": workload and os.fspath(workload), "budget": budget, "device": device}
    command = [str(PROGRAM), "tune", "--json"] + [f"--{name}={x}" for name, x in options.items() if x is not None]
    try:
        finished = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    finally:  # An interrupted run keeps its winners too.
        retire_handles()
        forget_plans()
    if finished.returncode != 0:
        kind = ValueError if finished.returncode == 2 else RuntimeError
        raise kind(f"`tilefit tune` ended with status {finished.returncode}; the cause is on standard error")
    report: dict[str, Any] = json.loads(finished.stdout)
    return report
