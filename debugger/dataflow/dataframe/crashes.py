"""Finds the rows that crash a DataFrame job. Spark stops at the first, and does not say which."""

import contextlib
import dataclasses
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from pyspark.sql import DataFrame

from ....analyzer.findings import Operation
from ....analyzer.search.budget import Budget
from ....analyzer.search.records import Records
from ....runner.dataframe.catalyst.calls import has_udf_in_branch
from ....runner.dataframe.catalyst.errors import SparkError, query_error_of
from ....runner.dataframe.catalyst.raising import RaiseTest, raise_tests
from ....runner.dataframe.catalyst.replay import Replay
from ....runner.dataframe.run import Build
from ....runner.dataframe.sources import FrameSource
from ....runner.dataframe.terms import QueryError
from ....runner.dataframe.udfs import Raised
from ....runner.effects.guard import vetted
from ....runner.stages.stage import TaskCrash
from ..protocol import TRACED_CRASHES, CrashGroup, Dataflow
from .flow import Found, FrameDataflow
from .trial import as_crash

if TYPE_CHECKING:
    from ....rewriter.program import Program

COUNTED = 100_000  # failing rows of one expression
CAUSES = 20
ROUNDS = 4  # expressions that are looked for, each without the rows that crashed before
UNREADABLE = "FAILED_READ_FILE"
UNREAD = "Spark could not read the file, so no one row is to blame."
UNSEEN = (
    "It was raised inside a frame that a library made, such as a model's output. Its steps "
    "are not recorded, so neither the row nor the operation is known."
)
GUARDED = (
    "Spark calls a udf on every row, even one that a `when` or a CASE around it turns away. "
    "The check belongs inside the function."
)


class _Failing(NamedTuple):
    """Rows that raise for one cause, as a test of an expression found them."""

    last: FrameDataflow  # ends at the step that raises
    rows: Records
    crash: TaskCrash
    complaint: QueryError
    test: RaiseTest


