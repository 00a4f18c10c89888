"""Every rule fires where it is safe, and gives what a fresh run gives."""

import pytest
from support.edits import after_edit, result, write_rows
from support.runs import stored

from bigdebug.runner.inputs import files

ROWS = "sc.textFile('rows', 3).map(lambda line: line.split())"
PAIRS = ROWS + ".map(lambda r: (r[0], int(r[2])))"
COLOURS = ROWS + ".map(lambda r: (r[1], int(r[2])))"
FLOATS = ROWS + ".map(lambda r: (r[1], float(r[2]) / 10))"
OTHER = "sc.parallelize([('k1', 'a'), ('k2', 'b'), ('k77', 'c')])"
SUM = ".reduceByKey(add)"
NOT_K1 = ".filter(lambda p: p[0] != 'k1')"
LOWER = ".map(lambda p: (p[0].lower(), p[1]))"
SUFFIX = ".map(lambda p: (p[0] + '!', p[1]))"


@pytest.fixture
def edited(tmp_path):
    write_rows(tmp_path / "rows")

    def run(head, inserted, tail, removed=""):
        return after_edit(
            tmp_path, f"{head}{removed}{tail}.collect()", f"{head}{inserted}{tail}.collect()"
        )

    return run


@pytest.mark.parametrize(
    ("rule", "head", "inserted", "tail"),
    [
        ("filter past filter", PAIRS, NOT_K1, ".filter(lambda p: p[1] > 50)"),
        ("filter past map", PAIRS, NOT_K1, ".map(lambda p: (p[1] * 2, p[0]))"),
        ("key filter past aggregation", PAIRS, NOT_K1, SUM),
        ("key filter past aggregation", FLOATS, ".filter(lambda p: len(p[0]) > 3)", SUM),
        ("key filter past grouping", PAIRS, NOT_K1, ".groupByKey().mapValues(sorted)"),
        ("key filter past join", PAIRS, NOT_K1, f".leftOuterJoin({OTHER})"),
        ("one-to-one key map past shuffle", FLOATS, SUFFIX, SUM),
        ("one-to-one key map past shuffle", PAIRS, SUFFIX, ".groupByKey().mapValues(len)"),
        ("merging key map, reduced again", COLOURS, LOWER, SUM),
        ("merging key map, reduced again", COLOURS, LOWER, ".reduceByKey(max)"),
        ("value map past aggregation", PAIRS, ".mapValues(lambda v: v * 3)", SUM),
        ("value map past aggregation", PAIRS, ".mapValues(lambda v: v + 1)", ".reduceByKey(min)"),
    ],
)
def test_the_rule_fires(edited, rule, head, inserted, tail):
    assert rule in edited(head, inserted, tail).rules


@pytest.mark.parametrize(
    ("head", "inserted", "tail"),
    [
        (PAIRS, ".mapValues(lambda v: v + 1)", SUM),
        (PAIRS, ".mapValues(lambda v: v // 2)", SUM),
        (PAIRS, ".mapValues(lambda v: -v)", ".reduceByKey(min)"),
        (FLOATS, ".mapValues(lambda v: v * 3)", SUM),
        (FLOATS, LOWER, SUM),
        (COLOURS, LOWER, ".foldByKey(1, add)"),
        (COLOURS, LOWER, ".aggregateByKey(0, max, add)"),
        (COLOURS, LOWER, ".groupByKey().mapValues(list)"),
        (PAIRS, ".filter(lambda p: p[1] > 40)", SUM),
        (PAIRS, NOT_K1, f".rightOuterJoin({OTHER})"),
        (PAIRS, ".filter(lambda p: 9 // p[1])", ".filter(lambda p: p[1] > 0)"),
    ],
)
def test_an_unsafe_edit_is_not_pushed(edited, head, inserted, tail):
    assert "late" not in edited(head, inserted, tail).kinds


def test_a_result_that_is_quicker_to_compute_than_to_edit_is_computed(edited, task_seconds):
    task_seconds[0] = 1e-9
    reused = edited(PAIRS, SUFFIX, SUM)
    assert "late" not in reused.kinds
    assert "would cost more" in reused.record.notes[-1]


