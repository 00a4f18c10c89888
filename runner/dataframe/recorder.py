"""Makes terms of the calls that `hooks` reports, and steps of the frames that an action reads."""

import contextlib
import dataclasses
import functools
import os
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from types import FrameType, FunctionType, ModuleType
from typing import Any
from urllib.parse import quote, unquote

import pyspark
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame, SparkSession, WindowSpec
from pyspark.sql.udf import UserDefinedFunction

from ...analyzer.closures import Closure
from ...analyzer.deliveries import Delivery
from ...analyzer.errors import Refusal, logger, our_error
from ...analyzer.logical.invocations import CodeSpan, Kind
from ...analyzer.steps import Call, Relation, Split, Step
from ..effects.guard import current
from ..effects.overlay import escaped, original
from ..effects.paths import preserved
from ..effects.sql import quoted
from ..engines.spark.surface.job import SparkJob
from ..inputs.files import list_files, renamed
from ..stages.blocks import pack_all
from ..stages.stage import CrashedRecord, TaskCrash
from ..store.record import ActionKind, ActionRecord, WriteRecord
from ..store.store import Store
from ..surface.calls import positions_of, user_frame, where_named
from ..urls import without_file_scheme
from .catalyst import plans
from .catalyst.errors import SparkError, query_error_of, unresolved_column
from .catalyst.state import state_of, zones_of
from .constants import Constants
from .freezing import SESSION, freeze
from .hand_offs.splicing import Splicer
from .hand_offs.writes import files_written
from .lines import Layout
from .terms import Conditions, Origin, Reader, Recording, State, Term, Unresolved, view_key

Arguments = tuple[tuple[Any, ...], dict[str, Any]]

TAG = "_bigdebug_term"
UNNUMBERED = -1  # a call's id, until an action reads its frame
LONGEST_LIST = 200  # items of a variable that an edited expression may read

_PLAIN = (int, float, str, bool, type(None))
_WORD = re.compile(r"\w+")
_TAKING_SQL = ("sql", "expr", "selectExpr", "filter", "where", "call_udf", "call_function", "agg")
_COMPUTING_SOURCES = ("sql", "createDataFrame")  # the others are given paths and credentials
_PROGRAMS = {"transform", "map", "reduce", "reflect", "try_reflect", "java_method"}
_RANDOM = {"rand", "randn", "random", "uuid", "shuffle", "uniform", "randstr"}

live: dict[tuple[str, int], Any] = {}  # by run and term, what cannot be made again, or need not be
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


