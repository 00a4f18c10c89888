"""Derivations and events of RDD jobs, which go on inside their functions."""

import pytest
from support.diagnosing import findings, stored
from support.examining import checked, only, report_on

from bigdebug.analyzer.evidence.derivation import ROWS
from bigdebug.analyzer.evidence.python.dependencies import FOLLOWED

PAIRS = 'pairs = sc.textFile("data.txt", 2).map(lambda line: line.split(","))\n'  # line 2


def explained(folder, body, test, data, column=None, **files):
    run = stored(folder, body, data=data, **files)
    assert run.record.status == 0
    return findings(run, test, column=column)[0]


def of_function(folder, function, test, data, **options):
    """`function` starts at line 2, and defines `f` of a line."""
    body = f'{function.strip()}\nsc.textFile("data.txt").map(f).collect()'
    return explained(folder, body, test, data, **options)


def lines(finding):
    def line(value):
        how = f"{value.file.rpartition('/')[2]}:{value.line}" if value.is_input else value.how
        return f"{' ' * value.depth}{value.name or '_'} {value.value} = {how}"

    return [line(each) for each in finding.derivation]


def inputs(finding):
    return {each.line for each in finding.derivation if each.is_input}


def hows(finding):
    return {each.how for each in finding.derivation}


def events(finding):
    return {(each.kind, each.code) for each in finding.events}


def test_a_value_is_derived_through_calls_and_a_branch_to_the_field_of_its_line(tmp_path):
    function = """
FOOT = 300
def size(text):
    amount = int(text[:-2])
    if text[-2:] == "mm":
        return amount
    return amount * FOOT
def f(line):
    name, text = line.split(",")
    return name.upper(), size(text)
"""
    found = of_function(tmp_path, function, "value < 1000", ["a,5mm", "b,7in", "c,9mm"])
    assert lines(found)[:6] == [
        'value 2100 = amount * FOOT, as text[-2:] == "mm" is False',
        " amount 7 = int(text[:-2])",
        "  _ '7' = text[:-2]",
        "   text '7in' = line.split(\",\")[1]",
        "    line 'b,7in' = data.txt:2",
        " FOOT 300 = 300",
    ]
    assert [each.line for each in found.derivation[:6]] == [7, 4, 4, 9, 2, 2]
    assert "name.upper()" not in hows(found)
    (branch,) = found.events
    assert (branch.kind, branch.line, branch.failing, branch.passing) == ("other-branch", 5, 1, 0)
    features = {each.code: each.features for each in found.operations}
    assert features["amount * FOOT"]["contrast"] == features['text[-2:] == "mm"']["contrast"] > 0
    assert "feeds" not in features["name.upper()"]


def test_the_column_option_picks_the_part_of_the_record(tmp_path):
    function = "f = lambda line: (line.upper(), int(line, 16) + 1, len(line))"
    found = of_function(tmp_path, function, "record[1] < 99", ["a", "ff"], column="0")
    assert lines(found) == ["[0] 'FF' = line.upper()", " line 'ff' = data.txt:2"]


@pytest.mark.parametrize(
    "merging",
    [
        "map(lambda p: (p[0], (int(p[1]), int(p[2]))))"
        ".reduceByKey(lambda a, b: (a[0] + b[0], a[1] + b[1]))",
        "map(lambda p: (p[0], (int(p[2]), int(p[1])))).aggregateByKey("
        "(0, 0), lambda a, v: (a[0] + v[1], a[1] + v[0]), lambda a, b: (a[0] + b[0], a[1] + b[1]))",
    ],
)
def test_a_reducer_lists_the_part_of_each_record_that_it_merged(tmp_path, merging):
    data = [f"k,{500 if at == 17 else 1},7" for at in range(40)] + ["j,1,7"]
    body = f"{PAIRS}pairs.{merging}.mapValues(lambda total: total[0]).collect()"
    found = explained(tmp_path, body, "value < 100", data)
    assert lines(found)[0] == "value 539 = a[0] + b[0] over 40 records"
    assert (found.derivation[1].value, found.derivation[1].how) == ("500", "int(p[1])")
    assert found.derivation[0].left_out == 40 - ROWS
    assert 18 in inputs(found) and "int(p[2])" not in hows(found)
    assert any(f"up to {FOLLOWED} of the records" in each for each in found.notes)


