"""An `or` in a filter that is true of every value, such as `x != a or x != b`."""

import itertools
from numbers import Real

from ..display import show
from ..logical.nodes import LogicalPlan
from ..verdict import Evidence
from .hazard import Hazard
from .observations import Alternative, Disjunction

CAUSE = "a filter's condition is always true"


def detect(seen: Disjunction, plan: LogicalPlan) -> Hazard | None:
    pairs = itertools.permutations(seen.alternatives, 2)
    if not (why := next(filter(None, itertools.starmap(_covering, pairs)), None)):
        return None
    kept = seen.kept(any(each.subject is None for each in seen.alternatives))
    if not kept.rows:
        return None
    return Hazard(
        CAUSE,
        f"{CAUSE}: {why}",
        [seen.where],
        [f"it keeps {kept.rows:,} rows, of which {kept.unwanted:,} seem meant to be dropped"],
        inputs=kept.examples,
        evidence=Evidence.PLAIN_FAULT,
    )


def _covering(one: Alternative, other: Alternative) -> str:
    """Returns why one of the two is always true, or nothing if both can be false."""
    first, second = one.constant, other.constant
    if one.operator == "=" and other.subject is None and second and second is not True:
        return f"{show(second, 40)} is not compared with anything, and is true by itself"
    if one.subject is None or one.subject != other.subject:
        return ""
    are_numbers = isinstance(first, Real) and isinstance(second, Real)
    if not (are_numbers or (isinstance(first, str) and isinstance(second, str))):
        return ""
    if one.operator == other.operator == "!=" and first != second:
        return f"no value equals both {show(first, 40)} and {show(second, 40)}"
    if one.operator in (">", ">=") and other.operator in ("<", "<=") and first < second:
        return f"every value is above {show(first, 40)} or below {show(second, 40)}"
    return ""
