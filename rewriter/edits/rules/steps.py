"""One `filter` or `distinct` fewer, or a `distinct` that was left out."""

import libcst as cst

from ..chains import inserted
from ..rule import Rewrite, Rewrites, RuleContext


def other_steps(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    match node:
        case cst.Call(cst.Attribute(chain, cst.Name("distinct" | "filter"))):
            yield Rewrite("drop", 3.5, node, chain)
    yield from inserted("distinct", 4, node, "distinct()", before=False)
