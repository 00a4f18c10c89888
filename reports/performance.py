"""Where a job's time went."""

from statistics import median

from ..analyzer.findings import StepSummary
from .calls import by_call


def slowest_stages(steps: list[StepSummary]) -> list[StepSummary]:
    """Returns the timed stages, slowest first. Of a loop's rounds, only the slowest is kept."""
    timed = [step for step in steps if step.task_seconds]
    timed.sort(key=lambda step: -max(step.task_seconds))
    return [step for step, *_ in by_call(timed)]


def skew(task_seconds: list[float]) -> float | None:
    """Returns the longest task's time over the median one's, if the difference matters."""
    middle, longest = median(task_seconds), max(task_seconds)
    return longest / middle if middle and longest > max(2 * middle, middle + 0.5) else None


def largest_keys(steps: list[StepSummary]) -> list[tuple[StepSummary, str, int]]:
    """Returns the largest keys. Of a loop's rounds, only the one with the largest counts."""
    keyed = [step for step in steps if step.largest_keys]
    keyed.sort(key=lambda step: max(size for _, size in step.largest_keys))
    keys = [(step, key, size) for *_, step in by_call(keyed) for key, size in step.largest_keys]
    return sorted(keys, key=lambda row: -row[2])


def slowest_records(steps: list[StepSummary]) -> list[tuple[StepSummary, str, float]]:
    records = [(step, record, seconds) for step in steps for record, seconds in step.slowest]
    return sorted(records, key=lambda row: -row[2])
