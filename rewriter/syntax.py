"""The concrete syntax of one top-level statement, from LibCST, and Python's precedence.

LibCST is slow to import and to parse with, so this module is imported only when a statement is
to be rewritten, and only that statement is parsed.
"""

import ast
import dataclasses
import functools
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from .source import Chunk, Source, Span, Unrewritable

MAX_LINES = 2_000  # of one top-level statement
MAX_DEPTH = 160  # of its syntax tree: LibCST's parser and printer are recursive

ANY, COMPARISON, SUM, PRODUCT, ATOM = 0, 3, 8, 9, 13
_LEVELS: list[tuple[type, ...]] = [
    (cst.NamedExpr, cst.Yield, cst.GeneratorExp),
    (cst.Tuple,),
    (cst.Lambda, cst.IfExp),  # ANY
    (cst.Or,),
    (cst.And,),
    (cst.Not, cst.Comparison),  # COMPARISON
    (cst.BitOr,),
    (cst.BitXor,),
    (cst.BitAnd,),
    (cst.LeftShift, cst.RightShift),
    (cst.Add, cst.Subtract),  # SUM
    (cst.Multiply, cst.Divide, cst.FloorDivide, cst.Modulo, cst.MatrixMultiply),  # PRODUCT
    (cst.Minus, cst.Plus, cst.BitInvert),
    (cst.Power,),
    (cst.Await, cst.Integer, cst.Float),  # which cannot stand before a dot
]
_PRECEDENCE = {kind: level for level, kinds in enumerate(_LEVELS, ANY - 2) for kind in kinds}
_PRINTER = cst.Module([])

Node = TypeVar("Node", bound=cst.CSTNode)


def precedence(node: cst.CSTNode) -> int:
    """Returns how tightly an expression or an operator binds: `ATOM` if it is in parentheses."""
    if getattr(node, "lpar", None):
        return ATOM
    return _PRECEDENCE.get(type(getattr(node, "operator", node)), ATOM)


def required(parent: cst.CSTNode, field: str) -> int:
    """Returns the least precedence with which an expression can stand in a field of `parent`."""
    match parent:
        case cst.BinaryOperation(operator=operator):
            return precedence(operator) + ((field == "left") == isinstance(operator, cst.Power))
        case cst.BooleanOperation(operator=operator) | cst.UnaryOperation(operator=operator):
            return precedence(operator)
        case cst.Attribute() | cst.Subscript() | cst.Call() | cst.Await():
            return ATOM
        case cst.Comparison() | cst.ComparisonTarget() | cst.Arg(star="*"):
            return COMPARISON + 1
        case cst.StarredElement() | cst.StarredDictElement():
            return COMPARISON + 1
        case cst.IfExp() | cst.CompFor() | cst.CompIf() | cst.FormattedStringExpression():
            return ANY + 1
        case cst.Assign() | cst.AugAssign() | cst.Return():
            return ANY - 1
    return ANY


def grouping(node: cst.BaseExpression) -> int:
    """Returns how many pairs of parentheses only group it. A tuple's innermost pair is its own."""
    return max(len(node.lpar) - isinstance(node, cst.Tuple | cst.GeneratorExp), 0)


def ungrouped(node: cst.BaseExpression, pairs: int | None = None) -> cst.BaseExpression:
    pairs = grouping(node) if pairs is None else pairs
    return node.with_changes(lpar=node.lpar[pairs:], rpar=node.rpar[:-pairs]) if pairs else node


def parenthesised(node: cst.BaseExpression) -> cst.BaseExpression:
    return node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


@functools.lru_cache(maxsize=4096)
def parsed(code: str) -> cst.BaseExpression:
    """Parses an expression, which may run over several lines."""
    return ungrouped(cst.parse_expression(f"({code})"), 1)


def printed(node: cst.CSTNode) -> str:
    return _PRINTER.code_for_node(node)