def test_a_changed_step_meets_its_old_version(edited):
    new, old = ".map(lambda r: (r[0] + '?', 1))", ".map(lambda r: (r[0], 1))"
    assert edited(ROWS, new, SUM, removed=old).rules == {"one-to-one key map past shuffle"}


def test_f_strings_of_any_text_are_pushed(edited):
    head = ROWS + r""".map(lambda r: ("'\\\t".join(r[:2]) + '"', 1))"""
    edit = """.map(lambda p: (f"{{{p[0]!r:>{len(p[0]) * 2}}}}", p[1]))"""
    assert edited(head, edit, SUM).rules == {"one-to-one key map past shuffle"}


def test_an_edit_before_a_very_long_run_of_steps_is_computed(edited):
    assert "late" not in edited(PAIRS, NOT_K1, ".mapValues(abs)" * 30).kinds


def test_a_filter_is_pushed_past_rows_and_dates(edited):
    head = f"import datetime\nfrom pyspark.sql import Row\n{PAIRS}"
    head += ".map(lambda p: Row(day=datetime.date(2000 + p[1], 1, 1)))"
    edit, tail = ".filter(lambda r: r.day.year > 2050)", ".map(lambda r: (r.day, 1))" + SUM
    assert "key filter past aggregation" in edited(head, edit, tail).rules


def test_sums_that_were_routed_to_a_grouping_are_read_back(edited):
    reused = edited(PAIRS, NOT_K1, SUM + ".groupByKey(2).mapValues(lambda vs: id(vs) and max(vs))")
    assert reused.rules == {"key filter past aggregation"}
    assert not any(each.why for each in reused.record.reuse)


def test_a_pushed_edit_serves_the_steps_after_it(edited):
    tail = SUM + ".sortBy(lambda p: -p[1])"
    assert edited(PAIRS, SUFFIX, tail).rules == {"one-to-one key map past shuffle"}


def test_named_functions_and_captured_values_are_read(tmp_path):
    write_rows(tmp_path / "rows")
    job = f"""
        BORING = {{"k1", "k2"}}
        def wanted(pair):
            "Keeps the interesting ones."
            key, _ = pair
            return key not in BORING
        {PAIRS}%s{SUM}.collect()
    """
    reused = after_edit(tmp_path, job % "", job % ".filter(wanted)")
    assert "key filter past aggregation" in reused.rules


def test_an_edit_after_the_shuffle_keeps_the_shuffle_and_its_lineage(edited):
    reused = edited(PAIRS + ".groupByKey()", ".mapValues(max)", "", removed=".mapValues(min)")
    assert reused.kinds == {"same"}
    assert "mapValues at job.py:4 is new or changed" in reused.record.notes[-1]


@pytest.mark.parametrize(
    ("inserted", "removed"),
    [
        (".filter(lambda r: r[0] + r[1] != 'k3red')", ""),
        (".filter(lambda r: r[2] != '7')", ".filter(lambda r: r[2] != '8')"),
        (".map(lambda r: ['new', *r[1:]] if r[2] == '7' else r)", ""),
    ],
)
def test_an_edit_that_touches_few_keys_is_a_delta(edited, inserted, removed):
    tail = ".map(lambda r: (r[0], float(r[2]) / 7))" + SUM
    assert edited(ROWS, inserted, tail, removed).rules == {"edited steps"}


def test_a_delta_counts_the_pairs_that_it_stands_for(tmp_path):
    write_rows(rows := tmp_path / "rows")
    job = PAIRS + "%s" + SUM + ".collect()"
    with stored(tmp_path, job % ""):
        pass
    with stored(tmp_path, job % ".filter(lambda p: p[1] != 7)") as (run, _):
        fold = next(step for step in run.record.steps if step.operator == "Combine")
        assert [(each.kind, each.tasks) for each in run.record.reuse] == [("delta", 3)]
        entered = run.record.steps[fold.parents[0]].counts
        assert sum(entered.values()) == 600 - rows.read_text().count(" 7\n") < 600


def test_a_delta_between_steps_whose_records_cannot_be_pickled(edited):
    wrapped = ROWS + ".map(lambda r: (r, lambda: r))"
    tail = ".map(lambda p: (p[0][0], float(p[0][2]) / 7))" + SUM
    edited(wrapped, ".map(lambda p: (p[0], lambda: 1))", tail, ".map(lambda p: (p[0], lambda: 2))")


