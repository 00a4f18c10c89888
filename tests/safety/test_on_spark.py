"""Spark's writes go to scratch, or stop the job. These share a JVM that Landlock does not confine,
so they show that the guard alone is enough."""

import contextlib
import io
import textwrap

import pytest
from support.commands import write
from support.folders import contents
from support.spark import PRELUDE

from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options
from bigdebug.debugger.safety import StoppedAtEffect

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]

# The shared JVM has a directory of its own, so a script names `here + path`.
START = """\
import os, shutil; from pyspark.sql import functions as F; here = os.getcwd() + "/"
spark.conf.set("spark.sql.shuffle.partitions", "1"); new = spark.range(2, numPartitions=1)
def ids(frame): return sorted(int(row[0]) for row in frame.collect())
fs = spark._jvm.org.apache.hadoop.fs; files = fs.FileSystem.get(spark._jsc.hadoopConfiguration())
"""


def sandboxed(folder, body):
    """The run of `body`, from line 7, beside folders of CSV that hold the ids 7 and 8."""
    for name in "out", "other", "lake/day=1":
        write(folder, f"{name}/part-0.csv", "7\n8\n")
        write(folder, f"{name}/_SUCCESS", "")
    write(folder, "job.py", PRELUDE + START + textwrap.dedent(body).lstrip("\n"))
    before = contents(folder)
    try:
        with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
            return launch("job.py", options=Options("spark", sandboxed=True)).record
    finally:
        assert contents(folder) == before


def assert_passes(record):
    assert (record.status, record.stopped_at) == (0, "")


def test_writers_and_readers(tmp_path):
    body = """
        new.write.mode("append").csv(here + "out")
        both = spark.read.csv(here + "out")
        new.write.format("csv").option("PATH", here + "out").mode("overwrite").save()
        assert ids(spark.read.format("csv").option("path", here + "out").load()) == [0, 1]
        assert ids(both) == [0, 1, 7, 8]
        assert ids(spark.read.csv([here + "o*/*.csv"])) == [0, 1, 7, 8]
        assert sorted(sc.textFile(here + "out").collect()) == ["0", "1"]
        new.withColumn("day", F.lit(2)).write.partitionBy("day").csv(
            here + "lake", mode="append")
        day = spark.read.option("basePath", here + "lake").csv(here + "lake/day=2")
        assert ids(day.select("day")) == [2, 2]
        assert ids(spark.read.csv(here + "lake")) == [0, 1, 7, 8]
        shutil.rmtree("other")
        new.write.parquet(here + "other")
        assert len(__import__("pandas").read_parquet("other")) == 2
        new.toPandas().to_csv("by-pandas.csv", header=False)
        assert ids(spark.sql(f"SELECT * FROM csv.`{here}by-pandas.csv`")) == [0, 1]
        new.write.mode("overwrite").json("s3a://no-such-bucket/ids")
        assert ids(spark.read.json("s3a://no-such-bucket/ids")) == [0, 1]
        sc.parallelize([(1, 2)]).saveAsSequenceFile(here + "pairs")
        assert sc.sequenceFile(here + "pairs").collect() == [(1, 2)]
        sc.setCheckpointDir(here + "checkpoints"); assert ids(new.checkpoint()) == [0, 1]
    """
    assert_passes(sandboxed(tmp_path, body))


def test_an_output_that_an_earlier_run_left_is_no_fault(tmp_path):
    record = sandboxed(
        tmp_path, 'new.write.csv(here + "out"); assert ids(spark.read.csv(here + "out")) == [0, 1]'
    )
    assert_passes(record)
    assert "out exists already" in record.notes[0]


def test_where_scratch_makes_a_difference_that_is_left_unchecked(tmp_path):
    body = """
        spark.read.csv(here + "out").write.mode("overwrite").csv(here + "out")
        cached = spark.read.csv(here + "other").cache()
        new.write.mode("append").csv(here + "other")
        cached.count()
    """
    overwritten, stale = sandboxed(tmp_path, body).unchecked
    assert "out, which it reads" in overwritten and "other after reading it" in stale


def test_tables_and_statements(tmp_path):
    body = """
        new.createOrReplaceTempView("new")
        spark.sql(f"-- use it\\nINSERT OVERWRITE DIRECTORY '{here}other' USING csv TABLE new")
        assert ids(spark.read.csv(here + "other")) == [0, 1]
        spark.sql(f"CREATE TABLE old (id LONG) USING csv LOCATION '{here}out'")
        spark.sql("WITH n AS (SELECT * FROM new) INSERT INTO old SELECT * FROM n")
        new.write.insertInto("old")
        assert ids(spark.table("old")) == [0, 0, 1, 1, 7, 8]
        spark.sql("INSERT OVERWRITE old VALUES (5)")
        assert ids(spark.read.csv(here + "out")) == [5]
        spark.sql(f"CREATE DATABASE IF NOT EXISTS mart LOCATION '{here}mart'")
        new.write.mode("overwrite").saveAsTable("mart.ids")
        new.writeTo("more").using("parquet").create()
        new.write.saveAsTable("placed", path=here + "placed")
        spark.catalog.createTable("days", here + "lake", "csv")
        spark.catalog.recoverPartitions("days")
        assert [ids(spark.table(name)) for name in ("mart.ids", "more", "placed")] == [[0, 1]] * 3
        assert ids(spark.table("days")) == [7, 8] and os.listdir("mart") == ["ids"]
        assert {t.name for t in spark.catalog.listTables()} >= {"old", "more"}
        spark.sql("CREATE VIEW v AS TABLE more"); spark.sql("DROP VIEW v")
        spark.sql("DROP VIEW new")
        spark.sql("DROP DATABASE mart CASCADE"); assert not os.path.exists("mart")
    """
    assert_passes(sandboxed(tmp_path, body))


