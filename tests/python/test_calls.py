"""Errors, memory that is shared or odd, threads, recording and tuning."""

import csv
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from conftest import full_only

import tilefit
from tilefit._frameworks import Framework

ONES = np.tri(6)
MINIMA = ONES @ ONES.T


def test_a_failure_names_its_matrix_and_its_pivot():
    a = np.tile(MINIMA, (2, 3, 1, 1))
    a[1, 2, 3, 3] = 0
    for call in (lambda: tilefit.cholesky(a), lambda: tilefit.solve(a, np.ones(6))):
        with pytest.raises(np.linalg.LinAlgError, match=r"matrix \(1, 2\) of the batch is not positive") as raised:
            call()
        error = pickle.loads(pickle.dumps(raised.value))
        assert isinstance(error, tilefit.LinAlgError) and (error.batch_index, error.pivot) == ((1, 2), 4)
    assert (tilefit.cholesky(a, check=False)[0] == ONES).all()
    with pytest.raises(tilefit.LinAlgError, match="the matrix is singular at pivot 1"):
        tilefit.cho_inverse(np.zeros((6, 6)))
    with pytest.raises(tilefit.LinAlgError, match="at pivot 1"):
        tilefit.cho_update(ONES, np.full(6, 2.0), sign=-1)


@pytest.mark.parametrize(
    "kind, message, call",
    [
        (ValueError, r"\(2, 3\) .* \(4, 5\)", lambda: tilefit.matmul(np.ones((2, 3)), np.ones((4, 5)))),
        (ValueError, r"\(2, 1, 1\) .* \(3, 1, 1\)", lambda: tilefit.matmul(np.ones((2, 1, 1)), np.ones((3, 1, 1)))),
        (TypeError, r"\(6, 6\) and type float64 .* float32", lambda: tilefit.matmul(ONES, ONES.astype("f"))),
        (TypeError, "int64", lambda: tilefit.cholesky(np.eye(2, dtype=int))),
        (TypeError, "object", lambda: tilefit.cholesky(np.eye(2, dtype=object))),
        (TypeError, "float16", lambda: tilefit.cholesky(np.eye(2, dtype=np.float16))),
        (TypeError, "not list", lambda: tilefit.cholesky([[1.0]])),
        (TypeError, "masked", lambda: tilefit.cholesky(np.ma.array(MINIMA))),
        (ValueError, r"square .* \(2, 3\)", lambda: tilefit.cholesky(np.ones((2, 3)))),
        (ValueError, "too few axes", lambda: tilefit.cholesky(np.ones(3))),
        (ValueError, r"\(6, 6\) .* \(5,\)", lambda: tilefit.cho_solve(ONES, np.ones(5))),
        (ValueError, "a bias has", lambda: tilefit.matmul(ONES, ONES, ONES)),
        (ValueError, r"has shape \(6, 6\).*\(6,\)", lambda: tilefit.matmul(ONES, ONES, out=np.ones(6))),
        (TypeError, "writable", lambda: tilefit.matmul(ONES, ONES, out=np.broadcast_to(1.0, (6, 6)))),
        (ValueError, "tf32 is for f32", lambda: tilefit.matmul(ONES, ONES, math="tf32")),
        (ValueError, "trans is 'X'", lambda: tilefit.solve_triangular(ONES, ONES, trans="X")),
        (ValueError, "sign is 2", lambda: tilefit.cho_update(ONES, ONES, sign=2)),
        (ValueError, "has no integer 'k'", lambda: tilefit.explain("potrf", n=4, k=4)),
    ],
)
def test_a_wrong_call_names_its_cause(kind, message, call):
    with pytest.raises(kind, match=message):
        call()


def test_views_by_rows_and_by_columns_are_not_copied(monkeypatch):
    monkeypatch.delattr(Framework, "copy")
    monkeypatch.delattr(Framework, "assign")
    for order in "CF":
        a = np.zeros((9, 9), order=order)[1:7, 2:8]
        assert tilefit.matmul(ONES, ONES.T, out=a) is a
        assert tilefit.cholesky(a, overwrite=True) is a
        b = np.array(MINIMA, order="F")
        assert tilefit.cho_solve(a, b, overwrite=True) is b
        assert np.allclose(b, np.eye(6))


