import pytest
from support.diagnosing import blamed
from support.sales import ADDED, REGIONS, debug, lines, only, repaired, said

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]


def test_a_when_branch_is_ranked_repaired_and_verified_without_writing(tmp_path):
    body = """
        bulk = F.when(F.col("qty") > 50, F.col("price") - 20).otherwise(F.col("price"))
        sales.withColumn("fee", bulk).write.mode("append").json(here + "out")
    """
    surcharged = ["(price < fee < 99) == (qty > 50)"]  # `fee > 0` would let other edits pass too
    report = debug(tmp_path, body, "999,east,P2,60,12.5", tests=surcharged, verify=True)
    finding = only(report, "wrong-output")
    assert (lines(finding), finding.minimal, finding.exact) == ([ADDED], True, True)
    assert blamed(finding) == 'F.col("price") - 20'
    assert finding.operations[0].values[0] == "12.5 - 20 = -7.5"
    assert 'F.col("price") + 20' in repaired(finding)
    assert finding.repairs[0].verified
    saved = "".join(path.read_text() for path in (tmp_path / "out").glob("part-*"))
    assert len(saved.splitlines()) == 121


def test_a_case_in_sql_is_ranked_by_spectra_alone(tmp_path):
    body = """
        sales.createOrReplaceTempView("sales")
        products.createOrReplaceTempView("products")
        spark.sql('''
            WITH sold AS (SELECT * FROM sales JOIN products USING (product))
            SELECT kind, MIN(CASE WHEN weight > 5 THEN price - 24 ELSE price + 1 END) AS low
            FROM sold GROUP BY kind ORDER BY low LIMIT 3
        ''').show()
    """
    finding = only(debug(tmp_path, body, tests=["low > 0"]), "wrong-output")
    assert (blamed(finding), len(finding.inputs), finding.minimal) == ("price - 24", 2, True)
    assert "price + 1" not in [each.code for each in finding.operations[:3]]


def test_a_column_that_the_test_does_not_read_is_not_suspected(tmp_path):
    body = """
        def priced(frame):
            return frame.selectExpr("region", "qty * price AS gross", "qty - price AS net")
        sales.transform(priced).withColumn("twice", F.col("gross") * 2).cache().show()
    """
    finding = only(debug(tmp_path, body, tests=["net > 0"]), "wrong-output")
    assert [each.code for each in finding.operations] == ["qty - price"]


def test_a_udf_is_repaired(tmp_path):
    body = """
        @F.udf("int")
        def crates(qty):
            if qty > 50:
                return 50 - qty
            return qty
        sales.groupBy("region").agg(F.min(crates("qty")).alias("n")).collect()
    """
    report = debug(tmp_path, body, "999,east,P2,52,12.5", tests=["0 < n < 9"], repair=True)
    finding = only(report, "wrong-output")
    assert (lines(finding), blamed(finding)) == ([ADDED], "50 - qty")
    assert repaired(finding).strip() == "return qty - 50"


@pytest.mark.parametrize(
    ("price", "tests", "condition"),
    [("NaN", [], "NOT isnan(price)"), ("-9999", ["P2 >= 0"], "price >= 0")],
)
def test_a_bad_value_in_an_aggregate(tmp_path, price, tests, condition):
    body = """
        means = sales.groupBy("region").pivot("product").avg("price")
        means.withColumn("P2", F.coalesce("P2", F.lit(0))).show()
    """
    report = debug(tmp_path, body, f"0,east,P2,1,{price}", tests=tests, repair=True)
    finding = only(report, "wrong-output")
    assert (lines(finding), finding.blame) == ([ADDED], "data")
    assert f'.filter("{condition}")' in repaired(finding)


