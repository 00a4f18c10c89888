"""Jobs of many shapes, each with a known fault."""

import pytest
from support.commands import write
from support.diagnosing import blamed, findings, places, stored, texts

from bigdebug.analyzer.errors import Refusal

pytestmark = pytest.mark.slow  # each runs a job

PAIRS = """
def parse(line):
    name, amount = line.split(",")
    return name, float(amount)
pairs = sc.textFile("data.txt").map(parse)
"""
TOTALS = PAIRS + "pairs.reduceByKey(lambda a, b: a + b).collect()"
MEANS = PAIRS + "pairs.groupByKey().mapValues(lambda v: sum(v) / len(v)).collect()"


def readings(count=200, keys=5, **put):
    """Amounts from 10 to 39. `at7="x"` makes line 7 that."""
    lines = [f"k{n % keys},{10 + n * 7 % 30}" for n in range(count)]
    for name, line in put.items():
        lines[int(name[2:]) - 1] = line
    return lines


def test_a_test_that_nothing_fails_gives_no_finding(tmp_path):
    assert findings(stored(tmp_path, TOTALS, data=readings()), "value > 0") == []


def test_the_operation_is_told_from_others_on_its_line(tmp_path):
    job = """
    def hours(time): return int(time[:2]) + int(time[3:]) / 60
    def span(a, b): d = hours(b) - hours(a); return round(d - 24 if d < 0 else d, 2) * 1.0
    rows = sc.textFile("data.txt").map(lambda line: line.split(","))
    rows.map(lambda r: (r[0][:2], span(r[0], r[1]))).reduceByKey(lambda a, b: a + b).collect()
    """
    data = [f"{n % 24:02}:10,{(n + 1) % 24:02}:30" for n in range(96)]
    [finding] = findings(stored(tmp_path, job, data=data), "value >= 0")
    first = finding.operations[0]
    assert (first.code, first.line, first.column, first.score) == ("d - 24", 3, 54, 1.0)
    assert (finding.blame, finding.minimal, texts(finding)) == ("code", True, ["23:10,00:30"])


@pytest.mark.parametrize("formula", ["ochiai", "op2", "barinel"])
def test_each_formula_ranks_a_rare_branch_first(tmp_path, formula):
    job = PAIRS + "pairs.mapValues(lambda v: v - 50 if v > 38 else v).collect()"
    [finding] = findings(stored(tmp_path, job, data=readings(60)), "value > 0", formula=formula)
    assert (blamed(finding), finding.count) == ("v - 50", 2)


def test_the_outlier_is_blamed_though_ordinary_records_fail_alone(tmp_path):
    run = stored(tmp_path, MEANS, data=readings(at133="k2,9999"))
    [finding] = findings(run, "value < 30")
    assert (places(finding), finding.blame) == ([("data.txt", 133)], "data")
    assert blamed(finding) == "float(amount)"


def test_with_no_oracle_nan_is_found(tmp_path):
    [finding] = findings(stored(tmp_path, TOTALS, data=readings(at77="k1,NaN")))
    assert (places(finding), finding.blame) == ([("data.txt", 77)], "data")


JOINED = """
sales = sc.textFile("sales.txt").map(lambda l: l.split(",")).map(lambda f: (f[0], int(f[1])))
prices = sc.textFile("prices.txt").map(lambda l: l.split(",")).map(lambda f: (f[0], float(f[1])))
worth = sales.join(prices).mapValues(lambda both: both[0] * both[1])
"""
SALES = [f"p{n % 20},{1 + n % 4}" for n in range(200)]
PRICES = [f"p{n},{5 + n % 3}" for n in range(20)]


@pytest.mark.parametrize("ending", ["worth.collect()", "worth.reduceByKey(min).collect()"])
def test_behind_a_join_either_side_can_be_the_culprit(tmp_path, ending):
    prices = [*PRICES[:7], "p7,-5", *PRICES[8:]]
    [finding] = findings(stored(tmp_path, JOINED + ending, sales=SALES, prices=prices), "value > 0")
    assert finding.minimal and texts(finding, "culprit") == ["p7,-5"]
    assert [each.source for each in finding.inputs] == ["prices.txt", "sales.txt"]

    run = stored(tmp_path, JOINED + ending, sales=[*SALES, "p7,-2"], prices=PRICES)
    [finding] = findings(run, "value > 0")
    assert (texts(finding, "culprit"), texts(finding, "witness")) == (["p7,-2"], ["p7,6"])


