"""Where the records of a replay stood in the run.

A record is the nth child of its parent in both, so the replay's links, laid over the run's, carry
positions forward from the records that it began with.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ...analyzer.steps import Node
from ..lineage.files import Edge
from ..lineage.links import NOWHERE, Link, Positions, Product, distinct

UNKNOWN = -1  # a record that the run did not have, or that an opaque function made


@dataclass
class Within(Link):
    """A link of which only the children at `kept` remain."""

    kept: Positions
    link: Link

    def __post_init__(self) -> None:
        self.exact = self.link.exact

    def backward(self, children: Positions) -> Positions:
        return self.link.backward(self.kept[children])

    def forward(self, parents: Positions) -> Positions:
        return np.flatnonzero(np.isin(self.kept, self.link.forward(parents)))


class Origins:
    def __init__(
        self, start: Mapping[Node, Positions], edges: Callable[[Node], list[Edge]]
    ) -> None:
        self._edges_in_run = edges
        # By node: sorted positions in the replay, and beside them those in the run.
        self._known = {node: (np.arange(len(each)), each) for node, each in start.items()}

    def of(self, node: Node, count: int) -> Positions:
        origins = np.full(count, UNKNOWN)
        here, there = self._known.get(node, (NOWHERE, NOWHERE))
        origins[here[here < count]] = there[here < count]
        return origins

    def keep(self, node: Node, kept: Positions) -> None:
        origins = self.of(node, int(kept.max(initial=0)) + 1)[kept]
        self._known[node] = np.flatnonzero(origins != UNKNOWN), origins[origins != UNKNOWN]

    def copies(self, sample: Node, parent: Node, count: int) -> list[int]:
        origins = self.of(parent, count)
        copies = np.ones(count, np.int64)
        for edge in self._edges_in_run(sample):
            known = origins != UNKNOWN
            owners = edge.link.edges(distinct(origins[known]))[0]
            ends = np.searchsorted(owners, origins[known], "right")
            copies[known] = ends - np.searchsorted(owners, origins[known])
        return list(copies.tolist())

    def follow(self, edges: Iterable[Edge]) -> None:
        by_child: dict[Node, list[Edge]] = defaultdict(list)
        for edge in edges:
            by_child[edge.child].append(edge)
        for child in sorted(by_child):
            in_run: dict[Node, list[Link]] = defaultdict(list)
            for edge in self._edges_in_run(child):
                in_run[edge.parent].append(edge.link)
            pairs = [
                (edge.link, in_run[edge.parent].pop(0), *self._known[edge.parent])
                for edge in by_child[child]
                if in_run[edge.parent] and edge.parent in self._known
            ]
            if pairs:
                joined = isinstance(pairs[0][0], Product)
                matches = (
                    [_shared_children(pairs)] if joined else [_nth_children(*p) for p in pairs]
                )
                here, there = (np.concatenate(side) for side in zip(*matches, strict=True))
                here, first = np.unique(here, return_index=True)
                self._known[child] = here, there[first]


def _nth_children(
    link: Link, in_run: Link, here: Positions, there: Positions
) -> tuple[Positions, Positions]:
    parents, children = _by_parent(link, here)
    run_parents, run_children = _by_parent(in_run, distinct(there))
    origins = there[np.searchsorted(here, parents)]
    nth = np.arange(len(parents)) - np.searchsorted(parents, parents)
    at = np.searchsorted(run_parents, origins) + nth
    existed = at < np.searchsorted(run_parents, origins, "right")
    return children[existed], run_children[at[existed]]


def _by_parent(link: Link, parents: Positions) -> tuple[Positions, Positions]:
    parents, children = link.edges(parents)
    order = np.argsort(parents, kind="stable")
    return parents[order], children[order]


def _shared_children(
    sides: list[tuple[Link, Link, Positions, Positions]],
) -> tuple[Positions, Positions]:
    """Matches the joined records of the replay and of the run that have the same two parents."""
    mine: dict[int, tuple[tuple[int, int], ...]] = defaultdict(tuple)
    theirs: dict[int, tuple[tuple[int, int], ...]] = defaultdict(tuple)
    for side, (link, in_run, here, there) in enumerate(sides):
        parents, children = link.edges(here)
        renamed = there[np.searchsorted(here, parents)], children
        for found, (owners, owned) in (mine, renamed), (theirs, in_run.edges(distinct(there))):
            for owner, child in zip(owners.tolist(), owned.tolist(), strict=True):
                found[child] += ((side, owner),)
    by_parents = {parents: child for child, parents in theirs.items()}
    matches = [(child, by_parents[each]) for child, each in mine.items() if each in by_parents]
    here, there = np.array(matches, np.int64).reshape(-1, 2).T
    return here, there
