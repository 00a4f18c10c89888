"""Which collected frame the rows of a `createDataFrame` may be. A replay then checks that."""

from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pyspark.sql.types import StructType

from ...effects.sql import quoted
from ..terms import Conditions
from .rereading import cast

KEPT = 16  # of the last actions


class Collect(NamedTuple):
    term: int
    conditions: Conditions
    size: int
    first: Mapping[str, str]  # the first row's values as text, by column


class Collects:
    def __init__(self) -> None:
        self._last: deque[Collect] = deque(maxlen=KEPT)

    def add(self, term: int, conditions: Conditions, names: Sequence[str], rows: Any) -> None:
        if first := _first_row(rows, names):
            self._last.appendleft(Collect(term, conditions, len(rows), first))

    def behind(self, rows: Any, schema: StructType) -> tuple[Collect, list[str]] | None:
        """Also returns the SQL of each column, which is told by its name or its first value."""
        first = _first_row(rows, schema.names) if self._last else {}
        for collect in (each for each in self._last if first and each.size == len(rows)):
            names = [_column(collect, each.name, first.get(each.name)) for each in schema]
            if all(names):
                pairs = zip(names, schema, strict=True)
                return collect, [
                    f"{cast(quoted(n), e.dataType)} AS {quoted(e.name)}" for n, e in pairs
                ]
        return None


def _column(collect: Collect, name: str, value: str | None) -> str:
    if name in collect.first:
        return name
    equal = [each for each, own in collect.first.items() if own == value]
    return equal[0] if len(equal) == 1 else ""


def _first_row(rows: Any, names: Sequence[str]) -> dict[str, str]:
    if not ((isinstance(rows, list) or hasattr(rows, "itertuples")) and len(rows)):
        return {}
    row = rows[0] if isinstance(rows, list) else next(rows.itertuples(index=False))
    values = row if isinstance(row, tuple | list) else [row]
    named = row if isinstance(row, dict) else dict(zip(names, values, strict=False))
    return {name: str(value)[:200] for name, value in named.items()}
