"""A value that an action gives the driver is followed where it comes back into the job."""

import ast

import pytest
from support.commands import write
from support.diagnosing import findings, stored, texts
from support.pipelines import culprits, diagnosed, job, ran

from bigdebug.rewriter.driver_flow import DriverFlow
from bigdebug.rewriter.sites import Module


def inputs_of(finding):
    return {(e.file.rpartition("/")[2], e.line) for e in finding.derivation if e.is_input}


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("a = act(1); b = a + 1; use(b)", {1}),
        ("a = act(1); b = 2; use(b)", set()),
        ("d = {}\nfor r in act(1): d[r.k] = r.v\nuse(d.get('x'))", {1}),
        ("seen = []; seen.append(act(1)); use(seen, act(2))", {1, 2}),
        ("def f(): return act(1)\ndef g(x): use(x)\ng(f())", {1}),
        ("def f(): x = act(1)\ndef g(x): use(x)\ng(3)", set()),
        ("class C:\n def __init__(self, m): self.m = m\n def f(self): use(self.m)\nC(act(1))", {1}),
        ("a = act(1); b = act(2, a); use(b)", {2}),
    ],
)
def test_the_calls_that_an_expression_may_be_computed_from(code, calls):
    module = Module("job.py", code)
    made = [each for each in ast.walk(module.tree) if isinstance(each, ast.Call)]
    acts, [use] = ([e for e in made if ast.unparse(e.func) == name] for name in ("act", "use"))
    assert {each.args[0].value for each in DriverFlow([module], acts).behind(use.args)} == calls


def test_a_bad_line_behind_a_mean_is_the_culprit_of_the_whole_script(tmp_path):
    body = """
    rates = sc.textFile("rates.txt").map(float)
    mean = rates.sum() / rates.count()
    sc.textFile("hours.txt").map(lambda line: float(line) * mean).collect()
    """
    rates = [f"{10 + n % 5}" for n in range(30)] + ["99999"]
    run = stored(tmp_path, body, rates=rates, hours=[f"{1 + n % 8}" for n in range(20)])
    [finding] = findings(run, "value < 500")
    assert ("rates.txt", 31) in inputs_of(finding)
    assert texts(finding, "culprit") == ["99999"] and len(finding.inputs) == 2 and finding.minimal
    assert finding.blame != "code"


def test_a_broadcast_is_followed_by_its_key_through_every_round(tmp_path):
    body = """
    pairs = sc.textFile("data.txt").map(lambda line: (line[0], float(line[2:]))).cache()
    def step(scales):
        return pairs.map(lambda p: (p[0], p[1] * scales.value[p[0]])).collectAsMap()
    scales = {"a": 1.0, "b": 1.0, "c": 1.0}
    for _ in range(4):
        scales = step(sc.broadcast(scales))
    """
    [finding] = findings(stored(tmp_path, body, data=["a,1", "b,5", "c,1"]), "value < 200")
    crossing = [each.value for each in finding.derivation if "through the driver" in each.how]
    assert crossing == ["125.0", "25.0", "5.0"]
    assert texts(finding) == ["b,5"] and not any("may not fail" in e for e in finding.notes)


def test_inputs_that_fail_only_in_the_last_round_are_not_the_answer(tmp_path):
    body = """
    pairs = sc.textFile("data.txt").map(lambda line: (line[0], int(line[2:])))
    scale = 1
    for _ in range(2):
        scale = max(pairs.mapValues(lambda v: v * scale).collectAsMap().values())
    """
    [finding] = findings(
        stored(tmp_path, body, data=["a,1", "b,9", "c,30"]), "key == 'c' or value < 99"
    )
    assert texts(finding) == ["b,9", "c,30"] and finding.minimal


TOTAL = """
    sales = spark.read.csv(here + "sales.csv", "shop string, amount int")
    shops = spark.read.csv(here + "shops.csv", "shop string, town string")
    joined = sales.join(shops, "shop")
    total = joined.agg(F.sum("amount")).first()[0]
    sales.createOrReplaceTempView("sales")
    RATE = 7
    USE.collect()
"""


@pytest.mark.parametrize(
    "use",
    [
        'sales.select("shop", (F.col("amount") * RATE / total).alias("share"))',
        'spark.sql(f"SELECT shop, amount * {RATE} / {total / 1} AS share FROM sales")',
        'sales.select("shop", F.udf(lambda a: a * 7 / total, "double")("amount").alias("share"))',
    ],
)
@pytest.mark.spark
def test_the_cause_of_a_wrong_total_is_found_behind_a_literal(tmp_path, on_spark, use):
    write(tmp_path, "sales.csv", "".join(f"s{n % 8},{100 + n}\n" for n in range(24)))
    write(tmp_path, "shops.csv", "".join(f"s{n},t{n}\n" for n in [*range(8), 3]))
    job(tmp_path, "job.py", TOTAL.replace("USE", use))
    [finding] = diagnosed(ran(tmp_path, "job.py"), "share > 0.3").findings
    [crossing] = [each for each in finding.derivation if "the driver" in each.how]
    assert float(crossing.value) == 3009 and "first() at job.py:5" in crossing.how
    assert 4 in [each.line for each in finding.operations[:2]] and ("sales.csv", 4) in inputs_of(
        finding
    )
    events = [(each.kind, each.line) for each in finding.events]
    assert crossing.is_key and events == [("counted-again", 4), ("join-multiplied", 4)]


BACK = """
    rides = spark.read.csv(here + "rides.csv", "zone string, fare int")
    zones = rides.groupBy("zone").agg(F.sum("fare").alias("takings"))
    again = spark.createDataFrame(ROWS, "zone string, total long")
    again.withColumn("total", F.col("total") * 2).collect()
"""


@pytest.mark.parametrize(
    ("rows", "is_followed"),
    [
        ("[(e.zone, e.takings) for e in zones.collect()]", True),
        ("zones.toPandas()", True),
        ("[(e.zone, min(e.takings, 2000)) for e in zones.sort('takings').collect()]", False),
    ],
)
@pytest.mark.spark
def test_collected_rows_that_come_back_as_a_frame(tmp_path, on_spark, rows, is_followed):
    write(tmp_path, "rides.csv", "".join(f"z{n % 4},{10 + n}\n" for n in range(16)) + "z1,9000\n")
    job(tmp_path, "job.py", BACK.replace("ROWS", rows))
    [finding] = diagnosed(ran(tmp_path, "job.py"), "total < 1000").findings
    assert (culprits(finding) == {(f"{tmp_path}/rides.csv", 17)}) == is_followed
    assert any("The trail ends at the driver" in each for each in finding.notes) != is_followed
