import textwrap

import pytest
from support.diagnosing import blamed, texts
from support.examining import only, report_on, words

from bigdebug.analyzer.errors import Refusal

ORDERS = ["customer,amount", *(f"C{n % 5},{n + 10}" for n in range(30))]
CUSTOMERS = [f"C{n},{'north south'.split()[n % 2]}" for n in range(5)]
START = """\
from operator import add
lines = sc.textFile("orders.txt").filter(lambda line: not line.startswith("customer"))
orders = lines.map(lambda line: line.split(",")).map(lambda f: (f[0], int(f[1])))
customers = sc.textFile("customers.txt").map(lambda line: tuple(line.split(",")))
def by_region(orders):
    return orders.join(customers).map(lambda j: (j[1][1], j[1][0])).reduceByKey(add)
"""
slow = pytest.mark.slow


def report(folder, body, *missing, orders=(), customers=(), **more):
    files = {"orders": [*ORDERS, *orders], "customers": [*CUSTOMERS, *customers]}
    body = START + textwrap.dedent(body).strip()
    return report_on(folder, body, missing=missing, **files, **more)


def loss(*arguments, **keywords):
    return only(report(*arguments, **keywords), "missing-output")


def test_the_false_part_of_a_condition_comes_first(tmp_path):
    body = "orders.filter(lambda o: o[1] > 0 and o[1] < 500 and o[0]).reduceByKey(add).collect()"
    finding = loss(tmp_path, body, "key == 'C9'", orders=["C9,700"])
    assert blamed(finding) == "o[1] < 500"
    assert [(each.source, each.line) for each in finding.inputs] == [("orders.txt", 32)]
    assert finding.inputs[0].path[-1].outcome == "dropped"
    assert "700 < 500 = False" in words(finding) and "gives ('C9', 700)" in words(finding)


def test_an_output_that_exists_is_no_finding(tmp_path):
    assert report(tmp_path, "orders.collect()", "key == 'C1'").findings == []


def test_an_expression_that_raises_is_refused(tmp_path):
    with pytest.raises(Refusal, match="NameError"):
        report(tmp_path, "orders.collect()", "region == 'C1'")


def test_no_input_is_invented(tmp_path):
    finding = loss(tmp_path, "by_region(orders).collect()", "key == 'islands'")
    assert "no input was found" in finding.summary
    assert (finding.inputs, finding.operations) == ([], [])


@slow
@pytest.mark.parametrize(
    "guard",
    [
        "def keep(o):\n    if o[1] >= 500:\n        return False\n    return True\n"
        "kept = orders.filter(keep)",
        "def big(o):\n    return o[1] >= 500\nkept = orders.filter(lambda o: not big(o))",
        "kept = orders.flatMap(lambda o: [] if o[1] >= 500 else [o])",
        "kept = orders.map(lambda o: None if o[1] >= 500 else o).filter(lambda o: o is not None)",
        "def keep(os):\n    for o in os:\n        if o[1] >= 500:\n            continue\n"
        "        yield o\nkept = orders.mapPartitions(keep)",
    ],
)
def test_a_condition_is_found_however_it_drops(tmp_path, guard):
    more = {"orders": ["C9,700"], "customers": []}
    finding = loss(tmp_path, f"{guard}\nkept.reduceByKey(add).collect()", "key == 'C9'", **more)
    assert blamed(finding) == "o[1] >= 500"
    assert texts(finding) == ["C9,700"]


@pytest.mark.parametrize(
    ("order", "nearest"),
    [
        ("C9 ,7", "by white space"),
        pytest.param("c9,7", "in case", marks=slow),
        pytest.param('"C9",7', "by quotes", marks=slow),
    ],
)
def test_the_nearest_key_on_the_other_side_is_named(tmp_path, order, nearest):
    more = {"orders": [order], "customers": ["C9,islands"]}
    finding = loss(tmp_path, "by_region(orders).collect()", "key == 'islands'", **more)
    assert blamed(finding) == "join(customers)"
    assert texts(finding) == sorted([order, "C9,islands"])
    assert f"differs only {nearest}" in words(finding) and "('islands', 7)" in words(finding)


@slow
def test_a_null_key_is_called_so(tmp_path):
    finding = loss(tmp_path, "orders.join(customers).collect()", "value[0] == 777", orders=[",777"])
    assert texts(finding) == [",777"] and "null or empty" in words(finding)


