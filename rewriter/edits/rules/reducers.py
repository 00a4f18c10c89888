"""Another way to merge two values: `reduceByKey(max)` for `reduceByKey(min)`."""

import libcst as cst

from ...syntax import parsed
from ..nodes import called
from ..rule import Rewrite, Rewrites, RuleContext
from ..smells import REDUCING

_BODIES = ("{a} + {b}", "max({a}, {b})", "min({a}, {b})", "{a} * {b}", "{a}", "{b}")


def other_reducer(node: cst.CSTNode, context: RuleContext) -> Rewrites:
    given = node.args if isinstance(node, cst.Call) else ()
    for reducer in (given[at].value for at in REDUCING.get(called(node), ()) if at < len(given)):
        opposite = {"min": "max", "max": "min"}.get(context.code(reducer))
        for rank, body in enumerate(_BODIES):
            size = 1.2 if body[:3] == opposite else 2 + rank * 0.3
            match reducer:
                case cst.Lambda(body=cst.Tuple()):
                    break  # it merges field by field, and those have their own edits
                case cst.Lambda(cst.Parameters([a, b]), old):
                    code = body.format(a=a.name.value, b=b.name.value)
                    yield Rewrite("reducer", size, old, parsed(code))
                case _:
                    code = body[:3] if "(" in body else "lambda a, b: " + body.format(a="a", b="b")
                    yield Rewrite("reducer", size, reducer, parsed(code))
