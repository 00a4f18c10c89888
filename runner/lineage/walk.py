"""Follows records along the edges of one task or one replay."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, MutableMapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ...analyzer.steps import Node
from .files import Edge, TaskLineage
from .links import Positions, distinct

if TYPE_CHECKING:
    from ...analyzer.search.records import Records

Found = MutableMapping[Node, Positions]
Holder = Callable[[Mapping[Node, Positions]], Found]  # makes a copy of the kind to keep

load = lru_cache(maxsize=64)(TaskLineage.load)


@dataclass
class Reached:
    """Records at every step on the way. Those of a `Route` are no positions in its input."""

    found: Found = field(default_factory=dict)
    sources: frozenset[int] = frozenset()  # the steps at which the job's input enters
    coarse: set[int] = field(default_factory=set)  # steps that may have added records to it

    @property
    def exact(self) -> bool:
        return not self.coarse

    @cached_property
    def through(self) -> "Records":
        return as_records(self.found)

    @cached_property
    def inputs(self) -> "Records":
        return self.at(*self.sources)

    def at(self, *steps: int) -> "Records":
        return as_records(self.found, [node for node in self.found if node[0] in steps])

    def add(self, other: "Reached") -> None:
        merge(self.found, other.found)
        self.coarse |= other.coarse


def walk(edges: Iterable[Edge], seeds: Found, forward: bool) -> Reached:
    trace = Reached(dict(seeds))
    # Parents have lower ids, so all that reaches a step is known before any edge leaves it.
    by_step: dict[int, list[Edge]] = defaultdict(list)
    for edge in edges:
        by_step[edge.child[0]].append(edge)
    for step in sorted(by_step, reverse=not forward):
        reached: dict[Node, list[Positions]] = defaultdict(list)
        for child, parent, link in by_step[step]:
            start, end = (parent, child) if forward else (child, parent)
            if start in trace.found:
                positions = (link.forward if forward else link.backward)(trace.found[start])
                if len(positions):
                    reached[end].append(positions)
                    if not link.exact:
                        trace.coarse.add(step)
        merge(trace.found, {node: _union(parts) for node, parts in reached.items()})
    return trace


def walk_task(
    folder: str, stage: int, forward: bool, holder: Holder, task: tuple[int, Found]
) -> Reached:
    trace = walk(load(folder, stage, task[0]).edges, task[1], forward)
    trace.found = holder(trace.found)
    return trace


def take(found: Found, steps: set[int], holder: Holder) -> Found:
    """Returns what was found at those steps."""
    taken = holder({})
    taken.update((node, found[node]) for node in found if node[0] in steps)
    return taken


def merge(into: Found, more: Mapping[Node, Positions]) -> None:
    for node, positions in more.items():
        known = into.get(node, positions)  # a walk hands back its seeds
        into[node] = positions if known is positions else _union([known, positions])


def as_records(found: Mapping[Node, Positions], nodes: Iterable[Node] | None = None) -> "Records":
    from pyroaring import FrozenBitMap64  # executors walk lineage, and may lack it

    from ...analyzer.search.records import Records

    chosen = found if nodes is None else nodes
    return Records({node: FrozenBitMap64(array("Q", found[node].tobytes())) for node in chosen})


def as_found(records: "Records") -> dict[Node, Positions]:
    return {
        node: np.frombuffer(each.to_array(), np.int64) for node, each in records.positions.items()
    }


def _union(parts: list[Positions]) -> Positions:
    return parts[0] if len(parts) == 1 else distinct(np.concatenate(parts))
