"""Steps that keep the rows of which a condition is true."""

from ..calls import FrameCall
from ..expressions import Constant, Location, Reference, apply
from ..invocations import listed
from ..nodes import Filter

METHODS = ("filter", "where", "dropna")


def lift(call: FrameCall) -> Filter:
    if call.method != "dropna":
        given = call.given[0]
        return call.node(Filter, call.sql(given) if isinstance(given, str) else call.value(given))
    at = Location(call.invocation, call.invocation)
    every = tuple(Reference(each.name, (each,), location=at) for each in call.schema)
    columns = call.columns(listed(call.argument(2, "subset"))) or every
    least = call.argument(1, "thresh") or (1 if call.argument(0, "how") == "all" else len(columns))
    return call.node(Filter, apply("at_least_non_null", Constant(least), *columns))
