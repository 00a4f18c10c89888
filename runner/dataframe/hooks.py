"""Wraps PySpark's DataFrame API, so that each of the script's calls is noted and made as it is."""

import contextlib
import dataclasses
import functools
import os
import random
import re
import secrets
import sys
import threading
import time
from collections.abc import Callable, Iterator
from types import FunctionType
from typing import Any

import pyspark
from pyspark import sql
from pyspark.sql.pandas.group_ops import PandasCogroupedOps
from pyspark.sql.udf import UDFRegistration, UserDefinedFunction

from ...analyzer.deliveries import Delivery
from ...analyzer.logical.invocations import Kind
from ..effects.sql import inserts_by_position, quoted, written_query
from ..engines.spark.surface.job import SparkJob
from ..patches import Patches
from ..store.record import ActionKind
from ..store.store import Store
from ..surface.calls import serving, user_frame, where_named
from . import results
from .catalyst.errors import SparkError
from .catalyst.statements import Statement, parse
from .recorder import Arguments, FrameRecorder, is_recording, unrecorded
from .watching import FrameWatcher

Function = Callable[..., Any]


@dataclasses.dataclass
class _ApiCall:
    """One of the script's calls. A watcher may change its arguments before it is made."""

    owner: str
    name: str
    arguments: list[Any]
    keywords: dict[str, Any]
    result: Any = None

    @property
    def given(self) -> Arguments:
        return tuple(self.arguments), self.keywords

    @property
    def first(self) -> Any:
        """The first argument after the receiver, whether positional or named."""
        return (self.arguments[1:] or list(self.keywords.values()) or [""])[0]


# Returns the context in which a call is made.
Watcher = Callable[[FrameRecorder, _ApiCall], contextlib.AbstractContextManager[None]]

_SHOWS = "collect show toPandas toArrow take head first tail toLocalIterator"
_ACTIONS: dict[str, ActionKind] = {
    **dict.fromkeys(_SHOWS.split(), "records"),
    **dict.fromkeys(("count", "isEmpty"), "value"),
    **dict.fromkeys(("foreach", "foreachPartition"), "effect"),
}
_VIEWS = re.compile(r"create.*View|registerTempTable")
_TO_PATHS = ("save", "csv", "json", "parquet", "orc", "text", "xml")
_TO_TABLES = ("saveAsTable", "insertInto", "jdbc")
_TO_TABLES_V2 = (
    "create",
    "replace",
    "createOrReplace",
    "append",
    "overwrite",
    "overwritePartitions",
)
_OPERATORS = """add radd sub rsub mul rmul truediv rtruediv div rdiv mod rmod pow rpow neg
eq ne lt le gt ge and rand or ror invert getitem getattr"""
_WATCHED = {f"__{name}__" for name in _OPERATORS.split()}
_UNWATCHED = {"transform"}  # the calls that its function makes are the script's
_SEEDS = {"rand": 0, "randn": 0, "randomSplit": 2, "sample": 3, "sampleBy": 3}  # their positions
_PARTS = (sql.DataFrameReader, sql.GroupedData, sql.WindowSpec, PandasCogroupedOps)


_printed = threading.local()  # the `table` that this thread last showed


@contextlib.contextmanager
def recording(job: SparkJob, store: Store | None) -> Iterator[FrameRecorder]:
    recorder = FrameRecorder(job, store)
    with Patches() as patches:
        for holder, owner, name, member, watcher in _members():
            function = member.__func__ if isinstance(member, staticmethod) else member
            watched = _watched(function, owner, name, functools.partial(watcher, recorder))
            for each in holder:
                kept = staticmethod(watched) if isinstance(member, staticmethod) else watched
                patches.replace(each, **{name: kept})
        frame = _classic(sql.DataFrame)
        patches.replace(frame, rdd=_watched_rdd(recorder, vars(frame)["rdd"]))
        patches.replace(sys.modules[frame.__module__], print=_print)
        if recorder.is_watched:
            frames, publish = FrameWatcher(recorder), job.driver.before_action

            def before_action() -> None:
                publish()
                frames.watch()

            patches.replace(job.driver, before_action=before_action, peek_frame=frames.peek)
        yield recorder


