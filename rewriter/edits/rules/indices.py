"""A length, index or bound that is off by one, or another slice: `s[:1]` for `s[1:]`."""

import libcst as cst

from ...syntax import parsed
from ..nodes import called, expression, is_literal, positional
from ..rule import Rewrite, Rewrites, RuleContext


def other_bounds(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    match node:
        case cst.Call() if called(node) in ("range", "len"):
            for bound in positional(node) if called(node) == "range" else [node]:
                yield from off_by_one("constant", 3, bound)
        case cst.Subscript(slice=[cst.SubscriptElement(cst.Index(index))]):
            yield from () if isinstance(index, cst.Tuple) else off_by_one("index", 3, index)
        case cst.Subscript(slice=[cst.SubscriptElement(cst.Slice(lower, upper, step) as part)]):
            for field, end in (("lower", lower), ("upper", upper)):
                if end:
                    yield from off_by_one("index", 3, end)
                    yield Rewrite("index", 3, part, part.with_changes(**{field: None}))
            if bool(lower) != bool(upper) and not step:
                yield Rewrite("index", 2.5, part, part.with_changes(lower=upper, upper=lower))
                both = part.with_changes(lower=lower or parsed("1"), upper=upper or parsed("-1"))
                yield Rewrite("index", 3, part, both)


def off_by_one(kind: str, size: float, node: cst.BaseExpression) -> Rewrites:
    for sign in "" if is_literal(node) else "+-":
        yield Rewrite(kind, size, node, expression("{} {} 1", node, sign))
