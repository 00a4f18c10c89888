"""DataFrame tests with the project's own `spark` fixture, in one pytest process."""

import xml.etree.ElementTree as ElementTree

import pytest
from support.commands import python, write

pytestmark = pytest.mark.spark

CONFTEST = """
    import pytest

    @pytest.fixture(scope="session")
    def spark():
        from pyspark.sql import SparkSession
        return SparkSession.builder.master("local[1]").getOrCreate()
"""
SHOP = """
    from pyspark.sql.functions import col, udf

    def net(orders):
        return orders.select("id", (col("price") + col("discount")).alias("net"))

    def per_item(orders):
        return orders.select(udf(lambda price, discount: price // discount)("price", "discount"))
"""
TESTS = """
    import pandas
    import pytest
    from chispa import assert_df_equality
    from pyspark.testing import assertDataFrameEqual
    from shop import net, per_item

    RIGHT, SCHEMA = [("a", 10), ("b", 15), ("c", 7)], "id string, net long"

    @pytest.fixture
    def orders(spark):
        rows = [("a", 10, 0), ("b", 20, 5), ("c", 7, 0)]
        return spark.createDataFrame(rows, ["id", "price", "discount"])

    def test_passes(orders):
        assert net(orders).count() == 3

    def test_of_no_frame(orders):
        assert net(orders).collect() and 1 == 2

    def test_pyspark(spark, orders):
        assertDataFrameEqual(net(orders), spark.createDataFrame(RIGHT, SCHEMA))

    def test_chispa(spark, orders):
        assert_df_equality(spark.createDataFrame(RIGHT, SCHEMA), net(orders))

    def test_rows(orders):
        assert sorted(map(tuple, net(orders).collect())) == RIGHT

    def test_pandas(orders):
        expected = pandas.DataFrame(RIGHT, columns=["id", "net"])
        pandas.testing.assert_frame_equal(net(orders).toPandas(), expected)

    def test_order(orders):
        assert net(orders).collect() == [("c", 7), ("b", 25), ("a", 10)]

    def test_crash(orders):
        per_item(orders.where("id != 'c'")).collect()
"""


def test_each_kind_of_failure_gets_its_diagnosis(tmp_path):
    for name, text in {"conftest.py": CONFTEST, "shop.py": SHOP, "test_shop.py": TESTS}.items():
        write(tmp_path, name, text)

    result = python("-m", "pytest", "--junitxml=out.xml", "--bigdebug-diagnoses=9", cwd=tmp_path)

    cases = ElementTree.parse(tmp_path / "out.xml").iter("testcase")
    said = {e.get("name"): "".join(e.itertext()).partition("- bigdebug -")[2] for e in cases}
    assert "7 failed, 1 passed" in result.stdout, result.stdout
    assert said["test_passes"] == said["test_of_no_frame"] == ""
    for name in "test_pyspark", "test_chispa", "test_rows", "test_pandas":
        assert "Row(id='b', net=25) should be ('b', 15)" in said[name], said[name]
        assert "shop.py:4" in said[name] and 'col("price") - col("discount")' in said[name]
    assert "has the expected rows" in said["test_order"]
    assert '"id": "a"' in said["test_crash"] and "10 // 0" in said["test_crash"]
    assert not any("An error in bigdebug" in each for each in said.values())
