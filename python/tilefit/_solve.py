"""Linear systems: with a triangle, a Cholesky factor, or a positive definite matrix."""

from typing import Any, Literal, cast

from tilefit._cholesky import NOT_DEFINITE, cholesky, replaceable, uplo
from tilefit._core import Plan
from tilefit._frameworks import Framework, Shape
from tilefit._info import info_for, raise_failure
from tilefit._layout import Layout
from tilefit._operands import AS_COLUMN, BLAS_TYPES, Array, Operand, common_batch, take, take_sizes
from tilefit._plans import cached, plan_over, run
from tilefit._repeats import remember, repeat

_VECTORS = {"b": AS_COLUMN}
_TRANSPOSES: dict[object, str] = {0: "N", 1: "T", 2: "C", "N": "N", "T": "T", "C": "C"}


def _take_system(call: str, arrays: dict[str, Any]) -> tuple[Operand, Operand, Shape]:
    a, b = take(call, arrays, _VECTORS, BLAS_TYPES)
    return a, b, common_batch(call, arrays, a.layout, b.layout, a.layout.rows == a.layout.columns == b.layout.rows)


def _sides(a: Operand, b: Operand, given: object, overwrite: bool, batch: Shape, must_match: bool) -> Operand:
    """The memory of the solution. The kernels are fastest on columns, unless it `must_match` A's order."""
    by_rows = must_match and a.layout.prefers_rows(False)
    if overwrite and b.can_replace(given, batch, a) and (not must_match or b.layout.lies(by_rows)):
        return b
    return b.copy(batch, by_rows)


@cached
def _plan(
    framework: Framework, op: str, lower: bool, trans: str, must_match: bool, a: Layout, b: Layout, *integers: Layout
) -> Plan:
    """`integers` are nothing, or the info, or the sizes and the info."""
    by_rows = a.prefers_rows(False) if must_match else b.prefers_rows(False) and not b.lies(False)
    a_by_rows = a.prefers_rows(by_rows)
    if a_by_rows != by_rows:  # The library then sees the transpose of A.
        lower, trans = not lower, "N" if trans != "N" else "T"
    settings: dict[str, int | str] = {"uplo": uplo(lower)}
    settings.update({"m": b.rows, "n": b.columns, "transa": trans} if op == "trsm" else {"n": b.rows, "k": b.columns})
    operands = {"a": (a, a_by_rows), "b": (b, by_rows)}
    operands.update({name: (x, False) for name, x in zip(("sizes_n", "info")[2 - len(integers) :], integers)})
    if "sizes_n" in operands:
        settings["batching"] = "variable"
    return plan_over(framework, op, settings, operands, ("b", "a") if op == "posv" else ("b",))


def cho_solve(
    l: Array, b: Array, lower: bool = True, *, overwrite: bool = False, sizes: Array | None = None, check: bool = True
) -> Array:
    """The x of A x = `b`, where `l` is the factor of A. Only its triangle is read.

    With `overwrite`, the result may take the memory of `b`. `sizes` is as for `cholesky`, and the rows of `b` beyond
    an order stay as they are. With `check=False` the call does not wait to find a bad one.
    """
    arrays = (l, b) if sizes is None else (l, b, sizes)
    if overwrite and (sizes is None or not check) and repeat(("cho_solve", lower), arrays, 1):
        return b
    factor, sides, batch = _take_system("cho_solve", {"l": l, "b": b})
    factor = factor.readable()
    must_match = factor.layout.is_complex
    x = _sides(factor, sides, b, overwrite, batch, must_match)
    integers = [] if sizes is None else [take_sizes("cho_solve", sizes, x, batch), info_for(x, check)]
    plan = _plan(x.framework, "potrs", lower, "N", must_match, factor.layout, x.layout, *[i.layout for i in integers])
    run(plan, x, factor, x, *integers)
    if integers and check:
        raise_failure(integers[-1])
    else:
        remember(("cho_solve", lower), arrays, plan, factor, x, *integers)
    return cast(Array, x.result())


def solve_triangular(
    l: Array, b: Array, lower: bool = True, trans: int | Literal["N", "T", "C"] = False, *, overwrite: bool = False
) -> Array:
    """The x of `l` x = `b`. Only the triangle is read, and a zero on its diagonal gives infinities.

    `trans` is True or "T" for the transpose of `l`, and "C" for its conjugate transpose. With `overwrite`, the result
    may take the memory of `b`.
    """
    letter = _TRANSPOSES.get(trans)
    if letter is None:
        raise ValueError(f"solve_triangular: trans is {trans!r}; give False, True, 'N', 'T' or 'C'")
    if overwrite and repeat(("solve_triangular", lower, letter), (l, b), 1):
        return b
    triangle, sides, batch = _take_system("solve_triangular", {"l": l, "b": b})
    triangle = triangle.readable()
    must_match = triangle.layout.is_complex and letter == "C"
    x = _sides(triangle, sides, b, overwrite, batch, must_match)
    plan = _plan(x.framework, "trsm", lower, letter, must_match, triangle.layout, x.layout)
    run(plan, x, triangle, x)
    remember(("solve_triangular", lower, letter), (l, b), plan, triangle, x)
    return cast(Array, x.result())


def solve(
    a: Array, b: Array, lower: bool = True, *, overwrite: bool = False, check: bool = True, sizes: Array | None = None
) -> Array:
    """The x of `a` x = `b`, for a positive definite `a`. Only its lower triangle is read, or only its upper one.

    With `overwrite`, the memory of both `a` and `b` may be used. `check` and `sizes` are as for `cholesky`.
    """
    arrays = (a, b) if sizes is None else (a, b, sizes)
    if overwrite and not check and repeat(("solve", lower), arrays, 0, 1):
        return b
    square, sides, batch = _take_system("solve", {"a": a, "b": b})
    if square.layout.batch != batch:  # Each matrix is factored once.
        overwrite = overwrite and not square.view.overlaps(sides.view)
        return cho_solve(
            cholesky(a, lower, overwrite, check, sizes=sizes), b, lower, overwrite=overwrite, sizes=sizes, check=False
        )
    sides = sides.readable()
    square = replaceable(square, a, overwrite, batch, sides)
    must_match = square.layout.is_complex
    x = _sides(square, sides, b, overwrite, batch, must_match)
    info = info_for(x, check)
    integers = [info] if sizes is None else [take_sizes("solve", sizes, x, batch), info]
    plan = _plan(x.framework, "posv", lower, "N", must_match, square.layout, x.layout, *[i.layout for i in integers])
    run(plan, x, square, x, *integers)
    square.framework.note_written(square.array)
    if check:
        raise_failure(info, NOT_DEFINITE)
    else:
        remember(("solve", lower), arrays, plan, square, x, *integers)
    return cast(Array, x.result())
