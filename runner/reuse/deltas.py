"""Patches for a task that reads lines, shapes them and folds them by key, when little has changed.

Each yields the very pairs, in the very order, that the task would. They run on the workers.
"""

import dataclasses
import itertools
import operator
import pickle
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...analyzer.errors import Refusal
from ...analyzer.reuse.fingerprints import Imported
from ...analyzer.reuse.hunks import hunks
from ...analyzer.steps import Each, Node, Split, Step, Text
from ..inputs import decode, read_bytes, read_lines, read_split
from ..lineage.files import DamagedLineage
from ..lineage.links import Positions, ranges
from ..stages.batches import Pairs, pick
from ..stages.operators.combine import combine
from ..stages.operators.fused import fused
from ..stages.running import working
from ..stages.stage import DeltaPatch, Patched, Stage, TaskEffects
from ..store.blocks import Damaged, read_blocks
from .contents import read_copy
from .copies import UNLIKE, equal_their_copies, survive_copying
from .inspection import Inspection, are_found
from .refolding import (
    DAMAGED,
    TOO_MANY,
    WORTHWHILE,
    Base,
    Delta,
    PartialTask,
    refolded,
    routed_pairs,
)

TIMED = 0.02  # seconds below which a task's time is noise, and only the share of records counts
MOST_COMPARED = 1 << 13  # lines at a time
HUNK = 2e-5  # seconds to find one and refold its line
REACH = 1 / 16  # of a split: how far its lines may have moved


@dataclass(frozen=True)
class Guarded:
    """Gives a patch up before any function has an effect, or if what it needs is damaged."""

    patch: DeltaPatch
    script: str

    def __call__(self, stage: Stage, node: Node) -> Patched:
        try:
            with Inspection(self.script, is_extra=True)(TaskEffects()):
                return self.patch(stage, node)
        except (Damaged, DamagedLineage):
            raise Refusal(DAMAGED) from None


@dataclass(frozen=True)
class Appended:
    """Patches a split that has more lines at its end, by going on with the earlier fold."""

    blocks: str
    offset: int  # of the first new line

    def __call__(self, stage: Stage, node: Node) -> Patched:
        split, run, fold = _parts(stage, node)
        rest = dataclasses.replace(split, start=self.offset - 1)
        lines = (batch for _, batch in read_split(rest)) if self.offset <= split.end else ()
        scope, before = PartialTask(), routed_pairs(read_blocks(self.blocks))
        if not (equal_their_copies(before.keys) and survive_copying(before.values)):
            raise Refusal(UNLIKE)
        create, merge = scope.functions(fold)
        if create:
            before.values = list(map(_Folded, before.values))
            scope.thawed[id(fold)] = (lambda v: v.held if type(v) is _Folded else create(v), merge)
        added = fused(scope, run, 0, lines)
        return Patched(list(combine(scope, fold, 0, [itertools.chain([before], added)])))


@dataclass(frozen=True)
class Rewritten:
    """Patches a split whose lines changed, by comparing them with a copy of the earlier ones."""

    base: Base
    copy: str

    def __call__(self, stage: Stage, node: Node) -> Patched:
        split, run, fold = _parts(stage, node)
        old, new = read_copy(self.copy), b"".join(read_bytes(split))
        found = self._differences(old, new)
        was, now = _Lines(old), _Lines(new)
        delta = Delta(
            was.within(found[:, 0], found[:, 1]),
            now.within(found[:, 2], found[:, 3]),
            now.at,
            lambda positions: PartialTask().pairs(run, was.at(positions))[0],
        )
        return refolded(self.base, self.base.traced(), delta, run, fold)

    def _differences(self, old: bytes, new: bytes) -> Positions:
        """Returns each hunk's offsets.

        Gives up as soon as they are plainly too long or too many.
        """
        found, length = [], 0
        budget = WORTHWHILE * max(self.base.report.seconds, TIMED)
        for was, now in hunks(old, new, max(int(REACH * len(old)), 1 << 12)):
            found.append((was.start, was.stop, now.start, now.stop))
            length += was.stop - was.start + now.stop - now.start
            expected = len(found) * HUNK / max(was.stop / len(old), REACH)
            if length > WORTHWHILE * len(old) or expected > budget:
                raise Refusal(TOO_MANY)
        return np.array(found, np.int64).reshape(-1, 4)


