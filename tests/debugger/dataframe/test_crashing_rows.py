import pytest
from support.diagnosing import blamed
from support.sales import ADDED, TYPED, debug, lines, only, repaired, said
from support.versions import IS_SPARK_4

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("on_spark")]


def test_a_null_that_the_reader_made_reaches_a_udf(tmp_path):
    body = """
        def size(price, qty):
            return "big" if price * qty > 50 else "small"
        sales.groupBy(F.udf(size)("price", "qty")).count().show()
    """
    finding = only(debug(tmp_path, body, "999,east,P2,n/a,3.5"), "crash")
    assert (lines(finding), blamed(finding), finding.minimal) == ([ADDED], "price * qty", True)
    assert finding.operations[0].values == ["3.5 * None"]
    assert "n/a" in finding.inputs[0].text
    assert "None" in finding.inputs[0].parsed


def test_a_crash_inside_a_models_output_blames_no_file_and_no_line(tmp_path):
    body = """
        from pyspark.ml.feature import StringIndexer
        model = StringIndexer(inputCol="product", outputCol="index").fit(sales)
        model.transform(sales).groupBy("index").count().collect()
    """
    finding = only(debug(tmp_path, body, "999,east,,1,3.5"), "crash")
    assert (finding.operations, finding.blame) == ([], "undecided")
    assert "a model's output" in said(finding) and "read the file" not in said(finding)


def test_a_worker_that_lacks_a_package_blames_no_row(tmp_path):
    body = """
        class OnlyOnTheDriver:
            def __reduce__(self):
                return exec, ("import pyspark\\nif pyspark.TaskContext.get(): import absent", {})
        table = OnlyOnTheDriver()
        sales.select(F.udf(lambda qty: str((qty, table)))("qty")).collect()
    """
    finding = only(debug(tmp_path, body), "crash")
    assert "No module named 'absent'" in finding.summary and "PYSPARK_PYTHON" in said(finding)
    assert (finding.inputs, finding.operations, finding.count) == ([], [], 0)


def test_a_udf_runs_despite_a_guard(tmp_path):
    body = """
        inverse = F.udf(lambda qty: 10 / qty, "double")
        sales.select(F.when(F.col("qty") != 0, inverse("qty")).otherwise(0.0)).collect()
    """
    finding = only(debug(tmp_path, body, "999,east,P2,0,3.5"), "crash")
    assert (lines(finding), blamed(finding)) == ([ADDED], "10 / qty")
    assert "`when`" in said(finding)


def test_a_table_whose_columns_depend_on_the_rows_is_made_anew_for_each_trial(tmp_path):
    body = 'sales.crosstab("region", "product").collect()'
    finding = only(debug(tmp_path, body, "999,far,Q7,1,3.5", tests=["Q7 == 0"]), "wrong-output")
    assert (lines(finding), finding.minimal) == ([ADDED], True)


def test_one_row_spoils_the_batch_of_a_pandas_udf(tmp_path):
    body = """
        @F.pandas_udf("long")
        def number(product):
            return product.str[1:].astype(int)
        sales.select(number("product")).toPandas()
    """
    finding = only(debug(tmp_path, body, "999,east,Px,1,3.5"), "crash")
    assert (lines(finding), finding.count) == ([ADDED], 1)
    assert blamed(finding) == "product.str[1:].astype(int)"


def test_a_cast_and_a_division_are_two_findings_with_guards_as_repairs(tmp_path):
    body = """
        coded = sales.withColumn("n", F.col("product").substr(2, 5).cast("int"))
        print(coded.filter(F.col("price") / F.col("qty") > 1).groupBy("n").count().count())
    """
    report = debug(tmp_path, body, "999,east,Px,1,3.5", "998,east,P1,0,3.5", repair=True)
    found = {each.cause: each for each in report.findings}
    cast, division = found["CAST_INVALID_INPUT"], found["DIVIDE_BY_ZERO"]
    assert (lines(cast), blamed(cast)) == ([ADDED], 'F.col("product").substr(2, 5).cast("int")')
    assert lines(division) == [("sales.csv", 43)]
    assert division.operations[0].values == ["3.5 / 0"]
    if IS_SPARK_4:  # before it, a Column has no `try_cast`
        assert "try_cast" in repaired(cast)
    assert "try_divide" in repaired(division) or "qty != 0" in repaired(division)
    assert "code" not in (cast.blame, division.blame)


def test_a_division_in_sql_after_an_aggregate(tmp_path):
    body = """
        sales.createOrReplaceTempView("sales")
        query = "SELECT product, SUM(price) / SUM(qty) AS each FROM sales GROUP BY product"
        spark.sql(query).write.csv(here + "out")
    """
    finding = only(debug(tmp_path, body, "999,east,P9,0,3.5"), "crash")
    assert (lines(finding), blamed(finding)) == ([ADDED], "SUM(price) / SUM(qty)")


def test_a_crash_in_a_column_that_the_action_never_computed(tmp_path):
    body = 'print(sales.withColumn("each", F.col("price") / F.col("qty")).count())'
    finding = only(debug(tmp_path, body, "999,east,P2,0,3.5"), "crash")
    assert lines(finding) == [ADDED]
    assert "The run did not crash" in said(finding)


def test_a_strict_reader(tmp_path):
    reading = TYPED + ', mode="FAILFAST"'
    report = debug(tmp_path, "sales.collect()", "999,east,P2,n/a,3.5", reading=reading)
    assert lines(only(report, "crash")) == [ADDED]


def test_a_row_that_is_looked_up_for_a_crashing_one_is_a_witness(tmp_path):
    body = 'sales.join(products, "product").select(F.col("weight") / F.col("qty")).collect()'
    finding = only(debug(tmp_path, body, "999,east,P2,0,3.5"), "crash")
    assert (lines(finding), lines(finding, "witness")) == ([ADDED], [("products.csv", 3)])


def test_a_file_that_cannot_be_read(tmp_path):
    body = """
        rows = spark.read.schema("id int").parquet(here + "products.csv")
        rows.filter("id > 0").show()
    """
    finding = only(debug(tmp_path, body), "crash")
    assert "products.csv" in finding.summary and finding.blame == "data"
    assert blamed(finding) == 'parquet(here + "products.csv")'


def test_a_branch_that_was_not_taken_is_not_what_raised(tmp_path):
    body = """
        big = F.col("qty").cast("long") * 1_000_000_000
        seconds, millis = F.timestamp_seconds(big), F.timestamp_millis(big)
        at = F.when(F.col("qty") < 10, seconds).when(F.col("qty") >= 10, millis)
        sales.select("id", F.year(at)).collect()
    """
    finding = only(
        debug(tmp_path, body, "998,east,P2,900,1.5", "999,east,P2,2000000000,1.5"), "crash"
    )
    assert finding.operations[0].code == "F.timestamp_millis(big)"
