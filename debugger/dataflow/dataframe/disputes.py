"""Has Spark compare a table with an action's rows, and fetches only those that may differ."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DataType, FractionalType, NumericType, StringType

from ....analyzer.oracles.tables import MOST_ROWS, require_few
from ....runner.effects.sql import quoted

MOST_KEYS = 10_000  # whose rows are fetched
REPEATS = 100
_KEY, _ROW = "__bigdebug_key", "__bigdebug_row"


class Disputes(NamedTuple):
    truth: list[Any]
    outputs: list[Any]  # with the same keys
    keys: int  # that are in dispute, fetched or not
    fetched: list[str]  # as Spark writes them


def disputes(
    truth: DataFrame,
    outputs: DataFrame,
    key: Sequence[str],
    tolerance: float,
    also: Sequence[str] = (),
) -> Disputes:
    """Both have the same columns. Numbers that Spark takes as equal are within the tolerance.

    The rows of the keys in `also` are fetched whether or not they differ.
    """
    fields = [*truth.schema, *outputs.schema]
    fractions = {each.name for each in fields if _has_fraction(each.dataType)}
    fractions -= {e.name for e in fields if not isinstance(e.dataType, NumericType | StringType)}
    digits = min(max(math.ceil(-math.log10(tolerance or 1e-17)), 0), 17)

    def text(names: Sequence[str], digits: int) -> Column:
        parts = (
            F.format_string(f"%.{digits}e", F.expr(f"try_cast({quoted(name)} AS double)"))
            if name in fractions
            else F.col(quoted(name)).cast("string")
            for name in names
        )
        return F.to_json(F.array(*parts))

    sides = [each.withColumn(_KEY, text(key, 17)) for each in (truth, outputs)]
    then, now = (
        each.select(_KEY, text(truth.columns, digits).alias(_ROW), F.lit(sign).alias("sign"))
        for each, sign in zip(sides, (1, -1), strict=True)
    )
    balances = then.union(now).groupBy(_KEY, _ROW).agg(F.sum("sign").alias("balance"))
    keys = balances.where("balance <> 0").select(_KEY).distinct()
    first = [each[0] for each in keys.orderBy(_KEY).take(MOST_KEYS + 1)]
    count = keys.count() if len(first) > MOST_KEYS else len(first)
    wanted = sorted({*first[:MOST_KEYS], *also})
    chosen = keys.sparkSession.createDataFrame([[each] for each in wanted], f"{_KEY} string")
    own = (each.join(F.broadcast(chosen), _KEY, "semi").drop(_KEY) for each in sides)
    fetched = [require_few([each.take(MOST_ROWS + 1)], "What differs") for each in own]
    return Disputes(fetched[0], fetched[1], count, wanted)


def repeats(rows: DataFrame, key: Sequence[str]) -> list[Any]:
    """Returns some rows that have the same key, if any do."""
    own = F.struct(*map(quoted, key)).cast("string")
    groups = rows.groupBy(own.alias(_KEY)).agg(F.count("*").alias(_ROW))
    repeated = groups.where(F.col(_ROW) > 1).take(1)
    return rows.where(own == repeated[0][0]).take(REPEATS) if repeated else []


def _has_fraction(kind: DataType) -> bool:
    return isinstance(kind, FractionalType) and getattr(kind, "scale", None) != 0
