"""In a long job, much happens behind every output. The cause has to stand out from that."""

import pytest
from support.commands import write
from support.diagnosing import blamed
from support.pipelines import diagnosed, job, ran
from support.sales import ADDED, debug, lines, only

from bigdebug.analyzer.search.budget import Spent
from bigdebug.debugger.dataflow.dataframe.tagged.drops import TaggedDropSearch

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]


def test_a_null_that_a_case_passes_over_behind_every_output_is_not_the_cause(tmp_path):
    body = """
        coded = sales.withColumn("code", F.expr("nullif(qty, 1)"))
        rebated = coded.withColumn("rebate", F.when(F.col("code") > 3, 1).otherwise(0))
        paid = F.sum(F.col("price") - F.col("rebate")).alias("paid")
        totals = rebated.groupBy("region", "product").agg(paid)
        so_far = F.sum("paid").over(Window.orderBy("product"))
        totals.withColumn("so_far", so_far).collect()
    """
    wrong = ["region == 'east' and product == 'P2' and so_far > 500"]
    assert "over(" in blamed(only(debug(tmp_path, body, wrong=wrong), "wrong-output"))


def test_the_entry_of_a_map_that_only_the_wrong_output_read_is_a_suspect(tmp_path):
    body = """
        rates = F.create_map(
            F.lit("north"), F.lit(1.0), F.lit("south"), F.lit(1.2),
            F.lit("east"), F.lit(11.5),
            F.lit("west"), F.lit(0.9),
        )
        paid = F.sum(F.col("price") * rates[F.col("region")]).alias("paid")
        sales.groupBy("region").agg(paid).collect()
    """
    finding = only(debug(tmp_path, body, wrong=["region == 'east' and paid > 999"]), "wrong-output")
    assert "F.lit(11.5)" in [each.code for each in finding.operations[:3]]
    assert finding.events[0].text == "the map has 11.5 for 'east'"


@pytest.mark.parametrize(
    ("added", "result", "complaint"),
    [
        ("999,east,P9,1,10.5", 'F.count_if(F.col("product") > "P4")', "n > 0"),
        ("999,east,P2,4000,10.5", 'F.sum(F.col("qty") - F.col("price"))', "n > 1000"),
    ],
    ids=["a rare category", "a far result"],
)
def test_the_line_behind_an_odd_value_is_the_culprit(tmp_path, added, result, complaint):
    body = f'sales.groupBy("region").agg({result}.alias("n")).collect()'
    report = debug(tmp_path, body, added, wrong=[f"region == 'east' and {complaint}"])
    assert lines(only(report, "wrong-output")) == [ADDED]


def test_a_filter_that_picks_a_slice_for_every_output_comes_after_the_join(tmp_path):
    body = """
        sales.createOrReplaceTempView("sales")
        spark.sql('''
            WITH every AS (SELECT region, count(*) AS sold FROM sales GROUP BY region),
            large AS (SELECT region, count(*) AS large FROM sales WHERE qty > 4 GROUP BY region)
            SELECT e.region, sold, large FROM every e JOIN large l ON l.region = e.region
        ''').collect()
    """
    added = ["998,centre,P1,1,3.5", "999,centre,P1,2,3.5"]
    finding = only(debug(tmp_path, body, *added, missing=["region == 'centre'"]), "missing-output")
    assert blamed(finding) == "l.region = e.region"
    assert "qty > 4" in [each.code for each in finding.operations]


def test_the_row_that_is_explained_is_the_missing_one_and_not_one_in_its_window(tmp_path):
    body = """
        known = sales.join(products, "product").select("id", "product", "qty", "kind")
        known.withColumn("so_far", F.sum("qty").over(Window.orderBy("id"))).collect()
    """
    added = ["998,east,Q7,1,3.5", "999,east,Z8,1,3.5"]
    finding = only(debug(tmp_path, body, *added, missing=["id == 999"]), "missing-output")
    assert any("the key 'Z8' has no match" in each for each in finding.notes)


def test_a_setting_of_an_earlier_job_is_named_though_another_job_used_other_settings(tmp_path):
    write(tmp_path, "conf.json", '{\n"least": 3,\n"rates": {\n"a": 1.5,\n"b": 250.0\n}\n}\n')
    start = 'import json; conf = json.load(open(here + "conf.json"))\n'
    rows = "spark.createDataFrame([('a', 4), ('b', 5)], 'k string, n int')"
    rates = 'F.create_map(*(F.lit(e) for pair in conf["rates"].items() for e in pair))'
    paid = f'{rows}.select("k", (F.col("n") * {rates}[F.col("k")]).alias("paid"))'
    job(tmp_path, "one.py", f'{start}{paid}.write.parquet(here + "paid")')
    kept = f'{rows}.where(F.col("n") > conf["least"])'
    job(tmp_path, "two.py", f'{start}{kept}.write.parquet(here + "kept")')
    body = 'paid, kept = (spark.read.parquet(here + e) for e in ("paid", "kept"))\n'
    job(tmp_path, "three.py", f'{body}paid.join(kept, "k").collect()')
    *_, run = (ran(tmp_path, each) for each in ("one.py", "two.py", "three.py"))
    [finding] = diagnosed(run, "paid < 100").findings
    assert ("conf.json", 5) in [(each.file, each.line) for each in finding.operations]


