"""An edit, and the means of writing one without disturbing the text around it."""

import ast
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ..sites import Module, Site
from ..source import Span, Splice, spliced

Kind = str

_BETWEEN_TOKENS = re.compile(r"(?:[\s()\\]|#[^\r\n]*)*")
_SUM, _PRODUCT, _ATOM = 5, 6, 9
_BINDING: dict[type[ast.AST], int] = {
    **dict.fromkeys((ast.Lambda, ast.IfExp, ast.NamedExpr, ast.Yield, ast.YieldFrom), 0),
    ast.Or: 1,
    ast.And: 2,
    ast.Not: 3,
    ast.Compare: 3,
    ast.Starred: 0,
    ast.Await: 8,
    **dict.fromkeys((ast.BitOr, ast.BitXor, ast.BitAnd, ast.LShift, ast.RShift), 4),
    **dict.fromkeys((ast.Add, ast.Sub), _SUM),
    **dict.fromkeys((ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.MatMult), _PRODUCT),
    ast.USub: 7,
    ast.UAdd: 7,
    ast.Invert: 7,
    ast.Pow: 8,
}


@dataclass(frozen=True)
class Edit:
    """Two edits are equal if they make the same change, whichever site proposed them."""

    file: str
    splices: tuple[Splice, ...]
    site: Site = field(compare=False)
    kind: Kind = field(compare=False)
    size: float = field(compare=False)  # from 1, for the likeliest mistake, to about 6
    before: str = field(compare=False)  # the text that it replaces
    after: str = field(compare=False)
    swappable: bool = field(compare=False)  # false if the driver must run again to try it

    @property
    def discards(self) -> bool:
        """Whether it sets records or values aside, which can pass a test and fix nothing."""
        return self.kind in ("guard", "filter", "distinct")


class Change(NamedTuple):
    kind: Kind
    size: float
    splices: tuple[Splice, ...]

    def at(self, module: Module, site: Site, swappable: bool) -> Edit:
        start, end = min(self.splices).start, max(splice.end for splice in self.splices)
        before = module.text[start:end]
        after = spliced(before, self.splices, start)
        return Edit(site.file, self.splices, site, self.kind, self.size, before, after, swappable)


def put(kind: Kind, size: float, span: Span, text: str) -> Change:
    return Change(kind, size, (Splice(*span, text),))


def binding(node: ast.AST) -> int:
    """How tightly the expression holds together: higher needs fewer parentheses."""
    return _BINDING.get(type(getattr(node, "op", node)), _ATOM)


class Writer:
    def __init__(self, module: Module) -> None:
        self.module = module

    def operand(self, node: ast.AST, tightness: int = _ATOM) -> str:
        """The node's text, fit for a place that needs that `binding`."""
        code = self.module.code(node)
        is_bare_tuple = isinstance(node, ast.Tuple) and not (code[0] == "(" and code[-1] == ")")
        is_broken = "\n" in code and binding(node) < _ATOM
        is_number = isinstance(node, ast.Constant) and tightness == _ATOM and code[0].isdigit()
        needs = binding(node) < tightness or is_bare_tuple or is_broken or is_number
        return f"({code})" if needs else code

    def replace(
        self, kind: Kind, size: float, node: ast.AST, text: str, holds: int = _ATOM
    ) -> Change:
        """Puts `text`, whose `binding` is `holds`, in the node's place."""
        start, end = self.module.span(node)
        is_bare = self.module.grouped(node) == (start, end)
        if (is_bare and holds < self.tightness(node)) or self.module.follows_word(start):
            text = f"({text})"
        return put(kind, size, (start, end), text)

    def swap(self, size: float, first: ast.AST, second: ast.AST) -> Change:
        splices = (
            Splice(*self.module.grouped(one), self.operand(other, self.tightness(one)))
            for one, other in ((first, second), (second, first))
        )
        return Change("order", size, tuple(splices))

    def tightness(self, node: ast.AST) -> int:
        """The `binding` that the node's place needs."""
        match parent := self.module.parents[node]:
            case ast.BinOp(left, operator):
                return binding(parent) + ((node is left) == isinstance(operator, ast.Pow))
            case ast.BoolOp() | ast.UnaryOp():
                return binding(parent)
            case ast.Compare() | ast.Starred():
                return 4
            case ast.Attribute(first) | ast.Subscript(first) | ast.Call(first) | ast.Await(first):
                return _ATOM if node is first else 0
            case ast.IfExp() | ast.comprehension() | ast.FormattedValue():
                return 1
        return 0

    def token(self, after: ast.AST, pattern: str) -> Span:
        """The operator, dot or name that follows a node."""
        gap = _BETWEEN_TOKENS.match(self.module.text, self.module.span(after)[1])
        found = gap and re.compile(pattern).match(self.module.text, gap.end())
        return found.span() if found else (0, 0)

    def attribute(self, node: ast.Attribute) -> Span:
        end = self.module.span(node)[1]
        return end - len(node.attr), end

    def with_argument(self, kind: Kind, size: float, call: ast.Call, text: str) -> Change:
        given = [*call.args, *call.keywords]
        if not given:
            end = self.module.span(call)[1] - 1
            return put(kind, size, (end, end), text)
        start, end = max(map(self.module.grouped, given))
        if end == self.module.span(call)[1]:  # a lone generator, which has the call's parentheses
            return Change(kind, size, (Splice(start, start, "("), Splice(end, end, f", {text})")))
        return put(kind, size, (end, end), f", {text}")
