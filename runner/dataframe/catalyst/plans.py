"""Facts about a frame that only its plan has."""

import contextlib
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pyspark.sql import DataFrame

from ..terms import Reader
from .session import Catalyst, Java, items, nodes_within, stands_alone

# By class, as Delta's format calls itself parquet too.
_FORMATS = {
    f"{name}FileFormat": name.lower() for name in ("CSV", "Json", "Xml", "Text", "Parquet", "Orc")
}
_WRITE = "Execute InsertIntoHadoopFsRelationCommand"
_CLOCKS = ("CurrentTimestamp", "Now", "CurrentDate", "LocalTimestamp")
_RANDOM = ("Rand", "Randn", "Uuid", "Shuffle", "Uniform", "RandStr")


@dataclass(frozen=True)
class FileRelation:
    """The files of a source whose format Spark itself reads."""

    _relation: Java

    @classmethod
    def of(cls, frame: DataFrame) -> "FileRelation | None":
        """Returns None if the frame is anything more than such files."""
        plan = frame._jdf.queryExecution().analyzed()
        while plan.nodeName() in ("SubqueryAlias", "View"):
            plan = plan.child()
        relation = plan.relation() if plan.nodeName() == "LogicalRelation" else None
        if relation is None or _kind(relation) != "HadoopFsRelation":
            return None
        return cls(relation) if _kind(relation.fileFormat()) in _FORMATS else None

    @property
    def reader(self) -> Reader:
        relation = self._relation
        pairs = items(relation.options().toList())
        options = {pair._1().lower(): pair._2() for pair in pairs if pair._2() is not None}
        options = {name: value for name, value in options.items() if name not in ("path", "paths")}
        roots = relation.location().rootPaths().mkString("\0").split("\0")
        return Reader(_FORMATS[_kind(relation.fileFormat())], options, list(filter(None, roots)))


def schema_of(frame: DataFrame) -> str:
    """Returns the schema as JSON, even if it has a type that PySpark cannot parse."""
    return str(frame._jdf.schema().json())


def alias_of(frame: DataFrame) -> str:
    """Returns the name that a table's columns can be qualified with."""
    plan = frame._jdf.queryExecution().analyzed()
    return str(plan.alias()) if plan.nodeName() == "SubqueryAlias" else ""


def parsed_columns(
    frame: DataFrame, relations: Mapping[int, FileRelation]
) -> dict[int, frozenset[str]]:
    """Returns the columns of each relation that Spark parses for the frame, through any cache."""
    found: dict[int, frozenset[str]] = {}
    # A frame keeps its first plan, so ours is made of a copy.
    for node in nodes_within(frame.alias("copy")._jdf.queryExecution().executedPlan()):
        if node.nodeName().startswith("Scan ") and _kind(node) == "FileSourceScanExec":
            read = node.relation()
            for key in (key for key, each in relations.items() if each._relation.equals(read)):
                names = frozenset(node.requiredSchema().fieldNames())
                found[key] = found.get(key, frozenset()) | names
    return found


def starts_a_program(frame: DataFrame) -> bool:
    """Whether its plan has TRANSFORM ... USING, or calls a Java method by name."""
    for node in nodes_within(frame._jdf.queryExecution().analyzed()):
        kinds = (each.nodeName() for each in (node, *_expressions_of(node)))
        if any(kind in ("ScriptTransformation", "CallMethodViaReflection") for kind in kinds):
            return True
    return False


def _expressions_of(node: Java, pattern: Java = None) -> Iterator[Java]:
    """Yields a node's expressions and all their parts, or only those that hold the pattern."""
    pending = items(node.expressions())
    while pending:
        if pattern is None or pending[-1].containsPattern(pattern):
            yield (expression := pending.pop())
            pending += items(expression.children())
        else:
            pending.pop()


def reads_the_clock(frame: DataFrame) -> bool:
    return bool(_clocks(frame))


def seeds_of(frame: DataFrame) -> tuple[int, ...]:
    """Returns the seeds of its random expressions, in an order that is the same in each replay."""
    return tuple(int(each.seedExpression().eval(None) or 0) for each in _random(frame))


def pinned(
    catalyst: Catalyst, frame: DataFrame, seeds: Sequence[int], clock: float | None
) -> DataFrame:
    """Returns the frame with the run's seeds and time, which Spark takes anew for each query."""
    if (seeds or clock) and not stands_alone(frame):
        return frame
    pairs: list[tuple[Java, Java]] = []
    random = _random(frame) if seeds else []
    if len(random) == len(seeds):  # unless an edit took one out
        pairs += [(each.withNewSeed(seed), each) for each, seed in zip(random, seeds, strict=True)]
    for each in _clocks(frame) if clock else ():
        assert clock
        now = catalyst.make("MicrosToTimestamp", catalyst.long(int(clock * 1e6)))
        zone = each.timeZoneId() if each.productArity() else catalyst.some("UTC")
        pairs.append((catalyst.make("Cast", now, each.dataType(), zone), each))
    return catalyst.substituted(frame, pairs) if pairs else frame


def _clocks(frame: DataFrame) -> list[Java]:
    return _found(frame, "CURRENT_LIKE", _CLOCKS)


def _random(frame: DataFrame) -> list[Java]:
    return _found(frame, "EXPRESSION_WITH_RANDOM_SEED", _RANDOM)


def _found(frame: DataFrame, name: str, kinds: Container[str]) -> list[Java]:
    java: Java = frame.sparkSession._jvm
    pattern = java.org.apache.spark.sql.catalyst.trees.TreePattern.withName(name)
    plan = frame._jdf.queryExecution().analyzed()
    nodes = nodes_within(plan) if plan.containsPattern(pattern) else ()
    return [e for node in nodes for e in _expressions_of(node, pattern) if e.nodeName() in kinds]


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
