"""A call in the source makes a step each time that it runs, as in a loop."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from ..analyzer.findings import StepSummary


def by_call(steps: Iterable[StepSummary]) -> list[list[StepSummary]]:
    groups: dict[Hashable, list[StepSummary]] = defaultdict(list)
    for step in steps:
        groups[step.file, step.line, step.column, step.method].append(step)
    return list(groups.values())
