"""Sets of records, as roaring bitmaps of their positions."""

import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping

from pyroaring import FrozenBitMap64

from ..steps import Node

Ref = tuple[int, int, int]  # a record: its step, its partition and its position there
_NONE = FrozenBitMap64()


class Records:
    """An immutable set of records, in the order of their steps, partitions and positions."""

    def __init__(self, positions: Mapping[Node, Iterable[int]] | None = None) -> None:
        frozen = ((node, FrozenBitMap64(each)) for node, each in sorted((positions or {}).items()))
        self.positions = {node: each for node, each in frozen if each}

    @classmethod
    def of(cls, *refs: Ref) -> "Records":
        positions = defaultdict(list)
        for step, partition, position in refs:
            positions[step, partition].append(position)
        return cls(positions)

    @property
    def steps(self) -> list[int]:
        return sorted({step for step, _ in self.positions})

    def at(self, *steps: int) -> "Records":
        return Records({node: each for node, each in self.positions.items() if node[0] in steps})

    def union(self, *others: "Records") -> "Records":
        return functools.reduce(operator.or_, others, self)

    def slice(self, start: int, stop: int) -> "Records":
        """Returns the records from the `start`th up to the `stop`th."""
        found = {}
        for node, each in self.positions.items():
            if start < len(each) and stop > 0:
                found[node] = each[max(start, 0) : min(stop, len(each))]
            start, stop = start - len(each), stop - len(each)
        return Records(found)

    def sample(self, count: int) -> list[Ref]:
        """Returns up to `count` records, evenly spaced."""
        size = len(self)
        if size <= count:
            return list(self)
        return [self[(2 * index + 1) * size // (2 * count)] for index in range(count)]

    def __getitem__(self, rank: int) -> Ref:
        for node, each in self.positions.items():
            if rank < len(each):
                return (*node, each[rank])
            rank -= len(each)
        raise IndexError(rank)

    def __iter__(self) -> Iterator[Ref]:
        return ((*node, position) for node, each in self.positions.items() for position in each)

    def __len__(self) -> int:
        return sum(map(len, self.positions.values()))

    def __contains__(self, ref: Ref) -> bool:
        return ref[2] in self.positions.get(ref[:2], _NONE)

    def __or__(self, other: "Records") -> "Records":
        return self._combine(other, operator.or_, self.positions | other.positions)

    def __and__(self, other: "Records") -> "Records":
        return self._combine(other, operator.and_, self.positions)

    def __sub__(self, other: "Records") -> "Records":
        return self._combine(other, operator.sub, self.positions)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Records) and self.positions == other.positions

    def __hash__(self) -> int:
        return hash(tuple(self.positions.items()))

    def __repr__(self) -> str:
        return f"Records({self.positions})"

    def _combine(
        self,
        other: "Records",
        how: Callable[[FrozenBitMap64, FrozenBitMap64], FrozenBitMap64],
        nodes: Iterable[Node],
    ) -> "Records":
        mine, theirs = self.positions.get, other.positions.get
        return Records({node: how(mine(node, _NONE), theirs(node, _NONE)) for node in nodes})
