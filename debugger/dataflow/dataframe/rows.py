"""Asks Spark for the rows of a trial at each node, with the values of the node's expressions."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql.types import _create_row

from ....analyzer.evidence.linking import Cells, Evaluated
from ....analyzer.evidence.readers import fields_of_json, misread_cells
from ....analyzer.evidence.tables import Row, Table
from ....analyzer.findings import Input
from ....analyzer.logical.expressions import Expression
from ....analyzer.logical.functions import Grain
from ....analyzer.logical.nodes import Aggregate, LogicalPlan, Query
from ....analyzer.search.budget import Budget
from ....analyzer.search.records import Records
from ....runner.dataframe.errors import SparkError
from ....runner.dataframe.lines import Layout
from ....runner.dataframe.rebuild import Rebuilder
from ....runner.dataframe.run import Build, FrameRun, Make
from ....runner.dataframe.selecting import Selection, is_written, selectable

MOST_ROWS = 50_000  # at one node
UNREAD = 1000  # malformed records of a source


class TrialRows:
    def __init__(self, run: FrameRun, term: int, inputs: Records, budget: Budget) -> None:
        self._run, self._inputs, self._budget = run, inputs, budget
        self._names = [each.name for each in run.plan(term).schema]

    def read(self, table: Table) -> None:
        node, rows = table.node, self.rows(table.node)
        own = self._inputs.at(node.step)
        for each in rows or ():
            table.add(each)
        table.is_complete = rows is not None
        if own and len(own) == len(table.rows):
            source = self._run.source(self._run.recording.term_of(node.step))
            dropped = source.malformed.slice(0, UNREAD)
            lines = source.describe(dropped, parsed=False)
            cells = source.salvaged(dropped)
            table.unread = {f"{e.source}:{e.line}": cells[ref] for ref, e in lines.items()}
            described = source.describe(own) if source.layout.format in ("csv", "json") else {}
            for row, ref in zip(table.rows, own, strict=True):
                row.origin = ref
                if line := described.get(ref):
                    _note_misreading(row, line, source.layout)

    def rows(self, node: LogicalPlan) -> Sequence[Cells] | None:
        if node is self._run.plan(self._run.recording.term_of(node.step)):
            return self._collected(node, None)
        if not node.query:
            return None
        rows = self._collected(node, _WithOne(node.query))
        if rows is None or any(len(row) != len(node.schema) + 1 for row in rows[:1]):
            return None
        return [row[:-1] for row in rows]

    def values(self, node: LogicalPlan, grain: Grain) -> Sequence[Evaluated] | None:
        parts = selectable(node, grain)
        if isinstance(node, Aggregate) and grain == "group":
            parts += _keys_in_sql(node)
        elif not any(each.operands for each in parts):
            return None
        if not parts:
            return None
        rows = self._collected(node, Selection(node, grain, tuple(parts), beside=True))
        if rows is None:
            return None
        count = len(parts)
        return [Evaluated(e[:-count], dict(zip(parts, e[-count:], strict=True))) for e in rows]

    def record(self, cells: Cells) -> Any:
        return _create_row(self._names, tuple(cells))

    def _collected(self, node: LogicalPlan, make: Make | None) -> list[Any] | None:
        self._budget.check()
        # It may name a lambda's variable, or raise in a column that the job never computes.
        try:
            rows = self._rows(self._run.recording.term_of(node.step), make)
        except SparkError:
            return None
        return rows if len(rows) <= MOST_ROWS else None

    def _rows(self, term: int, make: Make | None) -> list[Any]:
        spark, made = self._build.spark, self._build.rebuilder
        spark.activate()
        with spark.under(self._run.recording.terms[term].state):
            frame: DataFrame = make(made) if make else made[term]
        return frame.limit(MOST_ROWS + 1).collect()

    @functools.cached_property
    def _build(self) -> Build:
        return Build(self._run, [self._inputs])


@dataclass(frozen=True)
class _WithOne:
    """Makes a frame of a query's rows, and a 1 after each."""

    query: Query

    def __call__(self, made: Rebuilder) -> DataFrame:
        return made.query(self.query.call.id, f"{self.query.before}1{self.query.after}")


def _keys_in_sql(node: Aggregate) -> list[Expression]:
    """A query need not select its keys, whereas a call of `agg` does."""
    return [each for each in node.keys if node.query and is_written(each)]


def _note_misreading(row: Row, line: Input, layout: Layout) -> None:
    names, fields = [each.name for each in row.table.node.schema], layout.fields(line.text)
    if line.parsed is not None:
        row.misread = _misread(line.text, fields, len(row.cells))
    elif layout.format == "json":
        row.misread_cells = dict(misread_cells(names, row.cells, fields_of_json(line.text)))
    elif fields:
        given = dict(zip(names, fields, strict=False))
        row.misread_cells = dict(misread_cells(names, row.cells, given))


def _misread(text: str, fields: list[str] | None, columns: int) -> tuple[str, str]:
    if fields is not None and text.count('"') % 2:
        return "reader-split", "the reader cut a record in two at a line break within quotes"
    if fields is not None and len(fields) != columns:
        found = f"{len(fields)} field{'s' * (len(fields) != 1)}"
        return "reader-split", f"the reader found {found} for {columns} columns"
    return "reader-nulled", "the reader made null of a field that has a value"
