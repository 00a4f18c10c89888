"""Steps that keep every row and value, and at most rename or drop columns."""

from ..calls import FrameCall
from ..expressions import Field, Reference, qualified, refer
from ..nodes import LogicalPlan, Project

METHODS = """alias toDF drop withColumnRenamed withColumnsRenamed withMetadata hint broadcast cache
persist checkpoint localCheckpoint coalesce repartition repartitionByRange observe""".split()


def lift(call: FrameCall) -> LogicalPlan:
    schema = call.schema
    match call.method:
        case "drop":
            named = (each for each in call.columns(call.given) if isinstance(each, Reference))
            dropped = {field for each in named if each.is_resolved for field in each.fields}
            schema = tuple(each for each in schema if each not in dropped)
        case "alias":
            schema = qualified(schema, call.given[0])
        case "toDF" | "withColumnRenamed" | "withColumnsRenamed":
            names = (name for name, _ in call.invocation.columns or ())
            schema = tuple(
                each if each.name == name else Field(name, each.type, refer(each))
                for each, name in zip(schema, names, strict=False)
            )
    return call.node(Project, schema=schema)
