import pytest
from support.diagnosing import blamed
from support.examining import checked
from support.sales import debug, only, repaired

from bigdebug.debugger.repair import phase as repairing

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]

RANDOM = """
    import random
    halves = sales.withColumn("half", F.udf(lambda _: random.randrange(2), "int")("id")){}
    print(halves.where("half = 0").count(), halves.where("half = 1").count())
"""


def test_a_udf_returns_another_type_than_it_declares(tmp_path):
    body = """
        @F.udf("int")
        def half(qty):
            return qty / 2
        sales.agg(F.sum(half("qty"))).show()
    """
    finding = only(debug(tmp_path, body, verify=True), "hazard")
    assert "declared int returns the float 0.5" in finding.summary
    assert blamed(finding) == "qty / 2"
    assert (repaired(finding), finding.repairs[0].verified) == ('@F.udf("double")', True)


def test_a_non_deterministic_udf_is_computed_for_two_actions(tmp_path):
    finding = only(debug(tmp_path, RANDOM.format("")), "hazard")
    assert blamed(finding) == "random.randrange(2)"


def test_a_cached_non_deterministic_udf_is_no_hazard(tmp_path):
    assert not debug(tmp_path, RANDOM.format(".cache()")).findings


def test_numbers_are_ordered_as_strings(tmp_path):
    body = 'sales.groupBy("region").agg(F.max("price")).show()'
    finding = only(debug(tmp_path, body, "999,east,P2,1,9.98", reading=""), "hazard")
    assert "'9.98' ranks above '16.5' in price" in finding.summary
    assert blamed(finding) == 'F.max("price")'


def test_each_ordering_of_strings_gets_a_cast_in_its_own_language(tmp_path, monkeypatch):
    body = """
        sales.createOrReplaceTempView("sales")
        spark.sql('''SELECT id, price AS cost, length(qty) AS n FROM sales WHERE price > '10.0'
            ORDER BY n, cost DESC''').collect()
        sales.select(F.rank().over(Window.partitionBy("region").orderBy("price"))).collect()
    """
    suggested = []
    monkeypatch.setattr(repairing, "repair", lambda inquiry: suggested.extend(inquiry.suggestions))
    report = debug(tmp_path, body, "999,east,P2,1,9.98", reading="", repair=True)
    assert all(each.inputs for each in checked(report).findings)
    assert {blamed(each.finding): each.edits[0][0].after for each in suggested} == {
        '"price"': 'F.col("price").cast("double")',
        "price > '10.0'": "CAST(price AS DOUBLE)",
        "cost DESC": "CAST(cost AS DOUBLE)",
    }


def test_a_correct_job_has_no_finding(tmp_path):
    body = """
        sales.orderBy("id").show(3)
        length = F.udf(len)  # a number as a string loses nothing
        sold = sales.join(products, "product", "left").withColumn("n", length("region"))
        sold.groupBy("kind").agg(F.max("product"), F.max("id"), F.count("n")).show()
    """
    assert not checked(debug(tmp_path, body, reading="")).findings
