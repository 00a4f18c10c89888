"""Finds out why a filter or a join of a DataFrame job dropped some rows."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

from .....analyzer.display import show
from .....analyzer.logical.expressions import (
    Constant,
    Expression,
    FunctionCall,
    Reference,
    conjuncts,
)
from .....analyzer.logical.functions import Grain, is_aggregate, is_generator
from .....analyzer.logical.nodes import Filter, JoinOn, LogicalPlan
from .....analyzer.mismatches import is_null, near_match, normal
from .....analyzer.search.records import Records
from .....rewriter.code import place
from .....rewriter.relational.locating import Locator, Values
from .....runner.dataframe.catalyst.errors import SparkError
from .....runner.dataframe.catalyst.gates import GateRows, values_beside
from .....runner.dataframe.catalyst.replay import Rows
from .....runner.dataframe.run import FrameRun
from .....runner.dataframe.selecting import selectable, selected
from ...drops import MOST_TRIED, Drop
from .respelling import cleaned_keys, respelt

TRACED = 10  # dropped rows whose inputs are listed
KEYS = 500_000  # of a join's other side

# By a join's type, the sides whose rows need a match, and those whose rows go on without one.
_DROPPING = {"left": [1], "right": [0], "semi": [0], "anti": [0]}
_PADDING = {"left": [0], "right": [1], "full": [0, 1]}


def drop_at(run: FrameRun, locator: Locator, step: int, inputs: Records) -> Drop:
    """Returns a drop at the step's call as a whole, with no reasons."""
    site = locator.node_site(run.plan(run.recording.term_of(step)))
    return Drop(run.record.steps[step].call, site, inputs, noun="row", sites=[site] if site else [])


