"""A step keeps one of several rows that differ, and nothing says which, or it only estimates."""

from collections.abc import Iterator

from ...logical import nodes
from ...logical.expressions import Expression, FunctionCall
from ...logical.printing import as_sql
from ..cells import Cell
from ..tables import UNKNOWN, frozen, grouped
from .occurrence import Occurrence, Trial

_ANY = ("first", "first_value", "last", "last_value", "any_value")


def one_of_duplicates(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if isinstance(part, Expression) or not isinstance(node := row.table.node, nodes.Distinct):
        return
    if len(rows := row.parents[0]) > 1:
        columns = enumerate(node.schema) if part is None else [(part, node.schema[part])]
        names = [e.name for at, e in columns if len({frozen(r.cells[at]) for r in rows}) > 1]
        kept = f"this step kept one of {len(rows):,} rows"
        if names:
            text = f"{kept}, which differ in {', '.join(names[:3])}"
            yield Occurrence("arbitrary-choice", node, True, text)
        elif part is None:
            yield Occurrence("dropped", node, False, f"{kept} that are equal")


def any_value(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    if isinstance(part := cell.part, FunctionCall) and part.function in _ANY:
        read = (each.value for each in trial.dependencies.of(cell) if each.part is part.operands[0])
        values = grouped((each for each in read if each is not UNKNOWN), lambda value: value)
        if len(values) > 1:
            text = f"{trial.written(part)} chose {as_sql(cell.value)} of {len(values):,} values"
            yield Occurrence("arbitrary-choice", part, True, text)


def estimate(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    part = cell.part
    if isinstance(part, FunctionCall) and "approx" in part.function and cell.value is not UNKNOWN:
        yield Occurrence("estimate", part, True, f"{trial.written(part)} is only an estimate")
