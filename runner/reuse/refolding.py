"""Brings an earlier task's fold up to date with lines that were removed and added.

Its lineage tells which lines hold the keys affected, and no others are read.
"""

import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...analyzer.errors import Refusal
from ...analyzer.steps import Step
from ..lineage.files import Edge, TaskLineage
from ..lineage.links import NOWHERE, Codes, Fan, Numbers, Positions, distinct
from ..stages.batches import Batch, Pairs, as_pairs, pick
from ..stages.blocks import unpack
from ..stages.operators.combine import combine
from ..stages.operators.fused import fused
from ..stages.scope import TaskScope
from ..stages.stage import Patched, TaskReport, TaskSettings
from ..store.blocks import read_blocks
from .copies import UNLIKE, equal_their_copies, survive_copying

WORTHWHILE = 0.6  # the most that a delta may be expected to cost, as a share of the task
LEADING = 32  # records
TOO_MANY = "too many lines are affected for a delta to pay"
DAMAGED = "it is missing or damaged"


@dataclass(frozen=True)
class Base:
    """The earlier task that a delta starts from."""

    blocks: str
    lineage: str  # its run's folder of it
    report: TaskReport
    sums: bool  # its reducer is `add`

    def traced(self) -> TaskLineage:
        return TaskLineage.load(self.lineage, self.report.stage, self.report.partition)


class Delta(NamedTuple):
    """The lines that were removed and added. The rest keep their order, and yield what they did."""

    removed: Positions  # among the old lines
    added: Positions  # among the new
    read: Callable[[Positions], list[str]]  # new lines
    yielded: Callable[[Positions], Pairs]  # what some removed lines gave


class PartialTask(TaskScope):
    """Runs steps on a few records, and tells which record each result came from."""

    def __init__(self) -> None:
        super().__init__(TaskSettings(), TaskReport(-1, 0))
        self.tracing = True
        self.thawed: dict[int, tuple[Any, ...]] = {}

    def functions(self, step: Step) -> tuple[Any, ...]:
        if id(step) not in self.thawed:  # an earlier run's steps have ids of their own
            self.thawed[id(step)] = super().functions(step)
        return self.thawed[id(step)]

    def apply(self, steps: Sequence[Step], records: list[Any]) -> tuple[list[Any], Positions]:
        batches, owners = self._batches(steps, records)
        return functools.reduce(operator.iadd, batches, []), owners

    def pairs(self, steps: Sequence[Step], records: list[Any]) -> tuple[Pairs, Positions]:
        batches, owners = self._batches(steps, records)
        return _joined(batches), owners

    def _batches(self, steps: Sequence[Step], records: list[Any]) -> tuple[list[Batch], Positions]:
        if not steps or not records:
            return [records], np.arange(len(records))
        # From its first batch, a filter learns which of its outcomes is the cheaper to list.
        batches = list(fused(self, steps, 0, filter(None, [records[:LEADING], records[LEADING:]])))
        edges, self._links = self.edges(), []
        return batches, _owners(len(records), edges)


def refolded(
    base: Base, lineage: TaskLineage, delta: Delta, run: Sequence[Step], fold: Step
) -> Patched:
    """Returns the pairs that the task would now fold, in their order. Raises Refusal."""
    [index], codes = lineage.lines.values(), _codes(lineage.edges)
    count = int(index.counts.sum())
    room, moved = WORTHWHILE * count - len(delta.added) - len(delta.removed), _moved(count, delta)
    if room < 0:
        raise Refusal(TOO_MANY)
    if (moved[_skipped_lines(base.report, count, lineage.edges)] >= 0).any():
        raise Refusal("a line that was skipped is still there, and must be reported again")
    before, scope = routed_pairs(read_blocks(base.blocks)), PartialTask()
    if not survive_copying(before.values):
        raise Refusal(UNLIKE)
    owners = _owners(count, lineage.edges)
    is_lost = (moved < 0)[owners]
    gained, gained_from = scope.pairs(run, delta.read(delta.added))
    affected = np.array([False, *map(set(gained.keys).__contains__, before.keys)])
    affected[codes[is_lost]] = True
    keys = set(pick(before.keys, affected[1:]))
    if not (equal_their_copies(keys) and equal_their_copies(gained.keys)):
        raise Refusal(UNLIKE)

    survivors, totals = np.flatnonzero(affected[codes] & ~is_lost), None
    if base.sums and len(survivors) > len(keys) and _are_ints(before.values, gained.values):
        totals = _totals(before, delta.yielded(distinct(owners[is_lost])), gained)
    if totals is not None:  # then a key's first line is needed only for its place
        survivors = _first_of_each(codes, survivors)
    if len(lines := distinct(moved[owners[survivors]])) > room:
        raise Refusal(TOO_MANY)
    reread, reread_from = scope.pairs(run, delta.read(lines))
    wanted = np.flatnonzero(list(map(keys.__contains__, reread.keys)))
    places = np.append(
        _places(delta.added, gained_from, np.arange(len(gained))),
        _places(lines, reread_from, wanted),
    )
    order = np.argsort(places, kind="stable")
    chosen = np.append(np.arange(len(gained)), len(gained) + wanted)[order]
    pairs = _picked([gained, reread], chosen)
    folded = _joined(combine(scope, fold, 0, [[pairs] * bool(len(pairs))]))
    if totals is not None:
        if not _are_ints(pairs.values):  # a lone True stays True
            raise Refusal("its values are not all ints, so none can be taken away")
        folded.values = list(map(totals.__getitem__, folded.keys))

    # Keys stand in order of first appearance.
    places = np.append(
        _places(moved, owners, _firsts(codes)), places[order][_firsts(_codes(scope.edges()))]
    )
    current = np.flatnonzero(np.append(~affected[1:], np.ones(len(folded), bool)))
    entered = len(codes) - int(is_lost.sum()) + len(gained)
    return Patched([_picked([before, folded], current[np.argsort(places[current])])], entered)


