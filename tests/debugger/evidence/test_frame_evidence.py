"""Derivations and events of many frames, all of one run on Spark."""

import textwrap

import pytest
from support.frames import frame_run

from bigdebug.analyzer.evidence.births import birth
from bigdebug.analyzer.evidence.cells import Cell
from bigdebug.analyzer.evidence.contrast import Events, Subject
from bigdebug.analyzer.evidence.derivation import KEY, ROWS, Deriver
from bigdebug.analyzer.evidence.events.occurrence import Trial
from bigdebug.analyzer.logical.printing import written
from bigdebug.analyzer.search.budget import Budget
from bigdebug.analyzer.search.records import Records
from bigdebug.debugger.dataflow.opening import dataflow_of
from bigdebug.debugger.reopen import reopen

pytestmark = pytest.mark.spark

FILES = {
    "rides.csv": """\
        1,harbour,T1,2.5,10
        2,harbour,T7,4.0,20
        3,hill,T1,1.0,20
        4,hill,,3.0,20
        5,park,t1 ,6.0,50
        6,park,T2,,60
        7,mill,T2,abc,70
    """,
    "tariffs.csv": "T1,2\nT2,3\nT7,5\nT7,6\n",
    "trips.jsonl": """\
        {"id": 1, "legs": [1, 2], "stops": ["a", "b"], "car": {"seats": 4}}
        {"id": 2, "legs": [3], "stops": [], "car": {"seats": null}}
        {"id": 3, "legs": [5, 5, 5], "stops": ["c"], "car": {"seats": 2}}
    """,
}
START = """
    from pyspark.sql import Window, functions as F
    spark.conf.set("spark.sql.ansi.enabled", "false")
    rides = spark.read.csv("{0}/rides.csv", "id int, zone string, tariff string, km double, at int")
    tariffs = spark.read.csv("{0}/tariffs.csv", "tariff string, rate int")
    trips = spark.read.json("{0}/trips.jsonl")
    rides.createOrReplaceTempView("rides"); tariffs.createOrReplaceTempView("tariffs")
    trips.createOrReplaceTempView("trips")
    by_time = Window.partitionBy("zone").orderBy("at")
"""
FRAMES = {
    "takings": """rides.join(tariffs, "tariff").withColumn("fare", F.col("km") * F.col("rate"))
        .groupBy("zone").agg(F.round(F.sum("fare"), 1).alias("x"))""",
    "takings_in_sql": """spark.sql("WITH fares AS (SELECT zone, r.km * t.rate AS fare FROM rides r "
        "JOIN tariffs t ON r.tariff = t.tariff LEFT JOIN trips USING (id) WHERE at > 0) "
        "SELECT zone, round(sum(fare), 1) AS x FROM fares GROUP BY 1 HAVING count(*) > 0 "
        "ORDER BY x")""",
    "padded": 'rides.join(tariffs, "tariff", "left").select("id", (F.col("rate") + 1).alias("x"))',
    "outer_key": """spark.sql("SELECT id, t.tariff AS x FROM rides r LEFT JOIN tariffs t "
        "ON t.tariff = r.tariff WHERE id > 4")""",
    "misspelt": 'rides.join(tariffs, "tariff").groupBy("rate").agg(F.count("*").alias("x"))',
    "cast": 'rides.select("id", F.col("km").cast("int").alias("x"))',
    "parsed": 'rides.select("id", F.col("km").alias("x"))',
    "filled": 'rides.fillna({"km": 0}).select("id", F.col("km").alias("x"))',
    "running": 'rides.select("id", F.max("km").over(by_time).alias("x"))',
    "numbered": 'rides.select("id", F.row_number().over(by_time).alias("x"))',
    "previous": 'rides.select("id", F.lag("km").over(by_time).alias("x"))',
    "moving": """spark.sql("SELECT id, sum(id) OVER (ORDER BY at DESC RANGE BETWEEN 10 PRECEDING "
        "AND CURRENT ROW) AS x FROM rides")""",
    "one_each": 'tariffs.dropDuplicates(["tariff"]).select("tariff", F.col("rate").alias("x"))',
    "first": 'tariffs.groupBy("tariff").agg(F.first("rate").alias("x"))',
    "either": 'rides.select("id", ((F.col("id") > 6) | (F.col("at") < 15)).alias("x"))',
    "branch": """rides.select("id", F.when(F.col("km") > 5, "far").when(F.col("km") > 2, "mid")
        .otherwise("near").alias("x"))""",
    "filtered": 'rides.where(F.col("tariff") != "T7").groupBy("zone").agg(F.count("*").alias("x"))',
    "crossed": """trips.withColumn("leg", F.explode("legs")).withColumn("stop", F.explode("stops"))
        .groupBy("id").agg(F.sum("leg").alias("x"))""",
    "positions": """trips.select("id", F.posexplode("legs"))
        .groupBy("id").agg(F.sum("pos").alias("x"))""",
    "lateral": """spark.sql("SELECT id, sum(leg * car.seats) AS x FROM trips "
        "LATERAL VIEW explode(legs) v AS leg GROUP BY id")""",
    "unselected_key": """spark.sql("SELECT min(id) AS id, count(*) AS x FROM rides "
        "GROUP BY upper(zone)")""",
    "united": """rides.select("id", "zone", F.col("tariff").alias("x")).where("id = 1")
        .union(rides.select("id", F.col("tariff").alias("x"), "zone").where("id = 2"))""",
    "collided": """rides.join(rides.select(F.substring("zone", 1, 1).alias("tariff"),
        F.col("zone").alias("x")).distinct().select("x", F.ascii("tariff").alias("code")),
        F.col("code") == F.ascii("zone"))""",
    "itself": """rides.alias("a").join(rides.alias("b"), F.col("a.id") == F.col("b.id") + 1, "left")
        .select("a.id", (F.col("a.at") - F.col("b.at")).alias("x"))""",
    "odd": 'spark.range(50).select("id", (F.abs(F.col("id") - 3) - 1).alias("x"))',
    "starved": """rides.join(tariffs.where(F.col("rate") != 3), "tariff", "left")
        .select("id", F.col("rate").alias("x"))""",
    "emptied": 'rides.select("id", F.regexp_replace("zone", "h.*", "").alias("x"))',
    "only_first": 'trips.select("id", F.array_contains(F.slice("stops", 1, 1), "b").alias("x"))',
    "recounted": """rides.join(rides.groupBy("zone").agg(F.sum("at").alias("late")), "zone")
        .groupBy("zone").agg(F.sum(F.col("late") + 1).alias("x"))""",
    "pivoted": """rides.groupBy("tariff").pivot("at", [10, 20])
        .agg(F.max("id").alias("n"), F.sum("id").alias("ids")).withColumnRenamed("20_ids", "x")""",
    "subtotal": 'rides.rollup("zone").agg(F.sum("id").alias("x"))',
    "long": """spark.range(40).select(F.lit(1).alias("one"), "id").groupBy("one")
        .agg(F.max("id").alias("x"))""",
}


