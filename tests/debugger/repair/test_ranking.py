"""Of the edits that pass, the one that the author meant is offered, or else none is."""

from collections import Counter
from math import log, radians
from statistics import NormalDist

import pytest
from support.diagnosing import blamed, stored, texts
from support.repairing import added, asked, expect, repaired

from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose

pytestmark = pytest.mark.slow

ROWS = [(f"k{n % 6}", n * 37 % 101) for n in range(90)]
LINES = [f"{key},{mark}" for key, mark in ROWS]
PAIRS = """
    def parse(line):
        key, mark = line.split(",")
        return key, int(mark)
    pairs = sc.textFile("marks.txt").map(parse)
"""


def sums(amount):
    return [(key, sum(amount(m) for k, m in ROWS if k == key)) for key in dict(ROWS)]


def first(tmp_path, body, *tests, right=None, lines=LINES, **settings):
    run = stored(tmp_path, PAIRS + body, marks=lines)
    return repaired(run, *tests, expected=right and expect(tmp_path, right), **settings)[0]


def test_a_constant_is_not_fitted_to_a_range_but_expected_rows_bear_it_out(tmp_path):
    body = """
    passed = pairs.mapValues(lambda mark: 1 if mark >= 30 else 0).groupByKey()
    passed.mapValues(lambda flags: 1000 * sum(flags) / len(flags)).collect()
    """
    assert not first(tmp_path, body, "0 <= value <= 100", rerun=False).repairs
    right = [(key, 100 * passed / 15) for key, passed in sums(lambda mark: mark >= 30)]
    finding = first(tmp_path, body, right=right, rerun=False)
    assert blamed(finding) == "1000 * sum(flags)"
    assert "100 * sum(flags)" in added(finding.repairs[0])[0]


def test_of_two_equal_merges_the_one_in_order_wins(tmp_path):
    body = """
    sums = pairs.mapValues(lambda m: (m, 1)).reduceByKey(lambda a, b: (a[0] + a[0], a[1] + b[1]))
    sums.mapValues(lambda s: s[0] / s[1]).collect()
    """
    finding = first(tmp_path, body, "value <= 100", rerun=False)
    assert "a[0] + b[0]" in added(finding.repairs[0])[0]
    assert len(finding.repairs) == 1


@pytest.mark.parametrize(
    ("code", "amount", "fixed"),
    [("m * 0.05", lambda m: m * 0.87, "m * 0.87"), ("m / 9", lambda m: m / 345, "m / 345")],
)
def test_a_constant_is_worked_out_from_the_expected_value(tmp_path, code, amount, fixed):
    body = f"    pairs.mapValues(lambda m: {code}).reduceByKey(lambda a, b: a + b).collect()"
    finding = first(tmp_path, body, right=sums(amount), rerun=False)
    assert fixed in added(finding.repairs[0])[0]


def test_a_repair_names_the_record_that_meets_the_fault(tmp_path):
    body = """
    MARK = 37
    pairs.mapValues(lambda m: int(m > MARK)).reduceByKey(lambda a, b: a + b).collect()
    """
    finding = first(tmp_path, body, right=sums(lambda mark: int(mark >= 37)))
    assert texts(finding, "culprit") == ["k1,37"]
    assert finding.operations[0].values == ["37 > 37 = False"]


def test_an_argument_inside_a_main_function(tmp_path):
    body = """
    def main():
        return pairs.foldByKey(1, lambda a, b: a + b).collect()
    main()
    """
    finding = first(tmp_path, body, right=sums(int))
    assert "foldByKey(0," in added(finding.repairs[0])[0] and finding.repairs[0].verified


def test_a_string_is_fixed_from_the_expected_rows(tmp_path):
    body = """
    def band(mark):
        return "high" if mark > 50 else "lo"
    pairs.map(lambda p: ((p[0], band(p[1])), 1)).reduceByKey(lambda a, b: a + b).collect()
    """
    bands = [(key, "high" if mark > 50 else "low") for key, mark in ROWS]
    right = [(*each, bands.count(each)) for each in dict.fromkeys(bands)]
    assert '"low"' in added(first(tmp_path, body, right=right, rerun=False).repairs[0])[0]


def test_a_crash_is_not_fixed_by_reading_another_field(tmp_path):
    job = """
    rows = sc.textFile("log.txt").map(lambda line: line.split())
    rows.map(lambda row: (row[0], int(row[2]))).reduceByKey(lambda a, b: a + b).collect()
    """
    lines = [f"h{n % 4} {200 + n % 3} {n if n % 5 else '-'}" for n in range(60)]
    finding = repaired(stored(tmp_path, job, log=lines), rerun=False)[0]
    assert "int(row[2]) if row[2].isdigit() else 0" in added(finding.repairs[0])[0]