@slow
def test_a_filter_is_blamed_for_the_partner_that_a_join_lacks(tmp_path):
    body = "by_region(orders.filter(lambda o: o[1] < 500)).collect()"
    finding = loss(tmp_path, body, "key == 'islands'", orders=["C9,700"], customers=["C9,islands"])
    assert blamed(finding) == "o[1] < 500"
    assert texts(finding, "culprit") == ["C9,700"]


@slow
def test_a_filter_after_an_outer_join_leads_to_the_key(tmp_path):
    body = "orders.leftOuterJoin(customers).filter(lambda j: j[1][1] is not None).collect()"
    finding = loss(tmp_path, body, "value[0] == 777", orders=["c1,777"])
    assert "'C1', which differs only in case" in words(finding)


@slow
@pytest.mark.parametrize(
    ("body", "code", "evidence"),
    [
        (
            "orders.reduceByKey(add).filter(lambda t: t[1] > 140).collect()",
            "t[1] > 140",
            "135 > 140",
        ),
        ("orders.reduceByKey(add).top(2, lambda t: t[1])", "top(2, lambda t: t[1])", "It keeps 2"),
        (
            "orders.reduceByKey(add).sortBy(lambda t: -t[1]).take(2)",
            "take(2)",
            "does hold ('C0', 135)",
        ),
        ("orders.subtractByKey(customers).collect()", "subtractByKey(customers)", "also has 'C0'"),
        (
            "orders.filter(lambda o: o[0] > 'C0').filter(lambda o: o[1] % 5).collect()",
            "o[0] > 'C0'",
            "and filter at",
        ),
        (
            "orders.map(lambda o: (o[0].lower(), 1)).reduceByKey(add).collect()",
            "o[0].lower()",
            "went into ('c0', 6)",
        ),
    ],
)
def test_other_ways_of_going_missing(tmp_path, body, code, evidence):
    finding = loss(tmp_path, body, "key == 'C0'")
    assert evidence in words(finding)
    assert (blamed(finding) if finding.operations else None) == code


@slow
def test_a_swallowed_exception_is_shown(tmp_path):
    body = """
        def parse(line):
            try:
                return line.split(",")[0], int(line.split(",")[1])
            except ValueError:
                return None
        lines.map(parse).filter(lambda o: o is not None).reduceByKey(add).collect()
        """
    finding = loss(tmp_path, body, "key == 'C9'", orders=["C9,7.5"])
    assert texts(finding) == ["C9,7.5"] and "int('7.5')" in words(finding)


@slow
def test_a_crash_that_lost_the_output_stays_one_finding(tmp_path):
    found = report(tmp_path, "orders.reduceByKey(add).collect()", "key == 'C9'", orders=["C9,7.5"])
    assert "why no output has key == 'C9'" in words(only(found, "crash"))


@slow
def test_a_table_from_the_driver_is_named(tmp_path):
    body = """
        known = sc.broadcast({line[:3] for line in open("customers.txt")} | {"C9\\n"})
        orders.filter(lambda o: o[0] in known.value).collect()
        """
    finding = loss(tmp_path, body, "key == 'C9'", orders=["C9,7"])
    assert "by white space" in words(finding) and "enters the job at job.py:8" in words(finding)


@slow
def test_absent_rows_are_grouped_by_what_lost_them(tmp_path):
    body = "by_region(orders.filter(lambda o: o[1] < 500)).filter(lambda t: t[1] < 300).collect()"
    more = {"orders": ["C8,700", "C9,800"], "customers": ["C8,islands", "C9,coast"]}
    expected = ["north,441", "south,294", "islands,700", "coast,800", "moon,1"]
    findings = report(tmp_path, body, expected=expected, **more).findings
    assert sorted((each.count, [o.code for o in each.operations[:1]]) for each in findings) == [
        (1, []),
        (1, ["t[1] < 300"]),
        (2, ["o[1] < 500"]),
    ]


@slow
@pytest.mark.parametrize(
    ("body", "code", "evidence"),
    [
        (
            "orders.map(lambda o: (int(o[0][1]), 1))"
            ".join(customers.map(lambda c: (c[0][1], 1))).count()",
            "join(",
            "in type",
        ),
        (
            "customers.filter(lambda c: c[1] == 'North').sortByKey().collect()",
            "c[1] == 'North'",
            "in case",
        ),
    ],
)
def test_a_result_that_a_near_miss_emptied_needs_no_oracle(tmp_path, body, code, evidence):
    finding = loss(tmp_path, body)
    assert "the count reached zero at" in finding.summary
    assert blamed(finding).startswith(code) and evidence in words(finding)


