"""Two operands the other way round."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import FunctionCall
from ..mutations import Mutation, Target

ORDERED = ("datediff", "date_diff", "months_between", "pow", "power", "concat", "coalesce")


def other_order(target: Target) -> Iterator[Mutation]:
    match target.part:
        case FunctionCall(function, operands=[_, _]) as call if function in ("-", "/", *ORDERED):
            size = 1.2 if function in ORDERED else 1.5
            yield Mutation("order", size, call, replace(call, operands=call.operands[::-1]))
