"""A default for a value that is missing or cannot be used: `a / b if b else 0` for `a / b`."""

import libcst as cst

from ..nodes import (
    called,
    expression,
    is_literal,
    keywords,
    number_in,
    positional,
    symbol,
    with_argument,
)
from ..rule import Rewrite, Rewrites, RuleContext


def guard(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    match node:
        case cst.BinaryOperation(right=divisor) if symbol(node) in ("/", "//", "%"):
            if not is_literal(divisor):
                for default in ("0", "None"):
                    guarded = expression("{} if {} else {}", node, divisor, default)
                    yield Rewrite("guard", 4, node, guarded)
        case cst.Subscript(holder, [cst.SubscriptElement(cst.Index(key))]):
            if context.is_read and number_in(key) is None and not isinstance(key, cst.Tuple):
                for template in ("{}.get({}, 0)", "{}.get({})"):
                    yield Rewrite("guard", 4, node, expression(template, holder, key))
        case cst.Call() if len(positional(node)) == 1:
            name, [given] = called(node), positional(node)
            if name in ("min", "max") and "default" not in keywords(node):
                yield Rewrite("guard", 4, node, with_argument(node, "default=0"))
            if name == "get" and len(node.args) == 1:
                yield Rewrite("guard", 4, node, with_argument(node, "0"))
            if name in ("int", "float"):
                yield Rewrite("guard", 4.5, given, expression("{} or 0", given))
            if name == "int":
                yield Rewrite(
                    "guard", 4.6, node, expression("{} if {}.isdigit() else 0", node, given)
                )
    is_lookup = isinstance(node, cst.Name | cst.Subscript | cst.Attribute)
    if is_lookup and context.is_value and not is_literal(node):
        yield Rewrite("guard", 5, node, expression("{} or 0", node))
