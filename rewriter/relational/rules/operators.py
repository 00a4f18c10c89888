"""Another operator."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import FunctionCall
from ...edits.edit import Kind
from ..mutations import Mutation, Target

# Likeliest first.
_OTHERS: dict[Kind, dict[str, str]] = {
    "operator": {"+": "-,*", "-": "+,*", "*": "/,+", "/": "*,-"},
    "comparison": {
        "<": "<=,>,>=",
        "<=": "<,>=,>",
        ">": ">=,<,<=",
        ">=": ">,<=,<",
        "=": "!=,>=,<=",
        "!=": "=",
    },
    "boolean": {"and": "or", "or": "and"},
}


def other_operator(target: Target) -> Iterator[Mutation]:
    if isinstance(call := target.part, FunctionCall):
        for kind in (kind for kind, others in _OTHERS.items() if call.function in others):
            for rank, other in enumerate(_OTHERS[kind][call.function].split(",")):
                yield Mutation(kind, 1 + 0.6 * rank, call, replace(call, function=other))
