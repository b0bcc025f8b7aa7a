"""The matrix product."""

from dataclasses import replace
from typing import Any, Literal, cast

from tilefit._core import Plan
from tilefit._frameworks import Framework
from tilefit._layout import Layout
from tilefit._operands import AS_COLUMN, AS_ROW, BLAS_TYPES, Array, Operand, common_batch, described, take
from tilefit._plans import cached, layout_name, make_plan, merged_axes, run
from tilefit._repeats import remember, repeat

GEMM_TYPES = (*BLAS_TYPES, "f16", "bf16", "e4m3", "i8")
EPILOGUE = ("bias", "scale_a", "scale_b")
_VECTORS = {"a": AS_ROW, "b": AS_COLUMN, "bias": AS_ROW, "scale_a": AS_COLUMN, "scale_b": AS_ROW}
# What a result can be, by the frameworks' names.
_DTYPES = {
    "f16": "float16",
    "bf16": "bfloat16",
    "f32": "float32",
    "f64": "float64",
    "c32": "complex64",
    "c64": "complex128",
    "i32": "int32",
}
_USUAL_DTYPES = _DTYPES | {"e4m3": "bfloat16", "i8": "int32"}


@cached
def _plan(framework: Framework, math: str, activation: str, a: Layout, b: Layout, c: Layout, **vectors: Layout) -> Plan:
    by_rows = c.prefers_rows(True)
    settings: dict[str, int | str] = {"type": a.type, "out_type": c.type, "math": math, "activation": activation}
    if bias := vectors.get("bias"):
        settings["bias"] = "column" if (bias.rows, bias.columns) == (1, c.columns) else "row"
    if "scale_a" in vectors:
        settings["scales"] = "tensor" if vectors["scale_a"].rows == vectors["scale_b"].columns == 1 else "vector"
    axes = merged_axes(c.batch, [a, b, c, *vectors.values()])
    # A stack of matrices times one matrix is one taller product.
    if axes and a.lies(True) and c.lies(True) and c.rows > 1 and all(x.rows == 1 for x in vectors.values()):
        size, strides = axes[-1]
        if strides[:3] == (a.rows * a.row_stride, 0, c.rows * c.row_stride):
            a, c, by_rows = replace(a, rows=size * a.rows), replace(c, rows=size * c.rows), True
            axes.pop()
    operands = {"a": (a, a.prefers_rows(by_rows)), "b": (b, b.prefers_rows(by_rows)), "c": (c, by_rows)}
    operands.update({name: (vector, False) for name, vector in vectors.items()})
    settings.update(m=c.rows, n=c.columns, k=a.columns, layout=layout_name(by_rows))
    settings.update({"trans" + name: "N" if operands[name][1] == by_rows else "T" for name in "ab"})
    return make_plan(framework, "gemm", settings, operands, ("c",), axes)


def result_dtype(call: str, left: Operand, out_dtype: Any) -> str:
    dtype = _USUAL_DTYPES[left.layout.type] if out_dtype is None else left.framework.name_of(out_dtype)
    if dtype not in _DTYPES.values():
        raise TypeError(f"{call}: out_dtype is {out_dtype!r}, and a result is one of {', '.join(_DTYPES.values())}")
    return dtype


def _consecutive(vector: Operand) -> Operand:
    layout = vector.layout
    stride = layout.column_stride if layout.rows == 1 else layout.row_stride
    return vector if (stride == 1 or layout.rows == layout.columns) and layout.is_readable else vector.copy()


def _as_bias(bias: Operand, arrays: dict[str, Any], rows: int, columns: int, dtype: str) -> Operand:
    layout = bias.layout
    if _DTYPES.get(layout.type) != dtype:
        raise TypeError(f"matmul: the bias and the result are of one type, {dtype}: {described(arrays)}")
    if layout.batch or (layout.rows, layout.columns) not in ((1, columns), (rows, 1)):
        raise ValueError(f"matmul: a bias has a value for each column, (n,), or each row, (m, 1): {described(arrays)}")
    return _consecutive(bias)


