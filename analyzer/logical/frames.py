"""Lifts a frame's call, by the operator that knows its method."""

from collections.abc import Mapping

from .calls import FrameCall
from .expressions import Field
from .invocations import Invocation
from .nodes import LogicalPlan, Scan
from .operators import OPERATORS, unknown
from .schemas import conformed


def lift_frame(
    call: Invocation, plans: Mapping[int, LogicalPlan], rdd: LogicalPlan | None = None
) -> LogicalPlan:
    """`plans` has those of the earlier frames, by step. A source may be made of an `rdd`."""
    if not call.frames():
        schema = tuple(Field(name, kind) for name, kind in call.columns or ())
        inputs = (rdd,) if rdd else ()
        return Scan(step=call.step, call=call.call, invocation=call, inputs=inputs, schema=schema)
    lift = OPERATORS.get(call.method, unknown.lift)
    return conformed(lift(FrameCall(call, plans)), call.columns)
