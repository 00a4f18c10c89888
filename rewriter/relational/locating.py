"""Finds the expressions and the calls of a typed plan in the user's source."""

import ast
import functools
from collections.abc import Mapping
from typing import Any, NamedTuple

from ...analyzer.display import show
from ...analyzer.logical.expressions import Constant, Expression, Reference
from ...analyzer.logical.invocations import Invocation
from ...analyzer.logical.nodes import LogicalPlan
from ..code import method_site
from ..probes.spectrum import VALUE_WIDTH, with_values
from ..program import Program
from ..sites import Kind, Module, Site
from ..source import Span, Splice
from .literals import find_fragment
from .places import Place, Places
from .templates import Templates

Values = Mapping[Expression, Any]


class Extent(NamedTuple):
    module: Module
    node: ast.expr  # for SQL, the literal that holds it
    span: Span

    @property
    def code(self) -> str:
        return self.module.text[slice(*self.span)]


class Locator:
    def __init__(self, program: Program) -> None:
        self.program, self.places = program, Places(program)
        self.templates = Templates(program)
        self.place = functools.cache(self._place)
        self.extent = functools.cache(self._extent)

    def site(self, expression: Expression, kind: Kind | None = None) -> Site | None:
        if not (expression.location and (extent := self.extent(expression))):
            return None
        if expression.location.fragment:
            return extent.module.site(extent.node, kind or "call", extent.span)
        return Place(extent.module, extent.node).site(kind)

    def call_site(self, call: Invocation) -> Site | None:
        """Returns the site of a method's call, without the chain of calls before it."""
        place = self.place(call)
        return place.step() if place else None

    def node_site(self, node: LogicalPlan) -> Site | None:
        """Returns the site of the call that made a node, on an RDD or on a DataFrame."""
        if node.invocation:
            return self.call_site(node.invocation)
        return next(iter(method_site(self.program, node.call)), None)

    def describe(self, expression: Expression, values: Values) -> str:
        """Returns its code with the values of its operands, such as "1.5 * 20 - 25 = 5.0"."""
        site, extent = self.site(expression), self.extent(expression)
        if not (site and extent):
            return ""
        start, end = extent.module.extent(site)
        splices: list[Splice] = []
        for operand in (each for each in expression.operands if each in values):
            if (inner := self.extent(operand)) and inner.module is extent.module:
                first, last = _with_brackets(inner, (start, end))
                is_free = all(last <= each.start or each.end <= first for each in splices)
                if is_free and start <= first and last <= end and (first, last) != (start, end):
                    splices.append(Splice(first, last, shown(values[operand])))
        text = with_values(extent.module.plain[start:end], splices, start)
        return f"{text} = {shown(values[expression])}" if expression in values else text

    def _place(self, call: Invocation) -> Place | None:
        return self.places.at(call.call.file, call.span)

    def _extent(self, expression: Expression) -> Extent | None:
        """Returns None if the call implies the expression, or the script computed its text."""
        at = expression.location
        if at and at.fragment:
            found = find_fragment(self.templates, self.place(at.call), at.call, at.fragment)
            return Extent(*found) if found else None
        if not (at and (place := self.place(at.call))):
            return None
        module, node = place
        if at.is_plain_argument:
            literals = (each for each in place.operands if isinstance(each, ast.Constant))
            if not (own := [each for each in literals if _spells(each.value, expression)]):
                return None
            node = own[0]
        return Extent(module, node, module.span(node))


def shown(value: object) -> str:
    return "null" if value is None else show(value, VALUE_WIDTH)


def _spells(value: object, expression: Expression) -> bool:
    match expression:
        case Reference(name):
            return isinstance(value, str) and f".{value}".replace("`", "").endswith(f".{name}")
        case Constant(own):
            return type(own) is type(value) and own == value
    return False


def _with_brackets(operand: Extent, within: Span) -> Span:
    """Returns its span with the brackets that only group it, as opposed to those of a call."""
    (start, end), text = operand.span, operand.module.text
    while (
        text[end : min(end + 1, within[1])] == ")"
        and text[max(start - 1, within[0]) : start] == "("
    ):
        if start - 1 > within[0] and (text[start - 2].isalnum() or text[start - 2] in "_)]"):
            break
        start, end = start - 1, end + 1
    return start, end
