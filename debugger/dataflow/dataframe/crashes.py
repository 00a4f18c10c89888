"""Finds the rows that crash a DataFrame job. Spark stops at the first, and does not say which."""

import contextlib
import dataclasses
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pyspark.sql import DataFrame

from ....analyzer.display import cut
from ....analyzer.errors import Refusal
from ....analyzer.findings import Finding, Input
from ....analyzer.search.records import Records, Ref
from ....analyzer.verdict import Evidence
from ....runner.dataframe.catalyst.replay import Replay, Rows
from ....runner.dataframe.catalyst.session import Java
from ....runner.dataframe.catalyst.tagging import Spot, Tagged
from ....runner.dataframe.complaints import SparkError, complaint_of
from ....runner.dataframe.run import Build, FrameRun
from ....runner.dataframe.sources import Source, numbers_of
from ....runner.dataframe.terms import Complaint
from ....runner.dataframe.udfs import Raised
from ....runner.effects.guard import vetted
from ....runner.stages.stage import TaskCrash
from ...diagnosis.crashes import CAUSES, NEARLY_ALL, RECORDS, crash_finding, explain_crash
from ...diagnosis.failures import Crashing, cause_of
from ...diagnosis.inquiry import Case, Inquiry
from ...diagnosis.isolate import list_inputs
from ..opening import chained, frames_of
from ..protocol import Dataflow
from .flow import Found, FrameDataflow, Uncomputable
from .raisers import raiser
from .trees import Tree
from .trial import as_crash

COUNTED = 100_000  # failing rows of one expression
ROUNDS = 4  # expressions that are looked for, each without the rows that crashed before
UNREADABLE = "FAILED_READ_FILE"
UNREAD = "Spark could not read the file, so no one row is to blame."
UNREPRODUCED = "No row was found that makes a replay fail as the run did."
LATENT = "The run did not crash, as its action left some rows or columns uncomputed."
GUARDED = (
    "Spark calls a udf on every row, even one that a `when` or a CASE around it turns away. "
    "The check belongs inside the function."
)


@dataclass
class Cause:
    dataflow: FrameDataflow  # ends at the step that raises
    crash: TaskCrash
    rows: Records
    complaint: Complaint | None
    passes: Callable[[Ref], bool]  # whether an input gets through that step beside other rows


def explain_frame_crashes(inquiry: Inquiry, crashes: list[TaskCrash]) -> None:
    seen = set()
    for crash in crashes:
        frames = frames_of(inquiry.run, crash.step, crash.stage)
        key = crash.error, tuple(map(str, crash.frames)) or frames.recording.complaints[crash.stage]
        if key not in seen:
            seen.add(key)
            with inquiry.timed("inputs"):
                _Hunt(inquiry, frames, crash, frames.recording.complaints[crash.stage]).run()


def explain_latent_crash(inquiry: Inquiry, refusal: Refusal) -> None:
    """Raises the refusal, unless it is of rows that crash when the whole frame is computed."""
    if not (isinstance(refusal, Uncomputable) and (complaint := refusal.complaint)):
        raise refusal
    dataflow, findings = refusal.dataflow, inquiry.report.findings
    raised = Raised(complaint.error, [], complaint.message)
    _Hunt(inquiry, dataflow.run, as_crash(raised, dataflow.step, 1), complaint).run()
    for finding in findings:
        finding.notes.append(LATENT)