class FrameRecorder:
    def __init__(self, job: SparkJob, store: Store | None) -> None:
        """Without a store, no source is traced to what wrote it."""
        self.job = job
        self.recording = Recording()
        self.splicer = Splicer(self.recording, job.driver.record, store) if store else None
        self.constants = Constants()
        self._crashes: list[tuple[BaseException, TaskCrash]] = []
        self._unresolved: tuple[BaseException, Unresolved] | None = None  # the last
        self._views: dict[str, int] = {}
        self._functions: dict[str, int] = {}
        self._words: dict[int, frozenset[str]] = {}  # in the SQL of a column or a view, by term
        self._sql_variables: set[str] = set()  # and other words of their declarations
        self._relations: dict[int, plans.FileRelation] = {}  # those that mind malformed records
        self._states: dict[State, State] = {}  # so that terms share each
        self._names: tuple[list[Any], Closure | None] = [], None  # the last that were frozen
        self._lock = job._lock  # the plan's
        self.is_watched = bool(job.driver.settings.channel and job.driver.settings.channel.watched)
        live.clear()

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
            frozen, uses = _frozen(arguments, term_of) if arguments else (None, [])
            words = self._sql_words(method, arguments, uses)
            needs = self._needs(text, words) if kind in ("frame", "naming") else []
            words = words.union(*(self._words.get(each, ()) for each in needs))
            line, end_line, column, end_column = positions_of(frame)
            span = CodeSpan(line, end_line, column, end_column) if end_column is not None else None
            place = where_named(frame, method) if kind != "column" else (frame.f_lineno, 0)
            call = Call(UNNUMBERED, method, frame.f_code.co_filename, *place)
            names = self._variables(frame) if frozen and kind != "udf" else None
            terms = self.recording.terms
            term = Term(
                len(terms), kind, owner, call, span, frozen, tuple(uses), tuple(needs), names
            )
            if isinstance(result, DataFrame):
                term = self._with_facts(term, result, words)
            elif session:
                term = dataclasses.replace(term, state=self._state(session))
            if is_source := kind == "frame" and not self.recording.parents(term):
                term = self._as_source(term, result, arguments)
            terms.append(term)
            if any(map(_asks_for_files, (method, *_texts(arguments)))):
                self.recording.asking_for_files.add(term.id)
            if kind != "frame" and words:
                self._words[term.id] = words
            if result is not None:
                vars(result)[TAG] = id(self), term.id
            if not frozen or (is_source and self.is_watched):
                live[self.job.driver.record.id, term.id] = result
            if arguments and kind != "part" and (not is_source or method in _COMPUTING_SOURCES):
                self.constants.add(arguments, is_sql=method in _TAKING_SQL)
            return term

    def _as_source(self, term: Term, frame: DataFrame, arguments: Arguments | None) -> Term:
        """Notes its origin. It gets a later id if terms are added for what wrote its files."""
        recording, (origin, relation) = self.recording, self._origin(term, frame, arguments)
        hand_off, why = None, ""
        if self.splicer and origin.files:
            with self._surviving_our_errors("what wrote a source"):
                hand_off, why = self.splicer.splice(term, origin)
        elif self.splicer and arguments and term.method == "createDataFrame":
            with self._surviving_our_errors("where the driver had some rows from"):
                rows = [*arguments[0][1:], arguments[1].get("data")][0]
                hand_off = self.splicer.splice_rows(term, rows, frame.schema)
        term = dataclasses.replace(term, id=len(recording.terms))
        recording.origins[term.id] = origin
        recording.hand_offs |= {term.id: hand_off} if hand_off else {}
        recording.trail_ends |= {term.id: why} if why else {}
        self._relations |= {term.id: relation} if relation else {}
        return term

    def wrote(self, frame: DataFrame, path: object, since: float, by_position: bool) -> None:
        """Notes the files of the write that has just ended. `path` is what its call was given."""
        record = self.job.driver.record
        with self._lock, self._surviving_our_errors("the files of a write"):
            step = self.recording.steps[vars(frame)[TAG][1]]
            stage = next(each.stage for each in reversed(record.actions) if each.step == step)
            location = plans.folder_written(frame, since) or path
            if isinstance(location, str) and (files := files_written(location, since)):
                folder = original(os.path.abspath(without_file_scheme(location)))
                schema = plans.schema_of(frame)
                record.writes.append(WriteRecord(stage, folder, files, schema, by_position))

    def name_view(self, name: str, term: Term) -> None:
        self._views[view_key(name)] = term.id

    def name_table(self, session: SparkSession, name: str) -> None:
        """Makes a table that some SQL reads a source of its own, which a replay has as a view."""
        table = session.table(quoted(name))
        term = self.note("frame", "", "table", ((session, quoted(name)), {}), table, name)
        self.recording.terms[term.id] = dataclasses.replace(term, span=None)  # the query has it
        naming = self.note("naming", "", "createOrReplaceTempView", ((table, quoted(name)), {}))
        self.name_view(name, naming)

    @contextlib.contextmanager
    def reading(self, session: SparkSession, names: Iterable[str]) -> Iterator[None]:
        """Makes those names that are tables of the catalog stand for sources, in the block."""
        with self._lock:
            views = dict(self._views)
            for name in (each for each in names if view_key(each) not in views):
                with contextlib.suppress(AnalysisException):  # it is a name of the query's own
                    if session.catalog.tableExists(quoted(name)):
                        self.name_table(session, name)
            try:
                yield
            finally:
                self._views = views

    def declare(self, text: str) -> None:
        self._sql_variables |= {word.lower() for word in _WORD.findall(text)}

    def name_function(self, name: str, term: Term) -> None:
        self._functions[name.lower()] = term.id

    def from_rdd(self, rdd: Any, frame: DataFrame) -> None:
        """Records a frame that PySpark has just made of the RDD, which keeps its positions."""
        term = self.note("frame", "", self.job.call.method, None, frame)
        self.recording.terms[term.id] = dataclasses.replace(term, call=self.job.call)
        origin = self.recording.origins[term.id]
        if hasattr(rdd, "_recipe") and self.job.exports:
            actions = self.job.driver.record.actions
            origin.rdd = rdd._recipe.step().id
            origin.export = next(i for i, a in enumerate(actions) if a is self.job.exports[-1])

    def to_rdd(self, frame: DataFrame, rdd: Any) -> None:
        if hasattr(rdd, "_recipe"):
            with self._lock:
                self.recording.handed[rdd._recipe.step().id] = self._prepared(frame)

    @contextlib.contextmanager
    def acting(
        self, frame: DataFrame, method: str, kind: ActionKind, delivery: Callable[[], Delivery]
    ) -> Iterator[ActionRecord]:
        """Records the action that the block runs. Afterwards, `delivery` says what it gave."""
        started = time.perf_counter()
        action = self._begin(frame, method, kind)
        try:
            yield action
        except SparkError as error:
            self._note_failure(action, error)
            raise
        action.finished = True
        self.job.driver.record.stages[action.stage].seconds[0] = time.perf_counter() - started
        # A count parses no column, so a reader that minds malformed records has more rows for it.
        if not (method == "count" and self.recording.actions[action.stage].parsed):
            with self._surviving_our_errors(f"what {method} gave"):
                self.job.driver.finish(action, {0: delivery()})

    def collected(self, frame: DataFrame, action: ActionRecord, rows: Any) -> None:
        """Notes the result of `collect` or `toPandas`."""
        with self._surviving_our_errors("the rows that the driver got"):
            if isinstance(rows, list):
                self.job.driver.keep_outputs(action, len(rows), pack_all(rows))
            if self.splicer:
                conditions = self.recording.actions[action.stage]
                self.splicer.collects.add(vars(frame)[TAG][1], conditions, frame.columns, rows)

    @contextlib.contextmanager
    def _surviving_our_errors(self, what: str) -> Iterator[None]:
        """Lets the job go on after an error of ours, which is logged and noted in the run."""
        try:
            yield
        except Exception as error:
            self.job.note(our_error(error, f"the recording of {what}"))

    def failed(self, frame: DataFrame, method: str, error: BaseException) -> None:
        """Records the failure of a call that is no action but runs a job, as `pivot` does."""
        if query_error_of(error):
            self._note_failure(self._begin(frame, method, "value"), error)

    def lacked(self, session: SparkSession, given: Iterable[Any], error: BaseException) -> None:
        """Notes the frames, and the views named in SQL, if the error is of a column they lack."""
        if not (name := unresolved_column(error)):
            return
        with self._lock:
            terms = []
            for each in given:
                if isinstance(each, DataFrame):
                    terms.append(self._prepared(each))
                elif isinstance(each, str) and (view := self._views.get(view_key(each))):
                    terms += self.recording.parents(self.recording.terms[view])
            for term in terms:
                self._add_steps(term, session)
                self.recording.computed.setdefault(term, Conditions(self._state(session)))
            self._unresolved = error, Unresolved(name, tuple(terms))

    def ended_with(self, error: BaseException | None) -> None:
        if self._unresolved and self._unresolved[0] is error and self._unresolved[1].frames:
            self.recording.unresolved = self._unresolved[1]
            self.job.driver.record_steps()

    def crash_of(self, error: BaseException) -> TaskCrash | None:
        return next((crash for raised, crash in self._crashes if raised is error), None)

    def _begin(self, frame: DataFrame, method: str, kind: ActionKind) -> ActionRecord:
        driver, caller = self.job.driver, user_frame()
        with self._lock:
            step = driver.plan[self.recording.steps[term := self._prepared(frame)]]
            call = Call(
                driver.fresh_id(), method, caller.f_code.co_filename, *where_named(caller, method)
            )
            action = driver.begin(step, call, kind)[1]
            self.recording.actions[action.stage] = self.recording.computed[term]
            return action

    def _note_failure(self, action: ActionRecord, error: BaseException) -> None:
        cause = query_error_of(error)
        if not cause or self.job.engine.salvage(error):  # an RDD's crash has its own record
            return
        self.recording.errors[action.stage] = cause
        frames = cause.user_frames(self.job.driver.record.sources)
        unknown = CrashedRecord((action.step, 0), None, "a row", cause.message)
        crash = TaskCrash(action.stage, 0, action.step, cause.error, frames, 1, [unknown])
        self.job.driver.record.crashes.append(crash)
        self._crashes.append((error, crash))

    def _prepared(self, frame: DataFrame) -> int:
        """Adds the frame and those before it to the plan as steps, and returns its term."""
        term = self._term_of(frame)
        assert term is not None
        self._add_steps(term, frame.sparkSession)
        self.recording.computed[term] = self._conditions(frame, term)
        return term

    def _add_steps(self, term: int, session: SparkSession) -> None:
        recording, plan = self.recording, self.job.driver.plan
        sources = {own: source for source, e in recording.hand_offs.items() for own in e.terms}
        calls: dict[int, int] = defaultdict(self.job.driver.fresh_id)  # a hand-off is one call
        for each in recording.frames_upto(term, through=True):
            if each.id not in recording.steps:
                origin = recording.origins.get(each.id)
                parents: list[Step] = [plan[recording.steps[p]] for p in recording.parents(each)]
                parents += [plan[origin.rdd]] if origin and origin.rdd is not None else []
                call = each.call
                if call.id == UNNUMBERED:
                    call = dataclasses.replace(call, id=calls[sources.get(each.id, each.id)])
                recording.steps[each.id] = plan.add(Relation(), parents, call, partitions=1).id
        recording.zones = zones_of(session.sparkContext)
        live[self.job.driver.record.id, SESSION] = session

    def _conditions(self, frame: DataFrame, term: int) -> Conditions:
        upto, parsed, clock = {each.id for each in self.recording.upto(term)}, {}, None
        with self._surviving_our_errors("how a frame was computed"):
            clock = time.time() if plans.reads_the_clock(frame) else None
            if relations := {at: each for at, each in self._relations.items() if at in upto}:
                with contextlib.suppress(*SparkError):  # the action is about to raise it
                    parsed = plans.parsed_columns(frame, relations)
        return Conditions(self._state(frame.sparkSession), tuple(sorted(parsed.items())), clock)

    def _state(self, session: SparkSession) -> State:
        state = state_of(session, self._sql_variables)
        return self._states.setdefault(state, state)

    def _with_facts(self, term: Term, frame: DataFrame, words: frozenset[str]) -> Term:
        """Returns the term with its state and seeds. The plan is read only if `words` ask it."""
        term = dataclasses.replace(term, state=self._state(frame.sparkSession))
        if words & _PROGRAMS and plans.starts_a_program(frame):
            return dataclasses.replace(term, starts_a_program=True)
        if words & _RANDOM:
            with self._surviving_our_errors("the seeds of a frame"):
                return dataclasses.replace(term, seeds=plans.seeds_of(frame))
        return term

    def _sql_words(self, method: str, arguments: Any, uses: list[int]) -> frozenset[str]:
        """Returns the names of the functions that a call applies, and every word of its SQL."""
        texts = _texts(arguments) if method in _TAKING_SQL else []
        own = {word.lower() for text in texts for word in _WORD.findall(text)}
        own |= {method} & (_PROGRAMS | _RANDOM) - {"rand", "randn"}  # which were given seeds
        return frozenset(own).union(*(self._words.get(each, ()) for each in uses))

    def _needs(self, text: str, words: frozenset[str]) -> list[int]:
        """Returns the views and functions that a call may name."""
        names = words if "select" in words else {each.lower() for each in _WORD.findall(text)}
        views = [view for name, view in self._views.items() if name in names]
        return views + [function for name, function in self._functions.items() if name in words]

    def _term_of(self, value: Any, frame: FrameType | None = None) -> int | None:
        if not _is_sparks(value):
            return None
        recorder, term = vars(value).get(TAG, (None, None))
        if recorder == id(self):
            return int(term)
        note = functools.partial(self.note, frame=frame)
        if isinstance(value, UserDefinedFunction):
            made_of = value.func, value._returnType, value._name, value.evalType
            arguments: Any = (*made_of, value.deterministic), {}
            return note("udf", "pyspark.sql.udf", "UserDefinedFunction", arguments, value).id
        if isinstance(value, DataFrame):
            return note("frame", "", "DataFrame", None, value).id
        if isinstance(value, Column | WindowSpec):
            return note("column", "", "Column", None, value).id
        return None

    def _variables(self, frame: FrameType) -> Closure | None:
        """Pickles the caller's variables that an edited expression can read without effects."""
        code, scope = frame.f_code, frame.f_globals | dict(frame.f_locals)
        mentioned = (*code.co_names, *code.co_varnames, *code.co_freevars, *code.co_cellvars)
        found = {
            name: scope[name] for name in mentioned if name in scope and _is_inert(scope[name])
        }
        values, (earlier, frozen) = [*found, *found.values()], self._names
        if len(values) != len(earlier) or any(
            a is not b for a, b in zip(values, earlier, strict=True)
        ):
            frozen = _frozen((found,), self._term_of)[0]
            self._names = values, frozen
        return frozen

    def _origin(
        self, term: Term, frame: DataFrame, arguments: Any
    ) -> tuple[Origin, plans.FileRelation | None]:
        """Also returns its relation, if its reader minds malformed records."""
        paths = _texts(arguments)
        uris = []
        with contextlib.suppress(*SparkError):  # a stream's query cannot be planned
            uris = frame.inputFiles()
        guard = current() if term.method == "table" else None
        kept = preserved(guard, list(map(unquote, uris))) if guard else None
        uris = [quote(kept(unquote(uri)), "/:=") for uri in uris] if kept else uris
        files = {uri: self._file(uri, paths) for uri in uris}
        origin = Origin(plans.schema_of(frame), files)
        with self._surviving_our_errors("how a source was read"):
            origin.alias = plans.alias_of(frame) if term.method == "table" else ""
            if relation := plans.FileRelation.of(frame):
                reader = relation.reader
                reader = reader._replace(paths=list(map(kept or str, reader.paths)))
                origin.reader = _of_table(reader, files) if term.method == "table" else reader
                assert term.state
                if Layout(*reader[:2]).minds_malformed(frame.columns, term.state):
                    return origin, relation
        return origin, None

    def _file(self, uri: str, paths: list[str]) -> Split:
        directory, url = self.job.driver.record.directory, without_file_scheme(unquote(uri))
        try:
            file = list_files(escaped(url))[0]
        except Refusal:  # only Hadoop reaches it
            return Split(url, url, 0, -1, -1, 0.0)
        if original(url) != url:
            return renamed(file, directory)
        for path in map(without_file_scheme, paths):
            whole = os.path.normpath(os.path.join(directory, path))
            if url == whole or url.startswith(whole + os.sep):
                return dataclasses.replace(file, name=os.path.normpath(path + url[len(whole) :]))
        inside = url.startswith(directory + os.sep)
        return dataclasses.replace(file, name=os.path.relpath(url, directory) if inside else url)


