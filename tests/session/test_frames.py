"""Questions about the frames of an open session, on classic Spark and over Spark Connect."""

import gc
import inspect
import json
import os
import pickle
import signal
import sys
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyspark.sql import Window
from pyspark.sql import functions as F
from support.pipelines import culprits
from support.sessions import spark  # noqa: F401 - a fixture

import bigdebug
from bigdebug.debugger.session.questions import explain_crash
from bigdebug.debugger.session.recording import recorder
from bigdebug.runner.dataframe.classes import is_connect
from bigdebug.runner.dataframe.recorder import TAG, unrecorded
from bigdebug.runner.session.crashes import crashed_in

pytestmark = pytest.mark.spark
# ruff: noqa: F811

AGGREGATES = {"sum": F.sum}  # from before the recording
BRIEFLY = {"budget": 8}


@pytest.fixture
def sales(spark, in_tmp_path):
    lines = [
        f"{n % 3},{('Oslo', 'Bergen')[n % 2]},{'AB'[n % 5 > 2]},{1 + n % 7}" for n in range(30)
    ]
    lines += ["1,Bergen,B,-900", "2,Alta,C,4"]  # lines 32 and 33
    (in_tmp_path / "sales.csv").write_text("day,city,sku,qty\n" + "\n".join(lines) + "\n")
    schema = "day int, city string, sku string, qty int"
    return spark.read.csv(str(in_tmp_path / "sales.csv"), schema, header=True)


@pytest.fixture
def prices(spark):
    return spark.createDataFrame([("A", 2.0), ("B", 3.5)], "sku string, price double")


def only_finding(answer):
    assert not answer.unchecked
    [finding] = answer.findings
    return finding


def lines_of(finding):
    return {line for source, line in culprits(finding) if source.endswith("sales.csv")}


def state_of(spark):
    views = spark.catalog.listTables("global_temp")
    found = [spark.conf.getAll, {e.name: spark.table(_qualified(e)).count() for e in views}]
    if not is_connect(spark):
        context = spark.sparkContext
        active = type(spark).getActiveSession()._jsparkSession
        found += [context._jsc.getPersistentRDDs().size(), context.getJobTags(), active]
    return found


def _qualified(view):
    return ".".join([*view.namespace, view.name])


def test_why_names_the_line_and_the_operation_and_leaves_the_session_as_it_was(
    spark, sales, prices
):
    spark.conf.set("spark.sql.shuffle.partitions", "3")
    sales.createOrReplaceTempView("sales")
    if is_connect(spark):  # whose global views a replay never defines
        prices.createOrReplaceTempView("prices")
    else:
        prices.createOrReplaceGlobalTempView("prices")
    table = "prices" if is_connect(spark) else "global_temp.prices"
    priced = spark.sql(f"SELECT * FROM sales JOIN {table} USING (sku)").cache()
    daily = priced.groupBy("day", "city").agg(F.sum(priced.qty * priced.price).alias("revenue"))
    daily.collect()
    before = state_of(spark)

    answer = bigdebug.why(daily, daily.revenue < 0, **BRIEFLY)

    finding = only_finding(answer)
    assert finding.summary.endswith("has revenue < 0") and finding.minimal
    assert lines_of(finding) == {32}
    assert "priced.qty * priced.price" in finding.operations[0].code
    assert state_of(spark) == before and priced.storageLevel.useMemory
    inputs = answer.inputs
    assert inputs.sparkSession is spark
    [culprit] = inputs.where("_role = 'culprit'").collect()
    assert (culprit._line, culprit.qty, culprit.price) == (32, -900, None)
    assert inputs.where("qty IS NOT NULL").count() == 6
    priced.unpersist()


def test_a_row_that_is_named_by_its_key_is_traced_through_its_window(sales):
    days = sales.where("city = 'Bergen'").groupBy("day").agg(F.sum("qty").alias("qty"))
    change = days.select(
        "day", (F.col("qty") - F.lag("qty").over(Window.orderBy("day"))).alias("up")
    )

    answer = bigdebug.why(change, "day = 1", column="up")

    finding = only_finding(answer)
    assert finding.exact and finding.traced == 11
    assert {row.day for row in answer.inputs.collect()} == {0, 1}
    assert finding.derivation[0].name == "up"


