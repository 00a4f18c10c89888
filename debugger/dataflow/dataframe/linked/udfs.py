"""The calls of udfs in a typed plan. Their arguments are selected beside the rows."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame

from .....analyzer.evidence.tables import Row
from .....analyzer.logical.expressions import Expression, FunctionCall, UdfCall
from .....analyzer.logical.functions import grains
from .....analyzer.logical.nodes import LogicalPlan, Query
from .....analyzer.search.records import Records
from .....runner.dataframe.freezing import thaw
from .....runner.dataframe.rebuild import Rebuilder, arguments_of
from .....runner.dataframe.replayed import ReplayedUdf
from .....runner.dataframe.run import FrameRun
from .....runner.dataframe.selecting import selected
from .....runner.dataframe.udfs import NO_ARGUMENT, ROW_BY_ROW
from .batch import Batch
from .lineage import Links


@dataclass(frozen=True)
class _Beside:
    """Makes a frame of the rows that enter a node, each with a call's arguments or its result."""

    node: LogicalPlan
    call: Expression
    is_result: bool = False

    def __call__(self, made: Rebuilder) -> DataFrame:
        at, rows = self.call.location, self.node.context.rows
        assert at and rows
        if at.fragment or self.is_result or isinstance(rows, Query):
            parts = [self.call] if self.is_result else self.call.operands
            return selected(made, self.node, "row", parts, beside=True)
        arguments = made.recording.terms[at.call.id].arguments
        assert arguments
        frame: DataFrame = made[rows.id]
        return frame.select("*", *thaw(arguments, made.__getitem__)[0][1:])


class LinkedUdf(ReplayedUdf):
    def __init__(
        self,
        term: int,
        batch: Batch,
        trial: int,
        node: LogicalPlan,
        call: Expression,
        links: Callable[[LogicalPlan], Links],
    ) -> None:
        """It serves that one trial."""
        self.term, self.udf, self.node = term, batch.run.udf(term), node
        self._run, self._call, self._links = batch.run, call, links
        self._rows = functools.partial(batch.rows, trial, batch.run.recording.term_of(node.step))

    @functools.cached_property
    def declared(self) -> str:
        return str(self._run.whole.rebuilder[self.term].returnType.simpleString())

    def fetch(self) -> None:
        self._rows(_Beside(self.node, self._call)), self.declared

    def columns(self, trial: int) -> list[Any]:
        rows, count = self._rows(_Beside(self.node, self._call)), len(self._call.operands)
        given = (row[len(row) - count :] or (NO_ARGUMENT,) for row in rows)
        columns = [list(each) for each in zip(*given, strict=True)]
        if self.udf.kind in ROW_BY_ROW:
            return columns
        import pandas

        return list(map(pandas.Series, columns))

    def in_spark(self, trial: int) -> list[Any]:
        return [row[-1] for row in self._rows(_Beside(self.node, self._call, is_result=True))]

    def origins(self, trial: int, positions: Sequence[int]) -> Records:
        return self.links.origins(self.linked(positions))[0]

    @property
    def links(self) -> Links:
        return self._links(self.node.inputs[0])

    def linked(self, positions: Sequence[int]) -> list[Row]:
        """Returns some of the rows that it is called for."""
        rows, count = self._rows(_Beside(self.node, self._call)), len(self._call.operands)
        found = self.links.find(self.node.inputs[0], [row[: len(row) - count] for row in rows])
        return list(filter(None, map(found.__getitem__, positions)))


def udf_calls(run: FrameRun, term: int) -> Iterator[tuple[int, LogicalPlan, Expression]]:
    """Yields the udf's term, the node and the call, in the order in which they run."""
    recording = run.recording
    namings = (each for each in recording.upto(term) if each.method == "register")
    by_name = {
        arguments_of(recording.terms[each.uses[0]])[0][2].lower(): each.uses[0] for each in namings
    }
    for node in (each for each in run.plan(term).walk() if each.context.rows):
        for call, grain in (pair for root in node.expressions for pair in grains(root).items()):
            if grain != "row" or not call.location or call.location.call.keywords:
                continue
            udf = by_name.get(call.function.lower()) if isinstance(call, FunctionCall) else None
            if isinstance(call, UdfCall):
                udf = call.location.call.arguments[0].id
            if udf is not None and run.udf(udf).is_scalar:
                yield udf, node, call
