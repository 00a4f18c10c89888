"""A reader that splits or shifts well-formed records, for want of an option."""

from ..logical.nodes import LogicalPlan
from ..verdict import Evidence
from .hazard import Hazard
from .observations import Misreading

_FAULTS = {
    "sep": "the reader splits lines at another separator than the file's",
    "multiLine": "the reader cuts up records that span several lines",
    "escape": "the reader misreads quotes within quoted fields",
}


def detect(seen: Misreading, plan: LogicalPlan) -> Hazard | None:
    if not seen.changed:
        return None
    fault = next(words for name, words in _FAULTS.items() if name in seen.options)
    options = " and ".join(
        f"{name}={True if value == 'true' else value!r}" for name, value in seen.options.items()
    )
    return Hazard(
        "a reader splits or shifts records",
        f"{fault}, which spoils {seen.changed:,} of {seen.rows:,} rows",
        [seen.where],
        [f"with {options}, it reads {seen.records:,} rows"],
        inputs=seen.examples(),
        evidence=Evidence.PLAIN_FAULT,
    )
