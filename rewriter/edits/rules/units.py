"""A change of unit that was left out: `tax_pct / 100` for `tax_pct`."""

import libcst as cst

from ...syntax import ANY, PRODUCT, SUM
from ..literals import named_unit
from ..nodes import expression
from ..rule import Rewrite, Rewrites, RuleContext

_OFTEN_MISSED = (2, 60, 100, 1000)


def convert_unit(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if not context.is_convertible:
        return
    found: list[tuple[float, str, float]] = []
    if named := named_unit(context.code(node)):
        found += [(2.5, "/", named), (3.5, "*", named)]
    if context.required in (SUM, PRODUCT):
        found += [(3.8, sign, unit) for unit in context.units for sign in "*/"]
    if context.required <= ANY:
        found += [(5.5, sign, unit) for sign in "*/" for unit in _OFTEN_MISSED]
    for size, sign, unit in found:
        yield Rewrite("conversion", size, node, expression("{} {} {}", node, sign, unit))
