"""Two operands, arguments or items in each other's place: `b - a` for `a - b`."""

import itertools
from collections.abc import Sequence

import libcst as cst

from ...syntax import mapped
from ..nodes import bare, is_literal, positional, symbol
from ..rule import Rewrite, Rewrites, RuleContext

MOST_SWAPPED = 8  # items of one tuple or call


def swap(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    match node:
        case cst.BinaryOperation(left, _, right):
            if symbol(node) not in ("*", "&", "|", "^"):
                yield _swapped(4 if symbol(node) == "+" else 1.6, node, left, right)
            if (
                isinstance(left, cst.BinaryOperation)
                and is_literal(left.right)
                and is_literal(right)
            ):
                yield _swapped(1.5, node, left.right, right)  # x * 5 / 9 for x * 9 / 5
            elif symbol(node) == "/" and symbol(left) == "*" and not left.lpar:
                assert isinstance(left, cst.BinaryOperation)
                for factor in (each for each in (left.left, left.right) if not is_literal(each)):
                    if not is_literal(right):  # 100 * b / a for 100 * a / b
                        yield _swapped(1.6, node, factor, right)
        case cst.Call():
            yield from _pairs(2.2, node, positional(node))
        case cst.Tuple(items) | cst.List(items):
            yield from _pairs(2, node, [e.value for e in items if isinstance(e, cst.Element)])
        case cst.Subscript(slice=parts):
            indices = [each.slice.value for each in parts if isinstance(each.slice, cst.Index)]
            yield from _pairs(2, node, indices)


def _pairs(size: float, node: cst.CSTNode, items: Sequence[cst.BaseExpression]) -> Rewrites:
    for (i, one), (j, other) in itertools.combinations(enumerate(items[:MOST_SWAPPED]), 2):
        yield _swapped(size + (j - i - 1) * 0.5, node, one, other)


def _swapped(
    size: float, node: cst.CSTNode, one: cst.BaseExpression, other: cst.BaseExpression
) -> Rewrite:
    moved: dict[cst.CSTNode, cst.CSTNode] = {one: bare(other), other: bare(one)}

    def changed(_: str, part: cst.CSTNode) -> cst.CSTNode:
        return moved.get(part) or mapped(part, changed)

    return Rewrite("order", size, node, mapped(node, changed))
