"""A call that used its arrays where they lay runs again on arrays like those, without being checked and planned."""

from collections.abc import Hashable
from typing import Any

from tilefit._core import Plan, View
from tilefit._frameworks import framework_of
from tilefit._layout import CACHED
from tilefit._operands import Operand

# Each plan comes with its operands that the caller does not give.
_calls: dict[Hashable, tuple[Plan, list[View]]] = {}


def forget_calls() -> None:
    _calls.clear()


def remember(options: Hashable, arrays: tuple[Any, ...], plan: Plan, *operands: Operand) -> None:
    """`operands` are the plan's. It counts only if they begin with those very arrays."""
    if all(x.array is array and 0 not in x.layout.batch for x, array in zip(operands, arrays)):
        if len(_calls) >= CACHED:
            forget_calls()
        signatures = [x.view.signature for x in operands[: len(arrays)]]
        key = (options, operands[0].framework, operands[0].stream(), *signatures)
        _calls[key] = plan, [x.view for x in operands[len(arrays) :]]


def repeat(options: Hashable, arrays: tuple[Any, ...], *written: int) -> bool:
    """Whether the call was known, and has run. What a signature does not tell is checked each time."""
    kind = type(arrays[0])
    framework = framework_of(arrays[0])
    if framework.waits:
        return False
    views, signatures = [], []
    for array in arrays:
        if type(array) is not kind or framework.plain(array) is not array:
            return False
        try:
            view = framework.view(array)
            signatures.append(view.signature)
        except (TypeError, BufferError, RuntimeError):
            return False
        views.append(view)
    device = signatures[0][1]
    stream = framework.stream(device) if device >= 0 else 0
    known = _calls.get((options, framework, stream, *signatures))
    if known is None:
        return False
    for i in written:
        if not framework.is_writable(arrays[i]):
            return False
        for view in views:
            if view is not views[i] and view.overlaps(views[i]):
                return False
    known[0].run(stream, *views, *known[1])
    for i in written:
        framework.note_written(arrays[i])
    return True
