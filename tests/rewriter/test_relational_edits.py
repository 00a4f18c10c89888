"""Edits of DataFrame calls and of SQL, as source before and after."""

import pytest
from support.plans import edited

from bigdebug.rewriter.relational.imports import Functions
from bigdebug.rewriter.sites import Module
from bigdebug.rewriter.source import spliced


def in_sql(text):
    return f'spark.sql("""SELECT {text}{"" if "FROM s" in text else " FROM sales"}""")'


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("qty - price", "price - qty"),
        ("SUM(sales.qty)", "SUM(sales.qty - price)"),
        ("SUM(sales.qty)", "SUM(sales.price)"),
        ("SUM(DISTINCT qty)", "MAX(DISTINCT qty)"),
        ("AVG(qty)", "AVG(coalesce(qty, 0))"),
        ("region", "trim(region) AS region"),
        ("count(*) FROM sales GROUP BY region", "count(*) FROM sales GROUP BY trim(region)"),
        ("region = 'wes'", "region = 'west'"),
        ("region = 'east'", "region IN ('east', 'west')"),
        ("to_date(region, 'yyyy-mm-dd')", "to_date(region, 'yyyy-MM-dd')"),
        ("datediff(trunc(region, 'MM'), id)", "datediff(id, trunc(region, 'MM'))"),
        ("CAST(region AS INT)", "TRY_CAST(region AS INT)"),
        ("id * 2.0", "id * 20.0"),
        ("id FROM sales ORDER BY id", "id FROM sales ORDER BY id DESC"),
        ("rank() OVER (ORDER BY id DESC)", "rank() OVER (ORDER BY id ASC)"),
        (
            "1 FROM sales JOIN products USING (product)",
            "1 FROM sales LEFT JOIN products USING (product)",
        ),
        ("1 FROM sales LEFT OUTER JOIN products ON 1 = 1", "1 FROM sales JOIN products ON 1 = 1"),
        ("id -- the first\n  + qty", "id -- the first\n  - qty"),
    ],
)
def test_an_edit_of_sql(written, meant):
    assert in_sql(meant) in edited(in_sql(written))


@pytest.mark.parametrize(
    ("written", "meant", "misread"),
    [
        ("id - qty * price", "qty * price - id", "qty - id * price"),
        ("id - qty - price", "price - (id - qty)", "id - price - qty"),
        ("id - qty * price", "id - (qty + price)", "id - qty + price"),
        ("id * qty / price", "try_divide(id * qty, price)", "id * try_divide(qty, price)"),
        (
            "id > 1 AND qty > 2 AND price > 3",
            "(id > 1 OR qty > 2) AND price > 3",
            "id > 1 OR qty > 2 AND price > 3",
        ),
        ("qty -0", "qty - -1", "qty --1"),
    ],
)
def test_an_edit_of_sql_keeps_to_precedence(written, meant, misread):
    found = edited(in_sql(written))
    assert in_sql(meant) in found
    assert in_sql(misread) not in found


