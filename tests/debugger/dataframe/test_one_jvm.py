"""A repair is verified on the Spark that ran the job, unless that would change what it shows."""

import json
import time

import psutil
import pytest
from support.commands import bigdebug, write

pytestmark = pytest.mark.spark

# Each context has an id of its own, so the passing outputs change if the repair runs on another.
JOB = """
    from pyspark.sql import SparkSession, functions as F

    spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
    {setting}
    from hours import overnight
    rides = spark.read.csv("rides.csv", "id int, start int, stop int")
    hours = F.udf(overnight, "int", useArrow=False)(F.col("stop") - F.col("start"))
    rides = rides.select("id", hours.alias("hours"), F.lit(spark.sparkContext.applicationId))
    rides.toDF("id", "hours", "context").write.saveAsTable("rides")
    spark.stop()
"""
HOURS = """
    def overnight(hours):
        if hours < 0:
            return hours - 24
        return hours
"""


def repair(folder, setting=""):
    write(folder, "job.py", JOB.format(setting=setting))
    write(folder, "hours.py", HOURS)
    rides = (f"{n},{n * 7 % 24},{(n * 7 + 1 + n % 3) % 24}\n" for n in range(60))
    write(folder, "rides.csv", "".join(rides))
    options = "--test", "0 <= hours <= 24", "--json", "found.json", "--budget", "600"
    result = bigdebug("debug", *options, "job.py", cwd=folder)
    assert result.returncode == 1, result.stderr
    report = json.loads((folder / "found.json").read_text())
    assert not report["unchecked"]
    (found,) = report["findings"][0]["repairs"]
    assert "hours + 24" in found["diff"] and found["verified"]
    return found["effect"]


def jvms_in(folder):
    every = (each.info for each in psutil.process_iter(["name", "cwd"]))
    return [each for each in every if each == {"name": "java", "cwd": str(folder)}]


def test_the_edited_script_has_its_own_tables_and_modules_on_the_same_spark(tmp_path):
    assert "no passing output changed" in repair(tmp_path)
    assert not (tmp_path / "spark-warehouse").exists()
    deadline = time.monotonic() + 60
    while jvms_in(tmp_path) and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not jvms_in(tmp_path)


def test_a_script_that_adds_a_file_to_its_context_gets_another(tmp_path):
    effect = repair(tmp_path, 'spark.sparkContext.addFile("rides.csv")')
    assert "55 of 55 passing outputs changed" in effect
