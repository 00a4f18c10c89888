"""Where a job's time went."""

from statistics import median

from ..analyzer.findings import StepSummary
from .calls import by_call


def slowest_stages(steps: list[StepSummary]) -> list[StepSummary]:
    """Of the rounds of a loop, only the slowest."""
    timed = [step for step in steps if step.task_seconds]
    timed.sort(key=lambda step: -max(step.task_seconds))
    return [step for step, *_ in by_call(timed)]


def skew(task_seconds: list[float]) -> float | None:
    """The longest task over the median one, where the difference is worth a reader's time."""
    middle, longest = median(task_seconds), max(task_seconds)
    return longest / middle if middle and longest > max(2 * middle, middle + 0.5) else None


def largest_keys(steps: list[StepSummary]) -> list[tuple[StepSummary, str, int]]:
    """Of the rounds of a loop, which repeat their keys, only the one with the largest."""
    keyed = [step for step in steps if step.largest_keys]
    keyed.sort(key=lambda step: max(size for _, size in step.largest_keys))
    keys = [(step, key, size) for *_, step in by_call(keyed) for key, size in step.largest_keys]
    return sorted(keys, key=lambda row: -row[2])


def slowest_records(steps: list[StepSummary]) -> list[tuple[StepSummary, str, float]]:
    records = [(step, record, seconds) for step in steps for record, seconds in step.slowest]
    return sorted(records, key=lambda row: -row[2])
