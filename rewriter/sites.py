"""The operations of a file: whatever can be blamed for a wrong value."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from .scopes import Scope, find_scopes
from .source import Source, Span, Splice, Unrewritable, is_literal, name_of

if TYPE_CHECKING:
    from libcst import BaseExpression

    from .syntax import Syntax

Kind = Literal[
    "arithmetic",
    "comparison",
    "boolean",
    "unary",
    "index",
    "attribute",
    "call",
    "augmented",
    "unpacking",
    "construction",  # of a tuple, list, set, dict or f-string
    "value",  # a bare name or literal that is returned or assigned
    "taken",
    "not-taken",
    "constant",  # a definition, which counts as run by the functions that read it
    "captured",  # the same, of a value that the driver computes
]
BRANCHES: tuple[Kind, Kind] = ("not-taken", "taken")

_MAY_BE_GROUPED = re.compile(r"\s*[)#\\]")  # what follows an expression
_KINDS: dict[type[ast.AST], Kind] = {
    ast.BinOp: "arithmetic",
    ast.Compare: "comparison",
    ast.BoolOp: "boolean",
    ast.UnaryOp: "unary",
    ast.Subscript: "index",
    ast.Attribute: "attribute",
    ast.Call: "call",
    ast.AugAssign: "augmented",
    **dict.fromkeys((ast.Tuple, ast.List, ast.Set, ast.Dict, ast.JoinedStr), "construction"),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.DictComp), "construction"),
}


@dataclass(frozen=True)
class Site:
    """An operation. Lines count from 1, and columns from 0 in characters."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    code: str
    kind: Kind
    function: str  # the name of the innermost one around it, if any


class Module(Source):
    """A source with its scopes, its sites and the concrete syntax of its statements."""

    def __init__(self, path: str, text: str) -> None:
        super().__init__(path, text)
        self.other_cells: list[Module] = []  # of a notebook, which share its globals
        self._syntax: dict[int, Syntax | str] = {}  # by a chunk's first line, or why it has none

    @cached_property
    def scopes(self) -> dict[ast.AST, Scope]:
        return find_scopes(self.tree)

    @cached_property
    def operations(self) -> dict[ast.AST, Site]:
        return {
            node: self.site(node, kind)
            for node in self.walk(self.tree)
            if (kind := self._kind(node))
        }

    @cached_property
    def branches(self) -> dict[ast.AST, tuple[Site, Site]]:
        """The two sites of each condition: when it is false, and when it is true."""
        return {
            test: (self.site(test, BRANCHES[False]), self.site(test, BRANCHES[True]))
            for node in self.walk(self.tree)
            for test in _conditions(node)
            if not isinstance(test, ast.Constant)
        }

    @cached_property
    def nodes(self) -> dict[Site, ast.AST]:
        branches = {site: test for test, sites in self.branches.items() for site in sites}
        return {site: node for node, site in self.operations.items()} | branches

    @cached_property
    def reads(self) -> Counter[tuple[Scope, str]]:
        """How often each variable is read."""
        names = (node for node in self.scopes if isinstance(node, ast.Name))
        loads = (name for name in names if isinstance(name.ctx, ast.Load))
        return Counter((self.scopes[name].owner(name.id), name.id) for name in loads)

    def walk(self, root: ast.AST) -> Iterator[ast.AST]:
        pending = [root]
        while pending:
            yield (node := pending.pop())
            pending += reversed(self.children(node))

    def site(self, node: ast.AST, kind: Kind, span: Span | None = None) -> Site:
        start, end = span or self.span(node)
        function = self.scopes[node].function
        name = name_of(function) if function else ""
        return Site(
            self.path, *self.place(start), *self.place(end), self.text[start:end], kind, name
        )

    def method_site(self, call: ast.Call, kind: Kind = "call") -> Site:
        """Returns the site of a call without the chain before it, such as `join(weather)`."""
        return self.site(call, kind, (self.name_span(call.func)[0], self.span(call)[1]))

    def extent(self, site: Site) -> Span:
        start = self.starts[site.line - 1] + site.column
        return start, self.starts[site.end_line - 1] + site.end_column

    def syntax(self, line: int, exact: bool = True) -> "Syntax":
        """Parses the top-level statement at a line with LibCST, or raises `Unrewritable`.

        With `exact`, it also raises if LibCST would not print the statement as it stands.
        """
        from .syntax import Syntax

        chunk = self.chunk_at(line)
        if chunk.first not in self._syntax:
            try:
                self._syntax[chunk.first] = Syntax(self, chunk)
            except Unrewritable as error:
                self._syntax[chunk.first] = str(error)
        if isinstance(found := self._syntax[chunk.first], str):
            raise Unrewritable(found)
        if exact and not found.is_exact:
            raise Unrewritable("LibCST would change its layout")
        return found

    def concrete(self, span: Span) -> "tuple[Syntax, BaseExpression]":
        """Returns LibCST's tree and its expression at `span`, or raises `Unrewritable`."""
        syntax = self.syntax(self.place(span[0])[0], exact=False)
        if not (node := syntax.expression_at(span)):
            raise Unrewritable("LibCST has no expression there")
        return syntax, node

    def grouped(self, node: ast.AST) -> Span:
        """Returns the span of an expression with the parentheses around it."""
        span = self.span(node)
        if _MAY_BE_GROUPED.match(self.text, span[1]):
            with suppress(Unrewritable):
                syntax, found = self.concrete(span)
                return syntax.span(found, grouped=True)
        return span

    def replace(self, span: Span, code: str) -> Splice:
        """Puts `code` in place of the expression at `span`, in parentheses if it needs them."""
        from .syntax import ATOM, parsed, precedence
        from .writing import replacement

        binds = precedence(parsed(code))
        try:
            return replacement(*self.concrete(span), code, binds)
        except Unrewritable:
            return Splice(*span, code if binds == ATOM else f"({code})")

    def followed_by(self, span: Span, call: str) -> tuple[Splice, ...]:
        """Adds a call, such as `distinct()`, to an expression, or raises `Unrewritable`."""
        from .writing import with_call

        return with_call(*self.concrete(span), call)

    def _kind(self, node: ast.AST) -> Kind | None:
        if not isinstance(node, ast.expr | ast.AugAssign):
            return None
        parent = self.parents[node]
        if not isinstance(getattr(node, "ctx", ast.Load()), ast.Load):
            is_outermost = not isinstance(parent, ast.Tuple | ast.List | ast.Starred | ast.Delete)
            if isinstance(node, ast.Tuple | ast.List) and is_outermost:
                return "unpacking"
            is_stored = isinstance(parent, ast.Assign) and not isinstance(node, ast.Name)
            return _KINDS.get(type(node)) if is_stored else None
        if isinstance(node, ast.Name) or is_literal(node):
            return "value" if _is_result(node, parent) else None
        match node, parent:
            case ast.Attribute(), ast.Call(func) if func is node:
                return None  # the call's site stands for its method
            case ast.Tuple(), ast.Subscript(slice=index) if index is node:
                return None
        return _KINDS.get(type(node))


def _is_result(node: ast.AST, parent: ast.AST) -> bool:
    if isinstance(parent, ast.IfExp):
        return node is not parent.test
    return isinstance(parent, ast.Return | ast.Yield | ast.Lambda | ast.Assign | ast.AnnAssign)


def _conditions(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.If(test) | ast.While(test) | ast.IfExp(test) | ast.Assert(test):
            return [test]
        case ast.comprehension(ifs=tests):
            return tests
        case ast.match_case(guard=ast.expr() as guard):
            return [guard]
    return []
