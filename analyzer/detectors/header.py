"""A file's header that goes into the outputs as though it were a record."""

from ..display import show
from ..logical.nodes import LogicalPlan
from ..verdict import Evidence
from .hazard import Hazard
from .observations import HeaderLines

CAUSE = "a header is counted as data"


def detect(seen: HeaderLines, plan: LogicalPlan) -> Hazard | None:
    if not seen.reach_outputs():
        return None
    return Hazard(
        CAUSE,
        f"{CAUSE}: {show(seen.text, 80)}",
        [seen.where],
        ["the first line names the fields, and goes into the outputs like any other"],
        inputs=seen.lines,
        evidence=Evidence.PLAIN_FAULT,
    )
