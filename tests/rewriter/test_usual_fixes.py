"""The fixes that people make for nulls, joins, windows and readers, as source before and after."""

import textwrap

import pytest
from support.plans import FILE, edited, lift

from bigdebug.analyzer.findings import Input
from bigdebug.analyzer.logical.nodes import Scan
from bigdebug.rewriter.program import Program
from bigdebug.rewriter.relational.locating import Locator
from bigdebug.rewriter.relational.readers import reader_edits

TABLES = {
    "stock": "product string, region string, held long",
    "notes": "id long, tags array, seen boolean, first string, last string",
}
VALUES = {"qty": [5, None], "price": [2, 3], "region": ["east", None], "product": ["a", "b"]}
VALUES |= {"id": [1, 2, 3], "held": [1, 2]}
WINDOW = "from pyspark.sql import Window\n"
WHOLE = "Window.unboundedPreceding, Window.unboundedFollowing"
ORDERED = 'Window.partitionBy("region").orderBy("id")'


def kinds(source):
    return {text: edit.kind for text, edit in edited(source, VALUES, **TABLES).items()}


def in_sql(text):
    return f'spark.sql("""SELECT {text}""")'


@pytest.mark.parametrize(
    ("kind", "source", "old", "new"),
    [
        ("null-safe", 'sales.where(F.col("qty") == None)', " == None", ".isNull()"),
        (
            "null-safe",
            'sales.where(F.col("region") != "east")',
            'F.col("region") != "east"',
            '~F.col("region").eqNullSafe("east")',
        ),
        (
            "null-safe",
            'sales.where(F.col("qty") < 9)',
            'F.col("qty") < 9',
            '(F.col("qty") < 9) | F.col("qty").isNull()',
        ),
        (
            "null-safe",
            'sales.join(stock, sales["region"] == stock["region"])',
            ' == stock["region"]',
            '.eqNullSafe(stock["region"])',
        ),
        (
            "null-safe",
            'sales.join(stock, ["region"], "left")',
            ', ["region"], "left")',
            '.withColumnsRenamed({"region": "region_right"}), '
            '[F.col("region").eqNullSafe(F.col("region_right"))], "left").drop("region_right")',
        ),
        (
            "default",
            'sales.select(F.col("qty") + 1)',
            'F.col("qty")',
            'F.coalesce(F.col("qty"), F.lit(0))',
        ),
        (
            "default",
            'notes.select(F.concat("tags", F.array("id")))',
            '"tags"',
            'F.coalesce("tags", F.array())',
        ),
        (
            "default",
            'notes.select(F.concat(F.lit("x"), F.coalesce("first", "last")))',
            '"last"',
            '"last", F.lit("")',
        ),
        (
            "default",
            'notes.where(~F.col("seen"))',
            'F.col("seen")',
            'F.coalesce(F.col("seen"), F.lit(False))',
        ),
        ("outer", 'notes.select(F.posexplode("tags"))', "posexplode", "posexplode_outer"),
        ("negation", 'notes.where(~F.col("seen"))', "~", ""),
        ("negation", 'sales.where(F.col("id").isin(1, 2))', "F.col", "~F.col"),
        (
            "side",
            'sales.join(stock, sales["product"] == stock["product"]).select(stock["region"])',
            'stock["region"]',
            'sales["region"]',
        ),
        (
            "side",
            'sales.join(stock, sales["product"] == sales["product"])',
            '== sales["product"]',
            '== stock["product"]',
        ),
        (
            "side",
            'sales.alias("a").join(stock.alias("b"), "product").select(F.col("b.region"))',
            "b.region",
            "a.region",
        ),
        ("key", 'sales.join(stock, "product")', '"product"', '["product", "region"]'),
        (
            "key",
            'sales.join(stock, sales["product"] == stock["product"])',
            'sales["product"] == stock["product"]',
            '(sales["product"] == stock["product"]) & (sales["region"] == stock["region"])',
        ),
        (
            "frame",
            f'{WINDOW}sales.select(F.max("price").over({ORDERED}))',
            '"id")',
            f'"id").rowsBetween({WHOLE})',
        ),
        (
            "ties",
            f'{WINDOW}sales.select(F.sum("price").over({ORDERED}))',
            '"id")',
            '"id").rowsBetween(Window.unboundedPreceding, Window.currentRow)',
        ),
        (
            "tie-break",
            'sales.select(F.sum("price").over(Window.partitionBy("region").orderBy("qty")))',
            '"qty"',
            '"qty", "id"',
        ),
        (
            "tie-break",
            'sales.select(F.sum("price").over(Window.orderBy(F.col("qty").desc())))',
            ".desc()",
            '.desc(), "id"',
        ),
        ("partition", f"sales.select(F.rank().over({ORDERED}))", '"region"', '"product", "region"'),
        (
            "partition",
            'sales.select(F.rank().over(Window.orderBy("id")))',
            '"id")',
            '"id").partitionBy("region")',
        ),
        ("moved", 'sales.limit(3).sort("id")', 'limit(3).sort("id")', 'sort("id").limit(3)'),
        (
            "moved",
            'sales.dropDuplicates(["id"]).where("qty > 1")',
            'dropDuplicates(["id"]).where("qty > 1")',
            'where("qty > 1").dropDuplicates(["id"])',
        ),
    ],
)
def test_a_fix_of_calls(kind, source, old, new):
    assert kinds(source).get(source.replace(old, new)) == kind