def test_why_not_names_the_join_that_dropped_the_row(sales, prices):
    daily = sales.join(prices, "sku").groupBy("city").agg(F.sum("qty").alias("qty"))

    finding = only_finding(bigdebug.why_not(daily, F.col("city") == "Alta", **BRIEFLY))

    assert finding.kind == "missing-output" and lines_of(finding) == {33}
    assert 'join(prices, "sku")' in finding.operations[0].code
    assert any("the key 'C' has no match" in each for each in finding.notes)


def test_audit_finds_a_join_that_matches_nothing_and_is_quiet_otherwise(sales, prices):
    lowered = prices.withColumn("sku", F.lower("sku"))

    finding = only_finding(bigdebug.audit(sales.join(lowered, "sku", "left"), **BRIEFLY))

    assert finding.kind == "hazard" and "join" in finding.operations[0].code
    assert bigdebug.audit(sales.join(prices, "sku", "left")).findings == []


def test_the_row_behind_a_crash_is_named(sales):
    from bigdebug.debugger.options import Options

    def share(qty):
        return 100 // (qty + 900)

    crashing = {
        "100 // (qty + 900)": (sales.select(F.udf(share, "int")("qty")), 32),
        'F.col("sku").cast("int")': (
            sales.where("qty = 4 AND day = 2 AND city = 'Alta'").select(F.col("sku").cast("int")),
            33,
        ),
    }
    for code, (frame, line) in crashing.items():
        with pytest.raises(Exception, match=r"ZeroDivisionError|CAST_INVALID") as raised:
            frame.collect()
        finding = only_finding(explain_crash(raised.value, Options(rerun=False, mutation=False)))
        assert (finding.count, lines_of(finding)) == (1, {line})
        assert finding.operations[0].code == code


def test_a_frame_from_before_the_recording_is_a_source(sales):
    with unrecorded():
        earlier = sales.withColumn("qty", F.col("qty") * 2)

    answer = bigdebug.why(
        earlier.groupBy("city").agg(F.min("qty").alias("least")), "least < 0", budget=4
    )

    [culprit] = only_finding(answer).inputs
    assert '"qty": -1800' in culprit.text
    assert any("before recording began" in each for each in answer.notes)


def test_a_udfs_effects_are_not_repeated(sales, in_tmp_path):
    log = str(in_tmp_path / "log")

    def noted(qty):
        with open(log, "a") as file:
            file.write("called\n")
        return qty

    answer = bigdebug.why(sales.select(F.udf(noted, "int")("qty").alias("q")), "q < 0", budget=4)

    assert not [each for each in sys.path if "bigdebug-" in each and each.endswith(".zip")]
    assert lines_of(only_finding(answer)) == {32}
    assert not os.path.exists(log)


def test_a_query_of_a_view_may_have_its_own_with_clause(spark, prices):
    prices.createOrReplaceTempView("listed")
    frame = spark.sql("WITH every AS (SELECT * FROM listed) SELECT * FROM every")
    answer = bigdebug.audit(frame)
    assert (answer.judged, answer.unchecked) == (2, [])


def test_a_query_is_followed_into_a_qualified_table(spark, tmp_path):
    rows = spark.createDataFrame([("a", 1), ("a", -7), ("b", 2)], "k string, n int")
    rows.write.saveAsTable("default.moves", path=str(tmp_path / "moves"))
    frame = spark.sql("SELECT k, sum(moves.n) AS total FROM default.moves GROUP BY k")
    finding = only_finding(bigdebug.why(frame, "total < 0", budget=20))
    spark.sql("DROP TABLE moves")
    assert [json.loads(each.text) for each in finding.inputs] == [{"k": "a", "n": -7}]
    assert not spark.catalog.tableExists("moves")  # and no view of ours is left


def test_a_query_is_followed_into_a_file(spark, tmp_path):
    rows = spark.createDataFrame([("a", 1), ("a", -7), ("b", 2)], "k string, n int")
    rows.coalesce(1).write.parquet(path := str(tmp_path / "moves"))
    frame = spark.sql(f"SELECT k, sum(n) AS total FROM parquet.`{path}` GROUP BY k")
    [row] = only_finding(bigdebug.why(frame, "total < 0", budget=20)).inputs
    assert json.loads(row.text) == {"k": "a", "n": -7} and "moves" in row.source


