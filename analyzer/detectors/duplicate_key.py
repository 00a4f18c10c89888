"""A key that comes several times in a lookup table, whose other keys are unique."""

from collections import Counter

from ..display import show
from ..logical.nodes import LogicalPlan
from ..verdict import Evidence
from .hazard import Hazard
from .observations import JoinSide

CAUSE = "a lookup table has a duplicate key"
NEARLY_UNIQUE = 0.9  # keys for each record


def detect(seen: JoinSide, plan: LogicalPlan) -> Hazard | None:
    counts = Counter(key for key in seen.keys.values() if key in seen.facing)
    [(key, count)] = counts.most_common(1) or [(None, 0)]
    if count < 2:
        return None
    keys, records = seen.size()
    if keys < NEARLY_UNIQUE * (records - 1):  # less one, so that a small table can have a duplicate
        return None
    said = f"the key {show(key, 80)} comes {count} times"
    note = (
        f"At the {seen.place}, {said} on a side whose other keys are unique, "
        "which multiplies each record that meets it."
    )
    inputs = seen.origins(*(ref for ref, each in seen.keys.items() if each == key))
    return Hazard(CAUSE, said, [seen.call], [said], [note], inputs, Evidence.DUPLICATE_KEY)
