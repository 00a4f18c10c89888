"""Pairs the outputs of one dataflow with the records that the next read from them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from ....analyzer.fields import likeness
from ....analyzer.logical.nodes import LogicalPlan
from ....analyzer.search.records import Records, Ref
from ..interactive import Interactive


class Downstream(Interactive, Protocol):
    def admit(self, step: int, records: Sequence[Any]) -> Records:
        """Names records at a source that were not the run's, for a trial to begin with."""

    def plan_after(self, feeds: Mapping[int, LogicalPlan]) -> LogicalPlan:
        """Returns its plan, with those plans as the inputs of its sources, by step."""


class Crossing(Protocol):
    def cross(self, records: Records, forward: bool) -> tuple[Records, bool]:
        """Returns the same records on the other side, and whether they are exactly those."""


class InPlace(NamedTuple):
    """A row that is made from a record has its partition and position."""

    output: int  # the steps on either side
    source: int

    def cross(self, records: Records, forward: bool) -> tuple[Records, bool]:
        step = self.source if forward else self.output
        return Records({(step, at): each for (_, at), each in records.positions.items()}), True


class ByValue:
    """Spark computes a frame anew, and if the order differs, equal rows cannot be told apart."""

    def __init__(self, outputs: Mapping[Ref, Any], read: Mapping[Ref, Any]) -> None:
        sides = [{ref: likeness(side[ref]) for ref in sorted(side)} for side in (outputs, read)]
        is_in_order = list(sides[1].values()) == list(sides[0].values())[: len(read)]
        groups: dict[object, tuple[list[Ref], list[Ref]]] = defaultdict(lambda: ([], []))
        self._group_of: dict[Ref, object] = {}
        for side, rows in enumerate(sides):
            for rank, (ref, text) in enumerate(rows.items()):
                self._group_of[ref] = group = rank if is_in_order else text
                groups[group][side].append(ref)
        self._groups, self._outputs = groups, list(outputs)
        # A record that equals no output, as after `rand()`, may come from any.
        self._unmatched = [ref for made, refs in groups.values() if not made for ref in refs]

    def cross(self, records: Records, forward: bool) -> tuple[Records, bool]:
        found = list(self._unmatched) if forward and records else []
        exact = not found
        for group, hits in Counter(map(self._group_of.__getitem__, records)).items():
            start, end = self._groups[group][:: 1 if forward else -1]
            if not (forward or end):
                return Records.of(*self._outputs), False
            found += end
            exact &= hits == len(start) or not end
        return Records.of(*found), exact
