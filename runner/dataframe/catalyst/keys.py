"""Tags rows that the run itself gave, where they hold the keys of the aggregate that made them."""

import datetime
from collections.abc import Sequence
from typing import Any

import numpy as np
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import DataType, StructField, StructType

from .replay import Replay, Rows, as_numbers
from .tagging import KEEPING_ROWS, Level
from .trees import Java, items

# The types whose values come back from Python as they left Spark.
_EXACT = ("tinyint", "smallint", "int", "bigint", "boolean", "string", "date", "timestamp")


def key_columns(replay: Replay) -> dict[int, DataType] | None:
    """Returns the columns that the outputs' only tag is a digest of, if there are such."""
    owners = [tag.owner for tag in replay.tagged.tags]
    is_one_level = len(owners) == 1 and isinstance(owners[0], Level)
    positions = _key_positions(replay.plan) if is_one_level else None
    if positions is None or len(set(positions)) < len(positions):
        return None
    schema = replay.catalyst.frame(replay.plan).schema
    keys = {at: schema[at].dataType for at in positions}
    are_exact = (e.simpleString() in _EXACT or e.typeName() == "decimal" for e in keys.values())
    return keys if all(are_exact) else None


def tags_from_keys(
    replay: Replay, keys: dict[int, DataType], outputs: Sequence[Any]
) -> Rows | None:
    """Returns the tags that a replay would give, or None if Python has altered some key."""
    import pyarrow

    catalyst, kinds = replay.catalyst, keys.values()
    moment = pyarrow.timestamp("us", "UTC")
    types = [moment if each.typeName() == "timestamp" else to_arrow_type(each) for each in kinds]
    try:
        columns = [
            pyarrow.array([_exact(row[at]) for row in outputs], kind)
            for at, kind in zip(keys, types, strict=True)
        ]
    except (ValueError, TypeError, OverflowError):  # as for a date that Python cannot hold
        return None
    schema = StructType([StructField(f"_{at}", kind) for at, kind in enumerate(kinds)])
    if columns:
        rows = catalyst.analysed(
            catalyst.local(pyarrow.table(columns, schema.names), schema.json())
        )
        digests = as_numbers(catalyst.table(rows, [catalyst.digest(items(rows.output()))])[0])
    else:
        digests = np.full(len(outputs), catalyst.digest([]).eval(None))
    return replay.from_hidden(digests)


def _exact(value: Any) -> Any:
    if isinstance(value, str) and "\N{REPLACEMENT CHARACTER}" in value:
        raise ValueError("It may stand for bytes that are not UTF-8.")
    return value.astimezone(datetime.UTC) if isinstance(value, datetime.datetime) else value


def _key_positions(node: Java) -> list[int] | None:
    """Returns which of the plan's columns holds each key of its last aggregate."""
    columns: list[Java] = items(node.output())  # each as an expression over the node's input
    while (kind := node.nodeName()) in KEEPING_ROWS or kind in ("Project", "Aggregate"):
        if kind not in KEEPING_ROWS:
            results = node.projectList() if kind == "Project" else node.aggregateExpressions()
            made = {each.exprId().id(): _unnamed(each) for each in items(results)}
            columns = [made.get(_id_of(each)) for each in columns]
        if kind == "Aggregate":
            found = [
                next((at for at, e in enumerate(columns) if e and e.semanticEquals(key)), None)
                for key in items(node.groupingExpressions())
            ]
            return None if None in found else [each for each in found if each is not None]
        node = node.children().last()
    return None


def _unnamed(expression: Java) -> Java:
    return expression.child() if expression.nodeName() == "Alias" else expression


def _id_of(expression: Java) -> int | None:
    is_column = expression and expression.nodeName() == "AttributeReference"
    return expression.exprId().id() if is_column else None
