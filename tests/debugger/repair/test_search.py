"""Which edit is found, and what it says about the operation and the blame."""

from collections import Counter

import pytest
from support.commands import write
from support.diagnosing import blamed, stored
from support.repairing import added, expect, repaired

pytestmark = pytest.mark.slow

PARCELS = [(f"depot{n % 7}", 1 + n * 37 % 23, 2 + n * 11 % 9) for n in range(140)]
LINES = [",".join(map(str, parcel)) for parcel in PARCELS]
PARSE = """
    def parse(line):
        depot, weight, price = line.split(",")
        return depot, (int(weight), int(price))
    parcels = sc.textFile("parcels.txt").map(parse)
"""


def totals(amount):
    found = Counter()
    for depot, weight, price in PARCELS:
        found[depot] += amount(weight, price)
    return found.items()


def test_a_condition_that_every_record_runs(tmp_path):
    body = """
    heavy = parcels.filter(lambda parcel: parcel[1][0] > 10)
    heavy.mapValues(lambda parcel: parcel[1]).reduceByKey(lambda a, b: a + b).collect()
    """
    run = stored(tmp_path, PARSE + body, parcels=LINES)
    right = expect(tmp_path, totals(lambda weight, price: price * (weight >= 10)))
    finding = repaired(run, expected=right)[0]
    assert (blamed(finding), finding.blame) == ("parcel[1][0] > 10", "code")
    assert "parcel[1][0] >= 10" in added(finding.repairs[0])[0]
    assert finding.repairs[0].verified


def test_a_reducer_that_is_given_by_name(tmp_path):
    body = "    parcels.mapValues(lambda parcel: parcel[0]).reduceByKey(min).collect()"
    run = stored(tmp_path, PARSE + body, parcels=LINES)
    finding = repaired(run, expected=expect(tmp_path, totals(lambda weight, _: weight)))[0]
    assert blamed(finding) == "reduceByKey(min)"
    assert "reduceByKey(lambda a, b: a + b)" in added(finding.repairs[0])[0]
    assert finding.repairs[0].verified


def test_a_merge_function_when_every_output_fails(tmp_path):
    body = """
    sums = parcels.mapValues(lambda parcel: parcel[0]).aggregateByKey(
        (0, 0),
        lambda tally, weight: (tally[0] + weight, tally[1] + 1),
        lambda one, other: (one[0] * other[0], one[1] + other[1]),
    )
    sums.mapValues(lambda tally: tally[0] / tally[1]).collect()
    """
    (finding,) = repaired(
        stored(tmp_path, PARSE + body, parcels=LINES), "1 <= value <= 23", rerun=False
    )
    assert "one[0] + other[0]" in added(finding.repairs[0])[0]
    assert not finding.repairs[0].verified


def test_a_table_that_the_driver_builds_and_broadcasts(tmp_path):
    body = """
    rows = [line.split() for line in ("depot0 2 9", "depot1 3 9", "depot2 4 9")]
    rates = sc.broadcast({row[0]: int(row[2]) for row in rows})
    charged = parcels.map(lambda parcel: (parcel[0], rates.value.get(parcel[0], 1)))
    charged.reduceByKey(lambda a, b: a + b).collect()
    """
    run = stored(tmp_path, PARSE + body, parcels=LINES)
    right = [(f"depot{n}", 20 * rate) for n, rate in enumerate([2, 3, 4, 1, 1, 1, 1])]
    finding = repaired(run, expected=expect(tmp_path, right))[0]
    assert "int(row[1])" in added(finding.repairs[0])[0]
    assert finding.repairs[0].verified
    assert blamed(finding) == "row[2]"


def test_a_constant_in_a_sibling_module(tmp_path):
    write(
        tmp_path,
        "units.py",
        """
        GRAMS = 10000

        def grams(kilos):
            return kilos * GRAMS
        """,
    )
    body = """
    def convert(parcel):
        import units  # on the workers alone
        return units.grams(parcel[0])
    parcels.mapValues(convert).reduceByKey(lambda a, b: a + b).collect()
    """
    run = stored(tmp_path, PARSE + body, parcels=LINES)
    right = expect(tmp_path, totals(lambda weight, _: weight * 1000))
    repair = repaired(run, expected=right)[0].repairs[0]
    assert repair.diff.startswith("--- a/units.py")
    assert (added(repair), repair.verified) == (["GRAMS = 1000"], True)
    assert "10000" in (tmp_path / "units.py").read_text()


def test_a_bad_record_is_filtered_and_the_code_is_not_bent(tmp_path):
    body = "    parcels.mapValues(lambda p: p[0] * p[1]).reduceByKey(lambda a, b: a + b).collect()"
    run = stored(tmp_path, PARSE + body, parcels=[*LINES[:50], "depot3,-9999,4", *LINES[50:]])
    (finding,) = repaired(run, "value > 0")
    repair = finding.repairs[0]
    assert '.filter(lambda line: float(line.split(",")[1]) >= 0)' in added(repair)[0]
    assert repair.verified and "leaves the bad records out" in repair.effect
    assert finding.blame == "data"


