"""Makes the function of an `applyInPandas` pass a tag from each group to the rows made of it."""

import inspect
import pickle
from collections.abc import Callable
from typing import Any

from pyspark.sql.types import LongType, StructField, StructType
from pyspark.sql.udf import UserDefinedFunction

from .session import Catalyst
from .trees import Java

GROUPED_MAP: Any = 201  # PySpark's evaluation type
GROUP = "bigdebug_group"


def passing_on(catalyst: Catalyst, call: Java, tag: Java) -> Java | None:
    """Returns the call with one more column in and out, or None if it cannot be wrapped."""
    if call.evalType() != GROUPED_MAP:
        return None
    command = call.func().command()
    is_wrapped = "WrappedArray" in command.getClass().getName()  # Scala 2.12, under Spark 3.5
    pickled = command.array() if is_wrapped else command.unsafeArray()
    if b"pyspark" in pickled and b"_from_id" in pickled:  # a large one travels as a broadcast
        return None
    function, schema = pickle.loads(pickled)
    wider = StructType([*schema.fields, StructField(GROUP, LongType())])
    udf: Any = UserDefinedFunction(_wrapped(function), wider, evalType=GROUPED_MAP)
    return udf._judf.builder(catalyst.extended(call.children(), [tag]))


def _wrapped(function: Callable[..., Any]) -> Callable[[Any, Any], Any]:
    """Returns a local function, which travels by value, so executors need not import this."""
    takes_key = len(inspect.getfullargspec(function).args) == 2

    def tagging(key: Any, rows: Any) -> Any:
        tag, rows = rows[GROUP].iloc[0], rows.drop(columns=GROUP)
        made = function(key, rows) if takes_key else function(rows)
        if not len(getattr(made, "columns", ())):
            return made
        is_named = any(isinstance(name, str) for name in made.columns)
        made = made.copy()
        made.insert(len(made.columns), GROUP if is_named else -1, tag)
        return made

    return tagging
