"""The script has the real pyspark, and what we do not model goes to real Spark and back."""

import zlib

import pytest
from support.commands import write
from support.runs import outputs, traced
from support.spark import launched, run_body

from bigdebug.analyzer.errors import Refusal
from bigdebug.debugger.pipeline import describe
from bigdebug.debugger.reopen import reopen

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]


def last_origins(folder):
    with reopen(folder) as run:
        stage = run.record.actions[-1].stage
        inputs = traced(run, stage, max(outputs(run, stage))).inputs
        return [line[1:] for line in run.inputs(stage, inputs)]


def test_the_configuration_is_kept_and_the_master_replaced(tmp_path):
    import pyspark

    before = dict(vars(pyspark.SparkContext)), dict(vars(pyspark.RDD))
    script = """
        import findspark; findspark.init("/elsewhere")
        from pyspark import RDD, SparkConf, SparkContext
        conf = SparkConf().setMaster("spark://127.0.0.1:1").set("spark.default.parallelism", 3)
        sc = SparkContext(appName="mine", conf=conf, environment={"UNIT": "mm"})
        def unit(_):
            import os, sibling
            return os.environ["UNIT"] + sibling.MARK
        rdd = sc.parallelize([1]).map(unit)
        print(sc.master, sc.appName, rdd.getNumPartitions(), isinstance(rdd, RDD), rdd.collect())
    """
    write(tmp_path, "jobs/job.py", script)
    write(tmp_path, "jobs/sibling.py", "MARK = '!'")
    folder, printed = launched(tmp_path, ["jobs/job.py"], engine="spark")
    assert printed == "local[*] mine 3 True ['mm!']\n"
    assert "spark://127.0.0.1:1, was ignored" in folder.record.notes[0]
    for owner, members in zip((pyspark.SparkContext, pyspark.RDD), before, strict=True):
        methods = {name: each for name, each in members.items() if callable(each)}
        assert methods.items() <= vars(owner).items()


def test_dataframes_mllib_and_barriers_work_with_shared_variables(tmp_path):
    body = """
        from pyspark.mllib.stat import Statistics
        from pyspark.sql.functions import udf
        spark.conf.set("spark.sql.execution.pythonUDF.arrow.enabled", "false")
        factor, calls = sc.broadcast(10), sc.accumulator(0)
        def scale(n):
            calls.add(1)
            return n * factor.value
        rdd = sc.parallelize([1, 2, 3], 2).map(lambda n: (n, scale(n)))
        frame = rdd.toDF("n long, scaled long")
        print([row[0] for row in frame.select(udf(scale, "long")("scaled")).collect()], calls.value)
        print(Statistics.colStats(rdd.map(list)).mean().tolist())
        print(rdd.barrier().mapPartitions(list).join(rdd).count())
        print(frame.rdd.map(lambda row: row.scaled).collect(), calls.value)
    """
    folder, printed = run_body(tmp_path, body, engine="auto")
    assert printed.splitlines() == ["[100, 200, 300] 6", "[2.0, 20.0]", "3", "[10, 20, 30] 18"]
    assert folder.record.notes == ["pyspark.mllib at job.py:3 needs Spark, so the job ran on it."]
    assert last_origins(folder) == [("rdd", 3, "Row(n=3, scaled=30)")]


def test_hadoop_formats_and_codecs_are_sparks_and_the_trail_stops_there(tmp_path):
    (tmp_path / "in.deflate").write_bytes(zlib.compress(b"a\nbb\n"))
    body = """
        import sys
        here = sys.argv[1]
        sc.textFile(here + "/in.deflate").map(lambda w: (w, len(w))).saveAsSequenceFile(here + "/s")
        print(sc.sequenceFile(here + "/s").values().collect())
    """
    folder, printed = run_body(tmp_path, body, tmp_path, engine="auto")
    assert printed == "[1, 2]\n"
    assert "saveAsSequenceFile at job.py:5 needs Spark" in folder.record.notes[0]
    saved = folder.record.actions[0]
    assert (saved.kind, saved.finished, saved.sizes) == ("records", True, {0: 2})
    assert last_origins(folder) == [("sequenceFile", 2, "('bb', 2)")]


def test_a_crash_under_sparks_own_operator_names_the_line_of_read_text(tmp_path):
    (tmp_path / "in.txt").write_text("1\ntwo\n")
    body = """
        import sys
        spark.read.text(sys.argv[1]).rdd.map(lambda r: [int(r.value)]).toDF("n long").collect()
    """
    folder, _ = run_body(tmp_path, body, tmp_path / "in.txt")
    [finding] = describe(folder).findings
    assert folder.record.status == 1
    assert [(each.line, each.text) for each in finding.inputs] == [(2, "two")]


def test_a_missing_input_is_refused(tmp_path):
    with pytest.raises(Refusal, match=r"job\.py:3: The input absent\.txt does not exist"):
        run_body(tmp_path, "sc.textFile('absent.txt').count()")
