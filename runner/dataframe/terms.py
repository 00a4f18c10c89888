"""What is kept of a script's DataFrame calls: enough to make each again in another session."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, Literal, NamedTuple

from ...analyzer.closures import Closure
from ...analyzer.findings import Frame
from ...analyzer.logical.invocations import CodeSpan, Kind
from ...analyzer.steps import Call, Split

UNRECORDED = "DataFrame"  # the method of a frame that was first seen when it was used
_LOADING = ("read_udfs", "read_command", "check_python_version")  # in Spark's Python worker
_TAKES_A_FUNCTION = re.compile(r"In(Pandas|Arrow)|^apply$")


class State(NamedTuple):
    """What a session had been told by the time of a call."""

    settings: tuple[tuple[str, str], ...]
    namespace: str  # the current catalog and database
    variables: tuple[tuple[str, str, str], ...] = ()  # of SQL: the name, type and value


class Zones(NamedTuple):
    """The time zones of the run's processes. None is the machine's."""

    driver: str | None
    java: str
    workers: str | None


class Conditions(NamedTuple):
    """All that bore on a frame's rows when an action computed them."""

    state: State
    # By source. A reader finds a record malformed only in the columns that it has to parse.
    parsed: tuple[tuple[int, frozenset[str]], ...] = ()
    clock: float | None = None  # when it began, if the frame asks for the date or the time


class Reader(NamedTuple):
    """How Spark read a source's files. The names of options are in lower case."""

    format: str
    options: dict[str, str]
    paths: list[str]
    has_patterns: bool = False  # the paths are as the job gave them, and not as Spark resolved them


StatementKind = Literal["query", "view", "source", "function", "variable", "other"]


class Statement(NamedTuple):
    """What some SQL is. A replay repeats only a query, and the making of what is temporary."""

    kind: StatementKind
    name: str = ""  # of what it makes
    tables: tuple[
        tuple[str, ...], ...
    ] = ()  # that a view could stand in for, by their names' parts


@dataclass(frozen=True)
class Term:
    """One call. Where an argument is another call's result, it thaws as that term's."""

    id: int  # greater than those of the terms that it uses
    kind: Kind
    owner: str  # the module or class that has the function; empty for a method
    call: Call
    span: CodeSpan | None = None
    arguments: Closure | None = None  # None: it cannot be made again, as a model's output cannot
    uses: tuple[int, ...] = ()
    needs: tuple[int, ...] = ()  # the views and functions that its text may name
    names: Closure | None = None  # the variables at hand, for trying an edit of its expression
    state: State | None = None  # of a frame or a naming
    seeds: tuple[int, ...] = ()  # that Spark chose for the random expressions in a frame's plan
    starts_a_program: bool = False

    @property
    def method(self) -> str:
        return self.call.method

    @property
    def takes_a_function(self) -> bool:
        return self.kind == "udf" or bool(_TAKES_A_FUNCTION.search(self.method))


@dataclass
class Origin:
    """Where the rows of a frame that is made from no other come from."""

    schema: str  # as JSON
    files: dict[str, Split] = field(default_factory=dict)  # by the URI that Spark has for each
    rdd: int | None = None  # the step that `toDF` was called on
    export: int | None = None  # the action that handed its records to Spark
    reader: Reader | None = None
    alias: str = ""  # a table's name


@dataclass(frozen=True)
class HandOff:
    """How a source's rows came to be in its files."""

    place: str  # the folder, as the user would name it; empty if they passed through the driver
    terms: tuple[int, ...]  # that do to the written frames what the files do; the last has the rows
    written: dict[int, Conditions]  # those frames
    runs: tuple[str, ...]  # that wrote them

    @property
    def is_through_driver(self) -> bool:
        return not self.place


class Unresolved(NamedTuple):
    """A column that a call named, and the frames in which Spark did not find it."""

    name: str
    frames: tuple[int, ...]


