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
