"""What the experiments on a run saw, for detectors to judge.

A field that is a function is a further experiment, which is made only if a detector calls it.
"""

import ast
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ..logical.expressions import Expression, Reference
from ..search.records import Records, Ref
from ..steps import Call
from .hazard import Located, Where

Law = Literal["associative", "commutative"]
LAWS: tuple[Law, ...] = ("associative", "commutative")
_GLANCES = ("first", "head", "isEmpty", "show", "take")


@dataclass(frozen=True)
class Observation:
    step: int
    call: Call
    place: str  # such as "map at job.py:3"
    origins: Callable[..., Records]  # gives the inputs behind some records that it names


class Regrouping(NamedTuple):
    """Values of one key that gave different results when partitioned in two ways."""

    law: Law
    key: Any
    records: Sequence[Ref]
    arrangements: tuple[list[list[Any]], list[list[Any]]]
    results: tuple[Any, Any]
    is_tie: bool = False  # the reducer compares values, and prefers neither result to the other


@dataclass(frozen=True)
class Reducer(Observation):
    regroupings: Callable[[], Iterable[Regrouping]]  # the fewest values first
    returns: Sequence[ast.AST]  # what its functions return
    arguments: Sequence[ast.AST] = ()  # of the call
    rounds: bool = False
    is_sampled: bool = False  # the values were computed from part of the input
    # What the next steps make of a key and its result.
    onward: Callable[[Any, Any], list[Any]] = lambda key, result: []
    # Those values, folded with no zero value. None if there is none, or the functions need it.
    without_zero: Callable[[list[Any]], list[Regrouping] | None] = lambda values: None


class Compared(NamedTuple):
    text: str
    record: Ref | None = None  # None for a constant
    path: str = ""  # of its field in the record


@dataclass(frozen=True)
class Comparisons(Observation):
    """The strings of one field that were put in order at one place."""

    where: Sequence[Where]
    pairs: Callable[[], Sequence[tuple[Compared, Compared]]]
    only_lists: bool = False  # it is an ascending sort from which no item is picked
    column: Reference | None = None
    names: Callable[[Compared], set[str]] = lambda text: set()  # of the variables that held it
    keys: Callable[[], set[str]] = set  # the strings that the job groups or joins by


class Capture(NamedTuple):
    """A function that was made in each turn of a loop, and reads the loop's variable."""

    function: ast.AST
    where: Sequence[Where]
    place: str
    seen: Sequence[str]  # the value that each copy of the function read
    given: Sequence[str] = ()  # the values when Spark was given them; none if the loop stored them
    matters: Callable[[], bool] = lambda: True  # whether those values make other records


@dataclass(frozen=True)
class LoopVariable(Observation):
    name: str
    captures: Sequence[Capture]


@dataclass(frozen=True)
class ObjectChange(Observation):
    """A change to an object that a function keeps, or that several records hold."""

    where: ast.AST
    before: str
    after: str
    records: Sequence[Ref]
    results: list[Any]  # of those records, as the job runs
    unshared: list[Any]  # and when each has its own copy of everything


class Evaluation(NamedTuple):
    """One computation of a step that no cache spared."""

    action: int  # its place among the run's
    method: str
    place: str
    is_hidden: bool = False  # an operator ran the action for itself
    is_last_stage: bool = True
    shows: Callable[[], bool] = lambda: True  # whether a change in the step's results reaches it

    @property
    def is_partial(self) -> bool:
        """Whether it is a glance at a few records, or a sample for the bounds of a sort."""
        if self.is_hidden:
            return self.method != "zipWithIndex"
        return self.method in _GLANCES and self.is_last_stage


@dataclass(frozen=True)
class Recomputation(Observation):
    """A step with a function of the user's, and each time that it was computed."""

    evaluations: Sequence[Evaluation]

    def describe(self, evaluations: Sequence[Evaluation]) -> tuple[list[str], str]:
        """Returns a line for each of those evaluations, and a sentence on why they were made."""
        places = ["a hidden pass of " * each.is_hidden + each.place for each in evaluations[:4]]
        users = " and for ".join(dict.fromkeys(places))
        why = f"The result of {self.place} is not cached, so Spark computes it anew for {users}."
        return [f"computed for {each}" for each in places], why


@dataclass(frozen=True)
class Randomness(Recomputation):
    two_results: Callable[[], tuple[str, str] | None]  # of the same records, if they ever differ
    random_calls: Callable[[], Sequence[ast.AST]]
    was_replayed: bool = False  # which is one more evaluation


