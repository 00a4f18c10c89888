"""Reads a file of expected outputs: CSV, TSV, JSON, JSON Lines or what saveAsTextFile wrote."""

import csv
import io
import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import Refusal
from ..fields import columns
from .cells import Cells, cells, literal

LARGEST = 256 << 20  # bytes; every worker holds the table
MOST_ROWS = 1_000_000  # of a table or a baseline, which the driver holds
DELIMITERS = "\t;,|"
_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d+,\d+([eE][-+]?\d+)?\s*")
_FENCE = re.compile(r"\A```\w*$|^```(?=\s*\Z)", re.MULTILINE)  # around text from Markdown
_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\n')
_TABLE = re.compile(r"(?!.*\.(?i:[ct]sv|(nd)?jsonl?|txt|xlsx?|parquet|orc)$)\w+(\.\w+){0,2}")
_NEXT_LINE = re.compile(r"\A\s*|[ \t]*\n\s*")
_NEXT_ITEM = re.compile(r"\s*[\[,]\s*")
_GROUPED = re.compile(r"\s*[-+]?[1-9]\d{0,2},\d{3}\s*")


@dataclass(frozen=True)
class ExpectedRow:
    source: str
    line: int
    cells: Cells
    names: tuple[str, ...] = ()  # of the columns, where the file gives them
    tabular: bool = False  # from CSV, which may have headings
    is_array: bool = False  # from JSON

    @property
    def is_total(self) -> bool:
        return self.tabular and str(self.cells[0]).lower() in ("total", "grand total", "sum")

    @property
    def place(self) -> str:
        return f"{self.source}:{self.line}"


def read_rows(name: str) -> list[ExpectedRow]:
    """Returns every row that is not blank, headings included."""
    path = Path(name)
    try:
        files = _parts(path) if path.is_dir() else [path]
        if sum(file.stat().st_size for file in files) > LARGEST:
            raise Refusal(f"--expected {name} is over {LARGEST >> 20} MiB. Use --test instead.")
        rows = [row for file in files for row in _rows(file) if row.cells]
    except OSError as error:
        raise Refusal(f"--expected {name} cannot be read: {error.strerror}.") from None
    if not rows and not path.is_dir():
        raise Refusal(f"--expected {name} is empty. To expect no output, use --test False.")
    return rows


def rows_of(source: str, records: Iterable[Any], names: Sequence[str] = ()) -> list[ExpectedRow]:
    """Returns records that are at hand, such as Rows, in the named columns or else in all."""
    found = []
    for number, record in enumerate(records, 1):
        named = columns(record)
        own = cells([named[each] for each in names] if names else record)
        found.append(ExpectedRow(source, number, own, tuple(names or named)))
    return found


def table_format(name: str) -> str:
    """Returns how Spark reads it, if it is no text: "table" for a name that is no path."""
    path = Path(name)
    if not os.path.lexists(name):
        return "table" if _TABLE.fullmatch(name) else ""
    if (path / "_delta_log").is_dir():
        return "delta"
    endings = (each.suffix[1:] for each in itertools.chain([path], path.rglob("[!._]*")))
    return next((each for each in endings if each in ("parquet", "orc")), "")


def first_rows(records: Iterable[Any]) -> list[Any]:
    """Returns enough of one partition for `require_few`."""
    return list(itertools.islice(records, MOST_ROWS + 1))


def require_few(partitions: Iterable[list[Any]], owner: str) -> list[Any]:
    if len(rows := list(itertools.chain.from_iterable(partitions))) > MOST_ROWS:
        raise Refusal(f"{owner} has over {MOST_ROWS:,} rows to compare. Use --test instead.")
    return rows


def _parts(folder: Path) -> list[Path]:
    files = sorted(file for file in folder.iterdir() if not file.name.startswith(("_", ".")))
    if not files:
        raise Refusal(f"--expected {folder} is a folder without part files.")
    return files


def _rows(file: Path) -> Iterator[ExpectedRow]:
    try:
        text = file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Refusal(f"--expected {file} is not UTF-8 text. Save it as CSV UTF-8.")
    text = _FENCE.sub("", text)
    lines = text.split("\n")
    first = next((line.strip() for line in lines if line.strip()), "")
    suffix = file.suffix.lower()
    if suffix in (".jsonl", ".ndjson", ".json") or _JSON_START.match(text):
        return _json_rows(str(file), text)
    if suffix not in (".csv", ".tsv") and (
        file.name.startswith("part-") or literal(first) != first
    ):
        return (ExpectedRow(str(file), number, cells(line)) for number, line in enumerate(lines, 1))
    return _csv_rows(str(file), text)


def _json_rows(source: str, text: str) -> Iterator[ExpectedRow]:
    text = text.rstrip()
    try:
        values = list(_json_values(text, 0, _NEXT_LINE))
    except (ValueError, RecursionError) as error:
        line = error.lineno if isinstance(error, json.JSONDecodeError) else 1
        raise Refusal(
            f"--expected {source}:{line} is not JSON. Give one array of rows, or one row a line."
        ) from None
    if len(values) == 1 and _is_array_of_rows(source, values[0][1], text.lstrip()):
        start, items = values[0]
        values = list(_json_values(text[:-1].rstrip(), start, _NEXT_ITEM)) if items else []
    names: tuple[str, ...] = ()
    line, counted = 1, 0
    for start, value in values:
        line, counted = line + text.count("\n", counted, start), start
        if isinstance(value, dict):
            names = names or tuple(value)
            value = [value[name] for name in names] if value.keys() == set(names) else value
        yield ExpectedRow(
            source, line, cells(value), names, is_array=isinstance(value, list) and not names
        )


def _json_values(text: str, at: int, gap: re.Pattern[str]) -> Iterator[tuple[int, Any]]:
    """Yields the offset and the value of each JSON value, which must follow a `gap`."""
    decoder = json.JSONDecoder()
    while at < len(text):
        if not (found := gap.match(text, at)):
            raise json.JSONDecodeError("Extra data", text, at)
        value, at = decoder.raw_decode(text, found.end())
        yield found.end(), value


def _is_array_of_rows(source: str, value: Any, text: str) -> bool:
    """Whether a file's only value is an array of rows. On one line, `["north", 15]` is one row."""
    if not isinstance(value, list):
        return False
    is_nested = all(isinstance(item, dict | list) for item in value)
    return "\n" in text or (is_nested and not source.lower().endswith((".jsonl", ".ndjson")))


def _csv_rows(source: str, text: str) -> Iterator[ExpectedRow]:
    delimiter = _delimiter(text)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise Refusal(f"--expected {source}:{reader.line_num} is not CSV: {error}.") from None
    # 1,5 can only be a decimal, and settles what 1,234 is in the same file.
    decimal_commas = delimiter != "," and any(
        _DECIMAL_COMMA.fullmatch(cell) and not _GROUPED.fullmatch(cell)
        for _, row in rows
        for cell in row
    )
    for line, row in rows:
        if decimal_commas:
            row = [c.replace(",", ".") if _DECIMAL_COMMA.fullmatch(c) else c for c in row]
        yield ExpectedRow(source, line, cells(row), tabular=True)


def _delimiter(text: str) -> str:
    """Returns the delimiter that most lines have. Commas lose a tie, as decimals have them too."""
    lines = re.sub(r'"[^"]*"', "", text[:65536]).splitlines()
    counts = {mark: sum(mark in line for line in lines) for mark in DELIMITERS}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else ","
