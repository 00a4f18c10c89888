"""A stable sort of more records than memory holds."""

import gc
import heapq
import itertools
import pickle
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from operator import itemgetter
from typing import IO, Any

import numpy as np

from .blocks import batched, pack, unpack

try:
    import lz4.frame as codec
except ImportError:  # on an executor
    import zlib as codec

Pair = tuple[Any, Any]

FAN_IN = 32  # runs merged at once, each with one chunk in memory
BUFFER = 8 << 10  # bytes for each open run, which would be 16 times that from Python 3.14 on
SAMPLE = 8  # items that stand for a batch, and fields for a record
INNER_SAMPLE = 3  # for a collection within a record
FLAT = frozenset({str, bytes, int, float, bool, type(None)})
DEPTH = 6  # of nesting that an estimate looks into
SLOTS = 40  # bytes that holding and sorting a record takes beyond the record

folder: str | None = None  # for runs; an engine sets it, since the default may be in memory


def weigh(items: Sequence[Any]) -> int:
    """Estimates the bytes that the items keep in memory, from a few of them."""
    return _weigh_parts(items, SAMPLE, DEPTH) + 8 * len(items)


def _weigh_parts(parts: Sequence[Any], most: int, depth: int) -> int:
    # An odd stride, since records often come in alternating kinds.
    sample = parts if len(parts) <= most else parts[:: len(parts) // most + 1 | 1]
    total = 0
    for part in sample:
        total += sys.getsizeof(part)
        if depth and type(part) not in FLAT:
            total += _weigh_inside(part, depth - 1)
    return total * len(parts) // len(sample) if sample else 0


def _weigh_inside(value: Any, depth: int) -> int:
    if type(value) is tuple:
        return _weigh_parts(value, SAMPLE, depth)
    if type(value) is list:
        return _weigh_parts(value, INNER_SAMPLE, depth)
    if isinstance(value, set | frozenset | dict):
        members = value.items() if isinstance(value, dict) else value
        sample = list(itertools.islice(members, INNER_SAMPLE))
        return _weigh_parts(sample, INNER_SAMPLE, depth) * len(value) // max(len(sample), 1)
    if isinstance(value, np.ndarray):
        return 0 if value.flags.owndata else value.nbytes
    return _weigh_parts(
        [part for part in gc.get_referents(value) if not callable(part)], SAMPLE, depth
    )


class Spiller:
    """Takes keys and items by the batch, then yields `(key, item)` once, in stable key order."""

    def __init__(self, budget: int, reverse: bool = False) -> None:
        self.budget = budget
        self.reverse = reverse
        self._keys: list[Any] = []
        self._items: list[Any] = []
        self._held = 0  # bytes
        self._chunk = sys.maxsize  # records
        self._runs: list[tuple[int, IO[bytes]]] = []  # oldest first, each after how many merges

    @property
    def spilled(self) -> bool:
        return bool(self._runs)

    def add(self, keys: Sequence[Any], items: Sequence[Any]) -> None:
        self._keys += keys
        self._items += items
        self._held += weigh(keys) + weigh(items) + SLOTS * len(keys)
        if self._held > self.budget and self._keys:
            self._spill()

    def __iter__(self) -> Iterator[Pair]:
        if not self._runs:
            return self._take_sorted()
        if self._keys:
            self._spill()  # so that the reader has the budget to itself
        return self._merge([file for _, file in self._runs])

    def _take_sorted(self) -> Iterator[Pair]:
        keys, items = self._keys, self._items
        self._keys, self._items, self._held = [], [], 0
        order = sorted(range(len(keys)), key=keys.__getitem__, reverse=self.reverse)
        return zip(map(keys.__getitem__, order), map(items.__getitem__, order), strict=True)

    def _spill(self) -> None:
        fitting = self.budget * len(self._keys) // self._held
        self._chunk = min(self._chunk, fitting // (2 * FAN_IN) + 1)
        self._runs.append((0, self._write(self._take_sorted())))
        # Merging as runs pile up bounds the open files, and rewrites a record log(n) times.
        while len(self._runs) >= FAN_IN and self._runs[-FAN_IN][0] == self._runs[-1][0]:
            merged = self._write(self._merge([file for _, file in self._runs[-FAN_IN:]]))
            self._runs[-FAN_IN:] = [(self._runs[-1][0] + 1, merged)]

    def _write(self, pairs: Iterable[Pair]) -> IO[bytes]:
        # The file has no name, so it goes with the process however that ends.
        file = tempfile.TemporaryFile(buffering=BUFFER, dir=folder)  # noqa: SIM115
        for chunk in batched(pairs, self._chunk):
            pickle.dump(codec.compress(pack(chunk)), file)
        file.seek(0)
        return file

    def _merge(self, files: list[IO[bytes]]) -> Iterator[Pair]:
        runs = [itertools.chain.from_iterable(_chunks(file)) for file in files]
        return iter(heapq.merge(*runs, key=itemgetter(0), reverse=self.reverse))


def _chunks(file: Any) -> Iterator[list[Pair]]:
    with file:
        while file.peek(1):
            yield unpack(codec.decompress(pickle.load(file)))
