import re

import pytest
from support.edits import after_edit, rewrite, write_rows

from bigdebug.runner.reuse.explaining import explanation

JOB = """UNWANTED = {'k1'}
pairs = sc.textFile('rows', 1).map(lambda s: (s.split()[0], len(s)))
pairs%s.reduceByKey(add).collect()"""
READ, FOLD = "textFile at job.py:5 -> map at job.py:5", "reduceByKey at job.py:6"


@pytest.fixture
def explained(tmp_path):
    write_rows(tmp_path / "rows")

    def run(edit, *splices):
        change = (lambda: rewrite(tmp_path / "rows", *splices)) if splices else lambda: None
        record = after_edit(tmp_path, JOB % "", JOB % edit, change).record
        return re.sub(r" from run \w+", "", "\n".join(explanation(record))).splitlines()

    return run


def test_an_edit_is_marked_and_shown_with_the_scripts_names(explained):
    edit = ".filter(lambda p: p[0] not in UNWANTED).map(lambda p: (f'{p[0]}!', p[1]))"
    assert explained(edit)[1:] == [
        f"  old plan  {READ} -> {FOLD}",
        f"  new plan  {READ} -> [filter at job.py:6] -> [map at job.py:6] -> {FOLD}",
        "  edit      for each stored record x, keep it if x[0] not in UNWANTED, "
        "and turn it into ('{}!'.format(x[0]), x[1])",
        "  estimate  0.03 ms to reuse, against 20 ms of tasks",
    ]


def test_a_changed_input_has_one_plan(explained):
    assert explained("", (5, 1, [])) == [
        f"reused: the shuffle for {FOLD} as a delta (changed lines)",
        f"  plan      {READ} -> {FOLD}",
        "  estimate  at most 6 ms to reuse, against 10 ms of tasks",
    ]


def test_a_delta_that_was_given_up_says_why(explained):
    assert explained(".mapValues(lambda v: v + 1)")[:2] == [
        f"not reused: the shuffle for {FOLD} as a delta (edited steps)",
        "  why not   too many lines are affected for a delta to pay",
    ]
