"""A word of the input that a test forgot: `s in ("a", "b")` for `s == "a"`."""

import libcst as cst

from ...syntax import parsed
from ..literals import COMMONEST
from ..nodes import appended, expression, string_in, symbol
from ..rule import Rewrite, Rewrites, RuleContext


def further_case(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if not isinstance(node, cst.Comparison) or len(node.comparisons) > 1:
        return
    sign, known = symbol(node.comparisons[0]), node.comparisons[0].comparator
    words = [each for each in context.words if each.isalpha()][:COMMONEST]
    sizes = [(3 + rank / 20, word) for rank, word in enumerate(words)]
    if sign in ("==", "!=") and string_in(known) is not None:
        test = "in" if sign == "==" else "not in"
        for size, word in sizes:
            new = expression("{} {} ({}, {})", node.left, test, known, context.quoted(word, known))
            yield Rewrite("comparison", size, node, new)
    elif sign in ("in", "not in") and isinstance(known, cst.Tuple | cst.List | cst.Set):
        for last in (each.value for each in known.elements[-1:]):
            for size, word in sizes if string_in(last) is not None else ():
                items = appended(known.elements, cst.Element(parsed(context.quoted(word, last))))
                yield Rewrite("comparison", size, known, known.with_changes(elements=items))
