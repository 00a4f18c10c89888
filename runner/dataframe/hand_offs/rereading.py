"""What a reader makes of the rows that were written, as SQL on the frame that was written."""

import json
import os
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from pyspark.sql.types import (
    ArrayType,
    DataType,
    MapType,
    StringType,
    StructField,
    StructType,
    TimestampType,
)

from ...effects.catalog import literal
from ...effects.sql import quoted
from ...store.record import NULL_PARTITION, WriteRecord, WrittenFile
from ..terms import Origin

_TIMESTAMP_AS_TEXT = "yyyy-MM-dd'T'HH:mm:ss.SSSXXX"

_Partition = tuple[tuple[str, str], ...]  # the name, in lower case, and the value of each folder


class PartlyRead(Exception):
    """Only some files of one folder are read, and nothing says which rows those hold."""


class Rereading(NamedTuple):
    condition: str  # that picks the partitions which are read; empty if all are
    columns: list[str]  # the reader's


def rereading(write: WriteRecord, files: list[WrittenFile], origin: Origin) -> Rereading:
    """`files` are those of the write that the source has."""
    written, read = (StructType.fromJson(json.loads(e)) for e in (write.schema, origin.schema))
    form = origin.reader.format if origin.reader else ""
    folders = dict(each for file in files for each in _partition(file.path, "/"))
    varying = {name for file in write.files for name, _ in _partition(file.path, write.folder)}
    fields = _paired(write, written, read, form, folders.keys(), varying)
    columns = []
    for wanted in read:
        name = wanted.name.lower()
        if field := fields.get(name):
            code = _converted(field, wanted.dataType, "" if name in folders else form)
        else:
            value = folders.get(name, NULL_PARTITION)
            code = cast("NULL" if value == NULL_PARTITION else literal(value), wanted.dataType)
        columns.append(f"{code} AS {quoted(wanted.name)}")
    names = {each.name.lower(): each for each in written} | fields
    return Rereading(_condition(write, files, names), columns)


def _paired(
    write: WriteRecord,
    written: StructType,
    read: StructType,
    form: str,
    folders: Iterable[str],
    varying: set[str],
) -> dict[str, StructField]:
    """Returns the written column behind each that is read, by the latter's name in lower case."""
    names, folders = [each.lower() for each in read.names], list(folders)
    if write.by_position:  # a static partition is no column of the query, and those come first
        static = [each for each in names if each in folders][: max(len(read) - len(written), 0)]
        return dict(zip((each for each in names if each not in static), written, strict=False))
    found = {each.name.lower(): each for each in written}
    if form == "csv":
        own = (each for name, each in found.items() if name not in varying)
        by_position = zip((each for each in names if each not in folders), own, strict=False)
        found = {name: found[name] for name in varying & found.keys()} | dict(by_position)
    return {name: each for name, each in found.items() if name in varying or name not in folders}


def _converted(field: StructField, wanted: DataType, form: str) -> str:
    code, kind = quoted(field.name), field.dataType
    if form == "csv" and isinstance(kind, StringType):  # the writer trims, and "" is read as null
        code = f"nullif(trim({code}), '')"
    if kind.simpleString() == wanted.simpleString():
        return code
    if isinstance(kind, StructType | ArrayType | MapType):  # whose fields are matched by name
        return f"from_json(to_json({code}), {literal(wanted.json())})"
    if isinstance(kind, TimestampType) and isinstance(wanted, StringType) and form:
        return f"date_format({code}, {literal(_TIMESTAMP_AS_TEXT)})"
    return cast(code, wanted)


def cast(code: str, kind: DataType) -> str:
    return f"try_cast({code} AS {kind.simpleString()})"


def _condition(write: WriteRecord, files: list[WrittenFile], fields: dict[str, StructField]) -> str:
    """Names the fewer: the partitions that are read, or those that are not."""
    kept, lost = (
        {_partition(file.path, write.folder) for file in each}
        for each in (files, set(write.files) - set(files))
    )
    if kept & lost:
        raise PartlyRead
    if not lost:
        return ""
    names = [name for name, _ in min(kept) if name in fields]
    texts = (f"nullif(CAST({quoted(fields[name].name)} AS STRING), '')" for name in names)
    key = ", ".join(f"coalesce({each}, '{NULL_PARTITION}')" for each in texts)
    values = ("/".join(map(dict(each).__getitem__, names)) for each in min(kept, lost, key=len))
    listed = ", ".join(map(literal, sorted(values)))
    return f"concat_ws('/', {key}) {'IN' if len(kept) <= len(lost) else 'NOT IN'} ({listed})"


def _partition(path: str, root: str) -> _Partition:
    folders = os.path.relpath(os.path.dirname(path), root).split(os.sep)
    pairs = (each.split("=", 1) for each in folders if "=" in each)
    return tuple((unquote(name).lower(), unquote(value)) for name, value in pairs)
