"""Trials that share their Spark jobs: each question is asked once, for all of them."""

import contextlib
import datetime
import decimal
import functools
import io
import numbers
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import numpy as np

from ....analyzer.search.records import Records
from ....runner.dataframe.catalyst.replay import Replay, Rows
from ....runner.dataframe.catalyst.session import Java
from ....runner.dataframe.catalyst.tagging import Tagged
from ....runner.dataframe.complaints import SparkError
from ....runner.dataframe.rebuild import Changes
from ....runner.dataframe.run import Build, FrameRun, Make
from ....runner.dataframe.udfs import NO_ARGUMENT, ROW_BY_ROW, Raised, Udf

Answer = TypeVar("Answer")
_TAKES: dict[str, Any] = {
    "(tiny|small|big)?int": numbers.Integral,
    "float|double": float,
    "string": str,
    "boolean": bool,
    "date|timestamp.*": datetime.date,
    "decimal.*": decimal.Decimal,
    "array<.*": list | tuple,
}


class Batch:
    def __init__(
        self,
        run: FrameRun,
        sets: Sequence[Records],
        changes: Changes | None = None,
        unedited: "Batch | None" = None,
    ) -> None:
        self.run, self.sets, self.changes = run, sets, changes
        self.build: Build = Build(run, sets, changes, base=unedited.build if unedited else None)
        self._answers: dict[Hashable, Any] = {}
        self._alone: dict[int, Batch] = {}

    def ask(
        self,
        trial: int,
        term: int,
        question: Callable[[Build, Replay], Answer],
        make: Make | None = None,
    ) -> tuple[Answer, Replay, int]:
        """The answer, the replay that gave it, and the trial's number in that.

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
            replay = self.build.replay(term, make)
            if len(self.sets) > 1 and not replay.is_separable:
                return None
            return question(self.build, replay), replay
        except SparkError as error:
            return error


def outputs(_: Build, replay: Replay) -> tuple[list[Any], Rows]:
    return replay.outputs


def merged(_: Build, replay: Replay) -> list[Rows]:
    """What went into each aggregate and window."""
    return [replay.entering(level)[1] for level in replay.tagger.levels if level.is_merge]


class Calls:
    """The arguments that one call of a udf was given, to call it with again in this process."""

    def __init__(self, term: int, udf: Udf, replay: Replay, rows: Tagged, call: Java) -> None:
        self.term, self.udf, self.replay, self._rows, self._call = term, udf, replay, rows, call

    @functools.cached_property
    def _arguments(self) -> tuple[Any, Any]:
        catalyst, rows = self.replay.catalyst, self._rows
        given = [*catalyst.arguments(self._call), rows.trial or catalyst.literal(0)]
        if self.udf.kind in ROW_BY_ROW:
            found = catalyst.rows(rows.plan, given)
            return [row[:-1] or (NO_ARGUMENT,) for row in found], np.array([r[-1] for r in found])
        table = catalyst.table(rows.plan, given)
        return table.remove_column(len(given) - 1), table.columns[-1].to_numpy()

    @property
    def name(self) -> str:
        return str(self._call.name())

    @functools.cached_property
    def declared(self) -> str:
        """Its type, as SQL writes it."""
        return str(self._call.dataType().simpleString())

    def is_mistyped(self, result: object) -> bool:
        """Whether Spark would have to convert it."""
        kinds = (kind for name, kind in _TAKES.items() if re.fullmatch(name, self.declared))
        return not isinstance(result, next(kinds, object) | Raised | None)

    def in_spark(self, trial: int) -> Rows:
        """The rows that it is called for, each with what Spark makes of its result."""
        found = self.replay.query(self._rows, [self._call])
        return found[found.trials == trial]

    def fetch(self) -> None:
        """All that `results` needs of Spark, which a copy of this process cannot reach."""
        self._arguments, self.declared  # noqa: B018

    def columns(self, trial: int) -> list[Any]:
        values, trials = self._arguments
        chosen = np.flatnonzero(trials == trial)
        if self.udf.kind in ROW_BY_ROW:
            return [list(each) for each in zip(*(values[at] for at in chosen), strict=True)]
        return [_for_pandas(each) for each in values.take(chosen).columns] if len(chosen) else []

    def results(self, trial: int, adapt: Any = None) -> list[Any]:
        """What the function prints is dropped."""
        columns, sink = self.columns(trial), io.StringIO()
        with contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink):
            return self.udf.results(columns, adapt) if columns else []


def calls(build: Build, replay: Replay) -> list[Calls]:
    """In the order in which they run. Their arguments are fetched when they are needed."""
    return [
        Calls(term, build.run.udf(term), replay, spot.rows, call)
        for spot in replay.tagger.spots
        if spot.merged is None
        for term, call in build.udfs(spot.expressions)
        if not replay.catalyst.holds(call, "AGGREGATE_EXPRESSION", "WINDOW_EXPRESSION")
    ]


def _for_pandas(column: Any) -> Any:
    """PySpark gives a pandas udf a struct as a table."""
    import pyarrow

    if pyarrow.types.is_struct(column.type):
        return pyarrow.Table.from_struct_array(column).to_pandas()
    series = column.to_pandas()
    return series.dt.tz_localize(None) if getattr(column.type, "tz", None) else series
