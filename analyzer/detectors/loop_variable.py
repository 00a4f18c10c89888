"""Functions that were made in a loop, and saw a later turn's value of its variable."""

from ..logical.nodes import LogicalPlan
from .hazard import Hazard
from .observations import Capture, LoopVariable

CAUSE = "functions made in a loop share its variable"
SHOWN = 4


def detect(seen: LoopVariable, plan: LogicalPlan) -> Hazard | None:
    """Several functions that share one variable of one loop are one hazard, with one fix."""
    if not (late := list(filter(_is_late, seen.captures))):
        return None
    name, first = seen.name, late[0]
    if first.given:
        pairs = zip(first.given, first.seen, strict=True)
        saw = [f"given when {name} was {given}, it saw {value}" for given, value in pairs]
        why = f"{first.place} only notes its function. Spark reads `{name}` when it needs the RDD."
    else:
        saw = [f"all {len(first.seen)} saw {name} = {first.seen[0]}"]
        why = f"A function reads `{name}` when it is called, and by then the loop had ended."
    note = f"{why} A default argument, `{name}={name}`, keeps each turn's value."
    at = [where for each in late for where in each.where]
    return Hazard(CAUSE, f"{CAUSE}: {saw[0]}", at, saw[:SHOWN], [note])


def _is_late(capture: Capture) -> bool:
    if capture.given:
        return capture.matters()
    return len(capture.seen) > 1 and len(set(capture.seen)) == 1
