"""Reads and builds LibCST expressions for the rules."""

import ast
import functools
from typing import Any

import libcst as cst

from ..source import parse
from ..syntax import mapped, parsed, printed, ungrouped

_HOLE = "_bigdebug_part_"


def expression(template: str, *parts: object) -> cst.BaseExpression:
    """Parses a template with a `{}` for each part: a node, or else a piece of code.

    The template needs no parentheses around a node, since the writer adds those.
    """
    nodes = {f"{_HOLE}{at}": p for at, p in enumerate(parts) if isinstance(p, cst.BaseExpression)}
    names = (f"{_HOLE}{at}" if f"{_HOLE}{at}" in nodes else p for at, p in enumerate(parts))

    def filled(_: str, node: Any) -> Any:
        if type(node) is cst.Name:
            return bare(nodes[node.value]) if node.value in nodes else node
        return mapped(node, filled)

    tree = parsed(template.format(*names))
    return filled("", tree) if nodes else tree


def bare(node: cst.BaseExpression) -> cst.BaseExpression:
    """Returns the node without its parentheses, unless they hold a line break."""
    return ungrouped(node) if node.lpar and len(printed(node).splitlines()) == 1 else node


@functools.cache
def operator(symbol: str) -> Any:
    """Returns the node of an operator, such as `+`, `+=`, `not in` or `or`."""
    line: Any = cst.parse_statement(f"a {symbol} b")
    node = line.body[0] if isinstance(line.body[0], cst.AugAssign) else line.body[0].value
    return node.comparisons[0].operator if isinstance(node, cst.Comparison) else node.operator


def symbol(node: cst.CSTNode) -> str:
    """Returns the operator of an operation as text, or "" if it has none."""
    found = getattr(node, "operator", None)
    return printed(type(found)()).strip() if found else ""


def operands(node: cst.BooleanOperation) -> list[tuple[cst.BaseBooleanOp, cst.BaseExpression]]:
    """Returns each operand of a chain such as `a and b and c`, with the operator nearest to it."""
    left = node.left
    if isinstance(left, cst.BooleanOperation) and not left.lpar and symbol(left) == symbol(node):
        return [*operands(left), (node.operator, node.right)]
    return [(node.operator, left), (node.operator, node.right)]


def is_literal(node: cst.CSTNode) -> bool:
    match node:
        case cst.Name(name):
            return name in ("True", "False", "None")
        case cst.UnaryOperation(cst.Minus() | cst.Plus(), inner):
            return isinstance(inner, cst.BaseNumber)
        case cst.Tuple(items) | cst.List(items) | cst.Set(items) | cst.Dict(items):
            return all(map(is_literal, items))
        case cst.Element(value):
            return is_literal(value)
        case cst.DictElement(one, other) | cst.ConcatenatedString(one, other):
            return is_literal(one) and is_literal(other)
    return isinstance(node, cst.BaseNumber | cst.SimpleString | cst.Ellipsis)


def number_in(node: cst.CSTNode | None) -> int | float | None:
    match node:
        case cst.Integer() | cst.Float():
            return node.evaluated_value
        case cst.UnaryOperation(cst.Minus(), cst.Integer() | cst.Float() as inner):
            return -inner.evaluated_value
    return None


def string_in(node: cst.CSTNode) -> str | None:
    if isinstance(node, cst.BaseString):
        match parse(f"({printed(node)})").body:  # LibCST would warn of an escape such as `\d`
            case [ast.Expr(ast.Constant(str() as value))]:
                return value
    return None


def called(node: cst.CSTNode) -> str:
    """Returns the name of the function or method that the node calls, or "" if there is none."""
    match node:
        case cst.Call(cst.Name(name) | cst.Attribute(attr=cst.Name(name))):
            return name
    return ""


def positional(call: cst.Call) -> list[cst.BaseExpression]:
    return [each.value for each in call.args if not each.keyword and not each.star]


def keywords(call: cst.Call) -> dict[str, cst.BaseExpression]:
    return {each.keyword.value: each.value for each in call.args if each.keyword}


def with_argument(call: cst.Call, code: str) -> cst.Call:
    """Returns the call with a last argument, such as `reverse=True`."""
    [new] = cst.ensure_type(parsed(f"f({code})"), cst.Call).args
    return call.with_changes(args=appended(call.args, new))


def appended(items: Any, new: cst.CSTNode) -> list[cst.CSTNode]:
    """Adds an argument, element or parameter, which takes over what follows the last one."""
    if not items:
        return [new]
    names = ("comma", "whitespace_after_arg", "whitespace_after_param")
    ends = [name for name in names if hasattr(new, name)]
    last = items[-1].with_changes(**{name: getattr(new, name) for name in ends})
    return [
        *items[:-1],
        last,
        new.with_changes(**{name: getattr(items[-1], name) for name in ends}),
    ]