def test_independent_faults_pass_only_together(tmp_path):
    body = """
    def cost(parcel):
        weight, price = parcel
        if weight > 22:
            return -price
        return price
    parcels.mapValues(cost).collect()
    """
    run = stored(tmp_path, PARSE + body, parcels=["depot,weight,price", *LINES])
    crash, wrong = repaired(run, "value > 0")
    assert 'line != "depot,weight,price"' in added(crash.repairs[0])[0]
    assert added(wrong.repairs[0]) == ["return price"]
    assert not crash.repairs[0].verified and "failing output" in crash.repairs[0].effect
    assert not wrong.repairs[0].verified and "1 crashing record" in wrong.repairs[0].effect
    assert crash.repairs[1].verified and len(added(crash.repairs[1])) == 2


def test_none_is_an_answer(tmp_path):
    run = stored(tmp_path, "sc.parallelize(range(20)).map(lambda n: (n, n)).collect()")
    right = expect(tmp_path, [(n, n**3 % 17 + 50) for n in range(20)])
    finding = repaired(run, expected=right, rerun=False)[0]
    assert not finding.repairs
    assert finding.notes[-1].startswith("No repair was found among")


def test_edits_that_never_end_are_passed_over(tmp_path):
    body = """
    def digits(number):
        count = 0
        while number > 0:
            number //= 10
            count += 2
        return count
    sc.parallelize(range(5, 3000, 111)).map(lambda n: (n, digits(n))).collect()
    """
    right = expect(tmp_path, [(n, len(str(n))) for n in range(5, 3000, 111)])
    finding = repaired(stored(tmp_path, body), expected=right, rerun=False)[0]
    assert added(finding.repairs[0]) == ["count += 1"]


def test_keys_that_differ_only_in_case_call_for_a_conversion(tmp_path):
    body = """
    words = sc.textFile("words.txt").flatMap(lambda line: line.split())
    words.map(lambda word: (word, 1)).reduceByKey(lambda a, b: a + b).collect()
    """
    run = stored(tmp_path, body, words=["one two three", "Two three four", "four One"] * 5)
    finding = repaired(run, "key.islower()")[0]
    assert "key-split" in {each.kind for each in finding.events}
    assert ".lower()" in added(finding.repairs[0])[0]


def test_a_filter_that_keeps_only_wrong_records_is_turned_round(tmp_path):
    body = 'sc.textFile("parcels.txt").filter(lambda line: "depot3" not in line).collect()'
    finding = repaired(stored(tmp_path, body, parcels=LINES), "record.startswith('depot3')")[0]
    assert '"depot3" in line' in added(finding.repairs[0])[0]


def test_the_none_of_a_sort_in_place_is_not_made_true(tmp_path):
    body = "    parcels.groupByKey().mapValues(lambda every: list(every).sort()).collect()"
    finding = repaired(stored(tmp_path, PARSE + body, parcels=LINES), "value is not None")[0]
    offered = [*finding.repairs, *(finding.question.answers if finding.question else ())]
    assert "sorted(list(every))" in added(offered[0])[0]
    assert not any("not " in added(each)[0] for each in offered)


def test_a_share_that_is_upside_down_has_its_factors_exchanged(tmp_path):
    body = "    parcels.mapValues(lambda v: 100 * (v[0] + v[1]) / v[1]).collect()"
    finding = repaired(stored(tmp_path, PARSE + body, parcels=LINES), "0 < value <= 100")[0]
    offered = [*finding.repairs, *(finding.question.answers if finding.question else ())]
    assert any("100 * v[1] / (v[0] + v[1])" in added(each)[0] for each in offered)


def test_a_reducer_that_meets_the_none_of_an_outer_join_needs_only_a_few_lines(tmp_path):
    body = """
    depots = sc.textFile("depots.txt", 1).map(lambda line: (line, "north"))
    prices = parcels.mapValues(lambda parcel: parcel[1]).reduceByKey(max)
    depots.leftOuterJoin(prices, 1).values().reduceByKey(lambda a, b: a + b).collect()
    """
    depots = [f"depot{n}" for n in range(8)]
    finding = repaired(stored(tmp_path, PARSE + body, parcels=LINES, depots=depots))[0]
    assert [each.text for each in finding.inputs if each.role == "culprit"] == ["depot7"]
    assert len(finding.inputs) == 3 <= finding.traced
    assert not any("None if" in added(each)[0] for each in finding.repairs)


def test_a_filter_whose_result_is_thrown_away_is_assigned(tmp_path):
    body = "    parcels.filter(lambda parcel: parcel[1][0] > 3)\n    parcels.collect()"
    finding = repaired(stored(tmp_path, PARSE + body, parcels=LINES), "value[0] > 3")[0]
    assert added(finding.repairs[0])[0].startswith("parcels = parcels.filter(")
    assert blamed(finding).startswith("parcels.filter(") and finding.repairs[0].verified
