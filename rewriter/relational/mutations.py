"""What a rule is given, and what it proposes."""

from typing import NamedTuple

from ...analyzer.logical.expressions import Expression
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import LogicalPlan
from ..edits.edit import Kind
from .clues import Clues

Part = Expression | LogicalPlan | Invocation  # of an invocation, only the name can be changed


class Target(NamedTuple):
    """The part of a plan that a rule may change, with what is known of its columns."""

    part: Part
    parent: Expression | LogicalPlan | None  # of an expression: the one that holds it, or its node
    clues: Clues


class Mutation(NamedTuple):
    """`new` takes the place of `old`, whose own parts it may hold."""

    kind: Kind
    size: float
    old: Part
    new: Part