def test_losing_the_partner_in_an_outer_join_is_not_the_failure(tmp_path):
    job = JOINED + "sales.leftOuterJoin(prices).mapValues(lambda v: v[0] * (v[1] or 0)).collect()"
    run = stored(tmp_path, job, sales=SALES, prices=[*PRICES[:7], "p7,-5", *PRICES[8:]])
    [finding] = findings(run, "value > 0")
    assert (texts(finding, "culprit"), texts(finding, "witness")) == (["p7,-5"], ["p7,4"])

    [finding] = findings(stored(tmp_path, job, sales=[*SALES, "p7,-2"], prices=PRICES), "value > 0")
    assert (texts(finding), finding.minimal) == (["p7,-2"], True)


def test_a_failure_that_needs_three_records_from_two_files(tmp_path):
    job = """
    orders = sc.textFile("orders.txt").map(lambda l: tuple(l.split(",")))
    people = sc.textFile("people.txt").map(lambda l: tuple(l.split(",")))
    orders.join(people).map(lambda j: (j[1][0], 1)).reduceByKey(lambda a, b: a + b).collect()
    """
    orders = [f"c{n % 30},o{n}" for n in range(120)]
    people = [f"c{n},name{n}" for n in range(30)] + ["c4,again"]
    [finding] = findings(stored(tmp_path, job, orders=orders, people=people), "value == 1")
    assert (finding.minimal, finding.count) == (True, 4)
    assert texts(finding, "culprit") == ["c4,again", "c4,name4"]
    assert [text[:4] for text in texts(finding, "witness")] == ["c4,o"]


def test_behind_two_shuffles_the_failing_key_may_change(tmp_path):
    job = (
        PAIRS
        + """
totals = pairs.reduceByKey(lambda a, b: a + b)
totals.map(lambda kv: (kv[1] // 100, 1)).reduceByKey(lambda a, b: a + b).collect()
"""
    )
    [finding] = findings(stored(tmp_path, job, data=readings(at50="k4,-90000")), "key >= 0")
    assert (places(finding), finding.minimal, finding.exact) == ([("data.txt", 50)], True, True)


def test_a_line_that_also_feeds_other_keys_is_held_to_its_trace(tmp_path):
    job = """
    counts = sc.textFile("data.txt").flatMap(str.split).map(lambda w: (w, 1))
    rare = counts.reduceByKey(lambda a, b: a + b).filter(lambda kv: kv[1] == 1)
    rare.map(lambda kv: (len(kv[0]), kv[0])).reduceByKey(min).collect()
    """
    run = stored(tmp_path, job, data=["aa zz", "aa", "b"])
    [finding] = findings(run, "value != 'zz'")
    assert texts(finding) == ["aa zz"] and "other keys" in finding.notes[0]


def test_a_fault_in_a_method_of_a_sibling_module(tmp_path):
    module = """
    class Tariff:
        def price(self, units):
            if units > 38:
                return 100 - units * 3
            return units * 2
    """
    write(tmp_path, "tariffs.py", module)
    job = (
        PAIRS
        + "from tariffs import Tariff\npairs.mapValues(Tariff().price).reduceByKey(min).collect()"
    )
    [finding] = findings(stored(tmp_path, job, data=readings()), "value > 0")
    first = finding.operations[0]
    assert (first.file, first.line, first.function) == ("tariffs.py", 4, "price")
    assert finding.blame == "code"


@pytest.mark.parametrize(
    ("ending", "test"),
    [
        ("pairs.values().sum()", "value < 1e6"),
        ("pairs.values().mean()", "record < 40"),
        ("pairs.values().max()", "value < 100"),
        ("pairs.first()\npairs.values().reduce(lambda a, b: a + b)", "value < 1e6"),
        ("pairs.sortBy(lambda kv: -kv[1]).take(3)", "value < 100"),
        ("pairs.takeOrdered(3, lambda kv: -kv[1])", "value < 100"),
        ("pairs.values().countByValue()", "key < 100"),
        ("pairs.distinct().cache().repartition(3).collect()", "value < 100"),
        (
            "pairs.foldByKey(0, max).map(lambda kv: '%s %d' % kv).saveAsTextFile('out')",
            "len(record) < 6",
        ),
    ],
)
def test_every_kind_of_action_is_judged(tmp_path, ending, test):
    [finding] = findings(stored(tmp_path, PAIRS + ending, data=readings(at140="k3,5000000")), test)
    assert (places(finding), finding.minimal) == ([("data.txt", 140)], True)


def test_only_the_outputs_that_were_taken_are_judged(tmp_path):
    run = stored(tmp_path, PAIRS + "pairs.take(5)", data=readings(at9="k0,-1"))
    assert findings(run, "value > 0") == []