def mapped(node: Node, change: Callable[[str, Any], cst.CSTNode]) -> Node:
    """Replaces each child by `change(field, child)`. Returns the same node if none changes."""
    changes: dict[str, object] = {}
    for field in _fields(type(node)):
        value = getattr(node, field)
        if isinstance(value, tuple | list):
            if (items := [change(field, each) for each in value]) != list(value):
                changes[field] = items
        elif isinstance(value, cst.CSTNode) and (new := change(field, value)) is not value:
            changes[field] = new
    return node.with_changes(**changes) if changes else node


@functools.cache
def _fields(kind: Any) -> list[str]:
    """Lists a node's fields without layout, so a walk is much quicker than LibCST's visitors."""
    names = (field.name for field in dataclasses.fields(kind))
    return [name for name in names if "whitespace" not in name and name not in ("lpar", "rpar")]


class Syntax:
    """The LibCST tree of a chunk, with the parent and the span in the file of each node."""

    def __init__(self, source: Source, chunk: Chunk) -> None:
        _check_size(chunk)
        self.source, self.chunk = source, chunk
        text = source.text_of(chunk).rstrip("\r\n")
        try:
            self.tree = cst.parse_module(text)
            self.is_exact = self.tree.code == text  # LibCST loses a space in a few odd places
            wrapper = MetadataWrapper(self.tree, unsafe_skip_copy=True)
            self._ranges = wrapper.resolve(PositionProvider)
        except Exception as error:  # LibCST's errors have no common base
            raise Unrewritable("LibCST cannot parse it") from error
        self.span = functools.cache(self._span)
        self.places: dict[cst.CSTNode, tuple[cst.CSTNode, str]] = {}  # the parent and its field
        pending: list[cst.CSTNode] = [self.tree]

        def note(field: str, child: cst.CSTNode) -> cst.CSTNode:
            self.places[child] = parent, field
            pending.append(child)
            return child

        while pending:
            mapped(parent := pending.pop(), note)
        kinds = cst.BaseExpression | cst.AugAssign | cst.FunctionDef
        self._by_span = {self.span(node): node for node in self.places if isinstance(node, kinds)}

    def at(self, span: Span) -> cst.CSTNode | None:
        """Returns the expression, augmented assignment or function with that span."""
        return self._by_span.get(span)

    def expression_at(self, span: Span) -> cst.BaseExpression | None:
        return node if isinstance(node := self.at(span), cst.BaseExpression) else None

    def _span(self, node: cst.CSTNode, grouped: bool = False) -> Span:
        """Returns the span that Python gives the node, or that with all its parentheses."""
        if isinstance(node, cst.BaseExpression):
            outside = 0 if grouped else grouping(node)
            if outside < len(node.lpar):
                opening, closing = node.lpar[outside], node.rpar[-1 - outside]
                return self.span(opening)[0], self.span(closing)[1]
        place = self._ranges[node]
        start, end = (
            self.source.starts[self.chunk.first + each.line - 2] + each.column
            for each in (place.start, place.end)
        )
        return start, start + len(self.source.text[start:end].rstrip())

    def ancestors(self, node: cst.CSTNode) -> Iterator[cst.CSTNode]:
        while node in self.places:
            node = self.places[node][0]
            yield node

    def code(self, node: cst.CSTNode, at: cst.CSTNode) -> str:
        """Prints a node with the line ends and the indentation of the place where `at` stands."""
        code = self.tree.code_for_node(node)
        if "\n" in code or "\r" in code:
            kinds = cst.BaseStatement | cst.MatchCase
            statement = next(each for each in (at, *self.ancestors(at)) if isinstance(each, kinds))
            line = self.source.lines[self.source.place(self.span(statement)[0])[0] - 1]
            if indent := line[: len(line) - len(line.lstrip(" \t"))]:
                body: Any = [node]
                code = self.tree.code_for_node(cst.IndentedBlock(body, indent=indent))
        return code.strip()


def _check_size(chunk: Chunk) -> None:
    if chunk.last - chunk.first >= MAX_LINES:
        raise Unrewritable(f"it is over {MAX_LINES:,} lines long")
    level: list[ast.AST] = [*chunk.statements]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise Unrewritable(f"it is nested over {MAX_DEPTH} deep")