@dataclass(frozen=True)
class Edited:
    """Patches a task whose steps changed, by refolding the lines that they now treat otherwise."""

    base: Base
    shared: int  # leading steps that are the same
    old: tuple[Step, ...]  # and what followed them, up to the steps that are the same again
    new: int  # how many steps stand there now
    script: str
    imported: tuple[Imported, ...]  # by the old steps

    def __call__(self, stage: Stage, node: Node) -> Patched:
        split, run, fold = _parts(stage, node)
        if not all(are_found(self.script, list(self.imported))[0]):
            raise Refusal("a module that the old steps read has changed")
        texts = self._changed_lines(split, run)
        changed, lineage = np.fromiter(texts, np.int64, len(texts)), self.base.traced()
        [index] = lineage.lines.values()

        def read(positions: Positions) -> list[str]:
            unread = positions[~np.isin(positions, changed)]
            lines = read_lines(split, index.offsets, index.counts, unread)
            texts.update(zip(unread.tolist(), lines, strict=True))
            return list(map(texts.__getitem__, positions.tolist()))

        def yielded(positions: Positions) -> Pairs:
            scope = PartialTask()
            records = self._as_before(scope, scope.apply(run[: self.shared], read(positions))[0])[0]
            return scope.pairs(run[self.shared + self.new :], records)[0]

        return refolded(self.base, lineage, Delta(changed, changed, read, yielded), run, fold)

    def _as_before(self, scope: PartialTask, records: list[Any]) -> tuple[list[Any], Positions]:
        with working(None):  # so that an old broadcast cannot be taken for one of this run
            return scope.apply(self.old, records)

    def _changed_lines(self, split: Split, run: list[Step]) -> dict[int, str]:
        """Returns the lines by position. Gives up once they are too many, or too costly to find."""
        scope = PartialTask()
        head, middle = run[: self.shared], run[self.shared : self.shared + self.new]
        alters = any(not _is_filter(step) for step in (*self.old, *middle))
        changed: dict[int, str] = {}
        seen, started, seconds = 0, None, self.base.report.seconds
        for offset, lines in _ever_more(read_split(split)):
            records, owners = scope.apply(head, lines)
            before = self._as_before(scope, records)
            differing = _differing(len(records), *before, *scope.apply(middle, records), alters)
            changed |= {seen + at: lines[at] for at in owners[differing].tolist()}
            seen += len(lines)
            started = started or (time.process_time(), offset)  # the first batch pays for thawing
            share = (offset - started[1]) / (split.end - split.start)
            spent = (time.process_time() - started[0]) / (share * seconds) if share else 0
            if len(changed) / seen + (spent if seconds > TIMED else 0) > WORTHWHILE:
                raise Refusal(TOO_MANY)
        return changed


@dataclass
class _Folded:
    held: Any


class _Lines:
    def __init__(self, text: bytes) -> None:
        self.text = text
        self.starts = np.append(0, np.flatnonzero(np.frombuffer(text, np.uint8) == ord("\n")) + 1)

    def within(self, starts: Positions, stops: Positions) -> Positions:
        firsts = np.searchsorted(self.starts, starts)
        return ranges(firsts, np.searchsorted(self.starts, stops) - firsts)

    def at(self, positions: Positions) -> list[str]:
        spans = map(slice, self.starts[positions].tolist(), self.starts[positions + 1].tolist())
        return decode(b"".join(map(self.text.__getitem__, spans))).split("\n")[:-1]


def _parts(stage: Stage, node: Node) -> tuple[Split, list[Step], Step]:
    """Returns what the task reads, its element-wise steps and its fold."""
    steps = [stage.steps[node[0]]]
    while not isinstance(text := steps[-1].operator, Text):
        steps.append(stage.steps[steps[-1].parents[0]])
    return text.splits[node[1]], steps[-2:0:-1], steps[0]


def _ever_more(batches: Iterable[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    """Joins batches, each with its last's offset. The first are small, in case all lines differ."""
    lines: list[str] = []
    seen = offset = 0
    for offset, batch in batches:
        lines += batch
        if len(lines) >= min(seen, MOST_COMPARED):
            yield offset, lines
            seen, lines = seen + len(lines), []
    if lines:
        yield offset, lines


def _is_filter(step: Step) -> bool:
    return isinstance(step.operator, Each) and step.operator.kind == "filter"


def _differing(
    count: int,
    old: list[Any],
    old_owners: Positions,
    new: list[Any],
    new_owners: Positions,
    alters: bool,
) -> Positions:
    """Returns the records whose results differ in number or, if a step `alters` them, in value."""
    differs = np.bincount(old_owners, minlength=count) != np.bincount(new_owners, minlength=count)
    if not alters:
        return np.flatnonzero(differs)
    old_at, new_at = np.flatnonzero(~differs[old_owners]), np.flatnonzero(~differs[new_owners])
    old, new = pick(old, old_at), pick(new, new_at)
    if not all(map(operator.is_, old, new)):
        # By pickle, since 1 == 1.0 and yet a sum tells them apart.
        unequal = map(operator.ne, map(pickle.dumps, old), map(pickle.dumps, new))
        try:
            old_at = old_at[np.fromiter(unequal, bool, len(old))]
        except Exception:  # Spark never pickles these, so they need not allow it
            old_at = old_at[list(map(operator.is_not, old, new))]
        differs[old_owners[old_at]] = True
    return np.flatnonzero(differs)
