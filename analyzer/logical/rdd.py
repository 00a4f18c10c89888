"""Lifts the steps of an RDD job. A record is one column, and the user's functions are udfs."""

from collections.abc import Iterable, Mapping
from typing import Any

from .. import steps
from .expressions import Constant, Field, Reference, UdfCall, apply, refer
from .nodes import Aggregate, Filter, JoinOn, Limit, LogicalPlan, OrderBy, PythonMap, Scan, Union


def lift_steps(ordered: Iterable[steps.Step], plans: dict[int, LogicalPlan]) -> None:
    """Adds the plan of each step to `plans`, where a source may already have its DataFrame's."""
    for step in ordered:
        plans[step.id] = _lift(step, plans)


def _lift(step: steps.Step, plans: Mapping[int, LogicalPlan]) -> LogicalPlan:
    inputs = tuple(plans[each] for each in (*step.parents, step.id) if each in plans)
    records = tuple(refer(each) for node in inputs for each in node.schema)
    function = UdfCall(operands=records)
    shared: dict[str, Any] = {"step": step.id, "call": step.call, "inputs": inputs}
    made: dict[str, Any] = shared | {
        "schema": (Field("record", definition=function if inputs else None),)
    }
    kept: dict[str, Any] = shared | {"schema": inputs[0].schema if inputs else ()}
    match step.operator:
        case steps.Text() | steps.Given():
            return Scan(**made)
        case steps.Each("filter") | steps.Sample():
            return Filter(function, **kept)
        case steps.Join() if step.call.method == "cartesian":
            return JoinOn("cross", **made)
        case steps.Join(how):
            keys = (Reference("key", each.schema) for each in inputs)
            return JoinOn(how, apply("=", *keys), ("key",), **made)
        case steps.Combine() | steps.Group():
            return Aggregate(records, (UdfCall(True, operands=records),), **made)
        case steps.Sort(limit=limit):
            kept["inputs"] = (ordered := OrderBy((function,), **kept),)
            return Limit(Constant(limit), **kept) if limit else ordered
        case steps.Concat() if len(inputs) > 1:
            return Union(**made)
        case steps.Each("pair", "x" | "(x[0], x[1])"):
            return inputs[0]
        case steps.Concat() | steps.Route() | steps.Fetch() | steps.Stored():
            return inputs[0]  # these only move records
    return PythonMap((function,), **made)