def _classic(kind: type) -> type:
    """Returns the class that has the methods, which in PySpark 4 is a subclass."""
    module = kind.__module__.replace("pyspark.sql.", "pyspark.sql.classic.")
    with contextlib.suppress(ImportError):
        __import__(module)
    found: type = getattr(sys.modules.get(module), kind.__name__, kind)
    return found


def _members() -> Iterator[tuple[list[Any], str, str, Any, Watcher]]:
    """Yields for each function its holders, its owner's name, its name, itself and its watcher."""
    home = sys.modules[sql.functions.col.__module__]
    for name, member in list(vars(sql.functions).items()):
        if isinstance(member, FunctionType) and member.__module__ == home.__name__:
            holders = [each for each in {sql.functions, home} if vars(each).get(name) is member]
            if not name.startswith("_") and "udf" not in name.replace("call_udf", ""):
                yield holders, sql.functions.__name__, name, member, _transformation
    for name, member in _methods(sql.Window):
        yield [sql.Window], "pyspark.sql:Window", name, member, _transformation
    frames = sql.DataFrame, sql.DataFrameNaFunctions, sql.DataFrameStatFunctions
    for kind in map(_classic, (*frames, sql.Column, *_PARTS)):
        for name, member in _methods(kind):
            watcher: Watcher = _transformation
            if kind is _classic(sql.DataFrame):
                watcher = _action if name in _ACTIONS else _view if _VIEWS.match(name) else watcher
            yield [kind], "", name, member, watcher
    special: list[tuple[type, tuple[str, ...], Watcher]] = [
        (sql.SparkSession, ("range",), _transformation),
        (sql.SparkSession, ("sql", "table"), _statement),
        (sql.DataFrameReader, ("table",), _statement),
        (sql.SparkSession, ("createDataFrame",), _creation),
        (UserDefinedFunction, ("__call__",), _transformation),
        (UDFRegistration, ("register",), _registration),
        (UDFRegistration, ("registerJavaFunction", "registerJavaUDAF"), _java_registration),
        (sql.DataFrameWriter, _TO_PATHS + _TO_TABLES, _write),
        (sql.DataFrameWriterV2, _TO_TABLES_V2, _write),
    ]
    for kind, names, watcher in special:
        for name in filter(vars(kind).__contains__, names):
            yield [kind], "", name, vars(kind)[name], watcher


def _methods(kind: type) -> Iterator[tuple[str, Any]]:
    members = {name: member for base in kind.__mro__[::-1] for name, member in vars(base).items()}
    for name, member in members.items():
        is_public = not name.startswith("_") or name in _WATCHED
        if is_public and name not in _UNWATCHED and isinstance(member, FunctionType | staticmethod):
            yield name, member


def _watched(
    function: Function, owner: str, name: str, watcher: Callable[[_ApiCall], Any]
) -> Function:
    def watched(*arguments: Any, **keywords: Any) -> Any:
        if not is_recording():
            return function(*arguments, **keywords)
        call = _ApiCall(owner, name, list(arguments), keywords)
        with unrecorded(), watcher(call):
            call.result = function(*call.arguments, **call.keywords)
        return call.result

    # Spark's messages name the nearest caller outside its own folder, which must be the script.
    inside_spark = os.path.join(os.path.dirname(pyspark.__file__), "<recorded>")
    watched.__code__ = watched.__code__.replace(co_filename=inside_spark)
    return functools.wraps(function)(watched)


def _watched_rdd(recorder: FrameRecorder, real: Any) -> property:
    def rdd(frame: Any) -> Any:
        is_new = not vars(frame).get("rdd") and not vars(frame).get("_lazy_rdd")
        made = real.__get__(frame, type(frame))
        if is_new and is_recording():
            recorder.to_rdd(frame, made)
        return made

    return property(rdd, doc=real.__doc__)


