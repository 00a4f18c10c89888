"""Lets a Python expression mix Decimals with floats, which then count as they are written."""

import ast
import itertools
import math
import operator
from collections.abc import Callable
from decimal import Decimal
from typing import Any

_OPERATIONS: dict[type, str] = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.Div: "truediv",
    ast.FloorDiv: "floordiv",
    ast.Mod: "mod",
    ast.Pow: "pow",
    ast.Eq: "eq",
    ast.NotEq: "ne",
    ast.Lt: "lt",
    ast.LtE: "le",
    ast.Gt: "gt",
    ast.GtE: "ge",
    ast.In: "in",
    ast.NotIn: "not_in",
}


def mixing(tree: ast.expr) -> ast.expr:
    """Returns the expression with calls of `HELPERS` where a Decimal may meet a float."""
    mixed: ast.expr = _Mixing().visit(ast.parse(ast.unparse(tree), mode="eval").body)
    return ast.fix_missing_locations(mixed)


def is_inexact(node: ast.AST) -> bool:
    """Returns whether it is a float such as 0.1, which no Decimal of the same digits equals."""
    number = node.value if isinstance(node, ast.Constant) else None
    return isinstance(number, float) and Decimal(repr(number)) != number


class _Mixing(ast.NodeTransformer):
    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        literals = (
            each.value for each in (node.left, node.right) if isinstance(each, ast.Constant)
        )
        is_plain = any(not isinstance(each, float) for each in literals)
        return (not is_plain and _call(node.op, node.left, node.right)) or node

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        self.generic_visit(node)
        pairs = list(itertools.pairwise([node.left, *node.comparators]))
        if all(any(map(_is_exact, pair)) for pair in pairs):
            return node
        links = [
            _call(comparison, left, right) or ast.Compare(left, [comparison], [right])
            for comparison, (left, right) in zip(node.ops, pairs, strict=True)
        ]
        return ast.BoolOp(ast.And(), links) if links[1:] else links[0]


def _is_exact(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and not is_inexact(node)


def _call(operation: ast.AST, left: ast.expr, right: ast.expr) -> ast.expr | None:
    name = _OPERATIONS.get(type(operation))
    return ast.Call(ast.Name(f"__{name}", ast.Load()), [left, right], []) if name else None


def _aligned(left: Any, right: Any) -> tuple[Any, Any]:
    if isinstance(left, Decimal):
        if isinstance(right, float):
            return (left, Decimal(str(right))) if math.isfinite(right) else (float(left), right)
    elif isinstance(right, Decimal):
        return _aligned(right, left)[::-1]
    return left, right


def _equal(left: Any, right: Any) -> Any:
    if any(isinstance(left, each) and isinstance(right, each) for each in (tuple, list)):
        return left == right or (len(left) == len(right) and all(map(_equal, left, right)))
    return operator.eq(*_aligned(left, right))


def _contains(item: Any, items: Any) -> bool:
    may_mix = isinstance(item, Decimal | float | tuple) and isinstance(items, tuple | list | set)
    return item in items or (may_mix and any(_equal(item, each) for each in items))


def _unequal(left: Any, right: Any) -> Any:
    if isinstance(left, tuple | list):
        return not _equal(left, right)
    return operator.ne(*_aligned(left, right))


def _aligning(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda left, right: operation(*_aligned(left, right))


HELPERS: dict[str, Any] = {
    **{
        f"__{name}": _aligning(getattr(operator, name))
        for name in _OPERATIONS.values()
        if hasattr(operator, name)
    },
    "__eq": _equal,
    "__ne": _unequal,
    "__in": _contains,
    "__not_in": lambda item, items: not _contains(item, items),
}
