"""The drop-in for cuBLAS and cuSOLVER, and the package on device memory, on a card that PoCL emulates."""

import contextlib
import csv
import json
import re
import sqlite3
import sys
from pathlib import Path

import pytest
from conftest import built, tilefit_command

EMULATION = {"LD_LIBRARY_PATH": str(built("lib/emulated-cuda")), "TILEFIT_PORTABLE": "1"}
HERE = Path(__file__).parent


def run(program, *options, **variables):
    if not built("lib/emulated-cuda").exists():
        pytest.skip("tilefit is built without CUDA")
    command = [sys.executable, "-B", HERE / "emulated_calls.py", program]
    finished = tilefit_command("run", "--summary", *options, "--", *command, **EMULATION, **variables)
    assert finished.returncode == 0, finished.stderr
    return finished


def device_only(program):
    """The programs' own NumPy shall not compile kernels."""
    return run(program, TILEFIT_OFFLOAD="always", TILEFIT_DEVICE="none").stderr


def test_the_cholesky_family_runs_on_the_handles_stream():
    assert re.search(" 3 +cuSOLVER +potrf f64 +taken", device_only("factorisations"))


def test_products_run_strided_by_pointers_and_in_a_graph():
    summary = device_only("products")
    assert re.search(" 6 +cuBLAS +gemm f64 +taken", summary)
    assert "while its stream was being captured" in summary and "no memory left for a workspace" in summary


def test_all_else_goes_on_untouched():
    summary = device_only("refusals")
    assert not re.search("cu.* taken", summary)
    for reason in ("in device memory", "math mode", "multiprocessors", "its types", "compute type", "an algorithm"):
        assert reason in summary


def test_the_package_runs_on_the_current_stream_and_in_a_graph():
    device_only("package")


@pytest.mark.parametrize("override, fast", [("", "tf32"), ("0", "native")])
def test_calls_that_are_passed_on_are_recorded_as_they_would_run(tmp_path, override, fast):
    run("modes", "--record", tmp_path / "calls.csv", TILEFIT_OFFLOAD="never", NVIDIA_TF32_OVERRIDE=override)
    with open(tmp_path / "calls.csv") as file:
        rows = [
            " ".join(row[name] for name in ("type", "m", "transa", "math", "align")) for row in csv.DictReader(file)
        ]
    assert rows[-4:] == [f"f32 1 N {fast} 16", "f32 2 N native 4", f"f32 3 N {fast} 16", "f16 4 T native 8"]


def store_lead(database, ratio):
    """As `tilefit bench` would, for the product of `one_product`."""
    (card,) = json.loads(tilefit_command("devices", "--json", "--device", "cuda", **EMULATION).stdout)["devices"]
    names = ("vendor", "model", "architecture", "compute_units", "backend", "driver", "compiler", "name")
    with contextlib.closing(sqlite3.connect(database)) as connection, connection:
        add = f"INSERT OR IGNORE INTO devices (id, {', '.join(names)}) VALUES (999{', ?' * len(names)})"
        connection.execute(add, [card[name] or "" for name in names])
        connection.execute(
            "INSERT OR IGNORE INTO problems (id, op, type, math, m, n, k, batch, attributes) "
            "VALUES (999, 'gemm', 'f64', 'native', 20, 20, 20, 1, 'transa=N transb=T align=16')"
        )
        connection.execute(
            "REPLACE INTO benchmarks (device, problem, role, name, seconds, ratio, detail) "
            "VALUES (999, 999, 'peer', 'cublas', 1, ?, '')",
            [ratio],
        )


def test_a_call_is_taken_where_it_is_faster_and_its_kernel_is_ready(tmp_path):
    own = {"TILEFIT_DB": str(tmp_path / "tuning.db"), "TILEFIT_CACHE": str(tmp_path / "cache")}
    assert "not known to be faster" in run("one_product", **own).stderr
    assert tilefit_command("import", next(HERE.parent.glob("compat/**/*.json")), **own).returncode == 0
    store_lead(own["TILEFIT_DB"], 1.01)
    assert "not known to be faster" in run("one_product", **own).stderr

    store_lead(own["TILEFIT_DB"], 1.5)
    cold, warm = run("one_product", **own), run("one_product", **own)
    assert "preparing cuda:0: 1 of 1 problems" in cold.stderr and "preparing" not in warm.stderr
    assert cold.stdout == warm.stdout == "0\n"

    for program in (tmp_path / "cache").iterdir():
        if program.is_file():
            program.unlink()
    evicted = run("one_product", **own)
    assert evicted.stdout == "99\n" and "its kernel is not compiled" in evicted.stderr
    assert run("one_product", **own).stdout == "0\n"
