"""Facts about a frame that only its plan has."""

import contextlib
from collections.abc import Container, Iterator, Mapping

from pyspark.sql import DataFrame

from ..terms import Reader
from .session import Java, items, nodes_within

# By class, as Delta's format calls itself parquet too.
_FORMATS = {
    f"{name}FileFormat": name.lower() for name in ("CSV", "Json", "Xml", "Text", "Parquet", "Orc")
}
CLOCKS = ("CurrentTimestamp", "Now", "CurrentDate", "LocalTimestamp")
_DRAWS = ("Rand", "Randn", "Uuid", "Shuffle", "Uniform", "RandStr")


def relation_of(frame: DataFrame) -> Java | None:
    """The files that the frame is, if it is nothing more and Spark itself reads their format."""
    plan = frame._jdf.queryExecution().analyzed()
    while plan.nodeName() in ("SubqueryAlias", "View"):
        plan = plan.child()
    relation = plan.relation() if plan.nodeName() == "LogicalRelation" else None
    if relation is None or _kind(relation) != "HadoopFsRelation":
        return None
    return relation if _kind(relation.fileFormat()) in _FORMATS else None


def reader_of(relation: Java) -> Reader:
    pairs = items(relation.options().toList())
    options = {pair._1().lower(): pair._2() for pair in pairs if pair._2() is not None}
    options = {name: value for name, value in options.items() if name not in ("path", "paths")}
    roots = relation.location().rootPaths().mkString("\0").split("\0")
    return Reader(_FORMATS[_kind(relation.fileFormat())], options, list(filter(None, roots)))


def alias_of(frame: DataFrame) -> str:
    """The name that a table's columns can be qualified with."""
    plan = frame._jdf.queryExecution().analyzed()
    return str(plan.alias()) if plan.nodeName() == "SubqueryAlias" else ""


def parsed_columns(frame: DataFrame, relations: Mapping[int, Java]) -> dict[int, frozenset[str]]:
    """For each relation, the columns that Spark parses to compute the frame, through any cache."""
    found: dict[int, frozenset[str]] = {}
    # A frame keeps its first plan, so ours is made of a copy.
    for node in nodes_within(frame.alias("copy")._jdf.queryExecution().executedPlan()):
        if node.nodeName().startswith("Scan ") and _kind(node) == "FileSourceScanExec":
            for key in (key for key, each in relations.items() if each.equals(node.relation())):
                names = frozenset(node.requiredSchema().fieldNames())
                found[key] = found.get(key, frozenset()) | names
    return found


def starts_a_program(frame: DataFrame) -> bool:
    """Whether its plan has TRANSFORM ... USING, or calls a Java method by name."""
    for node in nodes_within(frame._jdf.queryExecution().analyzed()):
        kinds = (each.nodeName() for each in (node, *expressions_of(node)))
        if any(kind in ("ScriptTransformation", "CallMethodViaReflection") for kind in kinds):
            return True
    return False


def expressions_of(node: Java, pattern: Java = None) -> Iterator[Java]:
    """Those of one step of a plan and all their parts, or only those that hold the pattern."""
    pending = items(node.expressions())
    while pending:
        if pattern is None or pending[-1].containsPattern(pattern):
            yield (expression := pending.pop())
            pending += items(expression.children())
        else:
            pending.pop()


def clocks(frame: DataFrame) -> list[Java]:
    """Its expressions for the current date or time."""
    return _found(frame, "CURRENT_LIKE", CLOCKS)


def draws(frame: DataFrame) -> list[Java]:
    """Its random expressions, in an order that is the same whenever the frame is made."""
    return _found(frame, "EXPRESSION_WITH_RANDOM_SEED", _DRAWS)


def seed_of(draw: Java) -> int:
    return int(draw.seedExpression().eval(None) or 0)


def _found(frame: DataFrame, name: str, kinds: Container[str]) -> list[Java]:
    java: Java = frame.sparkSession._jvm
    pattern = java.org.apache.spark.sql.catalyst.trees.TreePattern.withName(name)
    plan = frame._jdf.queryExecution().analyzed()
    nodes = nodes_within(plan) if plan.containsPattern(pattern) else ()
    return [e for node in nodes for e in expressions_of(node, pattern) if e.nodeName() in kinds]


def rows_written(frame: DataFrame, since: float) -> int | None:
    """By Spark's own metric of the one write to files that began since then, if there is one."""
    session = frame.sparkSession._jsparkSession
    session.sparkContext().listenerBus().waitUntilEmpty()
    store, counts = session.sharedState().statusStore(), []
    for execution in items(store.executionsList(max(store.executionsCount() - 4, 0), 4)):
        if execution.submissionTime() >= int(since * 1000):
            values = store.executionMetrics(execution.executionId())
            for node in items(store.planGraph(execution.executionId()).allNodes()):
                if node.name() == "Execute InsertIntoHadoopFsRelationCommand":
                    metrics = (m for m in items(node.metrics()) if m.name().endswith("output rows"))
                    counts += [_metric(values, each.accumulatorId()) for each in metrics]
    return counts[0] if len(counts) == 1 and counts[0] else None  # mode "ignore" writes none


def _metric(values: Java, key: int) -> int | None:
    for pair in values.mkString("\0").split("\0"):
        with contextlib.suppress(ValueError):  # a time or a size
            if int(pair.partition(" -> ")[0]) == key:
                return int(pair.partition(" -> ")[2].replace(",", ""))
    return None


def _kind(value: Java) -> str:
    return str(value.getClass().getSimpleName())
