"""Facts about a frame that only its plan has."""

import contextlib
from collections.abc import Iterator, Mapping

from pyspark.sql import DataFrame

from ..terms import Reader
from .trees import Java, clocks, expressions_of, items, nodes_within, random_expressions

# By class, as Delta's format calls itself parquet too.
_FORMATS = {
    f"{name}FileFormat": name.lower() for name in ("CSV", "Json", "Xml", "Text", "Parquet", "Orc")
}
_WRITE = "Execute InsertIntoHadoopFsRelationCommand"


def reader_of(frame: DataFrame) -> Reader | None:
    """Returns None if the frame is anything more than files that Spark itself reads."""
    if (relation := _files_of(frame)) is None:
        return None
    pairs = items(relation.options().toList())
    options = {pair._1().lower(): pair._2() for pair in pairs if pair._2() is not None}
    options = {name: value for name, value in options.items() if name not in ("path", "paths")}
    roots = relation.location().rootPaths().mkString("\0").split("\0")
    return Reader(_FORMATS[_kind(relation.fileFormat())], options, list(filter(None, roots)))


def _files_of(frame: DataFrame) -> Java | None:
    plan = frame._jdf.queryExecution().analyzed()
    while plan.nodeName() in ("SubqueryAlias", "View"):
        plan = plan.child()
    relation = plan.relation() if plan.nodeName() == "LogicalRelation" else None
    if relation is None or _kind(relation) != "HadoopFsRelation":
        return None
    return relation if _kind(relation.fileFormat()) in _FORMATS else None


def schema_of(frame: DataFrame) -> str:
    """Returns the schema as JSON, even if it has a type that PySpark cannot parse."""
    return str(frame._jdf.schema().json())


def alias_of(frame: DataFrame) -> str:
    """Returns the name that a table's columns can be qualified with."""
    plan = frame._jdf.queryExecution().analyzed()
    return str(plan.alias()) if plan.nodeName() == "SubqueryAlias" else ""


def parsed_columns(frame: DataFrame, sources: Mapping[int, DataFrame]) -> dict[int, frozenset[str]]:
    """Returns the columns of each source that Spark parses for the frame, through any cache."""
    relations = {key: _files_of(each) for key, each in sources.items()}
    found: dict[int, frozenset[str]] = {}
    # A frame keeps its first plan, so ours is made of a copy.
    for node in nodes_within(frame.alias("copy")._jdf.queryExecution().executedPlan()):
        if node.nodeName().startswith("Scan ") and _kind(node) == "FileSourceScanExec":
            read = node.relation()
            for key in (key for key, each in relations.items() if read.equals(each)):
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


def reads_the_clock(frame: DataFrame) -> bool:
    return bool(clocks(frame))


def seeds_of(frame: DataFrame) -> tuple[int, ...]:
    """Returns the seeds of its random expressions, in an order that is the same in each replay."""
    return tuple(int(each.seedExpression().eval(None) or 0) for each in random_expressions(frame))


def rows_written(frame: DataFrame, since: float) -> int | None:
    """Returns Spark's count of the rows of the one write to files since then, if there is one."""
    counts = [
        _metric(values, each.accumulatorId())
        for node, values in _writes(frame, since)
        for each in items(node.metrics())
        if each.name().endswith("output rows")
    ]
    return counts[0] if len(counts) == 1 and counts[0] else None  # mode "ignore" writes none


def folder_written(frame: DataFrame, since: float) -> str | None:
    """Returns where that write went, whether a path, an option, a table or SQL named the place."""
    said = [node.desc().removeprefix(_WRITE) for node, _ in _writes(frame, since)]
    return str(said[0]).partition(", ")[0].strip() if len(said) == 1 else None


def _writes(frame: DataFrame, since: float) -> Iterator[tuple[Java, Java]]:
    """Yields the node of each write to files since then, with the values of its metrics."""
    session = frame.sparkSession._jsparkSession
    session.sparkContext().listenerBus().waitUntilEmpty()
    store = session.sharedState().statusStore()
    for execution in items(store.executionsList(max(store.executionsCount() - 4, 0), 4)):
        if execution.submissionTime() >= int(since * 1000):
            for node in items(store.planGraph(execution.executionId()).allNodes()):
                if node.name() == _WRITE:
                    yield node, store.executionMetrics(execution.executionId())


def _metric(values: Java, key: int) -> int | None:
    for pair in values.mkString("\0").split("\0"):
        with contextlib.suppress(ValueError):  # a time or a size
            if int(pair.partition(" -> ")[0]) == key:
                return int(pair.partition(" -> ")[2].replace(",", ""))
    return None


def _kind(value: Java) -> str:
    return str(value.getClass().getSimpleName())
