"""The lifted plan beside what Spark itself says."""

import pytest
from support.frames import frame_run

from bigdebug.analyzer.logical.lineage import bearing_on
from bigdebug.analyzer.logical.nodes import Unknown
from bigdebug.debugger.dataflow.dataframe.session import frames_of
from bigdebug.debugger.dataflow.recorded import recording_of
from bigdebug.debugger.reopen import reopen
from bigdebug.runner.dataframe.selecting import selectable, selected

pytestmark = pytest.mark.spark

BODY = """
    rows = sc.parallelize([(1, "a", 2), (2, "a", 0), (3, None, 5)]).toDF(["id", "k", "n"])
    kinds = spark.createDataFrame([("a", (7, 8))], "k string, s struct<p: int, q: int>")
    joined = rows.na.drop(subset=["k"]).alias("r").join(kinds, "k", "left").hint("merge")
    wide = joined.select("r.id", "k", "n", "s.*").withColumnRenamed("p", "P2").drop("q")
    ranked = wide.withColumn("at", F.row_number().over(Window.partitionBy("k").orderBy("id")))
    ranked.unionByName(wide, allowMissingColumns=True).distinct().createOrReplaceTempView("v")
    spark.sql("CREATE TEMP VIEW w AS SELECT k, id, P2 / n AS ratio, n + 1 AS m FROM v WHERE at > 0")
    totals = spark.sql("SELECT k, sum(m) AS t FROM {w} GROUP BY 1 HAVING t > 1", w=spark.table("w"))
    totals.groupBy("k").agg(F.max(F.col("t") * 2), F.count("*")).orderBy("k").collect()
"""


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    with (
        frame_run(tmp_path_factory.mktemp("job"), BODY) as (run, _),
        reopen(run._opened.folder) as stored,
    ):
        yield frames_of(stored, recording_of(stored).actions[stored.record.actions[-1].stage])


@pytest.fixture(scope="module")
def plan(frames):
    return frames.plan(frames.recording.term_of(frames.record.actions[-1].step))


def test_every_step_has_the_columns_that_spark_gives_it(plan):
    nodes = list(plan.walk())
    assert not [each.call.method for each in nodes if type(each) is Unknown]
    assert [(each.call.method, type(each).__name__) for each in nodes[:3]] == [
        ("parallelize", "Scan"),
        ("toDF", "Scan"),
        ("dropna", "Filter"),
    ]
    assert [each.type.name for each in plan.schema] == ["string", "long", "long"]
    assert "ratio" not in {each.name for each in bearing_on(plan).fields}


def test_spark_gives_the_value_of_each_part(frames, plan):
    found = {}
    for node in plan.walk():
        for grain in "row", "group":
            if parts := selectable(node, grain):
                rows = selected(frames.whole.rebuilder, node, grain, parts).collect()
                for at, part in enumerate(parts, -len(parts)):
                    text = (
                        part.location.fragment.text
                        if part.location.fragment
                        else part.location.call.method
                    )
                    found[text] = sorted((row[at] for row in rows), key=str)
    assert found["P2 / n"] == [3.5, None]  # which raises in one row
    assert (found["sum(m)"], found["t > 1"]) == ([4], [True])
    assert (found["over"], found["__mul__"], found["max"]) == ([1, 2], [8], [8])
