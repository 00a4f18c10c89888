"""The other of `and` and `or`, all along a chain or at one place in it, or another grouping."""

import libcst as cst

from ..nodes import expression, operands, operator, symbol
from ..rule import Rewrite, Rewrites, RuleContext


def other_connective(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if not isinstance(node, cst.BooleanOperation):
        return
    other = operator("or" if symbol(node) == "and" else "and")
    (_, chain), *rest = operands(node)
    if len(rest) > 1:
        for joint, operand in rest:
            new = type(other)(joint.whitespace_before, joint.whitespace_after)
            chain = cst.BooleanOperation(chain, new, operand)
        yield Rewrite("boolean", 1, node, chain)
    match node:  # brackets around an `or`, which binds more weakly
        case cst.BooleanOperation(cst.BooleanOperation(a, cst.And(), b, []), cst.Or(), c):
            yield Rewrite("boolean", 1, node, expression("{} and ({} or {})", a, b, c))
        case cst.BooleanOperation(a, cst.Or(), cst.BooleanOperation(b, cst.And(), c, [])):
            yield Rewrite("boolean", 1, node, expression("({} or {}) and {}", a, b, c))
    for joint, _ in rest:
        yield Rewrite("boolean", 1.5 if len(rest) > 1 else 1, joint, other)
