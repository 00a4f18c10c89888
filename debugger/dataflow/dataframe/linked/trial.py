"""Trials without tags. Where a row came from is worked out by linking values, when it is asked."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql.types import _create_row

from .....analyzer.evidence import joins
from .....analyzer.evidence.linking import link
from .....analyzer.evidence.tables import UNKNOWN, Row, Table, column_of
from .....analyzer.logical.expressions import Expression, Over
from .....analyzer.logical.functions import is_aggregate
from .....analyzer.logical.nodes import JoinOn, LogicalPlan
from .....analyzer.logical.uses import outer_nodes
from .....analyzer.search.budget import Budget
from .....analyzer.search.ddmin import Search
from .....analyzer.search.records import Records, Ref
from .....runner.dataframe.errors import SparkError
from .....runner.dataframe.rebuild import Changes
from .....runner.dataframe.replayed import ReplayedUdf
from .....runner.dataframe.run import Build, Make
from .....runner.dataframe.selecting import Selection, selectable
from ...protocol import JoinKeys
from ..rows import TrialRows
from ..trial import FrameTrial, FrameTrials, Question
from .batch import Batch
from .lineage import Links
from .udfs import LinkedUdf, udf_calls

SEARCHED = 20.0  # seconds, for the inputs behind an example

_OUTER = {"left": (True, False), "anti": (True, False), "right": (False, True)}
_OUTER |= {"full": (True, True)}


class LinkedTrials(FrameTrials):
    @functools.cached_property
    def joins(self) -> list[JoinOn]:
        return [e for e in outer_nodes(self.run.plan(self.term)) if isinstance(e, JoinOn)]

    @property
    def has_outer_join(self) -> bool:
        return any(each.how in _OUTER for each in self.joins)

    def step_of_join(self, number: int) -> int:
        return self.joins[number].step

    def batched(self, sets: Sequence[Records], changes: Changes) -> list[FrameTrial]:
        batch = Batch(self.run, sets, changes)
        return [LinkedTrial(self, batch, number) for number in range(len(sets))]

    def alone(self, inputs: Records) -> "LinkedTrial":
        """Returns the trial outside any batch, for a caller that asks much of it."""
        trial = self._trials.get(inputs)
        if not trial or len(trial.batch.sets) > 1:
            trial = self._trials[inputs] = self.batched([inputs], Changes())[0]
        assert isinstance(trial, LinkedTrial)
        return trial

    def frame(self, inputs: Records, term: int) -> DataFrame:
        frame: DataFrame = self.run.alone(inputs).rebuilder[term]
        return frame

    def computes(self, frame: DataFrame, udf: int) -> bool:
        said: Any = frame
        return f"{self.run.whole.rebuilder[udf]._name}(" in said._explain_string(mode="simple")

    def examples(
        self, build: Build, term: int, question: Question, most: int, traced: int
    ) -> tuple[list[Any], Records]:
        """The inputs are the fewest that still give the first row."""
        rows = question(build).take(most)
        if not rows or build.inputs is None:
            return rows, Records()
        budget = Budget(SEARCHED)
        search = Search(lambda e: rows[0] in question(self.run.alone(e)).collect(), budget)
        with budget.attempt():
            if search.fails(build.inputs):
                search.minimise()
        return rows, search.best if search.best and search.minimal else Records()


class LinkedTrial(FrameTrial):
    """Its own records are named by negative steps, one for each set of rows that it gives."""

    batch: Batch
    _trials: LinkedTrials

    @functools.cached_property
    def _named(self) -> list[tuple[LogicalPlan, Sequence[Sequence[Any]]]]:
        return []

    @functools.cached_property
    def _links(self) -> dict[LogicalPlan, Links]:
        return {}

    def links(self, node: LogicalPlan, budget: Budget | None = None) -> Links:
        """Returns its rows up to that node, linked."""
        if known := next((each for each in self._links.values() if node in each.tables), None):
            return known
        self._links[node] = Links(self.table(node, budget or Budget()), self.inputs)
        return self._links[node]

    def table(self, node: LogicalPlan, budget: Budget) -> Table:
        return link(node, _BatchedRows(self, budget))

    def origins(self, records: Records) -> Records:
        found, alone = Records(), self._trials.alone(self.inputs)
        for (step, _), positions in records.positions.items():
            node, cells = self._named[~step]
            rows = (links := alone.links(node)).find(node, cells)
            own = [rows[at] for at in positions]
            found |= links.origins(filter(None, own))[0] if all(own) else self.inputs
        return found

    def every_udf_call(self) -> Iterator[tuple[ReplayedUdf, int]]:
        for each in self._udfs:
            each.fetch()
            yield each, self.number

    def rows(self, term: int, make: Make | None = None) -> list[Any]:
        """A selection is made beside its rows, so that linking needs no other query."""
        if isinstance(make, Selection):
            make = dataclasses.replace(make, beside=True)
        return self.batch.rows(self.number, term, make)

    def behind(self, selection: Selection, positions: list[int]) -> Records:
        node = selection.node
        rows = self.rows(self.run.recording.term_of(node.step), selection)
        own = node if selection.grain == "group" or isinstance(node, JoinOn) else node.inputs[0]
        refs = list(self._name(own, [row[: len(own.schema)] for row in rows], rows))
        return self.origins(Records.of(*(refs[at] for at in positions)))

    @functools.cached_property
    def _udfs(self) -> list[LinkedUdf]:
        calls = udf_calls(self.run, self.term)
        return [LinkedUdf(t, self.batch, self.number, n, e, self.links) for t, n, e in calls]

    def _define(self) -> None:
        self.batch.build(self.number).rebuilder[self.term]

    def _outputs(self) -> dict[Ref, Any]:
        rows = self.rows(self.term)
        return self._name(self.run.plan(self.term), rows, rows)

    def _merged(self) -> list[dict[Ref, Any]]:
        found = []
        for node in outer_nodes(self.run.plan(self.term)):
            if (merged := _merged_values(node)) is None or not node.context.rows:
                continue
            parts = selectable(node, "row")
            term = self.run.recording.term_of(node.step)
            try:
                rows: Sequence[Sequence[Any]] = (
                    self.rows(term, Selection(node, "row", tuple(parts)))
                    if parts
                    else _BatchedRows(self, Budget()).rows(node.inputs[0]) or ()
                )
            except SparkError:  # an edit has taken away what the node's own text names
                continue
            places = [at - len(parts) for at, each in enumerate(parts) if each in merged]
            cells = [row[: len(node.inputs[0].schema)] for row in rows]
            values = [tuple(row[at] for at in places) for row in rows]
            found += [self._name(node.inputs[0], cells, values)] if rows else []
        return found or [self.outputs]

    def _joined(self, outer: bool) -> list[JoinKeys]:
        found = []
        for number, node in enumerate(self._trials.joins):
            if outer and node.how not in _OUTER:
                continue
            table = self._sides(node) or self.links(node).tables[node]
            if pairs := joins.key_pairs(table):
                sides = [self._keys(table, at, [each[at] for each in pairs]) for at in (0, 1)]
                found.append(JoinKeys(number, sides, _OUTER.get(node.how, (False, False))))
        return found

    def _sides(self, join: JoinOn) -> Table | None:
        """Returns the join with the rows of its sides alone, if those hold its keys."""
        table, queries = Table(join, list(map(Table, join.inputs))), _BatchedRows(self, Budget())
        if not all(column_of(key) for pair in joins.key_pairs(table) for key in pair):
            return None
        for side in table.inputs:
            if (rows := queries.rows(side.node)) is None:
                return None
            for cells in rows:
                side.add(cells)
        return table

    def _keys(self, join: Table, side: int, keys: list[Expression]) -> dict[Ref, Any]:
        rows = join.inputs[side].rows
        pairs = zip(rows, keys_of(join, side, keys), strict=True)
        known = [(row, key) for row, key in pairs if UNKNOWN not in key]
        texts = [tuple(None if each is None else str(each) for each in key) for _, key in known]
        return self._name(join.inputs[side].node, [row.cells for row, _ in known], texts)

    def _name(
        self, node: LogicalPlan, rows: Sequence[Sequence[Any]], values: Sequence[Any]
    ) -> dict[Ref, Any]:
        self._named.append((node, rows))
        return {(-len(self._named), 0, at): value for at, value in enumerate(values)}

    def _made_of(self, term: int, source: Ref) -> list[Any]:
        alone, node = self._trials.alone(self.inputs), self.run.plan(term)
        links = alone.links(self.run.plan(self.term))
        if node not in links.tables:  # it is read by a subquery
            return alone.rows(term)
        start, rows = links.rows_of(Records.of(source)), links.tables[node].rows
        # Its own rows say more than those that have it in a frame or a subquery.
        reached = (links.ahead(start, {source[0]}, with_frames) for with_frames in (False, True))
        own = next(filter(None, ([e for e in rows if e in each] for each in reached)), [])
        return [as_record(each) for each in own]


class _BatchedRows(TrialRows):
    def __init__(self, trial: LinkedTrial, budget: Budget) -> None:
        super().__init__(trial.run, trial.term, trial.inputs, budget)
        self._trial = trial

    def _rows(self, term: int, make: Make | None) -> list[Any]:
        return self._trial.rows(term, make)


def as_record(row: Row) -> Any:
    return _create_row([each.name for each in row.table.node.schema], tuple(row.cells))


def keys_of(join: Table, side: int, keys: list[Expression]) -> list[list[Any]]:
    """Returns those of each row of that side. A computed one is known only where it matched."""
    joined = {parent: row for row in join.rows for parent in row.parents[side]}
    return [joins.key_of(row, keys, joined.get(row)) for row in join.inputs[side].rows]


def _merged_values(node: LogicalPlan) -> set[Expression] | None:
    """Returns what its aggregates and windows are given, or None if it has neither."""
    parts = [each for root in node.expressions for each in root.walk()]
    functions = [e.operands[0] for e in parts if isinstance(e, Over)]
    functions += filter(is_aggregate, parts)
    return {each for function in functions for each in function.operands} if functions else None
