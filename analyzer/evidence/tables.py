"""The rows of a trial at each node of a plan, linked to those that they were made from."""

import functools
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, TypeVar

from ..logical.expressions import Alias, Constant, Expression, Field, Reference, Star
from ..logical.functions import is_direction
from ..logical.nodes import LogicalPlan
from ..search.records import Ref
from ..steps import Step
from .evaluations import Functions, PythonValue

UNKNOWN: Any = type("Unknown", (), {"__repr__": lambda _: "?"})()  # a value that no query gave

Item = TypeVar("Item")


@dataclass(eq=False, slots=True)
class Row:
    table: "Table"
    cells: Sequence[Any]  # one for each column of the node
    parents: Sequence[Sequence["Row"]]  # for each input of the node; empty where none is known
    # Of the expressions that are evaluated on it: those of the next node, or its own as a group.
    values: dict[Expression, Any] = field(default_factory=dict)
    origin: Ref | None = None  # of an input
    misread: "tuple[str, str] | None" = None  # the kind of a reader's event, and its words
    misread_cells: "Mapping[int, tuple[str, str]] | None" = None  # the same, by position

    def all_parents(self) -> Iterator["Row"]:
        return (parent for side in self.parents for parent in side)


class Table:
    def __init__(self, node: LogicalPlan, inputs: Sequence["Table"] = ()) -> None:
        self.node, self.inputs = node, inputs
        self.rows: list[Row] = []
        self.unread: dict[str, Sequence[Any]] = {}  # malformed records that its reader dropped
        self.is_complete = True  # it has all the node's rows, and each has its parents
        self.record: Callable[[Sequence[Any]], Any] = tuple  # gives cells as the job has them
        self.step: Step | None = None  # of an RDD
        self.functions: Mapping[Expression | None, Functions] = {}  # of its step, or by udf
        self._positions: dict[Field | Expression, int] = {}
        for position, column in enumerate(node.schema):
            self._positions.setdefault(column, position)
            if column.definition:  # the last node of a query has copies of its input's columns
                self._positions.setdefault(column.definition, position)

    def add(self, cells: Sequence[Any], *parents: Sequence[Row]) -> Row:
        self.rows.append(row := Row(self, cells, parents or [()] * len(self.inputs)))
        return row

    def position(self, column: Field) -> int | None:
        found = self._positions.get(column)
        return self._positions.get(column.definition or column) if found is None else found

    def walk(self) -> list["Table"]:
        """Returns it and all that it is made from, each after its inputs."""
        return post_order([self], lambda table: table.inputs)

    @functools.cached_property
    def children(self) -> list[Counter[Row]]:
        """For each input, how many rows here each of its rows went into."""
        sides = range(len(self.inputs))
        return [Counter(each for row in self.rows for each in row.parents[at]) for at in sides]

    def lost(self, side: int) -> list[Row]:
        """Returns the rows of that input which went into none here, if that is certain."""
        rows = self.inputs[side].rows if self.is_complete else []
        return [each for each in rows if each not in self.children[side]]


def locate(row: Row, column: Field) -> tuple[Row, int] | None:
    """Returns the nearest row that has the column, going back from this one, and its position."""
    pending = [row]
    while pending:
        row = pending.pop()
        if (position := row.table.position(column)) is not None:
            return row, position
        pending += [side[0] for side in reversed(row.parents) if side]
    return None


def column_of(expression: Expression) -> Field | None:
    """Returns the one column that it names, if it does."""
    if isinstance(expression, Reference) and not isinstance(expression, Star):
        return expression.fields[0] if expression.is_resolved and expression.fields else None
    return None


def value_of(row: Row, expression: Expression) -> Any:
    """Returns what Spark gave for it on that row, or else `UNKNOWN`."""
    if expression in row.values:
        return row.values[expression]
    if isinstance(expression, Constant | PythonValue):
        return expression.value
    if isinstance(expression, Alias) or is_direction(expression):
        return value_of(row, expression.operands[0])
    if not (column := column_of(expression)):
        return UNKNOWN
    assert isinstance(expression, Reference)
    if found := locate(row, column):
        value = found[0].cells[found[1]]
    else:  # a result of the same SELECT
        value = value_of(row, column.definition) if column.definition else UNKNOWN
    return functools.reduce(_member, path_within(expression), value)


def path_within(reference: Reference) -> list[str]:
    """Returns the names that lead from a column to a field within it."""
    is_whole = reference.name.lower() == reference.fields[0].name.lower()
    return [] if is_whole else reference.name.split(".")[1:]


def _member(value: Any, name: str) -> Any:
    match value:
        case None:
            return None
        case list():
            return [_member(each, name) for each in value]
        case dict():
            return value.get(name)
    names = [each.lower() for each in getattr(value, "__fields__", ())]
    return value[names.index(name.lower())] if name.lower() in names else UNKNOWN


def frozen(value: Any) -> Hashable:
    """Returns a key that is equal for values which Spark would put in one group."""
    match value:
        case None | str() | int():
            return value
        case float() | Decimal():
            return float(value) if value == value else "NaN"
        case tuple() | list():
            return tuple(map(frozen, value))
        case Mapping():
            return frozenset((frozen(key), frozen(each)) for key, each in value.items())
    return value if isinstance(value, Hashable) else repr(value)


def grouped(items: Iterable[Item], key: Callable[[Item], Any]) -> dict[Hashable, list[Item]]:
    found = defaultdict(list)
    for each in items:
        found[frozen(key(each))].append(each)
    return dict(found)


def post_order(starts: Iterable[Item], earlier: Callable[[Item], Sequence[Item]]) -> list[Item]:
    """Walks without recursion, as a plan or a chain of values may be very long."""
    found, seen, pending = [], set[Item](), [(each, False) for each in starts][::-1]
    while pending:
        item, is_ready = pending.pop()
        if is_ready:
            found.append(item)
        elif item not in seen:
            seen.add(item)
            pending.append((item, True))
            pending += [(each, False) for each in reversed(earlier(item)) if each not in seen]
    return found
