"""Batches of unequal sizes."""

import csv

import numpy as np
import pytest

import tilefit

COUNTS = np.array([5, 0, 17, 1, 9], np.int32)
RUNS = [slice(end - count, end) for end, count in zip(COUNTS.cumsum(), COUNTS)]


def whole(*shape):
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape).astype(np.float32)


@pytest.mark.parametrize("order", ["C", "F"])
def test_each_expert_takes_its_own_tokens(order):
    x, weights, bias = np.asarray(whole(32, 12), order=order), np.asarray(whole(5, 12, 20), order=order), whole(5, 20)
    wanted = np.concatenate([np.maximum(x[run] @ w + b, 0) for run, w, b in zip(RUNS, weights, bias)])
    assert (tilefit.grouped_matmul(x, weights, COUNTS.astype(np.int64), bias, "relu") == wanted).all()


def test_groups_of_columns_and_of_k():
    a, b = whole(5, 7, 12), whole(12, 32)
    scales = {"scale_a": whole(5, 1), "scale_b": whole(32)}
    wanted = np.hstack([s * one @ b[:, run] for one, run, s in zip(a, RUNS, scales["scale_a"])]) * scales["scale_b"]
    assert (tilefit.grouped_matmul(a, b, COUNTS, **scales) == wanted).all()
    x, gradient = whole(32, 7), whole(32, 12)
    assert (tilefit.grouped_matmul(x.T, gradient, COUNTS) == [x[run].T @ gradient[run] for run in RUNS]).all()


def test_each_product_may_have_all_three_sizes():
    a, b, sizes = whole(3, 6, 5), whole(3, 5, 4), np.array([[6, 2, 3], [4, 0, 1], [5, 5, 2]], np.int32)
    wanted = np.zeros((3, 6, 4), np.float32)
    for i, (m, n, k) in enumerate(sizes.T):
        wanted[i, :m, :n] = a[i, :m, :k] @ b[i, :k, :n]
    assert (tilefit.grouped_matmul(a, b, sizes) == wanted).all()


@pytest.mark.parametrize("step", [1, 2])
def test_a_repeated_call_reads_the_sizes_anew_and_keeps_what_no_group_covers(step):
    x, weights, counts = whole(32, 12), whole(2, 12, 20), np.array([3, 4], np.int32)
    out = np.full((32, 20 * step), 99, np.float32)[:, ::step]
    for first in (3, 10):
        counts[0] = first
        assert tilefit.grouped_matmul(x, weights, counts, out=out, check=False) is out
        assert (out[first : first + 4] == x[first : first + 4] @ weights[1]).all() and (out[first + 4 :] == 99).all()


def test_bad_sizes_and_shapes_are_named():
    x, weights = whole(32, 12), whole(2, 12, 20)
    for counts in ([30, 3], [1, -1], [1, 2**32 + 1]):
        with pytest.raises(ValueError, match=r"matrix \(1,\) of the batch has a size that is negative, or reaches"):
            tilefit.grouped_matmul(x, weights, np.array(counts))
    with pytest.raises(ValueError, match=r"shapes do not fit.*\(2, 12, 20\).*sizes has shape \(5,\)"):
        tilefit.grouped_matmul(x, weights, COUNTS)
    with pytest.raises(TypeError, match="sizes must be int32 or int64"):
        tilefit.grouped_matmul(x, weights, np.ones(2))
    with pytest.raises(ValueError, match=r"bias must broadcast to \(20,\)"):
        tilefit.grouped_matmul(x, weights, COUNTS[:2], whole(12))
    with pytest.raises(ValueError, match=r"the batch has shape \(2,\)"):
        tilefit.cholesky(np.stack([np.eye(3)] * 2), sizes=COUNTS)


def test_factors_and_solves_of_unequal_orders():
    ones, orders = np.tri(6), np.array([[6, 0, 3], [1, 5, 2]])
    a, b = np.tile(ones @ ones.T, (2, 3, 1, 1)), np.ones((2, 3, 6, 2))
    a[0, 2, 3:] = np.nan
    l = tilefit.cholesky(a, sizes=orders)
    for x in (tilefit.cho_solve(l, b, sizes=orders), tilefit.solve(a, b, sizes=orders)):
        for index, n in np.ndenumerate(orders):
            np.testing.assert_allclose(l[index][:n, :n], ones[:n, :n], atol=1e-14)
            np.testing.assert_array_equal(l[index][n:], np.tril(a[index])[n:])
            np.testing.assert_allclose(x[index][:, 1], [i == 0 or i >= n for i in range(6)], atol=1e-14)
    with pytest.raises(tilefit.LinAlgError, match=r"matrix \(0, 2\) of the batch is not positive definite at pivot 4"):
        tilefit.cholesky(a, sizes=orders + (orders == 3))
    with pytest.raises(ValueError, match=r"matrix \(0, 0\) of the batch has a size"):
        tilefit.cho_solve(l, b, sizes=orders + 1)


def test_a_recorded_layer_is_a_row_that_explain_takes(tmp_path):
    with tilefit.record(tmp_path / "calls.csv"):
        tilefit.grouped_matmul(whole(32, 12), whole(5, 12, 20), COUNTS)
    (row,) = csv.DictReader((tmp_path / "calls.csv").read_text().splitlines())
    assert [row[name] for name in ("m", "n", "batch", "batching", "grouped")] == ["20", "32", "5", "variable", "n"]
    assert tilefit.explain("gemm", m=20, n=32, k=12, batch=5, batching="variable", grouped="n")["kernel"]