def test_a_top_n_is_not_reversed_to_hide_what_fails(tmp_path):
    body = """
    scaled = pairs.mapValues(lambda m: m * 1000 if m > 90 else m)
    scaled.takeOrdered(3, key=lambda pair: -pair[1])
    """
    assert blamed(first(tmp_path, body, "value <= 100")) in ("m * 1000", "m > 90")


def test_rows_that_the_same_repair_brings_back_are_no_second_finding(tmp_path):
    run = stored(tmp_path, PAIRS + "    pairs.takeOrdered(3, key=lambda p: p[1])", marks=LINES)
    right = expect(tmp_path, sorted(ROWS, key=lambda row: -row[1])[:3])
    (finding,) = diagnose(run, Oracles.parse(expected=str(right)), Options(workers=1)).findings
    assert finding.repairs[0].verified
    assert any(note.startswith("The repair also fixes") for note in finding.notes)


def test_with_no_repair_an_unread_variable_points_at_the_missing_code(tmp_path):
    job = """
    def parse(line):
        key, mark = line.split(",")
        return key, 0
    sc.textFile("marks.txt").map(parse).reduceByKey(max).collect()
    """
    right = expect(tmp_path, [(key, "pass") for key in dict(ROWS)])
    finding = repaired(stored(tmp_path, job, marks=LINES), expected=right, rerun=False)[0]
    assert not finding.repairs
    assert blamed(finding) == "key, 0" and "never reads `mark`" in finding.operations[0].evidence


def test_the_operation_that_fed_a_crash_follows_the_one_that_raised(tmp_path):
    body = """
    def is_high(pair):
        return pair[0] > 50
    pairs.filter(is_high).collect()
    """
    finding = first(tmp_path, body, rerun=False)
    assert not finding.repairs  # and `pair[0] != 50` is no answer
    assert asked(finding) == ["return pair[1] > 50", "return int(mark), key"]
    assert [each.code for each in finding.operations[:2]] == ["pair[0] > 50", "pair[0]"]
    assert finding.operations[0].evidence == "raised it"


def test_a_crash_is_not_dodged_by_starving_its_branch(tmp_path):
    job = """
    def parse(line):
        name, kind, mark = line.split(",")
        return name, kind, mark
    def scaled(row):
        if row[1] == "long":
            return row[2] / 2
        return row[2]
    sc.textFile("marks.txt").map(parse).map(scaled).collect()
    """
    lines = [f"n{n},{'long' if n % 3 else 'short'},{n}" for n in range(30)]
    finding = repaired(stored(tmp_path, job, marks=lines), rerun=False)[0]
    assert added(finding.repairs[0])[0] in ("return int(row[2]) / 2", "return float(row[2]) / 2")


