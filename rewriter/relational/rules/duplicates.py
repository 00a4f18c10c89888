"""A union, or the table that a join looks in, without its repeated rows."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import Reference
from ....analyzer.logical.nodes import Distinct, JoinOn, LogicalPlan, Union
from ..mutations import Mutation, Target


def without_duplicates(target: Target) -> Iterator[Mutation]:
    match node := target.part:
        case Union():
            yield Mutation("distinct", 3, node, _distinct(node))
        case JoinOn(using=using, inputs=[left, right]):
            yield Mutation("distinct", 3, node, replace(node, inputs=(left, _distinct(right))))
            if using:
                by_key = _distinct(right, *using)
                yield Mutation("choice", 3.2, node, replace(node, inputs=(left, by_key)))


def _distinct(node: LogicalPlan, *names: str) -> Distinct:
    keys = tuple(map(Reference, names))
    return Distinct(keys, step=node.step, call=node.call, inputs=(node,), schema=node.schema)