def test_a_reducer_that_is_not_associative_shows_the_value_of_the_run(tmp_path):
    body = f"{PAIRS}pairs.map(lambda p: (p[0], 1)).reduceByKey(lambda a, b: a + 1).collect()"
    found = explained(tmp_path, body, "value == 6", ["k"] * 6)
    assert found.outputs == [f"('k', {found.derivation[0].value})"]
    assert found.derivation[0].how == "a + 1 over 6 records"
    assert inputs(found) == set(range(1, 7))


def test_an_action_that_folds_is_a_reducer_too(tmp_path):
    body = f"{PAIRS}pairs.map(lambda p: int(p[1])).reduce(lambda a, b: a * b)"
    found = explained(tmp_path, body, "record < 9", ["a,2", "b,3", "c,4"])
    assert lines(found)[0] == "value 24 = a * b over 3 records"
    assert inputs(found) == {1, 2, 3}


@pytest.mark.parametrize(
    "function",
    [
        "lambda rows: max(rows, key=lambda row: row[0])[1]",
        "lambda rows: sorted(rows)[-1][1]",
        "lambda rows: [row[1] for row in rows if row[0] > 1001][0]",
        "lambda rows: dict(rows)[1002]",
    ],
)
def test_a_member_that_a_function_picks_from_a_group_is_followed(tmp_path, function):
    body = f"""{PAIRS}groups = pairs.map(lambda p: (p[0], (int(p[1]), float(p[2])))).groupByKey()
groups.mapValues({function}).collect()"""
    found = explained(tmp_path, body, "value < 9", ["k,1000,1.5", "k,1002,20.5", "k,1001,3.5"])
    made = [each.value for each in found.derivation if each.how == "float(p[2])"]
    assert made[0] == "20.5"


def test_loops_and_changed_containers_are_followed(tmp_path):
    function = """
def f(line):
    totals, seen = {"x": 0, "y": 0}, []
    for item in line.split():
        totals[item[0]] += int(item[1:])
        seen.append(item.upper())
    return seen, totals["x"]
"""
    found = of_function(tmp_path, function, "value < 9", ["x1 y2", "x4 y100 x6"])
    assert lines(found)[0] == "value 10 = totals[item[0]] += int(item[1:])"
    assert {each.value for each in found.derivation if each.how == "int(item[1:])"} == {"4", "6"}
    assert inputs(found) == {2}


def test_a_record_that_a_later_step_changes_is_shown_as_it_was(tmp_path):
    body = """
        import json
        def doubled(order):
            order["price"] *= 2
            return order
        orders = sc.textFile("data.txt").map(json.loads).map(doubled).map(doubled)
        orders.collect()
    """
    found = explained(tmp_path, body, "price < 9", ['{"price": 1}', '{"price": 5}'])
    assert [each.value for each in found.derivation] == ["20", "10", "5", "'{\"price\": 5}'"]


def test_a_function_of_chance_is_not_opened(tmp_path):
    body = """
        import os
        noisy = sc.textFile("data.txt").map(lambda line: (int(line), os.urandom(8)))
        noisy.map(lambda pair: pair[0] * 2).collect()
    """
    found = explained(tmp_path, body, "record < 9", ["1", "7"])
    assert "another value" in found.derivation[1].remark
    assert "int(line)" not in hows(found) and inputs(found) == {2}


def test_a_generator_over_a_partition_is_followed_to_one_line(tmp_path):
    body = """
        def squares(lines):
            for line in lines:
                if line != "n":
                    yield int(line) ** 2
        sc.textFile("data.txt", 1).mapPartitions(squares).collect()
    """
    found = explained(tmp_path, body, "record < 40", ["n", "2", "7", "3"])
    assert lines(found)[0] == 'value 49 = int(line) ** 2, as line != "n" is True'
    assert inputs(found) == {3}


