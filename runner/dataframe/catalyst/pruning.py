"""Which udfs a frame still calls once Spark has left out the columns that nothing reads."""

from pyspark.sql import DataFrame

from .calls import UdfFinder
from .session import Catalyst, items


def computed_udfs(catalyst: Catalyst, frame: DataFrame, finder: UdfFinder) -> set[int]:
    """Returns the terms of the scalar udfs in its optimised plan."""
    nodes = catalyst.nodes(frame._jdf.queryExecution().optimizedPlan())
    return {term for node in nodes for term, _ in finder.udfs(items(node.expressions()))}
