"""The form of a function that gives null where it would raise."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import Constant, FunctionCall
from ..mutations import Mutation, Target

_GUARDED = {name: f"try_{name}" for name in ("cast", "to_date", "to_timestamp", "element_at")}
_GUARDED["/"] = "try_divide"


def guarded(target: Target) -> Iterator[Mutation]:
    match call := target.part:
        case FunctionCall("/", operands=[_, Constant()]):
            return
        case FunctionCall(function) if function in _GUARDED:
            yield Mutation("guard", 3, call, replace(call, function=_GUARDED[function]))