JOINED = "FROM sales s LEFT JOIN stock k ON s.product = k.product"


@pytest.mark.parametrize(
    ("kind", "query", "old", "new"),
    [
        ("null-safe", "id FROM sales WHERE qty != NULL", "!= NULL", "IS NOT NULL"),
        (
            "null-safe",
            "id FROM sales WHERE id > 0 AND qty < 9",
            "qty < 9",
            "(qty < 9 OR qty IS NULL)",
        ),
        ("null-safe", "id FROM sales s JOIN stock k ON s.region = k.region", " = ", " <=> "),
        ("null-safe", "id FROM sales WHERE region != 'east'", "!=", "IS DISTINCT FROM"),
        ("default", f"held {JOINED}", "held", "coalesce(held, 0) AS held"),
        ("default", "first || last FROM notes", "last", "coalesce(last, '')"),
        ("outer", "explode(tags) FROM notes", "explode", "explode_outer"),
        ("negation", "id FROM notes WHERE NOT seen", "NOT ", ""),
        ("negation", "id FROM notes WHERE id NOT IN (1, 2)", "NOT ", ""),
        ("negation", "id FROM notes WHERE seen AND id > 1", "seen", "NOT seen"),
        ("side", f"k.product {JOINED}", "k.product FROM", "s.product FROM"),
        ("key", f"id {JOINED}", "k.product", "k.product AND s.region = k.region"),
        (
            "frame",
            "max(price) OVER (PARTITION BY region ORDER BY id) FROM sales",
            "id)",
            "id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)",
        ),
        (
            "partition",
            "rank() OVER (ORDER BY id) FROM sales",
            "(ORDER",
            "(PARTITION BY region ORDER",
        ),
        ("tie-break", "sum(price) OVER (ORDER BY qty DESC) FROM sales", "DESC", "DESC, id"),
        ("partition", "sum(qty) OVER (PARTITION BY id) FROM sales", "BY id", "BY region, id"),
    ],
)
def test_a_fix_of_sql(kind, query, old, new):
    assert kinds(in_sql(query)).get(in_sql(query.replace(old, new))) == kind


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("default", 'sales.select("region")'),  # no text is neutral by itself
        ("default", 'sales.select(F.col("price") + 1)'),  # it has no null
        ("default", 'sales.select(F.lit(1) / F.col("qty"))'),
        ("null-safe", 'sales.join(stock, "product")'),
        ("null-safe", 'sales.join(stock, "region", "full")'),  # the right side's keys would be lost
        ("side", 'sales.join(stock, sales["product"] == stock["product"])'),
        ("frame", f"sales.select(F.rank().over({ORDERED}))"),
        ("frame", f'sales.select(F.sum("qty").over({ORDERED}.rowsBetween(-1, 0)))'),
    ],
)
def test_a_fix_that_nothing_calls_for_is_not_made(kind, source):
    assert kind not in kinds(source).values()


