"""A frame's plan, and its trial on some rows of each source or on the inputs of a failure."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence

from .....analyzer.errors import summary
from .....analyzer.logical.nodes import LogicalPlan
from .....analyzer.search.records import Records
from .....analyzer.steps import Call
from .....analyzer.values import Inconclusive
from .....rewriter import code
from .....rewriter.program import Program
from .....runner.dataframe.catalyst.errors import SparkError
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
    ) -> None:
        """`actions` are the run's that read frames."""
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
        sources = sorted((each.all for each in self.trials.sources.values()), key=len)
        taken = (e if len(e) <= LOOKUP and e is not sources[-1] else _spots(e) for e in sources)
        return self.trials.trial(Records().union(*taken))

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
