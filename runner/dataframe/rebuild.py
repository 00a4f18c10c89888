"""Makes recorded calls again, in another session and over other sources."""

import os
import pkgutil
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from types import CodeType
from typing import Any, NamedTuple

from pyspark.sql import DataFrame

from ...analyzer.closures import Adapter, Closure
from ...analyzer.errors import Refusal
from ..effects.sql import defining_query, quoted
from ..patches import Patches
from .freezing import SESSION, thaw
from .kept import live
from .replaying import ReplaySession
from .table_names import qualified, view_for, with_views
from .terms import Recording, Term

TERM = "__term_"  # with a number, a variable that holds that term in an edited expression
WITH_TEXT = "__with_text"  # there, `Rebuilder.with_text`
_GLOBAL = re.compile(r"\bGLOBAL\s+TEMP", re.IGNORECASE)
# Each gives the rows that it is given.
_KEEPING = ("checkpoint", "localCheckpoint", "observe", "cache", "persist")


class TermRef(NamedTuple):
    """Stands for a term among arguments that are only looked at."""

    term: int


@dataclass(frozen=True)
class Changes:
    """An edited job."""

    expressions: Mapping[int, CodeType] = field(default_factory=dict)  # by the term they replace
    variables: Mapping[str, Any] = field(default_factory=dict)  # for those expressions
    functions: Mapping[int, Closure] = field(default_factory=dict)  # by udf

    def __bool__(self) -> bool:
        return bool(self.expressions or self.functions)


def arguments_of(term: Term) -> tuple[tuple[Any, ...], dict[str, Any]]:
    return thaw(term.arguments, TermRef) if term.arguments else ((), {})


