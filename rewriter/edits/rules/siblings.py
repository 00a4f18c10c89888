"""A related function or method: `max` for `min`."""

from collections.abc import Sequence

import libcst as cst

from ..literals import relatives
from ..rule import Rewrite, Rewrites, RuleContext

_FUNCTIONS = ("min max sum", "int float round", "sum len max", "any all", "set list sorted")
_METHODS = (
    *("lower upper title", "startswith endswith", "strip lstrip rstrip", "split rsplit"),
    *("partition rpartition", "find rfind", "floor ceil trunc", "append extend", "add update"),
    *("keys values items", "isdigit isalpha isalnum", "isupper islower", "log log2 log10"),
    *("sin cos tan", "union intersection difference", "mean median", "min max sum"),
    *("match search fullmatch", "argmin argmax", "weekday isoweekday", "radians degrees"),
    *("year month day", "hour minute second"),
)


def sibling(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if isinstance(node, cst.Attribute):
        yield from _among(_METHODS, node.attr, 1.8)
    elif isinstance(node, cst.Name) and not context.is_defined(node.value):
        yield from _among(_FUNCTIONS, node, 1.8 + (node.value == "sum"))
    match node:  # a sort in place gives None
        case cst.Call(cst.Attribute(items, cst.Name("sort")), keywords) if context.is_value:
            copy = cst.Call(cst.Name("sorted"), [cst.Arg(items), *keywords])
            yield Rewrite("sibling", 1, node, copy)


def _among(families: Sequence[str], name: cst.Name, size: float) -> Rewrites:
    for others in relatives(families, name.value):
        for rank, other in enumerate(others):
            yield Rewrite("sibling", size + rank * 0.5, name, cst.Name(other))
