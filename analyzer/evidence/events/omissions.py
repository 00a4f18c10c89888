"""An operation is given some text that is looked for later, and leaves it out of its result."""

import functools
import itertools
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ... import steps
from ...display import show
from ...logical import nodes
from ...logical.expressions import Constant, Expression, FunctionCall, UdfCall
from ..cells import Cell
from ..evaluations import Evaluation
from ..paths import parts_of
from ..python.folds import is_fold
from ..tables import UNKNOWN, Row, Table
from .occurrence import Occurrence, Trial

DEEPEST = 12  # levels of a value that are searched
NEAREST = 60  # values behind a comparison
ROWS = 20  # of a step, that are looked into
_LOOKING = ("=", "<=>", "in", "array_contains")


class Omission(NamedTuple):
    cell: Cell
    event: Occurrence
    given: Any  # the operand that held the text


def overlooked(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """A condition did not find the text that it looks for, though the row had it earlier."""
    part = cell.part
    if isinstance(part, FunctionCall) and part.function in _LOOKING and cell.value is False:
        constants = (each.value for each in part.operands if isinstance(each, Constant))
        for word in (each for each in constants if isinstance(each, str) and each):
            for _, event, _ in _omissions(trial, _nearest(trial, cell), word, is_exact=True):
                if event.at is not part:
                    text = f"{event.text}, which {trial.written(part)} looks for"
                    yield event._replace(text=text)
                    return


def omitted_word(trial: Trial, words: Sequence[str]) -> Omission | None:
    """Returns the last operation that was given a row with all the words, and left one out."""

    @functools.cache
    def lacking(row: Row) -> list[str]:
        return [word for word in words if not holds([*row.cells], word)]

    for table in reversed(trial.outputs.walk()):
        if isinstance(table.node, nodes.Filter | nodes.JoinOn):  # which the search for drops opened
            continue
        children = defaultdict(list)
        for row in table.rows:
            for parent in row.all_parents():
                children[parent].append(row)
        holders = (row for side in table.inputs for row in side.rows if not lacking(row))
        for parent in itertools.islice(
            (e for e in holders if all(map(lacking, children[e]))), ROWS
        ):
            nearest = min(children[parent], key=lambda each: len(lacking(each)), default=None)
            word = lacking(nearest)[0] if nearest else words[0]
            if found := list(_at_step(trial, table, parent, nearest, word)):
                return min(found, key=lambda each: _narrowness(each.given, word))
    return None


def _at_step(
    trial: Trial, table: Table, parent: Row, child: Row | None, word: str
) -> Iterator[Omission]:
    if child and (isinstance(table.node, nodes.Distinct) or is_fold(table)):
        had, kept = (each.table.record(each.cells) for each in (parent, child))
        text = f"this step was given {show(had, 80)}, and kept {show(kept, 80)}"
        cell = trial.dependencies.record(child) if table.step else Cell(child)
        yield Omission(cell, Occurrence("value-lost", table.node, True, text), had)
    elif table.step:
        yield from _in_function(trial, table, parent, word)
    elif child and isinstance(table.node, nodes.Project | nodes.Aggregate):
        cells = [Cell(child, at) for at in range(len(child.cells))]
        yield from _omissions(trial, trial.dependencies.closure(cells), word)


def _in_function(trial: Trial, table: Table, parent: Row, word: str) -> Iterator[Omission]:
    """No result depends on what was left out, so this looks at all that the call computed."""
    is_each = table.step and isinstance(table.step.operator, steps.Each)
    result = trial.dependencies.calls.result(table, parent) if is_each else None
    seen, pending = set[Evaluation](), [*filter(None, [result])]
    while pending:
        if (made := pending.pop()) in seen:
            continue
        seen.add(made)
        operands = [*made.given.values(), *made.operands]
        pending += [*operands, *made.conditions, *made.received, *made.tested]
        pending += filter(None, [made.origin and made.origin[0], made.earlier])
        if made.at and made.kind != "item" and not holds(made.value, word):
            for given in (each.value for each in operands if holds(each.value, word)):
                cell = trial.dependencies.evaluation(parent, made)
                yield Omission(cell, _event(made.at, made.text, word, made.value), given)


def _omissions(
    trial: Trial, cells: Iterable[Cell], word: str, is_exact: bool = False
) -> Iterator[Omission]:
    for cell in cells:
        part, value = cell.part, cell.value
        if isinstance(part, FunctionCall | UdfCall) and not (
            value is UNKNOWN or holds(value, word, is_exact)
        ):
            for given in (each.value for each in trial.dependencies.of(cell)):
                if holds(given, word, is_exact):
                    yield Omission(cell, _event(part, trial.written(part), word, value), given)


def _event(at: Expression | nodes.LogicalPlan, code: str, word: str, value: Any) -> Occurrence:
    text = f"{code} was given {show(word, 60)}, and gave {show(value, 60)}"
    return Occurrence("value-lost", at, True, text)


def _narrowness(given: Any, word: str) -> tuple[bool, int]:
    """Most operations on a whole record leave the word out. The telling one is nearest to it."""
    return not holds(given, word, is_exact=True), len(show(given, 10_000))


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
    if type(value) in (int, float):
        return not is_exact and word == str(value)
    if isinstance(value, dict) and word in value:
        return True
    return depth > 0 and any(holds(each, word, is_exact, depth - 1) for _, each in parts_of(value))
