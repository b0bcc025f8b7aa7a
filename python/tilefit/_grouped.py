"""Products of unequal sizes, such as those of the experts of a mixture."""

from typing import Any, Literal, cast

from tilefit._core import Plan
from tilefit._frameworks import Framework
from tilefit._info import info_for, raise_failure
from tilefit._layout import Layout
from tilefit._matmul import EPILOGUE, GEMM_TYPES, result_dtype
from tilefit._operands import AS_ROW, Array, Operand, broadcasts_to, described, take, take_sizes
from tilefit._plans import cached, keeps_apart, layout_name, plan_with_batch, run
from tilefit._repeats import remember, repeat

_CALL = "grouped_matmul"
# By the axes of a and b.
_GROUPED = {(2, 3): "m", (3, 2): "n", (2, 2): "k", (3, 3): "none"}


@cached
def _plan(framework: Framework, math: str, activation: str, grouped: str, **layouts: Layout) -> Plan:
    a, c, batch = layouts["a"], layouts["c"], layouts["info"].batch
    by_rows = c.prefers_rows(True)
    operands = {name: (x, name in ("a", "b", "c") and x.prefers_rows(by_rows)) for name, x in layouts.items()}
    settings: dict[str, int | str] = {"type": a.type, "out_type": c.type, "math": math, "activation": activation}
    settings.update(m=c.rows, n=c.columns, k=a.columns, layout=layout_name(by_rows))
    settings.update(batching="variable", grouped=grouped)
    settings.update(bias="column" if "bias" in layouts else "none", scales="vector" if "scale_a" in layouts else "none")
    settings.update({"trans" + name: "N" if operands[name][1] == by_rows else "T" for name in "ab"})
    strides = tuple(x.strides_in(batch)[0] for x in layouts.values())
    return plan_with_batch(framework, "gemm", settings, operands, (batch[0], strides), [])


def _as_vector(name: str, vector: Operand, dtype: str, length: int, count: int | None) -> Operand:
    """Consecutive values, for all products or for each of `count`."""
    framework, array = vector.framework, vector.array
    if framework.name_of(array.dtype) != dtype:
        raise TypeError(f"{_CALL}: {name} must be in {dtype}: {described({name: array})}")
    shape = (length,) if count is None or array.ndim < 2 else (count, length)
    if not broadcasts_to(array.shape, shape):
        raise ValueError(f"{_CALL}: {name} must broadcast to {shape}: {described({name: array})}")
    if array.shape == shape:
        vector = Operand(framework, array, AS_ROW)
        if vector.layout.is_readable and vector.layout.column_stride == 1:
            return vector
    return Operand(framework, framework.copy(array, shape), AS_ROW)


def _can_take_result(out: Operand, given: object, inputs: list[Operand]) -> bool:
    layout = out.layout
    return out.can_replace(given, layout.batch, *inputs) and all(
        size <= 1 or keeps_apart(layout, layout.prefers_rows(True), size, stride)
        for size, stride in zip(layout.batch, layout.batch_strides)
    )


def grouped_matmul(
    a: Array,
    b: Array,
    sizes: Array,
    bias: Array | None = None,
    activation: Literal["relu", "gelu", "silu"] | None = None,
    out: Array | None = None,
    out_dtype: Any = None,
    math: Literal["native", "split", "tf32"] = "native",
    *,
    scale_a: Array | None = None,
    scale_b: Array | None = None,
    check: bool = True,
) -> Array:
    """`count` products, whose sizes stay on the operands' device. Any may be 0.

    a              b              sizes        result
    (m, k)         (count, k, n)  (count,)     (m, n)         Each takes the next rows of `a`: an expert's tokens.
    (count, m, k)  (k, n)         (count,)     (m, n)         Each takes the next columns of `b`.
    (m, k)         (k, n)         (count,)     (count, m, n)  Each takes the next part of k: an expert's gradient.
    (count, m, k)  (count, k, n)  (3, count)   (count, m, n)  Each has its own m, n and k, in its top left corner.

    What no product covers is not written; in the last form, a new result has zeros there. A size that is negative or
    reaches beyond the arrays raises ValueError. With `check=False` the call does not wait for that, and leaves such a
    product out.

    `bias` and `scale_b` have a value for each column of the result, and `scale_a` one for each row. They broadcast, and
    unless that size is the grouped one, they may have a first axis of `count`. The rest is as for `matmul`.
    """
    given = tuple([x for x in (a, b, out, sizes, bias, scale_a, scale_b) if x is not None])
    options = (_CALL, math, activation, out_dtype, bias is None, scale_a is None)
    if out is not None and not check and repeat(options, given, 2):
        return out
    if (scale_a is None) != (scale_b is None):
        raise TypeError(f"{_CALL}: scale_a and scale_b go together")
    arrays: dict[str, Any] = {"a": a, "b": b}
    arrays.update({name: x for name, x in zip(EPILOGUE, (bias, scale_a, scale_b)) if x is not None})
    left, right, *vectors = take(_CALL, arrays, dict.fromkeys(EPILOGUE, AS_ROW), GEMM_TYPES, EPILOGUE)
    framework, rows, columns = left.framework, left.layout.rows, right.layout.columns
    grouped = _GROUPED.get((left.array.ndim, right.array.ndim))
    stated: Any = sizes
    shape = tuple(getattr(stated, "shape", ()))
    count = shape[-1] if shape else 0
    if (
        grouped is None
        or shape != ((3, count) if grouped == "none" else (count,))
        or {left.layout.batch, right.layout.batch} - {(), (count,)}
        or left.layout.columns != right.layout.rows
    ):
        raise ValueError(f"{_CALL}: the shapes do not fit: {described(arrays)}, and sizes has shape {shape}")

    dtype = result_dtype(_CALL, left, out_dtype)
    operands = {"a": left.readable(), "b": right.readable()}
    each_size = zip("mnk", stated) if grouped == "none" else [(grouped, stated)]
    rest = {"sizes_" + name: take_sizes(_CALL, x, left, (count,)) for name, x in each_size}
    for name, vector in zip(list(arrays)[2:], vectors):
        along, length = ("m", rows) if name == "scale_a" else ("n", columns)
        wanted = dtype if name == "bias" or dtype == "float64" else "float32"
        rest[name] = _as_vector(name, vector, wanted, length, None if along == grouped else count)

    shape = (rows, columns) if grouped in ("m", "n") else (count, rows, columns)
    if out is None:
        result = Operand(framework, (framework.zeros if grouped == "none" else framework.empty)(a, shape, dtype))
    else:
        result = left.as_output(_CALL, out, shape, dtype, (), arrays)
        if not _can_take_result(result, out, [*operands.values(), *rest.values()]):
            result = result.copy()
    info = info_for(rest["sizes_m" if grouped == "none" else "sizes_" + grouped], check)
    operands.update(c=result, **rest, info=info)
    plan = _plan(framework, math, activation or "none", grouped, **{name: x.layout for name, x in operands.items()})
    run(plan, result, *operands.values())
    if out is not None and result.array is not out:
        framework.assign(out, result.array)
    if check:
        raise_failure(info)
    elif out is not None:
        remember(options, given, plan, *operands.values())
    return cast(Array, result.array) if out is None else out
