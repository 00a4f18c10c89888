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
