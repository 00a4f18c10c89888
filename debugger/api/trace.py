"""Records of a stored run, which can be followed backward and forward."""

import copy
import dataclasses
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from ...analyzer.cells import Line
from ...analyzer.display import show
from ...analyzer.errors import Refusal
from ...analyzer.oracles.checks import Guard, Predicate
from ...analyzer.oracles.columns import PAIR, by_column, find_column, no_such_column
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.search.records import Records
from ...reports.text import counted
from ...runner.effects.guard import unguarded
from ..dataflow.addresses import At
from ..dataflow.interactive import Interactive, Intervention
from ..options import Options
from .actions import judging
from .opened import Opened
from .table import PAGE, ShownAsTable, Table, table_of

if TYPE_CHECKING:
    from .derivation import Derivation
    from .diagnosis import Findings

COARSE = "Coarse: a step on the way does not say which record made which, so some may be unrelated."
COMPARED = 1000  # outputs of the run that a replay of their trace is checked for


class Trace(ShownAsTable):
    """A set of records, at one step or at several, such as both sides of a join."""

    def __init__(self, opened: Opened, stage: int, records: Records, exact: bool = True) -> None:
        self._opened, self._stage, self._records = opened, stage, records
        self._remarks: list[str] = []
        self._traced_from = Records()  # the outputs of which this is the whole trace
        self._as_read = False  # a source that parses shows its rows, and not their lines
        self.exact = exact  # false if a step such as `mapPartitions` may have added some

    @classmethod
    def _whole(cls, opened: Opened, stage: int, step: int) -> "Trace":
        with opened.asking(stage) as dataflow:
            trace = cls(opened, stage, dataflow.records(step))
        trace._as_read = step in dataflow.readings and dataflow.readings[step].parses
        return trace

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, index: int | slice) -> "Trace":
        if isinstance(index, int):
            if not -len(self) <= index < len(self):
                raise IndexError(f"There is no record {index} among {len(self):,}.")
            index = slice(index, index + 1 or None)
        start, stop, stride = index.indices(len(self))
        if stride != 1:
            return self._to(Records.of(*map(self._records.__getitem__, range(start, stop, stride))))
        return self._to(self._records.slice(start, max(start, stop)))

    def __iter__(self) -> Iterator[Any]:
        return iter(self.values())

    def _table(self) -> Table:
        return self.page()

    @property
    def steps(self) -> list[int]:
        """Where the records stand: each is a `step` in `Run.steps`."""
        steps = self._opened.record.steps
        return list(dict.fromkeys(steps[step].call.id for step in self._records.steps))

    def values(self) -> list[Any]:
        """Returns all the records, computed again if need be. Input lines are their text."""
        return self.page(0, len(self) or 1).values()

    def page(self, number: int = 0, size: int = PAGE) -> Table:
        if number < 0 or size < 1:
            raise Refusal("Pages count from 0, and hold at least one record.")
        opened, steps = self._opened, self._records.steps
        readings, label, notes = self._dataflow.readings, opened.addresses.label, self._notes()
        chosen = self._records.slice(number * size, (number + 1) * size)
        headers: tuple[str, ...]
        rows: list[tuple[Any, ...]]
        with_lines = {step for step, each in readings.items() if each.files or each.parses}
        if with_lines.issuperset(steps) and not self._as_read:
            with opened.asking(self._stage) as dataflow:
                found = dataflow.describe(chosen)
            lines = [found[ref] for ref in chosen]
            rows = [(line.source, line.line, line.text) for line in lines]
            notes += [f"{e.source}:{e.line} was read as {e.parsed}" for e in lines if e.parsed]
            headers, noun = ("source", "line", "text"), "input line" if steps else "record"
        else:
            with opened.asking(self._stage) as dataflow:
                values = dataflow.values(chosen)
            labels = {step: label(step) for step in steps}
            ranked = enumerate(chosen, number * size)
            rows = [(rank, labels[ref[0]], values[ref]) for rank, ref in ranked]
            headers, noun = ("#", "step", "record"), "record"
            if len(steps) == 1:
                headers, rows = ("#", "record"), [row[::2] for row in rows]
        where = f" at {' and '.join(dict.fromkeys(map(label, steps)))}" if steps else ""
        return Table(headers, rows, len(self), counted(len(self), noun) + where, notes)

    def where(self, guard: Guard) -> "Trace":
        """Returns the records of which the guard is true. It runs on the workers."""
        with self._opened.asking(self._stage) as dataflow:
            return self._to(dataflow.where(self._records, Predicate.parse("where", guard)))

    def back(self) -> "Trace":
        """Returns what they came from, one step earlier. Input lines stay as they are."""
        return self._step(forward=False)

    def forward(self) -> "Trace":
        """Returns what they went into, one step later. Outputs stay as they are."""
        return self._step(forward=True)

    def inputs(self) -> "Trace":
        return self._along({*self._dataflow.readings}, forward=False)

    def outputs(self, at: Line | None = None) -> "Trace":
        """Returns the outputs that they went into, of the action at that line or of their own."""
        opened = self._opened
        stage = self._stage if at is None else opened.action(at).stage
        trace = self if stage == self._stage else self._under(stage)
        root = trace._dataflow.step
        reached = trace._along({root}, forward=True)
        outputs = Trace._whole(opened, stage, root)
        outputs.exact = reached.exact
        outputs._remarks = [] if reached else list(trace._ending())
        return outputs._to(reached._records & outputs._records)

    def at(self, at: At) -> "Trace":
        """Returns the related records at an earlier or later step, such as one side of a join."""
        opened = self._opened
        steps = opened.addresses.require(at)
        if not (near := {*steps}.intersection(self._dataflow.steps)):
            stage, _ = opened.stage_with(steps)
            return self._under(stage).at(at)
        if own := near.intersection(self._records.steps):
            return self._to(self._records.at(*own))
        for step in sorted(near, reverse=True):
            if step < max(self._records.steps, default=0) and (
                earlier := self._along({step}, forward=False)
            ):
                return earlier
        return self._along({max(near)}, forward=True)

    def replay(self) -> Table:
        """Returns the job's outputs if these were the only records at their steps."""
        return self._replay(keep=True)

    def without(self) -> Table:
        """Returns the job's outputs if these records had been absent."""
        return self._replay(keep=False)

    def apply(self, function: Callable[[Any], Any]) -> Any:
        """Calls the function with these records as an RDD. An RDD that it returns is collected."""
        from .applying import apply

        with self._opened.calling():
            values = self.values()
            with unguarded():  # the function is the caller's, and has not run before
                return apply(function, values, self._opened.workers)

    def debug(
        self,
        budget: float | None = None,
        *,
        column: str | int | None = None,
        should_be: object = None,
    ) -> "Findings":
        """Diagnoses these outputs as wrong. `column` says which cell of theirs is.

        For one output, `should_be` is that cell's right value, or the text of it.
        """
        from .diagnosis import diagnose, diagnose_outputs
        from .labels import label

        options = dataclasses.replace(self._judging(column), budget=budget)
        if should_be is None:
            return diagnose_outputs(self._opened, self.values(), options)
        output, name = self._cell(column)
        every = Trace._whole(self._opened, self._stage, self._dataflow.step)
        wrong = label(output, name, str(should_be), lambda key: len(every.where(key)) == 1)
        return diagnose(self._opened, Oracles.parse(wrong=wrong, prefix=""), options)

    def derive(self, column: str | int | None = None) -> "Derivation":
        """Returns how a cell of this one output was computed."""
        from .derivation import derive

        options, (output, name) = self._judging(column), self._cell(column)
        return derive(self._opened, output, dataclasses.replace(options, column=name))

    def _judging(self, column: str | int | None) -> Options:
        record = self._opened.record
        index = next(at for at, each in enumerate(record.actions) if each.stage == self._stage)
        if self._records.steps != [record.actions[index].step]:
            raise Refusal("Only outputs can be diagnosed. Follow these to their outputs() first.")
        name = None if column is None else str(column)
        return dataclasses.replace(judging(record, index), column=name)

    def _cell(self, column: str | int | None) -> tuple[Any, str]:
        """Returns the one output, and the column as that spells it."""
        if len(self) != 1:
            raise Refusal(f"A cell is of one output, and there are {len(self):,}. Choose one.")
        names = list(by_column(output := self.values()[0])) or ["value"]
        if column is None and len(names) > len(PAIR):
            raise Refusal(f"The output has {len(names):,} columns. Say which one.")
        if (name := names[-1] if column is None else find_column(str(column), names)) is None:
            raise Refusal(no_such_column(str(column), names))
        return output, name

    @property
    def _dataflow(self) -> Interactive:
        return self._opened.dataflow(self._stage)

    def _to(self, records: Records) -> "Trace":
        trace = copy.copy(self)
        trace._records, trace._traced_from = records, Records()
        return trace

    def _under(self, stage: int) -> "Trace":
        """Returns those of the records at steps that another action was computed from."""
        records = self._records.at(*self._opened.dataflow(stage).steps)
        return Trace(self._opened, stage, records, self.exact)

    def _along(self, steps: set[int], forward: bool) -> "Trace":
        with self._opened.asking(self._stage) as dataflow:
            records, exact = dataflow.follow(self._records, steps, forward)
        trace = self._to(records)
        trace.exact, trace._as_read = self.exact and exact, False
        if not forward:
            trace._traced_from = self._traced_from or self._records.at(dataflow.step)
        return trace

    def _ending(self) -> Iterator[str]:
        """Says where records that reach no output were dropped."""
        addresses, steps = self._opened.addresses, self._dataflow.steps
        for step in sorted(addresses.shown & steps, reverse=True) if self else ():
            if self._along({step}, forward=True):
                later = sorted(addresses.neighbours(step, forward=True) & steps)
                yield from (f"Dropped at {addresses.label(each)}." for each in later)
                return

    def _step(self, forward: bool) -> "Trace":
        steps = set[int]()
        for step in self._records.steps:
            near = self._opened.addresses.neighbours(step, forward)
            steps |= near & self._dataflow.steps or {step}
        return self._along(steps, forward)

    def _replay(self, keep: bool) -> Table:
        if keep and not self._records:
            raise Refusal("There is no record to replay the job on.")
        how = f"{'from' if keep else 'without'} {counted(len(self), 'record')}"
        table = rerun(self._opened, self._stage, Intervention(self._records, keep), how)
        if not (keep and self._traced_from):
            return table
        made = set(map(show, table.values()))
        given = map(show, self._to(self._traced_from.slice(0, COMPARED)).values())
        differences = [
            f"This differs from the run, which gave {each}. The job may depend on records outside "
            "this trace, on their order or partitions, or on chance."
            for each in given
            if each not in made
        ]
        return dataclasses.replace(table, notes=[*table.notes, *differences[:1]])

    def _notes(self) -> list[str]:
        caveats = self._dataflow.caveats if self._records else []
        return [*[COARSE] * (not self.exact), *self._remarks, *caveats]


def rerun(opened: Opened, stage: int, change: Intervention, how: str) -> Table:
    """Returns the stage's outputs under the change. `how` ends the table's title."""
    with opened.asking(stage) as dataflow:
        made = dataflow.rerun(change)
    counts = Counter[tuple[int, str]]()
    messages = {}
    for crash in made.crashes:
        cause = crash.step, crash.error
        counts[cause] += crash.count
        messages[cause] = crash.records[0].message
    notes = [
        f"Left out: {counted(count, 'record')} that crashed at {opened.addresses.place(step)} "
        f"({error}: {messages[step, error]}){' in your new function' * (step in change.functions)}."
        for (step, error), count in counts.items()
    ]
    title = f"{counted(len(made.outputs), 'output')} {how}"
    return table_of(("#", "record"), enumerate(made.outputs), title, notes)
