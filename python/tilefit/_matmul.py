"""The matrix product."""

from dataclasses import replace
from typing import Any, Literal, cast

from tilefit._core import Plan
from tilefit._frameworks import Framework
from tilefit._layout import Layout
from tilefit._operands import AS_COLUMN, AS_ROW, BLAS_TYPES, Array, Operand, common_batch, described, take
from tilefit._plans import cached, layout_name, make_plan, merged_axes, run
from tilefit._repeats import remember, repeat

_TYPES = (*BLAS_TYPES, "f16", "bf16")
_VECTORS = {"a": AS_ROW, "b": AS_COLUMN, "bias": AS_ROW}


@cached
def _plan(framework: Framework, math: str, a: Layout, b: Layout, c: Layout, bias: Layout | None = None) -> Plan:
    by_rows = c.prefers_rows(True)
    axes = merged_axes(c.batch, [a, b, c] + ([bias] if bias else []))
    # A stack of matrices times one matrix is one taller product.
    if axes and a.lies(True) and c.lies(True) and c.rows > 1 and (bias is None or bias.rows == 1):
        size, strides = axes[-1]
        if strides[:3] == (a.rows * a.row_stride, 0, c.rows * c.row_stride):
            a, c, by_rows = replace(a, rows=size * a.rows), replace(c, rows=size * c.rows), True
            axes.pop()
    operands = {"a": (a, a.prefers_rows(by_rows)), "b": (b, b.prefers_rows(by_rows)), "c": (c, by_rows)}
    settings: dict[str, int | str] = {"type": c.type, "math": math, "layout": layout_name(by_rows)}
    settings.update(m=c.rows, n=c.columns, k=a.columns)
    settings.update({"trans" + name: "N" if operands[name][1] == by_rows else "T" for name in "ab"})
    if bias:
        settings["bias"] = "column" if (bias.rows, bias.columns) == (1, c.columns) else "row"
        operands["bias"] = (bias, False)
    return make_plan(framework, "gemm", settings, operands, ("c",), axes)


def _as_bias(bias: Operand, arrays: dict[str, Any], rows: int, columns: int) -> Operand:
    layout = bias.layout
    if layout.batch or (layout.rows, layout.columns) not in ((1, columns), (rows, 1)):
        raise ValueError(f"matmul: a bias has a value for each column, (n,), or each row, (m, 1): {described(arrays)}")
    stride = layout.column_stride if layout.rows == 1 else layout.row_stride
    return bias if stride == 1 and layout.is_readable else bias.copy()


def matmul(
    a: Array,
    b: Array,
    bias: Array | None = None,
    *,
    out: Array | None = None,
    math: Literal["native", "split", "tf32"] = "native",
) -> Array:
    """`a @ b + bias`, rounded once. 16-bit types are summed in f32.

    `bias` has a value for each column of the product, as shape (n,), or for each row, as (m, 1). `out` takes the
    result, and may share memory with the operands. `math` lets f32 use tensor cores: "split" is as accurate as
    "native", and "tf32" rounds the inputs to 11 bits.
    """
    given = (a, b, out) if bias is None else (a, b, out, bias)
    if out is not None and repeat(("gemm", math), given, 2):
        return out
    arrays: dict[str, Any] = {"a": a, "b": b} if bias is None else {"a": a, "b": b, "bias": bias}
    left, right, *biases = take("matmul", arrays, _VECTORS, _TYPES)
    rows, columns = left.layout.rows, right.layout.columns
    batch = common_batch("matmul", arrays, left.layout, right.layout, left.layout.columns == right.layout.rows)
    left, right = left.readable(), right.readable()
    if biases:
        biases = [_as_bias(biases[0], arrays, rows, columns)]
    added_axes = left.added_axes + right.added_axes
    shape = batch + (() if left.added_axes else (rows,)) + (() if right.added_axes else (columns,))
    framework = left.framework

    result = None
    if out is not None:
        result = left.as_output("matmul", out, shape, added_axes, arrays)
        if not result.can_replace(out, batch, left, right, *biases):
            result = None
    if result is None:
        result = Operand(framework, framework.empty(left.array, shape), added_axes)
    plan = _plan(framework, math, left.layout, right.layout, result.layout, biases[0].layout if biases else None)
    run(plan, result, left, right, result, *biases)
    if out is None:
        return cast(Array, result.array)
    remember(("gemm", math), given, plan, left, right, result, *biases)
    if result.array is not out:
        framework.assign(out, result.array)
    return out
