"""A `not` that was left out, before an operand of `and` or `or`, or before a result."""

import libcst as cst

from ..nodes import expression, operands, symbol
from ..rule import Rewrite, Rewrites, RuleContext


def negate(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if isinstance(node, cst.BooleanOperation):
        for _, operand in operands(node):
            yield from negated(operand)
    is_other = isinstance(node, cst.BinaryOperation | cst.UnaryOperation | cst.Name)
    if (
        context.is_convertible
        and not is_other
        and isinstance(context.parent, cst.Lambda | cst.Return)
    ):
        yield from negated(node)


def negated(test: cst.CSTNode | None) -> Rewrites:
    is_simple = isinstance(test, cst.Comparison) and len(test.comparisons) == 1  # has an opposite
    if test and not is_simple and symbol(test) != "not":
        yield Rewrite("boolean", 2, test, expression("not {}", test))
