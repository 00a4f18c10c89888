"""DataFrame jobs that write are diagnosed and repaired by the command, and change nothing."""

import pytest
from support.commands import bigdebug, write
from support.effects import culprits, debugged
from support.folders import contents

pytestmark = pytest.mark.spark

JOB = """\
import os, shutil
from pyspark.sql import SparkSession, functions as F

builder = SparkSession.builder.master("local[1]").config("spark.sql.shuffle.partitions", 1)
spark = builder{session}.getOrCreate()
sales = spark.read.csv("sales.csv", schema="zone string, price double, fee double")
paid = sales.withColumn("paid", F.col("price") - F.col("fee"))
paid = paid.withColumn("paid", F.expr("CASE WHEN paid < 0 THEN paid - 100 ELSE paid END"))
totals = paid.groupBy("zone").agg(F.sum("paid").alias("total"))
{ending}
"""
OVERWRITE = 'totals.write.mode("overwrite").csv("totals")'
WRITES = f'''\
totals.createOrReplaceTempView("today")
spark.sql("""-- nightly load of the warehouse
INSERT OVERWRITE DIRECTORY 'loaded' USING csv SELECT * FROM today""")

from pyspark.ml.feature import Imputer
Imputer(inputCol="paid", outputCol="filled").fit(paid).write().overwrite().save("model")

hadoop = spark._jvm.org.apache.hadoop.fs
hadoop.FileSystem.get(spark._jsc.hadoopConfiguration()).delete(hadoop.Path("cleared"), True)
totals.write.csv("cleared")

{OVERWRITE}'''
ARCHIVING = """\
import os, shutil
from pyspark.sql import SparkSession, functions as F

HERE = os.path.dirname(os.path.abspath(__file__))
spark = SparkSession.builder.master("local[1]").getOrCreate()

@F.udf("int")
def days_left(name, age, keep):
    if age > 2 * keep:
        shutil.move(f"{HERE}/inbox/{name}", f"{HERE}/archive-{name}")
        return 0
    return keep - age

files = spark.read.csv("files.csv", schema="name string, age int, keep int")
print(files.select("name", days_left("name", "age", "keep").alias("days")).collect())
"""


@pytest.fixture
def job(tmp_path):
    write(tmp_path, "job/sales.csv", "north,10,0\nsouth,20,0\neast,1,95\nnorth,7,0\n")
    write(tmp_path, "job/totals/part-00000.csv", "east,600\nnorth,2000\n")
    return tmp_path / "job"


def diagnosed(job, *words, test="total >= 0"):
    """The report, which must have a finding and must have cost the job's folder nothing."""
    before = contents(job)
    result, report = debugged(job, *words, test=test)
    assert contents(job) == before
    assert result.returncode == 1 and not report["unchecked"], result.stdout + result.stderr
    return report


def test_sql_a_model_hadoop_and_a_writer_leave_what_they_would_replace(job):
    for folder in "loaded", "model", "cleared":
        write(job, f"{folder}/part-00000.csv", "east,600\n")
    write(job, "job.py", JOB.format(session="", ending=WRITES))
    report = diagnosed(job, "job.py")
    assert culprits(report) == [("sales.csv", 3)]
    assert report["findings"][0]["repairs"][0]["verified"]


def test_a_udf_that_moves_files(job):
    write(job, "files.csv", "a,5,30\nb,10,30\nc,40,30\nd,90,30\ne,20,30\n")
    for name in "abcde":
        write(job, f"inbox/{name}", f"report {name}")
    write(job, "job.py", ARCHIVING)
    assert culprits(diagnosed(job, "job.py", test="days >= 0")) == [("files.csv", 3)]


def test_sql_that_writes_is_judged_after_its_staging_table_is_dropped(job):
    ending = """from pyspark.ml.feature import StringIndexer
StringIndexer(inputCol="zone", outputCol="index").fit(sales).transform(sales).collect()
paid.write.saveAsTable("stage")
spark.sql("CREATE TABLE t USING parquet AS SELECT zone, sum(paid) total FROM stage GROUP BY zone")
spark.sql("DROP TABLE stage")"""
    write(job, "job.py", JOB.format(session="", ending=ending))
    (finding,) = diagnosed(job, "job.py")["findings"]
    assert "east" in finding["summary"]
    assert finding["inputs"][0]["source"] == "sales.csv"
    (finding,) = diagnosed(job, "--no-mutation", "--at", "11", "job.py", test="index < 1")[
        "findings"
    ]
    assert finding["count"] == 2


def test_run_writes_files_and_hives_tables_and_debug_leaves_them(job):
    ending = f"""{OVERWRITE}
spark.sql("CREATE DATABASE IF NOT EXISTS mart")
totals.write.mode("append").partitionBy("zone").saveAsTable("mart.totals")
if os.path.exists("again"):
    assert spark.table("mart.totals").count() == 6
    totals.write.saveAsTable("fresh")
    spark.sql("DROP TABLE mart.totals")
totals.show()"""
    write(job, "job.py", JOB.format(session=".enableHiveSupport()", ending=ending))
    assert bigdebug("run", "job.py", cwd=job).returncode == 0
    rows = [row for part in job.glob("totals/part-*") for row in part.read_text().split()]
    assert sorted(rows) == ["east,-194.0", "north,17.0", "south,20.0"]
    write(job, "again", "")
    assert culprits(diagnosed(job, "--no-mutation", "job.py")) == [("sales.csv", 3)]


def test_on_a_cluster_what_is_written_is_read_back_from_scratch(job):
    ending = f'{OVERWRITE}\nspark.read.csv("totals", "zone string, total double").show()'
    write(job, "job.py", JOB.format(session="", ending=ending))
    words = "--master", "local-cluster[1,1,1024]", "--no-mutation", "--at", "11", "job.py"
    report = diagnosed(job, *words)
    assert culprits(report) == [("sales.csv", 3)]
    assert "Traced through what was written to totals." in report["notes"]
