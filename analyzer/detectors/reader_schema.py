"""A column that has values in the file, none of which fits the type that the reader was given."""

from ..display import show
from ..logical.nodes import LogicalPlan
from ..mismatches import is_null
from ..verdict import Evidence
from .hazard import Hazard
from .null_column import CAUSE
from .observations import NulledField


def detect(seen: NulledField, plan: LogicalPlan) -> Hazard | None:
    if not (texts := [each for each in seen.texts if not is_null(each)]):
        return None
    return Hazard(
        CAUSE,
        f"the reader makes {seen.name} null in all {seen.rows:,} rows, though the file has values",
        [seen.where],
        [f"{show(texts[0], 60)} is not read as {seen.declared}"],
        inputs=seen.examples,
        evidence=Evidence.PLAIN_FAULT,
        may_follow=True,
    )