@dataclass(frozen=True)
class QueryError:
    """What Spark said when a query failed."""

    error: str
    message: str
    frames: tuple[tuple[str, int, str], ...] = ()  # of a Python function: file, line and name
    fragment: str = ""  # the SQL text that raised

    @property
    def is_before_any_row(self) -> bool:
        """Spark hides its own frames if there are others, so an import then starts the list."""
        is_importing = any(name == "<module>" for _, _, name in self.frames[:1])
        return is_importing or any(
            name in _LOADING and "pyspark" in file for file, _, name in self.frames
        )

    def user_frames(self, files: Container[str]) -> list[Frame]:
        return [Frame(file, name, line) for file, line, name in self.frames if file in files]


@dataclass
class Recording:
    terms: list[Term] = field(default_factory=list)
    origins: dict[int, Origin] = field(default_factory=dict)  # by term
    steps: dict[int, int] = field(default_factory=dict)  # of the plan, by term
    handed: dict[int, int] = field(default_factory=dict)  # by source step, the frame of an `rdd`
    errors: dict[int, QueryError] = field(default_factory=dict)  # by the action's stage
    computed: dict[int, Conditions] = field(default_factory=dict)  # the last time, by term
    actions: dict[int, Conditions] = field(default_factory=dict)  # by stage
    zones: Zones | None = None
    asking_for_files: set[int] = field(default_factory=set)  # by `input_file_name` or `_metadata`
    hand_offs: dict[int, HandOff] = field(default_factory=dict)  # by source
    trail_ends: dict[int, str] = field(default_factory=dict)  # by source, why it is not followed
    adopted: dict[int, tuple[str, int]] = field(default_factory=dict)  # the run and term it copies
    earlier: dict[int, Conditions] = field(default_factory=dict)  # of frames behind a hand-off
    unresolved: Unresolved | None = None  # if that ended the job
    is_remote: bool = False  # the calls went to a Spark Connect server

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.keys() != {each.name for each in fields(self)}:
            raise TypeError("The calls were recorded by another version.")
        vars(self).update(state)

    @property
    def followed(self) -> list[HandOff]:
        """The hand-offs whose source has given way to the calls that wrote its files."""
        return [each for source, each in self.hand_offs.items() if source not in self.origins]

    @property
    def has_functions(self) -> bool:
        """Whether Spark calls Python functions of the user's for some frame."""
        return any(each.takes_a_function for each in self.terms)

    def term_of(self, step: int) -> int:
        return next(term for term, each in self.steps.items() if each == step)

    def upto(self, term: int, through: bool = False) -> list[Term]:
        """Returns the term and all that it is made from, earliest first.

        `through` goes on past each hand-off, whether or not that is followed.
        """
        found, pending = {term}, [term]
        while pending:
            each = self.terms[pending.pop()]
            hand_off = self.hand_offs.get(each.id) if through else None
            fresh = {*each.uses, *each.needs, *(hand_off.terms if hand_off else ())} - found
            found |= fresh
            pending += fresh
        return [self.terms[each] for each in sorted(found)]

    def frames_upto(self, term: int, through: bool = False) -> list[Term]:
        return [each for each in self.upto(term, through) if each.kind == "frame"]

    def udfs(self, term: int) -> list[int]:
        """Returns the udfs that the frame's own call applies."""
        found, pending = set(), list(self.terms[term].uses)
        while pending:
            each = self.terms[pending.pop()]
            found |= {each.id} if each.kind == "udf" else set()
            pending += each.uses if each.kind in ("column", "part") else ()
        return sorted(found)

    def parents(self, term: Term) -> list[int]:
        """Returns the frames whose rows the term reads."""
        return list(dict.fromkeys(self._frames_among(term)))

    def _frames_among(self, term: Term) -> Iterator[int]:
        for each in (self.terms[used] for used in (*term.uses, *term.needs)):
            if each.kind == "frame":
                yield each.id
            elif each.kind in ("part", "naming"):
                yield from self._frames_among(each)


def view_key(name: str) -> str:
    """Returns a view's name in lower case, without its quotes and its database."""
    return str(["", *re.findall(r"\w+", name.lower())][-1])
