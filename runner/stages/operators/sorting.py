"""Sorts a partition."""

import heapq
import operator
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ....analyzer.steps import Sort, Step
from ...lineage.links import Picks
from ..batches import Batch
from ..blocks import batched
from ..scope import TRAPPED, LineageBuffer, TaskScope
from ..spill import Spiller, weigh

Entry = tuple[Any, int, Any]  # key, position, record
_KEY = operator.itemgetter(0)
COMPARED = 9  # keys that decide which of two that cannot be compared is the odd one


def sort(
    scope: TaskScope, step: Step, partition: int, inputs: Sequence[Iterable[Batch]]
) -> Iterator[Batch]:
    sorter = _Sorter(scope, step, partition)
    notes = LineageBuffer(scope)
    scope.link((step.id, partition), sorter.parent, lambda: Picks(notes.whole()))
    for batch in inputs[0]:
        sorter.add(batch)
    for entries in batched(sorter.entries()):
        notes.add(np.array([position for _, position, _ in entries]))
        yield [record for _, _, record in entries]


class _Sorter:
    def __init__(self, scope: TaskScope, step: Step, partition: int) -> None:
        assert isinstance(step.operator, Sort)
        self.scope, self.step, self.parent = scope, step, (step.parents[0], partition)
        self.reverse, self.limit = step.operator.reverse, step.operator.limit
        self.key = scope.functions(step)[0]
        self.held: list[Entry] = []
        self.seen = self.weight = 0
        self.spiller: Spiller | None = None

    def add(self, batch: Batch) -> None:
        fresh = []
        for position, record in enumerate(batch, self.seen):
            try:
                fresh.append((self.key(record) if self.key else record, position, record))
            except TRAPPED as error:
                self.scope.crashed(self.step, self.parent, position, record, error)
        self.seen += len(batch)
        self.held += fresh
        if self.limit is not None:
            if len(self.held) > 2 * self.limit:
                self.order()
            return
        self.weight += weigh(fresh)
        if self.spiller or self.weight > self.scope.settings.memory:
            self.order()  # so that keys which cannot be compared are found here
            self.spiller = self.spiller or Spiller(self.scope.settings.memory, self.reverse)
            self.spiller.add([entry[0] for entry in self.held], self.held)
            self.held = []

    def entries(self) -> Iterable[Entry]:
        if self.spiller:
            return (entry for _, entry in self.spiller)
        self.order()
        return self.held

    def order(self) -> None:
        while True:
            try:
                self.held = self.ordered(self.held)
                return
            except TRAPPED as error:
                self.drop_incomparable(error)

    def ordered(self, entries: list[Entry]) -> list[Entry]:
        if self.limit is None:
            return sorted(entries, key=_KEY, reverse=self.reverse)
        return (heapq.nlargest if self.reverse else heapq.nsmallest)(self.limit, entries, _KEY)

    def drop_incomparable(self, error: BaseException) -> None:
        sample = [entry[0] for entry in self.held[:: max(1, len(self.held) // COMPARED)]]
        usual = min(sample, key=lambda key: sum(bool(_refusal(key, other)) for other in sample))
        refusals = [_refusal(key, usual) for key, _, _ in self.held]
        if not any(refusals):
            self.scope.crashed(self.step, self.parent, None, None, error)
        for (_, position, record), refusal in zip(self.held, refusals, strict=True):
            if refusal:
                self.scope.crashed(self.step, self.parent, position, record, refusal)
        self.held = [
            entry for entry, refusal in zip(self.held, refusals, strict=True) if not refusal
        ]


def _refusal(key: Any, other: Any) -> BaseException | None:
    try:
        bool(key < other)
    except TRAPPED as error:
        return error
    return None
