"""Lifts the expressions of SQL."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal

from sqlglot import exp

from ..expressions import (
    DEEPEST,
    Alias,
    CaseWhen,
    Constant,
    Expression,
    Fragment,
    FunctionCall,
    Location,
    Over,
    Reference,
    Schema,
    When,
    WindowFrame,
    refer,
    resolve,
    star,
)
from .text import Range, SqlText

_FUNCTIONS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "mod": "%", "neg": "negative"}
_FUNCTIONS |= {"eq": "=", "neq": "!=", "nullsafeeq": "<=>", "nullsafeneq": "is distinct from"}
_FUNCTIONS |= {"lt": "<", "lte": "<=", "gt": ">", "gte": ">=", "dpipe": "||"}
_FUNCTIONS |= {"bracket": "item", "dot": "item", "trycast": "cast"}
_MODIFIERS = (exp.Filter, exp.IgnoreNulls, exp.RespectNulls, exp.WithinGroup)  # of an aggregate
_NO_VALUES = (exp.Identifier, exp.DataType, exp.Var, exp.WindowSpec)


@dataclass(frozen=True)
class ScalarLifter:
    text: SqlText
    at: Location
    visible: Schema
    subquery: Callable[[exp.Expr, Schema], Schema]  # lifts one, which may name those columns
    lateral: Schema = ()  # the results of the same SELECT, where they can be named
    depth: int = 0

    def lift(self, node: exp.Expr, within: Range | None = None) -> Expression:
        within = within or self.text.all
        if isinstance(node, exp.Paren | exp.Where | exp.Having):
            return self.lift(node.this, within)
        if isinstance(node, exp.Ordered):
            return self._ordered(node, within)
        if self.depth > DEEPEST:
            return Reference("", self.visible, is_resolved=False)
        own = None if isinstance(node, exp.Query) else self.text.find(node, within)
        lifted = replace(self, depth=self.depth + 1)._lift(node, own or within, own)
        return replace(lifted, location=self.location(own))

    def location(self, tokens: Range | None) -> Location | None:
        fragment = tokens and Fragment(self.text.text, *self.text.offsets(tokens))
        return self.at._replace(fragment=fragment) if fragment else None

    def _lift(self, node: exp.Expr, within: Range, own: Range | None) -> Expression:
        def lifted(*nodes: exp.Expr | None) -> tuple[Expression, ...]:
            return tuple(self.lift(each, within) for each in nodes if each)

        match node:
            case exp.Star() | exp.Column(this=exp.Star()):
                return star(node.text("table"), self.visible)
            case exp.Column():
                return self._reference([each.name for each in node.parts])
            case exp.Literal() | exp.Boolean() | exp.Null():
                value = node.to_py()
                return Constant(float(value) if isinstance(value, Decimal) else value)
            case exp.Alias() | exp.Aliases():
                return Alias(node.alias, operands=lifted(node.this))
            case exp.Query():
                results = self.subquery(node, self.visible)
                return FunctionCall("subquery", operands=tuple(map(refer, results)))
            case exp.Case(this=None) | exp.If():
                return CaseWhen(operands=self._branches(node, within, own))
            case exp.Window():
                keys, order = node.args.get("partition_by") or [], node.args.get("order")
                operands = lifted(node.this, *keys, *(order.expressions if order else ()))
                if node.alias:  # a window that is defined elsewhere may use any column
                    operands += (Reference("", self.visible),)
                return Over(len(keys), _frame(node.args.get("spec")), operands=operands)
            case _ if isinstance(node, _MODIFIERS):
                inner, *rest = lifted(*node.iter_expressions())
                return replace(inner, operands=(*inner.operands, *rest))
        operands = lifted(*(e for e in node.iter_expressions() if not isinstance(e, _NO_VALUES)))
        return FunctionCall(self._name(node, own), operands=tuple(sorted(operands, key=_position)))

    def _name(self, node: exp.Expr, own: Range | None) -> str:
        """As it is written, where that is `name(...)`."""
        if isinstance(node, exp.Anonymous):
            return node.name.lower()
        is_call = isinstance(node, exp.Func) and not isinstance(node, exp.Connector)
        if is_call and own and self.text.around(own[0] + 2) == (own[0] + 2, own[1] - 1):
            return self.text.word(own[0]).lower()
        return _FUNCTIONS.get(node.key, node.key)

    def _reference(self, parts: list[str]) -> Reference:
        found, own = resolve(parts, self.visible), resolve(parts, self.lateral)
        return replace(own, is_lateral=True) if own.is_resolved and not found.is_resolved else found

    def _branches(self, node: exp.Expr, within: Range, own: Range | None) -> tuple[When, ...]:
        branches = [(each.this, each.args["true"]) for each in node.args.get("ifs") or [node]]
        default = node.args.get("default") or node.args.get("false")
        return tuple(
            When(
                operands=tuple(self.lift(each, within) for each in parts),
                location=self.location(own),
            )
            for parts in (*branches, *([[default]] if default else []))
        )

    def _ordered(self, node: exp.Ordered, within: Range) -> Expression:
        key, own = self.lift(node.this, within), self.text.find(node.this, within)
        if own and (way := self.text.word(own[1])) in ("ASC", "DESC"):
            at = self.location((own[0], own[1] + 1))
            return FunctionCall(way.lower(), operands=(key,), location=at)
        return FunctionCall("desc", operands=(key,)) if node.args.get("desc") else key


def _position(expression: Expression) -> float:
    """Operands stand in the order of the text. One that has no place there goes last."""
    places = (each.location for each in expression.walk())
    return min((each.fragment.start for each in places if each and each.fragment), default=1e18)


def _frame(spec: exp.Expr | None) -> WindowFrame | None:
    if not spec:
        return None
    unit = spec.text("kind").lower()
    return WindowFrame(
        "rows" if unit == "rows" else "range", _bound(spec, "start"), _bound(spec, "end")
    )


def _bound(spec: exp.Expr, name: str) -> float:
    sign = -1 if spec.text(f"{name}_side").upper() == "PRECEDING" else 1
    match spec.args.get(name):
        case None | str() as word:
            return sign * math.inf if str(word).upper() == "UNBOUNDED" else 0
        case exp.Literal(is_number=True) as number:
            return sign * float(number.this)
    return math.nan
