"""Steps that order rows."""

from ..calls import FrameCall
from ..expressions import apply
from ..invocations import listed
from ..nodes import OrderBy

METHODS = ("orderBy", "sort", "sortWithinPartitions")


def lift(call: FrameCall) -> OrderBy:
    own = call.invocation
    keys = call.columns(each for given in own.arguments[1:] for each in listed(given))
    if ascending := listed(own.keywords.get("ascending")):
        ways = ("asc" if each else "desc" for each in ascending * len(keys))
        keys = tuple(map(apply, ways, keys))
    return call.node(OrderBy, keys)
