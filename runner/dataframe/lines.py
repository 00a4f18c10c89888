"""Finds the lines of a text file that Spark made each row of, which Spark does not say."""

import bisect
import csv
import dataclasses
import functools
import json
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...analyzer.steps import Split
from ..inputs import decode, lines_before, read_bytes, read_whole
from .terms import State

FORMATS = ("csv", "json", "text")
PARSED = ("csv", "json", "xml")
DROPPING = ("DROPMALFORMED", "FAILFAST")  # the modes in which a malformed record makes no row

_LINE_END = re.compile(r"\r\n?|\n")
_BLANK = "".join(map(chr, range(33)))  # what Java trims


class Raw(NamedTuple):
    line: int
    text: str


class _Lines(Sequence[str]):
    """Lines that each end in LF. Most are only counted, so they are decoded when asked for."""

    def __init__(self, data: bytes) -> None:
        codes = np.frombuffer(b"\n" + data, np.uint8)
        self._data, self._firsts = data, codes[np.flatnonzero(codes[:-1] == ord("\n")) + 1]

    def __len__(self) -> int:
        return len(self._firsts)

    def __getitem__(self, at: Any) -> Any:
        return self._texts[at]

    def may_start_with(self, mark: str) -> bool:
        """Whether some line is empty, or may start with a blank or with that mark."""
        return bool(self._firsts.min() <= ord(" ")) or any(
            e in self._firsts for e in mark.encode()[:1]
        )

    @functools.cached_property
    def _texts(self) -> list[str]:
        return decode(self._data).split("\n")[:-1]


Batch = tuple[Sequence[int], Sequence[str]]  # the numbers of some records' lines, and their texts
_lines_before = functools.lru_cache(maxsize=1024)(lines_before)


