"""Steps that compute columns."""

from ..calls import FrameCall
from ..expressions import Alias, Expression, Field, Schema, schema_of
from ..functions import aggregates, generates
from ..nodes import Aggregate, Context, LogicalPlan, Project

METHODS = ("select", "selectExpr", "withColumn", "withColumns")


def lift(call: FrameCall) -> LogicalPlan:
    match call.method:
        case "withColumn":
            return _with(call, {call.argument(0, "colName"): call.argument(1, "col")})
        case "withColumns":
            return _with(call, call.argument(0, "colsMap"))
    columns = (
        call.columns(call.given) if call.method == "select" else tuple(map(call.sql, call.given))
    )
    if any(map(aggregates, columns)):
        frame = call.invocation.frames()[0]
        return call.node(
            Aggregate, (), columns, schema=schema_of(columns), context=Context(frame, frame)
        )
    return call.node(Project, columns, schema=_schema(call, columns))


def _schema(call: FrameCall, columns: tuple[Expression, ...]) -> Schema:
    """A generator such as `posexplode` makes several columns, and only Spark says how many."""
    schema = schema_of(columns)
    more = len(call.invocation.columns or ()) - len(schema)
    for at, column in enumerate(schema if more > 0 else ()):
        if column.definition in columns and generates(column.definition):
            made = (Field("", definition=column.definition) for _ in range(1 + more))
            return *schema[:at], *made, *schema[at + 1 :]
    return schema


def _with(call: FrameCall, given: dict[str, object]) -> Project:
    """A column of the same name is replaced where it stands."""
    columns: list[Expression] = [Alias(n, operands=(call.value(v),)) for n, v in given.items()]
    made = {each.name.lower(): each for each in schema_of(columns)}
    schema = [made.get(each.name.lower(), each) for each in call.schema]
    schema += [each for each in made.values() if each not in schema]
    return call.node(Project, tuple(columns), schema=tuple(schema))