def test_a_dropped_view_stays_dropped(spark, prices):
    prices.createOrReplaceTempView("dropped")
    spark.sql("DROP VIEW dropped")
    assert "dropped" not in recorder()._views
    if not is_connect(spark):
        prices.createOrReplaceGlobalTempView("gone")
        frame = spark.sql("SELECT * FROM global_temp.gone")
        spark.catalog.dropGlobalTempView("gone")
        assert bigdebug.audit(frame).judged == 2
        assert not spark.catalog.tableExists("global_temp.gone")


def test_outputs_that_differ_in_their_last_digits_have_their_own_inputs(spark):
    times = spark.createDataFrame([(1700000000.1,), (1700000000.4,)], "at double")
    answer = bigdebug.why(times.select(-times.at), lambda row: row[0] < -1700000000.2, budget=2)
    assert [each.line for each in only_finding(answer).inputs] == [2]


def test_recording_leaves_functions_and_errors_as_users_know_them(spark):
    assert AGGREGATES["sum"] is F.sum and "col" in inspect.signature(F.sum).parameters
    assert TAG in vars(AGGREGATES["sum"]("qty"))
    with pytest.raises(Exception, match="DIVIDE_BY_ZERO") as raised:
        spark.range(1).selectExpr("1 / id").collect()
    assert crashed_in(raised.value) is not None
    assert pickle.dumps(vars(raised.value)["_bigdebug_crashed"])


def test_bad_questions_are_refused_by_their_cause(sales):
    for frame, condition, said in [
        (sales, "revenu < 0", "`revenu` cannot be resolved"),
        (sales, 3, "a SQL condition or a Column"),
        ([1], "qty < 0", "not a list"),
    ]:
        with pytest.raises(bigdebug.Refusal, match=said):
            bigdebug.why(frame, condition)
    with pytest.raises(bigdebug.Refusal, match="no column 'total'"):
        bigdebug.why(sales, "qty < 0", column="total")
    with pytest.raises(bigdebug.Refusal, match="of no row: KeyError"):
        explain_crash(KeyError("qty"))


def test_the_recording_holds_nothing_that_the_user_has_dropped(spark):
    def chain():
        source = spark.createDataFrame([(1,)], "n int")
        middle = source.where(F.udf(bool, "boolean")(source.n))
        middle.createOrReplaceTempView("middle")
        return [weakref.ref(source), weakref.ref(middle)], spark.sql("SELECT * FROM middle")

    gc.collect()
    held = recorder().recording.terms.held
    before = set(held)
    earlier, last = chain()
    spark.catalog.dropTempView("middle")
    gc.collect()
    assert [each() for each in earlier] == [None, None] and set(held) - before
    del last
    gc.collect()
    assert not set(held) - before


def test_an_interrupt_cancels_our_jobs_and_no_others(spark):
    def slowly(seconds):
        return spark.range(1, numPartitions=1).select(F.udf(lambda _: time.sleep(seconds))("id"))

    with ThreadPoolExecutor() as pool:
        other = pool.submit(slowly(9).collect)
        threading.Timer(6, os.kill, [os.getpid(), signal.SIGINT]).start()
        answer = bigdebug.audit(slowly(3600))
        assert len(other.result()) == 1
    assert "interrupted" in " ".join(answer.unchecked)
    assert spark.range(0, 4, 1, 2).count() == 4
    if not is_connect(spark):
        assert not spark.sparkContext.statusTracker().getActiveJobsIds()


def test_a_large_input_is_narrowed_to_its_one_bad_row(spark):
    rows = spark.range(60_000).selectExpr("id % 100 AS shop", "if(id = 777, -9000, 1) AS paid")
    answer = bigdebug.why(rows.groupBy("shop").agg(F.sum("paid").alias("total")), "total < 0")
    assert [each.line for each in only_finding(answer).inputs] == [778]


def test_the_row_that_crashes_is_found_in_a_large_input(spark):
    answer = bigdebug.audit(spark.range(60_000).selectExpr("1 / (id - 777) AS share"))
    assert [each.line for each in only_finding(answer).inputs] == [778]
