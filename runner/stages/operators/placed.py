"""Operators whose result depends on where a record stands."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ....analyzer.steps import Number, Step
from ...lineage.links import Fan, Slice
from ..batches import Batch
from ..scope import TRAPPED, LineageBuffer, TaskScope
from ..stage import parent_nodes


def concat(
    scope: TaskScope, step: Step, partition: int, inputs: Sequence[Iterable[Batch]]
) -> Iterator[Batch]:
    count = 0
    for parent, batches in zip(parent_nodes(step, partition), inputs, strict=True):
        link = Slice(count, 0, 0)
        scope.link((step.id, partition), parent, link)
        for batch in batches:
            link.length += len(batch)
            yield batch
        count += link.length


def number(
    scope: TaskScope, step: Step, partition: int, inputs: Sequence[Iterable[Batch]]
) -> Iterator[Batch]:
    assert isinstance(step.operator, Number)
    parent = (step.parents[0], partition)
    scope.link((step.id, partition), parent, Slice())
    start, stride = step.operator.starts[partition], step.operator.stride
    positions = scope.positions_in_run(parent)
    numbers = (
        itertools.count(start, stride)
        if positions is None
        else (start + position * stride for position in positions)
    )
    for batch in inputs[0]:
        yield list(zip(batch, numbers, strict=False))


def sample(
    scope: TaskScope, step: Step, partition: int, inputs: Sequence[Iterable[Batch]]
) -> Iterator[Batch]:
    node, parent = (step.id, partition), (step.parents[0], partition)
    notes = LineageBuffer(scope)
    scope.link(node, parent, lambda: Fan(notes.whole()))
    decided = scope.copies_in_run(node, parent)
    decide = scope.functions(step)[0](partition) if decided is None else lambda _: next(decided)
    seen = 0
    for batch in inputs[0]:
        copies: list[int] = []
        for record in batch:
            try:
                copies.append(decide(record))
            except TRAPPED as error:
                scope.crashed(step, parent, seen + len(copies), record, error)
                copies.append(0)
        seen += len(batch)
        notes.add(np.array(copies, np.int64))
        yield [
            record
            for record, count in zip(batch, copies, strict=True)
            if count
            for _ in range(count)
        ]
