"""In a long job, much happens behind every output. The cause has to stand out from that."""

import pytest
from support.diagnosing import blamed
from support.sales import ADDED, debug, lines, only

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


def test_the_entry_of_a_map_that_only_the_wrong_output_read_is_first(tmp_path):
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
    assert "11.5" in blamed(finding) and "1.2" not in blamed(finding)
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
    finding = only(report, "wrong-output")
    assert lines(finding) == [ADDED]
    assert any("It was not tried alone" in each for each in finding.notes)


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
