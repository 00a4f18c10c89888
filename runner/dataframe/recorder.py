"""Makes terms of the calls that `hooks` reports."""

import abc
import contextlib
import dataclasses
import functools
import operator
import re
import threading
from collections.abc import Callable, Iterable, Iterator
from types import FrameType, FunctionType, ModuleType
from typing import Any

import pyspark
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession

from ...analyzer.closures import Closure
from ...analyzer.deliveries import Delivery
from ...analyzer.errors import logger
from ...analyzer.logical.invocations import CodeSpan, Kind
from ...analyzer.steps import Call
from ..store.record import ActionKind
from ..surface.calls import positions_of, user_frame, where_named
from .classes import is_a, is_connect, is_from
from .facts import facts_of
from .freezing import freeze
from .table_names import TableName, dotted, is_a_file, may_be_a_view, view_for
from .terms import UNRECORDED, Recording, State, Term, view_key

Arguments = tuple[tuple[Any, ...], dict[str, Any]]

TAG = "_bigdebug_term"
UNNUMBERED = -1  # a call's id, until an action reads its frame
LONGEST_LIST = 200  # items of a variable that an edited expression may read

_PLAIN = (int, float, str, bool, type(None))
_WORD = re.compile(r"\w+")
TAKING_SQL = ("sql", "expr", "selectExpr", "filter", "where", "call_udf", "call_function", "agg")
_PROGRAMS = {"transform", "map", "reduce", "reflect", "try_reflect", "java_method"}
_RANDOM = {"rand", "randn", "random", "uuid", "shuffle", "uniform", "randstr"}

_inside = threading.local()


def is_recording() -> bool:
    return not getattr(_inside, "call", False)


@contextlib.contextmanager
def unrecorded() -> Iterator[None]:
    """Leaves this thread's calls out of the recording, since they are PySpark's or ours."""
    earlier, _inside.call = not is_recording(), True
    try:
        yield
    finally:
        _inside.call = earlier


