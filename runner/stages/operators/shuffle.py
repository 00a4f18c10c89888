"""The two ends of a shuffle: routing pairs to buckets, and reading one bucket."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ....analyzer.steps import Route, Step
from ...lineage.links import BUCKET, Numbers, Scatter, Slice, narrow
from ..batches import Batch, KeyTable, Pairs, as_pairs, column, end_to_end, objects
from ..hashing import portable_hash, portable_hashes
from ..scope import TRAPPED, LineageBuffer, TaskScope
from ..spill import weigh

MOST_BUFFERED = 1 << 18  # records
Parcel = tuple[int, Pairs]  # with its bucket as it leaves, and its sender's partition as it arrives


def route(
    scope: TaskScope, step: Step, partition: int, batches: Iterable[Batch]
) -> Iterator[Parcel]:
    router = _Router(scope, step, partition)
    for batch in batches:
        router.add(as_pairs(batch))
        if router.held >= MOST_BUFFERED or router.weight > scope.settings.memory // 4:
            yield from router.flush()
    yield from router.flush()


def fetch(
    scope: TaskScope, step: Step, partition: int, parcels: Iterable[Parcel]
) -> Iterator[Batch]:
    count = 0
    slices: dict[int, Slice] = {}
    for sender, pairs in parcels:
        if sender not in slices:
            slices[sender] = link = Slice(count, partition * BUCKET, 0)
            scope.link((step.id, partition), (step.parents[0], sender), link)
        slices[sender].length += len(pairs)
        count += len(pairs)
        if pairs.ranks is not None:
            pairs.ranks = pairs.ranks.astype(np.int64) + sender * BUCKET
        yield pairs


class _Router:
    def __init__(self, scope: TaskScope, step: Step, partition: int) -> None:
        assert isinstance(step.operator, Route)
        self.scope, self.step, self.route = scope, step, step.operator
        self.node, self.parent = (step.id, partition), (step.parents[0], partition)
        self.function = scope.functions(step)[0]
        self.sent = 0
        self.notes = LineageBuffer(scope)
        scope.link(self.node, self.parent, lambda: Scatter(self.notes.whole()))
        self.clear()

    def clear(self) -> None:
        self.table = KeyTable()
        self.keys: list[Any] = []
        self.codes: list[Numbers] = []
        self.values: list[Numbers] = []
        self.held = self.weight = 0

    def add(self, pairs: Pairs) -> None:
        if self.route.grouped:
            start = self.held
            self.codes.append(
                self.table.encode(
                    pairs, lambda at, error: self.crashed(start + at, pairs.at(at), error)
                )
            )
        else:
            self.keys += pairs.keys if pairs.codes is None else [key for key, _ in pairs]
        self.values.append(column(pairs.values))
        self.held += len(pairs)
        self.weight += weigh(pairs.values)

    def crashed(self, position: int, pair: tuple[Any, Any], error: BaseException) -> None:
        self.scope.crashed(self.step, self.parent, self.sent + position, pair, error)

    def flush(self) -> Iterator[Parcel]:
        if not self.held:
            return
        grouped, values = self.route.grouped, end_to_end(self.values)
        keys = self.table.keys if grouped else self.keys
        codes = np.concatenate(self.codes) if grouped else np.arange(1, len(keys) + 1)

        def failed(key: int, error: BaseException) -> None:
            for position in np.flatnonzero(codes == key + 1).tolist() if grouped else [key]:
                self.crashed(position, (keys[key], values.item(position)), error)

        homes = narrow(np.append(0, self.homes(keys, failed)))  # bucket + 1, by code
        destinations = homes[codes]
        self.notes.add(destinations)
        key_column = objects([None, *keys])
        members = positions_by_home(destinations)
        key_members = positions_by_home(homes) if grouped else {}
        for home, positions in members.items():
            own = key_members[home] if grouped else positions + 1
            unboxed = grouped and values.dtype != object
            chosen = values[positions] if unboxed else values[positions].tolist()
            pairs = Pairs(key_column[own].tolist(), chosen)
            pairs.ranks = (own + self.sent).astype(np.uint32)
            if grouped:
                indices = np.empty(len(homes), np.min_scalar_type(len(own)))
                indices[own] = np.arange(len(own))
                pairs.codes = indices[codes[positions]]
            yield home - 1, pairs
        self.sent += self.held
        self.scope.report.counts[self.node] = self.sent
        self.clear()

    def homes(self, keys: list[Any], failed: Callable[[int, BaseException], None]) -> Numbers:
        """Returns each key's bucket plus one, or 0 if it has none."""
        if self.function is None:
            try:
                return portable_hashes(keys) % self.route.buckets + 1
            except Exception:
                pass  # found below, key by key
        function, buckets, homes = self.function or portable_hash, self.route.buckets, []
        for key in keys:
            try:
                homes.append(function(key) % buckets + 1)
            except TRAPPED as error:
                failed(len(homes), error)
                homes.append(0)
        return np.array(homes, np.int64)


def positions_by_home(homes: Numbers) -> dict[int, Numbers]:
    order = np.argsort(homes, kind="stable")
    sizes = np.bincount(homes)
    ends = np.cumsum(sizes)
    return {
        home: order[ends[home] - sizes[home] : ends[home]]
        for home in np.flatnonzero(sizes).tolist()
        if home
    }
