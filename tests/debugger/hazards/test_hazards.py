"""Each kind of hazard in several styles, and the correct jobs that look most like it."""

import textwrap

import pytest
from support.examining import checked, only, report_on, words

REGIONS = "north", "east", "south"
SALES = [
    f"{REGIONS[n % 3]},{n % 7 + 8},{n * 37 % 190 + 5}.{n % 10}5,{n * 13 % 120 + 1}"
    for n in range(60)
]
START = """\
import collections, heapq, operator, random, uuid, numpy; add = operator.add
rows = sc.textFile("sales.txt").map(lambda line: line.split(","))
prices = rows.map(lambda r: (r[0], float(r[2])))
"""

# The job, the code to change, and some of the evidence.
REDUCERS = {
    "pairwise mean": (
        "prices.reduceByKey(lambda a, b: (a + b) / 2).collect()",
        "(a + b) / 2",
        "not associative",
    ),
    "counting by adding one": (
        "rows.map(lambda r: (r[0], 1)).reduceByKey(lambda a, b: a + 1).collect()",
        "a + 1",
        "[1] then [1, 1] gives 2",
    ),
    "difference": ("prices.values().reduce(operator.sub)", "operator.sub", "not associative"),
    "keep first of unequal values": (
        "prices.reduceByKey(lambda a, b: a).collect()",
        "a",
        "not commutative",
    ),
    "one item of a tuple": (
        """
        def merge(a, b):
            return a[0] + b[0], a[1] + 1
        prices.mapValues(lambda p: (p, 1)).reduceByKey(merge).collect()
        """,
        "a[1] + 1",
        "not associative",
    ),
    "combiner of aggregateByKey": (
        "prices.aggregateByKey(0, lambda n, _: n + 1, lambda m, n: max(m, n)).collect()",
        "max(m, n)",
        "gives 2",
    ),
    "combiner picks the other end": (
        "prices.aggregateByKey(0, lambda m, p: max(m, p), lambda m, n: min(m, n)).collect()",
        "min(m, n)",
        "associative",
    ),
    "sum of squares": (
        "prices.values().fold(0, lambda t, p: t + p * p)",
        "t + p * p",
        "associative",
    ),
    "zero that is not neutral": (
        "prices.foldByKey(100, operator.add).collect()",
        "100",
        "zero value",
    ),
    "tree": ("prices.values().treeReduce(lambda a, b: (a + b) / 2)", "(a + b) / 2", "associative"),
    "merged tables lose counts": (
        """
        tables = rows.map(lambda r: (r[0], {r[1]: 1}))
        tables.reduceByKey(lambda a, b: {k: a.get(k, 0) + 1 for k in {**a, **b}}).collect()
        """,
        "{k: a.get(k, 0) + 1 for k in {**a, **b}}",
        "associative",
    ),
}
LOOPS = {
    "filters in a chain": (
        """
        for region in ("north", "east"):
            rows = rows.filter(lambda r: r[0] != region)
        rows.collect()
        """,
        "lambda r: r[0] != region",
        "given when region was 'north', it saw 'east'",
    ),
    "a list of RDDs": (
        """
        def main():
            bands = [prices.filter(lambda p: p[1] > low) for low in (10, 50, 100)]
            return [band.count() for band in bands]
        main()
        """,
        "lambda p: p[1] > low",
        "given when low was 50, it saw 100",
    ),
    "a variable set in a while loop": (
        """
        values, turn = prices.values(), 0
        while turn < 3:
            factor = turn + 2
            def scale(value):
                return value * factor
            values, turn = values.map(scale), turn + 1
        values.collect()
        """,
        "value * factor",
        "given when factor was 2, it saw 4",
    ),
    "two functions of one turn": (
        """
        parts = []
        for name in ("north", "east"):
            parts.append(rows.filter(lambda r: r[0] == name).map(lambda r: (name, 1)))
        sc.union(parts).collect()
        """,
        "lambda r: r[0] == name",
        "it saw 'east'",
    ),
    "a list of lambdas": (
        """
        tests = [lambda p: p > low for low in (10, 50, 100)]
        prices.mapValues(lambda p: sum(test(p) for test in tests)).collect()
        """,
        "lambda p: p > low",
        "all 3 saw low = 100",
    ),
    "a table of lambdas": (
        """
        getters = {}
        for column in (0, 1):
            getters[column] = lambda r: r[column]
        for getter in getters.values():
            rows.map(getter).distinct().count()
        """,
        "lambda r: r[column]",
        "all 2 saw column = 1",
    ),
}
STRINGS = {
    "sortBy": ("rows.sortBy(lambda r: r[2], ascending=False).take(3)", "r[2]", "ranks above"),
    "top": ("rows.map(lambda r: (r[3], r[0])).top(3)", "top(3)", "ranks above"),
    "max as a reducer": (
        "rows.map(lambda r: (r[0], r[2])).reduceByKey(max).collect()",
        "reduceByKey(max)",
        "ranks above",
    ),
    "a reducer that compares": (
        "rows.map(lambda r: (r[0], r[3])).reduceByKey(lambda a, b: a if a > b else b).collect()",
        "a > b",
        "ranks above",
    ),
    "a threshold": (
        'sc.textFile("sales.txt").filter(lambda line: line.split(",")[3].strip() > "100").count()',
        'line.split(",")[3].strip() > "100"',
        "above '100'",
    ),
    "max of a group": (
        "rows.map(lambda r: (r[0], r[2])).groupByKey().mapValues(lambda ps: max(ps)).collect()",
        "max(ps)",
        "ranks above",
    ),
    "the middle of a sorted group": (
        "rows.map(lambda r: (r[0], r[3])).groupByKey().mapValues(lambda v: sorted(v)[9]).collect()",
        "sorted(v)",
        "ranks above",
    ),
    "a named field": (
        """
        Sale = collections.namedtuple("Sale", "region hour price units")
        rows.map(lambda r: Sale(*r)).max(key=lambda sale: sale.price)
        """,
        "sale.price",
        "ranks above",
    ),
    "hours as keys": (
        """
        def parse(row):
            _, hour, *_ = row
            return hour, 1
        rows.map(parse).reduceByKey(operator.add).sortByKey().collect()
        """,
        "sortByKey()",
        "ranks above",
    ),
}
SHARING = {
    "a buffer yielded again": (
        """
        def parse(rows):
            sale = {}
            for row in rows:
                sale["region"] = row[0]
                yield sale
        rows.mapPartitions(parse).filter(lambda sale: sale["region"]).collect()
        """,
        'sale["region"]',
        "it changes {'region': 'north'} into {'region': 'east'}",
    ),
    "a default argument": (
        """
        def tags(row, found=[]):
            found.append(row[0])
            return len(found)
        rows.map(tags).collect()
        """,
        "found.append(row[0])",
        "in place of 1",
    ),
    "a global template": (
        """
        DEFAULTS = {"region": None}
        def fill(row):
            sale = DEFAULTS
            sale.update(region=row[0])
            return sale
        rows.map(fill).collect()
        """,
        "sale.update(region=row[0])",
        "in place of",
    ),
    "a reducer changes what two keys share": (
        """
        def both(row):
            units = [int(row[3])]
            return [(row[0], units), ("all", units)]
        def merge(a, b):
            a += b
            return a
        rows.flatMap(both).reduceByKey(merge).collect()
        """,
        "a += b",
        "it changes [1] into",
    ),
    "the one side of a join": (
        """
        regions = sc.parallelize([("north", {"tax": 1}), ("east", {"tax": 2})])
        def merge(pair):
            price, region = pair
            region["price"] = price
            return region
        prices.join(regions).mapValues(merge).collect()
        """,
        'region["price"]',
        "in place of",
    ),
    "a broadcast value": (
        """
        fees = sc.broadcast({"north": [1], "east": [2], "south": [3]})
        def total(pair):
            parts = fees.value[pair[0]]
            parts.append(pair[1])
            return sum(parts)
        prices.map(total).collect()
        """,
        "parts.append(pair[1])",
        "in place of",
    ),
}
COUNTING = """
        seen = sc.accumulator(0)
        def note(pair):
            seen.add(1)
            return pair
        """
