"""Writes a mutation as calls of PySpark, which are built as LibCST nodes.

Operators, numbers and the order of operands are left to the rules for Python, which edit a Column
as they do any value.
"""

import ast
import json
import math
from collections.abc import Mapping

import libcst as cst

from ...analyzer.logical.expressions import (
    Alias,
    Constant,
    Expression,
    FunctionCall,
    Over,
    Reference,
)
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import Distinct, JoinOn, LogicalPlan
from ..edits import nodes
from ..sites import Module
from ..source import Span, Splice, Unrewritable
from ..syntax import parsed, ungrouped
from ..writing import trimmed, write
from .imports import Functions
from .locating import Locator
from .mutations import SideColumn
from .places import Place

_OPERATORS = set("+ - * / % = != < <= > >= and or".split())
_SYMBOLS = {"=": "==", "and": "&", "or": "|"}  # where a Column's differ from SQL's
_METHODS = {"in": "isin", "cast": "cast", "<=>": "eqNullSafe"}
_METHODS |= {"isNull": "isNull", "isNotNull": "isNotNull"}
_TAKING_COLUMNS = set("select groupBy groupby rollup cube partitionBy orderBy sort".split())


def expression(locator: Locator, old: Expression, new: Expression) -> list[Splice]:
    """Puts one expression in place of another."""
    at, extent = old.location, locator.extent(old)
    if not (at and extent):
        raise Unrewritable
    match old, new:
        case Constant(), Constant(int() | float()):
            raise Unrewritable
        case Over(), Over():
            return _window(locator, at.call, old, new)
        case Reference(), SideColumn():
            pass
        case Reference(name), Reference(other) if name in extent.code:  # as within a string
            start = extent.span[0] + extent.code.rindex(name)
            return [Splice(start, start + len(name), other)]
        case FunctionCall(name), FunctionCall(other) if set(old.operands) == set(new.operands):
            if name == other or {name, other} <= _OPERATORS:
                raise Unrewritable
            if isinstance(extent.node, ast.Call):
                return renamed(locator, at.call, other)
    takes_only_names = at.user.kind != "column" and at.user.method not in _TAKING_COLUMNS
    if at.is_plain_argument and takes_only_names:
        raise Unrewritable
    builder = _ColumnBuilder(locator, old, Place(extent.module, extent.node))
    splices = _written(extent.module, extent.span, builder.argument(new))
    return [*builder.functions.imports, *splices]


def renamed(locator: Locator, call: Invocation, name: str) -> list[Splice]:
    """Makes it a call of another function or method."""
    module, written = _call_at(locator, call)
    functions = Functions(module)
    spelt = name if isinstance(written.func, ast.Attribute) else functions.spelt(name)
    return [module.replace(module.name_span(written.func), spelt), *functions.imports]


def node(locator: Locator, old: LogicalPlan, new: LogicalPlan) -> list[Splice]:
    """Removes or moves a step, drops the duplicates of its result, or changes a join."""
    if not old.invocation or old.invocation.method in ("sql", "table"):
        raise Unrewritable
    module, call = _call_at(locator, old.invocation)
    span = module.span(call)
    concrete = cst.ensure_type(module.concrete(span)[1], cst.Call)
    if new in old.inputs and isinstance(concrete.func, cst.Attribute):
        return [trimmed(module.text, s) for s in _written(module, span, concrete.func.value)]
    if isinstance(new, Distinct) and new.inputs == (old,):
        return list(module.followed_by(span, "distinct()"))
    if new.call != old.call:
        return _exchanged(module, call)
    if (
        old.call.method == "join"
        and call.args
        and isinstance(old, JoinOn)
        and isinstance(new, JoinOn)
    ):
        return _join(module, call, old, new)
    raise Unrewritable


def with_keywords(module: Module, call: ast.Call, values: Mapping[str, object]) -> list[Splice]:
    """Gives a call those keyword arguments, in place of any that it has."""
    span, given = module.span(call), {each.arg: each.value for each in call.keywords}
    old = new = cst.ensure_type(module.concrete(span)[1], cst.Call)
    splices = []
    for name, value in values.items():
        code = json.dumps(value) if isinstance(value, str) and '"' not in value else repr(value)
        if name not in given:
            new = nodes.with_argument(new, f"{name}={code}")
        elif getattr(given[name], "value", None) != value:
            splices.append(module.replace(module.span(given[name]), code))
    if new is not old:
        splices += _written(module, span, new)
    return splices


