"""Spark runs every shape of stage as the embedded engine does, and reports each task once."""

import random

import pytest
from support.runs import outputs, texts, traced
from support.spark import run_body

from bigdebug.debugger.pipeline import describe
from bigdebug.debugger.reopen import reopen
from bigdebug.runner.engines.spark import frames

SHAPES = """
    left = sc.parallelize([(n % 5, n) for n in range(20)], 3)
    right = sc.parallelize([(n, -n) for n in range(4)], 2).cache()
    lines = sc.textFile("job.py", 2).map(lambda line: (len(line) % 5, line[:3]))
    summed = left.reduceByKey(add, 2).cache()
    print(left.join(right).glom().collect())
    print(summed.join(right.partitionBy(2)).glom().collect())
    print(sc.union([summed, lines, sc.emptyRDD(), right, summed]).glom().collect())
    print(left.groupByKey(4).mapValues(list).coalesce(2).glom().collect())
    print(right.cartesian(summed).collect(), right.zip(right.keys()).collect())
    print(sc.parallelize([], 2).groupBy(str).collect(), sc.emptyRDD().groupBy(str, 2).count())
    print(left.sortBy(lambda pair: -pair[1]).take(3), summed.lookup(1), summed.unpersist().count())
    print(list(summed.toLocalIterator()))
"""


def test_blocks_are_read_in_the_senders_order_however_they_arrive(monkeypatch):
    monkeypatch.setattr(frames, "HELD", 10)
    labels = [frames.Label(7, 1, sender, number) for sender in range(3) for number in range(4)]
    arriving = [frames.framed(label, repr(label).encode()) for label in labels]
    arriving += [b"", frames.framed(frames.Label(7, 1, 0, frames.REPORT), b"report")]
    arriving += frames.numbered(8, 1, [b"of another stage"])
    random.Random(0).shuffle(arriving)
    held = frames.Sorted(arriving)
    assert list(held.blocks(7, 1)) == [repr(label).encode() for label in labels]
    held.close()


@pytest.mark.spark
def test_joins_unions_and_regroupings_equal_the_embedded_engines(tmp_path, on_spark):
    _, expected = run_body(tmp_path, SHAPES, engine="local")
    assert len(expected.splitlines()) == 8
    assert run_body(tmp_path, SHAPES, reuse=False)[1] == expected


@pytest.mark.spark
def test_an_earlier_runs_shuffle_is_reused(tmp_path, on_spark):
    body = "print(sc.range(9, numSlices=2).keyBy(lambda n: n % 2).groupByKey(2).{}.collect())"
    run_body(tmp_path, body.format("mapValues(len)"), engine="local")
    folder, printed = run_body(tmp_path, body.format("mapValues(list)"))
    assert printed == "[(0, [0, 2, 4, 6, 8]), (1, [1, 3, 5, 7])]\n"
    assert [decision.tasks for decision in folder.record.reuse] == [2]


@pytest.mark.spark
def test_a_long_chain_of_cached_steps_is_cut_before_java_overflows(tmp_path, on_spark):
    body = """
        import re
        rdd = sc.parallelize([0], 1)
        for _ in range(30):
            rdd = rdd.map(lambda n: n + 1).cache()
            rdd.collect()
        narrow = rdd._jrdd.toDebugString().partition("+-")[0]
        print(rdd.collect(), narrow.count("PythonRDD[") < 10)
    """
    assert run_body(tmp_path, body)[1] == "[30] True\n"


@pytest.mark.spark
def test_retried_tasks_count_once(tmp_path, on_spark):
    body = """
        from pyspark import SparkContext, TaskContext
        spark.stop()
        sc = SparkContext("local[2,3]")
        seen = sc.accumulator(0)
        def flaky(n):
            seen.add(1)
            if n == 7 and not TaskContext.get().attemptNumber():
                raise OSError("this time only")
            return n % 2, n
        print(sc.parallelize(range(10), 2).map(flaky).reduceByKey(add).collect(), seen.value)
    """
    folder, printed = run_body(tmp_path, body)
    assert printed == "[(0, 20), (1, 25)] 10\n"
    assert not folder.record.crashes
    assert folder.record.steps[0].counts == {0: 5, 1: 5}


def test_a_crash_behind_a_cache_stops_the_job_and_names_its_line(engine, tmp_path):
    (tmp_path / "in.txt").write_text("1\n2\nthree\n4\n")
    body = """
        from py4j.protocol import Py4JJavaError
        numbers = sc.textFile("in.txt").map(str.strip).cache().map(lambda x: (0, int(x)))
        try:
            print(numbers.reduceByKey(add).collect())
        except Py4JJavaError as error:
            print(error)
            raise
    """
    folder, printed = run_body(tmp_path, body, engine=engine)
    assert folder.record.status == 1
    assert printed.startswith("ValueError: invalid literal")
    [finding] = describe(folder).findings
    assert [(each.source, each.line, each.text) for each in finding.inputs] == [
        ("in.txt", 3, "three")
    ]


def test_a_later_replay_has_broadcasts_given_records_and_added_files(engine, tmp_path):
    (tmp_path / "unit.txt").write_text("mm")
    body = """
        from pathlib import Path
        from pyspark import Row, SparkFiles, TaskContext
        sc.addFile(str(Path("unit.txt").absolute()))
        inner = sc.broadcast(10)
        outer = sc.broadcast({"factor": inner})
        def convert(n):
            unit = Path(SparkFiles.get("unit.txt")).read_text()
            part = TaskContext.get().partitionId()
            return Row(size=f"{n * outer.value['factor'].value}{unit}", part=part)
        sc.parallelize([1, 2], 2).map(convert).foreach(id)
        outer.destroy()
        spark.stop()
    """
    folder, _ = run_body(tmp_path, body, engine=engine)
    with reopen(folder) as run:
        stage = run.record.actions[-1].stage
        found = outputs(run, stage)
        assert [tuple(row) for row in found.values()] == [("10mm", 0), ("20mm", 1)]
        inputs = traced(run, stage, max(found)).inputs
        assert texts(run, stage, inputs) == ["2"]
        assert [row.size for row in run.replay(stage, inputs).outputs.values()] == ["20mm"]
