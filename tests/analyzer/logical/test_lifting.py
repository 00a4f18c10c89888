import pytest
from support.plans import lift

from bigdebug.analyzer import steps
from bigdebug.analyzer.errors import noting_errors
from bigdebug.analyzer.logical.expressions import Constant, FunctionCall, Reference
from bigdebug.analyzer.logical.functions import grains
from bigdebug.analyzer.logical.lineage import bearing_on, dependencies
from bigdebug.analyzer.logical.nodes import Aggregate, Filter, JoinOn, Project, Scan, Unknown
from bigdebug.analyzer.logical.operators import OPERATORS
from bigdebug.analyzer.logical.rdd import lift_steps
from bigdebug.analyzer.logical.schemas import conformed
from bigdebug.analyzer.logical.types import DataType
from bigdebug.analyzer.plan import Plan
from bigdebug.rewriter.relational.locating import Locator


def sql(text):
    return lift(f"spark.sql('''{text}''')").plan


def kinds(plan):
    """Without the nodes that only give a table its name."""
    shown = (each for each in plan.walk() if not isinstance(each, Project) or each.columns)
    return " ".join(type(each).__name__ for each in shown)


def spelt(expression):
    match expression:
        case Reference(name):
            return name
        case Constant(value):
            return repr(value)
    name = (
        expression.function if isinstance(expression, FunctionCall) else type(expression).__name__
    )
    return f"{name}({', '.join(map(spelt, expression.operands))})"


def read(found):
    return " ".join(sorted(each.name for each in found.fields if not each.definition))


def first(plan, kind):
    return next(each for each in plan.walk() if isinstance(each, kind))


def test_calls_and_sql_lift_to_the_same_plan():
    calls = lift("""
        sold = sales.join(products, "product", "left_outer").where(F.col("qty") > 1)
        paid = F.sum(F.col("qty") * F.col("price")).alias("paid")
        sold.groupBy("kind").agg(paid).orderBy(F.desc("paid")).limit(3)
    """).plan
    query = sql("""
        SELECT kind, SUM(qty * price) AS paid FROM sales LEFT OUTER JOIN products USING (product)
        WHERE qty > 1 GROUP BY kind ORDER BY paid DESC LIMIT 3
    """)
    for plan in calls, query:
        assert kinds(plan) == "Scan Scan JoinOn Filter Aggregate OrderBy Limit"
        assert [spelt(each) for node in plan.walk() for each in node.expressions] == [
            *("=(product, product)", ">(qty, 1)", "kind"),
            *(["kind"] if plan is query else []),
            *("Alias(sum(*(qty, price)))", "desc(paid)", "3"),
        ]
        assert first(plan, JoinOn).how == "left"
        assert [each.name for each in plan.schema] == ["kind", "paid"]


@pytest.mark.parametrize(
    ("source", "column", "feeding"),
    [
        (
            'sales.withColumn("a", F.col("qty") + 1).withColumn("a", F.col("a") * F.col("id"))',
            "a",
            "id qty",
        ),
        ('sales.withColumn("QTY", F.col("price"))', "QTY", "price"),
        ('sales.selectExpr("qty * price AS a", "id").select("*")', "a", "price qty"),
        ('sales.select(F.concat_ws("-", "region", F.lit("qty")).alias("a"))', "a", "region"),
        ('sales.select((1 - sales["price"]).alias("a"))', "a", "price"),
        ('sales.join(products, "product", "full")', "product", "product product"),
        ('sales.join(products, "product", "right")', "product", "product"),
        ('sales.select("id").union(products.select("weight"))', "id", "id weight"),
        (
            'sales.join(products.select(F.col("weight").alias("id")).alias("p")).select("p.id")',
            "id",
            "weight",
        ),
        (
            'sales.select(F.lag("qty").over(Window.partitionBy("region").orderBy("id")).alias("a"))',
            "a",
            "id qty region",
        ),
        (
            'spark.sql("WITH c(x, y) AS (SELECT id, qty + 1 FROM sales) SELECT y FROM c")',
            "y",
            "qty",
        ),
        ('spark.sql("SELECT qty AS a, a + price AS b FROM sales")', "b", "price qty"),
        ('spark.sql("SELECT t.* FROM (SELECT -id AS a FROM sales) t")', "a", "id"),
        ('spark.sql("SELECT (SELECT max(weight) FROM products) AS a FROM sales")', "a", "weight"),
        (
            "spark.sql(\"SELECT a FROM sales LATERAL VIEW explode(split(region, ' ')) u AS a\")",
            "a",
            "region",
        ),
        ('spark.sql("SELECT weight AS a FROM {rows}", rows=products)', "a", "weight"),
    ],
)
def test_a_column_is_traced_to_the_source_columns_that_feed_it(source, column, feeding):
    (made,) = (each for each in lift(source).plan.schema if each.name == column)
    assert read(dependencies([], [made])) == feeding