class _Hunt:
    def __init__(
        self, inquiry: Inquiry, frames: FrameRun, crash: TaskCrash, complaint: Complaint
    ) -> None:
        self.inquiry, self.frames, self.crash, self.complaint = inquiry, frames, crash, complaint
        self.job = FrameDataflow(frames, frames.recording.term_of(crash.step))
        self._set_aside = Records()  # inputs without which nothing that was found crashes

    def run(self) -> None:
        if "MALFORMED_RECORD" in self.complaint.error and self._report_malformed():
            return
        if self.complaint.error == UNREADABLE:
            files = ((each, url) for each in self.job.sources.values() for url in each.origin.files)
            named = (source.step for source, url in files if url in self.complaint.message)
            self._report_unreadable(next(named, self.crash.step))
            return
        try:
            self._search()
        except SparkError:  # Spark 3.5 has no name for the error of a file that it cannot read
            if not (source := next(filter(_is_unreadable, self.job.sources.values()), None)):
                raise
            self._report_unreadable(source.step)

    def _search(self) -> None:
        causes: list[Cause] = []
        with self.inquiry.budget.attempt():
            for found in self._rounds():
                causes += found
        for cause in sorted(causes, key=lambda each: -len(each.rows))[:CAUSES]:
            self._report(cause)
        if causes and self.inquiry.budget.cut_short:
            self.inquiry.report.unchecked.append(
                f"The search for more rows that crash stopped because {self.inquiry.budget.reason}."
            )
        if not causes:
            self._report_unplaced()

    def _rounds(self) -> Iterator[list[Cause]]:
        build, complaint = self.frames.whole, self.complaint
        for _ in range(ROUNDS):
            yield (causes := self._first_causes(build, complaint))
            for cause in causes:
                inputs, sources = cause.dataflow.trace(cause.rows).inputs, cause.dataflow.inputs()
                largest = max(inputs.steps, key=lambda s: len(sources.at(s)), default=0)
                self._set_aside |= inputs.at(largest)
            if not causes or sum(len(each.rows) for each in causes) >= COUNTED:
                return
            self.inquiry.budget.check()
            build = Build(self.frames, without=self._set_aside)
            if not (later := self._complaint_of(build)):
                return
            complaint = later

    def _complaint_of(self, build: Build) -> Complaint | None:
        """Only if another expression could raise is the job worth another run."""
        replay = build.replay(self.job.term)
        if sum(len(list(self._tests(build, replay, spot))) for spot in replay.tagger.spots) < 2:
            return None
        try:
            _compute(build.rebuilder[self.job.term])
        except SparkError as error:
            return complaint_of(error)
        return None

    def _first_causes(self, build: Build, complaint: Complaint) -> list[Cause]:
        replay = build.replay(self.job.term)
        for spot in replay.tagger.spots:
            for in_python, rows, verdict in self._tests(build, replay, spot):
                if in_python != bool(complaint.frames):
                    continue
                self.inquiry.budget.check()
                with contextlib.suppress(*SparkError):  # a row that the job filters out raised
                    failing = replay.catalyst.make("IsNotNull", verdict)
                    found = replay.query(rows, [verdict], failing, COUNTED)
                    passes = functools.partial(_passes, replay, rows, verdict)
                    if causes := list(self._confirmed(replay, found, complaint, passes)):
                        return causes
        return []

    def _tests(self, build: Build, replay: Replay, spot: Spot) -> Iterator[tuple[bool, Java, Java]]:
        """Whether it is of a udf, some rows, and what says for each how it fails, if it does."""
        catalyst, tagger = replay.catalyst, replay.tagger
        if spot.merged is None:
            for term, call in build.udfs(spot.expressions):
                yield True, spot.rows, build.trap(term, call)
        if attempt := tagger.attempt(spot):
            yield False, attempt[0], catalyst.text(attempt[1])

    def _confirmed(
        self, replay: Replay, rows: Rows, complaint: Complaint, passes: Callable[[Ref], bool]
    ) -> Iterator[Cause]:
        """Spark may never compute an expression for a row that it can filter out first."""
        groups: dict[str, list[int]] = defaultdict(list)
        rows = rows[rows.tags[:, 0].argsort(kind="stable")] if rows.owners else rows
        for position, (verdict,) in enumerate(rows.listed()):
            groups[verdict.partition("\t")[0]].append(position)
        for positions in list(groups.values())[:CAUSES]:
            found = Found(replay, rows[positions])
            inputs = self.job.trace(self.job.name(found).slice(0, 1)).inputs
            if not (dataflow := self._crashing(inputs)):
                continue
            crash = dataflow.trial(inputs).crashes[0]
            is_known = crash.error == complaint.error
            if is_known or self._crashes_the_job(inputs):
                own = dataflow.trial(inputs).complaint or (complaint if is_known else None)
                yield Cause(dataflow, crash, dataflow.name(found), own, passes)

    def _crashing(self, inputs: Records) -> FrameDataflow | None:
        """The job up to the first step that raises on these inputs."""
        recording = self.frames.recording
        for term in recording.frames_upto(self.job.term):
            if term.id not in recording.origins:
                dataflow = FrameDataflow(self.frames, term.id, expects_crash=True)
                if dataflow.trial(inputs).crashes:
                    return dataflow
        return None

    def _crashes_the_job(self, inputs: Records) -> bool:
        others = self.job.inputs() - self.job.inputs().at(*inputs.steps)
        return bool(self.job.trial(inputs | others.slice(0, COUNTED)).crashes)

    def _report(self, cause: Cause) -> None:
        crash = dataclasses.replace(cause.crash, count=len(cause.rows))
        finding = crash_finding(self.inquiry.run.record, [crash])
        dataflow, starts = (
            chained(cause.dataflow),
            [Records.of(r) for r in cause.rows.slice(0, RECORDS)],
        )
        is_general = len(cause.rows) >= max(3, NEARLY_ALL * min(len(dataflow.inputs()), COUNTED))
        failure = Crashing(cause_of(crash))
        cause.dataflow.crashing = self._set_aside
        case = explain_crash(self.inquiry, dataflow, failure, starts, finding, is_general)
        if len(cause.rows) >= COUNTED:
            finding.notes.append(f"No more than {COUNTED:,} crashing rows are counted.")
        _excuse_partners(case, cause.passes)
        self._name_raiser(case, cause.dataflow, cause.complaint or self.complaint)
        self.inquiry.add(case)

    def _name_raiser(self, case: Case, dataflow: FrameDataflow, complaint: Complaint) -> None:
        finding, own = case.finding, case.inputs.at(*dataflow.sources)
        if not (case.reproduced and own == case.inputs):
            return
        trial = dataflow.trial(own)
        if not finding.frames:
            found = raiser(dataflow.columns(self.inquiry.program), trial, complaint)
            finding.operations = [found] if found else finding.operations
        elif _is_guarded(dataflow):
            finding.notes.append(GUARDED)

    def _report_unplaced(self) -> None:
        """Any row may be the one, so the search begins with all of them."""
        crash = dataclasses.replace(
            self.crash, frames=self.complaint.user_frames(self.frames.record.sources)
        )
        finding = crash_finding(self.inquiry.run.record, [crash])
        dataflow: Dataflow = chained(self.job)
        everything = self.job.everything()
        case = explain_crash(
            self.inquiry, dataflow, Crashing(cause_of(crash)), [everything], finding
        )
        finding.exact = False
        if not case.reproduced:
            finding.inputs = []
            finding.notes = [UNREPRODUCED]
            if self.inquiry.budget.cut_short or self.inquiry.budget.spent:
                finding.notes = [
                    f"The search for the row stopped because {self.inquiry.budget.reason}."
                ]
        self.job.crashing = case.culprits
        self._name_raiser(case, self.job, self.complaint)
        self.inquiry.add(case)

    def _report_unreadable(self, step: int) -> None:
        """No row is to blame, and no replay could read the file either."""
        crash = dataclasses.replace(self.crash, step=step)
        finding = crash_finding(self.inquiry.run.record, [crash])
        finding.notes = [UNREAD]
        self.inquiry.observe(finding, Evidence.UNREADABLE_INPUT)
        self.inquiry.report.findings.append(finding)

    def _report_malformed(self) -> bool:
        """A reader in FAILFAST mode. Reading the rows in another mode has shown which they are."""
        record = self.inquiry.run.record
        for source in self.job.sources.values():
            if source.is_strict and source.malformed:
                crash = dataclasses.replace(
                    self.crash, step=source.step, count=len(source.malformed)
                )
                finding: Finding = crash_finding(record, [crash])
                shown: list[Input] = [*source.describe(source.malformed.slice(0, RECORDS)).values()]
                finding.inputs = [
                    dataclasses.replace(each, text=cut(each.text, 10_000)) for each in shown
                ]
                finding.traced = len(source.malformed)
                self.inquiry.observe(finding, Evidence.UNREADABLE_INPUT)
                self.inquiry.report.findings.append(finding)
                return True
        return False