def test_sql_is_edited_around_what_the_script_fills_in():
    source = "day = \"DATE '2024-01-01'\"\nsales.selectExpr(f'datediff(region, {day}) + 1')"
    assert source.replace("+ 1", "- 1") in edited(source)
    assert "sales.where('region = \"west\"')" in edited("sales.where('region = \"wes\"')")


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ('select(F.sum("qty"))', 'select(F.max("qty"))'),
        ('select(F.sum("qty"))', 'select(F.sum("price"))'),
        ('select(F.sum("qty"))', 'select(F.sum(F.col("qty") * F.col("price")))'),
        ('select(sales["qty"] + 1)', 'select((sales["qty"] + 1) * F.col("price"))'),
        ('select(F.col("qty") * 2)', 'select(F.coalesce(F.col("qty"), F.lit(0)) * 2)'),
        ('select(F.col("id") / F.col("qty"))', 'select(F.try_divide(F.col("id"), F.col("qty")))'),
        ('select(F.col("id").cast("int"))', 'select(F.col("id").try_cast("int"))'),
        ('select(F.col("id").cast("int"))', 'select(F.col("id").cast("double"))'),
        ('select(F.col("id").cast("int"))', 'select(F.col("id"))'),
        ('groupBy("region").sum("qty")', 'groupBy(F.trim("region").alias("region")).sum("qty")'),
        ('groupBy("region").sum("qty")', 'groupBy("region").avg("qty")'),
        ('where(F.col("region") == "wes")', 'where(F.col("region") == "west")'),
        ('where(F.col("region") == "east")', 'where(F.col("region").isin("east", "west"))'),
        ('orderBy("id")', 'orderBy(F.desc("id"))'),
        ('orderBy(F.col("id") + 1)', 'orderBy((F.col("id") + 1).desc())'),
        ('join(products, "product")', 'join(products, "product", how="left")'),
        ('join(products, "product", "left")', 'join(products, "product", "outer")'),
        ('join(products, "product")', 'join(products.dropDuplicates(["product"]), "product")'),
        ("union(sales)", "union(sales).distinct()"),
        ("distinct().limit(2)", "limit(2)"),
    ],
)
def test_an_edit_of_calls(written, meant):
    assert f"sales.{meant}" in edited(f"sales.{written}")


def test_an_operand_that_a_variable_holds_stays_that_variable():
    source = 'paid = F.col("price") + 1\nsales.select(paid / F.col("qty"))'
    assert source.replace('paid / F.col("qty")', 'F.try_divide(paid, F.col("qty"))') in edited(
        source
    )


def test_nothing_is_added_without_evidence():
    found = edited(in_sql("SUM(qty)"), {"qty": [5, 6]}, read=("qty", "price"))
    assert {each.kind for each in found.values()} == {"sibling", "variable"}


def test_only_what_bears_on_the_wrong_column_is_edited():
    found = edited(in_sql("qty + 1 AS a, price * 2 AS b"), columns=["a"])
    assert in_sql("qty - 1 AS a, price * 2 AS b") in found
    assert {each.site.code for each in found.values()} == {"qty + 1"}


def test_a_removed_step_leaves_the_comment_before_it():
    assert "(sales  # all\n  .limit(2))" in edited("(sales  # all\n  .distinct()\n  .limit(2))")


def test_a_long_number_is_changed_by_one():
    assert in_sql("id > 1700000000001") in edited(in_sql("id > 1700000000000"))


def test_an_added_import_goes_after_the_shebang_and_the_docstring():
    head, rest = '#!/usr/bin/env python\n"""Helpers."""\n', "def f(df): return df\n"
    functions = Functions(Module("job.py", head + rest))
    assert functions.spelt("trim") == "functions.trim"
    added = "from pyspark.sql import functions\n"
    assert spliced(head + rest, functions.imports) == head + added + rest


@pytest.mark.parametrize(
    "query",
    [
        "id FROM sales WHERE region = '{}' AND qty > 1",
        "CASE WHEN region IN ('{}') THEN 1 ELSE 0 END",
    ],
)
def test_a_text_is_changed_within_a_larger_expression(query):
    assert in_sql(query.format("west")) in edited(in_sql(query.format("east")))


@pytest.mark.parametrize("field", ["{RATE}", "{19}"])
def test_no_edit_puts_this_runs_value_in_place_of_a_field(field):
    source = f'RATE = 19\nspark.sql(f"SELECT qty * {field} FROM sales")'
    found = edited(source)
    assert source.replace("*", "/") in found
    assert all(field in each for each in found)


def test_sql_is_edited_inside_dedent():
    source = (
        'import textwrap\nspark.sql(textwrap.dedent("""\n    SELECT qty + 1\n    FROM sales"""))'
    )
    assert source.replace("+", "-") in edited(source)
