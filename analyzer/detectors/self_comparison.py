"""A join's condition that compares a column of one side with itself."""

from ..logical.expressions import FunctionCall, Reference, conjuncts
from ..logical.nodes import JoinOn, LogicalPlan
from ..logical.uses import own_fields
from .hazard import Hazard


def detect(seen: JoinOn, plan: LogicalPlan) -> Hazard | None:
    """Where both sides have the column, as in a self-join, Spark takes one from each."""
    for test in conjuncts(seen.condition) if seen.condition else ():
        match test:
            case FunctionCall(
                "=" | "<=>", operands=[Reference(name, [field]), Reference(same, [other])]
            ) if (name, field) == (same, other) and any(field in e for e in own_fields(seen)):
                return Hazard(
                    "a join compares a column with itself",
                    f"a join compares {name} with itself, which is true of any two rows",
                    [test],
                    explains_odd_records=True,
                )
    return None
