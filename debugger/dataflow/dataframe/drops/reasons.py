"""Finds out why a filter or a join of a DataFrame job dropped some rows."""

from collections.abc import Iterable, Iterator, Sized
from typing import Any, Generic, Literal, Protocol, TypeVar

from .....analyzer.display import show
from .....analyzer.logical.expressions import (
    Constant,
    Expression,
    FunctionCall,
    Reference,
    conjuncts,
)
from .....analyzer.logical.functions import is_aggregate, is_generator
from .....analyzer.logical.nodes import Filter, JoinOn, JoinType
from .....analyzer.mismatches import is_null, near_match, normal
from .....analyzer.search.records import Records
from .....rewriter.code import place
from .....rewriter.relational.locating import Locator, Values
from .....runner.dataframe.run import FrameRun
from .....runner.dataframe.selecting import selectable
from ...drops import MOST_TRIED, Drop
from .respelling import cleaned_keys, respelt

TRACED = 10  # dropped rows whose inputs are listed
KEYS = 500_000  # of a join's other side

# By a join's type, the sides whose rows need a match, and those whose rows go on without one.
_DROPPING = {"left": [1], "right": [0], "semi": [0], "anti": [0]}
_PADDING = {"left": [0], "right": [1], "full": [0, 1]}

Lost = TypeVar("Lost", bound=Sized)


def drop_at(run: FrameRun, locator: Locator, step: int, inputs: Records) -> Drop:
    """Returns a drop at the step's call as a whole, with no reasons."""
    site = locator.node_site(run.plan(run.recording.term_of(step)))
    return Drop(run.record.steps[step].call, site, inputs, noun="row", sites=[site] if site else [])


class GatedRows(Protocol[Lost]):
    """The rows that reach a filter, a join or an explode. `Lost` holds some of them."""

    @property
    def kind(self) -> Literal["filter", "join", "explode"]: ...

    @property
    def how(self) -> JoinType: ...

    @property
    def step(self) -> int: ...

    @property
    def node(self) -> Filter | JoinOn | None:
        """The gate in the typed plan."""

    def failing(self, limit: int) -> Lost:
        """Returns the rows that a filter or an explode drops."""

    def dropped(self, side: int, limit: int) -> tuple[Lost, list[Any]]:
        """Returns the rows of a join's side with no match (in an anti join, with one), and keys."""

    def entering(self, side: int, limit: int) -> tuple[Lost, list[Any]]:
        """Returns all the rows of a join's side, and their keys."""

    def sources(self, side: int) -> list[int]:
        """Returns the steps whose rows reach that side."""

    def origins(self, rows: Lost, positions: list[int]) -> Records: ...

    def values(self, rows: Lost, parts: list[Expression]) -> list[tuple[int, Values]]:
        """Returns the values of those parts of a filter's condition, by the rows' positions."""


class GateExaminer(Generic[Lost]):
    def __init__(self, run: FrameRun, locator: Locator, rows: GatedRows[Lost]) -> None:
        self._run, self._locator, self._rows = run, locator, rows
        self._program, self._term = locator.program, run.recording.term_of(rows.step)

    def dropped(self) -> Drop | None:
        """A join's larger side comes first, as the other is a table to look keys up in."""
        if self._rows.kind == "filter":
            return self._filtered()
        if self._rows.kind == "explode":
            return self._exploded()
        return self._joined(sorted(_DROPPING.get(self._rows.how, [0, 1]), key=self._smallness))

    def padded(self) -> Drop | None:
        """Returns the rows that an outer join kept without a match."""
        return self._joined(_PADDING.get(self._rows.how, []))

    def _drop(self, lost: Lost, listed: Iterable[int]) -> Drop:
        inputs = self._rows.origins(lost, list(listed)[:TRACED])
        drop = drop_at(self._run, self._locator, self._rows.step, inputs)
        drop.count, drop.is_counted = len(lost), len(lost) < MOST_TRIED
        drop.node = self._rows.node
        return drop

    def _filtered(self) -> Drop | None:
        """Explains the first row that almost passed, or else the first."""
        if not (lost := self._rows.failing(MOST_TRIED)):
            return None
        rows = (
            list(self._deciding(node, lost)) if isinstance(node := self._rows.node, Filter) else []
        )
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
        nodes = (e for e in self._run.plan(self._term).walk() if e.step == self._rows.step)
        parts = (each for node in nodes for root in node.expressions for each in root.walk())
        for site in filter(None, map(self._locator.site, filter(is_generator, parts))):
            drop.operations.append(self._program.operation(site, 1.0, [], "dropped it"))
            drop.sites.insert(0, site)
        return drop

    def _deciding(self, node: Filter, lost: Lost) -> Iterator[tuple[int, Expression, Values]]:
        """Yields each row's position, its first conjunct that was not true, and the values."""
        tests = conjuncts(node.condition)
        for position, values in self._values(node, lost):
            failed = [each for each in tests if values.get(each, True) is not True]
            unknown = [each for each in tests if each not in values]  # such as a subquery
            if failed:
                yield position, failed[0], values
            elif unknown:
                yield position, node.condition if unknown[1:] else unknown[0], values

    def _values(self, node: Filter, lost: Lost) -> list[tuple[int, Values]]:
        written = {*selectable(node, "row"), *selectable(node, "group")}
        parts = [each for each in _outside_aggregates(node.condition) if each in written]
        return self._rows.values(lost, parts) if parts else [(at, {}) for at in range(len(lost))]

    def _joined(self, sides: list[int]) -> Drop | None:
        for side in sides:
            lost, keys = self._rows.dropped(side, MOST_TRIED)
            if keys and self._rows.how != "anti":
                return self._unmatched(side, lost, keys)
            if lost:
                drop = self._drop(lost, range(len(lost)))
                match = "also has a match" if self._rows.how == "anti" else "has no match"
                drop.notes.append(
                    f"The other side {match} for {show(keys[0], 80) if keys else 'it'}."
                )
                return drop
        return None

    def _smallness(self, side: int) -> int:
        run, steps = self._run, self._rows.sources(side)
        return -max((len(run.source(run.recording.term_of(s)).all) for s in steps), default=0)

    def _unmatched(self, side: int, lost: Lost, keys: list[Any]) -> Drop:
        """Explains the first key that almost matched, or else the first."""
        facing, others = self._rows.entering(1 - side, KEYS)
        rows = {normal(each): at for at, each in enumerate(others) if not is_null(each)}
        pairs = ((key, rows.get(normal(key))) for key in keys)
        near = ((key, at) for key, at in pairs if at is not None and others[at] != key)
        key, partner = next(near, (keys[0], None))
        drop = self._drop(lost, (at for at, each in enumerate(keys) if each == key))
        where = place(self._program, self._run.record.steps[self._rows.step].call)
        drop.note_unmatched(where, key, others if partner is None else [others[partner]], True)
        if partner is not None:
            drop.witnesses = self._rows.origins(facing, [partner])
        if isinstance(join := self._rows.node, JoinOn) and (test := join.condition):
            if partner is not None:
                drop.edits = cleaned_keys(self._locator, join, key, others[partner])
            if test.location and test.location.fragment and (site := self._locator.site(test)):
                drop.operations.append(self._program.operation(site, 1.0, [], "dropped it"))
        return drop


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
