"""The `Facts` of Spark Connect, whose client has a frame's plan only as it was written."""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any

import sqlglot
from pyspark.sql import DataFrame, SparkSession
from sqlglot import exp
from sqlglot.errors import SqlglotError

from ...effects.sql import analyse, defined_name, quoted, shape_of, without_fields
from ..replaying import PASSING, TIME_ZONE
from ..table_names import TableName, replaceable
from ..terms import Reader, State, Statement, StatementKind, Zones

_FORMATS = ("csv", "json", "xml", "text", "parquet", "orc")
_TEMPORARY = r"CREATE (OR REPLACE )?(GLOBAL )?TEMP(ORARY)?"
_KINDS: dict[str, StatementKind] = {
    r"(\( )*(SELECT|WITH|FROM|VALUES|TABLE)\b": "query",
    rf"{_TEMPORARY} VIEW ((?! AS ).)* USING ": "source",
    rf"{_TEMPORARY} VIEW |CACHE (LAZY )?TABLE .* SELECT ": "view",
    rf"{_TEMPORARY} FUNCTION ": "function",
}


def state_of(session: SparkSession, variables: Iterable[str] = ()) -> State:
    """Variables of SQL come along when the session is cloned."""
    settings = {k: v for k, v in session.conf.getAll.items() if not k.startswith(PASSING)}
    settings[TIME_ZONE] = settings.get(TIME_ZONE) or str(session.conf.get(TIME_ZONE))
    (names,) = session.range(1).selectExpr("current_catalog()", "current_schema()").collect()
    return State(tuple(sorted(settings.items())), ".".join(map(quoted, names)))


def zones_of(session: SparkSession) -> Zones:
    """The server keeps its own."""
    return Zones(os.environ.get("TZ"), "", None)


def parse(session: SparkSession, text: str, is_template: bool) -> Statement:
    text = without_fields(text) if is_template else text
    shape = shape_of(text)
    kind = next((kind for pattern, kind in _KINDS.items() if re.match(pattern, shape)), None)
    if not kind or not analyse(text).is_harmless:
        return Statement("other")
    name = "" if kind == "query" else defined_name(text)
    if kind != "query" and not name:
        return Statement("other")
    return Statement(kind, name, replaceable((e for e in _tables(text) if e != (name,)), text))


def _tables(text: str) -> list[TableName]:
    with contextlib.suppress(SqlglotError):  # its tables are then read as they are
        tables = sqlglot.parse_one(text, read="spark").find_all(exp.Table)
        return [tuple(part.name for part in each.parts) for each in tables if each.name]
    return []


def schema_of(frame: DataFrame) -> str:
    return frame.schema.json()


def alias_of(frame: DataFrame) -> str:
    name = getattr(frame._plan, "table_name", "")
    return str(sqlglot.parse_one(name, read="spark", into=exp.Table).name) if name else ""


def reader_of(frame: DataFrame) -> Reader | None:
    plan: Any = frame._plan
    if type(plan).__name__ != "DataSource":
        return None
    options = {name.lower(): value for name, value in (plan._options or {}).items()}
    paths = [*(plan._paths or ()), *filter(None, [options.pop("path", None)])]
    format = plan._format or frame.sparkSession.conf.get("spark.sql.sources.default") or ""
    return Reader(format.lower(), options, paths, True) if format.lower() in _FORMATS else None


def parsed_columns(frame: DataFrame, sources: Mapping[int, DataFrame]) -> dict[int, frozenset[str]]:
    """Reads them off the physical plan, where only one scan has just a source's columns."""
    said: Any = frame
    scans = re.findall(r"ReadSchema: struct<(.*)>", said._explain_string(mode="formatted"))
    read = [frozenset(re.findall(r"(?:^|,)([^,:<>()]+):", each)) for each in scans]
    found = {}
    for key, source in sources.items():
        others = [set(each.columns) for other, each in sources.items() if other != key]
        own = [each for each in read if each <= set(source.columns)]
        if len(own) == 1 and not any(map(own[0].issubset, others)):
            found[key] = own[0]
    return found


def reads_the_clock(frame: DataFrame) -> bool:
    """The client cannot give Spark another time, nor other seeds."""
    return False


def seeds_of(frame: DataFrame) -> tuple[int, ...]:
    return ()


def starts_a_program(frame: DataFrame) -> bool:
    """The guard reads each request of a replay, and stops one that does."""
    return False


def rows_written(frame: DataFrame, since: float) -> int | None:
    return None


def folder_written(frame: DataFrame, since: float) -> str | None:
    return None