def test_a_frame_brings_its_import():
    source = f'sales.select(F.max("price").over({ORDERED}))'
    assert WINDOW + source.replace('"id")', f'"id").rowsBetween({WHOLE})') in kinds(source)


@pytest.mark.parametrize(
    ("call", "line", "text", "fixed"),
    [
        ('csv("f")', 7, 'a,"ring me', ['csv("f", multiLine=True)']),
        ('csv("f", multiLine=False)', 7, 'a,"ring me', ['csv("f", multiLine=True)']),
        ('csv("f")', 7, 'a,"a 28"" tyre, new",b', ["""csv("f", escape='"')"""]),
        ('load("f")', 7, "a;1,5;b", ['load("f", sep=";")']),
        ('csv("f")', 1, "name,age", ['csv("f", header=True)']),
        ('csv("f", header=True)', 1, "name,age", []),
        ('csv("f")', 7, 'a,"",b', []),
        ('json("f")', 2, '  "name": "a",', ['json("f", multiLine=True)']),
        ('json("f")', 1, '{"name": "a"}', []),
    ],
)
def test_a_readers_lines_call_for_its_options(call, line, text, fixed):
    lifted = lift(f"spark.{call}")
    read = lifted.plan
    scan = Scan(step=read.step, call=read.call, invocation=read.invocation)
    edits = reader_edits(Locator(lifted.program), scan, [Input("f", line, text)])
    assert [lifted.program.patched([e])[FILE] for e in edits] == [f"spark.{e}\n" for e in fixed]


def guarded(source, code):
    program = Program({FILE: textwrap.dedent(source)}, "/job")
    site = next(e for e in program.sites() if e.code == code and "taken" not in e.kind)
    return [program.patched([each])[FILE] for each in program.none_guards(site)]


@pytest.mark.parametrize(
    ("source", "code", "fixed"),
    [
        (
            "lambda s: s.strip().lower()",
            "s.strip()",
            "lambda s: None if s is None else s.strip().lower()",
        ),
        (
            "lambda r: (r[0], len(r[1]))",
            "len(r[1])",
            "lambda r: (r[0], None if r[1] is None else len(r[1]))",
        ),
        ("lambda r: r.age > 3", "r.age > 3", "lambda r: r.age is not None and r.age > 3"),
        ("lambda a, b: a or b < 3", "b < 3", "lambda a, b: a or (b is not None and b < 3)"),
        (
            "lambda v: [x.up for x in v]",
            "x.up",
            "lambda v: [None if x is None else x.up for x in v]",
        ),
        (
            "def f(s):\n    parts = s.split()\n    return parts[0]\n",
            "s.split()",
            "def f(s):\n    if s is None:\n        return None\n"
            "    parts = s.split()\n    return parts[0]\n",
        ),
        (
            "def f(s):\n    return any(s.startswith(p) for p in P)\n",
            "s.startswith(p)",
            "def f(s):\n    if s is None:\n        return False\n"
            "    return any(s.startswith(p) for p in P)\n",
        ),
        (
            "def f(v):\n    for s in v:\n        yield s.up\n",
            "s.up",
            "def f(v):\n    for s in v:\n        if s is None:\n            continue\n"
            "        yield s.up\n",
        ),
    ],
)
def test_a_guard_for_none(source, code, fixed):
    assert guarded(source, code)[0] == fixed


@pytest.mark.parametrize(
    ("body", "fixed"),
    [("a + 1", "a + b"), ("1 + a.n", "b.n + a.n"), ('a["n"] + 1', 'a["n"] + b["n"]')],
)
def test_a_reducer_gets_its_other_operand_for_a_constant(body, fixed):
    program = Program({FILE: f"lambda a, b: {body}"}, "/job")
    site = next(each for each in program.sites() if each.code == body)
    assert f"lambda a, b: {fixed}" in [program.patched([e])[FILE] for e in program.edits(site)]
