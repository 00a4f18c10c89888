"""Spark's readers, writers, SQL and catalog, with their paths and tables redirected to scratch.

These wrappers go around the recorder's, so that a replay reads the very files that the run read.
"""

import contextlib
import functools
import inspect
import sys
from collections.abc import Callable, Iterator
from typing import Any

import pyspark
from pyspark import sql

from ..patches import Patches
from . import paths, settings
from .catalog import Catalog, literal
from .guard import Blocked, Guard, current, despite, thread, vetted
from .hadoop import Hadoop
from .sql import FILE_FORMATS, STATEMENTS_IN_OPTIONS, CatalogChange, Path, analyse, quoted

Call = inspect.BoundArguments
Handler = Callable[[Guard, Callable[[], Any], str, Call], Any]

_BY_FORMAT = ("csv", "json", "parquet", "orc", "text", "xml")
_TO_TABLES = {
    "saveAsTable": "CREATE",
    "insertInto": "INSERT",
    **dict.fromkeys(("create", "replace", "createOrReplace"), "CREATE"),
    **dict.fromkeys(("append", "overwrite", "overwritePartitions"), "INSERT"),
}
_CATALOG_CALLS = {
    "createTable": ("CREATE", "TABLE"),
    "dropTable": ("DROP", "TABLE"),
    "dropView": ("DROP", "VIEW"),
    "truncateTable": ("TRUNCATE", "TABLE"),
    "analyzeTable": ("ANALYZE", "TABLE"),
    "recoverPartitions": ("REPAIR", "TABLE"),
    "refreshTable": ("REFRESH", "TABLE"),
    "createDatabase": ("CREATE", "DATABASE"),
    "dropDatabase": ("DROP", "DATABASE"),
}


@contextlib.contextmanager
def redirecting() -> Iterator[None]:
    frame = sys.modules.get("pyspark.sql.classic.dataframe", sql).DataFrame  # PySpark 4 or 3
    remembered = ("option", "options", "format", "mode", "using", "tableProperty")
    handlers: list[tuple[type, tuple[str, ...], Handler]] = [
        (sql.DataFrameReader, remembered, _remember),
        (sql.DataFrameWriter, remembered, _remember),
        (sql.DataFrameWriterV2, (*remembered, "__init__"), _remember),
        (sql.DataFrameReader, ("load", "jdbc", *_BY_FORMAT), _read),
        (sql.DataFrameReader, ("table",), _read_table),
        (sql.SparkSession, ("table",), _read_table),
        (sql.DataFrameWriter, ("save", "jdbc", *_BY_FORMAT), _write),
        (sql.DataFrameWriter, tuple(_TO_TABLES), _write_table),
        (sql.DataFrameWriterV2, tuple(_TO_TABLES), _write_table),
        (sql.SparkSession, ("sql",), _run_statement),
        (sql.Catalog, tuple(_CATALOG_CALLS), _call_catalog),
        (sql.SparkSession.Builder, ("getOrCreate",), _start_session),
        (frame, ("foreach", "foreachPartition"), _for_each),
    ]
    with Patches() as patches:
        for owner, names, handler in handlers:
            for name in filter(vars(owner).__contains__, names):
                patches.replace(owner, **{name: _handled(name, vars(owner)[name], handler)})
        yield


def _handled(name: str, real: Callable[..., Any], handler: Handler) -> Callable[..., Any]:
    signature = inspect.signature(real)

    @functools.wraps(real)
    def handled(*arguments: Any, **keywords: Any) -> Any:
        if not (guard := current()) or thread.is_vetted:
            return real(*arguments, **keywords)
        call = signature.bind(*arguments, **keywords)
        return handler(guard, lambda: real(*call.args, **call.kwargs), name, call)

    return handled


def _given(call: Call) -> dict[str, Any]:
    """Returns the options of a reader or a writer so far, and those of this call, in lower case."""
    own = (
        call.arguments
        | call.arguments.get("options", {})
        | (call.arguments.get("properties") or {})
    )
    earlier = vars(call.arguments["self"]).get("_bigdebug_options", {})
    return dict(earlier) | {k.lower(): v for k, v in own.items() if v is not None and k != "self"}


def _remember(guard: Guard, proceed: Callable[[], Any], name: str, call: Call) -> Any:
    owner, *values = call.args
    match name:
        case "options":
            options = call.kwargs
        case "option" | "tableProperty":
            options = {values[0]: values[1]}
        case "__init__":
            options = {"table": values[1]}
        case _:
            options = {"format" if name == "using" else name: values[0]}
    kept = vars(owner).setdefault("_bigdebug_options", {})
    kept |= {key.lower(): value for key, value in options.items() if value is not None}
    return proceed()


