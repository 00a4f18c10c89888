"""Stored runs."""

import contextlib
import dataclasses
import os
from typing import TYPE_CHECKING

from ...analyzer.cells import Line
from ...analyzer.errors import Refusal
from ...analyzer.findings import Input, StepSummary
from ...analyzer.oracles.expected import TOLERANCE
from ...analyzer.oracles.oracles import Guards, Oracles
from ...analyzer.search.records import Records
from ...analyzer.steps import Split
from ...runner.process.lock import PROCESS
from ...runner.store.folder import RunFolder
from ...runner.store.store import DEFAULT_LOCATION, Store
from ..dataflow.addresses import At
from ..dataflow.interactive import Interactive
from ..dataflow.opening import count_rows
from ..options import Options
from ..summary import outline
from .actions import Action, actions_of, judging
from .answering import choose
from .breakpoint import Breakpoint
from .opened import Opened
from .reach import has_several_tables, reached
from .slowest import slowest
from .stages import StageProgress, stages_of
from .table import ShownAsTable, Table, table_of
from .trace import Trace

if TYPE_CHECKING:
    from .diagnosis import Findings

Path = str | os.PathLike[str]


def open(id: str | None = None, *, store: Path = DEFAULT_LOCATION) -> "Run":
    """Returns the stored run whose id starts with `id`, or else the latest."""
    with PROCESS:
        return Run(Store(store).open(id))


def runs(store: Path = DEFAULT_LOCATION) -> list["Run"]:
    """Returns the stored runs, oldest first."""
    with PROCESS:
        return [Run(folder) for folder in Store(store).runs()]