def _join(module: Module, call: ast.Call, old: JoinOn, new: JoinOn) -> list[Splice]:
    table = module.span(call.args[0])
    if isinstance(right := new.inputs[1], Distinct) and right not in old.inputs:
        names = [each.name for each in right.keys if isinstance(each, Reference)]
        method = f"dropDuplicates({json.dumps(names)})" if names else "distinct()"
        return list(module.followed_by(table, method))
    if new.how != old.how:
        how = "outer" if new.how == "full" else new.how
        for given in call.args[2:]:
            return [module.replace(module.span(given), json.dumps(how))]
        return with_keywords(module, call, {"how": how})
    keys = [*call.args[1:2], *(each.value for each in call.keywords if each.arg == "on")]
    if not keys:
        raise Unrewritable
    if new.using:
        return [module.replace(module.span(keys[0]), json.dumps(new.using))]
    # Both sides may come from one frame, so only names of their own tell their keys apart.
    functions, others = Functions(module), {name: f"{name}_right" for name in old.using}
    col = functions.spelt("col")
    tests = (
        f"{col}({json.dumps(a)}).eqNullSafe({col}({json.dumps(b)}))" for a, b in others.items()
    )
    splices = [
        *module.followed_by(table, f"withColumnsRenamed({json.dumps(others)})"),
        module.replace(module.span(keys[0]), f"[{', '.join(tests)}]"),
        *functions.imports,
    ]
    if old.how not in ("semi", "anti"):
        dropped = ", ".join(map(json.dumps, others.values()))
        splices += module.followed_by(module.span(call), f"drop({dropped})")
    return splices


def _exchanged(module: Module, call: ast.Call) -> list[Splice]:
    """Makes a call trade places with the one before it in its chain."""
    match call.func:
        case ast.Attribute(ast.Call(ast.Attribute()) as before):
            first, second = (module.extent(module.method_site(each)) for each in (before, call))
            texts = (module.text[slice(*each)] for each in (second, first))
            return [Splice(*span, text) for span, text in zip((first, second), texts, strict=True)]
    raise Unrewritable


def _window(locator: Locator, over: Invocation, old: Over, new: Over) -> list[Splice]:
    """Gives the window a frame for this one use, or one more key wherever it is used."""
    module, call = _call_at(locator, over)
    window, functions = module.span(Place(module, call).arguments[0]), Functions(module)
    if new.frame and new.frame != old.frame:
        names = {-math.inf: "unboundedPreceding", 0: "currentRow", math.inf: "unboundedFollowing"}
        bounds = ", ".join(f"{functions.window()}.{names[each]}" for each in new.frame[1:])
        return [*module.followed_by(window, f"rowsBetween({bounds})"), *functions.imports]
    is_of_order = new.keys == old.keys
    key = new.operands[-1 if is_of_order else 1]
    assert isinstance(key, Reference)
    name = json.dumps(key.name)
    if is_of_order:
        end = module.span(_keys_of(locator, module, old.order[-1], "orderBy")[-1])[1]
        return [Splice(end, end, f", {name}")]
    if not old.keys:
        return list(module.followed_by(window, f"partitionBy({name})"))
    start = module.span(_keys_of(locator, module, old.operands[1], "partitionBy")[0])[0]
    return [Splice(start, start, f"{name}, ")]


def _keys_of(locator: Locator, module: Module, key: Expression, method: str) -> list[ast.expr]:
    """Returns the arguments of the window's call that has the key."""
    if not (key.location and key.location.user.method == method):
        raise Unrewritable
    owner, call = _call_at(locator, key.location.user)
    if owner is not module:
        raise Unrewritable
    return Place(module, call).operands


def _call_at(locator: Locator, call: Invocation) -> tuple[Module, ast.Call]:
    place = locator.place(call)
    if not (place and isinstance(place.node, ast.Call)):
        raise Unrewritable
    return place.module, place.node


def _written(module: Module, span: Span, new: cst.BaseExpression) -> list[Splice]:
    if not (splices := write(*module.concrete(span), new)):
        raise Unrewritable
    return list(splices)