def test_hadoops_file_system(tmp_path):
    body = """
        spark._jvm.org.apache.log4j.LogManager.getLogger("job").info("begun")
        spark._jsc.hadoopConfiguration().set("parquet.summary.metadata.level", "NONE")
        out = fs.Path(here + "out")
        assert files.exists(out) and files.delete(out, True) and not files.exists(out)
        new.write.csv(here + "out")
        (part,) = files.globStatus(fs.Path(here + "out/part-*"))
        assert part.getPath().toString().startswith(f"file:{here}out/part-")
        assert files.mkdirs(fs.Path(here + "final"))
        assert files.rename(part.getPath(), fs.Path(here + "final/ids.csv"))
        assert open("final/ids.csv").read() == "0\\n1\\n"
        assert files.rename(fs.Path(here + "other"), fs.Path(here + "final"))
        listed = files.listStatus(fs.Path(here + "final"))
        assert {each.getPath().getName() for each in listed} == {"ids.csv", "other"}
        stream = files.create(fs.Path(here + "lake/day=1/part-0.csv"))
        stream.writeBytes("9"); stream.close()
        assert ids(spark.read.csv(here + "lake")) == [9] and not os.path.exists("other")
    """
    assert_passes(sandboxed(tmp_path, body))


def test_models(tmp_path):
    body = """
        from pyspark.ml import Pipeline, PipelineModel
        from pyspark.ml.feature import Imputer, ImputerModel
        numbers = new.select(F.col("id").cast("double"))
        imputer = Imputer(inputCol="id", outputCol="filled")
        imputer.fit(numbers).write().overwrite().save(here + "out")
        assert ImputerModel.load(here + "out").surrogateDF.first().id == 0.5
        Pipeline(stages=[imputer]).fit(numbers).save(here + "pipeline")
        assert len(PipelineModel.load(here + "pipeline").stages) == 1
    """
    assert_passes(sandboxed(tmp_path, body))


def test_the_files_of_udfs(tmp_path):
    body = """
        @F.udf("long")
        def archive(id):
            shutil.move(here + ["out", "other"][id], here + f"archive-{id}")
            return id
        assert ids(new.select(archive("id"))) == [0, 1]
        assert os.listdir("archive-1") and not os.path.exists("out")
    """
    assert_passes(sandboxed(tmp_path, body))


STOPS = {
    'spark._jvm.java.io.File(here + "out/_SUCCESS").delete()': "makes a File in the JVM",
    "fs.FileUtil.fullyDelete(files, fs.Path(here))": "calls FileUtil.fullyDelete in the JVM",
    'new._jdf.write().csv(here + "raw")': "calls Dataset.write in the JVM",
    'spark._jsparkSession.sql("DROP TABLE t")': "calls SparkSession.sql in the JVM",
    'spark.sql("INSERT INTO csv.`out` VALUES (1)")': "changes the table csv.out",
    'spark.sql("DELETE FROM t")': "runs a DELETE statement",
    "new.selectExpr(\"reflect('java.lang.System', 'gc')\")": "calls java.lang.System in the JVM",
    'new.select(F.java_method(F.lit("java.lang.System"), F.lit("gc")))': "by reflection",
    'spark.readStream.format("rate").load().writeStream.start(here + "stream")': "readStream",
    'new.mergeInto("t", F.lit(True)).whenMatched().delete().merge()': "calls Spark's merge",
    'new.write.jdbc("jdbc:derby:db;create=true", "t")': "writes to jdbc",
    'spark.read.csv(here + "out").createTempView("v"); spark.sql("INSERT INTO v TABLE v")': " v,",
    "new.select(F.udf(lambda id: os.system(f'touch {here}x'))('id')).collect()": "starts a program",
    "new.foreach(lambda row: os.system(f'touch {here}x'))": "starts a program",
    "new.rdd.map(lambda row: os.system(f'touch {here}x')).count()": "starts a program",
}


def test_anything_else_stops_the_job_at_its_line(tmp_path):
    import pyspark

    stops = {k: v for k, v in STOPS.items() if "mergeInto" not in k or pyspark.__version__ >= "4"}
    lines = [f"with stopped({effect!r}): {code}" for code, effect in stops.items()]
    body = f"""
import contextlib; from bigdebug.runner.effects.guard import Blocked, current, despite
@contextlib.contextmanager
def stopped(effect):
    try:
        with despite(None): yield
        raise AssertionError(effect)
    except Blocked as blocked:
        assert effect in blocked.effect and blocked.file == __file__, blocked
{chr(10).join(lines)}
with despite(None): spark.sql("SELECT java_method('java.util.UUID', 'randomUUID')").collect()
"""
    assert_passes(sandboxed(tmp_path, body))


def test_rows_that_would_go_to_a_database_are_still_an_output(tmp_path):
    record = sandboxed(tmp_path, 'new.write.format("kafka").save(); new.count()')
    assert record.stopped_at == "job.py:7 writes to kafka"
    assert [(each.call.line, each.finished) for each in record.actions] == [(7, True)]


def test_a_udf_cannot_hide_that_it_was_stopped(tmp_path):
    body = """
        def notify(id):
            try:
                os.system("true")
            except:
                return "failed"
        new.select(F.udf(notify)("id")).collect()
    """
    with pytest.raises(StoppedAtEffect, match=r"job\.py:9 starts a program"):
        sandboxed(tmp_path, body)
