"""From layouts to plans of the library, and running those."""

import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from tilefit._core import Plan
from tilefit._frameworks import Framework, Shape
from tilefit._handles import handle_for
from tilefit._layout import BYTES, CACHED, Layout
from tilefit._operands import Operand
from tilefit._repeats import forget_calls

Settings = Mapping[str, int | str]
# The size of an axis of the batch, and each operand's stride along it.
Axis = tuple[int, Shape]
Planner = TypeVar("Planner", bound=Callable[..., Plan])

_caches: list[Any] = []


def cached(planner: Planner) -> Planner:
    _caches.append(functools.lru_cache(CACHED)(planner))
    return cast(Planner, _caches[-1])


def forget_plans() -> None:
    forget_calls()
    for cache in _caches:
        cache.cache_clear()


def merged_axes(batch: Shape, layouts: list[Layout]) -> list[Axis]:
    """As few axes as walk the batch in all these layouts."""
    axes: list[Axis] = []
    for size, strides in zip(batch, zip(*(layout.strides_in(batch) for layout in layouts))):
        if axes and axes[-1][1] == tuple(size * stride for stride in strides):
            axes[-1] = (axes[-1][0] * size, strides)
        elif size != 1:
            axes.append((size, strides))
    return axes


def keeps_apart(layout: Layout, by_rows: bool, size: int, stride: int) -> bool:
    """The library writes matrices that follow each other, or blocks of one taller matrix."""
    stored, ld = layout.transposed if by_rows else layout, layout.ld(by_rows)
    return stride >= (stored.columns - 1) * ld + stored.rows or ld >= (size - 1) * stride + stored.rows


def make_plan(
    framework: Framework,
    op: str,
    settings: Settings,
    operands: Mapping[str, tuple[Layout, bool]],
    written: tuple[str, ...],
    axes: list[Axis],
) -> Plan:
    """Each operand comes with whether it lies by rows. The longest axis that can be is the plan's own batch."""

    def can_be_batch(axis: Axis) -> bool:
        size, strides = axis
        return all(
            stride == 1
            if name in ("info", "result", "sizes_n")
            else name not in written or keeps_apart(*lying, size, stride)
            for (name, lying), stride in zip(operands.items(), strides)
        )

    none: Axis = (1, (0,) * len(operands))
    own = max(filter(can_be_batch, axes), key=lambda axis: axis[0], default=none)
    return plan_with_batch(framework, op, settings, operands, own, [axis for axis in axes if axis is not own])


def plan_with_batch(
    framework: Framework,
    op: str,
    settings: Settings,
    operands: Mapping[str, tuple[Layout, bool]],
    own: Axis,
    loops: list[Axis],
) -> Plan:
    """It runs once for each index of the `loops`."""
    device = next(iter(operands.values()))[0].device
    if device >= 0 and framework.is_capturing(device):
        raise RuntimeError(f"the first {op} with these shapes may compile; call it once before the graph is captured")
    described = []
    for i, (name, (layout, by_rows)) in enumerate(operands.items()):
        steps = [strides[i] * BYTES[layout.type] for _, strides in loops]
        described.append((name, layout.ld(by_rows), own[1][i], math.gcd(layout.align, *steps), steps))
    return Plan(handle_for(device), op, {**settings, "batch": own[0]}, described, [size for size, _ in loops])


def plan_over(
    framework: Framework,
    op: str,
    settings: Settings,
    operands: Mapping[str, tuple[Layout, bool]],
    written: tuple[str, ...],
) -> Plan:
    """Over the batch of the first operand that is written, and in its type and order unless the settings differ."""
    result, by_rows = operands[written[0]]
    axes = merged_axes(result.batch, [layout for layout, _ in operands.values()])
    return make_plan(
        framework, op, {"type": result.type, "layout": layout_name(by_rows), **settings}, operands, written, axes
    )


def layout_name(by_rows: bool) -> str:
    return "row_major" if by_rows else "column_major"


def run(plan: Plan, result: Operand, *operands: Operand) -> None:
    """`operands` are all of the plan's, in its order."""
    if 0 in result.layout.batch:
        return
    plan.run(result.stream(), *[operand.view for operand in operands])
    result.framework.note_written(result.array)
    if result.framework.waits:
        handle_for(result.layout.device).synchronize()
