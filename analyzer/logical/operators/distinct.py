"""Steps that keep one of the rows that agree in some columns."""

from ..calls import FrameCall
from ..expressions import refer
from ..nodes import Distinct

METHODS = ("distinct", "dropDuplicates", "drop_duplicates")


def lift(call: FrameCall) -> Distinct:
    return call.node(Distinct, call.columns(call.given) or tuple(map(refer, call.schema)))