@pytest.mark.parametrize("fold", [SUM, ".aggregateByKey((), lambda s, v: (*s, v), add)"])
def test_appended_lines_are_folded_on(tmp_path, fold):
    rows = tmp_path / "rows"
    write_rows(rows)
    job = FLOATS.replace(", 3)", ", 1)") + fold + ".collect()"
    reused = after_edit(tmp_path, job, job, lambda: write_rows(rows, 9, 1, "a"))
    assert reused.rules == {"appended lines"}


def test_an_append_that_adds_a_partition_keeps_the_earlier_folds(tmp_path):
    rows = tmp_path / "rows"
    rows.write_text("".join(f"k{n % 7} red {n % 10}\n" for n in range(600)))
    job = FLOATS + SUM + ".collect()"

    def append():
        rows.write_text(rows.read_text() + "k1 red 5\n" * 200)

    # Splits keep their size, as those of a large file do.
    reused = after_edit(tmp_path, job, job.replace(", 3)", ", 4)"), append)
    assert [(each.kind, each.tasks) for each in reused.record.reuse] == [("delta", 3)]


def test_an_append_that_cuts_the_last_split_keeps_most_of_its_fold(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", 300_000)
    rows = tmp_path / "rows"
    lines = [f"k{n % 7} {'x' * 93} {n % 97:02}\n" for n in range(3400)]
    rows.write_text("".join(lines[:3200]))
    job = PAIRS.replace(", 3)", ", 1)") + ".mapValues(lambda v: v / 7)" + SUM + ".collect()"
    reused = after_edit(tmp_path, job, job, lambda: rows.write_text("".join(lines)))
    assert [(each.rules, each.tasks) for each in reused.record.reuse] == [(["appended lines"], 1)]


def test_a_line_that_was_only_half_written_is_no_append(tmp_path):
    rows = tmp_path / "rows"
    rows.write_text("k1 red 1\nk1 red 2")
    job = PAIRS.replace(", 3)", ", 1)") + SUM + ".collect()"
    reused = after_edit(tmp_path, job, job, lambda: rows.write_text("k1 red 1\nk1 red 25\n"))
    assert list(reused.outputs.values()) == ["('k1', 26)"]


def test_lines_that_end_in_a_lone_cr_are_not_passed_over(tmp_path):
    rows = tmp_path / "rows"
    rows.write_bytes(b"k1 red 1\r" * 9 + b"k1 red 1\n")
    job = PAIRS + SUM + ".collect()"
    grow = lambda: rows.write_bytes(rows.read_bytes() + b"k1 red 1\n" * 50)  # noqa: E731
    assert list(after_edit(tmp_path, job, job, grow).outputs.values()) == ["('k1', 60)"]


def test_an_edited_helper_module_is_noticed(tmp_path):
    write_rows(tmp_path / "rows")
    helper = tmp_path / "helper.py"
    helper.write_text("RATE = 2\ndef scale(v):\n    return v + RATE\n")
    job = f"import helper\n{PAIRS}.mapValues(lambda v: helper.scale(v)){SUM}.collect()"
    change = lambda: helper.write_text("RATE = 300\ndef scale(v):\n    return v + RATE\n")  # noqa: E731
    assert not after_edit(tmp_path, job, job, change).kinds


def test_accumulators_and_saves_happen_again(tmp_path, capfd):
    write_rows(tmp_path / "rows")
    job = f"""
        seen = sc.accumulator(0)
        {PAIRS}{SUM}.map(lambda p: seen.add(1) or p).saveAsTextFile("%s")
        print(seen.value)
    """
    result(tmp_path, job % "first")
    second = result(tmp_path, job % "second")
    assert second.kinds == {"same"}, second.record.notes
    assert capfd.readouterr().out == "40\n40\n"
    saved = [
        [p.read_text() for p in sorted(tmp_path.glob(f"{n}/part*"))] for n in ("first", "second")
    ]
    assert saved[0] == saved[1] != []


def test_nothing_after_a_skipped_record_is_reused(tmp_path):
    (tmp_path / "rows").write_text("k1 red 1\nk1 red x\nk2 red 3\n")
    job = PAIRS + SUM + ".collect()"
    assert result(tmp_path, job, on_crash="skip").record.status == 0
    assert result(tmp_path, job).record.status == 1
