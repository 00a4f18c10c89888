"""Trials that share their Spark jobs: each question is asked once, for all of them."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar, cast

from pyspark.sql import DataFrame

from .....analyzer.search.records import Records
from .....runner.dataframe.catalyst.calls import TaggedUdf
from .....runner.dataframe.catalyst.joins import JoinedRows, joined_rows
from .....runner.dataframe.catalyst.leaves import Leaves
from .....runner.dataframe.catalyst.replay import Replay, Rows
from .....runner.dataframe.catalyst.session import Catalyst
from .....runner.dataframe.errors import SparkError
from .....runner.dataframe.numbering import numbers_of
from .....runner.dataframe.rebuild import Changes
from .....runner.dataframe.run import Build, FrameRun, Make

Answer = TypeVar("Answer")


class Batch:
    """Its rows take the place of those in plans that have been analysed and tagged before."""

    def __init__(
        self, run: FrameRun, sets: Sequence[Records], changes: Changes | None = None
    ) -> None:
        self.run, self.sets, self.changes = run, sets, changes
        self._leaves = Leaves(cast(Catalyst, run.small), self._rows_of)
        self._replay = functools.cache(self._replay_of)
        self._answers: dict[Hashable, Any] = {}
        self._alone: dict[int, Batch] = {}

    @functools.cached_property
    def build(self) -> Build:
        """Its frames need not have this batch's rows. Those of `frame` do."""
        if self.run.has_eager_steps:
            return Build(self.run, self.sets, self.changes)
        apart = len(self.sets) > 1
        blank = self.run.blank(apart)
        return blank.edited(self.changes) if self.changes else blank

    def frame(self, term: int) -> DataFrame:
        self.build.spark.activate()
        return self._leaves.in_frame(self.build.rebuilder[term])

    def ask(
        self,
        trial: int,
        term: int,
        question: Callable[[Build, Replay], Answer],
        make: Make | None = None,
    ) -> tuple[Answer, Replay, int]:
        """Returns the answer, the replay that gave it, and the trial's number in that.

        A trial runs alone if the plan cannot keep trials apart, or if any of them raises.
        """
        key = term, question, make
        if key not in self._answers:
            self._answers[key] = self._answer(term, question, make)
        if isinstance(answer := self._answers[key], tuple):
            return answer[0], answer[1], trial
        if len(self.sets) == 1:
            raise answer
        if trial not in self._alone:
            self._alone[trial] = Batch(self.run, self.sets[trial : trial + 1], self.changes)
        return self._alone[trial].ask(0, term, question, make)

    def _answer(self, term: int, question: Callable[..., Any], make: Make | None) -> Any:
        try:
            replay = self._replay(term, make)
            if len(self.sets) > 1 and not replay.is_separable:
                return None
            return question(self.build, replay), replay
        except SparkError as error:
            return error

    def _replay_of(self, term: int, make: Make | None) -> Replay:
        return self._leaves.in_replay(self.build.replay(term, make))

    def _rows_of(self, step: int) -> DataFrame:
        source = self.run.source(self.run.recording.term_of(step))
        trials = [numbers_of(each.at(step)) for each in self.sets]
        return source.leaf(self.run.small, trials, apart=len(trials) > 1)


def outputs(_: Build, replay: Replay) -> tuple[list[Any], Rows]:
    return replay.outputs


def merged(_: Build, replay: Replay) -> list[Rows]:
    """Returns the rows that went into each aggregate and window."""
    return [replay.entering(level)[1] for level in replay.tagger.levels if level.is_merge]


def joined(_: Build, replay: Replay) -> list[JoinedRows]:
    return joined_rows(replay)


def calls(build: Build, replay: Replay) -> list[TaggedUdf]:
    return build.udfs.calls(replay)


@functools.cache
def fetched(index: int) -> Callable[[Build, Replay], TaggedUdf]:
    """Returns the question that fetches the arguments of one of the `calls`."""

    def question(build: Build, replay: Replay) -> TaggedUdf:
        found = calls(build, replay)[index]
        found.fetch()
        return found

    return question
