"""Notes what a DataFrame action gave, from what it returned, printed or wrote."""

import collections
import contextlib
import csv
import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from pyspark.sql import DataFrame, Row

from ...analyzer.deliveries import Delivery
from ..urls import without_file_scheme
from .facts import facts_of

DIGESTED = 100_000  # rows; of more, only the count and a sample are kept
SAMPLED = 1000
FOLDERS = 50  # and files, among which the largest written file is sampled

# The types whose text says what Python gets for them, whatever the format or the time zone.
_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("byte", "short", "integer", "long"), int),
    "float": lambda text: float(np.float32(text)),
    "double": float,
    "decimal": Decimal,
    "boolean": lambda text: bool(["false", "true"].index(text.lower())),
    "string": str,
}


def returned(frame: DataFrame, method: str, result: Any) -> Delivery:
    delivery = Delivery(frame.columns)
    if method == "count":
        delivery.count = result
    elif method == "toPandas":
        delivery.count, head = len(result), result.head(SAMPLED)
        columns = (head.iloc[:, at].dropna().tolist() for at in range(head.shape[1]))
        _sample(delivery, frame, dict(enumerate(columns)))
    elif method == "toArrow":
        delivery.count, head = len(result), result.slice(0, SAMPLED)
        _sample(delivery, frame, _plain(frame, dict(enumerate(head.columns))))
    elif method == "collect" and len(result) <= DIGESTED:
        delivery.count = len(result)
        every = {column: set[str]() for column in range(len(delivery.names))}
        collections.deque(delivery.tally_rows(result, every), 0)
    elif isinstance(result, list | Row):
        rows = [result] if isinstance(result, Row) else result[:SAMPLED]
        delivery.count = len(result) if method == "collect" else None
        for column, values in enumerate(zip(*rows, strict=True)):
            delivery.sample(column, values)
    return delivery


def shown(frame: DataFrame, table: str) -> Delivery:
    """Reads the table that `show` printed, less the cells that it cut or escaped."""
    delivery, lines = Delivery(frame.columns), table.rstrip("\n").split("\n")
    if not lines[0].startswith("+-"):
        return delivery
    rows = [line[1:-1].split("|") for line in lines[3:] if line.startswith("|")]
    delivery.count = len(rows) if lines[-1] == lines[0] else None
    whole = (row for row in rows[:SAMPLED] if len(row) == len(delivery.names))
    columns = ([cell.strip(" ") for cell in cells] for cells in zip(*whole, strict=True))
    _sample(delivery, frame, {at: filter(_is_intact, each) for at, each in enumerate(columns)})
    return delivery


def _is_intact(cell: str) -> bool:
    """Whether `show` printed the whole value. A width under four leaves no dots to tell by."""
    return cell.upper() != "NULL" and not cell.endswith("...") and "\\" not in cell


def written(frame: DataFrame, path: object, since: float) -> Delivery:
    """Returns Spark's count of the written rows, and a sample from a new local file."""
    delivery = Delivery(frame.columns, facts_of(frame).rows_written(frame, since))
    if delivery.count and isinstance(path, str):
        folder = without_file_scheme(path)
        new = itertools.islice(_new_files(folder, since), FOLDERS)
        if file := max(new, key=os.path.getsize, default=None):
            _sample(delivery, frame, _first_rows(frame, file, os.path.relpath(file, folder)))
    return delivery


def _new_files(folder: str, since: float) -> Iterator[str]:
    for parent, _, names in itertools.islice(os.walk(folder), FOLDERS):
        paths = (os.path.join(parent, name) for name in names if name.startswith("part-"))
        yield from (path for path in paths if os.path.getmtime(path) >= since)


def _first_rows(frame: DataFrame, file: str, inside: str) -> Mapping[int, Iterable[Any]]:
    """Reads a file's first rows, by column. The columns of partition folders are not in it."""
    own = {at: name for at, name in enumerate(frame.columns) if f"/{name}=" not in f"/{inside}"}
    if file.endswith(".parquet"):
        import pyarrow.parquet

        with pyarrow.parquet.ParquetFile(file) as table:
            for batch in table.iter_batches(SAMPLED):
                names = {at: name for at, name in own.items() if name in batch.schema.names}
                return _plain(frame, {at: batch[name] for at, name in names.items()})
    if not file.endswith((".json", ".csv")):
        return {}
    # The writer's options are not known, and may make the text unreadable here.
    with open(file, encoding="utf-8") as text, contextlib.suppress(ValueError, csv.Error):
        lines = list(itertools.islice(text, SAMPLED))
        if file.endswith(".json"):
            rows = list(map(json.loads, lines))
            return {at: [row.get(name) for row in rows] for at, name in own.items()}
        if not any('"' in line for line in lines):
            header = list(own.values())
            cells = [row for row in csv.reader(lines) if len(row) == len(own) and row != header]
            columns = dict(zip(own, zip(*cells, strict=True), strict=False))
            return {at: each for at, each in columns.items() if _kinds(frame)[at] != "string"}
    return {}


def _plain(frame: DataFrame, columns: Mapping[int, Any]) -> dict[int, list[Any]]:
    """Returns the values of those Arrow columns that can be sampled."""
    kinds = _kinds(frame)
    return {at: each.to_pylist() for at, each in columns.items() if kinds[at] in _FROM_TEXT}


def _kinds(frame: DataFrame) -> Sequence[str]:
    return [field.dataType.typeName() for field in frame.schema.fields]


def _sample(delivery: Delivery, frame: DataFrame, columns: Mapping[int, Iterable[Any]]) -> None:
    kinds = _kinds(frame)
    for at, cells in columns.items():
        if convert := _FROM_TEXT.get(kinds[at]):
            delivery.sample(at, _converted(convert, cells))


def _converted(convert: Callable[[str], Any], cells: Iterable[Any]) -> Iterator[Any]:
    for cell in (each for each in cells if each is not None):
        with contextlib.suppress(ValueError, ArithmeticError):  # how a null was written, say
            yield convert(str(cell))