def test_a_partition_function_that_keeps_a_state_is_not_followed(tmp_path):
    body = """
        import itertools
        running = lambda lines: itertools.accumulate(map(int, lines))
        sc.textFile("data.txt", 1).mapPartitions(running).collect()
    """
    found = explained(tmp_path, body, "record < 9", ["2", "3", "7"])
    assert lines(found) == [
        "value 12 = given by mapPartitions, whose records could not be followed"
    ]


def test_methods_and_broadcast_values_are_followed(tmp_path):
    body = """
        rates = sc.broadcast({"a": 2, "b": 50})
        class Ride:
            def __init__(self, line):
                self.kind, self.size = line[0], int(line[1:])
                self.fare = self.size * rates.value[self.kind]
        sc.textFile("data.txt").map(Ride).map(lambda ride: ride.fare).collect()
    """
    found = explained(tmp_path, body, "record < 99", ["a3", "b4"])
    assert lines(found)[0] == "value 200 = self.size * rates.value[self.kind]"
    assert "int(line[1:])" in hows(found) and inputs(found) == {2}


def test_a_long_iteration_is_followed_only_so_far(tmp_path):
    body = f"""{PAIRS}ranks = pairs.map(lambda p: (int(p[0]), 1.0))
for _ in range(60):
    ranks = ranks.flatMap(lambda p: [((p[0] + e) % 8, p[1] / 1.9) for e in (0, 1)])
    ranks = ranks.reduceByKey(lambda a, b: a + b, 1)
ranks.collect()"""
    found = explained(tmp_path, body, "value < 2", range(8), column="value")
    assert found.derivation[0].how == "a + b over 2 records"
    assert max(each.depth for each in found.derivation) > 20


@pytest.mark.parametrize(
    ("result", "bad", "kind", "code"),
    [
        ("RATES.get(x)", "9", "null-born", "RATES.get(x)"),
        ("RATES.get(x, -1)", "9", "default-born", "RATES.get(x, -1)"),
        ("RATES.get(x, -1)", "1 ", "near-miss", "RATES.get(x, -1)"),
        ("int(x) or -1", "0", "default-born", "int(x) or -1"),
        ("float(x)", "nan", "nan-born", "float(x)"),
        ("int(float(x)) - 1", "0.5", "cast-lost", "int(float(x))"),
        ("int(x) * 10 // 10 ** len(x) - 1", "05", "cast-lost", "int(x) * 10 // 10 ** len(x)"),
        ("parsed(x)", "n/a", "default-born", "int(text)"),
        ("small(x)", "9", "null-born", "int(text) < 5"),
        ('-1 if x == "8" or x == "9" else 1', "9", "disjunct", 'x == "9"'),
        ("1 if int(x) < 9 else -1", "9", "boundary", "int(x) < 9"),
        ('2 - len(x.split(","))', '"a,b,c"', "reader-split", 'x.split(",")'),
    ],
)
def test_an_event_in_a_function_is_found_at_its_site(tmp_path, result, bad, kind, code):
    function = f"""
RATES = dict.fromkeys("1234", 1)
def parsed(text):
    try:
        return int(text)
    except ValueError:
        return -1
def small(text):
    if int(text) < 5:
        return 1
f = lambda x: (x, {result})
"""
    found = of_function(tmp_path, function, "value is not None and value >= 0", [*"1234", bad])
    event = next(each for each in found.events if (each.kind, each.code) == (kind, code))
    assert (event.failing, event.of_failing, event.passing, event.of_passing) == (1, 1, 0, 4)
    assert any(each.code == code and each.features["contrast"] for each in found.operations)


JOINED = f"""{PAIRS}rates = sc.textFile("rates.txt").map(lambda line: tuple(line.split(",")))
rides = pairs.map(lambda p: (p[1], p[0]))
"""


def test_a_join_that_meets_a_key_twice_is_the_first_event(tmp_path):
    body = f"""{JOINED}fares = rides.join(rates).map(lambda p: (p[1][0], int(p[1][1])))
fares.reduceByKey(lambda a, b: a + b).collect()"""
    data = [f"r{at},T{at % 3}" for at in range(9)]
    found = explained(tmp_path, body, "value < 9", data, rates=["T0,1", "T1,5", "T1,6", "T2,2"])
    first = found.events[0]
    assert (first.kind, first.line, first.failing, first.passing) == ("join-multiplied", 5, 3, 0)
    assert first.text == "this join gave 2 rows for 1, where key = 'T1'"
    assert {each.value for each in found.derivation if each.is_input} == {"'T1,5'", "'T1,6'"}


