"""The first rows of a frame."""

from ..calls import FrameCall
from ..nodes import Limit

METHODS = ("limit",)


def lift(call: FrameCall) -> Limit:
    return call.node(Limit, call.value(call.argument(0, "num")))
