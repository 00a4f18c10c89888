"""What a rule is given, and what it proposes."""

from dataclasses import dataclass, field
from typing import NamedTuple

from ...analyzer.logical.expressions import Expression, Reference
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import JoinOn, LogicalPlan
from ..edits.edit import Kind
from .clues import Clues

Part = Expression | LogicalPlan | Invocation  # of an invocation, only the name can be changed


class Target(NamedTuple):
    """The part of a plan that a rule may change, with what is known of its columns."""

    part: Part
    parent: Expression | LogicalPlan | None  # of an expression: the one that holds it, or its node
    clues: Clues
    node: LogicalPlan  # that the part is, or belongs to


@dataclass(frozen=True, eq=False)
class SideColumn(Reference):
    """A column of one side of a join, to be written with that side's alias or variable."""

    join: JoinOn = field(kw_only=True, repr=False)


class Mutation(NamedTuple):
    """`new` takes the place of `old`, whose own parts it may hold."""

    kind: Kind
    size: float
    old: Part
    new: Part
