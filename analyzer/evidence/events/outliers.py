"""A number or a date is far from those of other rows, or an input has a rare category."""

from collections import Counter
from collections.abc import Iterator
from decimal import Decimal

from ...far_dates import is_far
from ...logical.expressions import CaseWhen, Expression, Over
from ...logical.functions import is_aggregate
from ...logical.printing import as_sql
from ...search.influence import Norm
from ..cells import Cell, is_operation
from ..readers import Declaration
from ..tables import Table
from .occurrence import Occurrence, Trial

FEWEST = 20  # values, to tell what is usual
SAMPLE = 500
CATEGORIES = 20  # values of a column, beyond which each is rare
RARE = 0.02  # of the rows
OF_AN_INPUT = ("outlier-born", "rare-value")  # these say that a record is unlike the others


def outlier(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """Only where none of its operands is odd already. A total is as large as its group is."""
    part = cell.part
    if not (isinstance(part, Expression) and is_operation(cell) and _is_odd(cell, trial)):
        return
    operands = trial.dependencies.of(cell)
    if isinstance(part, Over | CaseWhen) or is_aggregate(part) or not operands:
        return
    if not any(_is_odd(each, trial) for each in operands):
        text = f"{trial.written(part)} gave {as_sql(cell.value)}, far from its usual results"
        yield Occurrence("outlier-born", part, True, text)


def far_date(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    part = cell.part
    if not (isinstance(part, Expression) and is_operation(cell) and is_far(cell.value)):
        return
    if not any(is_far(each.value) for each in trial.dependencies.of(cell)):
        text = f"{trial.written(part)} gave {cell.value}, which is outside the years 1 to 9999"
        yield Occurrence("far-date", part, True, text)


def rare_value(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if row.origin and isinstance(part, int) and isinstance(cell.value, str):
        counts, size = trial.once(_categories, row.table, part), len(row.table.rows)
        if 0 < (count := counts[_folded(cell.value)]) <= RARE * size:
            node = row.table.node
            name = node.schema[part].name
            text = f"{name} is {as_sql(cell.value)} in only {count:,} of {size:,} input rows"
            at = trial.once(Declaration, name, node)
            yield Occurrence("rare-value", at, False, text, value=_folded(cell.value))


def _categories(table: Table, position: int) -> Counter[str]:
    values = (row.cells[position] for row in table.rows)
    counts = Counter(_folded(each) for each in values if isinstance(each, str))
    return counts if len(counts) <= CATEGORIES else Counter()


def _folded(text: str) -> str:
    """Another spelling of a common value is a near miss, which has its own events."""
    return text.strip().lower()


def _is_odd(cell: Cell, trial: Trial) -> bool:
    if cell.part is None or not _is_number(value := cell.value):
        return False
    norm = trial.once(_norm, cell.row.table, cell.part)
    return bool(norm and norm.oddity(float(value)).striking)


def _norm(table: Table, part: int | Expression) -> Norm | None:
    values = (Cell(row, part).value for row in table.rows[:: len(table.rows) // SAMPLE + 1])
    numbers = [float(each) for each in values if _is_number(each)]
    return Norm(numbers) if len(numbers) >= FEWEST else None


def _is_number(value: object) -> bool:
    return type(value) in (int, float, Decimal) and value == value
