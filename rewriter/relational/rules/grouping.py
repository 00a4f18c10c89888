"""Brackets around an `or`, which binds more weakly than the `and` beside it."""

from collections.abc import Iterator

from ....analyzer.logical.expressions import FunctionCall, apply
from ..mutations import Mutation, Target


def regrouped(target: Target) -> Iterator[Mutation]:
    match part := target.part:
        case FunctionCall("or", operands=[FunctionCall("and", operands=[a, b]), c]):
            yield Mutation("boolean", 1, part, apply("and", a, apply("or", b, c)))
        case FunctionCall("or", operands=[a, FunctionCall("and", operands=[b, c])]):
            yield Mutation("boolean", 1, part, apply("and", apply("or", a, b), c))
