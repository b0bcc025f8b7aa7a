"""`tilefit run`, with the NumPy and SciPy that pip installs."""

import csv
import re
import signal
import subprocess
import sys

import pytest
from conftest import full_only, tilefit_command

PROGRAM = """
import numpy as np, os, scipy.linalg
os.chdir("/")
ones = np.tri(20)
for _ in range(30):
    assert (np.linalg.cholesky(ones @ ones.T.copy()) == ones).all()
assert np.allclose(scipy.linalg.solve_triangular(ones, ones, lower=True), np.eye(20))
assert scipy.linalg.lapack.dpotrf(-np.eye(20))[1] == 1
try:
    np.linalg.cholesky(-np.eye(20))
    raise AssertionError
except np.linalg.LinAlgError:
    pass
"""


@pytest.mark.parametrize(
    "mode, outcome",
    [("always", "taken"), ("auto", "passed on: it is too small"), ("never", "passed on: TILEFIT_OFFLOAD is never")],
)
def test_the_wheels_calls_are_reached_recorded_and_summed_up(tmp_path, monkeypatch, mode, outcome):
    monkeypatch.chdir(tmp_path)
    words = ["run", "--record", "calls.csv", "--summary", "--", sys.executable, "-c", PROGRAM]
    finished = tilefit_command(*words, TILEFIT_OFFLOAD=mode)
    assert finished.returncode == 0 and finished.stdout == "", finished.stderr
    for calls, op in ((30, "gemm"), (32, "potrf"), (1, "trsm")):
        assert re.search(f" {calls} +BLAS +{op} f64 +{outcome}", finished.stderr), finished.stderr
    with open("calls.csv") as file:
        rows = [row for row in csv.DictReader(file) if row["n"] == "20"]
    assert sum(int(row["calls"]) for row in rows) == 63


def test_the_summary_counts_a_forked_childs_calls_once():
    program = "import numpy as np, os, sys; a = np.ones((9, 9)); [a @ a.copy() for _ in range(50)]\n"
    program += "child = os.fork(); [a @ a.copy() for _ in range(25)]; child and os.wait()"
    finished = tilefit_command("run", "--summary", "--", sys.executable, "-c", program, TILEFIT_OFFLOAD="never")
    assert re.search(" 100 +BLAS +gemm f64", finished.stderr), finished.stderr


@pytest.mark.parametrize("options", [[], ["--summary"]])
def test_the_program_gets_its_words_and_gives_its_status(tmp_path, options):
    def run(*command):
        return tilefit_command("run", *options, "--", *command, TILEFIT_OFFLOAD="never", LD_PRELOAD="libm.so.6")

    finished = run("sh", "-c", 'printf "[%s]" "$@" "${LD_PRELOAD##*:}"; exit 7', "sh", "--help", "", "a b", "--", "$x")
    assert (finished.returncode, finished.stdout) == (7, "[--help][][a b][--][$x][libm.so.6]")
    assert run("sh", "-c", "kill -KILL $$").returncode in (-9, 137)
    ignored = int(run("grep", "SigIgn", "/proc/self/status").stdout.split()[1], 16)
    assert not ignored & (1 << signal.SIGPIPE - 1 | 1 << signal.SIGXFSZ - 1)
    missing = run("no-such-program")
    assert missing.returncode == 127 and "cannot run 'no-such-program'" in missing.stderr
    assert run(tmp_path).returncode == 126


def test_a_signal_reaches_the_program_under_a_summary():
    script = "trap 'exit 5' TERM; echo ready; while :; do sleep 0.05; done"
    command = [sys.executable, "-m", "tilefit", "run", "--summary", "--", "sh", "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as running:
        assert running.stdout.readline() == "ready\n"
        running.terminate()
        assert running.wait() == 5 and "calls taken: 0" in running.stderr.read()


def test_a_mistake_is_said_before_the_program_starts(tmp_path):
    (tmp_path / "notes.csv").write_text("mine\n")
    for words, variables, message in (
        (["--record", tmp_path / "notes.csv"], {}, "does not start with the line"),
        ([], {"TILEFIT_RECORD": f"{tmp_path}/missing/calls.csv"}, "No such file"),
        ([], {"TILEFIT_OFFLOAD": "yes"}, "give auto, always or never"),
    ):
        finished = tilefit_command("run", *words, "--", "echo", "started", **variables)
        assert (finished.returncode, finished.stdout) == (2, "") and message in finished.stderr
    assert (tmp_path / "notes.csv").read_text() == "mine\n"
    assert "COMMAND... is missing" in tilefit_command("run").stderr


@full_only
def test_scipys_own_tests_pass_on_the_device(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [f"scipy.linalg.tests.test_{name}" for name in ("decomp_cholesky", "blas", "fblas", "basic", "lapack")]
    wanted = "cholesky or test_blas or test_fblas or Triangular or trtr or potr or posv"
    command = [sys.executable, "-m", "pytest", "-q", "-s", "-p", "no:cacheprovider", "-k", wanted, "--pyargs", *files]
    finished = tilefit_command("run", "--", *command, TILEFIT_OFFLOAD="always", TILEFIT_LOG="1")
    print(finished.stdout.splitlines()[-1], file=sys.stderr)
    assert finished.returncode == 0, finished.stdout[-4000:]
    for op in ("gemm", "trsm", "potrf", "potrs"):
        for type in ("f32", "f64", "c32", "c64"):
            assert re.search(f"op={op} type={type} .* origin=", finished.stderr), (op, type)
    assert "kernel=host" not in finished.stderr
