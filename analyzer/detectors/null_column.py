"""An operation that gives null in every row, though its operands have values."""

from ..display import show
from ..logical.expressions import Constant, Expression, FunctionCall, UdfCall
from ..logical.nodes import LogicalPlan
from ..logical.uses import is_one_of_several_tries
from ..mismatches import is_null
from ..verdict import Evidence
from .hazard import Hazard
from .observations import NullColumn

CAUSE = "a column is null in every row"
_MEANT_TO_BE_NULL = ("assert_true", "nullif", "nullifzero")


def detect(seen: NullColumn, plan: LogicalPlan) -> Hazard | None:
    if not seen.rows or not (birth := _birth(seen, seen.root)):
        return None
    if is_one_of_several_tries(seen.root, plan):
        return None
    rows, inputs = seen.examples(birth)
    if not (given := next((row for row in rows if not any(map(is_null, row))), None)):
        return None  # the file has only blanks or words such as NULL there
    what = f"the column {seen.name}" if seen.name else "an expression"
    return Hazard(
        CAUSE,
        f"{what} is null in all {seen.rows:,} rows, though what it is computed from is not",
        [birth, seen.root],
        [f"gives null for {', '.join(show(each, 60) for each in given)}"],
        inputs=inputs,
        evidence=Evidence.PLAIN_FAULT,
        may_follow=True,
    )


def _birth(seen: NullColumn, part: Expression) -> Expression | None:
    """Returns the innermost operation that is always null, unless it is given a null."""
    if not isinstance(part, FunctionCall | UdfCall) or seen.counts.get(part) != 0:
        return None
    if isinstance(part, FunctionCall) and part.function in _MEANT_TO_BE_NULL:
        return None
    for operand in part.operands:
        if isinstance(operand, Constant):
            if operand.value is None:
                return None
        elif not seen.counts.get(operand):
            return _birth(seen, operand)
    return part
