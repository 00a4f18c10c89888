"""What a rule is given, and what it reports."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NamedTuple, TypeVar

from ...logical.expressions import Expression
from ...logical.nodes import LogicalPlan
from ...logical.printing import as_sql, written
from ..python.dependencies import PythonDependencies
from ..tables import UNKNOWN, Table

Fact = TypeVar("Fact")
# That an operation ran is worth no sentence. It gives those within a branch the contrast of its
# condition, since the fault may be in either.
COMPUTED = "computed"


class Occurrence(NamedTuple):
    """An event, as it happened to one row."""

    kind: str
    at: Expression | LogicalPlan
    is_anomaly: bool  # as opposed to what any job does, such as taking one branch of several
    text: str
    elsewhere: bool = False  # it happened to another row of the same group, which was lost
    side: int = 0  # of a join, that the row is from
    is_often_meant: bool = False  # an anomaly only where passing rows seldom have it
    value: Hashable = None  # where each value at that place is an event of its own

    @property
    def event(self) -> object:
        return self._replace(text="")


class Trial:
    """The linked rows of a trial, with what the rules have worked out about them."""

    def __init__(
        self, outputs: Table, is_whole: bool, dependencies: PythonDependencies | None = None
    ) -> None:
        self.outputs, self.dependencies = outputs, dependencies or PythonDependencies()
        self.is_whole = is_whole  # if not, a row may be lost only because its partner was left out
        self._facts: dict[tuple[object, ...], Any] = {}
        self.written = functools.cache(written)

    def once(self, compute: Callable[..., Fact], *arguments: Any) -> Fact:
        """Remembers what a rule finds out about a whole table."""
        if (key := (compute, *arguments)) not in self._facts:
            self._facts[key] = compute(*arguments)
        fact: Fact = self._facts[key]
        return fact

    def equalities(self, expressions: Sequence[Expression], values: Sequence[Any]) -> str:
        """Returns a text such as "house = 'H2' and bench = null"."""
        pairs = zip(expressions, values, strict=True)
        known = (f"{self.written(e)} = {as_sql(v)}" for e, v in pairs if v is not UNKNOWN)
        return " and ".join(known)
