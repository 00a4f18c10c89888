"""Keys that hold much of a shuffle's records. They cost time, and are never a finding."""

from collections.abc import Iterator

from ...runner.store.record import RunRecord
from ..summary import relative

SKEWED = 0.3  # of a step's records under one key, which also has several times the next one's
TIMES_THE_NEXT = 4
FEWEST_SKEWED = 1000


def skewed_keys(record: RunRecord) -> Iterator[str]:
    """Yields a note for each. A reducer has none, since it combines a key's values beforehand."""
    noted = set()
    for step in record.steps:
        if step.operator in ("Group", "Join") and step.call.method not in ("cartesian", "zip"):
            total = sum(sum(record.steps[each].counts.values()) for each in step.parents)
            (key, most), (_, second), *_ = [*step.largest_keys, ("", 0), ("", 0)]
            where = f"{step.call.method} at {relative(record, step.call.file)}:{step.call.line}"
            is_skewed = most >= max(FEWEST_SKEWED, SKEWED * total, TIMES_THE_NEXT * second)
            if is_skewed and second and where not in noted:
                noted.add(where)
                yield (
                    f"Skew, which costs time but is no fault: the key {key} has {most:,} of the "
                    f"{total:,} records of {where}, and the next largest has {second:,}."
                )