def _format(name: str, given: dict[str, Any], session: Any) -> str:
    if name in (*_BY_FORMAT, "jdbc"):
        return name
    form = given.get("format") or session.conf.get("spark.sql.sources.default")
    return str(form).lower().removeprefix("com.databricks.spark.")


def _set(call: Call, option: str, value: str) -> None:
    """Sets an option of a reader or a writer, in place of any keyword that gave it."""
    keywords = call.arguments.get("options", {})
    for key in [key for key in keywords if key.lower() == option.lower()]:
        del keywords[key]
    call.arguments["self"].option(option, value)


def _read(guard: Guard, proceed: Callable[[], Any], name: str, call: Call) -> Any:
    given = _given(call)
    if option := next(filter(given.__contains__, STATEMENTS_IN_OPTIONS), None):
        guard.block(f"sends statements to a database with the option {option}")
    parameter = next(
        (each for each in ("path", "paths") if call.arguments.get(each) is not None), None
    )
    named = call.arguments[parameter] if parameter else given.get("path")
    listed = [named] if isinstance(named, str) else named
    if type(listed) in (list, tuple) and listed and all(isinstance(each, str) for each in listed):
        base = given.get("basepath")
        places = Hadoop(guard).to_read(listed, base)
        if base and (moved := places.pop()) != base:
            _set(call, "basePath", moved)
        if parameter:
            call.arguments[parameter] = places[0] if isinstance(named, str) else places
        elif places[0] != named:
            _set(call, "path", places[0])
    return proceed()


def _read_table(guard: Guard, proceed: Callable[[], Any], name: str, call: Call) -> Any:
    _require_kept(guard, analyse(f"TABLE {call.args[1]}").names)
    return proceed()


def _require_kept(guard: Guard, names: set[str]) -> None:
    for table in sorted(names & guard.dropped):
        guard.block(f"uses the table {table} after writing it, and that write was not kept")


def _mode(given: dict[str, Any], session: Any) -> str:
    mode = str(given.get("mode", "error")).lower()
    key = "spark.sql.sources.partitionOverwriteMode"
    is_dynamic = (
        str(given.get("partitionoverwritemode") or session.conf.get(key)).lower() == "dynamic"
    )
    if mode == "overwrite":
        return "append" if is_dynamic or "replacewhere" in given else mode
    return "append" if mode in ("append", "ignore") else "create"


def _write(guard: Guard, proceed: Callable[[], Any], name: str, call: Call) -> Any:
    given, frame = _given(call), call.arguments["self"]._df
    form = _format(name, given, frame.sparkSession)
    if form not in FILE_FORMATS:
        _compute(frame)
        guard.block(f"writes to {form}")
    if form != "noop" and isinstance(path := given.get("path"), str) and path:
        hadoop, mode = Hadoop(guard), _mode(given, frame.sparkSession)
        if mode == "overwrite":
            _note_overwritten_input(guard, frame, hadoop.qualified(path), path)
        if not (place := hadoop.to_write(path, mode)):
            return _compute(frame)
        if call.arguments.get("path"):
            call.arguments["path"] = place
        else:
            _set(call, "path", place)
        with vetted():
            proceed()
        return _note_stale_caches(guard, frame.sparkSession, hadoop.qualified(path), path)
    with vetted():
        return proceed()


def _note_stale_caches(guard: Guard, session: Any, url: str, path: str) -> None:
    was_read = any(paths.overlaps(each, paths.local_path(url)) for each in guard.read)
    if was_read and not session._jsparkSession.sharedState().cacheManager().isEmpty():
        guard.later_doubts.append(
            f"The job writes {path} after reading it, while frames are cached. Spark would read "
            "it again for any of those that came from it, and `debug` did not. "
            "Use `bigdebug run` and then `bigdebug debug`."
        )


def _note_overwritten_input(guard: Guard, frame: Any, url: str, path: str) -> None:
    folder = f"{paths.local_path(url)}/"
    if not frame.is_cached and any(
        paths.local_path(each).startswith(folder) for each in frame.inputFiles()
    ):
        guard.doubts.append(
            f"The job overwrites {path}, which it reads. Spark would delete it first and then "
            "fail, but it was debugged as if the files had stayed. Write to another path."
        )


