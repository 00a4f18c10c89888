"""What a reader's schema loses is blamed on the field that declares it."""

from decimal import Decimal

import pytest
from support.commands import write
from support.pipelines import diagnosed, first_place, job, ran

from bigdebug.analyzer.evidence.readers import fields_of_json, misread_cells
from bigdebug.rewriter.program import Program
from bigdebug.rewriter.relational.declarations import declaration_of


@pytest.mark.parametrize(
    ("line", "cells", "kinds"),
    [
        ('{"unit_price": 0.36}', [Decimal("0")], ["reader-rounded"]),
        ('{"unit_price": 10.004}', [Decimal("10.00")], []),
        ('{"unitPrice": 3}', [None], ["reader-misnamed"]),
        ('{"unitPrice": null}', [None], []),
        ('{"price": 3}', [None], []),
        ("[", [None], []),
    ],
)
def test_cells_that_lost_what_the_line_has(line, cells, kinds):
    found = misread_cells(["unit_price"], cells, fields_of_json(line))
    assert [kind for _, (kind, _) in found] == kinds


@pytest.mark.parametrize(
    ("code", "declared"),
    [
        ('S = [T.StructField("price", T.LongType())]', 'T.StructField("price", T.LongType())'),
        ('S = StructType().add("id", "int").add("price", "int")', 'add("price", "int")'),
        (
            'S = "id int, price decimal(8, 2), day date"; f.sort("price desc")',
            "price decimal(8, 2)",
        ),
        ('A = "price int"; B = "price long"', None),
        ('f.select("price")', None),
    ],
)
def test_where_a_column_is_declared(code, declared):
    site = declaration_of(Program({"/p/job.py": code}, "/p"), "price")
    assert (site and site.code) == declared


@pytest.mark.spark
def test_the_field_of_a_schema_is_ranked_first(tmp_path, on_spark):
    prices = ["1.0", "2.0", "0.36", "3.0", "0.2", "4.0"]
    write(tmp_path, "sales.csv", "".join(f"s{n},{n + 1},{e}\n" for n, e in enumerate(prices)))
    body = """
        SCHEMA = "shop string, items int, price decimal"
        sales = spark.read.csv(here + "sales.csv", SCHEMA)
        sales.groupBy("shop").agg(F.sum(F.col("items") * F.col("price")).alias("takings")).collect()
    """
    job(tmp_path, "job.py", body)
    finding = diagnosed(ran(tmp_path, "job.py"), "takings > 0").findings[0]
    assert first_place(finding) == ("job.py", 2) and finding.events[0].kind == "reader-rounded"


@pytest.mark.spark
def test_no_rows_come_back_with_the_types_that_rows_would_have(tmp_path, on_spark):
    body = """
        from bigdebug.runner.dataframe.catalyst.session import Catalyst
        from bigdebug.runner.dataframe.recorder import unrecorded
        rows = spark.sql("SELECT now(), array(now()), named_struct('a', 1), 1.5")
        rows.collect()
        with unrecorded():
            some, none = map(Catalyst(spark).arrow, [rows, rows.limit(0)])
        assert not len(none) and none.schema.types[::3] == some.schema.types[::3]
    """
    job(tmp_path, "job.py", body)
    assert ran(tmp_path, "job.py").record.status == 0