def _as_scales(scales: list[Operand], arrays: dict[str, Any], rows: int, columns: int, dtype: str) -> list[Operand]:
    """Both are one value, or both are whole vectors."""
    wanted = "f64" if dtype == "float64" else "f32"
    if len(scales) != 2 or any(x.layout.type != wanted for x in scales):
        raise TypeError(f"matmul: scale_a and scale_b go together, in {_DTYPES[wanted]}: {described(arrays)}")
    shapes = [(*x.layout.batch, x.layout.rows, x.layout.columns) for x in scales]
    wholes = [(rows, 1), (1, columns)]
    if any(shape not in ((1, 1), whole) for shape, whole in zip(shapes, wholes)):
        raise ValueError(
            "matmul: scale_a has one value or one for each row, and scale_b one or one for each column: "
            + described(arrays)
        )
    return [
        _consecutive(x)
        if shape == whole or shapes[0] == shapes[1]
        else Operand(x.framework, x.framework.copy(x.array, whole))
        for x, shape, whole in zip(scales, shapes, wholes)
    ]


def matmul(
    a: Array,
    b: Array,
    bias: Array | None = None,
    activation: Literal["relu", "gelu", "silu"] | None = None,
    out: Array | None = None,
    out_dtype: Any = None,
    math: Literal["native", "split", "tf32"] = "native",
    *,
    scale_a: Array | None = None,
    scale_b: Array | None = None,
) -> Array:
    """`activation(scale_a * scale_b * (a @ b) + bias)`, rounded once. Floats of 8 and 16 bits are summed in f32.

    `bias` has a value for each column of the product, as shape (n,), or for each row, as (m, 1), in the result's type.
    "gelu" is the tanh form. `out` takes the result, and may share memory with the operands. `math` lets f32 use tensor
    cores: "split" is as accurate as "native", and "tf32" rounds the inputs to 11 bits.

    The result has the operands' type; but float8_e4m3fn gives bfloat16, and int8 exact sums in int32. For operands of 8
    or 16 bits, `out_dtype` may be float32, float16 or bfloat16. `scale_a` has one value or one for each row, and
    `scale_b` one value or one for each column. They are float32, or float64 beside that type.
    """
    given = tuple([x for x in (a, b, out, bias, scale_a, scale_b) if x is not None])
    options = ("gemm", math, activation, out_dtype, bias is None, scale_a is None)
    if out is not None and repeat(options, given, 2):
        return out
    arrays: dict[str, Any] = {"a": a, "b": b}
    arrays.update({name: x for name, x in zip(EPILOGUE, (bias, scale_a, scale_b)) if x is not None})
    left, right, *vectors = take("matmul", arrays, _VECTORS, GEMM_TYPES, EPILOGUE)
    framework, rows, columns = left.framework, left.layout.rows, right.layout.columns
    batch = common_batch("matmul", arrays, left.layout, right.layout, left.layout.columns == right.layout.rows)
    dtype = result_dtype("matmul", left, out_dtype)
    left, right = left.readable(), right.readable()
    biases = [] if bias is None else [_as_bias(vectors.pop(0), arrays, rows, columns, dtype)]
    vectors = biases + (_as_scales(vectors, arrays, rows, columns, dtype) if vectors else [])
    added_axes = left.added_axes + right.added_axes
    shape = batch + (() if left.added_axes else (rows,)) + (() if right.added_axes else (columns,))

    result = None
    if out is not None:
        result = left.as_output("matmul", out, shape, dtype, added_axes, arrays)
        if not result.can_replace(out, batch, left, right, *vectors):
            result = None
    if result is None:
        result = Operand(framework, framework.empty(left.array, shape, dtype), added_axes)
    layouts = {name: x.layout for name, x in zip(list(arrays)[2:], vectors)}
    plan = _plan(framework, math, activation or "none", left.layout, right.layout, result.layout, **layouts)
    run(plan, result, left, right, result, *vectors)
    if out is None:
        return cast(Array, result.array)
    remember(options, given, plan, left, right, result, *vectors)
    if result.array is not out:
        framework.assign(out, result.array)
    return out
