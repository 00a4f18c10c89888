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
from collections.abc import Callable, Iterator
from time import time  # by name, since a test may mock the module's
from types import FunctionType
from typing import Any

import pyspark
from pyspark import sql

from ...analyzer.deliveries import Delivery
from ...analyzer.errors import Refusal
from ...analyzer.logical.invocations import Kind
from ..effects.sql import dropped_name, inserts_by_position, quoted, written_query
from ..patches import Patches
from ..store.record import ActionKind
from ..surface.calls import serving, user_frame, where_named
from . import results
from .classes import class_named, is_a
from .errors import SparkError
from .facts import facts_of
from .recorder import Arguments, CallRecorder, is_recording, unrecorded
from .table_names import may_be_a_view, parts_of, view_for, with_views
from .terms import Statement

Function = Callable[..., Any]


@dataclasses.dataclass
class _ApiCall:
    """One of the script's calls. A watcher may change its arguments before it is made."""

    owner: str
    name: str
    arguments: list[Any]
    keywords: dict[str, Any]
    result: Any = None
    error: BaseException | None = None
    is_made: bool = False

    def make(self, function: Function) -> Any:
        __tracebackhide__ = True
        self.is_made = True
        try:
            self.result = function(*self.arguments, **self.keywords)
        except BaseException as error:
            self.error = error
            raise
        return self.result

    @property
    def given(self) -> Arguments:
        return tuple(self.arguments), self.keywords

    @property
    def first(self) -> Any:
        """The first argument after the receiver, whether positional or named."""
        return (self.arguments[1:] or list(self.keywords.values()) or [""])[0]


# Returns the context in which a call is made.
Watcher = Callable[[CallRecorder, _ApiCall], contextlib.AbstractContextManager[None]]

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
_PARTS = ("DataFrameReader", "GroupedData", "WindowSpec", "PandasCogroupedOps")
_WRITTEN = "_bigdebug_frame"  # of a writer, which over Spark Connect has only a plan


# Spark's messages name the nearest caller outside its own folder, which must be the script.
_INSIDE_SPARK = os.path.join(os.path.dirname(pyspark.__file__), "<recorded>")
_ApiCall.make.__code__ = _ApiCall.make.__code__.replace(co_filename=_INSIDE_SPARK)

_printed = threading.local()  # the `table` that this thread last showed


def hook_functions(recorder: CallRecorder, patches: Patches) -> None:
    """Hooks what serves both kinds of session."""
    module, home = sql.functions.__name__, sql.functions.col.__module__

    def hook(real: FunctionType) -> Function:
        return _watched(real, module, real.__name__, recorder, _transformation)

    for each in {e for e in vars(sql.functions).values() if isinstance(e, FunctionType)}:
        name = each.__name__
        is_public = each.__module__ == home and not name.startswith("_")
        if is_public and "udf" not in name.replace("call_udf", ""):
            patches.redirect(each, hook)
    for name, member in _methods(sql.Window):
        own = _watched(member.__func__, "pyspark.sql:Window", name, recorder, _transformation)
        patches.replace(sql.Window, **{name: staticmethod(own)})


def hook_methods(recorder: CallRecorder, patches: Patches, of_connect: bool) -> None:
    """Hooks the classes of classic Spark, or those of Spark Connect."""
    for kind, name, member, watcher in list(_members(of_connect)):
        is_static = isinstance(member, staticmethod)
        hook = _watched(member.__func__ if is_static else member, "", name, recorder, watcher)
        patches.replace(kind, **{name: staticmethod(hook) if is_static else hook})
    frames = class_named("DataFrame", of_connect)
    patches.replace(frames, write=_knowing_its_frame(vars(frames)["write"]))
    patches.replace(sys.modules[frames.__module__], print=_print)


