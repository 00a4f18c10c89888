"""Walks Catalyst's plans and expressions."""

import contextlib
import sys
from collections.abc import Container, Iterator
from typing import Any

from pyspark.sql import DataFrame

Java = Any

_FRAMES = 20_000  # enough for any plan that the JVM's own stack can hold
_CLOCKS = ("CurrentTimestamp", "Now", "CurrentDate", "LocalTimestamp")
_RANDOM = ("Rand", "Randn", "Uuid", "Shuffle", "Uniform", "RandStr")


def items(sequence: Java) -> list[Java]:
    return list(map(sequence.apply, range(sequence.size())))


@contextlib.contextmanager
def deep_recursion() -> Iterator[None]:
    earlier = sys.getrecursionlimit()
    sys.setrecursionlimit(earlier + _FRAMES)
    try:
        yield
    finally:
        sys.setrecursionlimit(earlier)


def nodes_within(plan: Java) -> Iterator[Java]:
    """Yields the nodes of any kind of plan, with those of its subqueries, views and caches."""
    pending = [plan]
    while pending:
        yield (node := pending.pop())
        pending += items(node.children()) + items(node.innerChildren())
        pending += [node.initialPlan()] if node.nodeName() == "AdaptiveSparkPlan" else []


def expressions_of(node: Java, pattern: Java = None) -> Iterator[Java]:
    """Yields a node's expressions and all their parts, or only those that hold the pattern."""
    pending = items(node.expressions())
    while pending:
        if pattern is None or pending[-1].containsPattern(pattern):
            yield (expression := pending.pop())
            pending += items(expression.children())
        else:
            pending.pop()


def clocks(frame: DataFrame) -> list[Java]:
    return _found(frame, "CURRENT_LIKE", _CLOCKS)


def random_expressions(frame: DataFrame) -> list[Java]:
    return _found(frame, "EXPRESSION_WITH_RANDOM_SEED", _RANDOM)


def _found(frame: DataFrame, name: str, kinds: Container[str]) -> list[Java]:
    java: Java = frame.sparkSession._jvm
    pattern = java.org.apache.spark.sql.catalyst.trees.TreePattern.withName(name)
    plan = frame._jdf.queryExecution().analyzed()
    nodes = nodes_within(plan) if plan.containsPattern(pattern) else ()
    return [e for node in nodes for e in expressions_of(node, pattern) if e.nodeName() in kinds]