class Run(ShownAsTable):
    """A run that has ended, well or not."""

    def __init__(self, folder: RunFolder, workers: int | None = None) -> None:
        self._opened = Opened(folder, workers)
        self.id = folder.id
        self.status = folder.record.status  # the script's exit status
        self.started, self.seconds = folder.record.started, folder.record.seconds

    def __enter__(self) -> "Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Ends the workers that computed records again. They start anew if they are needed."""
        with PROCESS:
            self._opened.close()

    @property
    def command(self) -> list[str]:
        """The script and its arguments."""
        return self._opened.record.command

    @property
    def steps(self) -> list[StepSummary]:
        return outline(self._opened.folder).steps

    @property
    def sources(self) -> dict[str, str]:
        """The script and its modules as they were, by their path from the script's folder."""
        return outline(self._opened.folder).sources

    def progress(self) -> list[StageProgress]:
        return stages_of(self._opened.record)

    @property
    def actions(self) -> list[Action]:
        """The actions that finished, in order."""
        return actions_of(self._opened.record)

    def outputs(self, at: Line | Action | None = None) -> Trace:
        """Returns the outputs of an action or its line, or else of the one that `debug` judges."""
        opened = self._opened
        action = opened.record.actions[at.index] if isinstance(at, Action) else opened.action(at)
        if not action.finished:
            raise Refusal(
                f"The {action.call.method} at line {action.call.line} crashed, so it has no "
                "outputs. Start from the crashed records, or from a step."
            )
        return Trace._whole(self._opened, action.stage, action.step)

    def records(self, at: At) -> Trace:
        """Returns all the records of a step."""
        return self.breakpoint(at).records

    def breakpoint(self, at: At) -> Breakpoint:
        return Breakpoint(self._opened, *self._opened.locate(at))

    def line(self, file: Path, number: int) -> Trace:
        """Returns a line of an input file, counted from 1."""
        opened, named = self._opened, self._named_file(os.fspath(file))
        stage, _ = opened.stage_with([step for step, _ in named])
        with opened.asking(stage) as dataflow:
            own = ((step, each) for (step, _), each in named.items() if step in dataflow.steps)
            found = Records().union(*(dataflow.line(step, each, number) for step, each in own))
        if not found:
            raise Refusal(f"The job read no line {number} of {os.fspath(file)}.")
        return Trace(opened, stage, found)

    def reached(self, file: Path, number: int) -> Table:
        """Returns the rows that an input line went into, in each table of the job's pipeline."""
        self.line(file, number)  # which refuses a line that was not read
        return reached(self._opened, next(iter(self._named_file(os.fspath(file)).values())), number)

    @property
    def is_pipeline(self) -> bool:
        """Whether it writes several tables, or shares a table with another stored run."""
        return has_several_tables(self._opened)

    def _named_file(self, name: str) -> dict[tuple[int, str], Split]:
        """Returns the one input file of that name, by each step that read it and its URL."""
        opened = self._opened
        readings = (opened.dataflow(each.stage).readings for each in opened.record.actions)
        sources = {step: reading for each in readings for step, reading in each.items()}
        splits = {
            (step, each.url): each for step in sorted(sources) for each in sources[step].files
        }
        named = {node: each for node, each in splits.items() if name in (each.name, each.url)} or {
            node: each
            for node, each in splits.items()
            if each.url == os.path.abspath(name) or each.url.endswith(f"/{name}")
        }
        if len({each.url for each in named.values()}) != 1:
            names = list(dict.fromkeys(each.name for each in (named or splits).values()))
            raise Refusal(
                f"The job read {'several files' if named else 'no file'} named {name}. "
                f"It read {', '.join(names[:10]) or 'no text file'}."
            )
        return named

    def crashed(self) -> Trace:
        """Returns the records that made a function raise, as they entered it.

        Spark does not say which rows crash a DataFrame, so those are the report's input lines.
        """
        from ..skipped import crashed_records

        opened = self._opened
        stages = crashed_records(opened.folder)
        records = Records().union(*stages.values())
        if records:
            stage, _ = opened.stage_with([opened.record.stages[max(stages)].root])
            return Trace(opened, stage, records.at(*opened.dataflow(stage).steps))
        if not opened.record.crashes:
            return Trace(opened, 0, records)
        findings = [each for each in self.report().findings if each.kind == "crash"]
        culprits = [each for found in findings for each in found.inputs if each.role == "culprit"]
        with opened.asking(stage := opened.record.crashes[-1].stage) as dataflow:
            records = Records().union(*(self._named(dataflow, each) for each in culprits))
        trace = Trace(opened, stage, records.at(*dataflow.steps))
        if len(trace) < (count := sum(each.count for each in findings)):
            trace._remarks = [f"The report names {len(trace):,} of the {count:,} rows that crash."]
        return trace

    def counts(self) -> Table:
        """Counts the records at each step. Spark counts a DataFrame's once, when first asked."""
        folder = self._opened.folder
        with PROCESS:
            if count_rows(self._opened.run):
                folder.save_record(self._opened.record)
                if report := folder.findings:
                    folder.save_findings(dataclasses.replace(report, steps=self.steps))
        return self._table()

    def slowest(self, at: At) -> Table:
        """Returns the records that a step took longest over, if the run was asked to time it."""
        return slowest(self._opened, at)

    def report(self, number: int | None = None) -> "Findings":
        """Returns that diagnosis or the latest, or else the run's steps and its crashes."""
        from .diagnosis import Findings, describe

        if number is None:
            return describe(self._opened)
        return Findings(**vars(self._opened.folder.diagnosis(number)))

    def reports(self) -> list["Findings"]:
        """Returns every diagnosis of the run, the latest last."""
        from .diagnosis import Findings

        return [Findings(**vars(each)) for each in self._opened.folder.diagnoses()]

    def answer(self, answer: int, finding: int = 0, number: int | None = None) -> "Findings":
        """Answers a finding's question, and so makes that answer's edit its repair."""
        report = self.report(number)
        choose(report, finding, answer)
        with PROCESS:
            self._opened.folder.save_findings(report)
        return report

    def debug(
        self,
        test: Guards = (),
        *,
        wrong: Guards = (),
        expected: Path | None = None,
        tolerance: float = TOLERANCE,
        missing: Guards = (),
        column: str | int | None = None,
        at: Line | Action | None = None,
        budget: float | None = None,
    ) -> "Findings":
        """Finds the input lines, the operation and a repair, as `bigdebug debug` does."""
        from .diagnosis import diagnose

        file = None if expected is None else os.fspath(expected)
        with PROCESS:
            given = Oracles.parse(test, wrong, file, missing, tolerance, prefix="")
        name = None if column is None else str(column)
        chosen = (
            judging(self._opened.record, at.index) if isinstance(at, Action) else Options(at=at)
        )
        return diagnose(
            self._opened, given, dataclasses.replace(chosen, column=name, budget=budget)
        )

    def _named(self, dataflow: Interactive, line: Input) -> Records:
        """Returns the record of a report's input. A source without files has its call's name."""
        record = self._opened.record
        for step in dataflow.readings:
            if record.steps[step].call.method == line.source:
                row = dataflow.records(step).slice(line.line - 1, line.line)
                with self._opened.calling():
                    if [each.text for each in dataflow.describe(row).values()] == [line.text]:
                        return row
        with contextlib.suppress(Refusal):
            return self.line(line.source, line.line)._records
        return Records()

    def _table(self) -> Table:
        report = outline(self._opened.folder)
        rows = [
            (f"{s.file}:{s.line}", s.name, s.method, "" if s.records is None else f"{s.records:,}")
            for s in report.steps
        ]
        title = f"run {self.id}: {' '.join(report.command)}, exit status {self.status}"
        return table_of(("at", "variable", "step", "records"), rows, title, report.notes)