REPEATS = {
    "two actions": (
        COUNTING
        + "noted = prices.map(note); noted.count()\n        noted.collect(); print(seen.value)",
        "map(note)",
        "`seen` is 120 at job.py:10, having counted records twice",
    ),
    "hidden passes": (
        COUNTING + "prices.map(note).sortBy(lambda p: p[1]).collect(); print(seen)",
        "map(note)",
        "a hidden pass of sortBy",
    ),
    "two branches": (
        COUNTING + "n = prices.map(note); n.keys().union(n.values()).count(); print(seen.value)",
        "map(note)",
        "is 120",
    ),
    "a random split": (
        """
        tagged = prices.map(lambda p: (random.random() < 0.8, p))
        tagged.filter(lambda t: t[0]).collect(), tagged.filter(lambda t: not t[0]).collect()
        """,
        "random.random()",
        "the same records gave",
    ),
    "fresh ids joined with themselves": (
        """
        keyed = rows.keyBy(lambda r: uuid.uuid4().hex)
        keyed.mapValues(lambda r: r[0]).join(keyed.mapValues(lambda r: r[1])).count()
        """,
        "uuid.uuid4()",
        "is non-deterministic",
    ),
    "noise from NumPy": (
        "noisy = prices.mapValues(lambda p: p + numpy.random.rand()); noisy.max(), noisy.collect()",
        "numpy.random.rand()",
        "the same records gave",
    ),
    "a random filter": (
        "some = prices.filter(lambda p: random.randrange(2)); some.values().sum() / some.count()",
        "random.randrange(2)",
        "computed for count",
    ),
}
HAZARDS = REDUCERS | LOOPS | STRINGS | SHARING | REPEATS

