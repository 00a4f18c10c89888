"""Records a run's DataFrames: its actions, and as steps the frames that those read."""

import contextlib
import dataclasses
import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from ...analyzer.deliveries import Delivery
from ...analyzer.errors import our_error
from ...analyzer.steps import Call, Relation, Step
from ..effects.overlay import original
from ..stages.blocks import pack_all
from ..stages.stage import CrashedRecord, TaskCrash
from ..store.record import ActionKind, ActionRecord, WriteRecord
from ..store.store import Store
from ..surface.calls import user_frame, where_named
from ..surface.job import ServedJob
from ..urls import without_file_scheme
from .classes import copied, is_connect
from .constants import Constants
from .errors import SparkError, query_error_of, unresolved_column
from .facts import facts_of
from .freezing import SESSION
from .hand_offs.splicing import Splicer
from .hand_offs.writes import files_written
from .kept import live
from .lines import Layout
from .origins import origin_of
from .recorder import TAG, TAKING_SQL, UNNUMBERED, Arguments, CallRecorder, texts_in
from .terms import Conditions, Origin, Recording, Term, Unresolved, view_key

_COMPUTING_SOURCES = ("sql", "createDataFrame")  # the others are given paths and credentials


class RunRecorder(CallRecorder):
    def __init__(self, job: ServedJob, store: Store | None) -> None:
        """Without a store, no source is traced to what wrote it."""
        super().__init__(Recording(), job._lock)  # the plan's
        self.job = job
        self.splicer = Splicer(self.recording, job.driver.record, store) if store else None
        self.constants = Constants()
        self.is_watched = job.driver.settings.is_watched
        self._crashes: list[tuple[BaseException, TaskCrash]] = []
        self._unresolved: tuple[BaseException, Unresolved] | None = None  # the last
        self._unread: dict[int, tuple[DataFrame, list[str]]] = {}  # sources with no origin yet
        self._minding: dict[int, DataFrame] = {}  # sources whose reader minds malformed records
        self._last = threading.local()  # the `action` that this thread last finished

    def take_over(self, recording: Recording, kept: dict[int, Any]) -> None:
        """Goes on from another recorder's terms. `kept` has what cannot be made again."""
        self.recording = recording
        for term, value in kept.items():
            live[self.job.driver.record.id, term] = value
            if self._is_source(recording.terms[term]):
                self._unread[term] = value, []

    def tagged(self, frame: DataFrame, term: int) -> DataFrame:
        """Returns a copy of another recorder's frame, as that term of this one."""
        vars(copy := copied(frame, TAG))[TAG] = id(self), term
        return copy

    def note_error(self, error: Exception, what: str) -> None:
        self.job.note(our_error(error, f"the recording of {what}"))

    def _add(self, term: Term, result: Any, arguments: Arguments | None) -> Term:
        if is_source := self._is_source(term):
            term = self._as_source(term, result, arguments)
        self.recording.terms.append(term)
        if result is not None:
            vars(result)[TAG] = id(self), term.id
        if not term.arguments or (is_source and self.is_watched):
            live[self.job.driver.record.id, term.id] = result
        if (
            arguments
            and term.kind != "part"
            and (not is_source or term.method in _COMPUTING_SOURCES)
        ):
            self.constants.add(arguments, is_sql=term.method in TAKING_SQL)
        return term

    def _as_source(self, term: Term, frame: DataFrame, arguments: Arguments | None) -> Term:
        """Notes its origin. It gets a later id if terms are added for what wrote its files."""
        recording, paths = self.recording, texts_in(arguments)
        if is_connect(frame):  # which may not be readable yet
            self._unread[term.id] = frame, paths
            return term
        origin = origin_of(frame, term.method == "table", paths, self.job.driver.record.directory)
        hand_off, why = None, ""
        if self.splicer and origin.files:
            with self._surviving_our_errors("what wrote a source"):
                hand_off, why = self.splicer.splice(term, origin)
        elif self.splicer and arguments and term.method == "createDataFrame":
            with self._surviving_our_errors("where the driver had some rows from"):
                rows = [*arguments[0][1:], arguments[1].get("data")][0]
                hand_off = self.splicer.splice_rows(term, rows, frame.schema)
        term = dataclasses.replace(term, id=len(recording.terms))
        self._note_origin(term, frame, origin)
        recording.hand_offs |= {term.id: hand_off} if hand_off else {}
        recording.trail_ends |= {term.id: why} if why else {}
        return term

    def _note_origin(self, term: Term, frame: DataFrame, origin: Origin) -> None:
        self.recording.origins[term.id] = origin
        state = term.state or self._state(frame.sparkSession)
        if origin.reader and Layout(*origin.reader[:2]).minds_malformed(frame.columns, state):
            self._minding[term.id] = frame

    def wrote(self, frame: DataFrame, path: object, since: float, by_position: bool) -> None:
        record = self.job.driver.record
        with self._lock, self._surviving_our_errors("the files of a write"):
            step = self.recording.steps[vars(frame)[TAG][1]]
            stage = next(each.stage for each in reversed(record.actions) if each.step == step)
            location = facts_of(frame).folder_written(frame, since) or path
            if isinstance(location, str) and (files := files_written(location, since)):
                folder = original(os.path.abspath(without_file_scheme(location)))
                schema = facts_of(frame).schema_of(frame)
                record.writes.append(WriteRecord(stage, folder, files, schema, by_position))

    def wrote_unseen(self) -> None:
        caller = user_frame()
        place = f"{os.path.basename(caller.f_code.co_filename)}:{caller.f_lineno}"
        self.job.driver.record.unchecked.append(f"The rows that the SQL at {place} writes.")

    @contextlib.contextmanager
    def acting(
        self, frame: DataFrame, method: str, kind: ActionKind, delivery: Callable[[], Delivery]
    ) -> Iterator[None]:
        started = time.perf_counter()
        action = self._begin(frame, method, kind)
        try:
            yield
        except SparkError as error:
            self._note_failure(action, error)
            raise
        action.finished, self._last.action = True, action
        self.job.driver.record.stages[action.stage].seconds[0] = time.perf_counter() - started
        # A count parses no column, so a reader that minds malformed records has more rows for it.
        if not (method == "count" and self.recording.actions[action.stage].parsed):
            with self._surviving_our_errors(f"what {method} gave"):
                self.job.driver.finish(action, {0: delivery()})

    def collected(self, frame: DataFrame, rows: Any) -> None:
        action = self._last.action
        with self._surviving_our_errors("the rows that the driver got"):
            if isinstance(rows, list):
                self.job.driver.keep_outputs(action, len(rows), pack_all(rows))
            if self.splicer:
                conditions = self.recording.actions[action.stage]
                self.splicer.collects.add(vars(frame)[TAG][1], conditions, frame.columns, rows)

    def failed(self, frame: DataFrame, method: str, error: BaseException) -> None:
        if query_error_of(error):
            self._note_failure(self._begin(frame, method, "value"), error)

    def lacked(self, session: SparkSession, given: Iterable[Any], error: BaseException) -> None:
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
        if not cause:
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
            if each.id in self._unread:
                (frame, paths), directory = self._unread[each.id], self.job.driver.record.directory
                self._note_origin(
                    each, frame, origin_of(frame, each.method == "table", paths, directory)
                )
                del self._unread[each.id]
            if each.id not in recording.steps:
                origin = recording.origins.get(each.id)
                parents: list[Step] = [plan[recording.steps[p]] for p in recording.parents(each)]
                parents += [plan[origin.rdd]] if origin and origin.rdd is not None else []
                call = each.call
                if call.id == UNNUMBERED:
                    call = dataclasses.replace(call, id=calls[sources.get(each.id, each.id)])
                recording.steps[each.id] = plan.add(Relation(), parents, call, partitions=1).id
        recording.zones = facts_of(session).zones_of(session)
        recording.is_remote = is_connect(session)
        live[self.job.driver.record.id, SESSION] = session

    def _conditions(self, frame: DataFrame, term: int) -> Conditions:
        upto, parsed, clock = {each.id for each in self.recording.upto(term)}, {}, None
        with self._surviving_our_errors("how a frame was computed"):
            clock = time.time() if facts_of(frame).reads_the_clock(frame) else None
            if minding := {at: each for at, each in self._minding.items() if at in upto}:
                with contextlib.suppress(*SparkError):  # the action is about to raise it
                    parsed = facts_of(frame).parsed_columns(frame, minding)
        return Conditions(self._state(frame.sparkSession), tuple(sorted(parsed.items())), clock)
