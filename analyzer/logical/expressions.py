"""Expression trees, and the columns that they read and make. Both are compared by identity."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal, NamedTuple

from .invocations import Invocation
from .types import DataType

DEEPEST = 60  # operations within each other; a deeper part is taken to read any column


class Fragment(NamedTuple):
    """A part of the SQL text that a call was given."""

    whole: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]


class Location(NamedTuple):
    """Where an expression was written."""

    call: Invocation  # that made it, or that was given it as a plain value or as SQL
    user: Invocation  # the call that it was passed to
    fragment: Fragment | None = None

    @property
    def is_plain_argument(self) -> bool:
        """Whether it is a Python value, such as a column's name or a number."""
        return self.call is self.user and not self.fragment


@dataclass(frozen=True, eq=False)
class Expression:
    _: KW_ONLY
    operands: tuple["Expression", ...] = ()
    location: Location | None = field(default=None, repr=False)  # None: the call implies it

    def walk(self) -> Iterator["Expression"]:
        """The expression and all its parts, each after its operands."""
        pending, found = [self], []
        while pending:
            found.append(expression := pending.pop())
            pending += expression.operands
        return reversed(found)


@dataclass(frozen=True, eq=False)
class Field:
    """A column. The steps that pass it on unchanged share one."""

    name: str
    type: DataType = field(default_factory=DataType)
    definition: Expression | None = field(default=None, repr=False)  # None in a source
    qualifier: str = ""  # the alias of its table


Schema = tuple[Field, ...]


@dataclass(frozen=True, eq=False)
class Reference(Expression):
    """A column, or a field within one. An ambiguous name has all that it may mean."""

    name: str  # without its qualifier, such as "item.price"
    fields: Schema = field(default=(), repr=False)
    is_resolved: bool = True  # if not, it may mean any of the fields
    is_lateral: bool = False  # it names a result of the same SELECT


@dataclass(frozen=True, eq=False)
class Star(Reference):
    """All the columns of a step, of one table or of a struct."""


@dataclass(frozen=True, eq=False)
class Constant(Expression):
    value: Any


@dataclass(frozen=True, eq=False)
class FunctionCall(Expression):
    """An operator is named as in SQL, such as "+", "=" or "and". So are "asc" and "desc"."""

    function: str


@dataclass(frozen=True, eq=False)
class UdfCall(Expression):
    """A call of a Python function of the user's."""

    is_aggregate: bool = False


@dataclass(frozen=True, eq=False)
class Alias(Expression):
    name: str


@dataclass(frozen=True, eq=False)
class CaseWhen(Expression):
    """Its operands are `When`s."""


@dataclass(frozen=True, eq=False)
class When(Expression):
    """Its operands are a condition and a result. The last one may have only a result."""


class WindowFrame(NamedTuple):
    """The rows of its partition that a window's function reads, by offsets from the current one."""

    unit: Literal["rows", "range"]
    start: float  # infinite if it is unbounded; NaN if it is no plain number, as an interval is not
    end: float


@dataclass(frozen=True, eq=False)
class Over(Expression):
    """Its operands are a function, then the keys of its window's partitions, then of its order."""

    keys: int = 0  # how many are of partitions
    frame: WindowFrame | None = None  # None if the job names none

    @property
    def order(self) -> tuple[Expression, ...]:
        return self.operands[1 + self.keys :]


def apply(function: str, *operands: Expression) -> FunctionCall:
    return FunctionCall(function, operands=operands)


def refer(column: Field) -> Reference:
    return Reference(column.name, (column,))


def resolve(parts: Sequence[str], schema: Schema, location: Location | None = None) -> Reference:
    """Looks a dotted name up as Spark does: under a qualifier first, and in any letter case."""
    lowered = ["", *(part.lower() for part in parts)]
    for skipped in reversed(range(min(len(parts), 4))):
        qualifier, name = lowered[skipped : skipped + 2]
        named = (each for each in schema if each.name.lower() == name)
        if found := tuple(each for each in named if qualifier in ("", each.qualifier.lower())):
            return Reference(".".join(parts[skipped:]), found, location=location)
    return Reference(".".join(parts), schema, is_resolved=False, location=location)


def star(qualifier: str, schema: Schema) -> Star:
    """Of `*`, `table.*` or `struct.*`."""
    if own := tuple(each for each in schema if qualifier.lower() in ("", each.qualifier.lower())):
        return Star("*", own)
    struct = resolve(qualifier.split("."), schema)
    parts = struct.fields[0].type.fields if struct.is_resolved else ()
    within = (Field(n, kind, Reference(f"{struct.name}.{n}", struct.fields)) for n, kind in parts)
    return Star("*", tuple(within) or struct.fields)


def schema_of(selected: Iterable[Expression]) -> Schema:
    """The columns that selecting these makes. A name that Spark chooses is left empty."""
    made = (each.fields if isinstance(each, Star) else [_field_of(each)] for each in selected)
    return tuple(each for fields in made for each in fields)


def _field_of(expression: Expression) -> Field:
    named = expression.operands[0] if isinstance(expression, Alias) else expression
    name = expression.name if isinstance(expression, Alias) else ""
    if isinstance(named, Reference) and named.is_resolved:
        last, first = named.name.rpartition(".")[2], named.fields[0]
        kind = dict(first.type.paths(named.name.partition(".")[0])).get(named.name, DataType())
        return Field(name or last, kind, expression, "" if name else first.qualifier)
    return Field(name, definition=expression)


def qualified(schema: Schema, qualifier: str, names: Sequence[str] = ()) -> Schema:
    """The same columns under a table's alias, and perhaps under other names."""
    renamed = [*names, *(each.name for each in schema[len(names) :])]
    pairs = zip(renamed, schema, strict=False)
    return tuple(Field(name, each.type, refer(each), qualifier) for name, each in pairs)


def conjuncts(condition: Expression) -> list[Expression]:
    match condition:
        case FunctionCall("and"):
            return [each for operand in condition.operands for each in conjuncts(operand)]
    return [condition]
