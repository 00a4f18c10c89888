"""Says what a SQL statement is, by Spark's own parser. A replay repeats only the kinds here.

The effects guard judges statements by their tokens. A replay must pass both checks, so a statement
whose tokens mislead the guard is still not repeated.
"""

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from ...effects.sql import defined_name, without_fields
from ...patches import Patches
from ..table_names import TableName, replaceable
from ..terms import Statement, StatementKind
from .trees import Java, items, nodes_within

# The parser makes these of temporary views and functions only.
_TEMPORARY: dict[str, StatementKind] = {
    "CreateViewCommand": "view",
    "CacheTableAsSelect": "view",
    "CreateTempViewUsing": "source",
    "CreateFunctionCommand": "function",
    "CreateSQLFunctionCommand": "function",
}


def parse(session: SparkSession, text: str, is_template: bool) -> Statement:
    """Classifies a statement. A template has `{field}`s, which PySpark fills in."""
    parser = session._jsparkSession.sessionState().sqlParser()
    text = without_fields(text) if is_template else text
    if (plan := _parsed(parser.parsePlan, text)) is None:
        return Statement("other")
    root = plan.nodeName()
    if root in _TEMPORARY:
        name = defined_name(text)
        return (
            Statement(_TEMPORARY[root], name, _tables(plan, text)) if name else Statement("other")
        )
    if root == "CreateVariable":
        return Statement("variable")
    for each in text, text.rpartition(";")[0].rstrip("; \t\r\n"):
        if each and (query := _parsed(parser.parseQuery, each)) and query.nodeName() == root:
            return Statement("query", tables=_tables(plan, text))
    return Statement("other")


def _parsed(rule: Java, text: str) -> Java | None:
    with Patches() as patches:
        patches.replace(PySparkException, _log_exception=lambda _: None)
        try:
            return rule(text)
        except PySparkException:
            return None


def _tables(plan: Java, text: str) -> tuple[TableName, ...]:
    relations = (each for each in nodes_within(plan) if each.nodeName() == "UnresolvedRelation")
    return replaceable((tuple(items(each.multipartIdentifier())) for each in relations), text)
