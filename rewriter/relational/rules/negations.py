"""A condition without its NOT, or with one that was left out."""

from collections.abc import Iterator

from ....analyzer.logical.expressions import Expression, FunctionCall, When, apply, conjuncts
from ....analyzer.logical.nodes import Filter
from ..mutations import Mutation, Target

_WITH_OPPOSITES = "= != < <= > >= isNull isNotNull".split()  # which other rules try


def negation(target: Target) -> Iterator[Mutation]:
    match part := target.part:
        case FunctionCall("not", operands=[operand]):
            yield Mutation("negation", 1.5, part, operand)
        case FunctionCall(function) if function in _WITH_OPPOSITES:
            return
        case Expression() if _is_condition(target):
            yield Mutation("negation", 2, part, apply("not", part))


def _is_condition(target: Target) -> bool:
    part, parent, _, node = target
    if isinstance(parent, When):
        return part in parent.operands[:-1]
    return isinstance(node, Filter) and (
        part is node.condition or part in conjuncts(node.condition)
    )
