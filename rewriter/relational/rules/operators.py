"""Another operator."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import Constant, Expression, FunctionCall, Reference, apply
from ...edits.edit import Kind
from ..clues import Clues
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


def joined_text(target: Target) -> Iterator[Mutation]:
    """Spark's `+` is arithmetic, even on text."""
    call, parent, clues, _ = target
    if not (isinstance(call, FunctionCall) and _is_sum(call)) or _is_sum(parent):
        return
    terms = _terms(call)
    if all(_is_text(each, clues) for each in terms):
        yield Mutation("concat", 1.4, call, apply("concat", *terms))


def _is_sum(part: object) -> bool:
    return isinstance(part, FunctionCall) and part.function == "+"


def _terms(part: Expression) -> list[Expression]:
    return [term for each in part.operands for term in _terms(each)] if _is_sum(part) else [part]


def _is_text(term: Expression, clues: Clues) -> bool:
    if isinstance(term, Reference):
        return clues.is_text(term.name)
    return isinstance(term, Constant) and isinstance(term.value, str)
