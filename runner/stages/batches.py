"""The forms in which records pass between operators."""

import contextlib
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..lineage.links import NOWHERE, Numbers

_UNBOXED = {float: np.float64, int: np.int64}


@dataclass
class Pairs:
    """Pairs as two columns. With `codes`, each key is listed once and a code indexes it,
    and the values may be an array of numbers.
    """

    keys: list[Any]
    values: Any
    codes: Numbers | None = None
    constant: bool = False  # every value is the same literal, as in `(word, 1)`
    ranks: Numbers | None = None  # after a shuffle, numbers that put the keys in their old order

    def __len__(self) -> int:
        return len(self.values)

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        keys = self.keys if self.codes is None else pick(self.keys, self.codes)
        values = self.values if isinstance(self.values, list) else self.values.tolist()
        return zip(keys, values, strict=True)

    def at(self, position: int) -> tuple[Any, Any]:
        key = self.keys[position if self.codes is None else self.codes[position]]
        return key, self.values[position]


Batch = list[Any] | Pairs


def as_list(batch: Batch) -> list[Any]:
    return batch if isinstance(batch, list) else list(batch)


def as_pairs(batch: Batch) -> Pairs:
    if isinstance(batch, Pairs):
        return batch
    return Pairs([key for key, _ in batch], [value for _, value in batch])


def objects(items: list[Any]) -> Numbers:
    return np.fromiter(items, object, len(items))


def column(values: list[Any] | Numbers) -> Numbers:
    """Returns the values as an array, unboxed if all are floats or all ints. `tolist` undoes it.

    Numbers scattered over the heap cost a cache miss each, whenever they are moved.
    """
    if not isinstance(values, list):
        return values
    if values and type(values[0]) in _UNBOXED and len(set(map(type, values))) == 1:
        with contextlib.suppress(OverflowError):
            return np.fromiter(values, _UNBOXED[type(values[0])], len(values))
    return objects(values)


def end_to_end(columns: list[Numbers]) -> Numbers:
    alike = len({each.dtype for each in columns}) == 1
    return np.concatenate(columns if alike else [objects([]), *(c.astype(object) for c in columns)])


def pick(items: list[Any], positions: Numbers) -> list[Any]:
    picked: list[Any] = objects(items)[positions].tolist()
    return picked


class KeyTable:
    """Numbers keys from 1 in order of first appearance. The numbers, kept, are the lineage."""

    def __init__(self) -> None:
        self._codes: dict[Any, int] = defaultdict(itertools.count(1).__next__)
        self._ranks: list[Numbers] = []

    def __len__(self) -> int:
        return len(self._codes)

    @property
    def keys(self) -> list[Any]:
        return list(self._codes)

    @property
    def ranks(self) -> Numbers | None:
        """Numbers that order the keys by first appearance before the shuffle, over all buckets."""
        ranks = np.concatenate([NOWHERE, *self._ranks])
        return ranks if len(ranks) == len(self) else None

    def encode(self, pairs: Pairs, failed: Callable[[int, Exception], object]) -> Numbers:
        """Returns each pair's code, or 0 after `failed(position, error)` for an unhashable key."""
        keys, known = pairs.keys, len(self)
        try:
            codes = np.fromiter(map(self._codes.__getitem__, keys), np.uint32, len(keys))
        except Exception:
            codes = np.zeros(len(keys), np.uint32)
            for position, key in enumerate(keys):
                try:
                    hash(key)
                except Exception as error:
                    failed(position, error)
                else:
                    codes[position] = self._codes[key]
        if pairs.ranks is not None and len(self) > known:
            self._ranks.append(pairs.ranks[codes > known])
        return codes if pairs.codes is None else codes[pairs.codes]
