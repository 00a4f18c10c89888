"""A reader damages a record, a union mixes columns up, or either gives a row twice."""

from collections import Counter
from collections.abc import Hashable, Iterator

from ...logical import nodes
from ..cells import Cell
from ..readers import Declaration
from ..tables import Table, column_of, frozen
from .losses import SELDOM
from .occurrence import Occurrence, Trial


def misread(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if row.misread and (part is None or cell.value is None):
        yield Occurrence(row.misread[0], row.table.node, True, row.misread[1])


def misdeclared(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if isinstance(part, int) and (found := (row.misread_cells or {}).get(part)):
        node = row.table.node
        yield Occurrence(
            found[0], trial.once(Declaration, node.schema[part].name, node), True, found[1]
        )


def misaligned(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if not (isinstance(part, int) and isinstance(node := row.table.node, nodes.Union)):
        return
    names = [each.name.lower() for each in node.schema]
    for _, read in trial.dependencies.of(cell):
        column = None if isinstance(read, int) or read is None else column_of(read)
        if column and column.name.lower() != names[part] and column.name.lower() in names:
            text = f"the union goes by position, and put {column.name} under {names[part]}"
            yield Occurrence("union-misaligned", node, True, text)


def renamed(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    """The Rows of an RDD become a frame by position too, under the names of the first."""
    row, part = cell
    if isinstance(part, int) and isinstance(node := row.table.node, nodes.Scan):
        names = [each.name for each in node.schema]
        for record in (each.cells[0] for each in row.all_parents()):
            own = list(getattr(record, "__fields__", ()))[part : part + 1]
            if own and own[0] != names[part] and own[0] in names:
                text = f"the Rows go by position, which put {own[0]} under {names[part]}"
                yield Occurrence("union-misaligned", node, True, text)


def repeated(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    is_united = part is None and isinstance(node := row.table.node, nodes.Union)
    if is_united and frozen(row.cells) in trial.once(_on_both_sides, row.table):
        yield Occurrence("union-repeated", node, True, "both sides of the union have this row")


def repeated_input(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, part = cell
    if (
        part is None
        and row.origin
        and (copies := trial.once(_copies, row.table)[frozen(row.cells)])
    ):
        text = f"the input has a row {copies:,} times, the same in every column"
        yield Occurrence("input-repeated", row.table.node, False, text)


def _copies(source: Table) -> Counter[Hashable]:
    """Counts the rows that come again, unless that is usual there, as in a table of few values."""
    counts = Counter(frozen(row.cells) for row in source.rows)
    again = Counter({row: count for row, count in counts.items() if count > 1})
    return again if len(again) < SELDOM * len(counts) else Counter()


def _on_both_sides(union: Table) -> set[Hashable]:
    first = {frozen(row.cells) for row in union.rows if row.parents[0]}
    return first & {frozen(row.cells) for row in union.rows if not row.parents[0]}
