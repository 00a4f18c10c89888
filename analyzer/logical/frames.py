"""Lifts a frame's call, by the operator that knows its method."""

from collections.abc import Mapping

from ..errors import Refusal, our_error
from .calls import FrameCall
from .expressions import Field
from .invocations import Invocation
from .nodes import LogicalPlan, Scan, Unknown
from .operators import OPERATORS, unknown
from .schemas import conformed, unknown_schema


def lift_frame(
    call: Invocation, plans: Mapping[int, LogicalPlan], rdd: LogicalPlan | None = None
) -> LogicalPlan:
    """`plans` has those of the earlier frames, by step. A source may be made of an `rdd`."""
    if not call.frames():
        schema = tuple(Field(name, kind) for name, kind in call.columns or ())
        inputs = (rdd,) if rdd else ()
        return Scan(step=call.step, call=call.call, invocation=call, inputs=inputs, schema=schema)
    lift = OPERATORS.get(call.method, unknown.lift)
    lifted = FrameCall(call, plans)
    try:
        return conformed(lift(lifted), call.columns)
    except Refusal:
        raise
    except Exception as error:  # the rest of the job can still be diagnosed
        our_error(error, f"the analysis of {call.method} at line {call.call.line}")
        return lifted.node(Unknown, schema=unknown_schema(call.columns or (), lifted.visible))
