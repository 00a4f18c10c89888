import json

import pytest
from support.commands import bigdebug, write
from support.spark import bare_python

pytestmark = pytest.mark.spark

JOB = """
    from pyspark.sql import SparkSession, functions as F
    from durations import seconds

    spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
    spark.sparkContext.addPyFile("durations.py")
    calls = spark.read.csv("calls", "plan string, duration string")
    length = F.udf(seconds, "int", useArrow=False)
    calls.groupBy("plan").agg(F.max(length("duration"))).show()
"""
DURATIONS = """
    def seconds(duration):
        minutes, rest = duration.split(":")
        return 60 * int(minutes) + int(rest)
"""


def test_executors_that_lack_us_name_the_row_that_crashes_a_udf(tmp_path):
    write(tmp_path, "job.py", JOB)
    write(tmp_path, "durations.py", DURATIONS)
    rows = [f"plan{n % 3},{n}:30\n" for n in range(40)]
    write(tmp_path, "calls/a.csv", "".join(rows))
    write(tmp_path, "calls/b.csv", "".join([*rows[:6], "plan1,\n", *rows[6:]]))
    environment = {"PYSPARK_PYTHON": bare_python(tmp_path / "bare", "numpy"), "PYTHONPATH": ""}
    options = ["--master", "local-cluster[2,1,1024]", "--no-mutation", "--budget", "240"]
    result = bigdebug(
        "debug", *options, "--json", "found.json", "job.py", cwd=tmp_path, env=environment
    )
    assert result.returncode == 1, result.stderr
    (finding,) = json.loads((tmp_path / "found.json").read_text())["findings"]
    assert [(each["source"], each["line"]) for each in finding["inputs"]] == [("calls/b.csv", 7)]
    assert (finding["minimal"], finding["exact"]) == (True, True)
    raiser = finding["operations"][0]
    assert (raiser["file"], raiser["line"]) == ("durations.py", 2)


MANY = """
    from pyspark.sql import SparkSession, functions as F

    spark = SparkSession.builder.getOrCreate()
    rows = spark.read.csv("rows", "id int, amount int")
    rows.withColumn("net", F.col("amount") - 1).write.parquet("net")
"""


def test_executors_that_lack_us_judge_many_outputs(tmp_path):
    write(tmp_path, "job.py", MANY)
    for name in "ab":
        rows = (f"{n},{-7 if (name, n) == ('b', 54_320) else 1 + n % 9}\n" for n in range(60_000))
        write(tmp_path, f"rows/{name}.csv", "".join(rows))
    # Only an executor has this interpreter.
    python = bare_python(tmp_path / "bare", "numpy")
    environment = {"PYSPARK_PYTHON": python, "PYTHONPATH": ""}
    test = f"net >= 0 and (id != 59_000 or __import__('sys').executable == {python!r})"
    options = ["--master", "local-cluster[2,1,1024]", "--no-mutation", "--budget", "240"]
    options += ["--test", test, "--json", "f.json"]
    result = bigdebug("debug", *options, "job.py", cwd=tmp_path, env=environment)
    assert result.returncode == 1, result.stderr
    report = json.loads((tmp_path / "f.json").read_text())
    (finding,) = report["findings"]
    assert (report["judged"], finding["count"]) == (120_000, 1)
    assert [(e["source"], e["line"]) for e in finding["inputs"]] == [("rows/b.csv", 54_321)]
