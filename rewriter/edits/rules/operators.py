"""Another arithmetic or assignment operator: `a + b` for `a - b`."""

import libcst as cst

from ...syntax import precedence
from ..nodes import expression, is_literal, operator, symbol
from ..rule import Rewrite, Rewrites, RuleContext

_OTHERS = {  # likeliest first
    "+": "- * /",
    "-": "+ * /",
    "*": "/ + - //",
    "/": "* // - + %",
    "//": "/ % *",
    "%": "// / *",
    "**": "*",
    "^": "** | &",
    "&": "| ^ -",
    "|": "& ^",
    "<<": ">>",
    ">>": "<<",
}


def other_operator(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    match node:
        case cst.BinaryOperation(left, old, right):
            is_fixed = is_literal(right) or context.code(right) in context.constants
            # Dividing by a factor instead shrinks a value so much that it passes most bounds.
            least = 1.9 if symbol(node) == "*" and is_fixed and not context.in_constant else 0
            for size, other in _others(symbol(node)):
                size, new = max(size, least), operator(other)
                yield Rewrite("operator", size, old, new)
                if precedence(new) != precedence(old) and not context.in_constant:
                    grouped_as_before = expression("{} {} {}", left, other, right)
                    yield Rewrite("operator", size + 0.1, node, grouped_as_before)
        case cst.AugAssign(target, old, value):
            for size, other in _others(symbol(node).removesuffix("=")):
                yield Rewrite("operator", size, old, operator(f"{other}="))
            assigned = cst.AssignTarget(target, old.whitespace_before, old.whitespace_after)  # type: ignore[attr-defined]
            yield Rewrite("operator", 3.7, node, cst.Assign([assigned], value))


def _others(sign: str) -> list[tuple[float, str]]:
    return [(1 + rank * 0.7, other) for rank, other in enumerate(_OTHERS.get(sign, "").split())]
