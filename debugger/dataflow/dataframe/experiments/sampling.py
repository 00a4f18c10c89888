"""A frame's plan, and its trial on some rows of each source or on the inputs of a failure."""

import contextlib
import functools
from collections.abc import Callable, Collection, Iterator, Sequence

from .....analyzer.errors import summary
from .....analyzer.logical.expressions import Field
from .....analyzer.logical.lineage import Dependencies, bearing_on, dependencies
from .....analyzer.logical.nodes import LogicalPlan
from .....analyzer.logical.uses import outer_nodes
from .....analyzer.search.records import Records
from .....analyzer.steps import Call
from .....analyzer.values import Inconclusive
from .....rewriter import code
from .....rewriter.program import Program
from .....runner.dataframe.errors import SparkError
from .....runner.dataframe.run import Build
from .....runner.dataframe.sources import FrameSource
from .....runner.store.record import ActionRecord
from ...experiments import SAMPLED, SPOTS, Failing, Gaps
from ..trial import FrameTrial, FrameTrials

LOOKUP = 20_000  # rows of a source that is taken whole, so that others find their partners


@contextlib.contextmanager
def on_spark() -> Iterator[None]:
    """Spark may raise in an experiment on a row or a column that the job never computed."""
    try:
        yield
    except SparkError as error:
        raise Inconclusive(summary(error)) from None


class FrameSampler:
    def __init__(
        self,
        trials: FrameTrials,
        program: Program,
        failing: Failing | None = None,
        actions: Sequence[ActionRecord] = (),
        columns: Collection[str] = (),
    ) -> None:
        """`actions` are the run's that read frames. `columns` are those known to be wrong."""
        self._columns = columns
        self.trials, self.program, self.failing, self.actions = trials, program, failing, actions
        self.run, self.step, self.gaps = trials.run, trials.run.recording.steps[trials.term], Gaps()

    def plan(self, step: int) -> LogicalPlan:
        return self.run.plan(self.trials.term)

    def nodes(self) -> Iterator[LogicalPlan]:
        return self.plan(self.step).walk()

    @functools.cached_property
    def trial(self) -> FrameTrial:
        if self.failing:
            return self.trials.examined(self.failing.sample)
        return self.trials.trial(self._sampled)

    @functools.cached_property
    def _sampled(self) -> Records:
        sources = sorted((each.all for each in self.trials.sources.values()), key=len)
        taken = (e if len(e) <= LOOKUP and e is not sources[-1] else _spots(e) for e in sources)
        return Records().union(*taken)

    @functools.cached_property
    def is_small(self) -> bool:
        """Whether a trial can take the whole input, which is then quicker than the job."""
        return len(self.trials.inputs()) <= LOOKUP

    @functools.cached_property
    def whole(self) -> Build:
        return Build(self.run, [self.trials.inputs()]) if self.is_small else self.run.whole

    @functools.cached_property
    def sample(self) -> Build:
        if self.failing:
            return Build(self.run, [self.failing.sample])
        return self.whole if self.is_small else Build(self.run, [self._sampled])

    @property
    def shown(self) -> Build:
        """The frames that examples are taken from."""
        return self.sample if self.failing else self.whole

    @functools.cached_property
    def frame_nodes(self) -> list[LogicalPlan]:
        """The nodes that Spark computes for this frame, outside subqueries and before any RDD."""
        steps = {
            self.run.recording.steps[e.id] for e in self.run.recording.frames_upto(self.trials.term)
        }
        return [each for each in outer_nodes(self.plan(self.step)) if each.step in steps]

    @functools.cached_property
    def used(self) -> Dependencies:
        """What bears on the outputs or, for a failure, on what is wrong with them."""
        plan = self.plan(self.step)
        if self.failing and self.failing.is_lost:
            return dependencies(each for node in plan.walk() for each in node.deciding)
        return bearing_on(plan, self._columns)

    def used_fields(self, node: LogicalPlan) -> list[Field]:
        return [each for each in node.schema if each in self.used.fields]

    def readers(self, *formats: str) -> Iterator[tuple[LogicalPlan, FrameSource]]:
        """Yields the sources that read files of those formats, each with its node."""
        for step, source in self.trials.sources.items():
            if source.layout.format in formats and source.origin.files:
                yield self.run.plan(self.run.recording.term_of(step)), source

    def about(
        self, step: int, origins: Callable[..., Records] = Records.of
    ) -> tuple[int, Call, str, Callable[..., Records]]:
        """Returns the fields that every observation of the step begins with."""
        call = self.run.record.steps[step].call
        return step, call, code.place(self.program, call), origins


def _spots(rows: Records) -> Records:
    length = SAMPLED // SPOTS
    starts = range(0, len(rows), max(len(rows) // SPOTS, length))
    return Records().union(*(rows.slice(start, start + length) for start in starts))