def _members(of_connect: bool) -> Iterator[tuple[type, str, Any, Watcher]]:
    """Yields for each method its class, its name, itself and its watcher."""
    for name, member in _methods(frames := class_named("DataFrame", of_connect)):
        watcher: Watcher = _writer if name == "writeTo" else _transformation
        watcher = _action if name in _ACTIONS else _view if _VIEWS.match(name) else watcher
        yield frames, name, member, watcher
    for owner in ("DataFrameNaFunctions", "DataFrameStatFunctions", "Column", *_PARTS):
        for name, member in _methods(kind := class_named(owner, of_connect)):
            is_table = (owner, name) == ("DataFrameReader", "table")
            yield kind, name, member, _statement if is_table else _transformation
    special: list[tuple[str, tuple[str, ...], Watcher]] = [
        ("SparkSession", ("range",), _transformation),
        ("SparkSession", ("sql", "table"), _statement),
        ("SparkSession", ("createDataFrame",), _creation),
        ("SparkSession", ("stop",), _dropping),
        ("Catalog", ("dropTempView", "dropGlobalTempView"), _dropping),
        ("UserDefinedFunction", ("__call__",), _transformation),
        ("UDFRegistration", ("register",), _registration),
        ("UDFRegistration", ("registerJavaFunction", "registerJavaUDAF"), _java_registration),
        ("DataFrameWriter", _TO_PATHS + _TO_TABLES, _write),
        ("DataFrameWriterV2", _TO_TABLES_V2, _write),
    ]
    for owner, names, watcher in special:
        kind = class_named(owner, of_connect)
        for name in filter(vars(kind).__contains__, names):
            yield kind, name, vars(kind)[name], watcher


def _methods(kind: type) -> Iterator[tuple[str, Any]]:
    members = {name: member for base in kind.__mro__[::-1] for name, member in vars(base).items()}
    for name, member in members.items():
        is_public = not name.startswith("_") or name in _WATCHED
        if is_public and name not in _UNWATCHED and isinstance(member, FunctionType | staticmethod):
            yield name, member


def _watched(
    function: Function, owner: str, name: str, recorder: CallRecorder, watcher: Watcher
) -> Function:
    def watched(*arguments: Any, **keywords: Any) -> Any:
        __tracebackhide__ = True
        if not is_recording():
            return function(*arguments, **keywords)
        call = _ApiCall(owner, name, list(arguments), keywords)
        with unrecorded():
            try:
                with watcher(recorder, call):
                    return call.make(function)
            except Exception as error:
                if error is call.error or isinstance(error, Refusal):
                    raise
                # Spark Connect first looks at a source here, and the call will fail on it too.
                if call.is_made or not isinstance(error, SparkError):
                    recorder.note_error(error, f"a call of {name}")
            if call.error:
                raise call.error
            return call.result if call.is_made else call.make(function)

    watched.__code__ = watched.__code__.replace(co_filename=_INSIDE_SPARK, co_name=name)
    return functools.wraps(function)(watched)


def _knowing_its_frame(write: Any) -> property:
    def writer(frame: sql.DataFrame) -> Any:
        made = write.__get__(frame, type(frame))
        vars(made)[_WRITTEN] = frame
        return made

    return property(writer, doc=write.__doc__)


@contextlib.contextmanager
def _writer(recorder: CallRecorder, call: _ApiCall) -> Iterator[None]:
    yield
    vars(call.result)[_WRITTEN] = call.arguments[0]


def _kind_of(result: Any) -> Kind | None:
    if isinstance(result, sql.DataFrame):
        return "frame"
    if isinstance(result, sql.Column):
        return "column"
    return "part" if is_a(result, *_PARTS) else None


@contextlib.contextmanager
def _transformation(recorder: CallRecorder, call: _ApiCall) -> Iterator[None]:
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
def _creation(recorder: CallRecorder, call: _ApiCall) -> Iterator[None]:
    arguments = call.arguments
    if len(arguments) > 1 and isinstance(arguments[1], Iterator):
        arguments[1] = list(arguments[1])  # as PySpark is about to
    data = arguments[1] if len(arguments) > 1 else call.keywords.get("data")
    if is_a(data, "RDD"):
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
def _statement(recorder: CallRecorder, call: _ApiCall) -> Iterator[None]:
    """Records a query, or the making of a temporary view or function. No other is repeated."""
    session, name, text = call.arguments[0], call.name, str(call.first)
    parse = facts_of(session).parse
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
            with recorder.reading(session, tables) as sources:
                views = [view_for(each) if each in sources else each[-1] for each in tables]
                recorder.lacked(session, views, error)
        raise
    if statement.kind == "other" and (dropped := dropped_name(text)):
        recorder.forget_views(dropped)
    if statement.kind == "variable":
        recorder.declare(text)
    if not (is_query or statement.name):
        return
    with recorder.reading(session, statement.tables) as sources:
        names_views = name == "sql" or may_be_a_view(parts_of(text))
        text = with_views(text, sources) if names_views else ""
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
        recorder.name_table(session, (statement.name,))


