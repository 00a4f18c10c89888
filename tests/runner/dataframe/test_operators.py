"""Each kind of step: which input lines a row of it came from, and which rows a line went into."""

import pytest
from support.commands import write
from support.frames import frame_run, places

pytestmark = pytest.mark.spark

SALES = "shop,item,units\nn,tea,2\nn,jam,5\ns,tea,7\ns,tea,7\nw,nut,1\n,jam,3\n"
SHOPS = "shop,city\nn,Oslo\ns,Rome\ne,Baku\n"
START = """
import pandas as pd
sales = spark.read.csv(here + "a", header=True, schema="shop string, item string, units int")
shops = spark.read.csv(here + "b", header=True, schema="shop string, city string")
sales.createOrReplaceTempView("sales"); shops.createOrReplaceTempView("shops")
twice = F.udf(lambda units: 2 * units, "int")
@F.pandas_udf("long")
def thrice(units: pd.Series) -> pd.Series: return 3 * units
@F.pandas_udf("long")
def most(units: pd.Series) -> int: return units.max()
"""
EVERY_SALE = "a:2 a:3 a:4 a:5 a:6 a:7"

# The frame, a condition on its rows, and their lines.
EXACT = {
    "narrow": (
        "sales.withColumn('x', sales.units + 1).filter('x > 2').select('item', 'x')",
        "x == 6",
        "a:3",
    ),
    "grouped": ("sales.groupBy('shop').agg(F.sum('units').alias('x'))", "x == 7", "a:2 a:3"),
    "null_key": ("sales.groupBy('shop').count()", "shop is None", "a:7"),
    "regrouped": (
        "sales.groupBy('item').agg(F.count('*').alias('n')).groupBy('n').count()",
        "n == 2",
        "a:3 a:7",
    ),
    "total": ("sales.filter('units > 4').agg(F.avg('units'))", "True", "a:3 a:4 a:5"),
    "rolled": (
        "sales.rollup('item', 'shop').count()",
        "record[:2] == ('tea', None)",
        "a:2 a:4 a:5",
    ),
    "pivoted": ("sales.groupBy('shop').pivot('item').sum('units')", "shop == 'n'", "a:2 a:3"),
    "inner": ("sales.join(shops, 'shop')", "units == 5", "a:3 b:2"),
    "outer": ("sales.join(shops, 'shop', 'full').select(shops.shop)", "shop == 'e'", "b:4"),
    "semi": ("shops.join(sales, 'shop', 'left_semi')", "shop == 's'", "a:4 a:5 b:3"),
    "anti": ("shops.join(sales, 'shop', 'left_anti')", "True", "b:4"),
    "own_join": (
        "sales.alias('l').join(sales.alias('r'), F.expr('l.units + 1 = r.units'))",
        "record[2] == 1",
        "a:2 a:6",
    ),
    "united": ("sales.select('shop').union(shops.select('shop'))", "shop == 'n'", "a:2 a:3 b:2"),
    "unique": ("sales.distinct()", "units == 7", "a:4 a:5"),
    "common": (
        "shops.select('shop').intersect(sales.select('shop'))",
        "shop == 'n'",
        "a:2 a:3 b:2",
    ),
    "least": ("sales.select('item').orderBy('units').limit(2)", "item == 'tea'", "a:2"),
    "exploded": ("shops.select(F.explode(F.split('city', '')).alias('x'))", "x == 'o'", "b:2 b:3"),
    "by_udf": ("sales.groupBy(twice('units').alias('x')).count()", "x == 14", "a:4 a:5"),
    "by_pandas": ("sales.select(thrice('units').alias('x'))", "x == 15", "a:3"),
    "by_group": ("sales.groupBy('item').agg(most('units').alias('x'))", "x == 5", "a:3 a:7"),
    "applied": (
        "sales.groupBy('item').applyInPandas(lambda k, p: pd.DataFrame([[p.size]]), 'x long')",
        "x == 6",
        "a:3 a:7",
    ),
    "one_each": (
        "shops.select('shop', F.create_map('shop', 'city')).dropDuplicates(['shop'])",
        "shop == 'e'",
        "b:4",
    ),
    "named_in_a_string": (
        "spark.sql(\"select * from shops where city > 'P' and city != 'sales'\")",
        "True",
        "b:3",
    ),
    "queried": (
        "spark.sql('with t as (select shop, sum(units) x from sales group by 1) "
        "select * from t join shops using (shop)')",
        "x == 14",
        "a:4 a:5 b:3",
    ),
}
COARSE = {
    "clocked": (
        "sales.groupBy(F.udf(__import__('time').time_ns)().alias('now')).count().select('count')",
        "True",
        EVERY_SALE,
    ),
    "batched": ("sales.mapInPandas(lambda each: each, sales.schema)", "units == 5", EVERY_SALE),
}
CASES = EXACT | COARSE


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("operators")
    write(folder, "a", SALES), write(folder, "b", SHOPS)
    steps = (f"{name} = {case[0]}; print({name}.collect())\n" for name, case in CASES.items())
    with frame_run(folder, START + "".join(steps)) as (run, printed):
        yield run, dict(zip(CASES, printed.splitlines(), strict=True))


@pytest.mark.parametrize("name", CASES)
def test_rows_are_traced_both_ways(job, name):
    (run, printed), (_, guard, lines) = job, CASES[name]
    rows = run.records(name)
    assert repr(rows.values()) == printed[name]
    chosen = rows.where(guard)
    inputs = chosen.inputs()
    assert places(inputs) == set(lines.split())
    assert inputs.exact == (name in EXACT)
    reached = inputs.at(name)
    assert reached.exact == (name in EXACT)
    assert set(map(repr, chosen)) <= set(map(repr, reached))
    if name in EXACT and name not in (
        "rolled",
        "exploded",
        "own_join",
        "inner",
    ):  # lines feed other rows
        assert reached.values() == chosen.values()


@pytest.mark.parametrize("name", ["regrouped", "semi", "least", "own_join", "united"])
def test_going_step_by_step_ends_at_the_same_lines(job, name):
    trace = job[0].records(name).where(CASES[name][1])
    for _ in range(3):
        trace = trace.back()
    assert trace.exact and places(trace) == set(CASES[name][2].split())