def test_at_picks_the_action(tmp_path):
    job = PAIRS + "pairs.collect()\npairs.mapValues(abs).collect()"
    run = stored(tmp_path, job, data=readings(at9="k0,-1"))
    assert findings(run, "value > 0", at=7) == []
    assert places(findings(run, "value > 0", at=6)[0]) == [("data.txt", 9)]
    with pytest.raises(Refusal, match=r"--at 3.*6 \(collect\), 7 \(collect\)"):
        findings(run, "value > 0", at=3)


def test_a_header_dropped_by_its_index_stays_dropped(tmp_path):
    job = """
    rows = sc.textFile("data.txt").zipWithIndex().filter(lambda r: r[1] > 0).keys()
    rows.map(lambda l: l.split(",")).map(lambda f: (f[0], int(f[1]))).reduceByKey(min).collect()
    """
    run = stored(tmp_path, job, data=readings(at1="name,amount", at120="k1,-3"))
    [finding] = findings(run, "value > 0")
    assert (places(finding), finding.minimal) == ([("data.txt", 120)], True)


def test_a_coarse_trace_is_narrowed_and_keeps_the_header_that_it_needs(tmp_path):
    job = """
    import csv
    def parse(lines):
        for row in csv.DictReader(lines):
            yield row["name"], int(row["amount"])
    sc.textFile("data.txt", 1).mapPartitions(parse).reduceByKey(min).collect()
    """
    run = stored(tmp_path, job, data=readings(3000, at1="name,amount", at2500="k1,-300"))
    [finding] = findings(run, "value > 0")
    assert places(finding) == [("data.txt", 1), ("data.txt", 2500)]
    assert (finding.exact, finding.minimal, texts(finding, "culprit")) == (False, True, ["k1,-300"])