def test_what_decides_the_rows_bears_on_every_column():
    plan = sql("""
        SELECT qty, price FROM sales s WHERE id > 1
        AND EXISTS (SELECT 1 FROM products p WHERE p.product = s.product)
    """)
    assert read(bearing_on(plan, ["qty"])) == "id product product qty"


def test_nothing_is_assumed_of_a_step_whose_columns_are_not_those_foreseen():
    plan = lift('sales.select("id")').plan
    typed = conformed(plan, (("id", DataType("integer")),))
    assert (type(typed), typed.schema[0].type.name) == (Project, "integer")
    assert read(bearing_on(typed)) == "id"
    other = conformed(plan, (("region", DataType("string")),))
    assert (type(other), read(bearing_on(other))) == (Unknown, "id price product qty region")


def test_sql_that_cannot_be_parsed_reads_every_view():
    assert kinds(sql("SELECT FROM WHERE (")) == "Scan Scan Unknown"


@pytest.mark.parametrize(
    ("result", "parts"),
    [
        ("(qty + 1) * -price", ["qty + 1", "-price", "(qty + 1) * -price"]),
        ("qty - 1 - id", ["qty - 1", "qty - 1 - id"]),
        ("region IS NOT NULL", ["region IS NOT NULL"]),
        ("qty NOT IN (1, 2) OR FALSE", ["qty NOT IN (1, 2)", "qty NOT IN (1, 2) OR FALSE"]),
        ("CAST(qty AS DECIMAL(9, 2))", ["CAST(qty AS DECIMAL(9, 2))"]),
        ("year(/* x */ region)", ["year(/* x */ region)"]),
        ("CASE WHEN qty > 1 THEN NULL END", ["qty > 1", *["CASE WHEN qty > 1 THEN NULL END"] * 2]),
        (
            "sum(qty) OVER (ORDER BY id DESC)",
            ["sum(qty)", "id DESC", "sum(qty) OVER (ORDER BY id DESC)"],
        ),
    ],
)
def test_each_operation_in_sql_is_found_in_the_source(result, parts):
    lifted = lift(f"name = 'sales'\nspark.sql(f'SELECT {result} FROM {{name}}')")
    operations = (each for each in lifted.plan.expressions[0].walk() if each.operands)
    sites = map(Locator(lifted.program).site, operations)
    assert [each.code for each in sites if each] == parts


def test_an_expression_is_described_with_the_values_of_its_operands():
    for source in (
        'sales.select((F.col("qty") + 1) * sales["price"])',
        'sales.selectExpr("(qty + 1) * price")',
    ):
        lifted = lift(source)
        (product,) = lifted.plan.expressions
        values = dict(zip((*product.operands, product), (3, None, None), strict=True))
        assert Locator(lifted.program).describe(product, values) == "3 * null = null"


def test_a_part_has_a_value_for_a_row_or_for_a_group_or_none():
    plan = sql("SELECT sum(qty * 2) / rank() OVER (ORDER BY max(id) DESC) FROM sales")
    found = {spelt(each): grain for each, grain in grains(plan.results[0]).items()}
    assert (found["*(qty, 2)"], found["sum(*(qty, 2))"], found["max(id)"]) == (
        "row",
        "group",
        "group",
    )
    assert not {"rank()", "desc(max(id))"} & found.keys()


