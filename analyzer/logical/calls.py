"""A frame's call, as an operator sees it."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from .columns import ColumnLifter
from .expressions import Expression, Location, Schema
from .invocations import Invocation
from .nodes import Context, LogicalPlan
from .sql.queries import QueryLifter

Node = TypeVar("Node", bound=LogicalPlan)


class FrameCall:
    def __init__(self, invocation: Invocation, plans: Mapping[int, LogicalPlan]) -> None:
        self.invocation, self._plans = invocation, plans
        self.method, self.given = invocation.method, invocation.given
        self.argument = invocation.argument
        self.inputs = tuple(map(self.plan_of, invocation.frames()))
        self.schema = self.inputs[0].schema  # of the frame whose method it is
        self._subqueries: list[LogicalPlan] = []

    def plan_of(self, frame: Invocation) -> LogicalPlan:
        return self._plans[frame.step]

    def columns(
        self, values: Iterable[Any], user: Invocation | None = None
    ) -> tuple[Expression, ...]:
        """Of Columns and the names of columns, given to this call or to one such as `groupBy`."""
        return tuple(self._lifter.column(each, user or self.invocation) for each in values)

    def value(self, value: Any) -> Expression:
        """Of a Column or a plain value."""
        return self._lifter.value(value, self.invocation)

    def sql(self, text: str, at: Location | None = None) -> Expression:
        """Of an expression in SQL."""
        at = at or Location(self.invocation, self.invocation)
        lifter = QueryLifter(text, at, self.invocation, self.plan_of)
        lifted = lifter.expression(self.visible)
        self._subqueries += lifter.subqueries
        return lifted

    def node(self, kind: type[Node], *fields: Any, **more: Any) -> Node:
        """By default it has the columns of the first input, and is computed on its rows."""
        call = self.invocation
        defaults: dict[str, Any] = {
            "inputs": self.inputs,
            "schema": self.schema,
            "subqueries": tuple(self._subqueries),
            "context": Context(call.frames()[0]),
        }
        return kind(*fields, step=call.step, call=call.call, invocation=call, **defaults | more)

    @functools.cached_property
    def visible(self) -> Schema:
        """The columns of all its inputs."""
        return tuple(each for node in self.inputs for each in node.schema)

    @functools.cached_property
    def _lifter(self) -> ColumnLifter:
        return ColumnLifter(self.visible, self.plan_of, self.sql)
