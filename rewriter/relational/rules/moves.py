"""A filter or a sort ahead of the step that it follows, where that step chooses among rows."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import Over
from ....analyzer.logical.nodes import Distinct, Filter, Limit, LogicalPlan, OrderBy
from ..mutations import Mutation, Target


def earlier_step(target: Target) -> Iterator[Mutation]:
    match step := target.part:
        case Filter(inputs=[before]) if isinstance(before, Limit | Distinct) or _has_window(before):
            yield Mutation("moved", 2.4, step, _exchanged(step, before))
        case OrderBy(inputs=[Limit() as before]) | Distinct(inputs=[Limit() as before]):
            yield Mutation("moved", 2, step, _exchanged(step, before))


def _has_window(node: LogicalPlan) -> bool:
    return any(isinstance(each, Over) for root in node.expressions for each in root.walk())


def _exchanged(step: LogicalPlan, before: LogicalPlan) -> LogicalPlan:
    return replace(before, inputs=(replace(step, inputs=before.inputs),))
