"""Shows how a cell was computed, back to the cells of inputs."""

import statistics
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from ..display import cut, show
from ..findings import DerivedValue
from ..logical import nodes
from ..logical.expressions import Alias, CaseWhen, Expression, Over, Reference
from ..logical.functions import is_aggregate
from ..logical.printing import as_sql
from ..search.records import Records, Ref
from .cells import Cell, branch_taken, is_operation, is_same, merges
from .contrast import Events
from .evaluations import PythonValue
from .events.occurrence import Occurrence, Trial
from .tables import Row, column_of, grouped, path_within

MOST = 400  # values
ROWS = 12  # of an aggregate or a window that are listed
KEY = 10  # lines
KEY_INPUTS = 3  # that are among them, however deep they lie
WIDTH = 100  # of a value

Place = Callable[[Expression | nodes.LogicalPlan], tuple[str, int]]


@dataclass(eq=False)
class _Value:
    cell: Cell  # where it is made, as opposed to passed on
    shown: DerivedValue
    is_first: bool  # it comes of the first row of each aggregate above it
    leads_to_cause: bool
    is_collected: bool
    parts: list["_Value"] = field(default_factory=list)

    @property
    def is_told(self) -> bool:
        """Whether it is more than an unnamed part of an expression."""
        shown = self.shown
        is_special = shown.is_input or self.is_collected or merges(self.cell)
        return bool(shown.name or shown.remark or is_special)


