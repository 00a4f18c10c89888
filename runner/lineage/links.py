"""How the positions in one partition of a step relate to those in a partition of its parent.

Positions are sorted arrays without repeats. A link holds what its operator had in hand anyway,
and does the arithmetic when someone asks.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

Positions = NDArray[np.int64]
Numbers = NDArray[Any]
NOWHERE: Positions = np.empty(0, np.int64)
BUCKET = 1 << 32  # a routed record's position is `bucket * BUCKET + its rank in that bucket`


class Link:
    exact = True

    def backward(self, children: Positions) -> Positions:
        raise NotImplementedError

    def edges(self, parents: Positions) -> tuple[Positions, Positions]:
        """Returns each of these parents beside each of its children, which are in order."""
        raise NotImplementedError

    def forward(self, parents: Positions) -> Positions:
        return distinct(self.edges(parents)[1])


@dataclass
class Slice(Link):
    """A run of records, one for one. The default is a whole partition, as under a `map`."""

    start: int = 0
    parent_start: int = 0
    length: int = BUCKET

    def backward(self, children: Positions) -> Positions:
        return _between(children, self.start, self.length) + (self.parent_start - self.start)

    def edges(self, parents: Positions) -> tuple[Positions, Positions]:
        inside = _between(parents, self.parent_start, self.length)
        return inside, inside + (self.start - self.parent_start)


@dataclass
class Fan(Link):
    """Each parent made `counts` children, in order: a filter, a flatMap or a sample."""

    counts: Numbers

    @cached_property
    def _ends(self) -> Positions:
        return np.cumsum(self.counts, dtype=np.int64)

    def backward(self, children: Positions) -> Positions:
        return distinct(np.searchsorted(self._ends, children, "right"))

    def edges(self, parents: Positions) -> tuple[Positions, Positions]:
        parents = _between(parents, 0, len(self.counts))
        counts = self.counts[parents].astype(np.int64)
        return np.repeat(parents, counts), ranges(self._ends[parents] - counts, counts)


@dataclass
class Codes(Link):
    """Each parent went into the child `code - 1`, or nowhere if its code is 0: an aggregation."""

    codes: Numbers

    def backward(self, children: Positions) -> Positions:
        return _holding(self.codes, children + 1)

    def edges(self, parents: Positions) -> tuple[Positions, Positions]:
        parents = _between(parents, 0, len(self.codes))
        parents = parents[self.codes[parents] > 0]
        return parents, self.codes[parents].astype(np.int64) - 1


@dataclass
class Picks(Link):
    """Each child is the parent at `picks`: a sort."""

    picks: Numbers

    def backward(self, children: Positions) -> Positions:
        return distinct(self.picks[children].astype(np.int64))

    def edges(self, parents: Positions) -> tuple[Positions, Positions]:
        children = _holding(self.picks, parents)
        return self.picks[children].astype(np.int64), children


@dataclass
class Scatter(Link):
    """Each parent went to the bucket `code - 1`, or nowhere if its code is 0."""

    codes: Numbers

    def backward(self, children: Positions) -> Positions:
        found = [
            np.flatnonzero(self.codes == bucket + 1)[
                _between(children, bucket * BUCKET, BUCKET) % BUCKET
            ]
            for bucket in distinct(children // BUCKET).tolist()
        ]
        return distinct(np.concatenate([NOWHERE, *found]))

    def edges(self, parents: Positions) -> tuple[Positions, Positions]:
        parents, buckets = Codes(self.codes).edges(parents)
        ranks = np.empty_like(parents)
        for bucket in distinct(buckets).tolist():
            here = buckets == bucket
            ranks[here] = np.searchsorted(np.flatnonzero(self.codes == bucket + 1), parents[here])
        return parents, buckets * BUCKET + ranks


@dataclass
class Product(Link):
    """One side of a join, in which the key `code - 1` made `counts[code - 1]` children.

    A key's children pair each of its left records in turn with each of its right ones.
    """

    codes: Numbers
    counts: Numbers
    left: bool

    @cached_property
    def _ends(self) -> Positions:
        return np.cumsum(self.counts, dtype=np.int64)

    def backward(self, children: Positions) -> Positions:
        # A key of which every child is asked for needs no arithmetic: all its parents are found.
        asked = np.diff(np.searchsorted(children, self._ends), prepend=0)
        is_whole = (asked == self.counts) & (asked > 0)
        if not is_whole.any():
            return distinct(self._parents(children)[0])
        whole = _holding(self.codes, np.flatnonzero(is_whole) + 1)
        rest = children[np.repeat(~is_whole, asked)]
        return distinct(np.concatenate([whole, self._parents(rest)[0]])) if len(rest) else whole

    def edges(self, parents: Positions) -> tuple[Positions, Positions]:
        keys = Codes(self.codes).forward(parents)
        counts = self.counts[keys].astype(np.int64)
        owners, children = self._parents(ranges(self._ends[keys] - counts, counts))
        asked = np.isin(owners, parents)
        return owners[asked], children[asked]

    def _parents(self, children: Positions) -> tuple[Positions, Positions]:
        keys = np.searchsorted(self._ends, children, "right")
        members = _holding(self.codes, distinct(keys) + 1)
        members = members[np.argsort(self.codes[members], kind="stable")]
        codes = self.codes[members].astype(np.int64)
        first = np.searchsorted(codes, keys + 1)
        sizes = np.searchsorted(codes, keys + 1, "right") - first
        present = sizes > 0  # an outer join has children that lack this side
        keys, first, sizes, children = (each[present] for each in (keys, first, sizes, children))
        counts = self.counts[keys].astype(np.int64)
        offsets = children - (self._ends[keys] - counts)
        ranks = offsets // (counts // sizes) if self.left else offsets % sizes
        return members[first + ranks], children


@dataclass
class Whole(Link):
    """Any child may owe to any parent."""

    parents: int
    children: int
    exact: bool = False

    def backward(self, children: Positions) -> Positions:
        return np.arange(self.parents if len(children) else 0)

    def forward(self, parents: Positions) -> Positions:
        return np.arange(self.children if len(parents) else 0)

    def edges(self, parents: Positions) -> tuple[Positions, Positions]:
        # Only a guess, for numbering a replay: as many out as in are taken to be one for one.
        return (parents, parents) if self.parents == self.children else (NOWHERE, NOWHERE)


def distinct(positions: Positions) -> Positions:
    """Does what `np.unique` does, much quicker on positions that are nearly in order."""
    ordered = np.sort(positions, kind="stable")
    fresh = np.ones(len(ordered), bool)
    fresh[1:] = ordered[1:] != ordered[:-1]
    return ordered[fresh]


def narrow(numbers: Numbers) -> Numbers:
    """Returns the same natural numbers in the smallest type that holds them."""
    return numbers.astype(np.min_scalar_type(int(numbers.max(initial=0))), copy=False)


def _between(positions: Positions, start: int, length: int) -> Positions:
    low, high = np.searchsorted(positions, (start, start + length))
    return positions[low:high]


def ranges(starts: Positions, lengths: Positions) -> Positions:
    offsets = np.cumsum(lengths) - lengths
    found: Positions = np.repeat(starts - offsets, lengths) + np.arange(lengths.sum())
    return found


def _holding(numbers: Numbers, wanted: Positions) -> Positions:
    """Returns where `numbers` holds one of `wanted`."""
    if len(wanted) == 1:
        return np.flatnonzero(numbers == int(wanted[0]))
    table = np.zeros(int(numbers.max(initial=0)) + 1, bool)
    table[_between(wanted, 0, len(table))] = True
    return np.flatnonzero(table.take(numbers))