def test_a_doubled_key_multiplies_a_join(tmp_path):
    body = 'sales.join(products, "product").groupBy("kind").count().show()'
    expected = ["kind,count", "a,40", "b,40", "c,40"]
    report = debug(tmp_path, body, products=["P2,c,3"], expected=expected, repair=True)
    finding = only(report, "wrong-output")
    assert lines(finding) == [("products.csv", 3), ("products.csv", 7)]
    assert {name for name, _ in lines(finding, "witness")} == {"sales.csv"}
    assert "the key 'P2' comes 2 times" in said(finding)
    assert "products.distinct()" in repaired(finding)


@pytest.mark.parametrize("oracles", [{"tests": ["load < 40"]}, {"wrong": ["id == 14"]}])
def test_the_rows_that_meet_a_doubled_key_are_witnesses(tmp_path, oracles):
    """Only some sales of P2 fail the test, so its rows feed more passing outputs than failing."""
    body = """
        regions = spark.createDataFrame([("east", 1), ("north", 1)], "region string, toll int")
        loads = sales.join(regions, "region").join(products, "product").groupBy("id")
        loads.agg(F.sum(F.col("qty") * (F.col("weight") + F.col("toll"))).alias("load")).show()
    """
    finding = only(debug(tmp_path, body, products=["P2,c,3"], **oracles), "wrong-output")
    assert lines(finding) == [("products.csv", 3), ("products.csv", 7)]


@pytest.mark.parametrize(
    "body",
    [
        # The culprit's other item has no match.
        """
        items = sales.withColumn("item", F.explode(F.array("product", F.lit("P9"))))
        both = items.join(products, items.item == products.product, "left")
        both.select("id", (F.col("price") * F.coalesce("weight", F.lit(0))).alias("x")).show()
        """,
        # The culprit has no match in the other branch.
        """
        weighed = sales.join(products, sales.region == products.product, "left")
        other = weighed.select("id", F.coalesce("weight", F.lit(0)).alias("x"))
        other.union(sales.select("id", "price")).groupBy("id", "x").count().show()
        """,
    ],
    ids=["item", "branch"],
)
def test_no_note_speaks_of_a_join_that_the_failing_row_never_met(tmp_path, body):
    report = debug(tmp_path, body, "999,east,P1,1,-3.5", tests=["x >= 0"])
    finding = only(report, "wrong-output")
    assert ADDED in lines(finding) and "has no match" not in said(finding)


def test_an_outer_join_leaves_a_null_for_a_key_in_another_case(tmp_path):
    body = 'sales.join(products, "product", "left").groupBy("kind").count().show()'
    report = debug(tmp_path, body, "999,east,p1,1,3.5", tests=["kind is not None"], repair=True)
    finding = only(report, "wrong-output")
    assert lines(finding) == [ADDED]
    assert "'P1', which differs only in case" in said(finding)
    assert 'F.lower("product")' in repaired(finding)


def test_ground_truth_finds_the_direction_of_a_window(tmp_path):
    body = """
        by_price = Window.partitionBy("region").orderBy(F.col("price").asc())
        ranked = sales.withColumn("place", F.row_number().over(by_price))
        ranked.where("place = 1").select("region", "price").show()
    """
    report = debug(tmp_path, body, expected=[f"{each},16.5" for each in REGIONS], repair=True)
    finding = only(report, "wrong-output")
    assert (blamed(finding), finding.exact) == ('F.col("price").asc()', False)
    assert ".desc()" in repaired(finding)


def test_a_label_ranks_the_inputs(tmp_path):
    body = 'sales.groupBy("region").agg(F.sum(F.col("qty") * F.col("price"))).toPandas()'
    report = debug(tmp_path, body, "999,east,P2,600,13.5", wrong=["region == 'east'"])
    finding = only(report, "wrong-output")
    assert (lines(finding), finding.minimal) == ([ADDED], False)


