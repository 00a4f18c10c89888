"""Gathers the values of each key from partitions that are partitioned alike, and joins them."""

import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ....analyzer.steps import Join, Step
from ...lineage.links import NOWHERE, Codes, Link, Numbers, Product, narrow
from ..batches import Batch, KeyTable, as_pairs, column, end_to_end
from ..blocks import BATCH, batched
from ..scope import LineageBuffer, TaskScope
from ..spill import Spiller, weigh

Grouped = tuple[Any, tuple[list[Any], ...]]


def group(
    scope: TaskScope, step: Step, partition: int, inputs: Sequence[Iterable[Batch]]
) -> Iterator[Batch]:
    grouper = _Grouper(scope, step, partition)
    grouper.link(lambda side: Codes(grouper.notes[side].whole()))
    grouper.read(inputs)
    yield from grouper.groups()


def join(
    scope: TaskScope, step: Step, partition: int, inputs: Sequence[Iterable[Batch]]
) -> Iterator[Batch]:
    assert isinstance(step.operator, Join)
    how = step.operator.how
    grouper = _Grouper(scope, step, partition)

    def link(side: int) -> Product:
        return Product(grouper.notes[side].whole(), _outputs(how, *grouper.sizes()), side == 0)

    grouper.link(link)
    grouper.read(inputs)
    groups = itertools.chain.from_iterable(grouper.groups())
    if how == "anti":
        joined = ((key, value) for key, (lefts, rights) in groups if not rights for value in lefts)
    else:
        no_left = [None] if how in ("right", "full") else []
        no_right = [None] if how in ("left", "full") else []
        joined = (
            (key, (left, right))
            for key, (lefts, rights) in groups
            for left in lefts or no_left
            for right in rights or no_right
        )
    yield from batched(joined)


def _outputs(how: str, lefts: Numbers, rights: Numbers) -> Numbers:
    """Returns how many records each key yields."""
    if how == "anti":
        return np.where(rights, 0, lefts)
    if how in ("right", "full"):
        lefts = np.maximum(lefts, 1)
    if how in ("left", "full"):
        rights = np.maximum(rights, 1)
    outputs: Numbers = lefts * rights
    return outputs


class _Grouper:
    def __init__(self, scope: TaskScope, step: Step, partition: int) -> None:
        self.scope, self.step, self.partition = scope, step, partition
        self.table = scope.tables[step.id, partition] = KeyTable()
        self.notes = [LineageBuffer(scope) for _ in step.parents]
        self.codes: list[list[Numbers]] = [[] for _ in step.parents]
        self.values: list[list[Numbers]] = [[] for _ in step.parents]
        self.spilled_sizes = [np.zeros(1, np.int64) for _ in step.parents]
        self.weight = 0
        self.spiller: Spiller | None = None

    def link(self, build: Callable[[int], Link]) -> None:
        node = (self.step.id, self.partition)
        for side, parent in enumerate(self.step.parents):
            self.scope.link(node, (parent, self.partition), functools.partial(build, side))

    def read(self, inputs: Sequence[Iterable[Batch]]) -> None:
        for side, batches in enumerate(inputs):
            seen = 0
            for batch in batches:
                self.add(side, seen, batch)
                seen += len(batch)
                if self.spiller or self.weight > self.scope.settings.memory:
                    self.spill()

    def add(self, side: int, seen: int, batch: Batch) -> None:
        pairs, parent = as_pairs(batch), (self.step.parents[side], self.partition)
        codes = self.table.encode(
            pairs,
            lambda at, error: self.scope.crashed(self.step, parent, seen + at, pairs.at(at), error),
        )
        self.notes[side].add(codes)
        self.codes[side].append(codes)
        self.values[side].append(values := column(pairs.values))
        self.weight += weigh(pairs.values) if values.dtype == object else 3 * values.nbytes

    def held_codes(self, side: int) -> Numbers:
        return narrow(np.concatenate(self.codes[side] or [NOWHERE]))

    def spill(self) -> None:
        self.spiller = self.spiller or Spiller(self.scope.settings.memory)
        self.spilled_sizes = [np.append(0, sizes) for sizes in self.sizes()]
        for side, columns in enumerate(self.values):
            values = end_to_end(columns).tolist()
            self.spiller.add(self.held_codes(side).tolist(), [(side, value) for value in values])
            self.codes[side], self.values[side] = [], []

    def sizes(self) -> list[Numbers]:
        """Returns how many values each key has, for each side."""
        found = []
        for side, spilled in enumerate(self.spilled_sizes):
            sizes = np.bincount(self.held_codes(side), minlength=len(self.table) + 1)
            sizes[: len(spilled)] += spilled
            found.append(sizes[1:])
        return found

    def groups(self) -> Iterator[list[Grouped]]:
        keys, sizes = self.table.keys, self.sizes()
        totals = np.sum(sizes, axis=0)
        self.scope.note_sizes((self.step.id, self.partition), keys, totals)
        groups = (
            self.from_disk(keys, self.spiller) if self.spiller else self.from_memory(keys, sizes)
        )
        # A batch has about BATCH values, however large the groups are.
        for length in np.bincount((np.cumsum(totals) - totals) // BATCH).tolist():
            if length:
                yield list(itertools.islice(groups, length))

    def from_memory(self, keys: list[Any], sizes: list[Numbers]) -> Iterator[Grouped]:
        sides = []
        for side, counts in enumerate(sizes):
            order = np.argsort(self.held_codes(side), kind="stable")
            ordered = end_to_end(self.values[side])[order]
            # Pairs with an unhashable key have code 0, and so stand first.
            bounds = np.cumsum(np.append(len(order) - counts.sum(), counts)).tolist()
            slices = map(ordered.__getitem__, map(slice, bounds, bounds[1:]))
            sides.append(map(np.ndarray.tolist, slices))
        return zip(keys, zip(*sides, strict=True), strict=True)

    def from_disk(self, keys: list[Any], spiller: Spiller) -> Iterator[Grouped]:
        for code, entries in itertools.groupby(spiller, operator.itemgetter(0)):
            sides: tuple[list[Any], ...] = tuple([] for _ in self.values)
            for _, (side, value) in entries:
                sides[side].append(value)
            if code:
                yield keys[code - 1], sides
