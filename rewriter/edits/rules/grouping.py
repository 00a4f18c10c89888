"""Parentheses added or removed: `(a + b) / 2` for `a + b / 2`."""

from collections.abc import Iterator

import libcst as cst

from ...syntax import parenthesised
from ..nodes import bare
from ..rule import Rewrite, Rewrites, RuleContext


def regroup(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if not isinstance(node, cst.BinaryOperation):
        return
    for side in (node.left, node.right):
        if not isinstance(side, cst.BinaryOperation):
            continue
        if side.lpar:
            yield Rewrite("order", 3, side, bare(side))
        elif side is node.left:  # a - (b - c) for a - b - c
            group = parenthesised(node.with_changes(left=side.right))
            yield Rewrite("order", 2.5, node, side.with_changes(right=group))
        else:
            yield from (Rewrite("order", 1.8, node, new) for new in _from_the_left(node, side))


def _from_the_left(node: cst.BinaryOperation, side: cst.CSTNode) -> Iterator[cst.BaseExpression]:
    """For `a + b * c / d`, yields `(a + b * c) / d` and then `(a + b) * c / d`."""
    if isinstance(side, cst.BinaryOperation) and not side.lpar:
        group = parenthesised(node.with_changes(right=side.left))
        yield from (side.with_changes(left=e) for e in (group, *_from_the_left(node, side.left)))
