"""The calls of udfs in a plan, with the arguments that Spark gives them."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql.udf import UserDefinedFunction

from ....analyzer.search.records import Records
from ..replayed import ReplayedUdf
from ..udfs import NO_ARGUMENT, ROW_BY_ROW, SERIES, Udf
from .replay import Replay, Rows
from .session import Catalyst
from .tagging import Tagged
from .trees import Java, items


@dataclass(frozen=True)
class UdfFinder:
    """Finds the calls of scalar udfs in the plans that were built with them."""

    catalyst: Catalyst
    made: Mapping[int, Any]  # PySpark's udfs, by term
    udf_of: Callable[[int], Udf]
    files: list[str]  # the user's

    def calls(self, replay: Replay) -> list["TaggedUdf"]:
        """Returns the calls in the order in which they run. Arguments are fetched when needed."""
        return [
            TaggedUdf(term, self.udf_of(term), replay, spot.rows, call)
            for spot in replay.tagger.spots
            if spot.merged is None
            for term, call in self.within(spot.expressions)
            if not self.catalyst.holds(call, "AGGREGATE_EXPRESSION", "WINDOW_EXPRESSION")
        ]

    def computed(self, frame: DataFrame) -> set[int]:
        """Returns the terms of the udfs that remain once Spark has pruned the unread columns."""
        nodes = self.catalyst.nodes(frame._jdf.queryExecution().optimizedPlan())
        return {term for node in nodes for term, _ in self.within(items(node.expressions()))}

    def within(self, expressions: Sequence[Java]) -> Iterator[tuple[int, Java]]:
        """Yields the calls in these expressions, innermost first, each with its udf's term."""
        for expression in expressions if self.made else ():
            for call in self.catalyst.within(expression, "PYTHON_UDF", "PythonUDF"):
                for term, udf in self.made.items():
                    if udf._judf.func().equals(call.func()) and self.udf_of(term).is_scalar:
                        yield term, call
                        break

    def trap(self, term: int, call: Java) -> Java:
        """Returns an expression that says how the call fails on a row, or else is null."""
        udf = self.udf_of(term)
        kind = udf.kind if udf.kind in ROW_BY_ROW else SERIES
        trap: Any = UserDefinedFunction(udf.trap(self.files), evalType=kind)
        return trap._judf.builder(self.catalyst.seq(self.catalyst.arguments(call)))


class TaggedUdf(ReplayedUdf):
    def __init__(self, term: int, udf: Udf, replay: Replay, rows: Tagged, call: Java) -> None:
        self.term, self.udf, self.replay, self._rows, self._call = term, udf, replay, rows, call

    @functools.cached_property
    def _arguments(self) -> tuple[Any, Any]:
        catalyst, rows = self.replay.catalyst, self._rows
        plan = self.replay.swapped(rows.plan)
        given = [*catalyst.arguments(self._call), rows.trial or catalyst.literal(0)]
        if self.udf.kind in ROW_BY_ROW:
            found = catalyst.rows(plan, given)
            return [row[:-1] or (NO_ARGUMENT,) for row in found], np.array([r[-1] for r in found])
        table = catalyst.table(plan, given)
        return table.remove_column(len(given) - 1), table.columns[-1].to_numpy()

    @functools.cached_property
    def declared(self) -> str:
        return str(self._call.dataType().simpleString())

    def in_spark(self, trial: int) -> list[Any]:
        return [each for (each,) in self._called_for(trial).listed()]

    def origins(self, trial: int, positions: Sequence[int]) -> Records:
        return self.replay.origins(self._called_for(trial)[list(positions)])

    def _called_for(self, trial: int) -> Rows:
        return self._called[self._called.trials == trial]

    @functools.cached_property
    def _called(self) -> Rows:
        return self.replay.query(self._rows, [self._call])

    def fetch(self) -> None:
        self._arguments, self.declared  # noqa: B018

    def columns(self, trial: int) -> list[Any]:
        values, trials = self._arguments
        chosen = np.flatnonzero(trials == trial)
        if self.udf.kind in ROW_BY_ROW:
            return [list(each) for each in zip(*(values[at] for at in chosen), strict=True)]
        return [_for_pandas(each) for each in values.take(chosen).columns] if len(chosen) else []


def has_udf_in_branch(replay: Replay) -> bool:
    """Returns whether the last step calls a udf in a branch of a `when`, a CASE or an IF."""

    def has_udf(expression: Java) -> bool:
        return replay.catalyst.holds(expression, "PYTHON_UDF")

    pending = [each for spot in replay.tagger.spots[-2:] for each in spot.expressions]
    while pending:
        if has_udf(expression := pending.pop()):
            pending += (operands := items(expression.children()))
            if expression.nodeName() in ("CaseWhen", "If") and any(map(has_udf, operands[1:])):
                return True
    return False


def _for_pandas(column: Any) -> Any:
    """Converts an Arrow column as PySpark does for a pandas udf. A struct becomes a table."""
    import pyarrow

    if pyarrow.types.is_struct(column.type):
        return pyarrow.Table.from_struct_array(column).to_pandas()
    series = column.to_pandas()
    return series.dt.tz_localize(None) if getattr(column.type, "tz", None) else series
