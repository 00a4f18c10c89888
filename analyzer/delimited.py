"""What the lines of a delimited file show of its format: its header, separator and quoting."""

import functools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from .mismatches import is_null

SEPARATORS = ",\t;|"
HEAD = 200  # lines that show how a file is laid out
NEARLY_ALL = 0.9
LONGEST_RECORD = 200  # lines
_NAME = re.compile(r"[^\W\d][\w .()%/#-]{0,40}")
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str = '"'

    def fields(self, record: str) -> list[str] | None:
        """Returns the fields with their quotes, or None if the record is not well formed."""
        if self.quote not in record:
            return record.split(self.separator)
        if not self._record.fullmatch(record):
            return None
        return self._each_field.findall(self.separator + record)

    def width(self, record: str) -> int:
        return len(self.fields(record) or ())

    def is_open(self, text: str) -> bool:
        """Whether the text ends within a quoted field."""
        return bool(self._open.fullmatch(text))

    def quoted_separator(self, line: str) -> int | None:
        """Returns the position of the first field that holds the separator."""
        fields = (self.fields(line) or ()) if self.quote in line else ()
        return next((at for at, each in enumerate(fields) if self.separator in each), None)

    @functools.cached_property
    def _opening(self) -> str:
        quote, escape = re.escape(self.quote), re.escape(self.escape)
        escaped = f"{quote}{quote}" if quote == escape else f"{escape}[{quote}{escape}]"
        return f"{quote}(?:{escaped}|[^{quote}])*+"

    @functools.cached_property
    def _field(self) -> str:
        quote, separator = re.escape(self.quote), re.escape(self.separator)
        return f"(?:{self._opening}{quote}|(?!{quote})(?:(?!{separator}).)*+)"

    @functools.cached_property
    def _record(self) -> re.Pattern[str]:
        return re.compile(f"{self._field}(?:{re.escape(self.separator)}{self._field})*+")

    @functools.cached_property
    def _each_field(self) -> re.Pattern[str]:
        return re.compile(f"{re.escape(self.separator)}({self._field})")

    @functools.cached_property
    def _open(self) -> re.Pattern[str]:
        return re.compile(f"(?:{self._field}{re.escape(self.separator)})*+{self._opening}")


class Misread(NamedTuple):
    """Lines that a reader makes the right records of only with other options."""

    options: dict[str, str]
    lines: range  # from 1


def usual_width(lines: Sequence[str], dialect: Dialect) -> int:
    """Returns how many fields nearly all of the first lines have, or 0 if they differ."""
    widths = Counter(dialect.width(line) for line in lines[:HEAD] if line.strip())
    [(width, count)] = widths.most_common(1) or [(0, 0)]
    return width if count >= NEARLY_ALL * widths.total() else 0


def dialect_of(lines: Sequence[str]) -> Dialect | None:
    """Returns the dialect that gives the lines the most fields, if any gives them several."""
    widths = {Dialect(each): usual_width(lines, Dialect(each)) for each in SEPARATORS}
    best = max(widths, key=widths.__getitem__)
    return best if widths[best] > 1 else None


def is_header(lines: Sequence[str], columns: Collection[str] = ()) -> bool:
    """Whether the first line names the fields of the others, which the job may call `columns`."""
    dialect = dialect_of(lines) or Dialect(",")
    others = [line for line in lines[1:HEAD] if line != lines[0]]
    rows = [[e.strip('" ') for e in dialect.fields(line) or ()] for line in [*lines[:1], *others]]
    if len(rows) < 3 or not (names := rows[0]):
        return False
    values = list(zip(*(row for row in rows[1:] if len(row) == len(names)), strict=True))
    if not values or len(values[0]) < NEARLY_ALL * len(others) or len(set(names)) < len(names):
        return False
    named = list(zip(names, values, strict=True))[names[0] == "" :]  # pandas names no index
    if not all(_NAME.fullmatch(n) and not is_null(n) and n not in own for n, own in named):
        return False
    if len(names) == 1:
        return all(re.fullmatch(r"[-+]?[\d.]+", each) for each in values[0])
    is_schema = {each.lower() for each in names} <= {each.lower() for each in columns}
    has_numbers = any(_has_digits(own) and not _DIGIT.search(name) for name, own in named)
    categories = sum(5 * len(set(own)) <= len(own) for _, own in named)
    return is_schema or has_numbers or categories > 1


def _has_digits(values: Sequence[str]) -> bool:
    known = [each for each in values if not is_null(each)]
    return sum(bool(_DIGIT.search(each)) for each in known) >= NEARLY_ALL * len(known) > 1


def misread(
    lines: Sequence[str], dialect: Dialect, width: int, is_multiline: bool
) -> Iterator[Misread]:
    """Yields the records that a reader of `width` columns splits or shifts, but need not."""
    own = dialect_of(lines)
    if (
        own
        and own.separator != dialect.separator
        and (width == 1 or usual_width(lines, own) == width != usual_width(lines, dialect))
    ):
        yield Misread({"sep": own.separator}, range(1, len(lines) + 1))
        return
    other = replace(dialect, escape="\\" if dialect.escape == dialect.quote else dialect.quote)
    end = 0
    for start, line in enumerate(lines):
        if start < end or dialect.fields(line) is not None:
            continue
        for each in dialect, other:
            record, stop = line, start + 1
            while each.is_open(record) and stop < min(len(lines), start + LONGEST_RECORD):
                record, stop = f"{record}\n{lines[stop]}", stop + 1
            if each.width(record) == width:
                options = {"multiLine": "true"} if stop > start + 1 and not is_multiline else {}
                options |= {"escape": each.escape} if each is other else {}
                yield from [Misread(options, range(start + 1, stop + 1))] if options else []
                end = stop
                break
