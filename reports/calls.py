"""Groups steps by their call in the source, which makes one each time that a loop runs it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from ..analyzer.findings import StepSummary


def by_call(steps: Iterable[StepSummary]) -> list[list[StepSummary]]:
    groups: dict[Hashable, list[StepSummary]] = defaultdict(list)
    for step in steps:
        groups[step.file, step.line, step.column, step.method].append(step)
    return list(groups.values())
