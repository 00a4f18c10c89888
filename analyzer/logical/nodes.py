"""The nodes of a plan. Each is also the plan of all that it is computed from."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple

from ..steps import Call
from .expressions import Expression, Schema, refer
from .functions import generates
from .invocations import Invocation

JoinType = Literal["inner", "left", "right", "full", "semi", "anti", "cross"]


class Query(NamedTuple):
    """A SELECT with a gap in its list of results, to be run in place of that call's SQL."""

    call: Invocation
    before: str
    after: str


class Context(NamedTuple):
    """Where a node's expressions can be computed: on a frame or grouped data, or in a query."""

    rows: Invocation | Query | None = None
    groups: Invocation | Query | None = None


@dataclass(frozen=True, eq=False)
class LogicalPlan:
    _: KW_ONLY
    step: int  # of the run, whose records are this node's, or those of the query that holds it
    call: Call
    inputs: tuple["LogicalPlan", ...] = field(default=(), repr=False)
    schema: Schema = ()
    subqueries: tuple["LogicalPlan", ...] = field(default=(), repr=False)
    invocation: Invocation | None = field(default=None, repr=False)  # None for an RDD
    context: Context = field(default_factory=Context, repr=False)
    query: Query | None = field(default=None, repr=False)  # in SQL, gives its rows before the gap

    @property
    def deciding(self) -> tuple[Expression, ...]:
        """The expressions that decide which rows it has, or in what order."""
        return ()

    @property
    def expressions(self) -> tuple[Expression, ...]:
        """All that it evaluates."""
        return self.deciding

    @property
    def visible(self) -> Schema:
        """The columns that its expressions can name."""
        return tuple(each for node in self.inputs for each in node.schema)

    def walk(self) -> Iterator["LogicalPlan"]:
        """Each node once, after those that it reads."""
        seen, pending = set[LogicalPlan](), [(self, False)]
        while pending:
            node, is_ready = pending.pop()
            if is_ready:
                yield node
            elif node not in seen:
                seen.add(node)
                pending.append((node, True))
                pending += [(each, False) for each in reversed(node.inputs + node.subqueries)]


@dataclass(frozen=True, eq=False)
class Scan(LogicalPlan):
    """A source. It has an input where an RDD becomes a DataFrame, or a DataFrame an RDD."""

    @property
    def deciding(self) -> tuple[Expression, ...]:
        return tuple(map(refer, self.visible))


@dataclass(frozen=True, eq=False)
class Project(LogicalPlan):
    """Computes, renames or drops columns. With a generator, it may multiply or lose rows."""

    columns: tuple[Expression, ...] = ()  # as written, so without those that are only passed on

    @property
    def deciding(self) -> tuple[Expression, ...]:
        return tuple(filter(generates, self.columns))

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return self.columns


@dataclass(frozen=True, eq=False)
class Filter(LogicalPlan):
    condition: Expression

    @property
    def deciding(self) -> tuple[Expression, ...]:
        return (self.condition,)


@dataclass(frozen=True, eq=False)
class JoinOn(LogicalPlan):
    how: JoinType
    condition: Expression | None = None
    using: tuple[str, ...] = ()  # if the condition is that both sides agree in these columns
    keyword: Expression | None = None  # in SQL, the words that name its type, as a constant

    @property
    def deciding(self) -> tuple[Expression, ...]:
        return (self.condition,) if self.condition else ()


@dataclass(frozen=True, eq=False)
class Aggregate(LogicalPlan):
    keys: tuple[Expression, ...]
    results: tuple[Expression, ...]

    @property
    def deciding(self) -> tuple[Expression, ...]:
        return self.keys

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return *self.keys, *self.results


@dataclass(frozen=True, eq=False)
class Distinct(LogicalPlan):
    keys: tuple[Expression, ...]

    @property
    def deciding(self) -> tuple[Expression, ...]:
        return self.keys


@dataclass(frozen=True, eq=False)
class OrderBy(LogicalPlan):
    keys: tuple[Expression, ...]

    @property
    def deciding(self) -> tuple[Expression, ...]:
        return self.keys


@dataclass(frozen=True, eq=False)
class Limit(LogicalPlan):
    count: Expression

    @property
    def deciding(self) -> tuple[Expression, ...]:
        return (self.count,)


@dataclass(frozen=True, eq=False)
class Union(LogicalPlan):
    """The rows of all its inputs."""


@dataclass(frozen=True, eq=False)
class Unknown(LogicalPlan):
    """Any other step. Each of its rows and columns may depend on all of its inputs' columns."""

    arguments: tuple[Expression, ...] = ()

    @property
    def deciding(self) -> tuple[Expression, ...]:
        return *self.arguments, *map(refer, self.visible)

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return self.arguments


@dataclass(frozen=True, eq=False)
class PythonMap(Unknown):
    """A Python function of records, partitions or groups."""
