"""Has Spark's readers, and its SQL, read the stand-ins for a job's files and tables."""

import pickle
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyspark.sql import DataFrame, DataFrameReader, SparkSession

from .inline import ROWS, TABLE, Rows, table_key
from .patches import Patches
from .stand_ins import announced
from .urls import absolute

FROM_PATHS = ("load", "csv", "json", "parquet", "orc", "text", "xml")
_READ = re.compile(r"(?i)(?:\bFROM|\bJOIN|,)\s*`?(\w+)\b(?!`?\.)")
_SOURCE_VIEW = re.compile(r"(?is)\s*CREATE\b[\w\s]+\bVIEW\s+`?(\w+)`?\s*(\(.*\)\s*)?USING\b")

Method = Callable[..., Any]


class StandInReaders(Patches):
    """Enter it last, so that the guard and the recorder see only what is really read."""

    def __init__(self, directory: str) -> None:
        super().__init__()
        self._directory = directory
        self._files = {name: file for name, file in announced().items() if not file.endswith(".py")}
        self._views: set[str] = set()
        for name in filter(vars(DataFrameReader).__contains__, FROM_PATHS):
            self.wrap(DataFrameReader, name, self._read)
        self.wrap(DataFrameReader, "table", self._table)
        self.wrap(SparkSession, "table", self._table)
        self.wrap(SparkSession, "sql", self._sql)

    def _read(self, real: Method, reader: Any, /, *arguments: Any, **options: Any) -> Any:
        """A read of several paths goes by the first."""
        path = first_path(arguments, options)
        if not (path and (file := self._files.get(absolute(path, self._directory)))):
            return real(reader, *arguments, **options)
        if file.endswith(ROWS):
            return _frame(reader._spark, file)
        others = {name: each for name, each in options.items() if name not in ("path", "paths")}
        return real(reader, f"file:{file}", *arguments[1:], **others)

    def _table(self, real: Method, owner: Any, tableName: str) -> Any:
        session, key = getattr(owner, "_spark", owner), table_key(tableName)
        if "." in key and key in self._files:  # which no view can be called
            return _frame(session, self._files[key]).alias(key.rpartition(".")[2])
        self._make_view(session, tableName)
        return real(owner, tableName)

    def _sql(self, real: Method, session: Any, sqlQuery: str, *rest: Any, **more: Any) -> Any:
        if (made := _SOURCE_VIEW.match(sqlQuery)) and table_key(made[1]) in self._files:
            return real(session, "SELECT 1")  # since its file may be gone
        for name in _READ.findall(sqlQuery):
            self._make_view(session, name)
        return real(session, sqlQuery, *rest, **more)

    def _make_view(self, session: SparkSession, table: str) -> None:
        """A view hides the table. It is made once, as the job may replace it with its own."""
        if (key := table_key(table)) in self._files and key not in self._views:
            self._views.add(key)
            _frame(session, self._files[key]).createOrReplaceTempView(key.removeprefix(TABLE))


def first_path(arguments: tuple[Any, ...], options: dict[str, Any]) -> str | None:
    """Returns the first path that a reader's method is given."""
    given = arguments[0] if arguments else options.get("path", options.get("paths"))
    first = given[0] if isinstance(given, list) and given else given
    return first if isinstance(first, str) else None


def _frame(session: SparkSession, file: str) -> DataFrame:
    given: Rows = pickle.loads(Path(file).read_bytes())
    return session.createDataFrame(list(map(tuple, given.rows)), given.schema)