class CallRecorder(abc.ABC):
    """A subclass says where terms are kept, and what becomes of an action."""

    def __init__(self, recording: Recording, lock: threading.RLock) -> None:
        self.recording, self._lock = recording, lock
        self._views: dict[str, int] = {}
        self._functions: dict[str, int] = {}
        self._words: dict[int, frozenset[str]] = {}  # in the SQL of a column or a view, by term
        self._sql_variables: set[str] = set()  # and other words of their declarations
        self._states: dict[State, State] = {}  # so that terms share each
        self._names: tuple[list[Any], Closure | None] = [], None  # the last that were frozen

    def note(
        self,
        kind: Kind,
        owner: str,
        method: str,
        arguments: Arguments | None,
        result: Any = None,
        text: str = "",
        frame: FrameType | None = None,
        session: SparkSession | None = None,
    ) -> Term:
        """Records a call, which without `arguments` is never repeated. `text` may name views.

        A naming is made again in the state that `session` has now, and a frame in its own.
        """
        frame = frame or user_frame()
        term_of = functools.partial(self._term_of, frame=frame)
        with self._lock:
            frozen, uses = None, list[int]()
            if arguments and self._freezes(method):
                frozen, uses = _frozen(arguments, term_of)
            words = self._sql_words(method, arguments, uses)
            needs = self._needs(text, words) if kind in ("frame", "naming") else []
            words = words.union(*(self._words.get(each, ()) for each in needs))
            line, end_line, column, end_column = positions_of(frame)
            span = CodeSpan(line, end_line, column, end_column) if end_column is not None else None
            place = where_named(frame, method) if kind != "column" else (frame.f_lineno, 0)
            call = Call(UNNUMBERED, method, self._file_of(frame), *place)
            names = self._variables(frame) if frozen and kind != "udf" else None
            terms = self.recording.terms
            term = Term(
                len(terms), kind, owner, call, span, frozen, tuple(uses), tuple(needs), names
            )
            if isinstance(result, DataFrame):
                term = self._with_facts(term, result, words)
            elif session:
                term = dataclasses.replace(term, state=self._state_at_call(session))
            term = self._add(term, result, arguments)
            if any(map(_asks_for_files, (method, *texts_in(arguments)))):
                self.recording.asking_for_files.add(term.id)
            if kind != "frame" and words:
                self._words[term.id] = words
            return term

    def name_view(self, name: str, term: Term) -> None:
        self._views[view_key(name)] = term.id

    def forget_views(self, *names: str) -> None:
        """Forgets those temporary views, or without a name all of them."""
        for name in list(map(view_key, names)) or list(self._views):
            self._views.pop(name, None)

    def name_table(self, session: SparkSession, name: TableName) -> None:
        """Makes a table that some SQL reads a source of its own, which a replay has as a view."""
        self._name_source(name, session, "table", dotted(name))

    def _name_source(self, name: TableName, reader: Any, method: str, *given: str) -> None:
        rows = getattr(reader, method)(*given)
        term = self.note("frame", "", method, ((reader, *given), {}), rows)
        naming = self.note("naming", "", "createOrReplaceTempView", ((rows, dotted(name)), {}))
        self.keep_from_edits(term, naming)  # the place is the query's, and so is an edit there
        self.name_view(view_for(name), naming)

    def keep_from_edits(self, *terms: Term) -> None:
        for term in terms:
            self.recording.terms[term.id] = dataclasses.replace(term, span=None)

    @contextlib.contextmanager
    def reading(
        self, session: SparkSession, names: Iterable[TableName]
    ) -> Iterator[list[TableName]]:
        """Makes sources of the tables and files among the names, for the block, and gives those."""
        with self._lock:
            views = dict(self._views)
            others = [e for e in names if not (may_be_a_view(e) and view_key(e[-1]) in views)]
            for name in others:
                with contextlib.suppress(AnalysisException):  # a call that failed may lack a file
                    if _is_in_catalog(session, name):
                        self.name_table(session, name)
                    elif is_a_file(name):
                        self._name_source(name, session.read, "load", name[1], name[0])
            try:
                yield [name for name in others if view_key(view_for(name)) in self._views]
            finally:
                self._views = views

    def declare(self, text: str) -> None:
        self._sql_variables |= {word.lower() for word in _WORD.findall(text)}

    def name_function(self, name: str, term: Term) -> None:
        self._functions[name.lower()] = term.id

    def from_rdd(self, rdd: Any, frame: DataFrame) -> None:
        """Records a frame that PySpark has just made of the RDD."""
        self.note("frame", "", "createDataFrame", None, frame)

    @abc.abstractmethod
    def acting(
        self, frame: DataFrame, method: str, kind: ActionKind, delivery: Callable[[], Delivery]
    ) -> contextlib.AbstractContextManager[None]:
        """Records the action that the block runs. Afterwards, `delivery` says what it gave."""

    @abc.abstractmethod
    def collected(self, frame: DataFrame, rows: Any) -> None:
        """Notes the result of the `collect` or `toPandas` that has just ended."""

    @abc.abstractmethod
    def failed(self, frame: DataFrame, method: str, error: BaseException) -> None:
        """Records the failure of a call that is no action but runs a job, as `pivot` does."""

    @abc.abstractmethod
    def note_error(self, error: Exception, what: str) -> None:
        """Takes an error of ours in the recording of something. The user's code goes on."""

    def wrote(self, frame: DataFrame, path: object, since: float, by_position: bool) -> None:
        """Notes the files of the write that has just ended. `path` is what its call was given."""
        return

    def wrote_unseen(self) -> None:
        """Notes that the user's SQL has just written rows that no frame has."""
        return

    def lacked(self, session: SparkSession, given: Iterable[Any], error: BaseException) -> None:
        """Notes the frames, and the views named in SQL, if the error is of a column they lack."""
        return

    @abc.abstractmethod
    def _add(self, term: Term, result: Any, arguments: Arguments | None) -> Term:
        """Keeps the term, perhaps under a later id, and tags the result with it."""

    def _file_of(self, frame: FrameType) -> str:
        return frame.f_code.co_filename

    def _freezes(self, method: str) -> bool:
        """Whether the arguments of such a call are kept."""
        return True

    def _is_source(self, term: Term) -> bool:
        return term.kind == "frame" and not self.recording.parents(term)

    @contextlib.contextmanager
    def _surviving_our_errors(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.note_error(error, what)

    def _state(self, session: SparkSession) -> State:
        state = facts_of(session).state_of(session, self._sql_variables)
        return self._states.setdefault(state, state)

    def _state_at_call(self, session: SparkSession) -> State | None:
        """Spark Connect analyses a frame when an action reads it, in the state of that time."""
        return None if is_connect(session) else self._state(session)

    def _with_facts(self, term: Term, frame: DataFrame, words: frozenset[str]) -> Term:
        """Returns the term with its state and seeds. The plan is read only if `words` ask it."""
        term = dataclasses.replace(term, state=self._state_at_call(frame.sparkSession))
        if words & _PROGRAMS and facts_of(frame).starts_a_program(frame):
            return dataclasses.replace(term, starts_a_program=True)
        if words & _RANDOM:
            with self._surviving_our_errors("the seeds of a frame"):
                return dataclasses.replace(term, seeds=facts_of(frame).seeds_of(frame))
        return term

    def _sql_words(self, method: str, arguments: Any, uses: list[int]) -> frozenset[str]:
        """Returns the names of the functions that a call applies, and every word of its SQL."""
        texts = texts_in(arguments) if method in TAKING_SQL else []
        own = {word.lower() for text in texts for word in _WORD.findall(text)}
        own |= {method} & (_PROGRAMS | _RANDOM) - {"rand", "randn"}  # which were given seeds
        return frozenset(own).union(*(self._words.get(each, ()) for each in uses))

    def _needs(self, text: str, words: frozenset[str]) -> list[int]:
        """Returns the views and functions that a call may name."""
        names = {each.lower() for each in _WORD.findall(text)}
        names |= words if "select" in words else set()
        views = [view for name, view in self._views.items() if name in names]
        return views + [function for name, function in self._functions.items() if name in words]

    def _term_of(self, value: Any, frame: FrameType | None = None) -> int | None:
        if not _is_sparks(value):
            return None
        recorder, term = vars(value).get(TAG, (None, None))[:2]
        if recorder == id(self):
            return int(term)
        note = functools.partial(self.note, frame=frame)
        if is_a(value, "UserDefinedFunction"):
            made_of = value.func, value._returnType, value._name, value.evalType
            arguments: Any = (*made_of, value.deterministic), {}
            return note("udf", type(value).__module__, "UserDefinedFunction", arguments, value).id
        if isinstance(value, DataFrame):
            return note("frame", "", UNRECORDED, None, value).id
        if is_a(value, "Column", "WindowSpec"):
            return note("column", "", "Column", None, value).id
        return None

    def _variables(self, frame: FrameType) -> Closure | None:
        """Pickles the caller's variables that an edited expression can read without effects.

        A frame is compared with the last time by its tag, so that it is not kept alive here.
        """
        code, scope = frame.f_code, frame.f_globals | dict(frame.f_locals)
        mentioned = (*code.co_names, *code.co_varnames, *code.co_freevars, *code.co_cellvars)
        found = {
            name: scope[name] for name in mentioned if name in scope and _is_inert(scope[name])
        }
        tags = (vars(e).get(TAG, (e,))[:2] if _is_sparks(e) else (e,) for e in found.values())
        values, (earlier, frozen) = [*found, *(e for each in tags for e in each)], self._names
        if len(values) != len(earlier) or any(map(operator.is_not, values, earlier)):
            frozen = _frozen((found,), self._term_of)[0]
            self._names = values, frozen
        return frozen


def _is_in_catalog(session: SparkSession, name: TableName) -> bool:
    with contextlib.suppress(AnalysisException):  # no table could have that name
        return session.catalog.tableExists(dotted(name))
    return False


def _frozen(
    values: tuple[Any, ...], term_of: Callable[[Any], int | None]
) -> tuple[Closure | None, list[int]]:
    """Does what `freeze` does, but gives None for what does not pickle. That stays in `live`."""
    try:
        return freeze(values, term_of)
    except Exception:  # pickling calls the user's code, which may raise anything
        logger.debug("A call's arguments could not be pickled.", exc_info=True)
        return None, []


def texts_in(arguments: Any) -> list[str]:
    """Returns the strings among a call's arguments, and in those that are lists or dicts."""
    given = [*arguments[0], *arguments[1].values()] if arguments else []
    given = [list(each.values()) if isinstance(each, dict) else each for each in given]
    lists = (each if isinstance(each, list) else [each] for each in given)
    return [each for some in lists for each in some[:LONGEST_LIST] if isinstance(each, str)]


def _asks_for_files(text: str) -> bool:
    return "input_file_" in text.lower() or "_metadata" in text.lower()


def _is_sparks(value: Any) -> bool:
    return is_from(value, "pyspark.sql.") and hasattr(value, "__dict__")


def _is_inert(value: Any) -> bool:
    if type(value) in (list, tuple):
        return len(value) <= LONGEST_LIST and all(
            type(each) in _PLAIN or isinstance(each, Column) for each in value
        )
    if isinstance(value, ModuleType):
        return value.__name__.startswith(("pyspark", "math"))
    if isinstance(value, FunctionType) and hasattr(value, "_unwrapped"):
        return TAG in vars(vars(value)["_unwrapped"])
    if isinstance(value, FunctionType | type):
        return (value.__module__ or "").startswith(f"{pyspark.__name__}.sql")
    if _is_sparks(value):
        return TAG in vars(value) or is_a(value, "SparkSession")
    return type(value) in _PLAIN
