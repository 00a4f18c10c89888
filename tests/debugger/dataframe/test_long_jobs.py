"""A job of many steps is diagnosed as a short one is, and the work for each step stays the same."""

import inspect
import sys

import pytest
from support.diagnosing import blamed
from support.sales import ADDED, debug, lines, only
from support.spark import run_body

from bigdebug.analyzer.findings import Report
from bigdebug.debugger.dataflow.opening import dataflow_of
from bigdebug.debugger.diagnosis.inquiry import Inquiry
from bigdebug.debugger.options import Options
from bigdebug.debugger.reopen import reopen
from bigdebug.runner.dataframe.catalyst.tagging import Tagger

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]

STEPS = 20


def test_a_path_has_every_step_and_each_is_tagged_a_few_times(tmp_path, monkeypatch):
    tagged, project = [], Tagger._project
    monkeypatch.setattr(Tagger, "_project", lambda *given: tagged.append(1) or project(*given))
    body = f"""
        fee = F.when(F.col("qty") > 50, F.col("price") - 99).otherwise(F.col("price"))
        rows = sales.withColumn("fee", fee)
        for _ in range({STEPS}):
            rows = rows.withColumn("id", F.col("id") + 1)
        rows.groupBy("region").agg(F.min("fee").alias("low")).collect()
    """
    finding = only(debug(tmp_path, body, "999,east,P2,60,12.5", tests=["low > 0"]), "wrong-output")
    assert (lines(finding), blamed(finding)) == ([ADDED], 'F.col("price") - 99')
    path = [each.value for each in finding.inputs[0].path]
    assert path[1:-1] == [f"id={1000 + n}" for n in range(STEPS)]
    assert len(tagged) < 6 * STEPS


def test_a_deep_plan_is_traced_and_gets_a_longer_budget(tmp_path):
    body = """
        rows = spark.createDataFrame([(1,), (2,)], "n int")
        for _ in range(99):
            rows = rows.selectExpr("n + 1 AS n")
        rows.collect()
    """
    folder, _ = run_body(tmp_path, body, linger=True)
    with reopen(folder) as run:
        assert Inquiry(run, Report()).allowance >= 100
        assert Inquiry(run, Report(), options=Options(budget=5)).allowance == 5
        dataflow, limit = dataflow_of(run, run.record.actions[-1].stage), sys.getrecursionlimit()
        assert len(dataflow.inputs()) == 2
        sys.setrecursionlimit(len(inspect.stack(0)) + 150)
        try:
            assert dataflow.replay.tagger.exact
        finally:
            sys.setrecursionlimit(limit)
