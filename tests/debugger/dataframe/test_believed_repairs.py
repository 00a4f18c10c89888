"""A repair follows from the event behind the failure, and an edit that hides it is not offered."""

import pytest
from support.sales import debug, only, repaired, said

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]


def test_a_maximum_gets_the_whole_of_its_window(tmp_path):
    body = """
        top = F.max("id").over(Window.partitionBy("region").orderBy("id"))
        marked = sales.where("id < 13 and id % 4 < 2 or id in (2, 3)").withColumn("top", top)
        marked.groupBy("region").agg(F.count_if(F.col("id") == F.col("top")).alias("n")).show()
    """
    finding = only(debug(tmp_path, body, tests=["n == 1"], repair=True), "wrong-output")
    assert "rowsBetween(Window.unboundedPreceding, Window.unboundedFollowing)" in repaired(finding)


def test_a_join_by_names_is_made_null_safe_though_both_sides_come_from_one_frame(tmp_path):
    body = """
        most = sales.groupBy("product").agg(F.max("qty").alias("most"))
        sales.join(most, ["product"]).select("id", "product", "most").collect()
    """
    report = debug(tmp_path, body, "999,east,,7,3.5", missing=["most == 7"], repair=True)
    assert 'eqNullSafe(F.col("product_right"))' in repaired(only(report, "missing-output"))


def test_a_join_on_a_condition_that_loses_a_row_is_made_left(tmp_path):
    body = 'sales.join(products, sales.product == products.product).select("id", "kind").collect()'
    report = debug(tmp_path, body, "999,east,Q7,7,3.5", missing=["id == 999"], repair=True)
    assert 'how="left"' in repaired(only(report, "missing-output"))


@pytest.mark.parametrize(
    "kept",
    [
        'sales.join(products, "product")',
        'sales.join(products, "product", "semi")',
        'sales.join(sales.where("qty = 7").select("id"), "id", "anti")',
        'sales.withColumn("due", F.lit(None).cast("int")).where("due > 0")',
    ],
    ids=["no column read", "semi", "anti", "nothing comes through"],
)
def test_a_step_that_only_filters_is_not_switched_off_to_bring_a_row_back(tmp_path, kept):
    body = f'{kept}.select("id", "qty").collect()'
    report = debug(tmp_path, body, "999,east,Q7,7,3.5", missing=["id == 999"], repair=True)
    assert not only(report, "missing-output").repairs


def test_a_crash_of_every_row_is_not_mended_by_computing_something_else_far_from_it(tmp_path):
    body = """
        limits = sales.groupBy("region").agg(F.max("product").alias("most"))
        above = F.udf(lambda qty, most: qty > most, "boolean")
        sales.join(limits, "region").select("id", above("qty", "most")).collect()
    """
    [finding, *_] = debug(tmp_path, body, repair=True).findings
    assert finding.kind == "crash"
    assert not any("F.count" in each.diff for each in finding.repairs)


def test_a_left_join_is_not_made_inner(tmp_path):
    body = 'sales.join(products, "product", "left").select("id", "kind").collect()'
    report = debug(tmp_path, body, "999,east,Q7,1,10.5", tests=["kind is not None"], repair=True)
    finding = only(report, "wrong-output")
    assert not finding.repairs and "only makes the failing rows vanish" in said(finding)
    assert not any("an edit here" in each.evidence for each in finding.operations)


def test_a_function_of_an_rdd_that_was_a_frame_gets_a_guard_for_none(tmp_path):
    body = """
        def label(row):
            return row.product.lower()
        sales.rdd.map(lambda row: (row.id, label(row))).collect()
    """
    finding = only(debug(tmp_path, body, "999,east,,7,3.5", repair=True), "crash")
    assert repaired(finding).split() == "if row.product is None: return None".split()


@pytest.mark.parametrize(
    ("body", "test", "fix"),
    [
        (
            'big = F.when(F.col("qty") > 3, 1).otherwise(0)\n'
            'sales.groupBy("region").agg(F.count(big).alias("n")).collect()',
            "n < 30",
            "F.sum(big)",
        ),
        (
            'spark.sql("SELECT id, qty FROM {s} WHERE qty > 1 AND id < 50 OR price > 15", s=sales)'
            ".collect()",
            "qty > 1",
            "qty > 1 AND (id < 50 OR price > 15)",
        ),
        (
            'few = products.where("weight < 5")\n'
            'sales.join(few, "product", "semi").select("id", "product").collect()',
            "product in ('P4', 'P5')",
            '"anti"',
        ),
        (
            'timed = sales.withColumn("at", F.timestamp_seconds(F.col("id") * 3600 + 1800))\n'
            'timed.groupBy(F.date_format("at", "yyyy-mm").alias("month")).count().collect()',
            "month == '1970-01'",
            '"yyyy-MM"',
        ),
        (
            'spark.conf.set("spark.sql.ansi.enabled", "false")\n'
            'sales.select("id", (F.col("region") + F.col("product")).alias("code")).collect()',
            "code is not None",
            'F.concat(F.col("region"), F.col("product"))',
        ),
        (
            'a, b = sales.where("id < 9").alias("a"), sales.where("id > 5").alias("b")\n'
            'both = a.join(b, F.col("a.id") == F.col("b.id"), "full")\n'
            'both.select(F.col("a.id"), F.col("b.qty")).collect()',
            "id is not None",
            'F.coalesce(F.col("a.id"), F.col("b.id")).alias("id")',
        ),
        (
            'sales.withColumn("qty", F.lit(None).cast("int")).select("id", "qty").collect()',
            "qty is not None",
            'sales.select("id", "qty")',
        ),
        (
            "def late():\n"
            '    return sales.where("id > 99").select("product", "region")\n'
            'sales.select("region", "product").union(late()).collect()',
            "product.startswith('P')",
            "unionByName(late())",
        ),
    ],
    ids=[
        *("count of zeros", "or", "semi join", "minutes for months", "text that is added"),
        *("key of a full join", "placeholder", "union with a function's result"),
    ],
)
def test_a_pitfall_gets_its_usual_fix(tmp_path, body, test, fix):
    assert fix in repaired(only(debug(tmp_path, body, tests=[test], repair=True), "wrong-output"))