def test_a_failure_that_depends_on_partitioning(tmp_path):
    job = """
    numbers = sc.parallelize([("k", n) for n in range(1, 41)], 4)
    numbers.aggregateByKey(0, lambda a, b: a + b, lambda a, b: -a - b if a > 0 else a - b).collect()
    """
    [finding] = findings(stored(tmp_path, job), "value > 0")
    assert finding.minimal and len({(each.line - 1) // 10 for each in finding.inputs}) == 2
    assert len(finding.inputs) == 2 and finding.operations[0].line == 3


def test_a_broadcast_table_is_named_where_it_entered(tmp_path):
    job = PAIRS + (
        "rates = sc.broadcast({f'k{n}': 2 - n for n in range(5)})\n"
        "pairs.map(lambda kv: (kv[0], kv[1] * rates.value[kv[0]])).reduceByKey(max).collect()"
    )
    [finding] = findings(stored(tmp_path, job, data=readings()), "value >= 0")
    assert finding.count == 2 and finding.blame != "data"
    entered, used = (each.code for each in finding.operations[:2])
    assert entered.startswith("rates = sc.broadcast(") and "rates.value[kv[0]]" in used


def test_independent_faults_give_a_finding_each(tmp_path):
    job = (
        PAIRS
        + """
def charge(v):
    if v == 41:
        return v - 100
    if v == 42:
        return v * -1
    return v
pairs.mapValues(charge).reduceByKey(min).collect()
"""
    )
    faults = {"at5": "k1,41", "at6": "k2,41", "at7": "k3,41", "at8": "k4,42", "at9": "k5,-9999"}
    found = findings(stored(tmp_path, job, data=readings(400, 20, **faults)), "value > 0")
    assert sorted((each.count, each.blame, blamed(each)) for each in found) == [
        (1, "code", "v * -1"),
        (1, "data", "float(amount)"),
        (3, "code", "v - 100"),
    ]
    assert found[0].count == 3


def test_two_causes_in_one_output(tmp_path):
    run = stored(tmp_path, TOTALS, data=readings(at11="k0,nan", at21="k0,9999999"))
    assert sorted(map(texts, findings(run, "value < 5000"))) == [["k0,9999999"], ["k0,nan"]]


def test_thousands_of_outputs_with_one_cause_give_one_finding(tmp_path):
    job = PAIRS + "pairs.mapValues(lambda v: -v if v >= 25 else v).collect()"
    [finding] = findings(stored(tmp_path, job, data=readings(6000)), "value > 0")
    assert (finding.count, blamed(finding), finding.blame) == (3000, "-v", "code")


def test_a_new_exception_is_not_the_failure(tmp_path):
    job = PAIRS + "pairs.groupByKey().mapValues(lambda v: sum(v) / (len(v) - 1)).collect()"
    [finding] = findings(stored(tmp_path, job, data=readings(at30="k4,90000")), "value < 1000")
    assert (len(finding.inputs), texts(finding, "culprit")) == (2, ["k4,90000"])


def test_no_record_is_blamed_when_any_few_would_fail(tmp_path):
    data = [line for n, line in enumerate(readings()) if not line.startswith("k2") or n < 40]
    [finding] = findings(stored(tmp_path, TOTALS, data=data), "value > 500")
    assert texts(finding, "culprit") == [] and finding.blame == "undecided"
    assert "ordinary" in finding.notes[0]


def test_a_failure_that_no_replay_repeats_says_so(tmp_path):
    job = (
        PAIRS + "import os\npairs.mapValues(lambda v: -v if os.path.exists('flag') else v).take(1)"
    )
    (tmp_path / "flag").touch()
    run = stored(tmp_path, job.replace("take(1)", "reduceByKey(min).collect()"), data=readings())
    (tmp_path / "flag").unlink()
    [finding] = findings(run, "value > 0")
    assert not finding.minimal and "did not fail as the run did" in finding.notes[0]
    assert (texts(finding, "culprit"), finding.blame) == ([], "undecided")


def test_a_failure_that_builds_up_over_thousands_of_records_blames_none(tmp_path):
    [finding] = findings(stored(tmp_path, TOTALS, data=readings(3000, 1)), "value < 50000")
    assert (finding.minimal, finding.blame, texts(finding, "culprit")) == (False, "undecided", [])
    assert len(finding.inputs) <= 5 and "builds up" in finding.notes[0]


def test_without_time_the_trace_is_given_and_marked_not_minimal(tmp_path):
    run = stored(tmp_path, TOTALS, data=readings(at30="k4,-90000"))
    [finding] = findings(run, "value > 0", budget=0)
    assert (finding.minimal, finding.traced) == (False, 40)
    assert finding.inputs and "time ran out" in finding.notes[0]


def test_each_optimisation_saves_work_and_changes_no_answer(tmp_path, monkeypatch):
    from bigdebug.debugger.dataflow.rdd.flow import RddDataflow

    replayed, trial = [], RddDataflow.trial

    def counted(subject, records, *rest, **named):
        replayed[-1] += len(records)
        return trial(subject, records, *rest, **named)

    monkeypatch.setattr(RddDataflow, "trial", counted)
    run = stored(tmp_path, TOTALS, data=readings(40_000, at31000="k4,-9e9"))
    for without in [], ["pushdown"], ["influence"], ["lineage", "influence"]:
        replayed.append(0)
        [finding] = findings(run, "value > 0", without=frozenset(without))
        assert (places(finding), finding.minimal) == ([("data.txt", 31000)], True)
    assert replayed[0] < 8000  # the size of the trace
    assert replayed[0] < min(replayed[1:])


def test_an_outlier_behind_a_join_is_found_among_the_shuffled_records(tmp_path):
    job = JOINED + "worth.map(lambda pair: ('all', pair[1])).reduceByKey(min).collect()"
    run = stored(tmp_path, job, sales=[*["p7,3"] * 20_000, "p7,-2", *SALES], prices=PRICES)
    [quick], [slow] = (
        findings(run, "value > 0", without=frozenset(without)) for without in ([], ["influence"])
    )
    assert texts(quick) == texts(slow) == ["p7,-2", "p7,6"]
    assert quick.narrowing[-2] < 300 < slow.narrowing[2]


def test_overlapping_traces_spare_reading_either(tmp_path):
    job = """
    rows = sc.textFile("data.txt").map(lambda line: line.split(","))
    rows.flatMap(lambda f: [(f[0], int(f[2])), (f[1], int(f[2]))]).reduceByKey(max).collect()
    """
    data = [f"a{n % 10},b{n // 10 % 10},{n % 7}" for n in range(30_000)] + ["a1,b2,99"]
    run = stored(tmp_path, job, data=data)
    [quick], [slow] = (
        findings(run, "value < 7", without=frozenset(without)) for without in ([], ["overlap"])
    )
    assert texts(quick) == texts(slow) == ["a1,b2,99"]
    assert quick.count == 2 and quick.trials < slow.trials


def test_a_label_ranks_inputs_by_influence(tmp_path):
    run = stored(tmp_path, TOTALS, data=readings(at88="k2,800"))
    [finding] = findings(run, wrong=["key == 'k2'"])
    assert (finding.inputs[0].line, finding.minimal, finding.blame) == (88, False, "data")
    assert texts(finding, "culprit") == ["k2,800"]


def test_a_label_finds_the_operation_and_a_record_that_ran_it(tmp_path):
    job = PAIRS + "pairs.mapValues(lambda v: v + 1 if v == 20.5 else v).foldByKey(0, max).collect()"
    run = stored(tmp_path, job, data=readings(at88="k2,20.5"))
    [finding] = findings(run, wrong=["key == 'k2'"])
    assert (blamed(finding), texts(finding, "culprit")) == ("v + 1", ["k2,20.5"])


def test_the_expected_value_names_the_record_without_which_it_holds(tmp_path):
    truth = write(tmp_path, "truth.csv", "name,total\na,30\nb,12\n")
    run = stored(tmp_path, TOTALS, data=["a,1", "a,20", "b,12", "a,7", "a,9"])
    [finding] = findings(run, expected=truth)
    assert "should be ('a', 30)" in finding.summary and not finding.minimal
    assert texts(finding, "culprit") == ["a,7"]


def test_an_expected_total_finds_the_duplicates_that_multiply_a_join(tmp_path):
    job = JOINED + "worth.values().sum()"
    right = sum((1 + n % 4) * (5 + n % 20 % 3) for n in range(200))
    truth = write(tmp_path, "truth.csv", f"{right}\n")
    run = stored(tmp_path, job, sales=SALES, prices=[*PRICES, "p3,6"])
    [finding] = findings(run, expected=truth)
    assert texts(finding, "culprit") == ["p3,6"]  # only without it is the total right
    assert {"p3,5", "p3,4"} <= set(texts(finding, "witness"))


def test_of_two_equal_rows_the_later_is_the_duplicate(tmp_path):
    right = sum((1 + n % 4) * (5 + n % 20 % 3) for n in range(200))
    run = stored(tmp_path, JOINED + "worth.values().sum()", sales=SALES, prices=[*PRICES, "p3,5"])
    [finding] = findings(run, expected=write(tmp_path, "truth.csv", f"{right}\n"))
    assert [each.line for each in finding.inputs if each.role == "culprit"] == [21]


def test_an_output_that_comes_too_often_fails(tmp_path):
    truth = write(tmp_path, "truth.csv", "a,1\nb,2\n")
    run = stored(tmp_path, PAIRS + "pairs.collect()", data=["a,1", "b,2", "a,1"])
    [finding] = findings(run, expected=truth)
    assert "more often" in finding.summary and places(finding) == [("data.txt", 3)]


def test_a_partner_is_dropped_where_good_records_can_do_without_one(tmp_path):
    job = JOINED + "sales.leftOuterJoin(prices).map(lambda p: (p[1][1], p[1][0] * 10)).collect()"
    [finding] = findings(stored(tmp_path, job, sales=SALES, prices=PRICES), "value < 5")
    assert finding.minimal and [each.source for each in finding.inputs] == ["sales.txt"]


def test_where_the_key_fails_the_operations_of_the_key_come_first(tmp_path):
    job = """
    def parse(line):
        amount, word = line.split(",")
        count = int(amount)
        return word.strip(), count
    sc.textFile("data.txt").map(parse).collect()
    """
    lines = [f"{n % 3},{'Aa' if n % 4 else 'bb'}{'xyz'[n % 3]}" for n in range(40)]
    finding = findings(stored(tmp_path, job, data=lines), "key.islower() and value >= 0")[0]
    assert blamed(finding) == "word.strip()"


def test_inputs_of_a_loop_are_said_to_fail_in_its_last_round(tmp_path):
    job = """
    pairs = sc.textFile("data.txt").map(lambda line: line.split(",")).map(tuple).mapValues(int)
    scale = 1
    for _ in range(2):
        scale = max(pairs.mapValues(lambda v: v * scale).collectAsMap().values())
    """
    run = stored(tmp_path, job, data=["a,1", "b,30"])
    [finding] = findings(run, "value < 100", rerun=False)
    assert texts(finding) == ["b,30"] and any(
        "earlier actions or rounds" in note for note in finding.notes
    )


def test_an_input_that_only_sways_the_output_is_no_culprit(tmp_path):
    body = 'sc.parallelize([("a", 3), ("a", 4)]).reduceByKey(lambda x, y: x + y).collect()'
    [finding] = findings(stored(tmp_path, body), wrong=["key == 'a'"])
    assert texts(finding, "witness") and not texts(finding, "culprit")
    assert any("No input stands out" in note for note in finding.notes)
