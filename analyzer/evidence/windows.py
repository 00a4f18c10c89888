"""The partition and the frame that a window's function had for a row."""

import bisect
import functools
import math
from typing import Any, NamedTuple

from ..logical.expressions import Constant, Expression, FunctionCall, Over, WindowFrame
from .tables import UNKNOWN, Row, Table, frozen, grouped, value_of

_OFFSETS = {"lag": -1, "lead": 1}
RANKS = ("row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile")


class Window(NamedTuple):
    partition: list[Row]  # in the window's order
    frame: range  # of those, the ones that the function read
    peers: range  # and the ones that the order does not tell from the row

    @property
    def rows(self) -> list[Row]:
        return self.partition[self.frame.start : self.frame.stop]


def function_of(over: Over) -> str:
    function = over.operands[0]
    return function.function if isinstance(function, FunctionCall) else ""


class Windows:
    """Orders each partition once, by the values that Spark gave for its keys."""

    def __init__(self) -> None:
        self._of = functools.cache(_windows)

    def of(self, row: Row, over: Over) -> Window | None:
        """Returns None if some key's value is unknown."""
        return self._of(row.table, over).get(row)


def _windows(table: Table, over: Over) -> dict[Row, Window]:
    keys, found = over.operands[1 : 1 + over.keys], {}
    rows = [each for each in table.rows if over in each.values]
    if any(value_of(row, key) is UNKNOWN for row in rows for key in over.operands[1:]):
        return {}
    for partition in grouped(rows, lambda row: [value_of(row, key) for key in keys]).values():
        for key in reversed(over.order):
            _sort(partition, key)
        numbered = grouped(enumerate(partition), lambda e: [value_of(e[1], k) for k in over.order])
        for tied in numbered.values():
            peers = range(tied[0][0], tied[-1][0] + 1)
            for at, row in tied:
                found[row] = Window(partition, _frame(over, partition, at, peers), peers)
    return found


def _sort(rows: list[Row], key: Expression) -> None:
    """As in Spark, nulls are the least unless the key says otherwise, and NaN is the greatest."""
    way = key.function if isinstance(key, FunctionCall) else ""
    nulls = 1 if way in ("asc_nulls_last", "desc_nulls_first") else -1

    def rank(value: Any) -> tuple[Any, ...]:
        if isinstance(value, tuple | list):
            return 0, False, tuple(map(rank, value))
        return (nulls,) if value is None else (0, value != value, frozen(value))

    rows.sort(key=lambda row: rank(value_of(row, key)), reverse=way.startswith("desc"))


def _frame(over: Over, partition: list[Row], at: int, peers: range) -> range:
    name, size = function_of(over), len(partition)
    if name in _OFFSETS:
        given = over.operands[0].operands[1:2]
        steps = next(
            (e.value for e in given if isinstance(e, Constant) and type(e.value) is int), 1
        )
        other = at + _OFFSETS[name] * steps
        return range(max(other, 0), min(other + 1, size))
    usual = WindowFrame("range", -math.inf, 0 if over.order else math.inf)
    unit, start, end = usual if name in RANKS else over.frame or usual
    if unit == "rows":
        return range(int(max(at + start, 0)), int(max(min(at + end + 1, size), 0)))
    if {start, end} <= {-math.inf, 0, math.inf}:
        return range(0 if start else peers.start, size if end else peers.stop)
    return _by_value(over.order[0], partition, at, start, end) or range(size)


def _by_value(key: Expression, rows: list[Row], at: int, start: float, end: float) -> range | None:
    """Returns None unless the key and the offsets are plain numbers."""
    values = [frozen(value_of(row, key)) for row in rows]
    numbers = [each for each in values if isinstance(each, int | float)]
    if len(numbers) < len(values) or math.isnan(start) or math.isnan(end):
        return None
    numbers = [-each for each in numbers] if numbers[0] > numbers[-1] else numbers
    own = numbers[at]
    return range(bisect.bisect_left(numbers, own + start), bisect.bisect_right(numbers, own + end))