CORRECT = {
    "float sums": "prices.mapValues(lambda p: p / 7e-9 - 1e10).foldByKey(0, add).collect()",
    "rounded sums": "prices.values().map(lambda p: p / 7).reduce(lambda a, b: round(a + b, 2))",
    "concatenations": """
        prices.mapValues(lambda p: [p]).foldByKey([], operator.add).collect()
        prices.mapValues(lambda p: (p,)).foldByKey((), operator.add).collect()
        prices.mapValues(str).foldByKey("", lambda a, b: a + "," + b).collect()
        prices.mapValues(lambda p: [p]).reduceByKey(lambda a, b: (a + b)[:3]).collect()
        """,
    "keep any": """
        named = rows.map(lambda r: (r[0], (r[0].upper(), 1)))
        named.reduceByKey(lambda a, b: (a[0], a[1] + b[1])).collect()
        rows.map(lambda r: (r[0], len(r[0]))).reduceByKey(lambda a, b: b).collect()
        prices.reduceByKey(lambda a, b: a).keys().collect()
        """,
    "ties": """
        best = rows.map(lambda r: (r[0], (r[2], int(r[1]) // 20)))
        best.reduceByKey(lambda a, b: a if a[1] >= b[1] else b).collect()
        best.reduceByKey(lambda a, b: max(a, b, key=lambda t: t[1])).collect()
        lists = best.mapValues(lambda t: [t])
        lists.reduceByKey(lambda a, b: heapq.nlargest(2, a + b, lambda t: t[1])).collect()
        """,
    "weighted mean": """
        def merge(a, b):
            return (a[0] * a[1] + b[0] * b[1]) / (a[1] + b[1]), a[1] + b[1]
        prices.mapValues(lambda p: (p, 1)).reduceByKey(merge).collect()
        """,
    "a reducer changes its own accumulator": """
        def add(seen, price):
            seen.append(price)
            return seen
        def merge(a, b):
            a.extend(b)
            return a
        prices.aggregateByKey([], add, merge).collect()
        prices.combineByKey(lambda p: [p], add, merge).collect()
        prices.mapValues(lambda p: [p]).reduceByKey(merge).collect()
        prices.values().aggregate([], add, merge)
        rows.map(lambda r: collections.Counter(r[:2])).reduce(operator.iadd)
        """,
    "a buffer that is read at once": """
        def parse(rows):
            sale = {}
            for row in rows:
                sale["region"] = row[0]
                yield sale
        rows.mapPartitions(parse).map(lambda sale: sale["region"]).collect()
        """,
    "a memo, and a record changed in place": """
        MEMO = {}
        def size(row):
            if row[0] not in MEMO:
                MEMO[row[0]] = len(row[0])
            row.append(MEMO[row[0]])
            return row
        rows.map(size).collect()
        """,
    "loops that bind or act": """
        for low in (10, 50):
            prices.filter(lambda p: p[1] > low).count()
        kept = prices
        for region in ("north", "east"):
            kept = kept.filter(lambda p, region=region: p[0] != region)
        for step in (1, 2):
            kept = kept.mapValues(lambda p: p + step).cache()
        kept.collect()
        """,
    "a loop variable that changes nothing": """
        for turn in range(3):
            prices = prices.mapValues(lambda p: p + 1 if p >= 0 else print(turn))
        prices.collect()
        """,
    "a centre that moves on": """
        centre = 0
        for _ in range(3):
            gaps = prices.values().map(lambda p: p - centre)
            centre = centre + gaps.mean() / 2
        gaps.max()
        """,
    "codes and dates": """
        rows.map(lambda r: r[3].zfill(3)).top(3)
        rows.map(lambda r: f"2024-{r[1].zfill(2)}-01").sortBy(lambda day: day).collect()
        rows.flatMap(lambda r: r).distinct().sortBy(lambda word: word).collect()
        """,
    "ids": """
        rows.map(lambda r: (r[3], 1)).reduceByKey(operator.add).sortByKey().collect()
        rows.map(lambda r: (r[1], r[3]) if r[1] < r[3] else (r[3], r[1])).distinct().count()
        """,
    "ids that are only listed": """
        postings = rows.map(lambda r: (r[0], r[3])).groupByKey()
        postings.mapValues(sorted).collect(), postings.map(lambda p: (p[0], sorted(p[1]))).collect()
        """,
    "a filter that spares distinct some work": """
        seen = set()
        rows.keys().filter(lambda name: name not in seen and not seen.add(name)).distinct().count()
        """,
    "an id by its name": """
        def parse(row):
            customer_id = row[3]
            return customer_id, row[0]
        rows.map(parse).sortByKey().collect()
        """,
    "accumulators": COUNTING
    + """cached = prices.map(note).cache(); cached.count(); cached.collect(); print(seen.value)
        summed = prices.map(note).reduceByKey(max)
        summed.count(); summed.collect(); print(seen.value)
        plain = prices.map(note); plain.count(); print(seen.value)
        seen.value = 0; plain.count(); print(seen.value)
        before = seen.value; plain.count(); print(seen.value - before)
        plain.collect()
        """,
    "random values that are computed once or unseen": """
        prices.map(lambda p: random.random() < 0.5).reduce(operator.add)
        prices.sortBy(lambda p: random.random()).collect()
        salted = prices.map(lambda p: ((p[0], random.randrange(4)), p[1])).reduceByKey(operator.add)
        salted.count(), salted.collect()
        named = prices.map(lambda p: (uuid.uuid4().hex, p))
        named.count(), named.take(2), named.collect()
        seeded = prices.filter(lambda p: random.Random(p[1]).random() < 0.5)
        seeded.collect(), seeded.collect()
        """,
    "an empty answer": "prices.filter(lambda p: p[1] < 0).collect()",
}


