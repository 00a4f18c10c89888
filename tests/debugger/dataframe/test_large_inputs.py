"""The ways of a large job give the answers of a small one. The limits are lowered to take them."""

import numpy as np
import pytest
from support.diagnosing import blamed
from support.sales import ADDED, debug, lines, only, repaired, said
from support.spark import run_body

from bigdebug.debugger.dataflow.opening import dataflow_of
from bigdebug.debugger.reopen import reopen
from bigdebug.runner.dataframe import run, sources
from bigdebug.runner.dataframe.catalyst import outputs
from bigdebug.runner.dataframe.catalyst.keys import key_columns, tags_from_keys

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark", "large")]

BULK = "999,east,P2,60,12.5"
FEES = """
    bulk = F.when(F.col("qty") > 50, F.col("price") - 20).otherwise(F.col("price"))
    fees = sales.join(products, "product").withColumn("fee", bulk)
"""
SAVED = FEES + '    fees.repartition(3, "region").write.mode("overwrite").json(here + "out")'


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(run, "SMALL", 10)
    monkeypatch.setattr(sources, "SMALL", 100)
    monkeypatch.setattr(outputs, "KEPT_OUTPUTS", 20)


def test_many_outputs_are_judged_on_the_executors(tmp_path, monkeypatch):
    monkeypatch.delattr(outputs.KeptOutputs, "_scan_here")
    report = debug(tmp_path, SAVED, BULK, tests=["(price < fee < 99) == (qty > 50)"], repair=True)
    finding = only(report, "wrong-output")
    assert (report.judged, finding.count, report.unchecked) == (121, 1, [])
    assert (lines(finding), finding.minimal, finding.exact) == ([ADDED], True, True)
    assert 'F.col("price") + 20' in repaired(finding)


def test_a_test_that_the_executors_cannot_load_is_applied_here(tmp_path):
    class OnlyHere:
        def __reduce__(self):
            return __import__, ("no_such_module",)

    here = OnlyHere()
    report = debug(tmp_path, SAVED, BULK, tests=[lambda row: here and row.fee > 0])
    assert (report.judged, lines(only(report, "wrong-output"))) == (121, [ADDED])


def test_many_outputs_are_still_compared_with_what_the_run_saved(tmp_path):
    body = """
        import uuid
        token = F.udf(lambda: uuid.uuid4().hex, "string", useArrow=False).asNondeterministic()
        sales.repartition(3).withColumn("token", token()).write.json(here + "out")
    """
    (doubt,) = debug(tmp_path, body, tests=["token != ''"]).unchecked
    assert "gave other values of token than in the run" in doubt


def test_a_missing_row_is_sought_among_many_outputs(tmp_path):
    body = 'sales.repartition(3).where(F.col("qty") < 50).write.json(here + "out")'
    finding = only(debug(tmp_path, body, BULK, missing=["id == 999"]), "missing-output")
    assert lines(finding) == [ADDED] and "qty" in blamed(finding) + said(finding)


@pytest.mark.parametrize("action", ["collect()", "write.partitionBy('region').parquet(here + 'o')"])
def test_totals_that_the_run_gave_are_not_computed_again(tmp_path, monkeypatch, action):
    monkeypatch.delattr(outputs.KeptOutputs, "__init__")
    totals = f"""
    first = F.row_number().over(Window.partitionBy("qty").orderBy("id")) == 1
    totals = F.min("fee").alias("low"), F.count_if("first")
    fees.withColumn("first", first).groupBy("region", "kind").agg(*totals).{action}
    """
    added = BULK, "998,west,P1,70,11.5"
    report = debug(tmp_path, FEES + totals, *added, sandboxed=True, tests=["low > 0"])
    finding = only(report, "wrong-output")
    assert (finding.count, finding.minimal, blamed(finding)) == (2, True, 'F.col("price") - 20')
    assert lines(finding) in ([ADDED], [("sales.csv", 43)])
    assert "products.csv" not in said(finding)


KEYED = {
    "rows.groupBy('text', 'day', 'at', 'cents', 'flag').count()": True,
    "rows.groupBy((F.col('id') % 3).alias('k')).count().toDF('j', 'n').select('n', 'j')": True,
    "rows.groupBy('text').count().where('count > 0').orderBy('text').limit(2)": True,
    "rows.agg(F.count('*'))": True,
    "rows.groupBy('text', 'flag').count().drop('flag')": False,
    "rows.groupBy('text').count().withColumn('text', F.upper('text'))": False,
    "rows.groupBy((F.col('id') / 3).alias('float')).count()": False,
    "rows.groupBy(F.unhex(F.lit('ff')).cast('string')).count()": False,
    "rows.select('text')": False,
}


@pytest.mark.parametrize(("query", "has_keys"), KEYED.items())
def test_keys_give_the_tags_that_a_replay_does(tmp_path, query, has_keys):
    body = f"""
        from pyspark.sql import functions as F
        rows = spark.range(30).selectExpr(
            "id", "nullif(concat('é', id % 4), 'é0') AS text", "id % 2 = 0 AS flag",
            "date_add(DATE'2024-10-26', int(id % 3)) AS day", "CAST(id % 2 AS DECIMAL(9, 2)) cents",
            "timestamp_seconds(1729989000 + 3600 * (id % 2)) AS at",
        )
        {query}.collect()
    """
    folder, _ = run_body(tmp_path, body, linger=True)
    with reopen(folder) as stored:
        replay = dataflow_of(stored, stored.record.actions[-1].stage).replay
        values, tags = replay.outputs
        keys = key_columns(replay)
        found = None if keys is None else tags_from_keys(replay, keys, values)
    assert (found is not None) == has_keys
    assert not has_keys or np.array_equal(found.tags, tags.tags)


def test_the_row_that_a_lag_reads_is_the_culprit(tmp_path):
    body = """
        before = F.lag("qty", default=1).over(Window.orderBy("id"))
        sales.withColumn("change", F.col("qty") - before).collect()
    """
    report = debug(tmp_path, body, "-1,east,P2,6000,12.5", tests=["change > -99"])
    assert lines(only(report, "wrong-output")) == [ADDED]