@slow
def test_any_other_empty_result_is_a_note_until_an_output_is_asked_for(tmp_path):
    body = "by_region(orders.filter(lambda o: o[1] > 500)).collect()"
    zero = "the count reached zero at filter at job.py:8, which took in 30 records"
    assert (plain := report(tmp_path, body)).findings == [] and zero in plain.notes[0]
    finding = loss(tmp_path, body, "True")
    assert blamed(finding) == "o[1] > 500" and zero in words(finding)


@slow
@pytest.mark.parametrize("wanted", ["key == 'C9'", "key.endswith(chr(57))"])
def test_one_record_is_found_among_many_that_are_dropped(tmp_path, wanted):
    orders = [*["C1,900"] * 15_000, "C9,700", *["C2,900"] * 2000]
    body = "orders.filter(lambda o: o[1] < 500).reduceByKey(add).collect()"
    finding = loss(tmp_path, body, wanted, orders=orders)
    assert [(each.line, each.text) for each in finding.inputs] == [(15_032, "C9,700")]


@slow
def test_a_cleaned_key_is_a_verified_repair(tmp_path):
    more = {"orders": ["C9 ,7"], "customers": ["C9,islands"], "repair": True}
    finding = loss(tmp_path, "by_region(orders).collect()", "key == 'islands'", **more)
    assert finding.repairs[0].verified and ".strip()" in finding.repairs[0].diff
    assert sum("join(" in each.code for each in finding.operations) == 1


def test_a_record_that_became_none_leads_to_the_condition_that_made_it(tmp_path):
    body = """
    import re
    def checked(order):
        found = re.fullmatch("C[0-4]", order[0])
        if found is None:
            return None
        return found[0], order[1]
    orders.map(checked).filter(lambda order: order is not None).collect()
    """
    finding = loss(tmp_path, body, "key == 'C9'", orders=["C9,700"])
    assert "It became None because `found is None` was true." in finding.notes
    assert any(each.code.startswith("re.fullmatch") for each in finding.operations)


def test_a_key_that_only_the_code_names_leads_to_its_table(tmp_path):
    body = """
    TIERS = {"c1": "gold", "C2": "silver"}
    orders.map(lambda o: (TIERS.get(o[0], "plain"), o[1])).reduceByKey(add).collect()
    """
    assert '"c1": "gold"' in blamed(loss(tmp_path, body, "key == 'gold'"))


@slow
@pytest.mark.parametrize("last", ["", ".filter(lambda r: r[0] in {'north', 'south', 'east'})"])
@pytest.mark.parametrize("orders", [15, 2500])
def test_a_misspelling_in_a_joined_table_is_blamed_on_its_line(tmp_path, last, orders):
    more = {"orders": ["C9,5"] * orders, "customers": ["C9,east "], "repair": True}
    finding = loss(tmp_path, f"by_region(orders){last}.collect()", "key == 'east'", **more)
    roles = [(each.text, each.role) for each in finding.inputs]
    assert roles == [("C9,east ", "culprit"), *[("C9,5", "witness")] * 3]
    lost_at = {s.method for each in finding.inputs for s in each.path if s.outcome == "dropped"}
    assert lost_at == ({"filter"} if last else set())
    assert blamed(finding) == "j[1][1]"
    assert "j[1][1].strip()" in finding.repairs[0].diff and finding.repairs[0].verified


@pytest.mark.parametrize(
    "skip",
    [
        ".filter(lambda line: not line.startswith('customer'))",
        ".zipWithIndex().filter(lambda pair: pair[1] > 0).keys()",
        ".mapPartitionsWithIndex(lambda n, lines: list(lines)[n == 0 :])",
    ],
)
def test_an_input_with_only_a_header_is_the_cause(tmp_path, skip):
    pairs = ".map(lambda line: line.split(',')).map(lambda f: (f[0], int(f[1]))).collect()"
    body = f"sc.textFile('orders.txt'){skip}{pairs}"
    found = report_on(tmp_path, body, missing=["key == 'C1'"], orders=ORDERS[:1])
    finding = only(found, "missing-output")
    assert "orders.txt has only one line" in finding.summary and finding.blame == "data"
    assert not finding.operations and not finding.repairs