def _compute(frame: Any) -> None:
    """Runs a write's query with nowhere to go, so that its rows can still be diagnosed."""
    with vetted():
        frame.write.format("noop").mode("overwrite").save()


def _write_table(guard: Guard, proceed: Callable[[], Any], name: str, call: Call) -> Any:
    given, writer = _given(call), call.arguments["self"]
    frame = writer._df
    table = given.get("table") or call.args[1]
    catalog, verb = Catalog(guard, frame.sparkSession), _TO_TABLES[name]
    change = CatalogChange(verb, "TABLE", catalog.parse(table))
    is_files = verb == "INSERT" or _format(name, given, frame.sparkSession) in FILE_FORMATS
    if not is_files or not catalog.prepare(change):
        guard.dropped.add(change.name[-1].lower())
        return _compute(frame)
    if verb == "CREATE":
        mode = _mode(given, frame.sparkSession)
        for option in filter(given.__contains__, ("path", "location")):
            place = Hadoop(guard).must_write(given[option], "append" if mode == "create" else mode)
            if option == "location":
                writer.tableProperty(option, place)
            else:
                _set(call, option, place)
    with vetted():
        return proceed()


def _run_statement(guard: Guard, proceed: Callable[[], Any], name: str, call: Call) -> Any:
    session, text = call.args[:2]
    if not isinstance(text, str):
        return proceed()
    if "${" in text:
        text = session._jvm.org.apache.spark.sql.internal.VariableSubstitution().substitute(text)
    statement = analyse(text)
    if statement.unknown:
        if not call.kwargs.keys() - {"sqlQuery", "args"}:
            session._jsparkSession.sessionState().sqlParser().parsePlan(text)  # a typo is no effect
        guard.block(statement.unknown)
    _require_kept(guard, statement.names)
    for change in statement.changes:
        _prepare(guard, session, change)
    for path in sorted(statement.paths, key=lambda each: -each.start):
        if (place := _place(guard, path)) != path.text:
            spelled = quoted(place) if text[path.start] == "`" else literal(place)
            text = call.arguments["sqlQuery"] = text[: path.start] + spelled + text[path.end :]
    with vetted():
        return proceed()


def _place(guard: Guard, path: Path) -> str:
    hadoop = Hadoop(guard)
    if path.use == "read":
        return hadoop.to_read([path.text])[0]
    url = f"file:{path.text}" if path.is_local and ":" not in path.text else path.text
    if path.use == "table":
        return _table_place(guard, hadoop, url)
    return hadoop.must_write(url, "overwrite")


def _table_place(guard: Guard, hadoop: Hadoop, url: str) -> str:
    """Returns a table's folder in scratch, where it also sees what the job writes there."""
    is_remote = paths.stands_for_url(paths.local_path(hadoop.qualified(url)))
    if is_remote and hadoop.to_read([url]) == [url]:
        guard.block(f"makes a table at {url}, which is not on this machine")
    return hadoop.must_write(url, "append")


def _prepare(guard: Guard, session: Any, change: CatalogChange) -> None:
    if not Catalog(guard, session).prepare(change):
        named = f"{change.kind.lower()} {'.'.join(change.name)}"
        guard.block(f"changes the {named}, and that cannot be done in scratch")


def _call_catalog(guard: Guard, proceed: Callable[[], Any], name: str, call: Call) -> Any:
    session, given = call.args[0]._sparkSession, _given(call)
    is_conditional = bool(given.get("ifexists") or given.get("ifnotexists"))
    parts = Catalog(guard, session).parse(call.args[1])
    _prepare(guard, session, CatalogChange(*_CATALOG_CALLS[name], parts, is_conditional))
    if "location" in given:
        guard.block(f"makes a database at {given['location']}")
    if "path" in given:
        call.arguments["path"] = _table_place(guard, Hadoop(guard), given["path"])
    with vetted():
        return proceed()


def _start_session(guard: Guard, proceed: Callable[[], Any], name: str, call: Call) -> Any:
    """Redirects a new session's own options, which prevail over those of its context."""
    options = call.args[0]._options
    settings.pending.append(options)
    try:
        if context := pyspark.SparkContext._active_spark_context:
            settings.redirect(guard, context._conf)
        return proceed()
    finally:
        settings.pending.pop()


def _for_each(guard: Guard, proceed: Callable[[], Any], name: str, call: Call) -> Any:
    try:
        return proceed()
    except Blocked as blocked:
        with despite(blocked):
            _compute(call.args[0])
        raise
