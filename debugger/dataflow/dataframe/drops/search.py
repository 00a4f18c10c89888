"""The search for dropped rows in a job that is written with DataFrames."""

import contextlib
import functools
import itertools
import operator
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from pyspark.sql import functions as F

from .....analyzer.display import cut
from .....analyzer.oracles.wanted import Wanted
from .....analyzer.search.budget import Budget, Spent
from .....analyzer.search.records import Records
from .....rewriter.program import Program
from .....rewriter.relational.locating import Locator
from .....runner.dataframe.catalyst.errors import SparkError
from .....runner.dataframe.catalyst.gates import GateRows, without_last_limit
from .....runner.dataframe.catalyst.replay import Replay, Rows
from .....runner.dataframe.catalyst.tagging import Gate
from .....runner.dataframe.numbering import records_of
from .....runner.dataframe.run import Build, FrameRun, Make
from ...drops import Drop, DropSearch, EmptyStep
from ...interactive import Interactive
from .reasons import TRACED, GateExaminer, drop_at

CHUNK = 10_000  # rows
ENOUGH = 50  # outputs, beyond one for each that is wanted
COMPARED = 200  # outputs
UNREAD = 3  # malformed records that are named
LOOKUP = 5000  # rows of a source that goes whole into a trial of another's


class OpenGates(NamedTuple):
    """The wanted outputs that appear when some gates let every row through."""

    gates: tuple[int, ...]
    replay: Replay
    rows: Rows
    outputs: dict[int, Any]  # by their numbers
    disturbs: bool  # most of the outputs that the run has are changed too


