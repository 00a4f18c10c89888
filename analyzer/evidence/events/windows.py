"""A window's frame is less than its partition, or its order has ties."""

from collections.abc import Iterator

from ...logical.expressions import Over
from ...logical.functions import is_aggregate
from ...logical.printing import as_sql
from ..cells import Cell, is_same
from ..tables import frozen, value_of
from ..windows import function_of
from .occurrence import Occurrence, Trial

_RUNNING = ("sum", "count")  # which people do mean to accumulate


def partial_frame(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, over = cell
    if not (isinstance(over, Over) and is_aggregate(over.operands[0])):
        return
    window = trial.dependencies.windows.of(row, over)
    if not window or len(window.frame) == len(window.partition):
        return
    text = (
        f"{trial.written(over.operands[0])} read {len(window.frame):,} of the "
        f"{len(window.partition):,} rows of its partition"
    )
    if over.frame:
        yield Occurrence("partial-frame", over, False, text)
    elif not is_same(whole := value_of(window.partition[-1], over), cell.value):
        text += f", as an ordered window ends at the current row; all give {as_sql(whole)}"
        yield Occurrence("partial-frame", over, function_of(over) not in _RUNNING, text)


def tied(cell: Cell, trial: Trial) -> Iterator[Occurrence]:
    row, over = cell
    if not (isinstance(over, Over) and over.order):
        return
    window = trial.dependencies.windows.of(row, over)
    if window and len(window.peers) > 1:
        first, last = (window.partition[window.peers[at]] for at in (0, -1))
        if frozen(first.cells) != frozen(last.cells):
            said = trial.equalities(over.order, [value_of(row, each) for each in over.order])
            text = f"{len(window.peers):,} rows tie in the window's order, with {said}"
            yield Occurrence("order-tied", over, True, text)