class Examined:
    """The row whose first column is `key`, set against the others."""

    def __init__(self, dataflow, outputs, key):
        trial = Trial(outputs, True)
        column = [each.name for each in outputs.node.schema].index("x")
        subjects = [Subject(Cell(row), [Cell(row, column)]) for row in outputs.rows]
        failing = [each for each in subjects if each.row.row.cells[0] == key]
        events = Events(trial)
        self.events = events.contrast(failing, [e for e in subjects if e not in failing])
        self.first = [each.example for each in self.events if each.is_first]
        self.born = birth(trial.dependencies, failing[0].cells[0], ())
        cause = next(iter(self.first), None)
        deriver = Deriver(trial, events, lambda _: ("job.py", 1), cause, Records())
        derived = deriver.derive(failing[0].cells)
        self.values = [value for value, _ in derived]
        self.lines = [self._line(dataflow, *each) for each in derived]

    @staticmethod
    def _line(dataflow, value, ref):
        read = dataflow.describe(Records.of(ref))[ref] if ref else None
        how = f"{read.source.rpartition('/')[2]}:{read.line}" if read else value.how
        return f"{' ' * value.depth}{value.name or '_'} {value.value} = {how}"


@pytest.fixture(scope="module")
def examine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    for name, text in FILES.items():
        (folder / name).write_text(textwrap.dedent(text).rstrip() + "\n")
    actions = "".join(f"({code}).collect()\n" for code in FRAMES.values())
    with (
        frame_run(folder, textwrap.dedent(START.format(folder)) + actions) as (run, _),
        reopen(run._opened.folder) as stored,
    ):
        made = [each for each in stored.record.actions if each.call.method == "collect"]
        stages, known = dict(zip(FRAMES, made, strict=True)), {}

        def examine(name, key):
            if name not in known:
                dataflow = dataflow_of(stored, stages[name].stage)
                known[name] = dataflow, dataflow.table(dataflow.inputs(), Budget())
            assert all(each.is_complete for each in known[name][1].walk())
            return Examined(*known[name], key)

        yield examine