class CrashSearch:
    def __init__(
        self,
        job: FrameDataflow,
        complaint: QueryError,
        budget: Budget,
        compose: Callable[[FrameDataflow], Dataflow],
    ) -> None:
        """Takes what Spark said of the job. `compose` adds the RDDs that a frame is made from."""
        self._job, self._complaint, self._budget, self._compose = job, complaint, budget, compose
        frames = complaint.user_frames(job.run.record.sources)
        self._crash = as_crash(Raised(complaint.error, frames, complaint.message), job.step)
        self._set_aside = Records()  # inputs without which nothing that was found crashes

    def run(self) -> list[CrashGroup]:
        """Returns the rows by cause, the commonest first."""
        sources, complaint = self._job.sources.values(), self._complaint
        if "MALFORMED_RECORD" in complaint.error:
            for source in (each for each in sources if each.is_strict and each.malformed):
                return [self._malformed(source)]
        if complaint.error == UNREADABLE:
            files = ((each, url) for each in sources for url in each.origin.files)
            named = (source.step for source, url in files if url in complaint.message)
            return [self._unreadable(next(named, self._job.step))]
        # Spark 3.5 has no name for the error of a file that it cannot read.
        try:
            found = self._search()
        except SparkError:
            if not any(map(_is_unreadable, sources)):
                raise
            found = []
        if not found and (unreadable := next(filter(_is_unreadable, sources), None)):
            recording = self._job.run.recording
            if not recording.terms[recording.term_of(unreadable.step)].arguments:
                return [CrashGroup(self._crash, notes=[UNSEEN], is_located=False)]
            return [self._unreadable(unreadable.step)]
        return list(map(self._located, found[:CAUSES])) or [self._unlocated()]

    def _search(self) -> list[_Failing]:
        groups: list[_Failing] = []
        with self._budget.attempt():
            for found in self._rounds():
                groups += found
        return sorted(groups, key=lambda each: -len(each.rows))

    def _rounds(self) -> Iterator[list[_Failing]]:
        build, complaint = self._job.run.whole, self._complaint
        for _ in range(ROUNDS):
            yield (groups := self._first_groups(build, complaint))
            for group in groups:
                inputs, sources = group.last.trace(group.rows).inputs, group.last.inputs()
                largest = max(inputs.steps, key=lambda s: len(sources.at(s)), default=0)
                self._set_aside |= inputs.at(largest)
            if not groups or sum(len(each.rows) for each in groups) >= COUNTED:
                return
            self._budget.check()
            build = Build(self._job.run, without=self._set_aside)
            if not (later := self._complaint_of(build)):
                return
            complaint = later

    def _complaint_of(self, build: Build) -> QueryError | None:
        """Only if another expression could raise is the job worth another run."""
        if len(list(raise_tests(build.replay(self._job.term), build.udfs))) < 2:
            return None
        try:
            _compute(build.rebuilder[self._job.term])
        except SparkError as error:
            return query_error_of(error)
        return None

    def _first_groups(self, build: Build, complaint: QueryError) -> list[_Failing]:
        replay = build.replay(self._job.term)
        for test in raise_tests(replay, build.udfs):
            if test.is_udf == bool(complaint.frames):
                self._budget.check()
                with contextlib.suppress(*SparkError):  # a row that the job filters out raised
                    if groups := list(self._confirmed(replay, test, complaint)):
                        return groups
        return []

    def _confirmed(
        self, replay: Replay, test: RaiseTest, complaint: QueryError
    ) -> Iterator[_Failing]:
        """Spark may never compute an expression for a row that it can filter out first."""
        rows = test.failing(COUNTED)
        rows = rows[rows.tags[:, 0].argsort(kind="stable")] if rows.owners else rows
        causes: dict[str, list[int]] = defaultdict(list)
        for position, (error,) in enumerate(rows.listed()):
            causes[error.partition("\t")[0]].append(position)
        for positions in list(causes.values())[:CAUSES]:
            found = Found(replay, rows[positions])
            inputs = self._job.trace(self._job.name(found).slice(0, 1)).inputs
            if not (last := self._until_crash(inputs)):
                continue
            trial = last.trial(inputs)
            is_known = trial.crashes[0].error == complaint.error
            if is_known or self._crashes_the_job(inputs):
                own = trial.complaint or (complaint if is_known else self._complaint)
                yield _Failing(last, last.name(found), trial.crashes[0], own, test)

    def _until_crash(self, inputs: Records) -> FrameDataflow | None:
        """Returns the job up to the first step that raises on these inputs."""
        recording = self._job.run.recording
        terms = (each.id for each in recording.frames_upto(self._job.term))
        jobs = (self._job.until_crash(term) for term in terms if term not in recording.origins)
        return next((each for each in jobs if each.trial(inputs).crashes), None)

    def _crashes_the_job(self, inputs: Records) -> bool:
        others = self._job.inputs() - self._job.inputs().at(*inputs.steps)
        return bool(self._job.trial(inputs | others.slice(0, COUNTED)).crashes)

    def _located(self, failing: _Failing) -> CrashGroup:
        last, count, budget = failing.last, len(failing.rows), self._budget
        last.trials.crashing = self._set_aside
        capped = [f"No more than {COUNTED:,} crashing rows are counted."] * (count >= COUNTED)
        stopped = f"The search for more rows that crash stopped because {budget.reason}."
        return CrashGroup(
            dataclasses.replace(failing.crash, count=count),
            self._compose(last),
            starts=[Records.of(ref) for ref in failing.rows.slice(0, TRACED_CRASHES)],
            share=count / max(min(len(last.inputs()), COUNTED), 1),
            notes=capped + _advice(last, failing.crash),
            unchecked=[stopped] * budget.cut_short,
            passes=failing.test.passes,
            raiser=functools.partial(_raiser, last, failing.complaint),
        )

    def _unlocated(self) -> CrashGroup:
        """Any row may be the one, so the search begins with all of them."""
        job = self._job
        return CrashGroup(
            self._crash,
            self._compose(job),
            starts=[job.everything()],
            notes=_advice(job, self._crash),
            is_located=False,
            raiser=functools.partial(_raiser, job, self._complaint),
            set_aside=functools.partial(setattr, job.trials, "crashing"),
        )

    def _unreadable(self, step: int) -> CrashGroup:
        crash = dataclasses.replace(self._crash, step=step)
        return CrashGroup(crash, notes=[UNREAD], unreadable=[])

    def _malformed(self, source: FrameSource) -> CrashGroup:
        """The reader is in FAILFAST mode. Reading in another mode has shown which rows fail."""
        crash = dataclasses.replace(self._crash, step=source.step, count=len(source.malformed))
        lines = source.describe(source.malformed.slice(0, TRACED_CRASHES))
        return CrashGroup(crash, unreadable=list(lines.values()))


def _raiser(
    last: FrameDataflow, complaint: QueryError, program: "Program", inputs: Records
) -> Operation | None:
    from .raisers import raiser

    if inputs != inputs.at(*last.readings):  # they are lines of an RDD before it
        return None
    return raiser(last.editor(program).operations, last.trial(inputs), complaint)


def _advice(last: FrameDataflow, crash: TaskCrash) -> list[str]:
    return [GUARDED] if crash.frames and has_udf_in_branch(last.replay) else []


def _is_unreadable(source: FrameSource) -> bool:
    try:
        _compute(source.numbered)
    except SparkError:
        return True
    return False


def _compute(frame: DataFrame) -> None:
    """Evaluates every column of every row, and keeps nothing."""
    with vetted():
        frame.write.format("noop").mode("append").save()
