"""Trials that share their Spark jobs: each question is one union of their frames."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import _create_row

from .....analyzer.search.records import Records
from .....runner.dataframe.errors import SparkError
from .....runner.dataframe.rebuild import Changes
from .....runner.dataframe.run import Build, FrameRun, Make
from .....runner.dataframe.selecting import Selection

TOGETHER = 16  # trials in one query. Each adds its whole plan to it.

_Question = tuple[int, Make | None]


class Batch:
    def __init__(
        self, run: FrameRun, sets: Sequence[Records], changes: Changes | None = None
    ) -> None:
        self.run, self.sets, self.changes = run, sets, changes
        self.build = functools.cache(self._build)
        self._answers: dict[_Question, dict[int, list[Any] | BaseException]] = defaultdict(dict)

    def rows(self, trial: int, term: int, make: Make | None = None) -> list[Any]:
        """Returns the trial's rows of that frame, or of one that `make` derives from it.

        Ever more of the trials that follow it are asked along, until one of them raises.
        """
        known = self._answers[term, make]
        if trial not in known:
            others = (each for each in range(trial, len(self.sets)) if each not in known)
            trials = list(others)[: 1 if _has_raised(known) else min(1 + len(known), TOGETHER)]
            try:
                known |= self._ask(trials, term, make)
            except SparkError as error:
                known[trial if len(trials) == 1 else -1] = error
                return self.rows(trial, term, make)
        if isinstance(answer := known[trial], BaseException):
            raise answer
        return answer

    def _build(self, trial: int) -> Build:
        build = self.run.alone(self.sets[trial])
        return build.edited(self.changes) if self.changes else build

    def _ask(self, trials: list[int], term: int, make: Make | None) -> dict[int, list[Any]]:
        def query() -> list[Any]:
            made = (self.build(each).rebuilder for each in trials)
            frames: list[DataFrame] = [make(each) if make else each[term] for each in made]
            if len(frames) == 1:
                return frames[0].collect()
            marked = [e.select(F.lit(n), "*") for n, e in zip(trials, frames, strict=True)]
            return functools.reduce(lambda one, other: one.union(other), marked).collect()

        rows = self.run.small.attempt(query) if isinstance(make, Selection) else query()
        if len(trials) == 1:
            return {trials[0]: rows}
        found: dict[int, list[Any]] = {each: [] for each in trials}
        for row in rows:
            found[row[0]].append(_create_row(row.__fields__[1:], row[1:]))
        return found


def _has_raised(answers: dict[int, list[Any] | BaseException]) -> bool:
    return any(isinstance(each, BaseException) for each in answers.values())