def job(body):
    return START + textwrap.dedent(body).strip()


def quick_first(table):
    """One style of each kind is in the quick suite."""
    return [
        pytest.param(name, marks=[pytest.mark.slow] * bool(at)) for at, name in enumerate(table)
    ]


@pytest.mark.parametrize(
    "name",
    [each for kind in (REDUCERS, LOOPS, STRINGS, SHARING, REPEATS) for each in quick_first(kind)],
)
def test_a_hazard_is_found_with_its_evidence(tmp_path, name):
    body, code, evidence = HAZARDS[name]
    finding = only(checked(report_on(tmp_path, job(body), sales=SALES)), "hazard")
    assert finding.operations[0].code == code
    assert evidence in words(finding)


@pytest.mark.parametrize("name", quick_first(CORRECT))
def test_a_correct_job_gives_no_finding(tmp_path, name):
    assert checked(report_on(tmp_path, job(CORRECT[name]), sales=SALES)).findings == []


def test_a_passing_oracle_ends_the_search(tmp_path):
    body = job(REDUCERS["pairwise mean"][0])
    assert report_on(tmp_path, body, test=["value > 0"], sales=SALES).findings == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "oracle"),
    [
        ("pairwise mean", {"expected": ["north,1.5", "east,2.5", "south,3.5"]}),
        ("filters in a chain", {"test": ["record[0] != 'north'"]}),
        ("max as a reducer", {"expected": ["north,1.5", "east,2.5", "south,3.5"]}),
        ("a default argument", {"test": ["value == 1"]}),
    ],
)
def test_a_hazard_explains_a_failure(tmp_path, name, oracle):
    body, code, _ = HAZARDS[name]
    findings = report_on(tmp_path, job(body), sales=SALES, **oracle).findings
    assert {(each.kind, each.blame) for each in findings} == {("wrong-output", "code")}
    assert findings[0].operations[0].code == code
    assert "The cause is a hazard" in words(findings[0])


