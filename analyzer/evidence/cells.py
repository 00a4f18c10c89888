"""What each value of a row was computed from, and what decided that the row exists."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, cast

from ..logical import nodes
from ..logical.expressions import Alias, CaseWhen, Constant, Expression, Over, Reference
from ..logical.functions import aggregates, is_aggregate, is_direction
from . import joins
from .evaluations import PythonValue
from .tables import UNKNOWN, Row, column_of, frozen, locate, post_order, value_of
from .windows import Windows

NEAREST = 200  # rows of a window's frame that are followed
MOST_LINKS = 50_000  # to the outputs of earlier actions, after which no further round is followed


class Cell(NamedTuple):
    """A row's column by its position, or an expression evaluated on the row, or the row itself."""

    row: Row
    part: int | Expression | None = None

    @property
    def value(self) -> Any:
        row, part = self
        if part is None:
            return UNKNOWN
        return row.cells[part] if isinstance(part, int) else value_of(row, part)


class Collected(NamedTuple):
    """Where the driver had a value from."""

    how: str
    cells: Sequence[Cell]  # of the outputs of earlier actions
    remark: str = ""


class Dependencies:
    def __init__(self) -> None:
        self.windows = Windows()
        self.collected: dict[Cell, Collected] = {}
        self._known: dict[Cell, list[Cell]] = {}
        self._outside: dict[Cell, list[Cell]] = {}  # its operands that come from no row

    def of(self, cell: Cell) -> list[Cell]:
        if cell not in self._known:
            found = self._find(cell)
            self._known[cell] = [each for each in found if not isinstance(each.part, Constant)]
            if len(found) > len(self._known[cell]):
                self._outside[cell] = _constants(cell, found)
        return self._known[cell]

    def follow_driver(
        self, starts: Sequence[Cell], source: Callable[[Constant | PythonValue], Collected | None]
    ) -> None:
        """Goes on from each value behind those cells for which `source` finds an earlier action."""
        seen, links = set[Cell](), 0
        while starts and links < MOST_LINKS:
            reached: dict[Cell, None] = {}
            for cell in (each for each in self.closure(starts) if each not in seen):
                seen.add(cell)
                for each in [cell, *self._outside.get(cell, ())]:
                    is_value = isinstance(part := each.part, Constant | PythonValue)
                    if is_value and (found := source(cast(Constant, part))):
                        self.collected[each] = found
                        links += len(found.cells)
                        self._known[each] = [*found.cells, *(Cell(e.row) for e in found.cells)]
                        self._known[cell] += [each] * (each is not cell)
                        reached |= dict.fromkeys(self._known[each])
            if starts := [each for each in reached if each not in seen]:
                self._go_on_from(starts)

    def _go_on_from(self, cells: Sequence[Cell]) -> None:
        """Is told of the outputs of earlier actions before their dependencies are asked for."""

    def closure(self, starts: Iterable[Cell]) -> list[Cell]:
        """Returns those cells and all that they depend on, each after its own dependencies."""
        return post_order(starts, self.of)

    def _find(self, cell: Cell) -> list[Cell]:
        row, part = cell
        if part is None:
            return _deciding(row)
        return _making(row, part) if isinstance(part, int) else self._operands(row, part)

    def _operands(self, row: Row, expression: Expression) -> list[Cell]:
        match expression:
            case Reference():
                return _named(row, expression)
            case CaseWhen():
                return [Cell(row, each) for each in evaluated(row, expression)]
            case Over():
                window, function = self.windows.of(row, expression), expression.operands[0]
                others = _followed(window.rows, row, expression) if window else [row]
                read = [Cell(other, each) for other in others for each in function.operands]
                return read + [Cell(row, each) for each in expression.operands[1:]]
            case _ if is_aggregate(expression):
                return _merged(row, expression)
        return [Cell(row, each) for each in expression.operands]


def _constants(cell: Cell, operands: list[Cell]) -> list[Cell]:
    """Of a list that a value is looked for in, only a match counts."""
    found = [each for each in operands if isinstance(each.part, Constant)]
    if getattr(cell.part, "function", "") == "in":
        return [each for each in found if is_same(each.value, operands[0].value)]
    return found


def evaluated(row: Row, case: CaseWhen) -> list[Expression]:
    """Returns the conditions up to the first true one, and then that one's result."""
    found: list[Expression] = []
    for branch in case.operands:
        *conditions, result = branch.operands
        verdicts = [value_of(row, each) for each in conditions]
        found += conditions
        if all(verdicts):
            found.append(result)
            if not any(each is UNKNOWN for each in verdicts):
                break
    return found


def branch_taken(row: Row, case: CaseWhen) -> Expression | None:
    """Returns None if there was none, or if a condition's value is unknown."""
    parts = evaluated(row, case)
    if any(value_of(row, each) is UNKNOWN for each in parts[:-1]):
        return None
    return next((each for each in case.operands if each.operands[-1] is parts[-1]), None)