@contextlib.contextmanager
def _writing(recorder: CallRecorder, query: str, call: _ApiCall) -> Iterator[None]:
    """Records a statement that writes the rows of a query as an action on that query."""
    session, arguments = call.arguments[0], call.arguments[2:]
    rest = {name: value for name, value in call.keywords.items() if name != "sqlQuery"}
    statement, frame = facts_of(session).parse(session, query, bool(rest.keys() - {"args"})), None
    with contextlib.suppress(*SparkError):  # the statement itself may be about to raise it
        frame = session.sql(query, *arguments, **rest) if statement.kind == "query" else None
    if frame is None:
        yield
        recorder.wrote_unseen()
        return
    with recorder.reading(session, statement.tables) as sources:
        given = (session, query, *arguments), rest
        term = recorder.note("frame", "", "sql", given, frame, with_views(query, sources))
    recorder.keep_from_edits(term)  # since one would mean evaluating the whole statement
    since = time()
    with recorder.acting(frame, "sql", "records", functools.partial(Delivery, frame.columns)):
        yield
    recorder.wrote(frame, None, since, by_position=inserts_by_position(str(call.first)))


@contextlib.contextmanager
def _view(recorder: CallRecorder, call: _ApiCall) -> Iterator[None]:
    yield
    method = "createOrReplaceGlobalTempView" if "Global" in call.name else "createOrReplaceTempView"
    term = recorder.note("naming", "", method, ((call.arguments[0], call.first), {}))
    recorder.name_view(call.first, term)


@contextlib.contextmanager
def _dropping(recorder: CallRecorder, call: _ApiCall) -> Iterator[None]:
    yield
    recorder.forget_views(*[call.first] * (call.name != "stop"))


@contextlib.contextmanager
def _registration(recorder: CallRecorder, call: _ApiCall) -> Iterator[None]:
    yield
    udf = getattr(call.result, "_unwrapped", call.result)
    if udf._name != (name := call.keywords.get("name") or call.first):
        # Spark Connect gives back the udf that it was given
        udf = type(udf)(udf.func, udf._returnType, name, udf.evalType, udf.deterministic)
    given: Arguments = (call.arguments[0].sparkSession, udf), {}
    recorder.name_function(udf._name, recorder.note("naming", "", call.name, given))


@contextlib.contextmanager
def _java_registration(recorder: CallRecorder, call: _ApiCall) -> Iterator[None]:
    yield
    given = (call.arguments[0].sparkSession, *call.arguments[1:]), call.keywords
    function = call.keywords.get("name") or call.arguments[1]
    recorder.name_function(function, recorder.note("naming", "", call.name, given))


@contextlib.contextmanager
def _action(recorder: CallRecorder, call: _ApiCall) -> Iterator[None]:
    frame, name = call.arguments[0], call.name

    def delivery() -> Delivery:
        if name != "show":
            return results.returned(frame, name, call.result)
        width = call.keywords.get("truncate", [*call.arguments, True, True][2])
        table = vars(_printed).pop("table", "")
        return results.shown(frame, table if width is True or int(width) not in (1, 2, 3) else "")

    with recorder.acting(frame, name, _ACTIONS[name], delivery):
        yield
    if name in ("collect", "toPandas"):
        recorder.collected(frame, call.result)


def _print(table: object = "", *rest: object, **options: Any) -> None:
    """Stands for `print` in the module of PySpark's `show`."""
    _printed.table = str(table)
    print(table, *rest, **options)


@contextlib.contextmanager
def _write(recorder: CallRecorder, call: _ApiCall) -> Iterator[None]:
    frame, name = vars(call.arguments[0]).get(_WRITTEN, call.arguments[0]._df), call.name
    path = call.keywords.get("path") or [*call.arguments, None][1]
    path, since = name in _TO_PATHS and path, time()
    with recorder.acting(frame, name, "records", lambda: results.written(frame, path, since)):
        yield
    recorder.wrote(frame, path, since, by_position=name == "insertInto")
