"""Ranks a finding's operations by how likely each is to be the cause.

It is a multinomial logit: each operation scores the weighted sum of its features, and "none of
them" scores `NONE`. `python -m benchmarks.fitting` fits the numbers in `weights.py`.
"""

import math
from collections.abc import Mapping, Sequence

from .findings import Finding, Operation
from .weights import NONE, THRESHOLD, WEIGHTS

FEATURES = {
    "spectrum": "by how much it outscores the least suspect, for running in failing trials alone",
    "spectrum_rank": "one over its place in that order, where odd values and taint settle ties",
    "odd_input": "the odd value of a bad record first shows there",
    "feeds": "the wrong value is computed from it",
    "alters": "and it does not hand on an operand as it was",
    "birth": "the wrong value first appears there",
    "admits": "it let through a wrong value that is an input's own, or a row that is unwanted",
    "contrast": "how much commoner an event there is behind failing outputs",
    "value_anomaly": "the share of wrong values with a first anomaly there, such as a null's birth",
    "row_anomaly": "the same, of an anomaly that bears on which rows exist",
    "rare_anomaly": "the contrast of such an anomaly",
    "hazard": "a hazard was found there",
    "dropped": "it dropped the rows of a missing output, or its anomaly had them dropped",
    "unread": "nothing reads a variable that it should, or its result",
    "edit_fixes": "an edit there is a repair",
    "edit_passes": "an edit there passes or helps, and how credible it is",
}
OF_EDITS = ("unread", "edit_fixes", "edit_passes")  # which the repair search adds
ANOMALIES = ("odd_input", "value_anomaly", "row_anomaly", "rare_anomaly")
OF_A_VALUE = {"feeds", "alters", "birth"}
_DECISIVE = ("value_anomaly", "row_anomaly", "hazard", "edit_fixes")

Features = Mapping[str, float]


def probabilities(
    candidates: Sequence[Features], weights: Features = WEIGHTS, none: float = NONE
) -> list[float]:
    scores = [sum(weights[name] * value for name, value in each.items()) for each in candidates]
    top = max([*scores, none])
    odds = [math.exp(each - top) for each in scores]
    total = sum(odds) + math.exp(none - top)
    return [each / total for each in odds]


def confidence(ranked: Sequence[Operation]) -> float:
    """Returns the probability that the cause is on the first one's line, or 0 if that is a tie."""
    first = ranked[0]
    others = [each for each in ranked if (each.file, each.line) != (first.file, first.line)]
    if _is_tied(first, others):
        return 0.0
    return sum(each.probability or 0 for each in ranked) - sum(e.probability or 0 for e in others)


def _is_tied(first: Operation, others: Sequence[Operation]) -> bool:
    own = first.features
    if own.keys() <= {"spectrum_rank", "unread"}:  # nothing links it to the failure
        return True
    # Of several steps that each drop rows for an output, only one has its events looked for.
    is_one_drop = own.get("dropped") and own.keys().isdisjoint(_DECISIVE)
    if is_one_drop and any(e.features.get("dropped", 0) >= own["dropped"] for e in others):
        return True
    # A condition that drops a row for a computed value may be right, and the value wrong.
    is_by_value = own.get("dropped") and own.keys().isdisjoint(("birth", "edit_fixes"))
    if is_by_value and any("birth" in each.features for each in others):
        return True
    return bool(others) and others[0].probability == first.probability


def place(operation: Operation) -> tuple[object, ...]:
    return operation.file, operation.line, operation.column, operation.code


def suspect(finding: Finding, operation: Operation, **features: float) -> Operation:
    """Adds evidence against an operation, and returns the operation as the finding lists it."""
    listed = next((each for each in finding.operations if place(each) == place(operation)), None)
    if not listed:
        finding.operations.append(listed := operation)
    for name, value in features.items():
        if value > listed.features.get(name, 0):
            listed.features[name] = round(value, 4)
    return listed


def rank(finding: Finding, is_only_named: bool = False) -> None:
    """Orders its operations by the evidence so far. Equals keep their order.

    An output `is_only_named` if nothing says what is wrong with it.
    """
    if not (operations := finding.operations):
        return
    found = probabilities([each.features for each in operations])
    for operation, probability in zip(operations, found, strict=True):
        operation.probability = float(f"{probability:.4g}")
    operations.sort(key=lambda each: -(each.probability or 0))
    # That an operation made some other output does not show that it lost this one.
    features = operations[0].features.keys()
    is_aside = finding.kind == "missing-output" and features <= OF_A_VALUE
    # It made the right outputs in just the same way, and the fault may be an absent step.
    is_aside |= is_only_named and features <= {*OF_A_VALUE, "spectrum_rank"}
    finding.is_certain = confidence(operations) >= THRESHOLD and not is_aside