def test_the_drop_that_was_found_is_kept_when_time_runs_out(tmp_path, monkeypatch):
    opening = TaggedDropSearch._open

    def only_once(search, gates, make=None):
        if search.trials:
            raise Spent
        return opening(search, gates, make)

    monkeypatch.setattr(TaggedDropSearch, "_open", only_once)
    body = 'sales.where("price > 0").join(products, "product").select("id", "kind").collect()'
    report = debug(tmp_path, body, "999,east,Q7,1,3.5", missing=["id == 999"])
    finding = only(report, "missing-output")
    assert lines(finding) == [ADDED] and blamed(finding).startswith("join(")
    assert any("Earlier filters and joins were not tried" in each for each in finding.notes)


@pytest.mark.parametrize("part", ["F.spark_partition_id()", 'F.expr("SPARK_PARTITION_ID()")'])
def test_a_missing_row_is_sought_in_the_partitions_that_the_run_had(tmp_path, part):
    body = f'spark.range(0, 8, 1, 4).withColumn("part", {part}).where("id < 7").collect()'
    finding = only(debug(tmp_path, body, missing=["id == 7 and part == 3"]), "missing-output")
    assert "id < 7" in blamed(finding)


def test_a_spike_is_the_culprit_of_the_difference_that_the_last_row_takes_from_it(tmp_path):
    rows = [(m, day, 1000 * (m + 1) + 17 * day) for m in range(5) for day in range(12)]
    lines = [f"M{m},{day},{n * 10 if (m, day) == (3, 10) else n}\n" for m, day, n in rows]
    write(tmp_path, "meters.csv", "".join(lines))
    body = """
        from pyspark.sql import Window
        meters = spark.read.csv(here + "meters.csv", "meter string, day int, reading int")
        before = F.lag("reading").over(Window.partitionBy("meter").orderBy("day"))
        meters.withColumn("used", F.col("reading") - before).dropna().collect()
    """
    job(tmp_path, "job.py", body)
    [finding] = diagnosed(ran(tmp_path, "job.py", linger=True), "used >= 0").findings
    assert {(e.line, e.role) for e in finding.inputs} == {(47, "culprit"), (48, "witness")}
    assert finding.blame == "data"
    # Among those two rows alone the first has no row before it, as it had in the run.
    assert not [text for each in finding.operations for text in each.values if "null" in text]


def test_a_total_that_is_only_named_does_not_make_its_sum_the_cause(tmp_path):
    body = 'sales.groupBy("region").agg(F.sum("price").alias("paid")).collect()'
    finding = only(debug(tmp_path, body, wrong=["region == 'east'"]), "wrong-output")
    assert "sum" in finding.operations[0].code and not finding.is_certain


@pytest.mark.parametrize(("column", "is_fanned_out"), [("total", True), ("fee", False)])
def test_a_total_over_rows_that_a_join_seldom_repeats_leads_to_it(tmp_path, column, is_fanned_out):
    body = """
        orders = spark.range(60).selectExpr("id", "id % 3 AS month", "10 + id AS total")
        twice = spark.range(0, 60, 10).withColumn("method", F.lit("voucher"))
        payments = spark.range(60).withColumn("method", F.lit("card")).union(twice)
        fees = spark.createDataFrame([("card", 2), ("voucher", 1)], "method string, fee int")
        paid = orders.join(payments, "id")
        charged = paid.join(fees, "method")
        charged.groupBy("month").agg(F.sum("COLUMN").alias("n")).collect()
    """
    job(tmp_path, "job.py", body.replace("COLUMN", column))
    [finding] = diagnosed(ran(tmp_path, "job.py", linger=True), "n < 0").findings
    places = [each.line for each in finding.events if each.kind == "counted-again"]
    assert places == [6] * is_fanned_out
    assert (finding.operations[0].line == 6) == is_fanned_out


def test_a_join_is_not_said_to_repeat_a_row_that_a_later_step_repeats(tmp_path):
    body = """
        orders = spark.range(60).selectExpr("id", "id % 3 AS month", "10 + id AS total")
        named = orders.join(spark.range(60).withColumn("name", F.lit("a")), "id")
        named.crossJoin(spark.range(2)).groupBy("month").agg(F.sum("total").alias("n")).collect()
    """
    job(tmp_path, "job.py", body)
    [finding] = diagnosed(ran(tmp_path, "job.py", linger=True), "n < 0").findings
    assert not [each for each in finding.events if each.kind == "counted-again"]
