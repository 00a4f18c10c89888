import random
from collections import Counter

import pytest
from support.commands import write
from support.diagnosing import findings, stored, texts
from support.spark import run_body

ZONES = ["harbour", "hill", "centre", "park", "lake"]
TOTALS = """
lines = sc.textFile("rides.txt").filter(lambda line: not line.startswith("zone"))
pairs = lines.map(lambda line: line.split(",")).map(lambda f: (f[0], float(f[3]) * {}))
pairs.reduceByKey(lambda a, b: a + b).collect()
"""


def rides(tests, size=80):
    """Lines with a header, and each zone's total of all rides and of the real ones."""
    chance = random.Random(1)
    rows = [(zone, chance.choice(["app", "street"])) for zone in ZONES for _ in range(size)]
    rows += [(zone, "test") for zone, count in tests.items() for _ in range(count)]
    chance.shuffle(rows)
    lines, every, real = ["zone,channel,driver,fare"], Counter(), Counter()
    for zone, channel in rows:
        fare = chance.randrange(20, 120) / 4
        lines.append(f"{zone},{channel},{chance.randrange(20)},{fare}")
        every[zone] += fare
        real[zone] += fare * (channel != "test")
    return lines, every, real


@pytest.mark.parametrize("size", [80, 9000])
def test_a_key_alone_or_a_bound_gets_the_condition_and_the_value_without_it(tmp_path, size):
    lines, every, real = rides({"harbour": size}, size)
    run = stored(tmp_path, TOTALS.format(1), rides=lines)
    for wrong in "key = 'harbour'", f"value > {25 * size}":
        (finding,) = findings(run, wrong=wrong)
        found = finding.breakdown
        assert not texts(finding, "culprit")
        assert (found.condition, found.source) == ("channel = 'test'", "rides.txt")
        assert (found.rows, found.of_rows) == (size, 2 * size) and found.share > 0.85
        assert (float(found.value), float(found.without)) == (every["harbour"], real["harbour"])


def test_where_every_output_is_wrong_only_the_expected_value_confirms_a_condition(tmp_path):
    lines, _, real = rides(dict.fromkeys(ZONES, 25))
    run = stored(tmp_path, TOTALS.format(1), rides=lines)
    truth = write(tmp_path, "truth.csv", "".join(f"{k},{v}\n" for k, v in real.items()))
    found = findings(run, expected=truth)[0].breakdown
    assert (found.condition, found.share) == ("channel = 'test'", 1)
    assert findings(run, wrong="value > 1400")[0].breakdown is None


def test_a_fault_that_inflates_every_row_alike_has_no_breakdown(tmp_path):
    lines, _, real = rides({})
    run = stored(tmp_path, TOTALS.format("(2 if f[0] == 'hill' else 1)"), rides=lines)
    truth = write(tmp_path, "truth.csv", "".join(f"{k},{v}\n" for k, v in real.items()))
    for oracle in {"wrong": "key == 'hill'"}, {"expected": truth}:
        assert [each.breakdown for each in findings(run, **oracle)] == [None]


def test_one_culprit_needs_no_breakdown(tmp_path):
    lines = [*rides({"harbour": 80})[0], "harbour,test,1,1e6"]
    found = findings(stored(tmp_path, TOTALS.format(1), rides=lines), "value < 1e5")[0]
    assert (found.inputs[0].text, found.breakdown) == (lines[-1], None)


@pytest.mark.spark
def test_a_frame_is_broken_down_through_a_join_under_a_sql_condition(on_spark, tmp_path):
    lines, every, real = rides({"harbour": 80})
    write(tmp_path, "rides.csv", "\n".join(lines))
    body = """
    import sys; from pyspark.sql import functions as F
    schema = "zone string, channel string, driver int, fare decimal(8,2)"
    drivers = spark.createDataFrame([(n, n % 3) for n in range(20)], "driver int, grade int")
    rides = spark.read.csv(sys.argv[1], schema, header=True).join(drivers, "driver")
    rides.groupBy("zone").agg(F.sum("fare").alias("takings"), F.max("grade")).collect()
    """
    run, _ = run_body(tmp_path, body, tmp_path / "rides.csv")
    found = findings(run, wrong="ZONE = 'harbour'", column="Takings")[0].breakdown
    assert (found.column, found.condition, found.rows) == ("takings", "channel = 'test'", 80)
    assert (float(found.value), float(found.without)) == (every["harbour"], real["harbour"])


def test_the_inputs_beside_a_breakdown_are_those_of_the_event_that_explains_it(tmp_path):
    orders = [f"{n},{ZONES[n % 5]},{20 + n * 7 % 31}.5" for n in range(100)]
    split = [10, 35, 60, 85]
    parcels = [*(f"{n},van" for n in range(100)), *(f"{n},bike" for n in split)]
    body = """
    orders = sc.textFile("orders.txt").map(lambda e: e.split(",")).map(lambda f: (f[0], f[1:]))
    parcels = sc.textFile("parcels.txt").map(lambda line: tuple(line.split(",")))
    paid = orders.join(parcels).map(lambda each: (each[1][0][0], float(each[1][0][1])))
    paid.reduceByKey(lambda a, b: a + b).collect()
    """
    real = Counter()
    for _, zone, amount in (each.split(",") for each in orders):
        real[zone] += float(amount)
    truth = write(tmp_path, "truth.csv", "".join(f"{k},{v}\n" for k, v in real.items()))
    run = stored(tmp_path, body, orders=orders, parcels=parcels)
    [finding] = findings(run, expected=truth)
    listed = {int(each.text.split(",")[0]) for each in finding.inputs}
    assert finding.breakdown and listed & {*split}
    assert 75 not in listed  # the largest amount, which has one parcel