class GateExaminer:
    def __init__(self, run: FrameRun, locator: Locator, rows: GateRows) -> None:
        self._run, self._locator, self._rows, self._gate = run, locator, rows, rows.gate
        self._program, self._term = locator.program, run.recording.term_of(rows.gate.step)

    def dropped(self) -> Drop | None:
        """A join's larger side comes first, as the other is a table to look keys up in."""
        if self._gate.kind == "filter":
            return self._filtered()
        if self._gate.kind == "explode":
            return self._exploded()
        return self._joined(sorted(_DROPPING.get(self._gate.how, [0, 1]), key=self._smallness))

    def padded(self) -> Drop | None:
        """Returns the rows that an outer join kept without a match."""
        return self._joined(_PADDING.get(self._gate.how, []))

    @functools.cached_property
    def _node(self) -> Filter | JoinOn | None:
        """The gate in the typed plan, by its order among those of its call."""
        gates = [each for each in self._rows.replay.tagger.gates if each.step == self._gate.step]
        gates = [each for each in gates if each.kind != "explode"]
        nodes = list(_filters_and_joins(self._run.plan(self._term), self._gate.step))
        nodes *= len(gates) // max(len(nodes), 1)  # a frame that is read twice has each twice
        if [isinstance(each, Filter) for each in nodes] != [e.kind == "filter" for e in gates]:
            return None
        pairs = zip(nodes, gates, strict=True)
        return next((node for node, gate in pairs if gate is self._gate), None)

    def _drop(self, lost: Rows, listed: Iterable[int]) -> Drop:
        inputs = self._rows.replay.origins(lost[list(listed)[:TRACED]])
        drop = drop_at(self._run, self._locator, self._gate.step, inputs)
        drop.count, drop.is_counted = len(lost), len(lost) < MOST_TRIED
        drop.node = self._node
        return drop

    def _filtered(self) -> Drop | None:
        """Explains the first row that almost passed, or else the first."""
        if not (lost := self._rows.failing(MOST_TRIED)):
            return None
        rows = list(self._deciding(self._node, lost)) if isinstance(self._node, Filter) else []
        if not rows:
            return self._drop(lost, range(len(lost)))
        causes = [(test, _near_miss(test, values)) for _, test, values in rows]
        first = next((number for number, (_, near) in enumerate(causes) if near), 0)
        alike = (row[0] for row, cause in zip(rows, causes, strict=True) if cause == causes[first])
        drop, (test, near), values = self._drop(lost, alike), causes[first], rows[first][2]
        drop.notes.append(_outcome(test, values))
        if site := self._locator.site(test):
            described = [self._locator.describe(test, values)]
            drop.operations.append(self._program.operation(site, 1.0, described, "dropped it"))
            drop.sites.insert(0, site)
        if near:
            drop.note_near_miss(*near)
            drop.edits += respelt(self._locator, test, *near)
        return drop

    def _exploded(self) -> Drop | None:
        if not (lost := self._rows.failing(MOST_TRIED)):
            return None
        drop = self._drop(lost, range(len(lost)))
        drop.notes.append("An explode makes no row of an array or a map that is empty or null.")
        nodes = (e for e in self._run.plan(self._term).walk() if e.step == self._gate.step)
        parts = (each for node in nodes for root in node.expressions for each in root.walk())
        for site in filter(None, map(self._locator.site, filter(is_generator, parts))):
            drop.operations.append(self._program.operation(site, 1.0, [], "dropped it"))
            drop.sites.insert(0, site)
        return drop

    def _deciding(self, node: Filter, lost: Rows) -> Iterator[tuple[int, Expression, Values]]:
        """Yields each row's position, its first conjunct that was not true, and the values."""
        tests = conjuncts(node.condition)
        for position, values in self._values(node, lost):
            failed = [each for each in tests if values.get(each, True) is not True]
            unknown = [each for each in tests if each not in values]  # such as a subquery
            if failed:
                yield position, failed[0], values
            elif unknown:
                yield position, node.condition if unknown[1:] else unknown[0], values

    def _values(self, node: Filter, lost: Rows) -> list[tuple[int, Values]]:
        """Has Spark compute the parts of the condition beside each of those rows."""
        grain: Grain = "group" if node.context.groups else "row"
        written = {*selectable(node, "row"), *selectable(node, "group")}
        parts = [each for each in _outside_aggregates(node.condition) if each in written]
        if not parts:
            return [(position, {}) for position in range(len(lost))]
        try:
            replay = self._run.whole.replay(self._term, lambda m: selected(m, node, grain, parts))
            rows = values_beside(replay, lost, len(parts))
        except SparkError:  # Arrow lacks some of Spark's types
            return []
        return [(position, dict(zip(parts, row, strict=True))) for position, row in rows]

    def _joined(self, sides: list[int]) -> Drop | None:
        for side in sides:
            lost, keys = self._rows.dropped(side, MOST_TRIED)
            if keys and self._gate.how != "anti":
                return self._unmatched(side, lost, keys)
            if lost:
                drop = self._drop(lost, range(len(lost)))
                match = "also has a match" if self._gate.how == "anti" else "has no match"
                drop.notes.append(
                    f"The other side {match} for {show(keys[0], 80) if keys else 'it'}."
                )
                return drop
        return None

    def _smallness(self, side: int) -> int:
        run, steps = self._run, self._rows.sources(side)
        return -max((len(run.source(run.recording.term_of(s)).all) for s in steps), default=0)

    def _unmatched(self, side: int, lost: Rows, keys: list[Any]) -> Drop:
        """Explains the first key that almost matched, or else the first."""
        facing, others = self._rows.entering(1 - side, KEYS)
        rows = {normal(each): at for at, each in enumerate(others) if not is_null(each)}
        pairs = ((key, rows.get(normal(key))) for key in keys)
        near = ((key, at) for key, at in pairs if at is not None and others[at] != key)
        key, partner = next(near, (keys[0], None))
        drop = self._drop(lost, (at for at, each in enumerate(keys) if each == key))
        where = place(self._program, self._run.record.steps[self._gate.step].call)
        drop.note_unmatched(where, key, others if partner is None else [others[partner]], True)
        if partner is not None:
            drop.witnesses = self._rows.replay.origins(facing[[partner]])
        if isinstance(join := self._node, JoinOn) and (test := join.condition):
            if partner is not None:
                drop.edits = cleaned_keys(self._locator, join, key, others[partner])
            if test.location and test.location.fragment and (site := self._locator.site(test)):
                drop.operations.append(self._program.operation(site, 1.0, [], "dropped it"))
        return drop


def _filters_and_joins(node: LogicalPlan, step: int) -> Iterator[Filter | JoinOn]:
    if node.step == step:
        for each in node.inputs:
            yield from _filters_and_joins(each, step)
        if isinstance(node, Filter | JoinOn):
            yield node


def _outside_aggregates(expression: Expression) -> Iterator[Expression]:
    yield expression
    for operand in () if is_aggregate(expression) else expression.operands:
        yield from _outside_aggregates(operand)


def _near_miss(test: Expression, values: Values) -> tuple[Any, Any] | None:
    """Returns a value that failed a test of equality, with a constant that it almost equals."""
    is_equality = isinstance(test, FunctionCall) and test.function in ("=", "<=>", "in")
    if not is_equality or values.get(test) is not False:
        return None
    constants = [each.value for each in test.operands if isinstance(each, Constant)]
    compared = (values[each] for each in test.operands if values.get(each) is not None)
    return next(
        ((value, each) for value in compared for each in near_match(value, constants)), None
    )


def _outcome(test: Expression, values: Values) -> str:
    columns = (each for each in test.walk() if isinstance(each, Reference))
    nulls = " and ".join(dict.fromkeys(e.name for e in columns if values.get(e, e) is None))
    if values.get(test, False) is not None:
        outcome = "false" if test in values else "not true"
        return f"The condition was {outcome}{f', with a null in {nulls}' * bool(nulls)}."
    why = f", because of a null in {nulls}" * bool(nulls)
    return f"The condition was null, not false{why}. A filter keeps only rows for which it is true."
