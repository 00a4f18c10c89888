"""Stored runs."""

import contextlib
import os
from typing import TYPE_CHECKING

from ...analyzer.errors import Refusal
from ...analyzer.findings import Input, StepSummary
from ...analyzer.oracles.expected import TOLERANCE
from ...analyzer.search.records import Records
from ...runner.script import PROCESS
from ...runner.store.folder import RunFolder
from ...runner.store.store import DEFAULT_LOCATION, Store
from ..addresses import At
from ..dataflow.opening import is_frame
from ..options import Options
from ..summary import command_of, outline
from .breakpoint import Breakpoint
from .flows.flow import Flow
from .flows.frames import count_frames
from .opened import Opened
from .slowest import slowest
from .stages import StageProgress, stages_of
from .table import Table
from .trace import Trace

if TYPE_CHECKING:
    from .diagnosis import Findings, Guards

Path = str | os.PathLike[str]


def open(id: str | None = None, *, store: Path = DEFAULT_LOCATION) -> "Run":
    """The stored run whose id starts so, or else the latest."""
    with PROCESS:
        return Run(Store(store).open(id))


def runs(store: Path = DEFAULT_LOCATION) -> list["Run"]:
    """The stored runs, oldest first."""
    with PROCESS:
        return [Run(folder) for folder in Store(store).runs()]


class Run:
    """A run that has ended, well or not."""

    def __init__(self, folder: RunFolder, workers: int | None = None) -> None:
        self._opened = Opened(folder, workers)
        self.id = folder.id
        self.status = folder.record.status  # the script's exit status
        self.started, self.seconds = folder.record.started, folder.record.seconds

    def __repr__(self) -> str:
        return str(self._table())

    def _repr_html_(self) -> str:
        return self._table()._repr_html_()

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
        return command_of(self._opened.record)

    @property
    def steps(self) -> list[StepSummary]:
        return outline(self._opened.folder).steps

    @property
    def sources(self) -> dict[str, str]:
        """The script and its modules as they were, by their path from the script's folder."""
        return outline(self._opened.folder).sources

    def progress(self) -> list[StageProgress]:
        return stages_of(self._opened.record)

    def outputs(self, at: int | None = None) -> Trace:
        """Those of the action at that line, or else of the one that `debug` would judge."""
        action = self._opened.action(at)
        if not action.finished:
            raise Refusal(
                f"The {action.call.method} at line {action.call.line} crashed, so it has no "
                "outputs. Start from the crashed records, or from a step."
            )
        return Trace._whole(self._opened, action.stage, action.step)

    def records(self, at: At) -> Trace:
        """All the records of a step."""
        return self.breakpoint(at).records

    def breakpoint(self, at: At) -> Breakpoint:
        return Breakpoint(self._opened, *self._opened.locate(at))

    def line(self, file: Path, number: int) -> Trace:
        """A line of an input file, counted from 1."""
        opened, name = self._opened, os.fspath(file)
        splits = {(step.id, each.url): each for step in opened.record.steps for each in step.splits}
        for term, step in opened.recording.steps.items():
            if (origin := opened.recording.origins.get(term)) and step < len(opened.record.steps):
                splits |= {(step, each.url): each for each in origin.files.values()}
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
        stage, _ = opened.stage_with([step for step, _ in named])
        flow = opened.flow(stage)
        lines = (flow.line(at, each, number) for (at, _), each in named.items() if at in flow.steps)
        found = Records().union(*lines)
        if not found:
            raise Refusal(f"The job read no line {number} of {name}.")
        return Trace(opened, stage, found)

    def crashed(self) -> Trace:
        """The records that made a function raise, as they entered it.

        Spark does not say which rows crash a DataFrame, so those are the report's input lines.
        """
        from ..skipped import crashed_records

        opened = self._opened
        stages = crashed_records(opened.folder)
        records = Records().union(*stages.values())
        if records:
            stage, _ = opened.stage_with([opened.record.stages[max(stages)].root])
            return Trace(opened, stage, records.at(*opened.flow(stage).steps))
        if not (crashes := [c for c in opened.record.crashes if is_frame(opened.record, c.step)]):
            return Trace(opened, 0, records)
        findings = [each for each in self.report().findings if each.kind == "crash"]
        culprits = [each for found in findings for each in found.inputs if each.role == "culprit"]
        flow = opened.flow(stage := crashes[-1].stage)
        records = Records().union(*(self._named(flow, each) for each in culprits))
        trace = Trace(opened, stage, records.at(*flow.steps))
        if len(trace) < (count := sum(each.count for each in findings)):
            trace._remarks = [f"The report names {len(trace):,} of the {count:,} rows that crash."]
        return trace

    def counts(self) -> Table:
        """The records at each step. Spark counts those of DataFrames once, when first asked."""
        count_frames(self._opened)
        return self._table()

    def slowest(self, at: At) -> Table:
        """The records that a step took longest over, if the run was asked to time it."""
        return slowest(self._opened, at)

    def report(self) -> "Findings":
        """The findings stored with it, or else its steps and its crashes."""
        from .diagnosis import describe

        return describe(self._opened)

    def debug(
        self,
        test: "Guards" = (),
        *,
        wrong: "Guards" = (),
        expected: Path | None = None,
        tolerance: float = TOLERANCE,
        missing: "Guards" = (),
        at: int | None = None,
        budget: float = 60.0,
    ) -> "Findings":
        """As `bigdebug debug`: the input lines, the operation and a repair."""
        from .diagnosis import diagnose, oracles

        file = None if expected is None else os.fspath(expected)
        with PROCESS:
            given = oracles(test, wrong, file, missing, tolerance)
        return diagnose(self._opened, given, Options(at=at, budget=budget))

    def _named(self, flow: Flow, line: Input) -> Records:
        """A source that reads no file goes by the name of its call."""
        record = self._opened.record
        for step in (each for each in flow.sources if is_frame(record, each)):
            if record.steps[step].call.method == line.source:
                row = flow.all_at(step).slice(line.line - 1, line.line)
                if [each.text for each in flow.lines(row).values()] == [line.text]:
                    return row
        with contextlib.suppress(Refusal):
            return self.line(line.source, line.line)._records
        return Records()

    def _table(self) -> Table:
        report, record = outline(self._opened.folder), self._opened.record
        frames = {step.call.id for step in record.steps if is_frame(record, step.id)}

        def count(step: StepSummary) -> str:
            return "" if step.records is None and step.step in frames else f"{step.records or 0:,}"

        rows = [
            (f"{each.file}:{each.line}", each.name, each.method, count(each))
            for each in report.steps
        ]
        title = f"run {self.id}: {' '.join(report.command)}, exit status {self.status}"
        return Table(
            ("at", "variable", "step", "records"), list(rows), len(rows), title, report.notes
        )
