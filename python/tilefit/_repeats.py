"""A call that used its arrays where they lay runs again on arrays like those, without being checked and planned."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from tilefit._core import Plan
from tilefit._frameworks import Framework, framework_of
from tilefit._layout import CACHED
from tilefit._operands import Operand


@dataclass(frozen=True)
class _Call:
    plan: Plan
    device: int
    spans: list[int]  # The bytes of each array.
    others: dict[int, tuple[Operand, ...]]  # The plan's operands that the caller does not give, by stream.


_calls: dict[Hashable, _Call] = {}


def forget_calls() -> None:
    _calls.clear()


def _locate(options: Hashable, framework: Framework, arrays: tuple[Any, ...]) -> tuple[Hashable, list[int]]:
    """The key of the call, and the arrays' addresses."""
    key: list[object] = [options]
    addresses = []
    for array in arrays:
        address, traits = framework.locate(array)
        key += type(array), traits, address % 16
        addresses.append(address)
    return tuple(key), addresses


def remember(options: Hashable, arrays: tuple[Any, ...], plan: Plan, *operands: Operand) -> None:
    """`operands` are the plan's. It counts only if they begin with those very arrays."""
    given, first = operands[: len(arrays)], operands[0]
    if all(x.array is array and 0 not in x.layout.batch for x, array in zip(given, arrays)):
        if len(_calls) >= CACHED:
            forget_calls()
        key, _ = _locate(options, first.framework, arrays)
        call = _calls.setdefault(key, _Call(plan, first.layout.device, [x.view.bytes for x in given], {}))
        call.others[first.stream()] = operands[len(arrays) :]


def repeat(options: Hashable, arrays: tuple[Any, ...], *written: int) -> bool:
    """Whether the call was known, and has run. Only overlaps are not in its key."""
    framework = framework_of(arrays[0])
    if framework.waits:
        return False
    try:
        key, addresses = _locate(options, framework, arrays)
    except (AttributeError, TypeError, BufferError, RuntimeError):  # The full call says what is wrong with them.
        return False
    call = _calls.get(key)
    if call is None:
        return False
    stream = framework.stream(call.device) if call.device >= 0 else 0
    others = call.others.get(stream)
    if others is None:
        return False
    for i in written:
        for j, span in enumerate(call.spans):
            if j != i and -call.spans[i] < addresses[i] - addresses[j] < span:
                return False
    for operand in others:
        addresses.append(operand.view.address)
    call.plan.run(stream, *addresses)
    for i in written:
        framework.note_written(arrays[i])
    return True
