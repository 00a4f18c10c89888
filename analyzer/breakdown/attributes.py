"""The named values of input records, and conditions on them."""

import csv
import itertools
import json
import math
import re
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from ..display import cut, show
from ..fields import NUMERAL, as_number, columns

MOST = 60  # attributes of a record
DELIMITERS = ("\t", ";", "|", ",", "::", " ")
_TIME = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d", re.ASCII)

Attributes = dict[str, Any]


class Term(NamedTuple):
    """An attribute equals `low`, which may be null, or lies in a range. None is an open end."""

    name: str
    low: Any
    high: Any = None
    is_range: bool = False

    def holds(self, attributes: Attributes) -> bool:
        value = attributes.get(self.name)
        if not self.is_range:
            return bool(value == self.low)
        low, high = (value if end is None else end for end in (self.low, self.high))
        own, first, last = map(rank, (value, low, high))
        if own is None or not type(own) is type(first) is type(last):
            return False
        return bool(first <= own <= last)

    def __str__(self) -> str:
        if not self.is_range:
            return f"{self.name} {'IS NULL' if self.low is None else f'= {_literal(self.low)}'}"
        low, high = (_literal(end, as_rank=True) for end in (self.low, self.high))
        if self.low is None or self.high is None:
            return f"{self.name} <= {high}" if self.low is None else f"{self.name} >= {low}"
        return f"{self.name} BETWEEN {low} AND {high}"


def rank(value: Any) -> Any:
    """Returns a float or a string by which it is ordered, if it is a number, a date or a time."""
    if isinstance(value, str):
        return float(value) if NUMERAL.fullmatch(value) else value if _TIME.match(value) else None
    if (number := as_number(value)) is not None:
        return number if math.isfinite(number) else None
    return str(value) if isinstance(value, date) else None


def _literal(value: Any, as_rank: bool = False) -> str:
    if isinstance(value, bool | int | float | Decimal):
        return str(value).lower()
    if as_rank and isinstance(rank(value), float):
        return str(value).strip()
    return show(cut(str(value), 60))


def reader(records: Sequence[Any], first: Callable[[], Any]) -> Callable[[Any], Attributes]:
    """Returns what takes records like these apart. `first` gives the first of their source.

    A line of text has the keys of its JSON, or else its fields. A header names those.
    """
    lines = [line for line in map(_line, records[:200]) if line is not None]
    delimiter = max(DELIMITERS, key=lambda mark: _is_usual(mark, lines))
    header = _split((_line(first()) or "").lstrip("\ufeff"), delimiter) if lines else []
    fields = [_split(line, delimiter) for line in lines]
    names = header if _is_header(header, fields) else [f"field {n + 1}" for n in range(MOST)]

    def read(record: Any) -> Attributes:
        if (line := _line(record)) is not None and not (record := _object(line)):
            return dict(zip(names, _split(line, delimiter), strict=False))
        return dict(itertools.islice(_flat(record, ""), MOST))

    return read


def _line(record: Any) -> str | None:
    """A DataFrame that was read as text has its line in `value`."""
    if isinstance(record, tuple) and len(record) == 1:
        record = columns(record).get("value")
    return record if isinstance(record, str) else None


def _is_usual(mark: str, lines: list[str]) -> bool:
    return 2 * sum(mark in line for line in lines) > len(lines)


def _split(line: str, delimiter: str) -> list[str]:
    if '"' not in line or len(delimiter) > 1 or "\r" in line or len(line) > csv.field_size_limit():
        fields = line.split(None if delimiter == " " else delimiter)
    else:
        fields = next(csv.reader([line.replace("\n", " ")], delimiter=delimiter))
    return list(map(str.strip, fields))


def _is_header(names: list[str], rows: list[list[str]]) -> bool:
    """A header has distinct words, and one of them is above a number or a date."""
    alike = [row for row in rows if len(row) == len(names) and row != names]
    is_words = all(name[:1].isalpha() and name.lower() != "nan" for name in names)
    is_own = not any(name == cell for row in alike for name, cell in zip(names, row, strict=True))
    has_values = any(rank(cell) is not None for row in alike for cell in row)
    return is_words and is_own and has_values and len(set(names)) == len(names)


def _object(line: str) -> dict[str, Any] | None:
    try:
        return dict(json.loads(line)) if line.startswith("{") else None
    except (ValueError, RecursionError):
        return None


def _flat(record: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    parts = columns(record)
    if not parts and isinstance(record, tuple | list):
        parts = {f"field {at}": each for at, each in enumerate(record, 1)}
    for name, value in (parts or {"value": record}).items():
        if isinstance(value, str | int | float | Decimal | date | None):
            yield prefix + name, value if value == value else "NaN"
        elif parts and isinstance(value, tuple | dict) and prefix.count(".") < 2:
            yield from _flat(value, f"{prefix}{name}.")
