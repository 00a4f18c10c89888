"""Lifts the arguments of a DataFrame call: Columns, the names of columns, and plain values."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from .expressions import (
    DEEPEST,
    Alias,
    CaseWhen,
    Constant,
    Expression,
    FunctionCall,
    Location,
    Over,
    Reference,
    Schema,
    Star,
    UdfCall,
    When,
    WindowFrame,
    resolve,
    star,
)
from .invocations import Invocation
from .nodes import LogicalPlan

_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "truediv": "/", "div": "/", "mod": "%"}
_OPERATORS |= {"pow": "pow", "and": "and", "or": "or"}
_REFLECTED = {f"__r{name}__": symbol for name, symbol in _OPERATORS.items()}
_OPERATORS |= {"eq": "=", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPERATORS |= {"invert": "not", "neg": "negative", "getitem": "item", "getattr": "item"}
_FUNCTIONS = {f"__{name}__": symbol for name, symbol in _OPERATORS.items()}
_FUNCTIONS |= {"eqNullSafe": "<=>", "isin": "in", "astype": "cast", "mean": "avg"}
_OF_ALL_COLUMNS = (
    "array coalesce concat concat_ws count count_distinct countDistinct create_map greatest hash "
    "least struct xxhash64"
).split()
_GROUPED_AGGREGATE = (202, 252)  # PySpark's numbers for the pandas and the Arrow kind of udf
_UNBOUNDED = 2**63 - 1
_PART = re.compile(r"`((?:[^`]|``)*)`|([^.]+)")


@dataclass(frozen=True)
class ColumnLifter:
    visible: Schema
    plan_of: Callable[[Invocation], LogicalPlan]
    sql: Callable[[str, Location], Expression]
    depth: int = 0

    def column(self, value: Any, user: Invocation) -> Expression:
        """Of an argument where a string names a column."""
        if isinstance(value, str):
            return self._named(value, self.visible, Location(user, user))
        return self.value(value, user)

    def value(self, value: Any, user: Invocation) -> Expression:
        """Of an argument where a string is a value."""
        if isinstance(value, Invocation) and value.kind == "column" and self.depth <= DEEPEST:
            return replace(self, depth=self.depth + 1)._lift(value, Location(value, user))
        if isinstance(value, Invocation) or callable(value):  # a lambda may read any column
            return Reference("", self.visible, is_resolved=False)
        return Constant(value, location=Location(user, user))

    def _lift(self, call: Invocation, at: Location) -> Expression:
        match call.method, call.arguments or tuple(call.keywords.values()):
            case "col" | "column", [str(name)]:
                return self._named(name, self.visible, at)
            case "__getattr__" | "__getitem__", [Invocation(kind="frame") as frame, key]:
                schema = self.plan_of(frame).schema
                return self._named(schema[key].name if isinstance(key, int) else key, schema, at)
            case "lit", [value] if not isinstance(value, Invocation):
                return Constant(value, location=at)
            case "expr", [str(text)]:
                return self.sql(text, at)
            case "alias" | "name", [column, *names]:
                return Alias(", ".join(names), operands=(self.value(column, call),), location=at)
            case "when" | "otherwise", _:
                return CaseWhen(operands=self._branches(call, at), location=at)
            case "over", [function, *_]:
                return self._over(self.value(function, call), call.argument(0, "window"), at)
            case "__call__", [Invocation(kind="udf") as udf, *_]:
                operands = tuple(self.column(each, call) for each in call.given)
                merges = udf.keywords.get("evalType") in _GROUPED_AGGREGATE
                return UdfCall(merges, operands=operands, location=at)
            case "Column", []:  # a library made it, unseen
                return Reference("", self.visible, is_resolved=False)
        return self._function(call, at)

    def _function(self, call: Invocation, at: Location) -> Expression:
        given = call.given or call.arguments[1:]  # `== None` has an operand too
        if call.owner:
            operands = [self._column_or_value(each, call) for each in given]
        else:
            operands = [self.value(each, call) for each in (*call.arguments[:1], *given)]
        if symbol := _REFLECTED.get(call.method):
            return FunctionCall(symbol, operands=tuple(operands[::-1]), location=at)
        function = _FUNCTIONS.get(call.method, call.method)
        return FunctionCall(function, operands=tuple(operands), location=at)

    def _column_or_value(self, value: Any, call: Invocation) -> Expression:
        """A function takes some strings as names, and others as patterns or separators."""
        lifted = self.column(value, call)
        is_name = isinstance(lifted, Reference) and lifted.is_resolved
        if isinstance(lifted, Star):  # of which many a pattern has the look
            is_name = call.method in _OF_ALL_COLUMNS
        return lifted if is_name or not isinstance(value, str) else self.value(value, call)

    def _branches(self, call: Invocation, at: Location) -> tuple[Expression, ...]:
        """Goes back along the chain of `when` calls, which a loop may have made very long."""
        branches: list[Expression] = []
        while call.method in ("when", "otherwise"):
            names = ("value",) if call.method == "otherwise" else ("condition", "value")
            operands = tuple(self.value(call.argument(*each), call) for each in enumerate(names))
            branches.insert(0, When(operands=operands, location=at))
            if call.owner:
                break
            call, at = call.arguments[0], Location(call.arguments[0], call)
        return tuple(branches)

    def _over(self, function: Expression, window: Invocation | None, at: Location) -> Over:
        calls = {each.method: each for each in (*window.parts(), window)} if window else {}
        keys, order = (
            [self.column(each, call) for each in call.given] if (call := calls.get(name)) else []
            for name in ("partitionBy", "orderBy")
        )
        frames = (_frame(calls[name]) for name in ("rowsBetween", "rangeBetween") if name in calls)
        return Over(len(keys), next(frames, None), operands=(function, *keys, *order), location=at)

    def _named(self, name: str, schema: Schema, at: Location) -> Expression:
        if name == "*" or name.endswith(".*"):
            return star(name.removesuffix("*").rstrip("."), schema)
        parts = [quoted.replace("``", "`") or bare for quoted, bare in _PART.findall(name)]
        return resolve(parts or [name], schema, at)


def _frame(call: Invocation) -> WindowFrame:
    given = call.argument(0, "start"), call.argument(1, "end")
    start, end = (e * math.inf if abs(e) >= _UNBOUNDED else e for e in given)
    return WindowFrame("rows" if call.method == "rowsBetween" else "range", start, end)
