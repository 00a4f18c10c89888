"""Lines that are split by hand, though a quoted field holds the separator."""

from ..delimited import Dialect
from ..logical.nodes import LogicalPlan
from ..verdict import Evidence
from .hazard import Hazard
from .observations import QuotedSeparators


def detect(seen: QuotedSeparators, plan: LogicalPlan) -> Hazard | None:
    parts = len(seen.example.split(seen.separator))
    fields = Dialect(seen.separator).width(seen.example)
    if not 1 < fields < parts:
        return None
    return Hazard(
        "a split cuts quoted fields",
        f"a split at {seen.separator!r} cuts a quoted field in {seen.count:,} of {seen.lines:,} "
        "lines",
        [seen.where],
        [f"gives {parts} parts for a line of {fields} fields"],
        ["A CSV reader, such as Python's `csv` or Spark's, keeps a quoted field whole."],
        seen.examples,
        Evidence.PLAIN_FAULT,
    )