@dataclass(frozen=True)
class Layout:
    """A reader's format and options. Names are in lower case."""

    format: str
    options: Mapping[str, str]

    def flag(self, name: str) -> bool:
        return self.options.get(name, "").lower() == "true"

    @property
    def mode(self) -> str:
        return self.options.get("mode", "").upper() if self.format in PARSED else ""

    def corrupt_column(self, state: State) -> str:
        """Returns the name of the column that gets the text of a malformed record."""
        usual = dict(state.settings).get("spark.sql.columnNameOfCorruptRecord", "_corrupt_record")
        return self.options.get("columnnameofcorruptrecord", usual)

    def minds_malformed(self, columns: Container[str], state: State) -> bool:
        """Whether it matters to the rows which records are malformed."""
        is_kept = self.format in PARSED and self.corrupt_column(state) in columns
        return is_kept or self.mode in DROPPING

    @property
    def has_lines(self) -> bool:
        wide = re.match("utf.?(16|32)", self._encoding)
        return self.format in FORMATS and not (wide and not self._is_whole)

    def fields(self, text: str) -> list[str] | None:
        """Splits a CSV record into fields, as near to Spark's as Python's reader comes."""
        separator = self.separator
        if self.format != "csv" or len(separator) != 1:
            return None
        try:
            return next(csv.reader([text], delimiter=separator, quotechar=self.quote or None))
        except (csv.Error, StopIteration):
            return None

    def find(self, block: Split, positions: Iterable[int]) -> dict[int, Raw]:
        """Returns the records at these positions among those of one block of a file."""
        wanted, found, seen = sorted(positions, reverse=True), {}, 0
        for numbers, texts in self._batches(block):
            while wanted and wanted[-1] < seen + len(texts):
                position = wanted.pop()
                found[position] = Raw(numbers[position - seen], texts[position - seen])
            if not wanted:
                break
            seen += len(texts)
        return found

    def size(self, block: Split) -> int:
        """Returns how many records one block of a file has."""
        return sum(len(texts) for _, texts in self._batches(block))

    def positions(self, block: Split, line: int) -> list[int]:
        """Returns the positions of the block's records that hold some of that line."""
        found, seen = [], 0
        for numbers, texts in self._batches(block):
            if numbers and numbers[0] > line:
                break
            if after := bisect.bisect_right(numbers, line):
                spans = range(bisect.bisect_left(numbers, numbers[after - 1]), after)
                ends = {at: numbers[at] + len(_LINE_END.findall(texts[at])) for at in spans}
                found += [seen + at for at, end in ends.items() if end >= line]
            seen += len(texts)
        return found

    def _batches(self, block: Split) -> Iterator[Batch]:
        header = self.format == "csv" and self.flag("header") and not block.start
        for numbers, texts in self._pieces(block):
            counts = self._counts(texts)
            if counts:
                pairs = [
                    (n, t) for n, t, c in zip(numbers, texts, counts, strict=True) for _ in range(c)
                ]
                numbers, texts = [n for n, _ in pairs], [t for _, t in pairs]
            if header and texts:
                numbers, texts, header = numbers[1:], texts[1:], False
            yield numbers, texts

    def _pieces(self, block: Split) -> Iterator[Batch]:
        if self._is_whole or self.own_separator:
            yield self._of_whole(block)
            return
        line = _lines_before(block) + 1
        for texts in map(_Lines, read_bytes(block)):
            yield range(line, line + len(texts)), texts
            line += len(texts)

    def _counts(self, texts: Sequence[str]) -> list[int] | None:
        """Returns how many rows each text gives, or None if each gives one."""
        if self.format == "text":
            return None
        mark = self.options.get("comment", "") if self.format == "csv" else "["
        if isinstance(texts, _Lines) and not texts.may_start_with(mark):
            return None
        return [self._count(text, mark) for text in texts]

    def _count(self, text: str, mark: str) -> int:
        if not text.strip(_BLANK):
            return 0
        if self.format == "csv":
            return int(not (mark and text.startswith(mark)))
        try:
            rows = json.loads(text) if text.lstrip().startswith("[") else [{}]
        except (ValueError, RecursionError):
            return 1
        return len(rows) if all(isinstance(row, dict) for row in rows) else 1

    def _of_whole(self, block: Split) -> tuple[list[int], list[str]]:
        data = read_whole(dataclasses.replace(block, start=0, end=block.size))
        is_utf8 = self._encoding.replace("-", "") == "utf8"
        text = (decode(data) if is_utf8 else data.decode(self._encoding, "replace")).lstrip(
            "\ufeff"
        )
        numbers, texts, line, counted, offset = [], [], 1, 0, 0
        for start, end in self._spans(text):
            line += len(_LINE_END.findall(text, counted, start))
            offset += len(text[counted:start].encode(errors="replace")) if block.size else 0
            counted = start
            is_last = block.end >= block.size
            if (offset > block.start or not block.start) and (offset <= block.end or is_last):
                numbers.append(line)
                texts.append(text[start:end])
        return numbers, texts

    def _spans(self, text: str) -> Iterator[tuple[int, int]]:
        if not self._is_whole:
            ends = re.escape(self.own_separator)
            records = re.finditer(f"(?s)(?!\\Z)(.*?)(?:{ends}|\\Z)", text)
            return (each.span(1) for each in records)
        if self.format == "csv":
            return (each.span(1) for each in self._csv_record.finditer(text))
        return _json_values(text) if self.format == "json" else iter([(0, len(text))])

    @property
    def _csv_record(self) -> re.Pattern[str]:
        """A quote opens a field only at its start, and closes it only at its end."""
        separator, quote = re.escape(self.separator), re.escape(self.quote or "\0")
        escape = re.escape(self.options.get("escape", "\\") or "\0")
        plain = f"(?:(?!{separator})[^\r\n])*+"
        inside = f"(?:{escape}[{quote}{escape}]|[^{quote}]|{quote}{quote})*+"
        field = f"(?:{quote}{inside})?{plain}"
        comment = self.options.get("comment")
        skipped = f"{re.escape(comment)}[^\r\n]*+|" if comment else ""
        return re.compile(f"(?!\\Z)({skipped}{field}(?:{separator}{field})*+)(?:\r\n?|\n|\\Z)")

    @property
    def _is_whole(self) -> bool:
        return self.flag("wholetext" if self.format == "text" else "multiline")

    @property
    def own_separator(self) -> str:
        separator = self.options.get("linesep", "")
        return "" if separator in ("\n", "\r\n") else separator

    @property
    def separator(self) -> str:
        given = self.options.get("sep") or self.options.get("delimiter") or ","
        return given.replace("\\t", "\t")

    @property
    def quote(self) -> str:
        return self.options.get("quote", '"').strip("\0")

    @property
    def _encoding(self) -> str:
        return (self.options.get("encoding") or self.options.get("charset") or "utf-8").lower()


def _json_values(text: str) -> Iterator[tuple[int, int]]:
    """Yields the spans of an array's items, or else one span, as for a file that does not parse."""
    start = len(text) - len(text.lstrip())
    spans = []
    try:
        gap = re.compile(r"[\s,]*")
        at = gap.match(text, start + 1).end() if text[start] == "[" else -1  # type: ignore[union-attr]
        while at >= 0 and text[at] != "]":
            end = json.JSONDecoder().raw_decode(text, at)[1]
            spans.append((at, end))
            at = gap.match(text, end).end()  # type: ignore[union-attr]
    except (ValueError, IndexError, RecursionError):
        at = -1
    return iter(spans if at >= 0 else [(start, len(text.rstrip()))])