def _kind_of(result: Any) -> Kind | None:
    if isinstance(result, sql.DataFrame):
        return "frame"
    if isinstance(result, sql.Column):
        return "column"
    return "part" if isinstance(result, _PARTS) else None


@contextlib.contextmanager
def _transformation(recorder: FrameRecorder, call: _ApiCall) -> Iterator[None]:
    name, arguments = call.name, call.arguments
    _fix_seed(name, arguments, call.keywords)
    try:
        yield
    except SparkError as error:
        frame = arguments and getattr(arguments[0], "__dict__", {}).get("_df", arguments[0])
        if isinstance(frame, sql.DataFrame):
            recorder.failed(frame, name, error)
            others = [each for each in arguments[1:] if isinstance(each, sql.DataFrame)]
            recorder.lacked(frame.sparkSession, [frame, *others], error)
        raise
    kind = _kind_of(call.result)
    is_unchanged = kind != "part" and arguments and call.result is arguments[0]
    if kind and (not is_unchanged or name in ("cache", "persist")):  # a variable may name these
        recorder.note(kind, call.owner, name, call.given, call.result)
    elif name == "randomSplit":
        for index, part in enumerate(call.result):
            chosen = tuple(arguments), {**call.keywords, "index": index}
            recorder.note("frame", "", name, chosen, part)


def _fix_seed(name: str, arguments: list[Any], keywords: dict[str, Any]) -> None:
    """Picks the seed that PySpark would, so that a replay makes the same choices."""
    if name not in _SEEDS:
        return
    is_short = name == "sample" and arguments[1:] and isinstance(arguments[1], float)
    place = _SEEDS[name] - bool(is_short)  # as in `sample(0.1, 42)`
    if keywords.get("seed") is None and all(each is None for each in arguments[place:]):
        seed = random.randint(0, sys.maxsize) if place else secrets.randbits(63)
        if len(arguments) > place or is_short:
            arguments[place:] = [seed]
        else:
            keywords["seed"] = seed


@contextlib.contextmanager
def _creation(recorder: FrameRecorder, call: _ApiCall) -> Iterator[None]:
    arguments = call.arguments
    if len(arguments) > 1 and isinstance(arguments[1], Iterator):
        arguments[1] = list(arguments[1])  # as PySpark is about to
    data = arguments[1] if len(arguments) > 1 else call.keywords.get("data")
    if isinstance(data, pyspark.RDD):
        with serving(_called_as()):  # so that the maps which PySpark adds are no calls of their own
            yield
            recorder.from_rdd(data, call.result)
    else:
        yield
        recorder.note("frame", "", call.name, call.given, call.result)


def _called_as() -> str:
    """Returns the method that the script called, since `toDF` calls `createDataFrame`."""
    frame = user_frame()
    return "toDF" if where_named(frame, "toDF") != where_named(frame, "") else "createDataFrame"


@contextlib.contextmanager
def _statement(recorder: FrameRecorder, call: _ApiCall) -> Iterator[None]:
    """Records a query, or the making of a temporary view or function. No other is repeated."""
    session, name, text = call.arguments[0], call.name, str(call.first)
    is_template = bool(call.keywords.keys() - {"sqlQuery", "args"})
    statement = parse(session, text, is_template) if name == "sql" else Statement("query")
    is_query = statement.kind == "query"
    query = written_query(text) if statement.kind == "other" else None
    try:
        with _writing(recorder, query, call) if query else contextlib.nullcontext():
            yield
    except SparkError as error:
        if name == "sql":
            tables = parse(session, query, is_template).tables if query else statement.tables
            with recorder.reading(session, tables):
                recorder.lacked(session, tables, error)
        raise
    if statement.kind == "variable":
        recorder.declare(text)
    if not (is_query or statement.name):
        return
    with recorder.reading(session, statement.tables):
        if is_query:
            recorder.note("frame", "", name, call.given, call.result, text)
            return
        made_by = f"{statement.kind} {statement.name}"
        term = recorder.note("naming", made_by, name, call.given, None, text, session=session)
    if statement.kind == "function":
        recorder.name_function(statement.name, term)
    else:
        recorder.name_view(statement.name, term)
    if statement.kind == "source" and session.catalog.tableExists(quoted(statement.name)):
        recorder.name_table(session, statement.name)