def test_a_count_leaves_out_the_row_that_had_no_match(tmp_path):
    body = """
        sold = products.join(sales, "product", "left").groupBy("product")
        sold.agg(F.count("*").alias("n")).collect()
    """
    report = debug(tmp_path, body, products=["P9,a,1"], tests=["n != 1"], repair=True)
    finding = only(report, "wrong-output")
    assert finding.events[0].kind == "counted-unmatched"
    assert 'F.count(sales["id"])' in repaired(finding)


def test_milliseconds_that_are_read_as_seconds_give_a_year_that_python_lacks(tmp_path):
    body = """
        timed = sales.withColumn("at", F.timestamp_seconds("qty"))
        timed.select("id", F.year("at").alias("year")).collect()
    """
    reading = 'schema="id int, region string, product string, qty long, price double"'
    added = "999,east,P1,1704067200000,3.5"
    report = debug(tmp_path, body, added, reading=reading, tests=["year < 3000"])
    finding = only(report, "wrong-output")
    assert (finding.events[0].kind, finding.events[0].code) == (
        "far-date",
        'F.timestamp_seconds("qty")',
    )
    assert "55969-09-28 00:00:00" in [each.value for each in finding.derivation]


def test_an_explode_that_loses_the_only_rows_of_an_output_is_made_outer(tmp_path):
    body = """
        items = F.explode(F.slice(F.array("region", "product"), 1, F.col("qty") - 1))
        sales.select(items.alias("item")).groupBy("item").count().collect()
    """
    finding = only(debug(tmp_path, body, missing=["item is None"], repair=True), "missing-output")
    assert finding.operations[0].code.startswith("F.explode(")
    assert "F.explode_outer(" in repaired(finding)


def test_a_number_is_not_changed_to_any_that_switches_its_case_off(tmp_path):
    body = """
        marked = sales.withColumn("bulk", F.col("qty").isin(2, 5))
        marked.groupBy(F.col("qty").cast("string").alias("size"), "bulk").count().collect()
    """
    report = debug(tmp_path, body, tests=["not bulk or size in '45'"], repair=True)
    assert not only(report, "wrong-output").repairs


@pytest.mark.parametrize(
    ("body", "test"),
    [
        (
            'sales.select("id", F.try_to_timestamp("product").alias("shelf")).collect()',
            "shelf is not None",
        ),
        (
            'sales.groupBy("qty").agg(F.countDistinct("id").alias("n")).collect()',
            "n == 1",
        ),
        (
            'marked = sales.withColumn("large", F.when(F.col("qty") > 4, 1).otherwise(0))\n'
            'marked.select("id", "large", F.lit("no").alias("checked")).collect()',
            "large == 0 or checked == 'yes'",
        ),
    ],
    ids=["another column", "a count of the group's own key", "a premise that never holds"],
)
def test_an_edit_that_only_suits_the_test_is_no_repair(tmp_path, body, test):
    assert not only(debug(tmp_path, body, tests=[test], repair=True), "wrong-output").repairs


def test_the_other_side_of_a_join_is_no_default_if_it_changes_the_rows_that_matched(tmp_path):
    body = """
        new = sales.where("id < 12").alias("new")
        old = sales.where("id between 20 and 29").selectExpr("id - 20 as id", "price").alias("old")
        both = new.join(old, "id", "left")
        both.select("id", (F.col("old.price") * F.col("new.qty")).alias("cost")).collect()
    """
    report = debug(tmp_path, body, tests=["cost is not None"], repair=True)
    repairs = only(report, "wrong-output").repairs
    assert not [each for each in repairs if 'F.col("new.price")' in each.diff]


def test_a_running_total_over_ties_gets_a_unique_key_and_no_frame_of_rows(tmp_path):
    body = """
        so_far = F.sum("qty").over(Window.orderBy("region"))
        sales.where("id < 6").select("id", so_far.alias("n")).collect()
    """
    right = ["id,n", "2,3", "0,4", "4,9", "1,11", "5,12", "3,16"]
    finding = only(debug(tmp_path, body, expected=right, repair=True), "wrong-output")
    assert 'orderBy("region", "id")' in repaired(finding)


def test_one_of_the_rows_that_differ_is_not_kept_by_chance(tmp_path):
    body = """
        sold = sales.join(products, "product").groupBy("product")
        sold.agg(F.count("*").alias("n"), F.sum("weight").alias("weight")).collect()
    """
    right = ["product,n", *(f"P{n},20" for n in range(6))]
    report = debug(tmp_path, body, products=["P2,c,9"], expected=right, repair=True)
    finding = only(report, "wrong-output")
    assert not finding.repairs and "leaves it to chance" in said(finding)
