"""The job without a step or a cast that loses rows or values."""

from collections.abc import Iterator

from ....analyzer.logical.expressions import Alias, Constant, FunctionCall, Reference, apply
from ....analyzer.logical.nodes import Distinct, Limit, LogicalPlan, Project
from ..mutations import Mutation, Target


def needless_step(target: Target) -> Iterator[Mutation]:
    match part := target.part:
        case FunctionCall("cast", operands=[operand, *kind]) if not isinstance(operand, Constant):
            yield Mutation("drop", 2.6, part, operand)
            if kind:
                yield Mutation("conversion", 2, part, apply("cast", operand, Constant("double")))
        case Project(columns=[Alias(name) as made], inputs=[only]) if _is_blank(made):
            if part.call.method == "withColumn" and name in (each.name for each in only.schema):
                yield Mutation("overwrite", 1.4, part, only)
        case LogicalPlan(inputs=[only]) if isinstance(
            part, Distinct | Limit
        ) or part.call.method in ("dropna", "fillna"):
            yield Mutation("drop", 2.6, part, only)


def _is_blank(made: Alias) -> bool:
    """Whether it is a null, as a placeholder is."""
    parts = list(made.walk())
    is_null = any(isinstance(each, Constant) and each.value is None for each in parts)
    return is_null and not any(isinstance(each, Reference) for each in parts)