def test_a_select_is_evaluated_in_the_users_own_text():
    plan = sql("""
        WITH a AS (SELECT * FROM sales), b AS (SELECT id FROM a WHERE qty IS DISTINCT FROM 1)
        SELECT id, count(*) FROM b WHERE CAST(id AS INT) > 0 GROUP BY 1 HAVING count(*) > 1 LIMIT 2
    """)
    one = "WITH a AS (SELECT * FROM sales)"
    both = f"{one}, b AS (SELECT id FROM a WHERE qty IS DISTINCT FROM 1)"

    def text(query):
        return " ".join(f"{query.before}X{query.after}".split())

    assert text(first(plan, Filter).context.rows) == f"{one} SELECT X FROM a"
    rows, groups = map(text, first(plan, Aggregate).context)
    assert rows == f"{both} SELECT X FROM b WHERE CAST(id AS INT) > 0"
    assert groups == f"{both} SELECT id, count(*), X FROM b WHERE CAST(id AS INT) > 0 GROUP BY 1"


@pytest.mark.parametrize("results", ["*", "sales.*", "* EXCEPT (qty)"])
def test_a_condition_is_evaluated_under_a_star(results):
    query = first(sql(f"SELECT {results} FROM sales WHERE qty > 1"), Filter).context.rows
    assert f"{query.before}X{query.after}" == "SELECT X FROM sales"


def test_steps_on_rdds_lift_without_those_that_only_move_records():
    plan, last, call = Plan(), [], steps.Call(0, "call", "job.py", 1)
    operators = [
        steps.Given("rows"),
        steps.Each("filter"),
        steps.Each("map"),
        steps.Each("pair", "x"),
    ]
    for operator in (
        *operators,
        steps.Route(2),
        steps.Fetch(),
        steps.Combine(),
        steps.Sort(limit=3),
    ):
        last = [plan.add(operator, last, call, partitions=2)]
    lift_steps(plan, plans := {})
    assert kinds(plans[last[0].id]) == "Scan Filter PythonMap Aggregate OrderBy Limit"
    assert first(plans[last[0].id], Scan).step == 0


@pytest.mark.parametrize(
    "source",
    [
        'sales.select(sum(F.col("qty") for _ in range(2000)))',
        f'spark.sql("SELECT id FROM sales WHERE {" OR ".join(["qty = 1"] * 400)}")',
        'spark.sql("FROM sales |> WHERE qty > 1 |> SELECT id")',
        'spark.sql("WITH t (SELECT qty FROM sales) SELECT qty FROM t WHERE qty > 1")',
    ],
    ids=["a long sum", "many disjuncts", "pipes", "no AS"],
)
def test_deep_expressions_and_rare_syntax_keep_their_lineage(source):
    with noting_errors(errors := []):
        plan = lift(source).plan
    assert not errors and "qty" in {each.name for each in bearing_on(plan).fields}


@pytest.mark.parametrize("pattern", ["h.*", ".*", "*"])
def test_a_pattern_is_no_star(pattern):
    plan = lift(f'sales.select(F.regexp_replace("region", "{pattern}", "").alias("region"))').plan
    assert {each.name for each in bearing_on(plan).fields} == {"region"}


def test_a_long_chain_of_branches_is_one_case():
    plan = lift("""
        zone = F.when(F.col("id") == 0, 0)
        for n in range(1, 1000):
            zone = zone.when(F.col("id") == n, n)
        sales.select(zone)
    """).plan
    assert [each.operands[1].value for each in plan.columns[0].operands] == list(range(1000))


def test_a_function_or_a_column_may_have_the_name_of_a_clause():
    plan = sql("SELECT window.start, max(qty) FROM sales WHERE offset > 1 GROUP BY window(id, 5)")
    assert first(plan, Aggregate).context.groups.after.split() == (
        "FROM sales WHERE offset > 1 GROUP BY window(id, 5)".split()
    )


def test_an_error_in_an_operator_is_reported_and_leaves_an_unknown_step(monkeypatch):
    monkeypatch.setitem(OPERATORS, "limit", lambda call: {}["bug"])
    with noting_errors(errors := []):
        plan = lift("sales.limit(1)").plan
    assert kinds(plan) == "Scan Unknown"
    assert "the analysis of limit at line 1" in errors[0]
