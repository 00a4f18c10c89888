"""A sum adds one subtotal several times, as after a join that repeats it."""

from collections import Counter
from collections.abc import Iterator

from ...logical.expressions import Expression, FunctionCall
from ...logical.functions import is_aggregate
from ...logical.printing import as_sql
from ..cells import Cell, is_operation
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


def _subtotals(term: Cell, trial: Trial) -> set[Cell]:
    """Returns the sums and counts that go into it as they are."""
    found, pending = set[Cell](), [term]
    while pending:
        cell = pending.pop()
        part, function = cell.part, getattr(cell.part, "function", "")
        if isinstance(part, Expression) and is_aggregate(part):
            found |= {cell} if function in ("sum", "count") else set()
        elif part is not None and (function in _ADDITIVE or not is_operation(cell)):
            pending += trial.dependencies.of(cell)
    return found