def test_a_helper_that_nothing_calls_is_tried_with_its_imports(tmp_path):
    body = """
    import math
    STEP = 10
    def band(mark):
        return math.floor(mark / STEP)
    pairs.reduceByKey(max).map(lambda pair: (pair[0], pair[1])).collect()
    """
    right = [(key, max(m for k, m in ROWS if k == key) // 10) for key in dict(ROWS)]
    finding = first(tmp_path, body, right=right, rerun=False)
    assert "band(" in added(finding.repairs[0])[0]


def test_the_constant_that_a_fixed_operation_reads_comes_next(tmp_path):
    body = """
    WRAP = 7
    pairs.mapValues(lambda m: m - 20).mapValues(lambda m: m + WRAP if m < 0 else m).collect()
    """
    right = [(key, m - 20 + 24 * (m < 20)) for key, m in ROWS]
    finding = first(tmp_path, body, right=right, rerun=False)
    assert "WRAP = 7" in [each.code for each in finding.operations[:2]]


def test_edits_that_are_as_likely_and_disagree_become_a_question(tmp_path):
    body = """
    import math
    most = 500
    rarity = pairs.mapValues(lambda m: math.log((m + 1) / most))
    rarity.reduceByKey(lambda a, b: a + b).collect()
    """
    finding = first(tmp_path, body, "value >= 0", rerun=False)
    assert not finding.repairs and "disagree" in finding.notes[-1]
    product, quotient = asked(finding)
    assert "(m + 1) * most" in product and "most / (m + 1)" in quotient
    key = finding.question.output[2:4]
    right = dict(sums(lambda m: log(500 / (m + 1))))[key]
    assert eval(finding.question.answers[1].value) == (key, pytest.approx(right))


def test_a_rare_edit_is_not_offered_for_keeping_outputs_that_may_be_wrong_too(tmp_path):
    body = """
    links = pairs.values().flatMap(lambda m: [(m % 7, m % 5), (m % 5, m % 7)]).distinct()
    labels = links.keys().distinct().map(lambda node: (node, node))
    for _ in range(2):
        labels = labels.union(links.join(labels).values()).reduceByKey(max)
    labels.collect()
    """
    finding = first(tmp_path, body, "value <= key")
    assert not finding.repairs
    finding = first(tmp_path, body, right=[(node, 0) for node in range(7)])
    assert "reduceByKey(min)" in added(finding.repairs[0])[0]


def test_a_top_ten_of_one_fault_is_one_finding_that_asks_about_its_units(tmp_path):
    celsius = [NormalDist(15, 6).inv_cdf((n * 37 % 2000 + 0.5) / 2000) for n in range(2000)]
    lines = [
        f"s{n % 23},{c * 9 / 5 + 32:.1f},F" if n % 101 == 0 else f"s{n % 23},{c:.1f},C"
        for n, c in enumerate(celsius)
    ]
    body = """
    def celsius(row):
        return (float(row[1]) - 32) * 9 / 5 if row[2] == "F" else float(row[1])
    rows = sc.textFile("heat.txt").map(lambda line: line.split(","))
    highest = rows.map(lambda row: (row[0], celsius(row))).reduceByKey(max)
    highest.sortBy(lambda pair: -pair[1]).take(10)
    """
    [finding] = repaired(stored(tmp_path, body, heat=lines), "value < 50", rerun=False)
    assert not finding.repairs and "* 5 / 9" in asked(finding)[0]


def test_a_row_that_differs_by_a_rounding_does_not_hide_the_repair(tmp_path):
    body = """
    totals = pairs.mapValues(lambda m: m / 10).reduceByKey(lambda a, b: a + b)
    totals.map(lambda pair: f"{pair[0]},{pair[1]:.2f}").collect()
    """
    right = [
        (key, round(total + 0.01 * (key == "k3"), 2)) for key, total in sums(lambda m: m / 100)
    ]
    repair = first(tmp_path, body, right=right).repairs[0]
    assert "m / 100" in added(repair)[0]
    assert not repair.verified and "leaves 1 failing output" in repair.effect


def test_an_outlier_is_bad_data_whatever_separates_the_fields(tmp_path):
    lines = [f"{n}::{n % 7}::{55 if n == 300 else 1 + n * 11 % 5}" for n in range(600)]
    body = """
    fields = sc.textFile("stars.txt").map(lambda line: line.split("::"))
    fields.map(lambda f: (f[1], float(f[2]))).reduceByKey(max).collect()
    """
    [finding] = repaired(stored(tmp_path, body, stars=lines), "value <= 5", rerun=False)
    assert finding.blame == "data" and 'split("::")[2]) <' in added(finding.repairs[0])[0]


@pytest.mark.parametrize("test", ['kind == "sale"', 'kind in {"sale"}'])
def test_a_forgotten_case_is_added(tmp_path, test):
    rows = [(key, ("sale", "fee", "tip", "void")[mark % 4], mark) for key, mark in ROWS]
    body = f"""
    def signed(line):
        key, kind, amount = line.split(",")
        return key, int(amount) if {test} else 0
    sc.textFile("till.txt").map(signed).reduceByKey(lambda a, b: a + b).collect()
    """
    run = stored(tmp_path, body, till=[",".join(map(str, row)) for row in rows])
    paid = [(key, amount) for key, kind, amount in rows if kind in ("sale", "tip")]
    right = [(key, sum(m for k, m in paid if k == key)) for key in dict(ROWS)]
    finding = repaired(run, expected=expect(tmp_path, right), rerun=False)[0]
    assert '"sale", "tip"' in added(finding.repairs[0])[0]


@pytest.mark.parametrize(
    ("shared", "call"), [("Scale()", "shared.value.of(m)"), ("{0: of}", "shared.value[0](m)")]
)
def test_code_within_a_broadcast_value_is_ranked_and_repaired(tmp_path, shared, call):
    function = "return 90 - m if m > 90 else m"
    body = f"""
    def of(m):
        {function}
    class Scale:
        def of(self, m):
            {function}
    shared = sc.broadcast({shared})
    pairs.mapValues(lambda m: {call}).reduceByKey(min).collect()
    """
    least = [min(m - 90 * (m > 90) for k, m in ROWS if k == key) for key in dict(ROWS)]
    finding = first(tmp_path, body, right=list(zip(dict(ROWS), least, strict=True)), rerun=False)
    assert blamed(finding) == "90 - m" and "m - 90" in added(finding.repairs[0])[0]


def test_a_crash_for_want_of_a_partner_gets_a_guard_and_keeps_its_outer_join(tmp_path):
    body = """
    names = sc.parallelize([(f"k{n}", {"name": n}) for n in range(6)])
    pairs.leftOuterJoin(names).map(lambda pair: pair[1][1]["name"]).collect()
    """
    finding = first(tmp_path, body, lines=[*LINES, "k99,9000"])
    assert "None if pair[1][1] is None else" in added(finding.repairs[0])[0]
    assert finding.repairs[0].verified and finding.blame == "code"


def test_a_line_that_feeds_other_outputs_is_not_filtered_out(tmp_path):
    lines = ["to be or not"] * 40 + ["not to be so"] * 9 + ["to be  or not"]
    body = 'sc.textFile("play.txt").flatMap(lambda line: line.split(" ")).countByValue()'
    run = stored(tmp_path, body, play=lines)
    [finding] = repaired(run, "key != ''", rerun=False)
    assert not finding.repairs and "failing rows vanish" in finding.notes[-1]
    right = expect(tmp_path, Counter(" ".join(lines).split()).items())
    [finding] = repaired(run, expected=right, rerun=False)
    assert "line.split()" in added(finding.repairs[0])[0]


def test_a_conversion_that_the_line_before_has_needs_expected_rows(tmp_path):
    body = """
    from math import radians
    def turn(mark):
        east = radians(mark - 50)
        west = 50 - mark
        return abs(east) + abs(west)
    pairs.mapValues(turn).reduceByKey(max).collect()
    """
    assert not first(tmp_path, body, "0 <= value < 10", rerun=False).repairs
    right = [(k, max(2 * radians(abs(m - 50)) for j, m in ROWS if j == k)) for k in dict(ROWS)]
    finding = first(tmp_path, body, right=right, rerun=False)
    assert added(finding.repairs[0]) == ["west = radians(50 - mark)"]


def test_none_is_not_disguised_as_text(tmp_path):
    body = """
    def band(mark):
        return {0: "low", 1: "high"}.get(mark // 40)
    pairs.map(lambda pair: (band(pair[1]), 1)).reduceByKey(lambda a, b: a + b).collect()
    """
    finding = first(tmp_path, body, "key is not None", rerun=False)
    assert not any("str(" in each.diff for each in finding.repairs)


def test_a_label_that_only_names_its_output_gets_no_search(tmp_path):
    finding = first(tmp_path, "    pairs.reduceByKey(max).collect()", wrong=["key == 'k1'"])
    assert not finding.repairs and "only names the output" in finding.notes[-1]
    assert not any("an edit here" in each.evidence for each in finding.operations)


def test_a_label_is_not_met_by_bending_a_constant_or_renaming_its_key(tmp_path):
    body = """
    named = pairs.map(lambda p: ("low" if p[0] < "k3" else "high", p[1] / 10))
    named.reduceByKey(lambda a, b: a + b).collect()
    """
    finding = first(tmp_path, body, wrong=["key == 'low' and value > 100"], rerun=False)
    assert not finding.repairs and finding.notes[-1].startswith("No repair")


def test_a_reducer_that_adds_one_gets_its_other_operand(tmp_path):
    body = "    pairs.mapValues(lambda m: 1).reduceByKey(lambda a, b: a + 1).collect()"
    finding = first(tmp_path, body, "value >= 14", lines=LINES[3:], rerun=False)
    assert "lambda a, b: a + b" in added(finding.repairs[0])[0]


def test_failures_are_not_repaired_by_moving_them_to_another_key(tmp_path):
    lines = [f"{'ab'[n % 2]},ok,{n % 9 + 1 + 7000 * (n + 1) * (n % 15 == 0)}" for n in range(90)]
    body = """
    rows = sc.textFile("rides.txt").map(lambda line: line.split(","))
    rows.map(lambda f: (f[0], int(f[2]))).reduceByKey(max).collect()
    """
    findings = repaired(stored(tmp_path, body, rides=lines), "value < 100")
    assert 0 < len(findings) <= 2
    assert not any("(f[1]," in repair.diff for each in findings for repair in each.repairs)


def test_a_question_about_a_crash_shows_an_output_of_the_record_that_crashed(tmp_path):
    body = """
    pairs = sc.textFile("data.txt").map(lambda line: line.split(","))
    pairs.map(lambda f: (f[0], 60 // (int(f[1]) - 1))).collect()
    """
    lines = [f"k{n},{2 + n}" for n in range(20)] + ["last,1"]
    [finding] = repaired(stored(tmp_path, body, data=lines), rerun=False)
    assert finding.question.answers and all("'last'" in e.value for e in finding.question.answers)
