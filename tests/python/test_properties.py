"""Shapes, strides and types, against NumPy."""

import numpy as np
from conftest import IS_FULL
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

import tilefit

# Each type compiles its own kernels, which takes most of the time.
TYPES = [np.float32, np.float64, np.complex64, np.complex128] if IS_FULL else [np.float64, np.complex64]
types = st.sampled_from(TYPES)
sizes = st.sampled_from([0, 1, 2, 3, 5, 8, 13] + ([40, 77] if IS_FULL else []))
batches = mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=1, max_side=3).map(lambda x: x.input_shapes)
draws = st.data()


def values(shape, dtype):
    random = np.random.default_rng([len(shape), *shape])
    parts = random.uniform(-1, 1, (2, *shape))
    return np.asarray(parts[0] + 1j * parts[1] if np.issubdtype(dtype, np.complexfloating) else parts[0]).astype(dtype)


def adjoint(a):
    return a.swapaxes(-1, -2).conj()


def definite(batch, n, dtype):
    g = values((*batch, n, n), dtype)
    return (g @ adjoint(g) + (n + 1) * np.eye(n)).astype(dtype)


def factor_of(a, lower):
    return np.linalg.cholesky(a, upper=not lower)


def with_rubbish(triangle, lower):
    used = np.tri(triangle.shape[-1], dtype=bool)
    return np.where(used if lower else used.T, triangle, np.nan).astype(triangle.dtype)


class Scattered:
    """The values, somewhere in a larger array of NaNs: its axes in any order, with gaps, or backwards."""

    def __init__(self, data, array):
        order = data.draw(st.permutations(range(array.ndim)) | st.just(list(range(array.ndim))))
        steps = [data.draw(st.sampled_from([1, 1, 1, 1, 2, -1])) for _ in order]
        margins = [data.draw(st.sampled_from([0, 0, 1])) for _ in order]
        shape = [array.shape[axis] * abs(step) + margin for axis, step, margin in zip(order, steps, margins)]
        self.whole = np.full(shape, np.nan, array.dtype)
        inner = self.whole[(*(slice(margin, None) for margin in margins), ...)]
        self.view = inner[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))
        self.view[...] = array
        self.before = self.whole.copy()

    def check_kept(self, but_view=False):
        if but_view:
            self.view[...] = np.nan
            assert np.isnan(self.whole).all()
        else:
            np.testing.assert_array_equal(self.whole, self.before)


def check(found, wanted, dtype):
    assert type(found) is np.ndarray and found.dtype == dtype and found.shape == np.shape(wanted)
    tolerance = (4 if dtype == np.float16 else 200) * np.finfo(dtype).eps
    np.testing.assert_allclose(found, wanted, tolerance, tolerance, equal_nan=False)


@given(draws, st.sampled_from([*TYPES, np.float16]), batches, sizes, sizes, sizes)
def test_matmul(data, dtype, batch, m, n, k):
    a_shape = data.draw(st.sampled_from([(*batch[0], m, k)] * 3 + [(k,)]))
    b_shape = data.draw(st.sampled_from([(*batch[1], k, n)] * 2 + [(k, n), (k,)]))
    a, b = Scattered(data, values(a_shape, dtype)), Scattered(data, values(b_shape, dtype))
    wanted = a.view.astype(np.promote_types(dtype, np.float64)) @ b.view
    bias = None
    if a.view.ndim > 1 and b.view.ndim > 1 and data.draw(st.booleans()):
        bias = Scattered(data, values(data.draw(st.sampled_from([(n,), (1, n), (m, 1)])), dtype)).view
        wanted = wanted + bias
    out = Scattered(data, np.full(np.shape(wanted), np.nan, dtype)) if data.draw(st.booleans()) else None
    found = tilefit.matmul(a.view, b.view, bias, out=out and out.view)
    check(found, wanted, dtype)
    a.check_kept()
    b.check_kept()
    if out:
        assert found is out.view
        out.check_kept(but_view=True)


@given(draws, types, batches, sizes, st.booleans(), st.booleans())
def test_cholesky_and_inverse(data, dtype, batch, n, lower, overwrite):
    matrix = definite(batch[0], n, dtype)
    a = Scattered(data, with_rubbish(matrix, lower))
    check(tilefit.cholesky(a.view, lower, overwrite), factor_of(matrix, lower), dtype)
    a.check_kept(but_view=overwrite)

    l = Scattered(data, with_rubbish(factor_of(matrix, lower), lower))
    check(tilefit.cho_logdet(l.view), np.linalg.slogdet(matrix).logabsdet, np.finfo(dtype).dtype)
    check(tilefit.cho_inverse(l.view, lower, overwrite=overwrite), np.linalg.inv(matrix), dtype)
    l.check_kept(but_view=overwrite)


@given(draws, types, batches, sizes, sizes, st.booleans(), st.booleans(), st.sampled_from(["solve", "cho", *"NTC"]))
def test_solves(data, dtype, batch, n, columns, lower, overwrite, way):
    matrix = definite(batch[0], n, dtype)
    factor = factor_of(matrix, lower)
    a = Scattered(data, with_rubbish(matrix if way == "solve" else factor, lower))
    b = Scattered(data, values(data.draw(st.sampled_from([(*batch[1], n, columns)] * 2 + [(n,)])), dtype))
    wanted = np.linalg.solve({"N": factor, "T": factor.swapaxes(-1, -2), "C": adjoint(factor)}.get(way, matrix), b.view)
    if way in "NTC":
        found = tilefit.solve_triangular(a.view, b.view, lower, way, overwrite=overwrite)
    else:
        found = (tilefit.solve if way == "solve" else tilefit.cho_solve)(a.view, b.view, lower, overwrite=overwrite)
    check(found, wanted, dtype)
    a.check_kept(but_view=overwrite and way == "solve")
    b.check_kept(but_view=overwrite)


@given(draws, types, batches, sizes, sizes, st.booleans(), st.booleans(), st.sampled_from([1, -1]))
def test_update(data, dtype, batch, n, k, lower, overwrite, sign):
    matrix = definite(batch[0], n, dtype)
    shape = data.draw(st.sampled_from([(*batch[1], n, k)] * 2 + [(n,)]))
    v = Scattered(data, values(shape, dtype) / (2 + k))
    l = Scattered(data, with_rubbish(factor_of(matrix, lower), lower))
    columns = v.view[:, None] if v.view.ndim == 1 else v.view
    wanted = factor_of(matrix + sign * columns @ adjoint(columns), lower)
    check(tilefit.cho_update(l.view, v.view, sign, lower, overwrite=overwrite), wanted, dtype)
    l.check_kept(but_view=overwrite)
    v.check_kept()
