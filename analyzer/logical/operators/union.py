"""The rows of two frames together."""

from ..calls import FrameCall
from ..expressions import Field, Schema
from ..nodes import Union
from ..schemas import union_schema

METHODS = ("union", "unionAll", "unionByName")


def lift(call: FrameCall) -> Union:
    sides = call.inputs[0], call.plan_of(call.argument(0, "other"))
    schemas = [each.schema for each in sides]
    if call.method == "unionByName":
        names = [name for name, _ in call.invocation.columns or ()]
        schemas = [_in_order(each, names) for each in schemas]
    return call.node(Union, inputs=sides, schema=union_schema(*schemas))


def _in_order(schema: Schema, names: list[str]) -> Schema:
    """A column that this side lacks is null."""
    by_name = {each.name.lower(): each for each in schema}
    return tuple(by_name.get(name.lower(), Field(name)) for name in names)