@pytest.mark.parametrize(
    ("name", "product"), [("takings", "km * rate"), ("takings_in_sql", "r.km * t.rate")]
)
def test_a_total_is_derived_through_its_aggregate_and_join_to_the_input_lines(
    examine, name, product
):
    found = examine(name, "harbour")
    assert found.lines[:2] == ["x 49.0 = round(sum(fare), 1)", " _ 49.0 = sum(fare) over 3 rows"]
    rows = {tuple(found.lines[at : at + 3]) for at in (2, 5, 8)}
    assert rows == {
        (
            f"  fare {km * rate} = {product}",
            f"   km {km} = rides.csv:{ride}",
            f"   rate {rate} = tariffs.csv:{line}",
        )
        for km, rate, ride, line in [(2.5, 2, 1, 1), (4.0, 5, 2, 3), (4.0, 6, 2, 4)]
    }
    assert "rides.csv:2" in found.lines[3]  # a row that the join multiplied leads
    top = found.events[0]
    assert top.example.text.startswith("this join gave 2 rows for 1, where ")
    assert (top.failing, top.of_failing, top.passing, top.of_passing) == (1, 1, 0, 3)


@pytest.mark.parametrize(
    ("name", "key", "kind", "words"),
    [
        ("padded", 4, "null-key", "no match for tariff = null"),
        ("padded", 5, "join-unmatched", "has 'T1', which differs only by white space and in case"),
        ("outer_key", 5, "join-unmatched", "no match for r.tariff = 't1 '"),
        ("cast", 1, "cast-lost", "the cast made 2 of 2.5"),
        ("parsed", 7, "reader-nulled", "made null of a field that has a value"),
        ("running", 1, "partial-frame", "read 1 of the 2 rows of its partition"),
        ("numbered", 3, "order-tied", "2 rows tie in the window's order, with at = 20"),
        ("one_each", "T7", "arbitrary-choice", "one of 2 rows, which differ in rate"),
        ("first", "T7", "arbitrary-choice", "of 2 values"),
        ("branch", 6, "null-condition", "km > 5 was null"),
        ("filtered", "hill", "null-condition", "tariff != 'T7' was null and not false"),
        ("crossed", 1, "explode-multiplied", "once for each row of explode(legs)"),
        ("lateral", 2, "null-propagated", "leg * car.seats is null, as car.seats is"),
        ("collided", 1, "key-collision", "substring(zone, 1, 1) made one key of"),
        ("itself", 1, "null-propagated", "at - at is null"),
        ("odd", 3, "outlier-born", "gave -1, far from its usual results"),
        ("starved", 6, "match-lost", "rate != 3 dropped a row, so a later join had no match"),
        ("emptied", 3, "default-born", "left nothing of 'hill'"),
        ("only_first", 1, "value-lost", "slice(stops, 1, 1) was given 'b', and gave ['a']"),
        ("recounted", "hill", "counted-again", "added the same sum(at), 40, 2 times"),
        ("united", 2, "union-misaligned", "put zone under x"),
    ],
)
def test_an_anomaly_is_found_where_it_first_happens(examine, name, key, kind, words):
    first = examine(name, key).first
    assert any(each.kind == kind and words in each.text for each in first), first


