"""What a detector reports."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from ..logical.expressions import Expression
from ..logical.nodes import LogicalPlan
from ..search.records import Records
from ..steps import Call
from ..verdict import Evidence


class Located(Protocol):
    """A site that the rewriter has already found."""

    @property
    def line(self) -> int: ...


Where = LogicalPlan | Expression | Call | ast.AST | Located


@dataclass(frozen=True)
class Hazard:
    cause: str  # its kind, with no value in it
    summary: str
    at: Sequence[Where]  # the place to change comes first
    values: Sequence[str] = ()  # the evidence, shown under that place
    notes: Sequence[str] = ()
    inputs: Records = field(default_factory=Records)  # that gave the evidence
    evidence: Evidence = Evidence.HAZARD  # with any other, it only adds to a failure's finding
    explains_odd_records: bool = False  # it is a failure's cause even if a culprit looks odd
    may_follow: bool = (
        False  # from a fault of another kind in an earlier step, which is then enough
    )
