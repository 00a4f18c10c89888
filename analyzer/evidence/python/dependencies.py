"""The dependencies of cells that Python computes: records, their parts, and values in functions."""

import contextlib
import functools
import heapq
from collections import deque
from collections.abc import Container, Iterable, Sequence
from typing import Any

from ... import steps
from ...fields import as_number, last_number
from ...logical import nodes
from ...logical.expressions import UdfCall
from ..cells import Cell, Dependencies
from ..evaluations import Code, Evaluation, Path, PythonValue, Tracer, function_name
from ..paths import existing, follow, key_in, part_of, written_path
from ..tables import UNKNOWN, Row, Table, frozen
from . import folds
from .calls import Calls
from .slicing import Part, Slicer, written

FOLLOWED = 20  # of the records that a reducer or a group merges
SHORT = 30  # characters of code that can serve as a value's name
_CHANGEABLE = "called again, the function gave another value, so the run's may differ too"


class PythonDependencies(Dependencies):
    """Calls a function again only for the rows that are asked about, and only so often.

    Of a large group it follows some records, and first those that are `favoured`.
    """

    def __init__(
        self, tracer: Tracer | None = None, favoured: Container[Row] = (), most: int = 10_000
    ) -> None:
        super().__init__()
        self.calls, self._slicer, self._favoured = Calls(tracer), Slicer(), favoured
        self._tracer, self._most, self._allowance = tracer, most, most
        self._first_step = tracer.steps if tracer else 0
        self._cells: dict[tuple[Row, Evaluation | None, Path], Cell] = {}
        self._followed: dict[Row, dict[Row, None]] = {}  # the members of each group
        self._explored: set[Cell] = set()
        self._levels = functools.cache(folds.levels)
        self._record = functools.cache(self.calls.record)
        self.is_sampled = False  # some records of a group were not followed
        self.is_cut = False  # some values were not followed, as the work had reached its limit

    def explore(self, cells: Sequence[Cell]) -> bool:
        """Finds all that the cells depend on, and returns whether that was within the limit.

        Half of the work goes to what is nearest, and the rest to some ways back to the inputs.
        """
        with self._tracer or contextlib.nullcontext():
            pending, is_first = deque(cells), not self._explored
            while pending and not self.is_cut:
                if is_first and 2 * self._work > self._most:
                    self.closure(cells)
                    is_first = False
                fresh = [each for each in self.of(pending.popleft()) if each not in self._explored]
                self._explored.update(fresh)
                pending += fresh
        return not self.is_cut

    def _go_on_from(self, cells: Sequence[Cell]) -> None:
        """Each earlier action gets as much work as the last."""
        self._first_step = self._tracer.steps if self._tracer else 0
        self._most, self.is_cut = len(self._cells) + self._allowance, False
        with self._tracer or contextlib.nullcontext():
            self.closure(cells)

    def record(self, row: Row, path: Path = ()) -> Cell:
        """Returns the cell of a part of a row's record, or of as much of it as there is."""
        return self._cell(row, None, existing(row.cells[0], path), False)

    def evaluation(self, row: Row, made: Evaluation) -> Cell:
        """Returns the cell of a value that was computed on that row."""
        return self._cell(row, made, (), False)

    def deciding(self, table: Table, parent: Row) -> list[Cell]:
        """Returns what decided whether a row gets through a filter, a flatMap or a join."""
        operator = table.step and table.step.operator
        if isinstance(operator, steps.Join):
            return [self.record(parent, (0,))]
        made = self.calls.result(table, parent) if isinstance(operator, steps.Each) else None
        if not made:
            return []
        is_kept = parent in table.children[0] if made.parts is not None else None
        if operator != steps.Each("filter") and is_kept is not None:
            items = made.operands if is_kept else [made]
            return [self.evaluation(parent, e) for each in items[:1] for e in _conditions(each)]
        return [self.evaluation(parent, made)]

    @property
    def _work(self) -> int:
        recorded = self._tracer.steps - self._first_step if self._tracer else 0
        return len(self._cells) + recorded // 4

    def _cell(self, row: Row, of: Evaluation | None, path: Path, is_example: bool) -> Cell:
        if not (cell := self._cells.get((row, of, path))):
            value = follow(of.value if of else row.cells[0], path)
            cell = self._cells[row, of, path] = Cell(row, PythonValue(of, path, value, is_example))
        return cell

    def _find(self, cell: Cell) -> list[Cell]:
        row, part = cell
        if isinstance(part, PythonValue):
            if part.of:
                return self._within(row, part, Part(part.of, part.path))
            return self._making(row, part)
        if row.table.step:
            return self._deciding(row) if part is None else []
        if isinstance(part, int) and isinstance(row.table.node, nodes.Scan) and any(row.parents):
            return [self._converted(row, part)]
        found = super()._find(cell)
        is_called = isinstance(part, UdfCall) and part in row.table.functions and self._can_go_on()
        if isinstance(part, UdfCall) and is_called and (made := self.calls.udf(row, part)):
            found.append(self.evaluation(row, made))
        return found

    def _can_go_on(self) -> bool:
        self.is_cut = self.is_cut or self._work > self._most
        return not self.is_cut

    def _within(self, row: Row, shown: PythonValue, part: Part) -> list[Cell]:
        made, path = part
        shown.at, shown.how = made.at, written(part)
        shown.name = made.name and made.name + written_path(made.value, path)
        if made.kind == "argument":
            return self._given(shown, made.source) if made.source else []
        found = self._slicer.sources(part)
        cell = functools.partial(self._cell, row, is_example=shown.is_example)
        outside = [e for e in made.operands if e.outside and Part(e) not in found.every]
        if outside and not made.outside:
            self._outside[Cell(row, shown)] = [cell(each, ()) for each in outside]
        shown.passes = bool(found.same) and not (found.others or found.members)
        if shown.passes and not (shown.name or path) and len(made.text) <= SHORT:
            shown.name = made.text
        if not found.every and made.parts and path:  # a literal is there once for each record
            shown.how = ""
            return [] if shown.is_example else [Cell(row)]
        if not made.at:
            shown.how = shown.how or f"given by {row.table.node.call.method}" * (not made.operands)
        shown.members = [[cell(*each)] for each in found.members]
        if len(shown.members) > 1:
            shown.how += f" over {len(shown.members):,} items"
        return list(dict.fromkeys(cell(*each) for each in found.every))

    def _given(self, shown: PythonValue, source: Cell) -> list[Cell]:
        """A DataFrame's cell is followed as a whole."""
        if source.row.table.step:
            source = self.record(source.row, shown.path)
        shown.passes = not shown.path or getattr(source.part, "path", ()) == shown.path
        if shown.passes:  # the function may since have changed a part of its own copy
            shown.value = source.value
        return [source]

    def _making(self, row: Row, shown: PythonValue) -> list[Cell]:
        table, path = row.table, shown.path
        assert table.step
        operator, method = table.step.operator, table.node.call.method
        shown.how = f"given by {method}"
        if isinstance(table.node, nodes.Scan):
            return self._read(row, shown)
        if not self._can_go_on():
            shown.how += ", and followed no further"
            return []
        match operator, path:
            case ((steps.Combine() | steps.Group() | steps.Join()), (0, *_)):
                return self._passed(shown, next(row.all_parents()), path)
            case steps.Join("anti"), _:
                return self._passed(shown, row.parents[0][0], path)
            case steps.Join(), (1, int(side), *rest):
                own = row.parents[side]
                return self._passed(shown, own[0], (1, *rest)) if own else []
            case steps.Group(), (1, int(side), int(turn), *rest):
                return self._passed(shown, row.parents[side][turn], (1, *rest))
            case steps.Group(), (1, int(side)):
                shown.how = method
                return self._merged(row, shown, row.parents[side], [(1,)])
            case ((steps.Group() | steps.Join()), _) | (steps.Combine(), ()):
                return [self.record(row, (*path, at)) for at in range(len(shown.value))]
            case _ if folds.is_fold(table):
                return self._folded(row, shown)
            case steps.Number(), (0, *rest):
                return self._passed(shown, row.parents[0][0], tuple(rest))
            case steps.Number(), _:
                return [Cell(row.parents[0][0])] if path else [self.record(row, (0,))]
            case ((steps.Each(kind="map" | "flat" | "pair") | steps.Opaque()), _):
                return self._computed(row, shown)
        return self._passed(shown, next(row.all_parents()), path)

    def _passed(self, shown: PythonValue, parent: Row, path: Path) -> list[Cell]:
        shown.passes = True
        return [self.record(parent, path)]

    def _computed(self, row: Row, shown: PythonValue) -> list[Cell]:
        if made := self._record(row):
            shown.passes = True
            return [self._cell(row.parents[0][0], made, shown.path, False)]
        if not (row.table.step and isinstance(row.table.step.operator, steps.Each)):
            shown.how += ", whose records could not be followed"
            return []
        shown.remark = _CHANGEABLE if self._tracer else ""
        return [self.record(row.parents[0][0])]

    def _folded(self, row: Row, shown: PythonValue) -> list[Cell]:
        rounds, members = self._levels(row)
        path = shown.path[len(folds.value_path(row.table)) :]
        paths, examples = folds.fold(self.calls, self._slicer, rounds, path)
        if len(members) == 1 and not examples and paths == [shown.path] and row.table.functions:
            return self._passed(shown, members[0], shown.path)
        shown.at, shown.how = row.table.node, row.table.node.call.method
        head = self._slicer.made_by(examples[0]).of if examples else None
        if head and isinstance(head.at, Code):
            shown.at, shown.how = head.at, head.text
        elif all(self.calls.merges(each, folds.value_path(row.table)) for each in rounds):
            shown.how += f"({function_name(self.calls.functions(row.table)[-1])})"
        cells = [self._cell(row, *each, True) for each in examples if each.of.node]
        return self._merged(row, shown, members, paths) + cells

    def _merged(
        self, row: Row, shown: PythonValue, members: Sequence[Row], paths: list[Path]
    ) -> list[Cell]:
        chosen = self._chosen(members, paths[0] if paths else None, shown.value)
        self._followed.setdefault(row, {}).update(dict.fromkeys(chosen))
        shown.members = [[self.record(e, path) for path in paths] or [Cell(e)] for e in chosen]
        shown.left_out = len(members) - len(chosen)
        shown.how += f" over {len(members):,} record{'s' * (len(members) != 1)}"
        return [cell for each in shown.members for cell in each]

    def _chosen(self, members: Sequence[Row], path: Path | None, result: Any) -> list[Row]:
        """Returns the favoured ones, the extremes, one that equals the result, and some others."""
        favoured = [each for each in members if each in self._favoured]
        if len(members) <= FOLLOWED:
            return list(dict.fromkeys([*favoured, *members]))
        self.is_sampled, telling = True, list[Row]()
        if path is not None:
            values = {each: follow(each.cells[0], path) for each in members}
            numbers = {each: _number(value) for each, value in values.items()}
            known = [each for each in members if numbers[each] is not None]
            telling = [each for each in members if numbers[each] is None][:2]
            for extremes in (heapq.nlargest, heapq.nsmallest):
                telling += extremes(2, known, key=lambda each: numbers[each] or 0)
            if isinstance(result, str):
                telling += [each for each in members if frozen(values[each]) == result][:1]
        spread = members[:: len(members) // FOLLOWED + 1]
        return list(dict.fromkeys([*favoured[: FOLLOWED // 3], *telling, *spread]))[:FOLLOWED]

    def _deciding(self, row: Row) -> list[Cell]:
        table, parents = row.table, list(row.all_parents())
        assert table.step
        if isinstance(table.node, nodes.Scan) or not parents:
            return [*map(Cell, parents)]
        if not self._can_go_on():
            return []
        own: Iterable[Cell] = ()
        match table.step.operator:
            case steps.Each("filter"):
                own = self.deciding(table, parents[0])
            case steps.Each("flat") if made := self._record(row):
                own = [self.evaluation(parents[0], each) for each in _conditions(made)]
            case steps.Opaque(total=False) if not self._record(row):
                return []
            case steps.Join():
                own = [self.record(each, (0,)) for each in parents]
            case _ if isinstance(table.node, nodes.Aggregate) or folds.is_fold(table):
                members = self._levels(row)[1] if folds.is_fold(table) else parents
                followed = self._followed.get(row) if len(table.inputs) == 1 else None
                parents = list(followed or self._chosen(members, None, None))
                is_keyed = isinstance(table.node, nodes.Aggregate)
                own = [self.record(each, (0,)) for each in parents] if is_keyed else ()
        return [*map(Cell, parents), *own]

    def _read(self, row: Row, shown: PythonValue) -> list[Cell]:
        """A record of a source is an input, or else a DataFrame's row."""
        if not any(row.parents):
            shown.how = written_path(row.cells[0], shown.path)
            return []
        parent, path = row.parents[0][0], shown.path
        positions = [at for at in range(len(parent.cells)) if not path or at == path[0]]
        shown.passes = len(path) == 1
        shown.name = written_path(row.cells[0], path).lstrip(".")
        return [Cell(parent, at) for at in positions]

    def _converted(self, row: Row, position: int) -> Cell:
        """Returns the part of an RDD's record that a DataFrame made a column of."""
        parent = row.parents[0][0]
        record, value = parent.cells[0], frozen(row.cells[position])
        keys = [key_in(record, each) for each in (position, row.table.node.schema[position].name)]
        keys = [key for key in keys if part_of(record, key) is not UNKNOWN]
        equal = [key for key in keys if frozen(part_of(record, key)) == value]
        return self.record(parent, tuple((equal or keys)[:1]))


def _conditions(item: Evaluation) -> list[Evaluation]:
    """Returns those under which a flatMap's function gave an item."""
    found, pending = list[Evaluation](), [item]
    while pending:
        found += (made := pending.pop()).conditions
        if made.origin:
            pending.append(made.origin[0])
        elif not made.at:
            pending += made.operands
    return found


def _number(value: Any) -> float | None:
    number = last_number(value) if isinstance(value, tuple | list | dict) else as_number(value)
    return number if number == number else None
