"""Another comparison: `a <= b` for `a < b`."""

import libcst as cst

from ..nodes import operator, string_in, symbol
from ..rule import Rewrite, Rewrites, RuleContext

_OTHERS = {  # likeliest first
    "<": "<=,>,>=,==,!=",
    "<=": "<,>=,>,==,!=",
    ">": ">=,<,<=,==,!=",
    ">=": ">,<=,<,==,!=",
    "==": "!=,>=,<=,>,<,in",
    "!=": "==,>,<,>=,<=",
    "is": "is not,==",
    "is not": "is,!=",
    "in": "not in,==",
    "not in": "in,!=",
}


def other_comparison(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if not isinstance(node, cst.Comparison):
        return
    first = node.comparisons[0]
    # A test for a string is seldom meant to put strings in order.
    is_match = symbol(first) in ("==", "!=") and string_in(first.comparator) is not None
    for target in node.comparisons:
        for rank, other in enumerate(_OTHERS[symbol(target)].split(",")):
            size = 1 + rank * 0.5 + 2 * (is_match and other[0] in "<>")
            yield Rewrite("comparison", size, target.operator, operator(other))
