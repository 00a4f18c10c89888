"""The other direction of a sort: `sortByKey(ascending=False)` for `sortByKey()`."""

import libcst as cst

from ..nodes import called, is_literal, keywords, positional, with_argument
from ..rule import Rewrite, Rewrites, RuleContext

_ASCENDING = {"sortByKey": 0, "sortBy": 1}  # the argument's position


def other_direction(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if isinstance(node, cst.Call) and (at := _ASCENDING.get(called(node))) is not None:
        given = keywords(node).get("ascending") or next(iter(positional(node)[at:]), None)
        if not given:
            yield Rewrite("direction", 1.5, node, with_argument(node, "ascending=False"))
        elif is_literal(given):
            is_descending = context.code(given) in ("False", "0", "None")
            yield Rewrite("direction", 1.5, given, cst.Name(str(is_descending)))
