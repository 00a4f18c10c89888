"""A related method of an RDD: `leftOuterJoin` for `join`."""

import libcst as cst

from ..nodes import called
from ..rule import Rewrite, Rewrites, RuleContext

_FAMILIES = {  # with the kind of their edits
    "join leftOuterJoin rightOuterJoin fullOuterJoin": "join",
    "top takeOrdered": "direction",
    "min max": "direction",
    "map flatMap": "method",
    "mapValues flatMapValues": "method",
    "keys values": "method",
    "union intersection subtract": "method",
    "subtract subtractByKey": "method",
    "sum count mean": "method",
}


def other_method(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
        for family, kind in _FAMILIES.items():
            for rank, other in enumerate(family.split() if called(node) in family.split() else ()):
                size = (3 if "flatMap" in family else 2) + rank * 0.2 + (other == "fullOuterJoin")
                yield Rewrite(kind, size, node.func.attr, cst.Name(other))