def _frozen(
    values: tuple[Any, ...], term_of: Callable[[Any], int | None]
) -> tuple[Closure | None, list[int]]:
    """Does what `freeze` does, but gives None for what does not pickle. That stays in `live`."""
    try:
        return freeze(values, term_of)
    except Exception:  # pickling calls the user's code, which may raise anything
        logger.debug("A call's arguments could not be pickled.", exc_info=True)
        return None, []


def _of_table(reader: Reader, files: Iterable[str]) -> Reader | None:
    """Returns a reader of exactly these files, since a table's folder may hold others."""
    paths, folder = [unquote(uri) for uri in files], "".join(reader.paths[:1])
    inside = without_file_scheme(folder) + "/"
    if not paths or not all(without_file_scheme(each).startswith(inside) for each in paths):
        return reader if len(paths) <= 1 else None
    return Reader(reader.format, reader.options | {"basepath": folder}, paths)


def _texts(arguments: Any) -> list[str]:
    """Returns the strings among a call's arguments, and in those that are lists or dicts."""
    given = [*arguments[0], *arguments[1].values()] if arguments else []
    given = [list(each.values()) if isinstance(each, dict) else each for each in given]
    lists = (each if isinstance(each, list) else [each] for each in given)
    return [each for some in lists for each in some[:LONGEST_LIST] if isinstance(each, str)]


def _asks_for_files(text: str) -> bool:
    return "input_file_" in text.lower() or "_metadata" in text.lower()


def _is_sparks(value: Any) -> bool:
    kind = type(value)
    return kind.__module__.startswith("pyspark.sql.") and hasattr(value, "__dict__")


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
        return TAG in vars(value) or isinstance(value, SparkSession)
    return type(value) in _PLAIN
