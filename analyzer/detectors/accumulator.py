"""An accumulator that the driver reads after its step has been computed more than once."""

from ..logical.nodes import LogicalPlan
from .hazard import Hazard
from .observations import Accumulation

CAUSE = "an accumulator counts the same records again"


def detect(seen: Accumulation, plan: LogicalPlan) -> Hazard | None:
    reset = latest = 0
    for read in seen.reads:
        reset = read.actions if read.value is None else reset
        start, latest = latest if read.is_difference else reset, read.actions
        if len(counted := [e for e in seen.evaluations if start <= e.action < read.actions]) > 1:
            if seen.is_idempotent():
                return None
            times = "twice" if len(counted) == 2 else f"{len(counted)} times"
            said = f"`{seen.name}` is {read.value} at {read.place}, having counted records {times}"
            values, why = seen.describe(counted)
            return Hazard(CAUSE, said, [seen.call, *seen.additions()], values, [why])
    return None
