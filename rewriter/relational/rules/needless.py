"""The job without a step or a cast that loses rows or values."""

from collections.abc import Iterator

from ....analyzer.logical.expressions import Constant, FunctionCall, apply
from ....analyzer.logical.nodes import Distinct, Limit, LogicalPlan
from ..mutations import Mutation, Target


def needless_step(target: Target) -> Iterator[Mutation]:
    match part := target.part:
        case FunctionCall("cast", operands=[operand, *kind]) if not isinstance(operand, Constant):
            yield Mutation("drop", 2.6, part, operand)
            if kind:
                yield Mutation("conversion", 2, part, apply("cast", operand, Constant("double")))
        case LogicalPlan(inputs=[only]) if isinstance(
            part, Distinct | Limit
        ) or part.call.method in ("dropna", "fillna"):
            yield Mutation("drop", 2.6, part, only)
