"""The Cholesky factor, and what is made of it alone."""

from dataclasses import replace
from typing import cast

from tilefit._core import Plan
from tilefit._frameworks import Framework, Shape
from tilefit._info import info_for, raise_failure
from tilefit._layout import Layout
from tilefit._operands import (
    AS_COLUMN,
    AS_ELEMENT,
    BLAS_TYPES,
    Array,
    Operand,
    common_batch,
    described,
    take,
    take_sizes,
)
from tilefit._plans import cached, plan_over, run
from tilefit._repeats import remember, repeat

NOT_DEFINITE = "is not positive definite"
# The name of the argument, the operation, what it makes of the other triangle, and what `info` says of a matrix.
_TRANSFORMS = {
    "cholesky": ("a", "potrf", "zero", NOT_DEFINITE),
    "cho_inverse": ("l", "potri", "adjoint", "is singular"),
}


def uplo(lower: bool) -> str:
    return "L" if lower else "U"


def _take_square(call: str, name: str, array: object) -> Operand:
    (square,) = take(call, {name: array}, {}, BLAS_TYPES)
    if square.layout.rows != square.layout.columns:
        raise ValueError(f"{call} takes square matrices: {described({name: array})}")
    return square


def replaceable(operand: Operand, given: object, overwrite: bool, batch: Shape, *inputs: Operand) -> Operand:
    """The operand itself if that may be written; else a copy that lies as it does, as that is made fastest."""
    if overwrite and operand.can_replace(given, batch, *inputs):
        return operand
    return operand.copy(batch, operand.layout.lies(True) or not operand.layout.lies(False))


@cached
def _in_place_plan(
    framework: Framework, op: str, rest: str, lower: bool, a: Layout, info: Layout, sizes: Layout | None
) -> Plan:
    settings: dict[str, int | str] = {"n": a.rows, "uplo": uplo(lower), "other_triangle": rest}
    operands = {"a": (a, a.prefers_rows(False))}
    if sizes is not None:
        settings["batching"], operands["sizes_n"] = "variable", (sizes, False)
    return plan_over(framework, op, settings, operands | {"info": (info, False)}, ("a",))


def _transform(call: str, given: Array, lower: bool, overwrite: bool, check: bool, sizes: Array | None = None) -> Array:
    arrays = (given,) if sizes is None else (given, sizes)
    if overwrite and not check and repeat((call, lower), arrays, 0):
        return given
    name, op, rest, fault = _TRANSFORMS[call]
    a = _take_square(call, name, given)
    a = replaceable(a, given, overwrite, a.layout.batch)
    info = info_for(a, check)
    orders = [] if sizes is None else [take_sizes(call, sizes, a, a.layout.batch)]
    plan = _in_place_plan(a.framework, op, rest, lower, a.layout, info.layout, orders[0].layout if orders else None)
    run(plan, a, a, *orders, info)
    if check:
        raise_failure(info, fault)
    else:
        remember((call, lower), arrays, plan, a, *orders, info)
    return cast(Array, a.result())


def cholesky(
    a: Array, lower: bool = True, overwrite: bool = False, check: bool = True, *, sizes: Array | None = None
) -> Array:
    """The factor L of `a` = L L^H; or, if not `lower`, U of `a` = U^H U. The other triangle is zero.

    Only that triangle of `a` is read. With `overwrite`, the result may take the memory of `a`. A matrix that is not
    positive definite raises LinAlgError. With `check=False` the call does not wait for that, and such a matrix's
    result is meaningless.

    `sizes` gives each matrix of a batch an order of its own. It then lies in the top left corner, and the rest of its
    triangle stays as it is. An order that is negative or too large raises ValueError.
    """
    return _transform("cholesky", a, lower, overwrite, check, sizes)


def cho_inverse(l: Array, lower: bool = True, *, overwrite: bool = False, check: bool = True) -> Array:
    """Both triangles of the inverse of the matrix whose factor is `l`.

    A zero on the factor's diagonal raises LinAlgError. `overwrite` and `check` are as for `cholesky`.
    """
    return _transform("cho_inverse", l, lower, overwrite, check)


@cached
def _logdet_plan(framework: Framework, a: Layout, result: Layout) -> Plan:
    if a.prefers_rows(False):
        a = a.transposed
    if a.is_complex:  # The diagonal is real, and is that of a real matrix whose columns are one element further apart.
        strides = tuple(2 * stride for stride in a.batch_strides)
        a = replace(a, type=result.type, batch_strides=strides, column_stride=2 * a.column_stride + 1)
    return plan_over(framework, "logdet", {"n": a.rows}, {"a": (a, False), "result": (result, False)}, ("result",))


def cho_logdet(l: Array) -> Array:
    """The natural logarithm of the determinant of the matrix whose factor is `l`. It is real, with the batch's shape."""
    factor = _take_square("cho_logdet", "l", l).readable()
    framework, layout = factor.framework, factor.layout
    real = "float32" if layout.type in ("f32", "c32") else "float64"
    result = Operand(framework, framework.empty(factor.array, layout.batch, real), AS_ELEMENT)
    run(_logdet_plan(framework, layout, result.layout), result, factor, result)
    return cast(Array, result.array)


@cached
def _update_plan(framework: Framework, sign: int, lower: bool, a: Layout, v: Layout, info: Layout) -> Plan:
    by_rows = a.prefers_rows(False)
    v_by_rows = by_rows if v.is_complex else v.prefers_rows(by_rows)
    settings: dict[str, int | str] = {"n": a.rows, "k": v.columns, "uplo": uplo(lower), "sign": str(sign)}
    settings.update(transa="N" if v_by_rows == by_rows else "T", other_triangle="zero")
    operands = {"a": (a, by_rows), "v": (v, v_by_rows), "info": (info, False)}
    return plan_over(framework, "potrf_update", settings, operands, ("a",))


def cho_update(
    l: Array, v: Array, sign: int = 1, lower: bool = True, *, overwrite: bool = False, check: bool = True
) -> Array:
    """From the factor `l` of A, that of A + sign * V V^H. `v` is one vector, or has one in each column.

    A result that is not positive definite raises LinAlgError. `overwrite` and `check` are as for `cholesky`.
    """
    if sign not in (1, -1):
        raise ValueError(f"cho_update: sign is {sign!r}; give 1 or -1")
    if overwrite and not check and repeat(("cho_update", sign, lower), (l, v), 0):
        return l
    arrays = {"l": l, "v": v}
    factor, vectors = take("cho_update", arrays, {"v": AS_COLUMN}, BLAS_TYPES)
    a = factor.layout
    batch = common_batch("cho_update", arrays, a, vectors.layout, a.rows == a.columns == vectors.layout.rows)
    vectors = vectors.readable()
    factor = replaceable(factor, l, overwrite, batch, vectors)
    by_rows = factor.layout.prefers_rows(False)
    if a.is_complex and not vectors.layout.lies(by_rows):  # The library has no transpose without the conjugate here.
        vectors = vectors.copy(by_rows=by_rows)
    info = info_for(factor, check)
    plan = _update_plan(factor.framework, int(sign), lower, factor.layout, vectors.layout, info.layout)
    run(plan, factor, factor, vectors, info)
    if check:
        raise_failure(info, NOT_DEFINITE)
    else:
        remember(("cho_update", sign, lower), (l, v), plan, factor, vectors, info)
    return cast(Array, factor.result())