def test_the_none_of_an_outer_join_names_the_key_that_nearly_matched(tmp_path):
    body = f"{JOINED}rides.leftOuterJoin(rates).values().collect()"
    found = explained(tmp_path, body, "value", ["a,T1", "b,t1"], rates=["T1,5"])
    assert found.events[0].kind == "join-unmatched"
    assert "'T1', which differs only in case" in found.derivation[0].remark


def test_blank_keys_that_match_each_other_are_an_event(tmp_path):
    body = f"{JOINED}rides.join(rates).values().collect()"
    found = explained(tmp_path, body, "value == '5'", ["a,T1", "b,"], rates=["T1,5", ",9"])
    assert ("blank-key", "join(rates)") in events(found)


def test_a_record_that_a_filter_took_from_a_total_is_an_event(tmp_path):
    body = f"""{PAIRS}sales = pairs.map(lambda p: (p[0], int(p[1])))
sales.filter(lambda p: p[0] != "x" and p[1] < 9).reduceByKey(lambda a, b: a + b).collect()"""
    found = explained(tmp_path, body, "value > 4", ["a,5", "b,1", "b,9", "c,6", "d,7"])
    assert ("dropped", "p[1] < 9") in events(found)


@pytest.mark.parametrize(
    ("step", "kind"),
    [
        ("filter(lambda p: p[1] > 2)", "dropped"),
        ("flatMap(lambda p: [p] if p[1] > 2 else [])", "explode-lost"),
    ],
)
def test_a_missing_output_has_the_derivation_of_what_dropped_it(tmp_path, step, kind):
    body = f"{PAIRS}pairs.map(lambda p: (p[0], int(p[1]) - 5)).{step}.collect()"
    report = report_on(tmp_path, body, missing=["key == 'b'"], data=["a,9", "b,6", "c,8"])
    found = only(checked(report), "missing-output")
    assert (kind, "p[1] > 2") in events(found)
    assert lines(found)[:2] == ["_ False = p[1] > 2", " p[1] 1 = int(p[1]) - 5"]
    assert inputs(found) == {2}


def test_a_record_that_a_join_lost_has_the_derivation_of_its_key(tmp_path):
    body = f"{JOINED}rides.join(rates).values().collect()"
    files = {"data": ["a,T1", "b,t1"], "rates": ["T1,5"]}
    found = only(
        checked(report_on(tmp_path, body, missing=["key == 'b'"], **files)), "missing-output"
    )
    assert found.events[0].kind == "join-unmatched"
    assert found.derivation[0].value == "'t1'" and inputs(found) == {2}


@pytest.mark.parametrize(
    "body",
    [
        "first, second = (int(each) * 3 for each in line.split())\n    return first",
        "return next(each for each in tripled(line.split()))",
        "for at, each in enumerate([int(e) * 3 for e in line.split()]):\n        return each",
        "return {at: int(e) * 3 for at, e in enumerate(line.split())}[0]",
    ],
)
def test_an_item_that_a_generator_or_a_comprehension_made_is_told_from_the_others(tmp_path, body):
    function = f"""
def tripled(words):
    for word in words:
        yield int(word) * 3
def f(line):
    {body}
"""
    found = of_function(tmp_path, function, "record < 9", ["1 2", "500 700"])
    values = {each.value for each in found.derivation}
    assert {"1500", "500", "'500'"} <= values and not values & {"2100", "700"}
    assert inputs(found) == {2}


def test_a_value_is_followed_into_a_generator_that_the_function_returns(tmp_path):
    body = """
def shares(total, names):
    for name in names:
        yield name, total
pairs = sc.textFile("data.txt").map(lambda line: (float(line[0]) * 100, line[1:]))
pairs.flatMap(lambda pair: shares(pair[0], pair[1])).collect()
"""
    finding = explained(tmp_path, body.strip(), "value < 500", ["1ab", "7c", "2d"])
    assert "float(line[0]) * 100" in hows(finding) and inputs(finding) == {2}