@contextlib.contextmanager
def _writing(recorder: FrameRecorder, query: str, call: _ApiCall) -> Iterator[None]:
    """Records a statement that writes the rows of a query as an action on that query."""
    session, arguments = call.arguments[0], call.arguments[2:]
    rest = {name: value for name, value in call.keywords.items() if name != "sqlQuery"}
    statement, frame = parse(session, query, bool(rest.keys() - {"args"})), None
    with contextlib.suppress(*SparkError):  # the statement itself may be about to raise it
        frame = session.sql(query, *arguments, **rest) if statement.kind == "query" else None
    if frame is None:
        yield
        caller = user_frame()
        place = f"{os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno}"
        recorder.job.driver.record.unchecked.append(f"The rows that the SQL at {place} writes.")
        return
    with recorder.reading(session, statement.tables):
        given = (session, query, *arguments), rest
        term = recorder.note("frame", "", "sql", given, frame, query)
    # With no span it is never edited, which would mean evaluating the whole statement.
    recorder.recording.terms[term.id] = dataclasses.replace(term, span=None)
    since = time.time()
    with recorder.acting(frame, "sql", "records", functools.partial(Delivery, frame.columns)):
        yield
    recorder.wrote(frame, None, since, by_position=inserts_by_position(str(call.first)))


@contextlib.contextmanager
def _view(recorder: FrameRecorder, call: _ApiCall) -> Iterator[None]:
    yield
    method = "createOrReplaceGlobalTempView" if "Global" in call.name else "createOrReplaceTempView"
    term = recorder.note("naming", "", method, ((call.arguments[0], call.first), {}))
    recorder.name_view(call.first, term)


@contextlib.contextmanager
def _registration(recorder: FrameRecorder, call: _ApiCall) -> Iterator[None]:
    yield
    udf = getattr(call.result, "_unwrapped", call.result)
    given: Arguments = (call.arguments[0].sparkSession, udf), {}
    recorder.name_function(udf._name, recorder.note("naming", "", call.name, given))


@contextlib.contextmanager
def _java_registration(recorder: FrameRecorder, call: _ApiCall) -> Iterator[None]:
    yield
    given = (call.arguments[0].sparkSession, *call.arguments[1:]), call.keywords
    function = call.keywords.get("name") or call.arguments[1]
    recorder.name_function(function, recorder.note("naming", "", call.name, given))


@contextlib.contextmanager
def _action(recorder: FrameRecorder, call: _ApiCall) -> Iterator[None]:
    frame, name = call.arguments[0], call.name

    def delivery() -> Delivery:
        if name != "show":
            return results.returned(frame, name, call.result)
        width = call.keywords.get("truncate", [*call.arguments, True, True][2])
        table = vars(_printed).pop("table", "")
        return results.shown(frame, table if width is True or int(width) not in (1, 2, 3) else "")

    with recorder.acting(frame, name, _ACTIONS[name], delivery) as action:
        yield
    if name in ("collect", "toPandas"):
        recorder.collected(frame, action, call.result)


def _print(table: object = "", *rest: object, **options: Any) -> None:
    """Stands for `print` in the module of PySpark's `show`."""
    _printed.table = str(table)
    print(table, *rest, **options)


@contextlib.contextmanager
def _write(recorder: FrameRecorder, call: _ApiCall) -> Iterator[None]:
    frame, name = call.arguments[0]._df, call.name
    path = call.keywords.get("path") or [*call.arguments, None][1]
    path, since = name in _TO_PATHS and path, time.time()
    with recorder.acting(frame, name, "records", lambda: results.written(frame, path, since)):
        yield
    recorder.wrote(frame, path, since, by_position=name == "insertInto")
