"""The dataflow of a job that is written with DataFrames. Spark replays it to trace it."""

import abc
import contextlib
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, Self

from ....analyzer.errors import Refusal
from ....analyzer.evidence.linking import link
from ....analyzer.evidence.tables import Table
from ....analyzer.findings import Input
from ....analyzer.logical.nodes import LogicalPlan
from ....analyzer.oracles.checks import Check
from ....analyzer.search.budget import Budget
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Split
from ....runner.dataframe.errors import SparkError, query_error_of
from ....runner.dataframe.rdd_source import RddSource
from ....runner.dataframe.run import FrameRun
from ....runner.dataframe.sources import FrameSource
from ....runner.dataframe.terms import Conditions
from ....runner.stored import StoredRun
from ..interactive import Function, Interactive
from ..protocol import (
    Crashed,
    Lineage,
    Probed,
    Reading,
    outputs_of,
)
from ..recorded import recording_of
from .rows import TrialRows
from .session import frames_of
from .symptoms import Symptoms, symptoms
from .trial import FrameTrial, FrameTrials
from .udfs import with_udfs

if TYPE_CHECKING:
    from ....rewriter.program import Program
    from ..experiments import Experiments, Failing
    from .editor import FrameEditor

CONTROLS = 16
MOST_COMPARED = 20_000  # failing rows
_EARLIER = "\nAn earlier step can be looked at, and `bigdebug debug` finds rows that crash."


class FrameDataflow(Interactive):
    """What does not depend on how rows are traced."""

    def __init__(
        self, run: StoredRun, term: int, conditions: Conditions, expects_crash: bool = False
    ) -> None:
        self._stored, self._recording = run, recording_of(run)
        self.term, self._conditions, self._expects_crash = term, conditions, expects_crash
        self._symptoms, self._failing = Symptoms(), Records()
        self._editor: FrameEditor | None = None

    @functools.cached_property
    def run(self) -> FrameRun:
        """The run's frames on Spark, which starts here if it has not yet."""
        return frames_of(self._stored, self._conditions)

    @property
    @abc.abstractmethod
    def trials(self) -> FrameTrials: ...

    @abc.abstractmethod
    def count(self, step: int) -> int: ...

    @abc.abstractmethod
    def everything(self) -> Records:
        """Names a record that descends from every input."""

    @property
    def sources(self) -> dict[int, FrameSource]:
        return self.trials.sources

    @property
    def step(self) -> int:
        return self._recording.steps[self.term]

    @functools.cached_property
    def steps(self) -> Set[int]:
        return self._steps_upto(self.step)

    @functools.cached_property
    def readings(self) -> Mapping[int, Reading]:
        origins, steps = self._recording.origins, self._recording.steps
        return {
            steps[term.id]: Reading(list(origins[term.id].files.values()), parses=True)
            for term in self._recording.frames_upto(self.term)
            if term.id in origins
        }

    def until_crash(self, term: int) -> Self:
        """Returns the job up to an earlier frame, on which trials are expected to crash."""
        return type(self)(self._stored, term, self._conditions, expects_crash=True)

    @property
    def plan(self) -> LogicalPlan:
        return self.run.plan(self.term)

    def plan_after(self, feeds: Mapping[int, LogicalPlan]) -> LogicalPlan:
        """A frame's plan already goes on through the RDDs that it was made from."""
        return self.plan

    def inputs(self) -> Records:
        return self.trials.inputs()

    def describe(self, inputs: Records) -> dict[Ref, Input]:
        with self._replaying():
            return self.run.describe(inputs)

    def line(self, step: int, file: Split, number: int) -> Records:
        with self._replaying():
            return self.sources[step].at_line(file, number)

    def functions(self, step: int) -> list[Function]:
        with self._replaying():
            return [self.run.udf(udf).function() for udf in self._udfs(step)]

    def admit(self, step: int, records: Sequence[Any]) -> Records:
        source = self.sources[step]
        assert isinstance(source, RddSource)
        return source.admit(records)

    def trial(
        self, records: Records, variant: Probed | None = None, hold: Lineage | None = None
    ) -> FrameTrial:
        """No row is held back: a trial is what the job gives for those inputs."""
        trial = self.trials.trial(records)
        if variant:
            for call, number in self.trials.examined(records).udf_calls():
                call.results(number, variant.adapt)  # for its probes
        return trial

    def table(self, inputs: Records, budget: Budget) -> Table:
        return with_udfs(link(self.plan, TrialRows(self.run, self.term, inputs, budget)), self.run)

    def experiments(self, program: "Program", failing: "Failing | None" = None) -> "Experiments":
        from .experiments import FrameExperiments

        return FrameExperiments(self.trials, program, failing, columns=self._symptoms.columns)

    def editor(self, program: "Program") -> "FrameEditor":
        from .editor import FrameEditor

        self._editor = self._editor or FrameEditor(program, self.trials, self._symptoms)
        return self._editor

    def foresee(self, sets: Iterable[Records], hold: Lineage | None = None) -> None:
        self.trials.foresee(sets)

    def focus(
        self, checks: Sequence[Check], failing: Records, names: Sequence[str], column: str | None
    ) -> None:
        rows = self.output_rows(failing) if 0 < len(failing) <= MOST_COMPARED else []
        self._symptoms, self._failing = symptoms(checks, rows, names, column), failing

    def output_rows(self, outputs: Records) -> list[Any]:
        """Returns some of the outputs that `scan` named."""
        return outputs_of(self, outputs)

    def _steps_upto(self, step: int) -> set[int]:
        recording = self._recording
        return {recording.steps[term.id] for term in recording.frames_upto(recording.term_of(step))}

    def _udfs(self, step: int) -> list[int]:
        return self._recording.udfs(self._recording.term_of(step))

    @contextlib.contextmanager
    def _replaying(self) -> Iterator[None]:
        with self._stored.calling():
            try:
                yield
            except SparkError as error:
                failed = "Spark could not replay the job."
                crashed = "The job crashes at or before that step:"
                raise _refusal(error, failed, crashed, _EARLIER) from None

    def _uncomputable(self, error: BaseException) -> Refusal:
        call = self._recording.terms[self.term].call
        opening = f"The DataFrame of {call.file}:{call.line} cannot be computed."
        return _refusal(error, opening, opening)


def _refusal(error: BaseException, failed: str, crashed: str, advice: str = "") -> Refusal:
    """Describes Spark's error. It opens with `crashed` if a row may be to blame."""
    if complaint := query_error_of(error):
        return Crashed(f"{crashed} {complaint.error}: {complaint.message}{advice}", complaint)
    said = str(error).strip().partition("\n")[0]
    return Refusal(f"{failed} {said}")
