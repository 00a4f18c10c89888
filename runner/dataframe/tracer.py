"""Lists the rows of a stored run's frames, and follows them from step to step by replays."""

import functools
from array import array
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql.types import _create_row

from ...analyzer.closures import Closure
from ...analyzer.errors import Refusal
from ...analyzer.search.records import Records, Ref
from .catalyst.replay import Tags
from .catalyst.sufficiency import sufficient
from .catalyst.tracking import Selection, TrackedReplay, Tracker, restricted
from .numbering import Numbers, numbers_of, records_of
from .rdd_source import RddSource
from .rebuild import Changes
from .run import SMALL, Build, FrameRun
from .sources import with_numbers


class FrameTracer:
    """A source's records are named by their numbers, as everywhere else."""

    def __init__(self, run: FrameRun) -> None:
        self.run, self._catalyst, self._recording = run, run.whole.catalyst, run.recording
        self._terms = {step: term for term, step in run.recording.steps.items()}
        self._frames: dict[int, Any] = {}  # and their columns and udfs, by term
        self._replay = functools.cache(self._tracked)
        self._listing = functools.cache(lambda step: self._replay(step, frozenset()).numbered())

    def count(self, step: int) -> int:
        if self._is_source(step):
            return len(self.all_at(step))
        return self._frame(step).count()

    def all_at(self, step: int) -> Records:
        if self._is_source(step):
            return self.run.source(self._terms[step]).all
        return Records({(step, 0): range(len(self._listing(step).numbers))})

    def values(self, records: Records) -> dict[Ref, Any]:
        found: dict[Ref, Any] = {}
        for step in records.steps:
            numbers, names = self._numbers(records.at(step)), self._frame(step).columns
            rows = {row[0]: row[1:] for row in self._chosen(step, numbers).collect()}
            for ref, number in zip(records.at(step), numbers.tolist(), strict=True):
                found[ref] = _create_row(names, rows[number])
        return found

    def matching(self, records: Records, holds: Callable[[Any], bool]) -> Records:
        """Returns the records that match. A few are tested here, which starts no workers."""
        found = []
        for step in records.steps:
            numbers = self._numbers(own := records.at(step))
            rows = self._chosen(step, numbers)
            judge = functools.partial(_judge(holds), self._frame(step).columns)
            is_few = len(own) <= SMALL
            verdicts = judge(rows.collect()) if is_few else rows.rdd.mapPartitions(judge).collect()
            for refusal in (each for each in verdicts if isinstance(each, Refusal)):
                raise refusal
            found.append(self._named(step, np.array(verdicts, np.int64)))
        return Records().union(*found)

    def backward(self, records: Records, steps: set[int]) -> tuple[Records, bool]:
        """Traces records of one step back to earlier steps, and says whether that is exact."""
        (step,) = records.steps
        marks = frozenset(each for each in steps if not self._is_source(each))
        replay, listing, ranks = self._replay(step, marks), self._listing(step), numbers_of(records)
        tracker, rows = replay.tagger, listing.rows[ranks]
        lost = {each for each in steps if self._loses(tracker, each)}
        if marks and lost != steps:
            rows = replay.with_identities(listing.identities[ranks])
            if len(rows) < len(ranks):
                raise self._unsteady(step)
        behind: Tags | None = {}
        is_exact = True
        if lost != steps and marks:
            behind = replay.reached(rows.by_owner())
            is_exact = not replay.has_ties(behind)
        elif lost != steps:
            behind, is_exact = sufficient(replay, rows)
        if behind is None or not replay.is_steady:
            behind, lost = {}, steps
        found = [self._tagged(each, behind[each]) for each in steps - lost if each in behind]
        whole = Records().union(*map(self.all_at, lost))
        return whole.union(*found), not lost and (is_exact or tracker.windowed.isdisjoint(steps))

    def forward(self, records: Records, step: int) -> tuple[Records, bool]:
        """Traces records of earlier steps forward to that one, and says whether that is exact."""
        marks = frozenset(each for each in records.steps if not self._is_source(each))
        replay = self._replay(step, marks)
        tracker = replay.tagger
        if any(self._loses(tracker, each) for each in records.steps) or not replay.is_steady:
            return self.all_at(step), False
        known = replay.ahead(
            {each: self._selection(records.at(each)).tags for each in records.steps}
        )
        if marks:
            found = self._tagged(step, replay.identities_holding(known))
        else:
            found = _ranked(step, self._listing(step).rows.holding(known))
        return found, not replay.has_ties(known)

    def rerun(
        self,
        step: int,
        records: Records,
        keep: bool,
        functions: Mapping[int, Mapping[int, Closure]],
        given: Mapping[int, list[Any]],
    ) -> list[Any]:
        """Returns the step's rows if the records' steps had only them, or all but them.

        Some steps may have other udfs, by term, and some sources other rows.
        """
        frames = self._frames
        if functions or given:
            frames = {self._terms[at]: self._rdd_source(at).of(rows) for at, rows in given.items()}
        frame = self._made(step, frames, functions)
        selections = (self._selection(records.at(each)) for each in records.steps)
        return restricted(self._catalyst, frame, selections, keep).collect()

    def arguments(self, record: Records, step: int, udf: int) -> list[Any]:
        """Returns what that step gives its udf for a record of the step before."""
        replay, build = self._replay(step, frozenset()), Build(self.run)
        build.rebuilder.made = self._frames
        return replay.arguments(build.udfs, udf, self._selection(record))

    def _loses(self, tracker: Tracker, step: int) -> bool:
        """A query may only seem to read a view, as when a string in it has the view's name."""
        sources = self.run.sources(self._terms[step])
        is_unread = tracker.exact and sources.keys().isdisjoint(tracker.met)
        return tracker.loses(step) and not is_unread

    def _rdd_source(self, step: int) -> RddSource:
        source = self.run.source(self._terms[step])
        assert isinstance(source, RddSource)
        return source

    def _frame(self, step: int) -> DataFrame:
        return self._made(step, self._frames, {})

    def _made(
        self, step: int, made: dict[int, Any], functions: Mapping[int, Mapping[int, Closure]]
    ) -> DataFrame:
        """Makes the step's frame, and marks each frame before any other is made of it."""
        self._catalyst.activate()
        plain = Build(self.run).rebuilder
        plain.made = made
        for term in self._recording.frames_upto(self._terms[step]):
            at = self._recording.steps[term.id]
            if at in functions:
                edited = Build(self.run, changes=Changes(functions=functions[at])).rebuilder
                edited.made = {t: each for t, each in made.items() if t in self._recording.steps}
                made[term.id] = edited[term.id]
            elif term.id in made:
                continue
            self._catalyst.mark(plain[term.id], at)
        frame: DataFrame = made[self._terms[step]]
        return frame

    def _tracked(self, step: int, marks: frozenset[int]) -> TrackedReplay:
        frame, sources = self._frame(step), self.run.sources(self._terms[step])
        is_small = sum(len(each.all) for each in sources.values()) <= SMALL
        tracker = Tracker(self._catalyst, marks=marks)
        return TrackedReplay(self._catalyst, frame, sources, False, is_small, tagger=tracker)

    def _chosen(self, step: int, numbers: Numbers) -> DataFrame:
        if self._is_source(step):
            rows = self.run.source(self._terms[step]).numbered
        else:
            rows = self._listing(step).frame
        if len(numbers) == len(self.all_at(step)):
            return rows
        return with_numbers(self._catalyst, rows, np.unique(numbers))

    def _numbers(self, records: Records) -> Numbers:
        step, own = records.steps[0], numbers_of(records)
        return own if self._is_source(step) else self._listing(step).numbers[own]

    def _named(self, step: int, numbers: Numbers) -> Records:
        if self._is_source(step):
            return records_of(step, numbers)
        return _ranked(step, np.isin(self._listing(step).numbers, numbers))

    def _selection(self, records: Records) -> Selection:
        step, own = records.steps[0], numbers_of(records)
        is_source = self._is_source(step)
        return Selection(step, is_source, own if is_source else self._listing(step).identities[own])

    def _tagged(self, step: int, tags: Numbers) -> Records:
        if self._is_source(step):
            return records_of(step, tags)
        identities = self._listing(step).identities
        if not np.isin(tags, identities).all():
            raise self._unsteady(step)
        return _ranked(step, np.isin(identities, tags))

    def _is_source(self, step: int) -> bool:
        return self._terms[step] in self._recording.origins

    def _unsteady(self, step: int) -> Refusal:
        call = self.run.record.steps[step].call
        return Refusal(
            f"Computed again, the {call.method} at line {call.line} gave other rows. It may "
            "depend on chance, the clock or the order of rows."
        )


def _ranked(step: int, chosen: "np.ndarray[Any, Any]") -> Records:
    return Records({(step, 0): array("Q", np.flatnonzero(chosen).tobytes())})


def _judge(holds: Callable[[Any], bool]) -> Callable[[list[str], Iterable[Any]], list[Any]]:
    """Returns a local function, which travels by value, so executors need not import this."""

    def judge(names: list[str], rows: Iterable[Any]) -> list[Any]:
        try:
            return [row[0] for row in rows if holds(_create_row(names, row[1:]))]
        except Refusal as refusal:
            return [refusal]

    return judge