@pytest.mark.slow
def test_a_hazard_does_not_take_the_blame_for_bad_data(tmp_path):
    body, sales = job(REDUCERS["pairwise mean"][0]), [*SALES, "east,9,-99999,1"]
    finding = only(report_on(tmp_path, body, test=["value > 0"], sales=sales), "wrong-output")
    assert "hazard" not in words(finding)


@pytest.mark.slow
def test_non_determinism_explains_a_failure_that_no_replay_repeats(tmp_path):
    body = job("prices.mapValues(lambda p: p + random.random()).reduceByKey(max).collect()")
    report = report_on(tmp_path, body, expected=["north,1.5", "east,2.5", "south,3.5"], sales=SALES)
    assert report.findings[0].operations[0].code == "random.random()"


@pytest.mark.slow
def test_values_that_are_far_apart_in_the_input_are_brought_together(tmp_path):
    body = """
        pairs = sc.textFile("sales.txt").map(str.split).map(lambda r: (r[0], float(r[1])))
        names = sc.textFile("names.txt").map(str.split).map(tuple)
        pairs.join(names).mapValues(lambda v: v[0]).reduceByKey(lambda a, b: (a + b) / 2).collect()
        """
    sales = [f"k{n % 7001} {n}" for n in range(21_000)]
    names = [f"k{n * 5 + 3500} x" for n in range(20_000)]
    finding = only(report_on(tmp_path, body, sales=sales, names=names), "hazard")
    assert finding.operations[0].code == "(a + b) / 2"


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    ["filters in a chain", "sortBy", "max as a reducer", "a buffer yielded again", "two actions"],
)
def test_a_repair_is_verified_by_the_hazard_being_gone(tmp_path, name):
    finding = only(report_on(tmp_path, job(HAZARDS[name][0]), repair=True, sales=SALES), "hazard")
    assert finding.repairs[0].verified


def test_a_reducer_s_witnesses_are_followed_up_to_it_and_no_further(tmp_path):
    job = START + REDUCERS["pairwise mean"][0]
    [finding] = report_on(tmp_path, job, sales=SALES).findings
    assert {each.path[-1].method for each in finding.inputs} == {"map"}
