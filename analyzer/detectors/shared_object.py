"""A change to an object that other records hold or read, which changes their results."""

from ..display import show
from ..logical.nodes import LogicalPlan
from ..values import first_difference
from .hazard import Hazard
from .observations import ObjectChange

CAUSE = "a shared object is changed"


def detect(seen: ObjectChange, plan: LogicalPlan) -> Hazard | None:
    if not (pair := first_difference(seen.results, seen.unshared)):
        return None
    return Hazard(
        CAUSE,
        f"{CAUSE}, which gives {show(pair[0], 80)} in place of {show(pair[1], 80)}",
        [seen.where],
        [f"it changes {seen.before} into {seen.after}"],
        ["Other records hold or read that same object. Change a copy, or build a new one."],
        seen.origins(*seen.records),
    )
