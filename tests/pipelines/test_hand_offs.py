"""A diagnosis goes on through files that were written earlier, or says why it cannot."""

import json
import shutil

import pytest
from support.commands import write
from support.pipelines import culprits, diagnosed, first_place, job, ran
from support.spark import run_body

import bigdebug
from bigdebug.debugger.api.run import Run
from bigdebug.debugger.dataflow.recorded import recording_of

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]

LOAD = """
    rides = spark.read.json(here + f"raw/{sys.argv[1]}.json")
    paid = rides.withColumn("paid", F.col("fare") + F.col("tip"))
    paid = paid.withColumn("loaded", F.current_timestamp())
    paid.write.mode("append").partitionBy("day").parquet(here + "lake/rides")
"""
REPORT = """
    rides = spark.read.parquet(here + "lake/rides")
    takings = rides.groupBy("zone").agg(F.sum("paid").alias("takings"))
    takings.write.mode("overwrite").json(here + "lake/takings")
"""


def raw(folder, day, *more):
    rows = [{"zone": f"z{n % 4}", "fare": 10 + n, "tip": n % 3} for n in range(8)] + [*more]
    write(folder, f"raw/{day}.json", "".join(json.dumps({"day": day} | e) + "\n" for e in rows))


def pipeline(folder, *odd):
    raw(folder, 1, *odd), raw(folder, 2)
    job(folder, "load.py", LOAD), job(folder, "report.py", REPORT)
    return ran(folder, "load.py", "1"), ran(folder, "load.py", "2")


def test_a_fault_in_an_earlier_job_that_appends_is_ranked_repaired_and_verified(tmp_path):
    pipeline(tmp_path, {"zone": "z9", "fare": 5})
    before = sorted(tmp_path.glob("lake/**/*"))
    run = ran(tmp_path, "report.py", linger=True, sandboxed=True)
    report = diagnosed(run, "takings is not None and takings < 80", mutation=True)
    [finding] = report.findings
    assert first_place(finding) == ("load.py", 3)
    assert [(each.source, each.line) for each in finding.inputs] == [("raw/1.json", 9)]
    assert finding.repairs[0].verified and "no passing output changed" in finding.repairs[0].effect
    assert any("lake/rides" in each for each in report.notes)
    nulls = [(each.file, each.line, name) for each in report.flow.steps for name in each.nulls]
    assert ("load.py", 3, "paid") in nulls and ("report.py", 3, "takings") in nulls
    assert [each.records for each in report.flow.steps if each.method == "hand-off"] == [17]
    assert sorted(tmp_path.glob("lake/**/*")) == before


def test_a_line_goes_forward_to_every_table_and_the_trail_ends_where_it_must(tmp_path):
    first, second = pipeline(tmp_path, {"zone": "z1", "fare": 5000, "tip": 0})
    run = ran(tmp_path, "report.py")
    with bigdebug.open(first.id, store=tmp_path / ".bigdebug") as opened:
        rows = opened.reached("raw/1.json", 9).rows
    assert [(table, row.zone) for table, row in rows] == [
        ("lake/rides", "z1"),
        ("lake/takings", "z1"),
    ]

    def ending(run):
        [finding] = diagnosed(run, "takings < 1000").findings
        [(source, _)] = culprits(finding)
        assert "lake/rides/day=1/part-" in source
        return next(each for each in finding.notes if each.startswith("The trail ends at "))

    job(tmp_path, "load.py", LOAD + "# edited")
    again = "load.py has changed since. Run `bigdebug run load.py 2`"
    assert again in ending(ran(tmp_path, "report.py", linger=True))
    job(tmp_path, "load.py", LOAD)
    shutil.rmtree(first.place.path)
    assert "files that no stored run wrote" in ending(ran(tmp_path, "report.py", linger=True))
    shutil.rmtree(second.place.path)
    assert "no stored run wrote it" in ending(ran(tmp_path, "report.py", linger=True))
    raw(tmp_path, 1)
    assert "raw/1.json has changed" in ending(run)


WAYS = """
import os; from pyspark.sql import functions as F; here = os.getcwd() + "/"
rows = spark.read.json(here + "raw/1.json").withColumn("day", F.col("fare") % 2)
rich = rows.withColumn("who", F.struct(F.lit(" x ").alias("z"), F.col("tip").alias("a")))
rich = rich.withColumn("at", F.timestamp_seconds("fare")).withColumn("note", F.lit(" x "))
flat = rich.drop("who")
spark.conf.set("spark.sql.sources.partitionOverwriteMode", "dynamic")

rich.write.orc(here + "orc"); spark.read.orc(here + "orc").collect()
rich.write.json(here + "json"); spark.read.json(here + "json").collect()
flat.write.csv(here + "csv", header=True); spark.read.csv(here + "csv", header=True).collect()
flat.write.option("path", here + "bare").format("csv").save()
spark.read.csv(here + "bare", inferSchema=True).collect()
rows.write.partitionBy("day").parquet(here + "days")
spark.read.parquet(here + "days/day=0").collect()
odd = rows.where("day = 1").withColumn("fare", F.col("fare") * 2)
odd.write.mode("overwrite").partitionBy("day").parquet(here + "days")
spark.read.parquet(here + "days").collect()
rows.drop("day").write.parquet(here + "own/day=7"); spark.read.parquet(here + "own").collect()
rows.write.option("path", here + "t").partitionBy("day").saveAsTable("t")
rows.select("tip", "fare", "zone", "day").write.insertInto("t")
rows.createOrReplaceTempView("rows")
spark.sql("INSERT INTO t PARTITION (day = 5) SELECT fare + 1, tip, zone FROM rows")
spark.sql("SELECT t.zone, sum(t.fare) FROM t GROUP BY 1").collect()
rows.withColumn("r", F.udf(lambda: os.urandom(4).hex())()).write.parquet(here + "chance")
spark.read.parquet(here + "chance").collect()
spark.read.orc(here + "orc").select("zone", F.input_file_name()).collect()
"""


@pytest.mark.parametrize("sandboxed", [False, True], ids=["run", "debug"])
def test_each_way_of_writing_is_followed_within_a_script(tmp_path, sandboxed):
    raw(tmp_path, 1)
    stored, _ = run_body(tmp_path, WAYS, linger=True, sandboxed=sandboxed)
    with Run(stored) as run:
        table = run.outputs(at=25).where("zone == 'z1'").inputs().page(0, 20)
        recording = recording_of(run._opened.run)
    assert {row[:2] for row in table.rows} == {(f"{tmp_path}/raw/1.json", n) for n in (2, 6)}
    ends = [each.split(",")[0] for _, each in sorted(recording.trail_ends.items())]
    assert ends == ["computed again", "the job asks which file each row is from."]
    places = "orc json csv bare days days own/day=7 t".split()
    assert [each.place for each in recording.followed] == places
