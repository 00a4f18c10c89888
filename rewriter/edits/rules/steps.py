"""One `filter` or `distinct` fewer, a `distinct` that was left out, or a filter moved earlier."""

import libcst as cst

from ..chains import inserted
from ..rule import Rewrite, Rewrites, RuleContext

# Steps whose records have the shape of those that they take.
_BEFORE_A_FILTER = ("mapValues", "reduceByKey", "foldByKey")


def other_steps(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    match node:
        case cst.Call(cst.Attribute(chain, cst.Name("distinct" | "filter"))):
            yield Rewrite("drop", 3.5, node, chain)
    match node:
        case cst.Call(
            cst.Attribute(
                cst.Call(cst.Attribute() as first) as before, cst.Name("filter")
            ) as second
        ):
            if first.attr.value in _BEFORE_A_FILTER:
                moved = before.with_changes(
                    func=first.with_changes(attr=second.attr), args=node.args
                )
                later = second.with_changes(value=moved, attr=first.attr)
                yield Rewrite("moved", 3.5, node, node.with_changes(func=later, args=before.args))
    yield from inserted("distinct", 4, node, "distinct()", before=False)