def test_a_result_may_share_memory_with_an_input():
    a = ONES.copy()
    assert (tilefit.matmul(a, a.T, out=a) == MINIMA).all()
    a = ONES.copy()
    assert (tilefit.solve_triangular(a, a, overwrite=True) == np.eye(6)).all()
    a = MINIMA.copy()
    assert np.allclose(tilefit.solve(a, a, overwrite=True), np.eye(6))


def test_memory_that_cannot_be_written_or_described_is_copied():
    records = np.zeros((6, 6), [("flag", "i1"), ("value", "f8")])
    records["value"] = MINIMA
    repeated = np.lib.stride_tricks.as_strided(MINIMA.copy(), (2, 6, 6), (0, 48, 8))
    for a in (records["value"], MINIMA.astype(">f8"), np.broadcast_to(MINIMA, (6, 6)), repeated):
        assert (tilefit.cholesky(a, overwrite=True) == ONES).all()
        assert (a == MINIMA).all()


def test_threads_share_the_package():
    with ThreadPoolExecutor(4) as pool:
        factors = list(pool.map(lambda i: tilefit.cholesky(i * i * MINIMA, check=i % 2 == 0), range(1, 33)))
    assert np.allclose(factors, [i * ONES for i in range(1, 33)])


def rows_of(path):
    with open(path) as file:
        return [(row["op"], int(row["n"]), int(row["batch"]), int(row["calls"])) for row in csv.DictReader(file)]


def test_a_block_records_its_own_calls(tmp_path):
    with tilefit.record(tmp_path / "outer.csv"):
        for _ in range(20):
            tilefit.cholesky(MINIMA)
        with tilefit.record(tmp_path / "inner.csv"):
            tilefit.matmul(np.ones((5, 4, 6)), ONES)  # One product of 20 rows.
        tilefit.cho_logdet(np.ones((2, 3, 6, 6)))
    tilefit.cho_inverse(ONES)
    assert rows_of(tmp_path / "outer.csv") == [("potrf", 6, 1, 20), ("logdet", 6, 6, 1)]
    assert rows_of(tmp_path / "inner.csv") == [("gemm", 20, 1, 1)]

    (tmp_path / "notes.csv").write_text("not ours\n")
    with pytest.raises(ValueError, match="does not start with"), tilefit.record(tmp_path / "notes.csv"):
        tilefit.cholesky(MINIMA)
    with pytest.raises(FileNotFoundError), tilefit.record(tmp_path / "missing" / "calls.csv"):
        pass
    assert (tmp_path / "notes.csv").read_text() == "not ours\n"
    assert (tilefit.cholesky(MINIMA) == ONES).all()


def test_devices_and_choices():
    assert any(device.kind == "cpu" and device.id.startswith("opencl:") for device in tilefit.devices())
    choice = tilefit.explain("potrf", type="f64", n=6, uplo="U")
    assert choice["kernel"].startswith("cholesky_") and choice["origin"] == "default"
    assert isinstance(choice["config"], dict) and choice["predicted_seconds"] is None
    with pytest.raises(ValueError, match="status 2"):
        tilefit.tune(budget="soon")


@full_only
def test_tuning_a_record_serves_later_calls(tmp_path):
    a = np.ones((24, 24))
    with tilefit.record(tmp_path / "calls.csv"):
        tilefit.matmul(a, a)
    for budget in ("10s", 40, "3m"):
        try:
            report = tilefit.tune(tmp_path / "calls.csv", budget, device="cpu")
            break
        except RuntimeError:
            continue  # A slow machine may need more.
    assert [row["m"] for row in report["results"]] == [24]
    assert tilefit.explain("gemm", type="f64", m=24, n=24, k=24)["origin"] == "tuned"
    assert (tilefit.matmul(a, a) == 24).all()


@full_only
def test_the_example_finds_the_noise():
    example = Path(__file__).parents[2] / "apps/examples/gaussian_process.py"
    output = subprocess.check_output([sys.executable, example, "--points", "200"], text=True)
    assert "noise 0.10" in output or "noise 0.09" in output
    assert float(output.split("new points ")[1].split(",")[0]) < 0.06