@dataclass
class Deriver:
    trial: Trial
    events: Events
    place: Place
    cause: Occurrence | None  # the rows with this event behind them are listed first
    culprits: Records  # and then those that come from these

    def derive(self, cells: Sequence[Cell]) -> list[tuple[DerivedValue, Ref | None]]:
        """Returns the values in pre-order. An input's place is for the caller to fill in."""
        roots = [self._value(each, 0, True) for each in cells]
        pending, every, seen = deque(roots), list(roots), set[Cell]()
        while pending:
            value = pending.popleft()
            is_wanted = len(every) < MOST or (value.is_first and len(every) < 2 * MOST)
            if value.cell not in seen:
                seen.add(value.cell)
                self._expand(value, is_wanted)
                every += value.parts
                pending += value.parts
        _say_each_once(roots)
        _mark_key_values(every)
        ordered, stack = [], roots[::-1]
        while stack:
            ordered.append(value := stack.pop())
            stack += value.parts[::-1]
        return [(e.shown, e.cell.row.origin if e.shown.is_input else None) for e in ordered]

    def _value(self, start: Cell, depth: int, is_first: bool) -> _Value:
        cell, passed = self._follow(start)
        row, part = cell
        node, shown = row.table.node, DerivedValue(depth, _name(start), _shown(start))
        through = [Cell(each.row) for each in passed if _is_held(each)]
        happened = [each for one in dict.fromkeys(passed + through) for each in self.events.at(one)]
        telling = [*filter(self._is_cause, happened)]
        own = (each for one in passed for each in self.events.at(one))
        telling += [each for each in own if each.is_anomaly and not each.elsewhere]
        if collected := self.trial.dependencies.collected.get(cell):
            at = part.at if isinstance(part, PythonValue) else part
            shown.how = collected.how
            shown.file, shown.line = self.place(at) if isinstance(at, Expression) else ("", 0)
        elif isinstance(part, PythonValue):
            shown.is_input = bool(row.origin) and not part.of
            at = part.at if part.of else part.at or node
            shown.how, (shown.file, shown.line) = part.how, self.place(at) if at else ("", 0)
        elif isinstance(part, Expression):
            part = part.operands[0] if isinstance(part, Alias) else part  # of a constant
            shown.how, (shown.file, shown.line) = self._how(row, part), self.place(part)
        elif row.origin and isinstance(node, nodes.Scan):
            shown.is_input, source = True, node.schema[part or 0].name
            shown.how = source if part is not None and not shown.name.startswith(source) else ""
        else:
            shown.how, (shown.file, shown.line) = _step(cell), self.place(node)
            telling += self.events.at(cell) if part is not None else []
        shown.remark = (
            self._remark(telling[0], shown) if telling else getattr(collected or part, "remark", "")
        )
        if isinstance(start.part, PythonValue):
            shown.name = next(filter(None, map(_name, passed)), "")
        has_cause = any(map(self._is_cause, happened)) or self._has_cause(start)
        return _Value(cell, shown, is_first, has_cause or self._is_culprit(row), bool(collected))

    def _remark(self, event: Occurrence, shown: DerivedValue) -> str:
        """The value may only have passed through the place of the event."""
        file, line = self.place(event.at)
        is_here = not file or (not shown.is_input and (file, line) == (shown.file, shown.line))
        return event.text if is_here else f"at {file}:{line}, {event.text}"

    def _follow(self, cell: Cell) -> tuple[Cell, list[Cell]]:
        """Goes back to where the value is made, and returns the cells on the way too."""
        passed = [cell]
        while _may_pass(cell) and cell not in self.trial.dependencies.collected:
            earlier = self.trial.dependencies.of(cell)
            is_opaque = isinstance(cell.part, int) and isinstance(
                cell.row.table.node, nodes.Unknown
            )
            if len(earlier) != 1 or earlier[0] in passed:
                break
            if is_opaque and not is_same(earlier[0].value, cell.value):
                break
            passed.append(cell := earlier[0])
        return cell, passed

    def _expand(self, value: _Value, is_wanted: bool) -> None:
        cell, depth = value.cell, value.shown.depth + 1
        collected = self.trial.dependencies.collected.get(cell)
        if isinstance(cell.part, PythonValue) and not collected:
            self._expand_python(value, cell.part, is_wanted)
            return
        earlier = list(collected.cells) if collected else self.trial.dependencies.of(cell)
        if cell.part is None:  # a row that was counted stands for the rows that it is made of
            earlier = [Cell(each) for each in _inputs_of(cell.row) if each is not cell.row]
        count = 0
        if isinstance(over := cell.part, Over):  # its keys only choose the rows
            earlier = [each for each in earlier if each.part not in over.operands]
            window = self.trial.dependencies.windows.of(cell.row, over)
            count = len(window.frame) if window and earlier else 0
        rows = list(grouped(earlier, lambda each: each.row).values())
        if is_merged := merges(cell) or bool(collected):
            rows = self._telling_first(cell, rows)
        listed = rows[:ROWS] * is_wanted
        value.shown.left_out = max(count, len(rows)) - len(listed)
        for at, cells in enumerate(listed):
            is_first = value.is_first and not (at and is_merged)
            distinct = {(_name(each) or each.part): each for each in cells}
            value.parts += [self._value(each, depth, is_first) for each in distinct.values()]

    def _expand_python(self, value: _Value, part: PythonValue, is_wanted: bool) -> None:
        """The records or items that it merges come first, and then its other operands."""
        members = self._telling_first(value.cell, [list(each) for each in part.members])
        merged = {cell for each in members for cell in each}
        others = [[each] for each in self.trial.dependencies.of(value.cell) if each not in merged]
        listed = (members[:ROWS] + others[:ROWS]) * is_wanted
        value.shown.left_out = len(members) + len(others) + part.left_out - len(listed)
        for at, cells in enumerate(listed):
            is_first = value.is_first and not (at and members)
            value.parts += [self._value(each, value.shown.depth + 1, is_first) for each in cells]

    def _telling_first(self, merged: Cell, rows: list[list[Cell]]) -> list[list[Cell]]:
        """A value that was chosen leads, then the cause, and then the farthest from the middle."""
        values = [_number(cells[0].value) for cells in rows]
        middle = statistics.median([each for each in values if each is not None] or [0])

        def order(at: int) -> tuple[object, ...]:
            first, number = rows[at][0], values[at]
            is_culprit = self.culprits and any(self._is_culprit(e) for e in _inputs_of(first.row))
            has_cause = any(map(self._has_cause, [*rows[at], Cell(first.row)]))
            distance = 0 if number is None else abs(number - middle)
            return is_same(first.value, merged.value), has_cause, bool(is_culprit), distance

        return [rows[at] for at in sorted(range(len(rows)), key=order, reverse=True)]

    def _how(self, row: Row, part: Expression) -> str:
        code = self.trial.written(part)
        if isinstance(part, Over) and (window := self.trial.dependencies.windows.of(row, part)):
            return f"{code}, on {len(window.frame):,} of {_rows(len(window.partition))}"
        if isinstance(part, CaseWhen) and (taken := branch_taken(row, part)):
            *condition, result = map(self.trial.written, taken.operands)
            return f"{result}, as {condition[0] if condition else 'no condition holds'}"
        members = row.parents[0] if is_aggregate(part) and row.parents else ()
        return f"{code} over {_rows(len(members))}" if members else code

    def _is_culprit(self, row: Row) -> bool:
        return row.origin is not None and row.origin in self.culprits

    def _is_cause(self, event: Occurrence) -> bool:
        return self.cause is not None and event.event == self.cause.event

    def _has_cause(self, cell: Cell) -> bool:
        return self.cause is not None and self.events.lies_behind(self.cause, cell)