def routed_pairs(blocks: Iterable[bytes]) -> Pairs:
    """Returns what a task routed, in the order that it had before."""
    parcels = [unpack(block)[1] for block in blocks]
    order = np.argsort(np.concatenate([NOWHERE, *(pairs.ranks for pairs in parcels)]))
    return _picked([each if each.codes is None else list(each) for each in parcels], order)


def _joined(batches: Iterable[Batch]) -> Pairs:
    whole = Pairs([], [])
    for pairs in map(as_pairs, batches):
        whole.keys += pairs.keys
        whole.values += pairs.values
    return whole


def _picked(batches: Iterable[Batch], positions: Positions) -> Pairs:
    whole = _joined(batches)
    return Pairs(pick(whole.keys, positions), pick(whole.values, positions))


def _moved(count: int, delta: Delta) -> Positions:
    """Returns each old line's position among the new, or -1."""
    moved, stays = np.full(count, -1), np.ones(count, bool)
    stays[delta.removed] = False
    moved[stays] = np.delete(np.arange(count - len(delta.removed) + len(delta.added)), delta.added)
    return moved


def _skipped_lines(report: TaskReport, count: int, edges: list[Edge]) -> list[Any]:
    return [
        _owners(count, [edge for edge in edges if edge.child <= record.node])[record.position]
        for crash in report.crashes
        for record in crash.records
    ]


def _totals(before: Pairs, lost: Pairs, gained: Pairs) -> dict[Any, int] | None:
    """Ints alone add up to the same in any order, and so can be taken away again."""
    if not _are_ints(lost.values):
        return None
    totals = defaultdict(int, iter(before))
    for key, value in lost:
        totals[key] -= value
    for key, value in gained:
        totals[key] += value
    return totals


def _are_ints(*columns: list[Any]) -> bool:
    return all(set(map(type, values)) <= {int} for values in columns)


def _codes(edges: Iterable[Edge]) -> Numbers:
    [codes] = [edge.link.codes for edge in edges if isinstance(edge.link, Codes)]
    return codes


def _owners(count: int, edges: Iterable[Edge]) -> Positions:
    """Returns the position of the record behind each result of a run of element-wise steps."""
    owners = np.arange(count)
    for edge in sorted(edges, key=operator.attrgetter("child")):
        if isinstance(edge.link, Fan):
            owners = np.repeat(owners, edge.link.counts)
    return owners


def _firsts(codes: Numbers) -> Positions:
    """Returns where each code first appears. Codes are given out in that order."""
    highest = np.maximum.accumulate(codes)
    return np.searchsorted(highest, np.arange(highest.max(initial=0), dtype=highest.dtype), "right")


def _first_of_each(codes: Numbers, among: Positions) -> Positions:
    firsts = np.full(int(codes.max()) + 1, len(codes))
    np.minimum.at(firsts, codes[among], among)
    return firsts[firsts < len(codes)]


def _places(lines: Positions, owners: Positions, positions: Positions) -> Positions:
    """Numbers that order those pairs: by line, then by place among the line's pairs."""
    own = owners[positions]
    places: Positions = (lines[own] << 32) + positions - np.searchsorted(owners, own)
    return places
