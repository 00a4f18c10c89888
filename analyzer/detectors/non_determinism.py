"""A non-deterministic function that is computed twice, so that two results disagree."""

from ..logical.nodes import LogicalPlan
from .hazard import Hazard
from .observations import Randomness

CAUSE = "a function is non-deterministic"


def detect(seen: Randomness, plan: LogicalPlan) -> Hazard | None:
    needed = 1 if seen.was_replayed else 2
    whole = [each for each in seen.evaluations if not each.is_partial]
    if len(whole) < needed or not (results := seen.two_results()):
        return None
    affected = [each for each in whole if each.shows()]
    if len(affected) < needed or not (calls := seen.random_calls()):
        return None
    values, why = seen.describe(affected)
    notes = [
        why if len(affected) > 1 else "So no replay can repeat what the run did.",
        "A generator that is seeded from the record or its partition repeats its numbers.",
    ]
    summary = f"{CAUSE}: the same records gave {results[0]}, and then {results[1]}"
    return Hazard(CAUSE, summary, [*calls, seen.call], values, notes)
