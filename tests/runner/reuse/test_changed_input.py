"""A changed input costs only the keys of the lines that changed."""

import pytest
from support.edits import after_edit, result, rewrite, write_rows

from bigdebug.runner.inputs import files

ROWS = "sc.textFile('rows', 3).map(lambda line: line.split())"
FLOATS = ROWS + ".map(lambda r: (r[0], float(r[2]) / 7)).reduceByKey(add).collect()"
WORDS = "sc.textFile('rows', 3).flatMap(str.split).map(lambda w: (w, 1)).reduceByKey(add).collect()"


@pytest.fixture
def rows(tmp_path):
    write_rows(tmp_path / "rows")
    return tmp_path / "rows"


def changed(rows, job, *splices):
    return after_edit(rows.parent, job, job, lambda: rewrite(rows, *splices))


def served(reused):
    return {each.kind: each.tasks for each in reused.record.reuse if each.stage == 0 and each.tasks}


@pytest.mark.parametrize(
    "splice",
    [(5, 1, ["k3 a-longer-colour 7"]), (0, 0, ["k77 red 1", "k5 red 2"]), (1, 2, [])],
    ids=["changed", "inserted", "deleted"],
)
def test_no_partition_is_computed_although_every_line_has_moved(rows, splice):
    reused = changed(rows, FLOATS, splice)
    assert (served(reused), reused.rules) == ({"delta": 3}, {"changed lines"})


def test_a_line_of_the_same_length_leaves_the_other_partitions_as_they_were(rows):
    first = rows.read_text().splitlines()[0]
    assert served(changed(rows, FLOATS, (0, 1, ["x" + first[1:]]))) == {"same": 2, "delta": 1}


def test_lines_that_are_parsed_as_csv(rows):
    job = "import csv\n" + FLOATS.replace("line.split()", "next(csv.reader([line], delimiter=' '))")
    assert served(changed(rows, job, (5, 1, []))) == {"delta": 3}


def test_a_second_change_is_a_delta_too(rows):
    changed(rows, FLOATS, (5, 1, []))
    assert served(changed(rows, FLOATS, (9, 1, []))) == {"delta": 3}


@pytest.mark.parametrize(("one", "tasks"), [("1", {"delta": 3}), ("0.1", {})])
def test_only_ints_are_taken_away_from_a_key_that_is_on_every_line(rows, one, tasks):
    rows.write_text("".join(f"the k{n % 7} w{n}\n" for n in range(600)))
    job = WORDS.replace("(w, 1)", f"(w, {one})")
    assert served(changed(rows, job, (0, 9, []))) == tasks


def test_an_append_to_a_small_file_moves_its_splits_and_is_a_delta(rows):
    reused = changed(rows, WORDS, (600, 0, ["k1 red 5"] * 6))
    assert (served(reused), reused.rules) == ({"delta": 3}, {"appended lines", "changed lines"})


def test_a_deletion_that_removes_a_partition(rows, monkeypatch):
    monkeypatch.setattr(files, "BLOCK_SIZE", int(rows.stat().st_size / 3.12))
    assert served(changed(rows, WORDS, (0, 9, []))) == {"delta": 3}


@pytest.mark.parametrize("pair", ["(eval_key(r), 1)", "(r[1], r[2] == '1' or int(r[2]))"])
def test_the_line_that_is_left_decides_a_keys_type_and_a_lone_values(rows, pair):
    rewrite(rows, (0, 0, ["int 7 2", "float 7 1"]))
    job = f"""
        eval_key = lambda r: {{"int": 7, "float": 7.0}}.get(r[0], r[1])
        {ROWS}.map(lambda r: {pair}).reduceByKey(add).collect()
    """
    changed(rows, job, (0, 1, []))


@pytest.mark.parametrize("at", [5, 600])
def test_keys_that_do_not_equal_themselves(rows, at):
    rewrite(rows, (0, 0, ["k1 red 0"]))
    source = ROWS.replace(", 3)", ", 1)")
    pairs = f"{source}.map(lambda r: (int(r[2]) or math.nan, 1))"
    job = f"import math\n{pairs}.reduceByKey(add).collect()"
    assert not changed(rows, job, (at + 1, 0, ["k1 red 0"])).kinds


@pytest.mark.parametrize(("corrected", "tasks"), [(2, {"same": 2, "delta": 1}), (1, {"same": 2})])
def test_a_skipped_record_that_is_corrected_in_the_file(rows, corrected, tasks):
    rewrite(rows, (3, 0, ["k1 red x", "k2 red y"]))
    assert result(rows.parent, FLOATS, on_crash="skip").record.crashes[0].count == 2
    rewrite(rows, (3, corrected, ["k1 red 1", "k2 red 2"][:corrected]))
    reused, fresh = (result(rows.parent, FLOATS, on_crash="skip", reuse=r) for r in (True, False))
    assert served(reused) == tasks
    assert reused[:2] == fresh[:2]
    assert sum(crash.count for crash in reused.record.crashes) == 2 - corrected


def test_as_many_keys_as_the_narrowest_codes_can_number(rows):
    rows.write_text("".join(f"k{n % 255} red 1\n" for n in range(600)))
    assert served(changed(rows, FLOATS.replace(", 3)", ", 1)"), (0, 1, []))) == {"delta": 1}


def test_a_line_that_now_crashes_is_reported(rows):
    assert changed(rows, FLOATS, (5, 1, ["k1 red x"])).record.crashes[0].error == "ValueError"


def test_a_file_of_other_lines_is_computed(rows):
    reused = after_edit(rows.parent, WORDS, WORDS, lambda: write_rows(rows, seed=1))
    assert not reused.kinds
    assert "too many lines are affected" in reused.record.notes[-1]


def test_a_copy_that_is_gone_is_done_without(rows):
    def change():
        rewrite(rows, (5, 1, []))
        assert [copy.unlink() for copy in rows.parent.glob(".bigdebug/runs/*/private/lines-*")]

    assert not after_edit(rows.parent, FLOATS, FLOATS, change).kinds
