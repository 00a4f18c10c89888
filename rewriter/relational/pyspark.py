"""Writes a mutation as calls of PySpark.

Operators, numbers and the order of operands are left to the rules for Python, which edit a Column
as they do any value.
"""

import ast
import json

from ...analyzer.logical.expressions import Alias, Constant, Expression, FunctionCall, Reference
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import Distinct, JoinOn, LogicalPlan
from ..sites import Module
from ..source import Span, Splice
from .imports import Functions
from .locating import Locator
from .mutations import Unwritable
from .places import Place

_ARITHMETIC = {"+": 1, "-": 1, "*": 2, "/": 2, "%": 2}  # with their precedence
_OPERATORS = {*_ARITHMETIC, "=", "!=", "<", "<=", ">", ">=", "and", "or"}
_METHODS = {"in": "isin", "cast": "cast", "<=>": "eqNullSafe"}
_TAKING_COLUMNS = {
    "select",
    "groupBy",
    "groupby",
    "rollup",
    "cube",
    "partitionBy",
    "orderBy",
    "sort",
}


def expression(
    locator: Locator, old: Expression, new: Expression, _parent: object = None
) -> list[Splice]:
    at, extent = old.location, locator.extent(old)
    if not (at and extent):
        raise Unwritable
    match old, new:
        case Constant(), Constant(int() | float()):
            raise Unwritable
        case Reference(name), Reference(other) if name in extent.code:
            start = extent.span[0] + extent.code.rindex(name)
            return [Splice(start, start + len(name), other)]
        case FunctionCall(name), FunctionCall(other) if set(old.operands) == set(new.operands):
            if name == other or {name, other} <= _OPERATORS:
                raise Unwritable
            if isinstance(extent.node, ast.Call):
                return renamed(locator, at.call, other)
    takes_only_names = at.user.kind != "column" and at.user.method not in _TAKING_COLUMNS
    if at.is_plain_argument and takes_only_names:
        raise Unwritable
    writer = _Writer(locator, old, Place(extent.module, extent.node))
    replacement = extent.module.replace(extent.span, writer.code(new))
    return [*writer.functions.imports, replacement]


def renamed(locator: Locator, call: Invocation, name: str) -> list[Splice]:
    """A call of another function or method."""
    module, written = _call_at(locator, call)
    start, end = module.span(written.func)
    if isinstance(written.func, ast.Attribute):
        return [Splice(end - len(written.func.attr), end, name)]
    functions = Functions(module)
    return [Splice(start, end, functions.spelt(name)), *functions.imports]


def node(locator: Locator, old: LogicalPlan, new: LogicalPlan) -> list[Splice]:
    if not old.invocation or old.invocation.method in ("sql", "table"):
        raise Unwritable
    module, call = _call_at(locator, old.invocation)
    end = module.span(call)[1]
    if new in old.inputs and isinstance(call.func, ast.Attribute):
        return [Splice(module.grouped(call.func.value)[1], end, "")]
    if isinstance(new, Distinct) and new.inputs == (old,):
        return [Splice(end, end, ".distinct()")]
    if not (
        isinstance(old, JoinOn)
        and isinstance(new, JoinOn)
        and old.call.method == "join"
        and call.args
    ):
        raise Unwritable
    if isinstance(right := new.inputs[1], Distinct) and right not in old.inputs:
        names = [each.name for each in right.keys if isinstance(each, Reference)]
        method = f"dropDuplicates({json.dumps(names)})" if names else "distinct()"
        side = module.span(call.args[0])
        return [Splice(*side, f"{module.operand(side)}.{method}")]
    how = json.dumps("outer" if new.how == "full" else new.how)
    for given in (*call.args[2:], *(each.value for each in call.keywords if each.arg == "how")):
        return [Splice(*module.span(given), how)]
    last = max(module.grouped(each)[1] for each in Place(module, call).arguments)
    return [Splice(last, last, f", how={how}")]


def _call_at(locator: Locator, call: Invocation) -> tuple[Module, ast.Call]:
    place = locator.place(call)
    if not (place and isinstance(place.node, ast.Call)):
        raise Unwritable
    return place.module, place.node


class _Writer:
    def __init__(self, locator: Locator, old: Expression, place: Place) -> None:
        self._locator, self._old, self._place = locator, old, place
        self._written, self.functions = set(old.walk()), Functions(place.module)

    def code(self, new: Expression) -> str:
        """As an argument of a function, where a string names a column."""
        if new in self._written:
            return self._place.module.text[slice(*self._span(new))]
        match new:
            case Constant(value) | Reference(value):
                return json.dumps(value, ensure_ascii=False)
            case Alias(name):
                return f"{self._operand(new.operands[0])}.alias({self.code(Constant(name))})"
            case FunctionCall(function):
                return self._call(function, *new.operands)
        raise Unwritable

    def _call(self, function: str, first: Expression, *rest: Expression) -> str:
        if function in _OPERATORS - {"and", "or"}:
            level, symbol = _ARITHMETIC.get(function, 1), "==" if function == "=" else function
            right = self._operand(rest[0], level + (function in _ARITHMETIC))
            return f"{self._operand(first, level)} {symbol} {right}"
        if function == "negative":
            return f"-{self._operand(first)}"
        if function == "is distinct from":
            return f"~{self._call('<=>', first, *rest)}"
        if function in _METHODS or (function == "desc" and not _is_name(first)):
            given = ", ".join(map(self.code, rest))
            return f"{self._operand(first)}.{_METHODS.get(function, function)}({given})"
        arguments = (
            f"{self.functions.spelt('lit')}({self.code(each)})"
            if _is_value(each)
            else self.code(each)
            for each in (first, *rest)
        )
        return f"{self.functions.spelt(function)}({', '.join(arguments)})"

    def _operand(self, new: Expression, level: int = 3) -> str:
        """As a Column, fit for an operator of that precedence, or else to take a method."""
        if _is_name(new):
            return f"{self.functions.spelt('col')}({self.code(new)})"
        function = new.function if isinstance(new, FunctionCall) else ""
        if isinstance(new, Constant) or _ARITHMETIC.get(function, 0) >= level:
            return self.code(new)
        if new in self._written:
            return self._place.module.operand(self._span(new))
        return f"({self.code(new)})" if function in {*_OPERATORS, "negative"} else self.code(new)

    def _span(self, written: Expression) -> Span:
        """Within the old expression, where an operand that was made elsewhere is a variable."""
        module, (start, end) = self._place.module, self._place.module.span(self._place.node)
        own = self._locator.extent(written)
        if own and own.module is module and start <= own.span[0] and own.span[1] <= end:
            return own.span
        operands = self._place.operands
        if isinstance(call := self._place.node, ast.Call) and isinstance(call.func, ast.Attribute):
            operands = [call.func.value, *operands][-len(self._old.operands) :]
        if written not in self._old.operands or len(operands) != len(self._old.operands):
            raise Unwritable
        return module.span(operands[self._old.operands.index(written)])


def _is_name(expression: Expression) -> bool:
    return isinstance(expression, Reference) and _is_plain(expression)


def _is_value(expression: Expression) -> bool:
    return isinstance(expression, Constant) and _is_plain(expression)


def _is_plain(expression: Expression) -> bool:
    """Whether it is written as a Python value, and so is no Column."""
    return not expression.location or expression.location.is_plain_argument
