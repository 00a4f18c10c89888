"""The records of a step are shown while the job's own tasks hold every core of its Spark."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.commands import write
from support.faults import until

import bigdebug

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("in_tmp_path")]

PRELUDE = """
import os, time
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.master("local[1]").getOrCreate()
"""
HELD = """
spark.conf.set("spark.sql.legacy.timeParserPolicy", "LEGACY")
@F.udf("int", useArrow=False)
def hold(n):
    open("started", "w").close()
    while not os.path.exists("go"):
        time.sleep(0.02)
    return n
rows = spark.read.csv("rows", "n int, day string")
odd = rows.filter("n % 2 = 1").cache()
dated = odd.withColumn("day", F.to_timestamp("day", "yyyy-MM-dd").cast("string"))
doubled = dated.withColumn("twice", F.udf(lambda n: 2 * n, "int")("n"))
halved = doubled.withColumn("half", F.pandas_udf(lambda n: n / 2, "double")("n"))
failing = halved.withColumn("never", F.udf(lambda n: n // 0, "int")("n"))
print(sorted(spark.range(1).select(hold("id").alias("n")).union(failing.select("n")).collect()))
"""
ENDLESS = """
@F.udf("long", useArrow=False)
def dawdle(n):
    open("started", "w").close()
    time.sleep(0.2)
    return n
spark.conf.set("spark.sql.shuffle.partitions", 1)
names = spark.read.csv("names.csv", "id long, name string")
counted = names.groupBy("name").agg(F.count("id").alias("id"))
spark.range(0, 10_000, 1, 10_000).select(dawdle("id")).union(counted.select("id")).collect()
"""


@contextlib.contextmanager
def peeking(body):
    """Yields a function that peeks at the job, which is under way and does not end by itself."""
    write(".", "job.py", PRELUDE + body)
    job = bigdebug.start("job.py", capture=True)
    with ThreadPoolExecutor(1) as thread:
        try:
            until(lambda: job.done or os.path.exists("started"), 120)
            assert not job.done, job.output
            yield job, lambda *asked: thread.submit(job.peek, *asked).result(120).values()
        except BaseException:
            job.cancel()
            raise


def test_a_frame_with_no_shuffle_needs_no_core():
    for name, numbers in ("a", range(100, 140)), ("b", range(10)):
        write(".", f"rows/{name}.csv", "".join(f"{n},2026-03-04 noon\n" for n in numbers))
    with peeking(HELD) as (job, peek):
        assert [row.n for row in peek("rows", 1, 3)] == [103, 104, 105]
        assert [row.n for row in peek("odd", 1, 15)] == [131, 133, 135, 137, 139, 1, 3, 5, 7, 9]
        assert peek("halved", 0, 1) == [(101, "2026-03-04 00:00:00", 202, 50.5)]
        with pytest.raises(bigdebug.Refusal, match="line 17 or before: ZeroDivisionError"):
            peek("failing")
        write(".", "go", "")
        job.wait()
    assert "[Row(n=0), Row(n=1), Row(n=3)," in job.output


def test_a_shuffle_goes_ahead_of_the_tasks_that_wait():
    write(".", "names.csv", "1,a\n2,b\n3,a\n")
    with peeking(ENDLESS) as (job, peek):
        assert sorted(peek("counted")) == [("a", 2), ("b", 1)]
        job.cancel()