def test_an_epilogue_is_applied_in_its_order():
    random = np.random.default_rng(1)
    a, b, bias = (random.standard_normal(shape, np.float32) for shape in ((3, 7, 20), (20, 5), 5))
    rows, columns, one = np.linspace(1, 2, 7, dtype=np.float32), bias[::-1], np.array(3, np.float32)
    for scale_a, scale_b in ((rows, columns), (one, columns), (rows[:, None], one)):
        x = scale_a.reshape(-1, 1) * scale_b * (a.astype(float) @ b) + bias
        wanted = x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
        for out in (None, np.empty((3, 7, 5), np.float32), np.empty((3, 5, 7), np.float32).mT):
            found = tilefit.matmul(a, b, bias, "gelu", out, scale_a=scale_a, scale_b=scale_b)
            np.testing.assert_allclose(found, wanted, rtol=1e-5, atol=1e-5)


def test_narrow_operands_give_wider_results():
    a = np.full((4, 3001), -127, np.int8)
    found = tilefit.matmul(a, a.T)
    assert found.dtype == np.int32 and (found == 127 * 127 * 3001).all()
    half = np.array(0.5, np.float32)
    found = tilefit.matmul(a[:, :3], a.T[:3], out_dtype=np.float32, scale_a=half, scale_b=half)
    assert found.dtype == np.float32 and (found == 127 * 127 * 3 / 4).all()
    ones, out = np.ones((2, 2049), np.float16), np.empty((2, 2), np.float32)
    assert (tilefit.matmul(ones, ones.T, out=out, out_dtype="float32") == 2049).all()
    for error, cause, options in (
        (TypeError, "in float16", {"out": out}),
        (TypeError, "of one type, float32", {"bias": ones[0, :2], "out_dtype": np.float32}),
        (TypeError, "go together", {"scale_b": half}),
        (TypeError, "out_dtype is", {"out_dtype": np.uint8}),
        (ValueError, "one for each row", {"scale_a": np.ones(3, np.float32), "scale_b": half}),
        (ValueError, "give f32, f16 or bf16", {"out_dtype": np.float64}),
        (ValueError, "relu, gelu, silu", {"activation": "tanh"}),
    ):
        with pytest.raises(error, match=cause):
            tilefit.matmul(ones, ones.T, **options)


def test_a_repeated_call_takes_its_own_arrays_and_checks_them_again():
    ones = np.tri(5)
    a, b, out = ones.copy(), ones.T.copy(), np.empty((5, 5))
    for left, right in ((a, a), (a, b), (b, a)):
        assert tilefit.matmul(left, right, out=out) is out and (out == left @ right).all()
    assert (tilefit.matmul(a, b, out=a) == ones @ ones.T).all()
    with pytest.raises(TypeError, match="masked"):
        tilefit.matmul(np.ma.array(a), np.ma.array(b), out=np.ma.array(out))
    out.flags.writeable = False
    with pytest.raises(TypeError, match="writable"):
        tilefit.matmul(a, b, out=out)

    for scale, lower in ((1, True), (2, True), (3, False), (4, False)):
        a = scale**2 * ones @ ones.T
        assert tilefit.cholesky(a, lower, overwrite=True, check=False) is a
        assert (a == scale * (ones if lower else ones.T)).all()
    a = ones @ ones.T
    tilefit.cholesky(a, check=False)
    a.flags.writeable = False
    assert (tilefit.cholesky(a, overwrite=True, check=False) == ones).all() and (a == ones @ ones.T).all()
    with pytest.raises(tilefit.LinAlgError):
        tilefit.cholesky(-a, overwrite=True)

    l = 2 * ones
    for sign, total in ((1, 1), (1, 2), (-1, 1), (-1, 0)):
        tilefit.cho_update(l, np.ones(5), sign, overwrite=True, check=False)
        np.testing.assert_allclose(l @ l.T, 4 * a + total)

    for scale in (1, 2):
        a, b = ones @ ones.T, scale * np.ones(5)
        assert (tilefit.solve(a, b, overwrite=True, check=False) == scale * np.eye(5)[0]).all()
        assert (tilefit.cho_solve(ones, scale * np.ones(5), overwrite=True) == scale * np.eye(5)[0]).all()
        for trans, first in ((False, 0), (True, 4)):
            x = tilefit.solve_triangular(ones, scale * np.ones(5), trans=trans, overwrite=True)
            assert (x == scale * np.eye(5)[first]).all()
