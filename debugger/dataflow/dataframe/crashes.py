"""Finds the rows that crash a DataFrame job. Spark stops at the first, and does not say which."""

import abc
import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from pyspark.sql import DataFrame

from ....analyzer.findings import Operation
from ....analyzer.search.budget import Budget
from ....analyzer.search.records import Records, Ref
from ....runner.dataframe.errors import SparkError
from ....runner.dataframe.sources import FrameSource
from ....runner.dataframe.terms import QueryError
from ....runner.dataframe.udfs import Raised
from ....runner.effects.guard import vetted
from ....runner.stages.stage import TaskCrash
from ..protocol import TRACED_CRASHES, CrashGroup, Dataflow
from .flow import FrameDataflow
from .trial import as_crash

if TYPE_CHECKING:
    from ....rewriter.program import Program

COUNTED = 100_000  # failing rows of one expression
CAUSES = 20
UNREADABLE = "FAILED_READ_FILE"
UNREAD = "Spark could not read the file, so no one row is to blame."
NOT_LOADED = (
    "Spark's Python worker failed while it loaded a function, so no row is to blame. "
    "Check that the workers' Python, which PYSPARK_PYTHON names, has the job's packages."
)
UNSEEN = (
    "It was raised inside a frame that a library made, such as a model's output. Its steps "
    "are not recorded, so neither the row nor the operation is known."
)
GUARDED = (
    "Spark calls a udf on every row, even one that a `when` or a CASE around it turns away. "
    "The check belongs inside the function."
)

Flow = TypeVar("Flow", bound=FrameDataflow)


class Failing(NamedTuple, Generic[Flow]):
    """Rows that raise for one cause."""

    last: Flow  # ends at the step that raises
    rows: Records
    crash: TaskCrash
    complaint: QueryError
    passes: Callable[[Ref], bool]  # whether some row of that input gets through


class CrashSearch(abc.ABC, Generic[Flow]):
    def __init__(
        self,
        job: Flow,
        complaint: QueryError,
        budget: Budget,
        compose: Callable[[FrameDataflow], Dataflow],
    ) -> None:
        """Takes what Spark said of the job. `compose` adds the RDDs that a frame is made from."""
        self._job, self._complaint, self._budget, self._compose = job, complaint, budget, compose
        frames = complaint.user_frames(job.run.record.sources)
        self._crash = as_crash(Raised(complaint.error, frames, complaint.message), job.step)
        self._set_aside = Records()  # inputs without which nothing that was found crashes
        self._notes: list[str] = []

    def run(self) -> list[CrashGroup]:
        """Returns the rows by cause, the commonest first."""
        sources, complaint = self._job.sources.values(), self._complaint
        if complaint.is_before_any_row:
            crash = dataclasses.replace(self._crash, count=0)
            return [CrashGroup(crash, notes=[NOT_LOADED], is_located=False)]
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

    def _search(self) -> list[Failing[Flow]]:
        groups: list[Failing[Flow]] = []
        with self._budget.attempt():
            groups += self._failing()  # which keeps those found before the time ran out
        return sorted(groups, key=lambda each: -len(each.rows))

    @abc.abstractmethod
    def _failing(self) -> Iterator[Failing[Flow]]: ...

    @abc.abstractmethod
    def _has_udf_in_branch(self, last: Flow) -> bool:
        """Whether the last step calls a udf in a branch of a `when`, a CASE or an IF."""

    def _advice(self, last: Flow, crash: TaskCrash) -> list[str]:
        return [GUARDED] if crash.frames and self._has_udf_in_branch(last) else []

    def _until_crash(self, inputs: Records) -> Flow | None:
        """Returns the job up to the first step that raises on these inputs."""
        return next((each for each in self._beginnings() if each.trial(inputs).crashes), None)

    def _beginnings(self) -> Iterator[Flow]:
        """Yields the job up to each of its steps, the earliest first."""
        recording = self._job.run.recording
        terms = (each.id for each in recording.frames_upto(self._job.term))
        return (self._job.until_crash(term) for term in terms if term not in recording.origins)

    def _located(self, failing: Failing[Flow]) -> CrashGroup:
        last, count, budget = failing.last, len(failing.rows), self._budget
        last.trials.crashing = self._set_aside
        capped = [f"No more than {COUNTED:,} crashing rows are counted."] * (count >= COUNTED)
        stopped = f"The search for more rows that crash stopped because {budget.reason}."
        return CrashGroup(
            dataclasses.replace(failing.crash, count=count),
            self._compose(last),
            starts=[Records.of(ref) for ref in failing.rows.slice(0, TRACED_CRASHES)],
            share=count / max(min(len(last.inputs()), COUNTED), 1),
            notes=capped + self._notes + self._advice(last, failing.crash),
            unchecked=[stopped] * budget.cut_short,
            passes=failing.passes,
            raiser=functools.partial(_raiser, last, failing.complaint),
        )

    def _unlocated(self) -> CrashGroup:
        """Any row may be the one, so the search begins with all of them."""
        job = self._job
        return CrashGroup(
            self._crash,
            self._compose(job),
            starts=[job.everything()],
            notes=self._advice(job, self._crash),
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


def _is_unreadable(source: FrameSource) -> bool:
    try:
        compute(source.numbered)
    except SparkError:
        return True
    return False


def compute(frame: DataFrame) -> None:
    """Evaluates every column of every row, and keeps nothing."""
    with vetted():
        frame.write.format("noop").mode("append").save()