@pytest.mark.parametrize(
    ("name", "key"),
    [("padded", 1), ("cast", 2), ("cast", 6), ("running", 2), ("first", "T1")],
)
def test_an_ordinary_row_has_no_anomaly_in_its_value(examine, name, key):
    events = examine(name, key).events
    assert not [each.example for each in events if each.in_value and each.example.is_anomaly]


def test_a_row_that_nearly_matched_is_lost_to_the_group_of_its_near_match_alone(examine):
    def near_misses(rate):
        events = examine("misspelt", rate).events
        return [(e.failing, e.passing) for e in events if "'t1 '" in e.example.text]

    assert (near_misses(2), near_misses(3)) == ([(1, 0)], [])


def test_what_follows_from_an_earlier_anomaly_is_not_first(examine):
    found = examine("padded", 4)
    assert "null-propagated" in [each.example.kind for each in found.events]
    assert "null-propagated" not in [each.kind for each in found.first]


@pytest.mark.parametrize(
    ("name", "key", "text"),
    [
        ("cast", 6, "cast(km, 'int') is null, as km is"),
        ("either", 7, "id > 6 alone was true"),
        ("branch", 5, "km > 5 was true"),
        ("filled", 6, "0.0 took the place of null in km"),
        ("outer_key", 5, "t.tariff comes from the side that had no match; the other has 't1 '"),
    ],
)
def test_an_ordinary_event_is_counted_too(examine, name, key, text):
    assert text in [each.example.text for each in examine(name, key).events]


@pytest.mark.parametrize(
    ("name", "key", "lines"),
    [
        (
            "previous",
            2,
            [
                "x 2.5 = lag(km) over (partition by zone order by at), on 1 of 2 rows",
                " km 2.5 = rides.csv:1",
            ],
        ),
        (
            "branch",
            2,
            [
                "x 'mid' = 'mid', as km > 2",
                " _ false = km > 5",
                "  km 4.0 = rides.csv:2",
                " _ true = km > 2",
                "  km 4.0 = rides.csv:2",
            ],
        ),
        ("filled", 6, ["x 0.0 = given by fillna", " km null = rides.csv:6"]),
    ],
)
def test_a_derivation_has_the_values_that_spark_computed(examine, name, key, lines):
    assert examine(name, key).lines == lines


@pytest.mark.parametrize(
    ("name", "key", "members"),
    [
        ("moving", 5, ["5", "6"]),
        ("positions", 3, ["0", "1", "2"]),
        ("lateral", 1, ["4", "8"]),
        ("pivoted", "T1", ["3"]),
        ("subtotal", None, list("1234567")),
    ],
)
def test_a_sum_lists_the_values_that_add_up_to_it(examine, name, key, members):
    total, *parts = examine(name, key).values
    assert sorted(each.value for each in parts if each.depth == 1) == members
    assert int(total.value) == sum(map(int, members))


def test_a_count_lists_its_rows_though_the_query_does_not_select_its_key(examine):
    lines = examine("unselected_key", 3).lines
    assert lines[0] == "x 2 = count(*) over 2 rows"
    assert sorted(each.rpartition(" = ")[2] for each in lines if "csv" in each) == [
        "rides.csv:3",
        "rides.csv:4",
    ]


def test_of_many_rows_the_chosen_one_leads_and_the_rest_are_counted(examine):
    total, *parts = examine("long", 1).values
    assert (parts[0].value, len(parts), total.left_out) == ("39", ROWS, 40 - ROWS)
    assert sum(each.is_key for each in parts) == 1 < KEY


def test_a_value_is_born_where_it_first_appears(examine):
    assert examine("outer_key", 5).born.how == "left"
    assert written(examine("takings", "hill").born) == "km * rate"
    assert written(examine("branch", 2).born) == "km > 2"
