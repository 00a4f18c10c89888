"""Lists the rows of a stored run's frames, and follows them from step to step by replays."""

import functools
from array import array
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import _create_row

from ....analyzer.closures import Closure
from ....analyzer.errors import Refusal
from ....analyzer.search.records import Records, Ref
from ..handed import Handed
from ..rebuild import Changes
from ..run import SMALL, Build, FrameRun
from ..sources import Numbers, listed, numbers_of, records_of
from ..udfs import ROW_BY_ROW
from .replay import Replay, Rows, as_numbers
from .session import Java, to_arrow
from .tagging import hidden
from .tracking import Tracker

_NUMBER = "bigdebug_number"


@dataclass(frozen=True)
class Listing:
    """A step's rows, which the executors keep. A row's position is its rank among them."""

    numbered: DataFrame  # a number that rises with the rank, and then the script's columns
    numbers: Numbers
    identities: Numbers
    rows: Rows


class FrameTracer:
    """A source's records are named by their numbers, as everywhere else."""

    def __init__(self, run: FrameRun) -> None:
        self.run, self._catalyst, self._recording = run, run.large, run.recording
        self._terms = {step: term for term, step in run.recording.steps.items()}
        self._frames: dict[int, Any] = {}  # and their columns and udfs, by term
        self._replay = functools.cache(self._tracked)
        self._listing = functools.cache(self._list)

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
        """Few rows come here sooner than Python starts on the executors."""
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
        """From records of one step to earlier steps. Also says whether that is exact."""
        (step,) = records.steps
        marks = frozenset(each for each in steps if not self._is_source(each))
        replay, listing, ranks = self._replay(step, marks), self._listing(step), numbers_of(records)
        tracker, rows = _tracker(replay), listing.rows[ranks]
        lost = set(filter(tracker.loses, steps))
        if marks and lost != steps:
            chosen = tracker.among(replay.tagged, listing.identities[ranks].tolist())
            if len(rows := replay.query(replay.tagged, where=chosen)) < len(ranks):
                raise self._unsteady(step)
        behind = replay.behind(rows) if lost != steps else {}
        lost = lost if replay.is_steady else steps
        found = [self._tagged(each, behind[each]) for each in (steps - lost) & behind.keys()]
        whole = Records().union(*map(self.all_at, lost))
        return whole.union(*found), not lost and not tracker.windowed & steps

    def forward(self, records: Records, step: int) -> tuple[Records, bool]:
        """From records of earlier steps to that one. Also says whether that is exact."""
        marks = frozenset(each for each in records.steps if not self._is_source(each))
        replay = self._replay(step, marks)
        tracker = _tracker(replay)
        if any(map(tracker.loses, records.steps)) or not replay.is_steady:
            return self.all_at(step), False
        known = replay.ahead({each: self._tags(records.at(each)) for each in records.steps})
        if marks:
            reached = replay.holding(replay.tagged, known, tracker.identity(replay.tagged))
            found = self._tagged(step, reached)
        else:
            found = _ranked(step, self._listing(step).rows.holding(known))
        return found, tracker.windowed.isdisjoint(records.steps)

    def rerun(
        self,
        step: int,
        records: Records,
        keep: bool,
        functions: Mapping[int, Mapping[int, Closure]],
        given: Mapping[int, list[Any]],
    ) -> list[Any]:
        """The step's rows if the records' steps had only them, or all but them.

        Some steps may have other udfs, by term, and some sources other rows.
        """
        catalyst, frames = self._catalyst, self._frames
        if functions or given:
            frames = {self._terms[at]: self._handed(at).of(rows) for at, rows in given.items()}
        plan = catalyst.analysed(self._made(step, frames, functions))
        for each in records.steps:
            own = self._tags(records.at(each))
            marked = [node for node in catalyst.nodes(plan) if each in catalyst.marks(node)]
            if not marked:
                raise Refusal(
                    "Spark merges that step with the next. Trace back to the inputs first."
                )
            plan = catalyst.replaced(plan, [(self._only(n, each, own, keep), n) for n in marked])
        return catalyst.frame(plan).collect()

    def arguments(self, record: Records, step: int, udf: int) -> list[Any]:
        """What that step gives its udf for a record of the step before."""
        catalyst, replay = self._catalyst, self._replay(step, frozenset())
        build, tracker = Build(self.run), _tracker(replay)
        build.rebuilder.made = self._frames
        for spot in (each for each in reversed(tracker.spots) if each.merged is None):
            for term, call in build.udfs(spot.expressions):
                if term == udf and not catalyst.holds(call, "AGGREGATE_EXPRESSION"):
                    plan = self._only(spot.rows.plan, record.steps[0], self._tags(record), True)
                    given = catalyst.arguments(call)
                    if self.run.udf(udf).kind not in ROW_BY_ROW:
                        return [each.to_pandas() for each in catalyst.table(plan, given).columns]
                    for row in catalyst.rows(plan, given):
                        return list(row)
        raise Refusal("The next step's function is not called with that row by itself.")

    def _handed(self, step: int) -> Handed:
        source = self.run.source(self._terms[step])
        assert isinstance(source, Handed)
        return source

    def _only(self, node: Java, step: int, tags: Numbers, keep: bool) -> Java:
        catalyst, tracker = self._catalyst, Tracker(self._catalyst)
        rows = tracker.tag(node)
        tag = rows.tags[0].column if self._is_source(step) else tracker.identity(rows)
        chosen = catalyst.among(tag, tags.tolist())
        kept = catalyst.where(rows.plan, chosen if keep else catalyst.make("Not", chosen))
        return catalyst.plan("Project", node.output(), kept)

    def _frame(self, step: int) -> DataFrame:
        return self._made(step, self._frames, {})

    def _made(
        self, step: int, made: dict[int, Any], functions: Mapping[int, Mapping[int, Closure]]
    ) -> DataFrame:
        """Each frame is marked before any other is made of it."""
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

    def _tracked(self, step: int, marks: frozenset[int]) -> Replay:
        frame, sources = self._frame(step), self.run.sources(self._terms[step])
        is_small = sum(len(each.all) for each in sources.values()) <= SMALL
        tracker = Tracker(self._catalyst, marks=marks)
        return Replay(self._catalyst, frame, sources, False, is_small, tagger=tracker)

    def _list(self, step: int) -> Listing:
        catalyst, replay = self._catalyst, self._replay(step, frozenset())
        tags = [catalyst.named(_tracker(replay).identity(replay.tagged)), *hidden(replay.tagged)]
        columns = catalyst.extended(replay.plan.output(), tags)
        rows = catalyst.frame(catalyst.plan("Project", columns, replay.tagged.plan))
        names = [f"_{index}" for index in range(len(rows.columns))]
        own, ours = names[: -len(tags)], names[-len(tags) :]
        kept = rows.toDF(*names).withColumn(_NUMBER, F.monotonically_increasing_id())
        kept = kept.localCheckpoint(eager=False)
        table = to_arrow(kept.select(_NUMBER, *ours)).sort_by("_0")
        numbers, identities, *rest = map(as_numbers, table.columns)
        lines = np.stack(rest, 1) if rest else np.empty((len(numbers), 0), np.int64)
        return Listing(kept.select(_NUMBER, *own), numbers, identities, replay.from_hidden(lines))

    def _chosen(self, step: int, numbers: Numbers) -> DataFrame:
        if self._is_source(step):
            rows = self.run.source(self._terms[step]).numbered
        else:
            rows = self._listing(step).numbered
        if len(numbers) == len(self.all_at(step)):
            return rows
        name = rows.columns[0]
        return rows.join(listed(self._catalyst, name, numbers), name, "left_semi")

    def _numbers(self, records: Records) -> Numbers:
        step, own = records.steps[0], numbers_of(records)
        return own if self._is_source(step) else self._listing(step).numbers[own]

    def _named(self, step: int, numbers: Numbers) -> Records:
        if self._is_source(step):
            return records_of(step, numbers)
        return _ranked(step, np.isin(self._listing(step).numbers, numbers))

    def _tags(self, records: Records) -> Numbers:
        step, own = records.steps[0], numbers_of(records)
        return own if self._is_source(step) else self._listing(step).identities[own]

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


def _tracker(replay: Replay) -> Tracker:
    assert isinstance(replay.tagger, Tracker)
    return replay.tagger


def _ranked(step: int, chosen: "np.ndarray[Any, Any]") -> Records:
    return Records({(step, 0): array("Q", np.flatnonzero(chosen).tobytes())})


def _judge(holds: Callable[[Any], bool]) -> Callable[[list[str], Iterable[Any]], list[Any]]:
    """A local function travels by value, so that executors need not import this module."""

    def judge(names: list[str], rows: Iterable[Any]) -> list[Any]:
        try:
            return [row[0] for row in rows if holds(_create_row(names, row[1:]))]
        except Refusal as refusal:
            return [refusal]

    return judge
