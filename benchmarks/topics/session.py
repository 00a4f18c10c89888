"""What recording costs in an open session, and how long `why` takes there."""

import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import bigdebug
from corpus.running import warm_spark

from ..harness import Settings, table

RIDES = Path(__file__).parents[2] / "examples" / "rides.csv"
ROUNDS = 100  # of a passing test, each way. The first fifth warm the JVM.
WARMING = 2  # questions


def run(settings: Settings) -> Iterator[str]:
    """It leaves the recording on, so it runs in a process of its own."""
    from bigdebug.runner.process.child import Child

    yield from Child(_tables, settings.repeats, first=bigdebug.record).result()


def _tables(_: object, repeats: int) -> list[str]:
    from pyspark.sql import SparkSession

    from bigdebug.runner.dataframe.recorder import unrecorded

    with warm_spark():
        spark = SparkSession.active()
        turns = [
            (_seconds(_test, spark), _seconds(unrecorded()(_test), spark)) for _ in range(ROUNDS)
        ]
        recorded, plain = map(statistics.median, zip(*turns[ROUNDS // 5 :], strict=True))
        rows = [_question(name, frame, said, repeats) for name, frame, said in _questions(spark)]
    heads = ["Frame", "collect (s)", "To the cause (s)", "With repairs (s)", "Target (s)"]
    return [
        f"A passing test takes {plain:.3f} s, and {recorded / plain:.3f} times that if recorded.",
        table("`why` in a warm session", heads, rows),
    ]


def _test(spark: Any) -> None:
    from pyspark.sql import functions as F
    from pyspark.testing import assertDataFrameEqual

    orders = spark.createDataFrame([("a", 10, 1), ("b", 20, 5)], "id string, price int, off int")
    net = orders.where(F.col("price") > 0).withColumn("net", F.col("price") - F.col("off"))
    expected = spark.createDataFrame([("a", 9), ("b", 15)], "id string, net int")
    assertDataFrameEqual(net.select("id", "net"), expected)


def _questions(spark: Any) -> Iterator[tuple[str, Any, str]]:
    from pyspark.sql import functions as F

    rides = spark.read.csv(str(RIDES), header=True, inferSchema=True)
    zones = spark.createDataFrame([(each, each * 3) for each in "HOSM"], "zone string, name string")
    hours = F.col("stop") - F.col("start")
    timed = rides.withColumn("hours", F.when(hours < 0, hours - 24).otherwise(hours))
    totals = timed.join(zones, "zone").groupBy("name").agg(F.sum("hours").alias("total"))
    yield "One computed column", timed, "hours < 0"
    yield "A join and a total, by a rule", totals, "total < 0"
    yield "The same, by its key", totals, "name = 'HHH'"


def _question(name: str, frame: Any, condition: str, repeats: int) -> list[str]:
    times = []
    for _ in range(WARMING + repeats):
        collect = _seconds(frame.select("*").collect)
        started = time.perf_counter()
        answer = bigdebug.why(frame, condition)
        whole = time.perf_counter() - started
        assert answer.findings and not answer.unchecked
        times.append((collect, whole - answer.seconds.repairs, whole))
    collect, cause, whole = map(statistics.median, zip(*times[WARMING:], strict=True))
    return [name, *(f"{each:.2f}" for each in (collect, cause, whole, max(3, 5 * collect)))]


def _seconds(function: Callable[..., object], *arguments: Any) -> float:
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started
