"""A conversion that was left out around a value: `int(s)` for `s`."""

import libcst as cst

from ..nodes import expression
from ..rule import Rewrite, Rewrites, RuleContext

_OF_NUMBERS = {"abs": 3.2, "int": 3.6, "float": 4, "round": 4}
_OF_OTHERS = {"float": 3, "int": 3, "abs": 4, "str": 4.5, "len": 5, "set": 4.2, "sorted": 5}
_METHODS = {"strip": 3.1, "lower": 3.1, "upper": 4}


def convert(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    if not context.is_convertible:
        return
    is_numeric = isinstance(node, cst.BinaryOperation | cst.UnaryOperation)
    for method, size in () if is_numeric else _METHODS.items():
        yield Rewrite("conversion", size, node, expression("{}.{}()", node, method))
    for function, size in (_OF_NUMBERS if is_numeric else _OF_OTHERS).items():
        if not context.is_defined(function):
            yield Rewrite("conversion", size, node, expression("{}({})", function, node))
    yield Rewrite("operator", 4.5, node, expression("-{}", node))
