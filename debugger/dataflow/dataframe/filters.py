"""Filters that keep bad rows out of a job, for when the data is to blame."""

import math
from collections.abc import Callable, Container, Iterator, Sequence
from typing import Any, NamedTuple

from ....analyzer.fields import as_number
from ....analyzer.oracles.cells import NUMBER

FAR = 3  # times the largest usual number

Row = dict[str, Any]


class RowFilter(NamedTuple):
    size: float
    sql: str
    keeps: Callable[[Row], bool]


def filters(bad: Sequence[Row], usual: Sequence[Row], read: Container[str]) -> list[RowFilter]:
    """Each drops every bad row and no usual one, by a column that is `read`. Likeliest first."""
    found = []
    for name in (each for each in bad[0] if each in read and usual):
        column = name if name.isidentifier() else f"`{name}`"
        has_nulls = any(row[name] is None for row in usual)
        known = [row[name] for row in usual if row[name] is not None]
        for size, condition, test in _conditions(column, known):

            def keeps(
                row: Row, name: str = name, test: Any = test, nulls: bool = has_nulls
            ) -> bool:
                return nulls if row[name] is None else bool(test(row[name]))

            if all(map(keeps, usual)) and not any(map(keeps, bad)):
                found.append(
                    RowFilter(size, condition + f" OR {column} IS NULL" * has_nulls, keeps)
                )
    return sorted(found, key=lambda each: each.size)


def _conditions(column: str, usual: list[Any]) -> Iterator[tuple[float, str, Callable[..., Any]]]:
    yield 0.0, f"{column} IS NOT NULL", lambda _: True
    if usual and all(isinstance(each, str) for each in usual):
        yield (
            0.1,
            f"try_cast({column} AS DOUBLE) IS NOT NULL",
            lambda t: NUMBER.fullmatch(t.strip()),
        )
        yield 0.6, f"try_cast({column} AS DATE) IS NOT NULL", _is_date
    elif numbers := [abs(n) for n in map(as_number, usual) if n is not None and math.isfinite(n)]:
        bound = 10 ** math.ceil(math.log10(FAR * max(*numbers, 1 / FAR)))
        yield 0.1, f"NOT isnan({column})", lambda value: value == value
        yield 0.2, f"{column} >= 0", lambda value: not value < 0  # NaN is Spark's largest number
        yield 0.3, f"{column} != 0", lambda value: value != 0
        yield 0.4, f"{column} < {bound}", lambda value: value < bound
        yield 0.5, f"{column} > -{bound}", lambda value: not value <= -bound


def _is_date(text: str) -> bool:
    return text[:4].isdigit() and text[4:5] == "-"
