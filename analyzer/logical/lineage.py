"""Column lineage: which columns and expressions can bear on some columns of a plan's result."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from .expressions import Expression, Field, Reference
from .nodes import LogicalPlan


class Dependencies(NamedTuple):
    fields: set[Field]
    expressions: set[Expression]


def dependencies(roots: Iterable[Expression], fields: Iterable[Field] = ()) -> Dependencies:
    """Those expressions and columns, and all that their values are computed from."""
    found = Dependencies(set(fields), set())
    pending = [*roots, *(each.definition for each in found.fields if each.definition)]
    while pending:
        if (expression := pending.pop()) not in found.expressions:
            found.expressions.add(expression)
            pending += expression.operands
            if isinstance(expression, Reference):
                found.fields.update(expression.fields)
                pending += [each.definition for each in expression.fields if each.definition]
    return found


def bearing_on(plan: LogicalPlan, names: Collection[str] = ()) -> Dependencies:
    """What feeds the columns of those names, or decides which rows reach them.

    If the plan has none of those columns, all of its columns count.
    """
    chosen = [each for each in plan.schema if each.name in names] or plan.schema
    return dependencies((each for node in plan.walk() for each in node.deciding), chosen)


def unread_inputs(node: LogicalPlan, plan: LogicalPlan) -> list[int]:
    """Returns the positions of a node's inputs that the rest of the plan reads no column of."""
    rest = set(plan.walk()).difference(node.walk())
    read = dependencies((each for other in rest for each in other.deciding), plan.schema).fields
    return [at for at, each in enumerate(node.inputs) if read.isdisjoint(each.schema)]