def is_operation(cell: Cell) -> bool:
    """Whether it computes its value, as opposed to passing one on."""
    part = cell.part
    if isinstance(part, PythonValue):
        return part.at is not None
    if not isinstance(part, Expression):
        return False
    return not (isinstance(part, Reference | Alias) or is_direction(part))


def merges(cell: Cell) -> bool:
    """Whether it makes one value of those of several rows or items."""
    part = cell.part
    if isinstance(part, PythonValue):
        return bool(part.members)
    return isinstance(part, Over) or (isinstance(part, Expression) and is_aggregate(part))


def _followed(frame: list[Row], row: Row, over: Over) -> list[Row]:
    """Returns the last rows of a long frame, and one with the value that its function gave."""
    read, result = over.operands[0].operands[:1], value_of(row, over)
    chosen = (e for e in frame[:-NEAREST] for part in read if is_same(value_of(e, part), result))
    return [*itertools.islice(chosen, 1), *frame[-NEAREST:]]


def _merged(group: Row, function: Expression) -> list[Cell]:
    """A count of rows reads no column, and so depends on the rows themselves."""
    members = group.parents[0] if isinstance(group.table.node, nodes.Aggregate) else ()
    read = [each for each in function.operands if not _is_any_row(each)]
    return [Cell(member, each) for member in members for each in read] or [*map(Cell, members)]


def _is_any_row(operand: Expression) -> bool:
    return isinstance(operand, Constant) or (isinstance(operand, Reference) and operand.name == "*")


def _named(row: Row, reference: Reference) -> list[Cell]:
    if not reference.is_resolved and reference.name:
        return []
    found = []
    for column in [own] if (own := column_of(reference)) else reference.fields:
        if place := locate(row, column):
            found.append(Cell(*place))
        elif column.definition:
            found.append(Cell(row, column.definition))
    return found


def _making(row: Row, position: int) -> list[Cell]:
    table, parents = row.table, list(row.all_parents())
    node, column = table.node, table.node.schema[position]
    match node:
        case nodes.JoinOn():
            sides = ((row.parents[side], joins.positions(table, side)) for side in (0, 1))
            return [Cell(own[0], at[position]) for own, at in sides if own and position in at][:1]
        case nodes.Aggregate() if getattr(column.definition, "function", "") == "pivot":
            return _pivoted(row, position, node)
        case nodes.Aggregate() if column.definition:
            if aggregates(column.definition):
                return [Cell(row, column.definition)]
            return [Cell(parent, column.definition) for parent in parents[:1]]
        case _ if not parents:
            return []
        case nodes.Union() if column.definition:
            side = next(side for side, own in enumerate(row.parents) if own)
            return [Cell(parents[0], column.definition.operands[side])]
        case nodes.Project() | nodes.Aggregate():
            if (passed := parents[0].table.position(column)) is not None:
                return [Cell(parents[0], passed)]
            return [Cell(parents[0], column.definition)] if column.definition else []
    if len(parents[0].cells) == len(row.cells):
        return [Cell(parents[0], position)]
    return [Cell(parent, at) for parent in parents for at in range(len(parent.cells))]


def _pivoted(group: Row, position: int, node: nodes.Aggregate) -> list[Cell]:
    """Each column is one result, on the rows whose pivot key its name begins with."""
    *keys, pivot = node.keys
    result = node.results[(position - len(keys)) % len(node.results)]
    name, value = node.schema[position].name.lower(), group.cells[position]
    labels = {row: _label(value_of(row, pivot)) for row in group.parents[0]}
    own = (
        e for e in labels.values() if name == e or (node.results[1:] and name.startswith(f"{e}_"))
    )
    label = max(own, key=len, default=None)
    members = [row for row in labels if labels[row] == label]
    values = dict.fromkeys([result, *result.operands[: isinstance(result, Alias)]], value)
    return [Cell(Row(group.table, group.cells, [members], values), result)] if members else []


def _label(key: Any) -> str:
    return "null" if key is None else str(key).lower()


def _deciding(row: Row) -> list[Cell]:
    node, parents = row.table.node, list(row.all_parents())
    match node:
        case nodes.JoinOn():
            # An outer join never evaluated its condition on the nulls that it filled in.
            is_by_keys = node.using or not row.values or not all(row.parents)
            pairs = joins.key_pairs(row.table) if is_by_keys else []
            own = [Cell(p, pair[s]) for pair in pairs for s in (0, 1) for p in row.parents[s][:1]]
            own = own if is_by_keys else [Cell(row, each) for each in node.deciding]
        case nodes.Filter() | nodes.Project() | nodes.Aggregate() | nodes.Distinct():
            own = [Cell(parent, each) for parent in parents for each in node.deciding]
        case _:
            own = []
    return [*map(Cell, parents), *own]


def is_same(one: Any, other: Any) -> bool:
    return one is not UNKNOWN and type(one) is type(other) and frozen(one) == frozen(other)