def _say_each_once(values: list[_Value]) -> None:
    """What happened to a row is said of its first cell, and not again of what that went into."""
    pending = [values]
    while pending:
        said = set[str]()
        for each in pending.pop():
            remark = each.shown.remark
            is_said = remark in said or any(e.shown.remark == remark for e in each.parts[:1])
            each.shown.remark = "" if is_said and each.is_first else remark
            said.add(remark)
            pending.append(each.parts)


def _mark_key_values(values: list[_Value]) -> None:
    """The way to the cause comes first, then a few inputs, then the columns nearest the top."""

    def order(value: _Value) -> tuple[object, ...]:
        shown = value.shown
        is_cause = value.leads_to_cause and (shown.remark or shown.is_input)
        leads = bool(shown.depth), not is_cause, value not in inputs
        return *leads, not value.is_told, not value.leads_to_cause, shown.depth

    once: dict[Cell, _Value] = {}
    for each in (each for each in values if each.is_first):
        once.setdefault(each.cell, each)
    inputs = [each for each in once.values() if each.shown.is_input][:KEY_INPUTS]
    room = KEY
    for each in sorted(once.values(), key=order):
        if room > 0 and not (each.shown.depth and _is_step_on_the_way(each)):
            each.shown.is_key = True
            room -= 1 + bool(each.shown.remark)


def _is_step_on_the_way(value: _Value) -> bool:
    """Whether it only hands on one unnamed value, whose code the line above it already shows."""
    return not value.is_told and [each.shown.value for each in value.parts] == [value.shown.value]


def _may_pass(cell: Cell) -> bool:
    if isinstance(cell.part, PythonValue):
        return cell.part.passes
    return not is_operation(cell) and cell.part is not None


def _is_held(cell: Cell) -> bool:
    """Whether it is in its row, as opposed to computed on it."""
    return not cell.part.of if isinstance(cell.part, PythonValue) else isinstance(cell.part, int)


def _step(cell: Cell) -> str:
    """Says where a value comes from that no expression computed."""
    row, node = cell.row, cell.row.table.node
    method = "join" if isinstance(node, nodes.JoinOn) else node.call.method
    if cell.part is None:
        return f"a row at {method}"
    if any(row.parents) or isinstance(node, nodes.Scan):
        return f"given by {method}"
    return f"given by {method}, whose rows could not be followed"


def _shown(cell: Cell) -> str:
    if isinstance(cell.part, PythonValue):
        return show(cell.value, WIDTH)
    if cell.part is None and cell.row.table.step:
        return show(cell.row.cells[0], WIDTH)
    if cell.part is not None:
        return as_sql(cell.value, WIDTH)
    pairs = zip(cell.row.table.node.schema, cell.row.cells, strict=False)
    return cut(", ".join(f"{column.name}={as_sql(value)}" for column, value in pairs), WIDTH)


def _name(cell: Cell) -> str:
    row, part = cell
    if isinstance(part, int):
        return row.table.node.schema[part].name
    if isinstance(part, PythonValue):
        return part.name
    if isinstance(part, Reference) and (column := column_of(part)):
        return ".".join([column.name, *path_within(part)])
    return ""


def _inputs_of(row: Row) -> list[Row]:
    """Returns a few of the input rows that it is made of."""
    found, pending = list[Row](), [row]
    while pending and len(found) < ROWS:
        row = pending.pop()
        found += [row] if row.origin else []
        pending += [side[0] for side in reversed(row.parents) if side]
    return found


def _number(value: object) -> float | None:
    return float(value) if isinstance(value, int | float | Decimal) and value == value else None


def _rows(count: int) -> str:
    return f"{count:,} row{'s' * (count != 1)}"
