"""SQL text, and views that are read by name."""

from ..calls import FrameCall
from ..expressions import Location
from ..nodes import LogicalPlan
from ..sql.queries import QueryLifter

METHODS = ("sql", "table")


def lift(call: FrameCall) -> LogicalPlan:
    own = call.invocation
    text = call.argument(0, "sqlQuery", "tableName")
    text = text if call.method == "sql" else f"SELECT * FROM {text}"
    return QueryLifter(text, Location(own, own), own, call.plan_of).query()
