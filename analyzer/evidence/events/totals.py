"""A total takes in one value several times, as after a join that repeats it."""

from collections import Counter
from collections.abc import Iterator

from ...logical.expressions import Expression, FunctionCall
from ...logical.functions import is_aggregate
from ...logical.nodes import JoinOn
from ...logical.printing import as_sql
from ..cells import Cell, is_operation
from ..tables import Table
from .occurrence import Occurrence, Trial

_ADDITIVE = ("+", "-", "coalesce", "nvl", "ifnull", "cast", "round")


def counted_again(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    part = cell.part
    if not (isinstance(part, FunctionCall) and part.function == "sum"):
        return
    members = trial.dependencies.of(cell)
    counts = Counter(each for member in members for each in _subtotals(member, trial) if each.value)
    for subtotal, times in counts.most_common(1):
        assert isinstance(subtotal.part, Expression)
        if times > 1:
            same = f"{trial.written(subtotal.part)}, {as_sql(subtotal.value)}"
            text = f"{trial.written(part)} added the same {same}, {times:,} times"
            yield Occurrence("counted-again", part, True, text)


def fanned_out(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """Only where most rows have one match: a lookup table's price is added for every sale."""
    part = cell.part
    if not (isinstance(part, FunctionCall) and part.function in ("sum", "count", "avg")):
        return
    terms = (each for member in trial.dependencies.of(cell) for each in _terms(member, trial))
    # Each of a join's rows counts once, however often a later step repeats it.
    joined = dict.fromkeys(each for each in terms if isinstance(each.row.table.node, JoinOn))
    counts = Counter((e.row.table, given) for e in joined for given in trial.dependencies.of(e))
    for (join, given), times in counts.most_common():
        if times < 2:
            break
        if given.value and given.row.table in trial.once(_mostly_matched_once, join):
            taken = f"{trial.written(part)} took {as_sql(given.value)} from one row {times:,} times"
            text = f"{taken}, as this join repeated that row"
            yield Occurrence("counted-again", join.node, True, text, is_often_meant=True)
            return


def _mostly_matched_once(join: Table) -> list[Table]:
    sides = zip(join.inputs, join.children, strict=True)
    return [side for side, rows in sides if 2 * [*rows.values()].count(1) > len(rows)]


def _subtotals(term: Cell, trial: Trial) -> set[Cell]:
    """Returns the sums and counts that go into it as they are."""
    return {e for e in _terms(term, trial) if getattr(e.part, "function", "") in ("sum", "count")}


def _terms(cell: Cell, trial: Trial) -> set[Cell]:
    """Returns it with the cells that go into it as they are, as far back as any aggregate."""
    found, pending = set[Cell](), [cell]
    while pending:
        cell = pending.pop()
        if cell.part is None or cell in found:
            continue
        found.add(cell)
        is_total = isinstance(cell.part, Expression) and is_aggregate(cell.part)
        is_additive = getattr(cell.part, "function", "") in _ADDITIVE or not is_operation(cell)
        pending += trial.dependencies.of(cell) if is_additive and not is_total else ()
    return found
