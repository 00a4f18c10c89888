"""The search for dropped rows in a job that is written with DataFrames."""

import abc
import contextlib
import functools
import itertools
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from pyspark.sql import functions as F

from .....analyzer.display import cut
from .....analyzer.oracles.wanted import Wanted
from .....analyzer.search.budget import Budget, Spent
from .....analyzer.search.records import Records
from .....rewriter.program import Program
from .....rewriter.relational.locating import Locator
from .....runner.dataframe.errors import SparkError
from .....runner.dataframe.numbering import records_of
from .....runner.dataframe.run import FrameRun
from ...drops import Drop, DropSearch, EmptyStep
from ...interactive import Interactive
from ...protocol import outputs_of
from .reasons import TRACED, GatedRows, GateExaminer, drop_at

CHUNK = 10_000  # rows
ENOUGH = 50  # outputs, beyond one for each that is wanted
COMPARED = 200  # outputs
UNREAD = 3  # malformed records that are named
LOOKUP = 5000  # rows of a source that goes whole into a trial of another's


@dataclass
class OpenGates:
    """The wanted outputs that appear when some gates let every row through."""

    gates: tuple[int, ...]
    outputs: dict[int, Any]  # by their numbers
    disturbs: bool  # most of the outputs that the run has are changed too


Opened = TypeVar("Opened", bound=OpenGates)


class FrameDropSearch(DropSearch, Generic[Opened]):
    """A gate is a filter, a join or an explode. They are numbered, the earliest first."""

    trials, is_thorough, _is_cut_short = 0, True, False

    def __init__(
        self,
        dataflow: Interactive,
        run: FrameRun,
        wanted: Wanted,
        program: Program,
        budget: Budget,
    ) -> None:
        self._dataflow, self._run, self._wanted, self._budget = dataflow, run, wanted, budget
        self._term, self._locator = run.recording.term_of(dataflow.step), Locator(program)
        self._drop_at = functools.partial(drop_at, run, self._locator)

    def confirmed(self) -> Drop | None:
        """Takes a gate at which a value almost matched, or else the one that lost the most.

        One that would change most other outputs comes last, as nobody complained of those.
        """
        self.is_thorough &= self._sees_every_gate
        ranked = []
        for opened in self._openings():
            if drop := self._dropped_by(opened):
                drop.outputs = opened.outputs
                later = (self._gate_steps[each] for each in opened.gates[1:])
                drop.later = [self._run.record.steps[each].call for each in later]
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

    def mentioning(self) -> Drop | None:
        dataflow = self._dataflow
        if unread := self._unread():
            return unread
        if not (inputs := self._rows_with_words()):
            return None
        if chosen := dataflow.affected(inputs).slice(0, 3):
            return Drop(None, None, inputs, outputs=dict(enumerate(outputs_of(dataflow, chosen))))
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
        gates = (at for at, each in enumerate(self._gate_steps) if each == step)
        drops = filter(None, (self._examiner(self._rows_at(each)).dropped() for each in gates))
        drop = max(drops, key=lambda each: each.is_near_miss, default=None)
        return EmptyStep(step, drop or self._drop_at(step, Records()), term in recording.origins)

    def null_padded(self, inputs: Records, outputs: Records) -> list[Drop]:
        found = []
        is_traced = outputs and inputs.at(*self._dataflow.readings)
        for gate in range(len(self._gate_steps)) if is_traced else ():
            with contextlib.suppress(*SparkError):  # on a row that the job never computed
                found.append(self._examiner(self._rows_at(gate, outputs, inputs)).padded())
        return list(filter(None, found))

    @property
    @abc.abstractmethod
    def _gate_steps(self) -> list[int]: ...

    @property
    @abc.abstractmethod
    def _sees_every_gate(self) -> bool: ...

    @abc.abstractmethod
    def _rows_at(
        self, gate: int, outputs: Records | None = None, inputs: Records | None = None
    ) -> GatedRows[Any]:
        """Only the rows that lead to `outputs`, and that come from one of `inputs`, count."""

    @abc.abstractmethod
    def _open(self, gates: tuple[int, ...]) -> Opened | None:
        """Returns None unless a wanted output appears."""

    @abc.abstractmethod
    def _dropped_by(self, opened: Opened) -> Drop | None:
        """Returns the rows of those outputs that the first of the gates dropped."""

    def _examiner(self, rows: GatedRows[Any]) -> GateExaminer[Any]:
        return GateExaminer(self._run, self._locator, rows)

    @functools.cached_property
    def _outputs(self) -> set[str]:
        """The first of the run's own."""
        firsts = self._dataflow.scan(lambda rows: list(itertools.islice(rows, COMPARED))).values()
        return set(map(repr, itertools.islice(itertools.chain(*firsts), COMPARED)))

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

    def _openings(self) -> list[Opened]:
        """Opens each gate alone. If no wanted output appears, finds the fewest that make one."""
        gates, found = range(len(self._gate_steps)), list[Opened]()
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

    def _wanted_among(
        self, stream: Iterator[tuple[Any, Any]]
    ) -> tuple[list[Any], dict[int, Any], bool] | None:
        """Takes outputs, each with a mark. Returns the marks of wanted ones, the wanted
        outputs by their numbers, and whether the run's own outputs are disturbed.
        """
        self._budget.check()
        self.trials += 1
        marks, outputs = list[Any](), dict[int, Any]()
        first: list[tuple[Any, Any]] = []
        try:
            while len(marks) < ENOUGH and (chunk := list(itertools.islice(stream, CHUNK))):
                self._budget.check()
                first = first or chunk
                for at, number, output in self._wanted.among([row for row, _ in chunk]):
                    if number not in outputs or len(marks) < ENOUGH:
                        marks.append(chunk[at][1])
                        outputs.setdefault(number, output)
        except SparkError:  # a filter may be there to keep out rows that raise
            self.is_thorough = False
            return None
        if not marks:
            return None
        return marks, outputs, len(first) < CHUNK and self._changes_most(row for row, _ in first)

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
