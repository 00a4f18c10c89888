"""An operation is given some text that is looked for later, and leaves it out of its result."""

import itertools
from collections import deque
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from ... import steps
from ...display import show
from ...logical import nodes
from ...logical.expressions import Constant, Expression, FunctionCall
from ..cells import Cell, is_operation
from ..evaluations import PythonValue
from ..paths import parts_of
from ..tables import UNKNOWN, Row, Table
from .occurrence import Occurrence, Trial

DEEPEST = 6  # levels of a value that are searched
NEAREST = 60  # values behind a comparison
_LOOKING = ("=", "<=>", "in", "array_contains")


def overlooked(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """A condition did not find the text that it looks for, though the row had it earlier."""
    part = cell.part
    if isinstance(part, FunctionCall) and part.function in _LOOKING and cell.value is False:
        constants = (each.value for each in part.operands if isinstance(each, Constant))
        for word in (each for each in constants if isinstance(each, str) and each):
            for _, event in _omissions(trial, _nearest(trial, cell), word, is_exact=True):
                if type(event.at) is FunctionCall and event.at is not part:
                    text = f"{event.text}, which {trial.written(part)} looks for"
                    yield event._replace(text=text)
                    return


def omitted_word(
    trial: Trial, rows: Container[Row], words: Sequence[str]
) -> tuple[Cell, Occurrence] | None:
    """Returns the last operation that left one of the words out of one of those rows."""
    for table, word in itertools.product(reversed(trial.outputs.walk()), words):
        for parent in (row for side in table.inputs for row in side.rows if row in rows):
            if not holds(parent.cells, word):
                continue
            children = [row for row in table.rows if parent in row.all_parents()]
            if any(holds(row.cells, word) for row in children):
                continue
            made = trial.dependencies.closure(_results(trial, table, parent, children))
            if found := list(_omissions(trial, made, word)):
                return min(found, key=lambda each: _narrowest(trial, each[0], word))
    return None


def _results(trial: Trial, table: Table, parent: Row, children: Sequence[Row]) -> list[Cell]:
    if table.step:
        is_each = isinstance(table.step.operator, steps.Each)
        made = trial.dependencies.calls.result(table, parent) if is_each else None
        # A flatMap's items are followed one by one, past the list that they were in.
        lists = (each.origin[0] for each in made.operands[:1] if each.origin) if made else ()
        return [trial.dependencies.evaluation(parent, e) for e in filter(None, [made, *lists])]
    is_computing = isinstance(table.node, nodes.Project | nodes.Aggregate)
    return [Cell(row, at) for row in children[:is_computing] for at in range(len(row.cells))]


def _omissions(
    trial: Trial, cells: Iterable[Cell], word: str, is_exact: bool = False
) -> Iterator[tuple[Cell, Occurrence]]:
    for cell in cells:
        operands, part = trial.dependencies.of(cell), cell.part
        if not is_operation(cell) or cell.value is UNKNOWN or holds(cell.value, word, is_exact):
            continue
        is_whole = not (isinstance(part, PythonValue) and part.path)
        if is_whole and any(holds(each.value, word, is_exact) for each in operands):
            assert isinstance(part, Expression)
            at = (part.at or part) if isinstance(part, PythonValue) else part
            code = part.how if isinstance(part, PythonValue) else trial.written(part)
            text = f"{code} was given {show(word, 60)}, and gave {show(cell.value, 60)}"
            yield cell, Occurrence("value-lost", at, True, text)


def _narrowest(trial: Trial, cell: Cell, word: str) -> tuple[bool, int]:
    """Most operations on a whole record leave the word out. The telling one is nearest to it."""
    values = (each.value for each in trial.dependencies.of(cell) if holds(each.value, word))
    return min((not holds(each, word, True), len(show(each, 10_000))) for each in values)


def _nearest(trial: Trial, cell: Cell) -> Iterator[Cell]:
    pending = deque([cell])
    for _ in range(NEAREST):
        if not pending:
            return
        yield (cell := pending.popleft())
        pending += trial.dependencies.of(cell)[:NEAREST]


def holds(value: Any, word: str, is_exact: bool = False, depth: int = DEEPEST) -> bool:
    if isinstance(value, str):
        return word == value if is_exact else word.lower() in value.lower()
    return depth > 0 and any(holds(each, word, is_exact, depth - 1) for _, each in parts_of(value))