def test_a_fault_before_an_rdd_becomes_a_frame(tmp_path):
    body = """
        def parse(line):
            _, region, _, qty, price = line.split(",")
            return region, float(price) - int(qty)
        rows = sc.textFile(here + "sales.csv").filter(lambda line: line[0] != "i").map(parse)
        rows.toDF(["region", "net"]).groupBy("region").agg(F.min("net").alias("low")).show()
    """
    report = debug(tmp_path, body, "999,east,P2,60,13.5", tests=["low > 0"])
    assert [each.method for each in report.steps] == ["textFile", "filter", "map", "toDF", "agg"]
    finding = only(report, "wrong-output")
    assert (lines(finding), finding.minimal) == ([ADDED], True)
    assert [each.method for each in finding.inputs[0].path] == ["filter", "map", "agg"]


def test_sql_is_ranked_and_repaired_around_what_an_f_string_fills_in(tmp_path):
    body = """
        today = "2024-06-30"
        dated = sales.withColumn("day", F.date_add(F.lit("2024-01-01").cast("date"), "qty"))
        dated.createOrReplaceTempView("dated")
        spark.sql(f'''
            SELECT id, CASE WHEN qty IN (1, 2) THEN datediff(day, DATE '{today}') ELSE 1 END AS age
            FROM dated
        ''').collect()
    """
    report = debug(tmp_path, body, tests=["age > 0"], repair=True)
    finding = only(report, "wrong-output")
    assert blamed(finding) == "datediff(day, DATE '{today}')"
    assert "qty IN (1, 2)" in [each.code for each in finding.operations]
    assert "datediff(DATE '{today}', day)" in repaired(finding)


def test_a_number_in_a_table_of_the_scripts_is_repaired(tmp_path):
    body = """
        RATES = [("north", 1.5), ("south", 25.0), ("east", 2.0), ("west", 2.0)]
        rated = sales.join(spark.createDataFrame(RATES, ["region", "rate"]), "region")
        rated.groupBy("region").agg(F.max(F.greatest(*[F.col(c) for c in ("rate", "qty")]))).show()
    """
    report = debug(tmp_path, body, expected=[f"{each},5" for each in REGIONS], repair=True)
    finding = only(report, "wrong-output")
    assert blamed(finding) == "25.0"
    assert '("south", 2.5)' in repaired(finding)


def test_the_operands_of_a_difference_trade_places(tmp_path):
    body = 'sales.where("id < 4").select("region", F.col("price") * (F.col("qty") / 10 - 1)).show()'
    expected = [f"{each},{(10.5 + n) * (1 - (1 + n) / 10)}" for n, each in enumerate(REGIONS)]
    finding = only(debug(tmp_path, body, expected=expected, repair=True), "wrong-output")
    assert '(1 - F.col("qty") / 10)' in repaired(finding)


def test_a_column_that_the_job_never_reads_may_be_a_lost_term(tmp_path):
    body = 'sales.where("id < 4").groupBy("region").agg(F.sum("price").alias("paid")).show()'
    expected = [f"{each},{(10.5 + n) * (1 + n)}" for n, each in enumerate(REGIONS)]
    finding = only(debug(tmp_path, body, expected=expected, repair=True), "wrong-output")
    assert 'F.sum(F.col("price") * F.col("qty"))' in repaired(finding)


def test_a_repair_after_a_frame_becomes_an_rdd_is_verified(tmp_path):
    body = """
        counts = sales.groupBy("region").count()
        counts.rdd.map(lambda row: (row.region, row["count"] * 11)).collect()
    """
    expected = [f"{each},300" for each in REGIONS]
    finding = only(debug(tmp_path, body, expected=expected, verify=True), "wrong-output")
    assert 'row["count"] * 10' in repaired(finding)
    assert finding.repairs[0].verified


def test_columns_of_a_sibling_frame_and_a_sum_that_a_loop_made(tmp_path):
    body = """
        small = sales.where("qty < 3")
        long = sum(F.lit(0) for _ in range(80))
        sales.where("id > 9").select((small.price - small.qty + long).alias("net")).show()
    """
    report = debug(tmp_path, body, "999,east,P2,60,12.5", tests=["net > 0"])
    finding = only(report, "wrong-output")
    assert (report.unchecked, lines(finding)) == ([], [ADDED])
    assert "small.price - small.qty" in [each.code for each in finding.operations]
