"""Joins of two frames."""

from ..calls import FrameCall
from ..expressions import Location
from ..invocations import listed
from ..nodes import Context, JoinOn, JoinType
from ..schemas import all_of, equal_keys, join_schema

METHODS = ("join", "crossJoin")

# The first that a name such as "left_anti" or "leftouter" holds.
_TYPES: tuple[JoinType, ...] = ("semi", "anti", "left", "right", "cross", "inner")


def lift(call: FrameCall) -> JoinOn:
    own = call.invocation
    left, right = (call.plan_of(each) for each in (own.arguments[0], call.argument(0, "other")))
    named = call.argument(2, "how") or ("cross" if call.method == "crossJoin" else "inner")
    how: JoinType = next((each for each in _TYPES if each in named.lower()), "full")
    on = listed(call.argument(1, "on"))
    using = tuple(each for each in on if isinstance(each, str))
    condition = equal_keys(left.schema, right.schema, [(n, Location(own, own)) for n in using])
    return call.node(
        JoinOn,
        how,
        condition or all_of(call.columns(on)),
        using,
        inputs=(left, right),
        schema=join_schema(left.schema, right.schema, how, using),
        context=Context(own),
    )