def _is_unreadable(source: Source) -> bool:
    try:
        _compute(source.numbered)
    except SparkError:
        return True
    return False


def _passes(replay: Replay, rows: Tagged, verdict: Java, ref: Ref) -> bool:
    catalyst, number = replay.catalyst, numbers_of(Records.of(ref)).tolist()
    for tag in (each for each in rows.tags if each.owner == ref[0]):
        tests = catalyst.among(tag.column, number), catalyst.make("IsNull", verdict)
        with contextlib.suppress(*SparkError):
            return bool(replay.query(rows, (), catalyst.make("And", *tests), limit=1))
    return False


def _excuse_partners(case: Case, passes: Callable[[Ref], bool]) -> None:
    """Of joined rows that crash, one that does not crash with its other partners is a witness."""
    if len(case.culprits) == len(case.culprits.steps) > 1:
        case.culprits = Records.of(*itertools.filterfalse(passes, case.culprits)) or case.culprits
        list_inputs(case)


def _is_guarded(dataflow: FrameDataflow) -> bool:
    """Whether its last step has a udf in a branch."""
    replay = dataflow.replay
    for spot in replay.tagger.spots[-2:]:
        holders = (each for each in spot.expressions if replay.catalyst.holds(each, "PYTHON_UDF"))
        for tree in (part for each in holders for part in Tree(each).within()):
            branches = tree.operands[1:] if tree.kind in ("CaseWhen", "If") else []
            if any(replay.catalyst.holds(each.java, "PYTHON_UDF") for each in branches):
                return True
    return False


def _compute(frame: DataFrame) -> None:
    """Evaluates every column of every row, and keeps nothing."""
    with vetted():
        frame.write.format("noop").mode("append").save()
