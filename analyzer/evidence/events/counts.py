"""A count takes in what seems meant to be left out: a false, a zero, or a row with no match."""

from collections.abc import Iterator

from ...logical import nodes
from ...logical.expressions import Expression, FunctionCall
from ...logical.functions import counted_flag
from ...logical.printing import as_sql
from .. import joins
from ..cells import Cell
from ..tables import Row
from .occurrence import Occurrence, Trial


def counted_false(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    part = cell.part
    if isinstance(part, Expression) and (flag := counted_flag(part)):
        values = (each.value for each in trial.dependencies.of(cell) if each.part is flag)
        if unset := [each for each in values if each is False or (type(each) is int and not each)]:
            rows = f"{len(unset):,} row{'s' * (len(unset) > 1)}"
            text = f"{trial.written(part)} also counted {rows} that gave {as_sql(unset[0])}"
            yield Occurrence("counted-false", part, True, text)


def counted_unmatched(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """Only where that row is the group's only one, so that 1 stands for none."""
    part = cell.part
    if isinstance(part, FunctionCall) and part.function == "count" and cell.value == 1:
        counted = trial.dependencies.of(cell)
        if len(counted) == 1 and counted[0].part is None and _is_unmatched(counted[0].row):
            text = f"{trial.written(part)} counted a row that an outer join kept with no match"
            yield Occurrence("counted-unmatched", part, True, text)


def _is_unmatched(row: Row) -> bool:
    while isinstance(row.table.node, nodes.Project | nodes.Filter) and any(row.parents):
        row = row.parents[0][0]
    return isinstance(row.table.node, nodes.JoinOn) and any(joins.lacks(row, s) for s in (0, 1))
