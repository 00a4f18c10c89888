"""A job that fails its own check, or lacks a column, is diagnosed with no oracle."""

import ast

import pytest
from support.commands import write
from support.pipelines import diagnosed, first_place, job, ran

from bigdebug.analyzer.assertions import assertion_at

RIDES = "zone,fare,tip\n" + "".join(f"z{n % 4},{10 + n},{n % 3}\n" for n in range(12)) + "z9,5,\n"
PAID = """
    rides = spark.read.csv(here + "rides.csv", header=True, inferSchema=True)
    paid = rides.withColumn("paid", F.col("fare") + F.col("tip"))
"""


@pytest.mark.parametrize(
    "code, forbidden",
    [
        ("assert bad.count() == 0", ["bad"]),
        ("assert 0 == len(bad.collect()), 'no'", ["bad"]),
        ("assert bad.isEmpty() and not odd.head(1)", ["bad", "odd"]),
        ("n = bad.count()\nif n:\n    raise ValueError(n)", ["bad"]),
        ("if (n := bad.count()) > 3:\n    sys.exit(1)", ["bad"]),
        ("n = bad.count()\nshare = n / rows.count()\nif share >= 0.01:\n    fail()", ["bad"]),
        ("if bad.isEmpty():\n    pass\nelse:\n    raise ValueError", ["bad"]),
        ("assert rows.count() > 0", []),
        ("assert not rows.isEmpty()", []),
        ("if rows.count() == 0:\n    raise ValueError", []),
        ("assert rows.count() == others.count()", []),
        ("n = bad.count()\nn = 5\nassert n == 0", []),
    ],
)
def test_only_a_check_that_wants_fewer_rows_forbids_them(code, forbidden):
    found = assertion_at(ast.parse(code), code.count("\n") + 1)
    assert [each.value.id for each in (found.calls if found else [])] == forbidden


def failed(folder, body, **settings):
    write(folder, "rides.csv", RIDES)
    job(folder, "job.py", PAID + body.lstrip("\n"))
    return diagnosed(ran(folder, "job.py", linger=True), **settings)


@pytest.mark.spark
def test_the_rows_of_a_failed_assert_are_diagnosed_and_the_repair_gets_past_it(tmp_path, on_spark):
    body = """
    def expect_none(rows):
        assert rows.limit(1).count() == 0
    expect_none(paid.where("fare < 0"))
    expect_none(paid.where(F.col("paid").isNull() | (F.col("paid") < 0)).select("zone"))
    expect_none(paid.where("zone IS NULL"))
    """
    report = failed(tmp_path, body, mutation=True)
    wrong, crash = report.findings
    assert (wrong.count, report.judged, first_place(wrong)) == (1, 13, ("job.py", 3))
    assert wrong.repairs[0].verified and crash.cause == "AssertionError"
    assert "These rows failed the job's own check at job.py:5." in report.notes


@pytest.mark.spark
@pytest.mark.parametrize(
    "body",
    [
        """
    zones = spark.range(4).select(F.concat(F.lit("z"), "id").alias("zone"))
    if not paid.join(zones, "zone", "left_anti").isEmpty():
        sys.exit(3)
    """,
        """
    from pyspark.testing import assertDataFrameEqual
    right = rides.withColumn("paid", F.expr("fare + coalesce(tip, 0)"))
    assertDataFrameEqual(paid, right)
    """,
    ],
    ids=["an anti join and an exit", "assertDataFrameEqual"],
)
def test_other_checks_lead_to_the_line(tmp_path, on_spark, body):
    wrong = failed(tmp_path, body).findings[0]
    assert wrong.kind == "wrong-output" and wrong.count == 1
    assert [each.line for each in wrong.inputs if each.source.endswith(".csv")] == [14]
    assert not (wrong.blame == "code" and "left_anti" in body)


@pytest.mark.spark
def test_a_column_that_is_gone_leads_to_the_step_or_the_source(tmp_path, on_spark):
    body = """
    paid = paid.withColumnRenamed("tip", "gratuity")
    paid.where("fare > 0").write.parquet(here + "paid")
    """
    failed(tmp_path, body)

    def lost(code):
        job(tmp_path, "next.py", f"paid = spark.read.parquet(here + 'paid')\n{code}")
        [finding] = diagnosed(ran(tmp_path, "next.py", linger=True)).findings
        return *first_place(finding), finding.operations[0].evidence.rpartition(" ")[2]

    assert lost("paid.groupBy('zone').agg(F.sum('tip'))") == ("job.py", 4, "`gratuity`")
    assert lost("paid.drop('fare').fare")[:2] == ("next.py", 3)
    query = "paid.createOrReplaceTempView('p'); spark.sql('SELECT p.fares FROM p')"
    assert lost(query) == ("job.py", 2, "`fare`")
