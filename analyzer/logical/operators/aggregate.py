"""Aggregates of a frame, or of its groups."""

from ..calls import FrameCall
from ..expressions import Expression, Field, FunctionCall, apply, refer, schema_of
from ..nodes import Aggregate, Context

METHODS = ("agg", "count", "sum", "avg", "mean", "min", "max")

_GROUPING = ("groupBy", "groupby", "rollup", "cube", "groupingSets")


def lift(call: FrameCall) -> Aggregate:
    receiver, frame = call.invocation.arguments[0], call.invocation.frames()[0]
    parts = [*receiver.parts(), receiver] if receiver.kind == "part" else []
    keys = [key for e in parts if e.method in _GROUPING for key in call.columns(e.given, e)]
    pivots = [key for e in parts if e.method == "pivot" for key in call.columns(e.given[:1], e)]
    results, schema = _results(call), schema_of(keys)
    if pivots:  # each value of its column makes a column for each result
        made = apply("pivot", *pivots, *results)
        schema += tuple(
            Field("", definition=made) for _ in (call.invocation.columns or ())[len(keys) :]
        )
    else:
        schema += schema_of(results)
    context = Context(frame, None if pivots else receiver)
    return call.node(Aggregate, (*keys, *pivots), results, schema=schema, context=context)


def _results(call: FrameCall) -> tuple[Expression, ...]:
    match call.method, call.given:
        case "agg", [dict(functions)]:
            return tuple(map(apply, functions.values(), call.columns(functions)))
        case "agg", given:
            return call.columns(given)
        case "count", _:
            return (FunctionCall("count"),)
    numbers = (refer(each) for each in call.schema if each.type.is_number)
    return tuple(apply(call.method, each) for each in call.columns(call.given) or numbers)
