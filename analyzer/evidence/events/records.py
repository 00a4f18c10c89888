"""What the steps of an RDD job do to records: they lose them, or meet them with odd keys."""

from collections.abc import Hashable, Iterator
from typing import Any

from ... import steps
from ...display import show
from ...logical import nodes
from ..cells import Cell
from ..evaluations import Code, Evaluation, PythonValue
from ..paths import part_of
from ..tables import UNKNOWN, Row, Table, frozen, grouped
from . import matches
from .occurrence import Occurrence, Trial

CHECKED = 20  # records of a step, for whether it keeps their keys


def joined(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """The lack of a match happens to the record, and to the None that stands for the other side."""
    row, part = cell
    if isinstance(row.table.node, nodes.JoinOn):
        if part is None:
            yield from matches.multiplied(cell, trial)
        is_none = isinstance(part, PythonValue) and not (part.of or trial.dependencies.of(cell))
        if part is None or (is_none and cell.value is None):
            yield from matches.unmatched(Cell(row), trial)


def odd_key(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """Unlike SQL, a join of RDDs matches None with None."""
    row, part = cell
    if part is None and isinstance(node := row.table.node, nodes.Aggregate | nodes.JoinOn):
        key, is_join = _key(row), isinstance(node, nodes.JoinOn)
        if is_join and not (node.deciding and all(row.parents)):
            return
        for each in key if isinstance(key, tuple) else [key]:
            if each is None or (isinstance(each, str) and not each.strip()):
                text = f"the records whose key is {show(key, 60)} "
                text += "all match each other" if is_join else "make one group"
                yield Occurrence("null-key" if each is None else "blank-key", node, is_join, text)
                return


def lost(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """A step lost a record that has this one's key, by which a later step merges them."""
    row, part = cell
    for side in losing_sides(row.table) if part is None and trial.is_whole else ():
        if row.parents[side]:
            others = trial.once(_lost_by_key, trial, row.table, side)
            for other in others.get(frozen(_key(row)), ())[:1] if others else ():
                yield trial.once(loss, trial, row.table, side, other)._replace(elsewhere=True)


def losing_sides(table: Table) -> tuple[int, ...]:
    """A join loses all the records that have a key, and so none of a group that is left."""
    match table.step and table.step.operator:
        case steps.Each("filter" | "flat") | steps.Sample():
            return (0,)
    return ()


def loss(trial: Trial, table: Table, side: int, row: Row) -> Occurrence:
    """Says why a filter, a flatMap or a sample lost that record."""
    is_filter, method = isinstance(table.node, nodes.Filter), table.node.call.method
    kind = "dropped" if is_filter else "explode-lost"
    cells = trial.dependencies.deciding(table, row)
    last = cells[-1].part.of if cells and isinstance(cells[-1].part, PythonValue) else None
    test = _deciding(last) if last else None
    if not (test and isinstance(test.at, Code)):
        return Occurrence(kind, table.node, False, f"this {method} dropped a record")
    if test.kind == "raised":
        return Occurrence(kind, test.at, True, f"a record was dropped, as {test.text} raised")
    text = f"a record was dropped, as {test.text} was {show(test.value, 60)}"
    return Occurrence(kind, test.at, False, text)


def _deciding(made: Evaluation) -> Evaluation:
    """Returns the part of a condition that settled it."""
    while True:
        if made.origin and not made.origin[1] and not made.is_condition:
            made = made.origin[0]
        elif made.conditions and not made.operands:  # as in `return False`
            made = made.conditions[-1]
        elif type(made.node).__name__ == "BoolOp" and made.operands and made.operands[-1].at:
            made = made.operands[-1]
        else:
            return made


def _lost_by_key(trial: Trial, table: Table, side: int) -> dict[Hashable, list[Row]]:
    return grouped(table.lost(side), _key) if table in trial.once(_keyed, trial.outputs) else {}


def _keyed(outputs: Table) -> set[Table]:
    """Returns the steps whose records keep their keys up to a step that merges by key."""
    found, feeding = set[Table](), set[Table]()
    for table in reversed(outputs.walk()):
        if table.step and isinstance(table.node, nodes.Aggregate):
            feeding.update(table.inputs)
        elif table in feeding and table.step:
            rows = table.rows[:: len(table.rows) // CHECKED + 1]
            keys = [(_key(row), _key(parent)) for row in rows for parent in row.all_parents()]
            if all(own is not UNKNOWN and frozen(own) == frozen(other) for own, other in keys):
                found.add(table)
                feeding.update(table.inputs)
    return found


def _key(row: Row) -> Any:
    return part_of(row.cells[0], 0)
