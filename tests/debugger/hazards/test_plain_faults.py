"""Each fault on its face in a job of RDDs, and the correct jobs that look most like it."""

import textwrap

import pytest
from support.diagnosing import blamed
from support.examining import checked, only, report_on, words

REGIONS = "north", "east", "south"
SALES = [f"{REGIONS[n % 3]},item{n},{n + 1}" for n in range(60)]
FILES = {
    "sales": SALES,
    "headed": ["region,item,price", *SALES],
    "quoted": [*SALES, 'north,"nuts, salted",4', *SALES],
    "visits": [f"{REGIONS[n % 3]},day{n},{n}" for n in range(30)],
    "names": [f"{each.title()},{each[0]}" for each in REGIONS],
}
START = """\
import csv, itertools, operator; add = operator.add
def pairs(name):
    return sc.textFile(name + ".txt").map(lambda l: l.split(",")).map(lambda r: (r[0], r[1:]))
sales = pairs("sales")
"""

# The job, the code to change, some of the evidence, and an input that shows it.
FAULTS = {
    "many to many": (
        'sales.join(pairs("visits")).mapValues(lambda v: int(v[0][1])).reduceByKey(add).collect()',
        'join(pairs("visits"))',
        "600 rows of 60 and 30",
        "visits.txt",
    ),
    "no match": (
        'sales.leftOuterJoin(pairs("names")).collect()',
        'leftOuterJoin(pairs("names"))',
        "which differs only in case",
        "names.txt",
    ),
    "header": (
        'sc.textFile("headed.txt").map(lambda l: (l.split(",")[0], 1)).reduceByKey(add).collect()',
        'textFile("headed.txt")',
        "region,item,price",
        "headed.txt",
    ),
    "counted header": ('sc.textFile("headed.txt").count()', 'textFile("headed.txt")', "header", ""),
    "quoted comma": (
        'pairs("quoted").map(lambda p: (p[1][1], 1)).reduceByKey(add).collect()',
        'l.split(",")',
        "1 of 121 lines",
        "quoted.txt",
    ),
    "two inequalities": (
        'sales.filter(lambda p: p[0] != "east" or p[0] != "south").collect()',
        'p[0] != "east" or p[0] != "south"',
        "60 rows, of which 40",
        "sales.txt",
    ),
    "a bare constant": (
        """
        def wanted(pair, first="east"):
            region, _ = pair
            if region == "east" or "south":
                return True
        sales.filter(wanted).collect()
        """,
        'region == "east" or "south"',
        "60 rows, of which 20",
        "sales.txt",
    ),
}
CORRECT = {
    "one to many": 'sales.join(pairs("names").map(lambda p: (p[0].lower(), p[1]))).collect()',
    "self-join": "sales.join(sales).collect()",
    "cross join": 'sales.cartesian(pairs("visits")).count()',
    "pairs kept apart": """
        both = sales.join(pairs("visits")).values()
        both.map(lambda v: (v[1][0], int(v[0][1]))).reduceByKey(add).collect()
    """,
    "pairs picked": """
        both = sales.join(pairs("visits"))
        both.filter(lambda p: int(p[1][0][1]) < int(p[1][1][1])).collect()
    """,
    "repeats ignored": """
        sales.join(pairs("visits")).mapValues(lambda v: int(v[0][1])).reduceByKey(max).collect()
    """,
    "an empty side": 'sales.leftOuterJoin(sales.filter(lambda p: p[0] == "west")).collect()',
    "a search for the unmatched": """
        banned = sc.parallelize([("west", 1)])
        sales.leftOuterJoin(banned).filter(lambda p: p[1][1] is None).collect()
    """,
    "header filtered": """
        lines = sc.textFile("headed.txt")
        print(lines.count())
        header = lines.first()
        lines.filter(lambda l: l != header).collect()
    """,
    "header skipped": """
        skip = lambda n, lines: itertools.islice(lines, n == 0, None)
        sc.textFile("headed.txt").mapPartitionsWithIndex(skip).collect()
    """,
    "header of a lookup": 'sales.join(pairs("headed").groupByKey().mapValues(len)).collect()',
    "fields before the quotes": 'pairs("quoted").mapValues(lambda _: 1).reduceByKey(add).collect()',
    "a reader of CSV": """
        rows = sc.textFile("quoted.txt").mapPartitions(csv.reader)
        rows.map(lambda r: r[1].split(",")).collect()
    """,
    "a proper or": 'sales.filter(lambda p: p[0] != "east" or p[1][0] != "item1").collect()',
    "a default": 'sales.filter(lambda p: (p[0] or "none") == "east").collect()',
}


def report(folder, body, **oracles):
    return checked(report_on(folder, START + textwrap.dedent(body), **oracles, **FILES))


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_found_with_no_oracle(tmp_path, name):
    body, code, evidence, source = FAULTS[name]
    finding = only(report(tmp_path, body), "hazard")
    assert (blamed(finding), finding.blame) == (code, "code")
    assert evidence in words(finding)
    assert any(each.source.endswith(source) for each in finding.inputs)


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_job_has_no_finding(tmp_path, name):
    assert report(tmp_path, CORRECT[name]).findings == []


@pytest.mark.parametrize(
    ("name", "test"),
    [
        ("two inequalities", "key != 'east'"),
        ("header", "key != 'region'"),
        ("quoted comma", "key.isdigit()"),
        ("no match", "value[1] is not None"),
    ],
)
def test_a_fault_that_the_failing_records_met_is_the_code_s(tmp_path, name, test):
    finding = report(tmp_path, FAULTS[name][0], test=[test]).findings[0]
    assert (blamed(finding), finding.blame) == (FAULTS[name][1], "code")


def test_a_fault_that_they_did_not_meet_is_not_their_cause(tmp_path):
    finding = only(report(tmp_path, FAULTS["quoted comma"][0], test=["key != '7'"]), "wrong-output")
    assert "quoted" not in words(finding)