@dataclass
class Rebuilder:
    recording: Recording
    run: str
    spark: ReplaySession
    source: Callable[[int], DataFrame] | None = None  # None: each is read as the script read it
    pivots: Callable[[Term], list[Any]] | None = None  # the values that the whole input has
    changes: Changes = field(default_factory=Changes)
    adapt: Adapter | None = None
    clock: float | None = None  # what the current date and time are
    made: dict[int, Any] = field(default_factory=dict)
    marks_steps: bool = False  # each frame's plan is marked with its step

    def __getitem__(self, term: int) -> Any:
        if term == SESSION:
            return self.spark.session
        if term not in self.made:
            # From the start on, since a long chain of calls would overflow a recursion.
            for each in self._wanted(term):
                if each.kind in ("frame", "column") and each.id != term:
                    self._remembered(each.id)
        return self._remembered(term)

    def _remembered(self, term: int) -> Any:
        if term not in self.made:
            made = self._make(self.recording.terms[term])
            if self.recording.terms[term].kind in ("part", "naming"):  # readers change in place
                return made
            if self.marks_steps and term in self.recording.steps:
                self.spark.mark(made, self.recording.steps[term])
            self.made[term] = made
        return self.made[term]

    def inherit(self, unedited: "Rebuilder", sources: Iterable[int] = ()) -> None:
        """Takes what it has made, unless that depends on a change or on one of those sources."""
        stale = {*self.changes.expressions, *self.changes.functions, *sources}
        for term in self.recording.terms:
            if stale & {*term.uses, *term.needs}:
                stale.add(term.id)
        self.made |= {term: made for term, made in unedited.made.items() if term not in stale}

    def query(self, term: int, text: str) -> DataFrame:
        """Makes that call of `sql` with another text."""
        call = self.recording.terms[term]
        assert call.arguments
        for need in self._needs(call):
            self[need]
        (session, *rest), keywords = thaw(call.arguments, self.__getitem__)
        keywords.pop("sqlQuery", None)
        with self.spark.under(call.state), self._reading_views(call):
            frame = session.sql(text, *rest[1:], **keywords)
            return self.spark.pinned(frame, call, self._clock(call))

    def with_text(self, term: int, old: str, new: str) -> Any:
        """Makes that call with another string in place of one that it was given."""

        def swapped(value: Any) -> Any:
            if type(value) in (list, tuple):
                return type(value)(map(swapped, value))
            return new if isinstance(value, str) and value == old else value

        call = self.recording.terms[term]
        assert call.arguments
        arguments, keywords = thaw(call.arguments, self.__getitem__, self.adapt)
        return self._call(call, swapped(arguments), {n: swapped(e) for n, e in keywords.items()})

    def _clock(self, term: Term) -> float | None:
        earlier = self.recording.earlier.get(term.id)
        return (earlier and earlier.clock) or self.clock

    def _wanted(self, term: int) -> Iterator[Term]:
        if self.recording.terms[term].kind == "frame" and term not in self.recording.origins:
            yield from (each for each in self.recording.upto(term) if each.id not in self.made)

    def _make(self, term: Term) -> Any:
        if term.starts_a_program:
            raise Refusal(
                f"{_place(term)} starts a program or calls a Java method by name, which a replay "
                "never does. Judge an action before it, with --at."
            )
        if self.source and term.id in self.recording.origins:
            rows, edit = self.source(term.id), self.changes.expressions.get(term.id)
            variables = {**self.changes.variables, f"{TERM}{term.id}": rows}
            return eval(edit, variables) if edit else rows
        if not term.arguments:
            return self._kept(term)
        for need in self._needs(term):
            self[need]
        with self.spark.under(term.state), self._reading_views(term):
            made = self._define(term)
        is_frame = isinstance(made, DataFrame)
        return self.spark.pinned(made, term, self._clock(term)) if is_frame else made

    def _define(self, term: Term) -> Any:
        assert term.arguments
        if term.id in self.changes.expressions:
            return eval(self.changes.expressions[term.id], {}, _Variables(self, term))
        arguments, keywords = thaw(term.arguments, self.__getitem__, self.adapt)
        if term.id in self.changes.functions:
            arguments = (*self.changes.functions[term.id].thaw(), *arguments[1:])
        return self._call(term, arguments, keywords)

    def _needs(self, term: Term) -> list[int]:
        """Makes the frames behind the views first, since a view's name may have been reused."""
        needs = [self.recording.terms[each] for each in term.needs]
        for need in needs:
            for frame in self.recording.parents(need):
                self[frame]
        return sorted(term.needs)

    def _reading_views(self, term: Term) -> Patches:
        """In the block, SQL reads the views that stand in for qualified tables and for files."""
        patches, session = Patches(), self.spark.session
        needs = (self.recording.terms[each] for each in term.needs)
        views = (arguments_of(each)[0][1] for each in needs if each.method.endswith("TempView"))
        if names := list(filter(None, map(qualified, views))):
            real = session.sql

            def sql(sqlQuery: str, *rest: Any, **more: Any) -> DataFrame:
                return real(with_views(sqlQuery, names), *rest, **more)

            patches.replace(session, sql=sql)
        return patches

    def _call(self, term: Term, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        session = self.spark.session
        if term.kind == "naming" and term.owner:  # SQL that makes the view or function of that name
            kind, _, name = term.owner.partition(" ")
            if kind == "function":
                session.sql(f"DROP TEMPORARY FUNCTION IF EXISTS {quoted(name)}")
            else:
                _, text, *rest = *arguments, *filter(None, [keywords.pop("sqlQuery", None)])
                names, query = defining_query(text)
                frame, is_global = session.sql(query, *rest, **keywords), _GLOBAL.search(text)
                return self.spark.define(
                    name, frame.toDF(*names) if names else frame, bool(is_global)
                )
        elif term.owner:
            return getattr(pkgutil.resolve_name(term.owner), term.method)(*arguments, **keywords)
        receiver, *rest = arguments
        match term.method:
            case name if name in _KEEPING:
                return receiver
            case "table" if not term.needs:  # another query's copy of the table may have its name
                self.spark.forget(str([*rest, *keywords.values()][0]))
            case "table":
                receiver = session
            case name if name.endswith("TempView"):
                view = view_for(parts) if (parts := qualified(rest[0])) else rest[0]
                return self.spark.define(view, receiver, "Global" in name)
            case "registerJavaFunction" | "registerJavaUDAF":
                receiver = session.udf
            case "register":
                return self.spark.register(rest[0])
            case "randomSplit":
                index = keywords.pop("index")
                return receiver.randomSplit(*rest, **keywords)[index]
            case "pivot" if (
                self.pivots and not (rest[1:] and rest[1]) and not keywords.get("values")
            ):
                return receiver.pivot((rest or [keywords["pivot_col"]])[0], self.pivots(term))
        return getattr(receiver, term.method)(*rest, **keywords)

    def _kept(self, term: Term) -> Any:
        if (kept := live.get((self.run, term.id))) is None:
            raise Refusal(
                f"{_place(term)} uses something that a stored "
                "run cannot make again, such as a model's output or a reader of an RDD. "
                "Run `bigdebug debug` with the script."
            )
        if isinstance(kept, DataFrame):  # whose own context looks stopped
            return self.spark.adopted(kept)
        return kept


def _place(term: Term) -> str:
    return f"{os.path.relpath(term.call.file)}:{term.call.line}"


class _Variables(dict[str, Any]):
    """What the script's variables held at a call. Each is made only if it is read."""

    def __init__(self, rebuilder: Rebuilder, term: Term) -> None:
        super().__init__(rebuilder.changes.variables)
        self._rebuilder = rebuilder
        self._held = thaw(term.names, TermRef)[0] if term.names else {}

    def __missing__(self, name: str) -> Any:
        if name == WITH_TEXT:
            return self._rebuilder.with_text
        if name.startswith(TERM):
            return self._rebuilder[int(name.removeprefix(TERM))]
        return self._value(self._held[name])

    def _value(self, held: Any) -> Any:
        if isinstance(held, TermRef):
            return self._rebuilder[held.term]
        return type(held)(map(self._value, held)) if type(held) in (list, tuple) else held
