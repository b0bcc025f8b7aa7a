"""Which calls may run again on arrays like their own, without being checked and planned."""

from collections.abc import Hashable
from typing import Any

from tilefit._core import Plan, Repeats
from tilefit._layout import CACHED
from tilefit._operands import Operand

_calls = Repeats()
repeat = _calls.repeat
forget_calls = _calls.clear


def remember(options: Hashable, arrays: tuple[Any, ...], plan: Plan, *operands: Operand) -> None:
    """`operands` are the plan's. It counts only if they begin with those very arrays."""
    framework = operands[0].framework
    if not framework.waits and all(x.array is array and 0 not in x.layout.batch for x, array in zip(operands, arrays)):
        if len(_calls) >= CACHED:
            forget_calls()
        hooks = framework.to_dlpack, framework.flags, framework.stream, framework.note_written
        _calls.remember(options, arrays, hooks, plan, tuple(x.view for x in operands[len(arrays) :]))
