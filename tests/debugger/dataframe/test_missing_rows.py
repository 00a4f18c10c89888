import pytest
from support.diagnosing import blamed
from support.sales import ADDED, REGIONS, debug, lines, only, repaired, said

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]

CENTRE = ["region == 'centre'"]


def test_a_null_condition_is_told_from_a_false_one(tmp_path):
    body = """
        kept = sales.filter((F.col("qty") > 0) & (F.col("product") != "P1"))
        kept.groupBy("region").count().show()
    """
    report = debug(tmp_path, body, "999,centre,,1,3.5", missing=CENTRE, repair=True)
    finding = only(report, "missing-output")
    assert (lines(finding), blamed(finding)) == ([ADDED], 'F.col("product") != "P1"')
    assert "null, not false, because of a null in product" in said(finding)
    assert "eqNullSafe" in repaired(finding)


def test_a_false_condition_in_sql_and_then_a_join(tmp_path):
    body = """
        sales.createOrReplaceTempView("sales")
        sold = spark.sql("SELECT * FROM sales WHERE price > 0 AND qty > 1")
        sold.join(products, "product").groupBy("region").count().show()
    """
    finding = only(debug(tmp_path, body, "999,centre,P9,1,3.5", missing=CENTRE), "missing-output")
    assert (lines(finding), blamed(finding)) == ([ADDED], "qty > 1")
    assert "The condition was false." in finding.notes
    assert "and join at job.py:9" in said(finding)


def test_a_join_names_the_nearest_key(tmp_path):
    body = 'sales.join(products, sales.product == products.product).select("region").show()'
    report = debug(tmp_path, body, "999,centre,P2 ,1,3.5", missing=CENTRE, repair=True)
    finding = only(report, "missing-output")
    assert (lines(finding), lines(finding, "witness")) == ([ADDED], [("products.csv", 3)])
    assert "'P2', which differs only by white space" in said(finding)
    assert "F.trim(sales.product)" in repaired(finding)


def test_an_absent_row_of_ground_truth_had_a_null_key(tmp_path):
    body = 'sales.join(products, "product").groupBy("region").count().show()'
    expected = [*(f"{each},30" for each in REGIONS), "centre,1"]
    finding = only(debug(tmp_path, body, "999,centre,,1,3.5", expected=expected), "missing-output")
    assert lines(finding) == [ADDED]
    assert "a null key equals nothing" in said(finding)


@pytest.mark.parametrize(
    ("body", "call"),
    [
        ('sales.orderBy(F.desc("price")).limit(3).show()', "limit"),
        ('sales.select("region", F.explode(F.split("product", "/"))).show()', "select"),
        ("sales.dropna().rdd.map(lambda row: row.asDict()).collect()", "dropna"),
    ],
)
def test_other_steps_that_lose_rows(tmp_path, body, call):
    finding = only(debug(tmp_path, body, "999,centre,,1,3.5", missing=CENTRE), "missing-output")
    assert lines(finding) == [ADDED]
    assert f"{call} at job.py:7" in finding.summary


def test_no_line_is_named_for_a_row_that_no_input_could_make(tmp_path):
    report = debug(tmp_path, 'sales.where("qty > 1").show()', missing=CENTRE)
    finding = only(report, "missing-output")
    assert not finding.inputs
    assert "no input was found" in finding.summary


def test_an_empty_result_is_a_fault_if_a_value_all_but_matched(tmp_path):
    body = """sales.where("region = 'North'").groupBy("product").count().show()"""
    finding = only(debug(tmp_path, body, repair=False), "missing-output")
    assert "the count reached zero at where at job.py:7" in finding.summary
    assert "'north' is compared with 'North', which differs only in case" in said(finding)


def test_any_other_empty_result_is_a_note(tmp_path):
    report = debug(tmp_path, 'sales.where("qty > 99").groupBy("product").count().show()')
    assert not report.findings
    assert any("the count reached zero at where" in each for each in report.notes)


@pytest.mark.parametrize(
    ("body", "code", "evidence"),
    [
        (
            'spark.sql("SELECT region, sum(qty) AS n FROM sales GROUP BY region '
            "HAVING region > 'a' AND n BETWEEN 2 AND 999\").show()",
            "n BETWEEN 2 AND 999",
            "The condition was false.",
        ),
        (
            'spark.sql("SELECT * FROM sales WHERE qty > 0 AND id IN (SELECT 1)").show()',
            "id IN (SELECT 1)",
            "The condition was not true.",
        ),
        ("sales.dropna().show()", "dropna()", "with a null in product"),
        (
            "sales.rdd.filter(lambda row: row.product).map(lambda row: row.asDict()).collect()",
            "row.product",
            "With filter dropping nothing",
        ),
        (
            "lines = spark.sparkContext.textFile(here + 'sales.csv').map(lambda e: e.split(','))\n"
            "kept = lines.filter(lambda f: f[2] != '').map(lambda f: (f[0], f[1]))\n"
            "kept.toDF('id string, region string').groupBy('region').count().show()",
            "f[2] != ''",
            "With filter dropping nothing",
        ),
    ],
    ids=["having", "subquery", "dropna", "rdd-after-frame", "rdd-before-frame"],
)
def test_the_part_that_decided_is_named(tmp_path, body, code, evidence):
    body = f'sales.createOrReplaceTempView("sales")\n{body}'
    finding = only(debug(tmp_path, body, "999,centre,,1,3.5", missing=CENTRE), "missing-output")
    assert (lines(finding), blamed(finding)) == ([ADDED], code)
    assert evidence in said(finding)


@pytest.mark.parametrize(
    ("query", "written"),
    [
        ("sales WHERE product IN ('P1', 'P9')", "IN ('P1', 'p9')"),
        ("sales s JOIN products p ON s.product = p.product", "lower(s.product) = lower(p.product)"),
    ],
)
def test_a_near_miss_in_sql_is_repaired(tmp_path, query, written):
    body = f"""
        sales.createOrReplaceTempView("sales"); products.createOrReplaceTempView("products")
        spark.sql("SELECT region FROM {query}").show()
    """
    more = {"products": ["P9,z,1"], "missing": CENTRE, "repair": True}
    report = debug(tmp_path, body, "999,centre,p9,1,3.5", **more)
    assert written in repaired(only(report, "missing-output"))