class _ColumnBuilder:
    """Builds the code of an expression. The parts that it shares with `old` stay as written."""

    def __init__(self, locator: Locator, old: Expression, place: Place) -> None:
        self._locator, self._old, self._place = locator, old, place
        self._written, self.functions = set(old.walk()), Functions(place.module)

    def argument(self, new: Expression) -> cst.BaseExpression:
        """Builds it as an argument of a function, where a string names a column."""
        if new in self._written:
            return ungrouped(self._place.module.concrete(self._span(new))[1])
        match new:
            case SideColumn():
                return self._of_side(new)
            case Constant(str(text)) | Reference(text):
                return parsed(json.dumps(text, ensure_ascii=False))
            case Constant(value):
                return parsed(repr(value))
            case Alias(name):
                return self._method("alias", new.operands[0], Constant(name))
            case FunctionCall(function, operands=[first, *rest]):
                return self._call(function, first, *rest)
            case FunctionCall(function):
                return self._function(function)
        raise Unrewritable

    def _of_side(self, new: SideColumn) -> cst.BaseExpression:
        """Names it by its table's alias, or else by the variable that holds its side."""
        column = new.fields[0]
        if column.qualifier:
            return self._function("col", parsed(json.dumps(f"{column.qualifier}.{column.name}")))
        for step in reversed(list(new.join.walk())):
            place = self._locator.place(step.invocation) if step.invocation else None
            match place and place.node:
                case ast.Call(ast.Attribute(receiver), arguments):
                    for frame, plan in zip([receiver, *arguments], step.inputs, strict=False):
                        if isinstance(frame, ast.Name) and column in plan.schema:
                            is_dotted = isinstance(self._place.node, ast.Attribute)
                            if is_dotted and column.name.isidentifier():
                                return parsed(f"{frame.id}.{column.name}")
                            return parsed(f"{frame.id}[{json.dumps(column.name)}]")
        raise Unrewritable

    def _call(self, function: str, first: Expression, *rest: Expression) -> cst.BaseExpression:
        if function in _OPERATORS:
            symbol = _SYMBOLS.get(function, function)
            return nodes.expression("{} {} {}", self._column(first), symbol, self._column(rest[0]))
        if function in ("negative", "not"):
            return nodes.expression("-{}" if function == "negative" else "~{}", self._column(first))
        if function == "is distinct from":
            return nodes.expression("~{}", self._call("<=>", first, *rest))
        if function in _METHODS or (function == "desc" and not _is_plain(first, Reference)):
            return self._method(_METHODS.get(function, function), first, *rest)
        arguments = (
            self._function("lit", self.argument(e)) if _is_plain(e, Constant) else self.argument(e)
            for e in (first, *rest)
        )
        return self._function(function, *arguments)

    def _column(self, new: Expression) -> cst.BaseExpression:
        """Builds it as an operand or a receiver, where a string would not name a column."""
        built = self.argument(new)
        return self._function("col", built) if _is_plain(new, Reference) else built

    def _function(self, name: str, *arguments: cst.BaseExpression) -> cst.Call:
        return cst.Call(parsed(self.functions.spelt(name)), list(map(cst.Arg, arguments)))

    def _method(self, name: str, receiver: Expression, *arguments: Expression) -> cst.Call:
        method = nodes.expression("{}.{}", self._column(receiver), name)
        return cst.Call(method, [cst.Arg(self.argument(each)) for each in arguments])

    def _span(self, written: Expression) -> Span:
        """Finds it within the old expression, where an operand made elsewhere is a variable."""
        module, (start, end) = self._place.module, self._place.module.span(self._place.node)
        own = self._locator.extent(written)
        if own and own.module is module and start <= own.span[0] and own.span[1] <= end:
            return own.span
        operands = self._place.operands
        if isinstance(call := self._place.node, ast.Call) and isinstance(call.func, ast.Attribute):
            operands = [call.func.value, *operands][-len(self._old.operands) :]
        if written not in self._old.operands or len(operands) != len(self._old.operands):
            raise Unrewritable
        return module.span(operands[self._old.operands.index(written)])


def _is_plain(expression: Expression, kind: type[Expression]) -> bool:
    """Whether it is of that kind and is written as a Python value, which is not yet a Column."""
    at = expression.location
    is_column = isinstance(expression, SideColumn) or (at and not at.is_plain_argument)
    return isinstance(expression, kind) and not is_column