class AccumulatorRead(NamedTuple):
    actions: int  # how many had begun
    value: str | None  # None if the driver set it
    place: str
    is_difference: bool = False  # the driver subtracts an earlier value from it


@dataclass(frozen=True)
class Accumulation(Recomputation):
    """Its evaluations are those that added to the accumulator."""

    name: str
    reads: Sequence[AccumulatorRead]
    additions: Callable[[], Sequence[ast.AST]]
    is_idempotent: Callable[[], bool]  # adding twice is as adding once, as for a set


@dataclass(frozen=True)
class UdfResults(Observation):
    function: ast.AST
    returns: Sequence[ast.AST]
    declared: str  # its type, as SQL writes it
    converted: Sequence[tuple[Ref, Any, Any]]  # each result of another type, and what Spark kept


@dataclass(frozen=True)
class JoinSide(Observation):
    """One side of a join that the inputs of a failure reach."""

    keys: Mapping[Ref, Any]
    facing: Container[Any]  # the keys of the failure's records on the other side
    size: Callable[[], tuple[int, int]]  # how many keys and records the whole side has


class Lookup(NamedTuple):
    name: str
    definition: Located
    origin: str  # a sentence on where the table enters the job
    table: Any
    key: Any


@dataclass(frozen=True)
class Lookups(Observation):
    """What the inputs of a failure looked up in tables that the driver made."""

    lookups: Sequence[Lookup]


class KeyRows(NamedTuple):
    """A key, and how many rows have it on each side of a join."""

    key: Any
    left: int
    right: int


@dataclass(frozen=True)
class JoinCounts(Observation):
    """How the rows of a join by equal keys match, on the whole input."""

    where: Sequence[Where]
    sizes: tuple[int, int]  # of its sides
    pairs: int  # of rows that match
    busiest: KeyRows | None  # the key that repeats most on both sides at once
    keys: Callable[[], tuple[Sequence[Any], Sequence[Any]]]  # some of each side's
    examples: Callable[[Any, Any], Records]  # the inputs of rows with a left key and a right key
    wants_pairs: Callable[[], bool]  # the job picks among the pairs, or keeps them apart
    may_match_nothing: bool = False  # as in a loop's later round, or a search for unmatched rows
    has_default: bool = False  # an outer join, whose rows without a match may be provided for


@dataclass(frozen=True)
class NullColumn(Observation):
    """An expression that is null in every row of the whole input."""

    name: str  # of its column, if it makes one
    root: Expression
    rows: int
    counts: Mapping[Expression, int]  # of the rows in which each of its parts is not null
    # Gives some values of a part's operands where none is null, and the inputs of those rows.
    examples: Callable[[Expression], tuple[Sequence[Sequence[Any]], Records]]


@dataclass(frozen=True)
class NulledField(Observation):
    """A column that a reader gives as null in every row."""

    where: Where
    name: str
    declared: str  # its type, as SQL writes it
    rows: int
    texts: Sequence[str]  # some of its values in the file
    examples: Records


@dataclass(frozen=True)
class Misreading(Observation):
    """Records of a file that a reader would make whole with other options."""

    where: Where
    options: Mapping[str, str]
    rows: int  # as the job reads them
    changed: int  # of those, that differ with the options in a column which the job uses
    records: int  # with the options
    examples: Callable[[], Records]


@dataclass(frozen=True)
class HeaderLines(Observation):
    """The first lines of some files, which name the fields of the others."""

    where: Where
    text: str
    lines: Records
    reach_outputs: Callable[[], bool]


@dataclass(frozen=True)
class QuotedSeparators(Observation):
    """Lines with a separator within quotes, that a `split` cuts into more fields than they have."""

    where: Where
    separator: str
    example: str
    count: int
    lines: int
    examples: Records


class Alternative(NamedTuple):
    """An operand of an `or`: a comparison with a constant or, with no subject, a constant."""

    subject: Hashable  # equal for operands that compare the same value
    operator: str  # as in SQL
    constant: Any


class Kept(NamedTuple):
    rows: int
    unwanted: int  # of those, that the condition which was probably meant would drop
    examples: Records


@dataclass(frozen=True)
class Disjunction(Observation):
    """An `or` in the condition of a filter."""

    where: Where
    alternatives: Sequence[Alternative]  # those that are of that form
    # Counts on the whole input. With True, each constant is to be compared like the first operand.
    # With False, the operands are to be joined by `and`.
    kept: Callable[[bool], Kept]
