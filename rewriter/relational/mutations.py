"""What a rule is given, and what it proposes."""

from typing import NamedTuple

from ...analyzer.logical.expressions import Expression
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import LogicalPlan
from ..edits.edit import Kind
from .clues import Clues

Part = Expression | LogicalPlan | Invocation  # a call is one where only its name may be wrong


class Target(NamedTuple):
    part: Part
    parent: Expression | LogicalPlan | None  # of an expression: the one that holds it, or its node
    clues: Clues


class Mutation(NamedTuple):
    """`new` takes the place of `old`, whose own parts it may hold."""

    kind: Kind
    size: float
    old: Part
    new: Part
