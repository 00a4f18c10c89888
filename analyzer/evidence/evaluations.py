"""The values within a call of a Python function, and what each was computed from."""

import ast
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, Protocol

from ..closures import Adapter
from ..logical.expressions import Expression
from ..logical.nodes import LogicalPlan

Path = tuple[Hashable, ...]  # the indices, keys and attributes that lead into a value
Kind = Literal[
    "operation",
    "argument",
    "construction",  # it holds its operands as they are, such as a tuple or a list appended to
    "item",  # it is somewhere within an operand, as the variable of a loop is
    "iterator",  # its value stands for items that are yet to come
    "raised",  # an operation that raised an exception, which was caught
    "no-return",  # the None of a function that ended without a value
]


@dataclass(frozen=True, eq=False)
class Code(Expression):
    """A piece of a Python function. There is one for all its evaluations."""

    site: Any
    text: str


class Outside(NamedTuple):
    """Where a call read a value that it was not given and did not make."""

    node: ast.AST
    step: LogicalPlan


@dataclass(eq=False, slots=True)
class Evaluation:
    """One value that a call computed, read or was given."""

    held: Any  # the object itself, which later operations may change
    value: Any  # what it was then
    at: Code | LogicalPlan | None = None  # None if it only names or moves a value
    text: str = ""
    operands: Sequence["Evaluation"] = ()
    kind: Kind = "operation"
    name: str = ""
    origin: "tuple[Evaluation, Path] | None" = None  # where the same value stands in another
    # What it was built of. A literal has None.
    parts: "Mapping[Hashable, Evaluation | None] | None" = None
    earlier: "Evaluation | None" = None  # the same object, before this changed it
    holder: "tuple[Evaluation, Hashable] | None" = None  # the container that it was taken from
    conditions: Sequence["Evaluation"] = ()  # that decided that it is the value
    received: Sequence["Evaluation"] = ()  # from a generator or a key function
    tested: Sequence["Evaluation"] = ()  # of a flatMap's result: every condition of its call
    node: ast.AST | None = None  # of the operation, which the rules read
    given: "Mapping[ast.AST, Evaluation]" = field(default_factory=dict)  # operands, by node
    is_condition: bool = False
    is_checked: bool = False  # the code tests it, and so expects that it may be None
    outside: Outside | None = None
    source: Any = None  # of an argument: the cell that it has its value from


class PythonValue(Expression):
    """An evaluation or a row's record, or a part of either, as the part of a cell.

    What is shown of it is complete once its cell's dependencies have been asked for.
    """

    __setattr__ = object.__setattr__  # an expression's own fields stay as they are

    name = how = remark = ""
    at: Code | LogicalPlan | None = None  # of an operation
    passes = False  # it has the value of its one dependency
    members: Sequence[Sequence[Any]] = ()  # the cells that it merges, by record
    left_out = 0  # further records that it merges

    def __init__(self, of: Evaluation | None, path: Path, value: Any, is_example: bool) -> None:
        self.of, self.path, self.value = of, path, value
        self.is_example = is_example  # of one among the calls of a reducer, so no event counts


class Functions(Protocol):
    """The functions of a step or a udf."""

    def thaw(self, adapt: Adapter) -> Sequence[Any]:
        """Returns copies of them. Those of a step that folds values are `create` and `merge`."""

    def running(self, adapt: Adapter, partition: int) -> AbstractContextManager[object]:
        """Lets them be called as in a trial, with no effects."""


class Tracer(AbstractContextManager[object], Protocol):
    """Calls functions with probes in them. It does so within a `with` block, which may nest."""

    @property
    def steps(self) -> int:
        """How many operations it has recorded."""

    def adapt(self, function: Any) -> None: ...

    def call(
        self, function: Callable[..., Any], arguments: Sequence[Evaluation], at: LogicalPlan
    ) -> Evaluation:
        """Returns the result. It raises `Inconclusive` if the function raises."""

    def items(
        self, function: Callable[..., Any], arguments: Sequence[Evaluation], at: LogicalPlan
    ) -> Evaluation:
        """Does the same, and returns a list of what the result yields."""


def function_name(function: object) -> str:
    """Returns the name of a function, or of the one that it was made around."""
    while isinstance(function, partial):
        function = next(filter(callable, function.args), function.func)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")
