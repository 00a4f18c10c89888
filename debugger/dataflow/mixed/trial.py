"""What a mixed job made of some of its input: a trial of each of its parts."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from typing import Any

from ....analyzer.findings import StepValue
from ....analyzer.search.records import Records, Ref
from ....runner.stages.stage import TaskCrash
from ..protocol import JoinKeys, Trial

# Each part's trial names its own records and joins, so the part's number is added in this unit.
_PART = 1 << 40

Fed = list[tuple[Trial, dict[Ref, Ref]]]  # each feed's trial, and its outputs by their next names


class MixedTrial:
    def __init__(self, last: Trial, fed: Fed, hidden: Container[int] = ()) -> None:
        """`hidden` has the calls that paths leave out."""
        self._last, self._fed, self._hidden = last, fed, hidden
        self._parts = [*(trial for trial, _ in fed), last]

    @property
    def outputs(self) -> dict[Ref, Any]:
        return self._last.outputs

    @property
    def crashes(self) -> list[TaskCrash]:
        return [crash for part in self._parts for crash in part.crashes]

    def contributions(self) -> list[dict[Ref, Any]]:
        """A part that merges nothing gives its outputs instead, and those are passed over."""
        found = [
            _marked(index, each)
            for index, part in enumerate(self._parts)
            for each in part.contributions()
            if each is not part.outputs
        ]
        return found or [self.outputs]

    def joins(self, outer: bool = False) -> Iterator[JoinKeys]:
        for index, part in enumerate(self._parts):
            for join in part.joins(outer):
                sides = [_marked(index, side) for side in join.sides]
                yield JoinKeys(index * _PART + join.number, sides, join.outer)

    def origins(self, records: Records) -> Records:
        by_part: dict[int, list[Ref]] = defaultdict(list)
        for step, partition, position in records:
            mark, partition = divmod(partition, _PART)
            by_part[mark - 1 if mark else len(self._fed)].append((step, partition, position))
        last = by_part.pop(len(self._fed), [])
        found = self._last.origins(Records.of(*last)) if last else Records()
        for index, (trial, names) in enumerate(self._fed):
            crossed = [names[ref] for ref in found if ref in names]
            found -= Records.of(*names)
            if own := Records.of(*crossed, *by_part[index]):
                found |= trial.origins(own)
        return found

    def path(self, source: Ref) -> list[StepValue]:
        for trial, names in self._fed:
            for ref, output in names.items():
                if source in trial.origins(Records.of(output)):
                    values = trial.path(source) + self._last.path(ref)
                    return [each for each in values if each.step not in self._hidden]
        owner = next((t for t, _ in self._fed if t.crashes or not t.outputs), self._last)
        return owner.path(source)


def _marked(part: int, values: Mapping[Ref, Any]) -> dict[Ref, Any]:
    mark = (part + 1) * _PART
    return {(step, mark + partition, at): each for (step, partition, at), each in values.items()}