class FrameDropSearch(DropSearch):
    trials, is_thorough, _is_cut_short = 0, True, False

    def __init__(
        self,
        dataflow: Interactive,
        run: FrameRun,
        rows_of: Callable[[Records], Rows],
        wanted: Wanted,
        program: Program,
        budget: Budget,
    ) -> None:
        """`rows_of` gives the tags of some outputs."""
        self._rows_of = rows_of
        self._dataflow, self._run, self._wanted, self._budget = dataflow, run, wanted, budget
        self._term, self._locator = run.recording.term_of(dataflow.step), Locator(program)
        self._replay = run.whole.replay(self._term)
        self._gates = self._replay.tagger.gates
        self._examiner = functools.partial(GateExaminer, run, self._locator)
        self._drop_at = functools.partial(drop_at, run, self._locator)

    def confirmed(self) -> Drop | None:
        """Takes a gate at which a value almost matched, or else the one that lost the most.

        One that would change most other outputs comes last, as nobody complained of those.
        """
        self.is_thorough &= not (self._replay.tagger.whole or self._replay.tagger.has_subqueries)
        ranked = []
        for opened in self._openings():
            first, *later = (opened.replay.tagger.gates[each] for each in opened.gates)
            if drop := self._dropped_by(first, opened):
                drop.outputs = opened.outputs
                drop.later = [self._run.record.steps[each.step].call for each in later]
                rank = drop.is_near_miss, len(drop.outputs), not opened.disturbs, drop.count
                ranked.append((rank, drop))
        found = [drop for _, drop in sorted(ranked, key=lambda each: each[0], reverse=True)]
        for best in found[:1]:
            untried = f"Earlier filters and joins were not tried, because {self._budget.reason}."
            best.notes += [untried] * self._is_cut_short
            best.rivals = [
                each for each in found if (each.call, each.node) != (best.call, best.node)
            ]
        return next(iter(found), None)

    def cut_off(self) -> Drop | None:
        unlimited = without_last_limit(self._replay)
        if not (unlimited and (opened := self._open((), lambda _: unlimited[0]))):
            return None
        drop = self._drop_at(unlimited[1], opened.replay.origins(opened.rows[:1]).slice(0, TRACED))
        drop.outputs = opened.outputs
        return drop

    def mentioning(self) -> Drop | None:
        dataflow = self._dataflow
        if unread := self._unread():
            return unread
        if not (inputs := self._rows_with_words()):
            return None
        if chosen := {position for _, _, position in dataflow.affected(inputs).slice(0, 3)}:
            (rows,) = dataflow.scan(lambda e: [r for n, r in enumerate(e) if n in chosen]).values()
            return Drop(None, None, inputs, outputs=dict(enumerate(rows)))
        others = map(dataflow.inputs().at, dataflow.readings.keys() - inputs.steps)
        trial = dataflow.trial(inputs.union(*(each for each in others if len(each) <= LOOKUP)))
        steps = {self._run.record.steps[step].call.id: step for step in dataflow.steps}
        lost = (steps[each.step] for each in trial.path(inputs[0]) if each.outcome == "dropped")
        return next((self._drop_at(step, inputs) for step in lost), None)

    def first_empty(self) -> EmptyStep | None:
        if any(self._dataflow.scan(_has_any).values()):
            return None
        recording, made, term = self._run.recording, self._run.whole.rebuilder, self._term
        while empty := [e for e in recording.parents(recording.terms[term]) if made[e].isEmpty()]:
            term = empty[0]
        step = recording.steps[term]
        gates = (GateRows(self._replay, gate) for gate in self._gates if gate.step == step)
        drops = filter(None, (self._examiner(each).dropped() for each in gates))
        drop = max(drops, key=lambda each: each.is_near_miss, default=None)
        return EmptyStep(step, drop or self._drop_at(step, Records()), term in recording.origins)

    def null_padded(self, inputs: Records, outputs: Records) -> list[Drop]:
        found = []
        for gate in self._gates if outputs and inputs.at(*self._dataflow.readings) else ():
            rows = GateRows(self._replay, gate, self._rows_of(outputs), inputs)
            with contextlib.suppress(*SparkError):  # on a row that the job never computed
                found.append(self._examiner(rows).padded())
        return list(filter(None, found))

    def _dropped_by(self, gate: Gate, opened: OpenGates) -> Drop | None:
        """The output's own rows say more than those in their windows."""
        has_windows = any(each.window for each in opened.replay.tagger.levels)
        for with_frames in (False, True)[: 1 + has_windows]:
            rows = GateRows(opened.replay, gate, opened.rows, with_frames=with_frames)
            if drop := self._examiner(rows).dropped():
                return drop
        return None

    @functools.cached_property
    def _quickest(self) -> Build:
        return self._run.quickest(self._term)

    @functools.cached_property
    def _outputs(self) -> set[str]:
        """The first of the run's own."""
        (first,) = self._dataflow.scan(lambda e: list(itertools.islice(e, COMPARED))).values()
        return set(map(repr, first))

    def _unread(self) -> Drop | None:
        """A record that a reader drops is no input of any trial, so only a note can name it."""
        for source in self._run.sources(self._term).values():
            if found := source.malformed_with(self._wanted.telling_words):
                drop = self._drop_at(source.step, Records())
                for each in source.describe(found.slice(0, UNREAD), parsed=False).values():
                    drop.notes.append(
                        f"{each.source}:{each.line} is malformed: {cut(each.text, 200)}"
                    )
                return drop
        return None

    def _openings(self) -> list[OpenGates]:
        """Opens each gate alone. If no wanted output appears, finds the fewest that make one."""
        gates, found = range(len(self._gates)), list[OpenGates]()
        try:
            for gate in reversed(gates):  # time may run out, and the last job's are the likeliest
                found[:0] = filter(None, [self._open((gate,))])
        except Spent:
            if not found:
                raise
            self._is_cut_short = self._budget.cut_short = True
        if found:
            return found
        best = self._open(tuple(gates)) if len(gates) > 1 else None
        for gate in gates:
            if best and len(best.gates) > 2:
                best = self._open(tuple(each for each in best.gates if each != gate)) or best
        return [best] if best else []

    def _open(self, gates: tuple[int, ...], make: Make | None = None) -> OpenGates | None:
        self._budget.check()
        self.trials += 1
        replay = (self._run.whole if make else self._quickest).replay(self._term, make, gates)
        tags, outputs = list[tuple[int, ...]](), dict[int, Any]()
        first: list[tuple[Any, Any]] = []
        try:
            stream = replay.stream()
            while len(tags) < ENOUGH and (chunk := list(itertools.islice(stream, CHUNK))):
                self._budget.check()
                first = first or chunk
                for at, number, output in self._wanted.among([row for row, _ in chunk]):
                    if number not in outputs or len(tags) < ENOUGH:
                        tags.append(chunk[at][1])
                        outputs.setdefault(number, output)
        except SparkError:  # a filter may be there to keep out rows that raise
            self.is_thorough = False
            return None
        if not tags:
            return None
        disturbs = len(first) < CHUNK and self._changes_most(row for row, _ in first)
        return OpenGates(gates, replay, replay.from_hidden(tags), outputs, disturbs)

    def _changes_most(self, outputs: Iterator[Any]) -> bool:
        return 2 * len(self._outputs.difference(map(repr, outputs))) > len(self._outputs)

    def _rows_with_words(self) -> Records:
        """Returns rows with a wanted word as a field, from the largest source that has any."""
        words = [each.lower() for each in self._wanted.telling_words]
        for source in sorted(self._run.sources(self._term).values(), key=lambda e: -len(e.all)):
            rows = source.numbered.toDF(*(f"_{n}" for n in range(len(source.numbered.columns))))
            fields = (F.lower(F.trim(rows[name].cast("string"))) for name in rows.columns[1:])
            holds = functools.reduce(operator.or_, (each.isin(words) for each in fields))
            if found := rows.where(holds).select("_0").take(TRACED):
                return records_of(source.step, np.array([row[0] for row in found], np.int64))
        return Records()


def _has_any(rows: Iterator[Any]) -> bool:
    return any(True for _ in rows)
