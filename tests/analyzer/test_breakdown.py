import random
from datetime import date, timedelta
from decimal import Decimal

import pytest
from pyspark.sql import Row

from bigdebug.analyzer.breakdown.attributes import Term, reader
from bigdebug.analyzer.breakdown.excess import Excess, excess_of
from bigdebug.analyzer.breakdown.search import Contribution, Search, sample
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.analyzer.oracles.verdicts import judge

SEEDS = range(8)


def sale(chance, zone):
    return {
        "id": chance.randrange(10**6),
        "zone": zone,
        "shop": f"{zone}-{chance.randrange(3)}",
        "channel": chance.choice(["web", "app", "phone"]),
        "device": chance.choice("abcd"),
        "day": date(2026, 1, 1) + timedelta(chance.randrange(60)),
        "price": round(chance.lognormvariate(3, 0.6), 2),
        "units": chance.randint(1, 12),
    }


def found(seed, added=0, change=lambda row: {}, scale=lambda row: 1, zones=6, size=120):
    """The conditions for zone 0, where some rows are added and the amounts are scaled."""
    chance = random.Random(seed)
    rows = [sale(chance, zone) for zone in range(zones) for _ in range(size)]
    rows += [row | change(row) for row in (sale(chance, 0) for _ in range(added))]
    amounts = [row["price"] * row["units"] * (1 if row["zone"] else scale(row)) for row in rows]
    pairs = zip(rows, amounts, strict=True)
    search = Search([Contribution(row["zone"], {1: row}, {"": amount}) for row, amount in pairs])
    return list(map(str, search.standing_out()))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    ("fault", "condition"),
    [
        ({"added": 60, "change": lambda _: {"channel": "test"}}, "channel = 'test'"),
        ({"added": 15, "change": lambda _: {"channel": "test"}, "size": 20}, "channel = 'test'"),
        ({"added": 60, "change": lambda _: {"device": None}}, "device IS NULL"),
        ({"added": 90, "change": lambda _: {"id": 7}}, "id = 7"),
        ({"scale": lambda row: 100 if row["device"] == "b" else 1}, "device = 'b'"),
        ({"scale": lambda row: -3 if row["channel"] == "app" else 1}, "channel = 'app'"),
        ({"scale": lambda row: 100 if row["device"] == "b" else 1, "zones": 1}, "device = 'b'"),
    ],
)
def test_the_condition_behind_an_excess_comes_first(seed, fault, condition):
    assert found(seed, **fault)[0] == condition


@pytest.mark.parametrize("seed", SEEDS)
def test_a_conjunction_and_a_range_are_found(seed):
    both = found(seed, 150, lambda _: {"channel": "app", "device": "c"})
    assert sorted(both[0].split(" AND ")) == ["channel = 'app'", "device = 'c'"]
    week = found(seed, 200, lambda row: {"day": date(2026, 1, 20 + row["id"] % 5)})
    assert week[0] == "day BETWEEN '2026-01-20' AND '2026-01-24'"


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "fault",
    [
        {"scale": lambda _: 3},
        {"scale": lambda _: 3, "zones": 2},
        {"scale": lambda _: 3, "zones": 1},
        {"added": 300},
        {"added": 100, "size": 15},
        {"added": 30, "change": lambda row: {"price": 5000 + row["price"]}},
        {"added": 30, "change": lambda _: {"units": 999}},
        {"added": 1, "change": lambda _: {"channel": "test", "price": 1e6}},
    ],
)
def test_nothing_stands_out_by_chance_by_the_key_or_by_the_merged_value(seed, fault):
    assert found(seed, **fault) == []


def test_a_sample_keeps_the_few_rows_that_hold_a_sum_and_stands_for_all():
    numbers = [{"": 1e6 if at % 1000 == 7 else at % 10} for at in range(10_000)]
    chosen = sample(numbers, 400)
    assert all(chosen[at] == 1 for at in range(7, 10_000, 1000)) and len(chosen) < 500
    assert sum(chosen.values()) == pytest.approx(10_000, rel=0.2)


@pytest.mark.parametrize(
    ("records", "attributes"),
    [
        (["zone,fare", 'north,"1,5"', "south,2"], {"zone": "north", "fare": "1,5"}),
        (["north;1,5", "south;2,5"], {"field 1": "south", "field 2": "2,5"}),
        (["north,none", "north,3", "south,4"], {"field 1": "north", "field 2": "3"}),
        (['a  "GET /"', 'b "PUT /"'], {"field 1": "b", "field 2": "PUT /"}),
        (["{}", '{"a": {"b": null}, "c": [1]}'], {"a.b": None}),
        ([Row(value="1::x"), Row(value="2::y")], {"field 1": "2", "field 2": "y"}),
        ([None, ("k", (1, 2))], {"field 1": "k", "field 2.field 1": 1, "field 2.field 2": 2}),
    ],
)
def test_records_are_taken_apart(records, attributes):
    assert reader(records, lambda: records[0])(records[1]) == attributes


def test_a_range_compares_numerals_as_numbers():
    term = Term("n", "9", None, is_range=True)
    holds = [term.holds({"n": each}) for each in ("10", "8", "", None, "2026-01-01")]
    assert (str(term), holds) == ("n >= 9", [True, False, False, False, False])


@pytest.mark.parametrize(
    ("oracle", "column", "excess"),
    [
        ({"tests": "0 <= total <= 500"}, None, ("total", 900, 500, False)),
        ({"tests": "total NOT BETWEEN 501 AND 1e9"}, None, ("total", 900, 501, False)),
        ({"tests": "zone < 9 or trips == 20"}, None, ("trips", 30, 20, True)),
        ({"wrong": "zone == 9 and total > 10 * trips"}, None, ("total", 900, 300, False)),
        ({"wrong": "zone == 9"}, None, ("total", 900, 101, False)),
        ({"wrong": "zone == 9 and total == 900.0"}, None, ("total", 900, 101, False)),
        ({"wrong": "zone == 9"}, "trips", ("trips", 30, 11, False)),
        ({"wrong": "zone == 1"}, None, None),
    ],
)
def test_the_excess_is_measured_from_the_oracle_or_the_passing_outputs(oracle, column, excess):
    rows = [Row(zone=n, trips=10 + n, total=Decimal(100 + n)) for n in range(3)]
    verdicts = judge(Oracles.parse(**oracle).checks, [*rows, Row(zone=9, trips=30, total=900)])
    measured = excess_of(verdicts.examples[0][-1], verdicts.passing, column)
    assert measured == (excess and Excess((excess[0], ""), *excess[1:]))
