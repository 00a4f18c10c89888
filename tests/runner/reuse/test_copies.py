"""Stored records stand in only where nothing can tell them from those that a job would make."""

import collections
import datetime
import math

import numpy as np
import pytest
from support.edits import after_edit, rewrite, write_rows

from bigdebug.runner.reuse.copies import survive_copying

ROWS = "sc.textFile('rows', 1).map(lambda line: line.split())"
SETS = ROWS + ".map(lambda r: (r[0], {r[2]})).reduceByKey(lambda a, b: a | b)"


class Plain:
    def __init__(self, held):
        self.held = held


class Forgetful(Plain):
    def __getstate__(self):
        return {}


@pytest.fixture
def rows(tmp_path):
    write_rows(tmp_path / "rows")
    return tmp_path / "rows"


@pytest.mark.parametrize("odd", [{1}, frozenset(), math.nan, object(), iter([]), Forgetful(1)])
def test_what_a_copy_may_change_is_found_at_any_depth(odd):
    usual = [1.5, np.ones(2), datetime.date.max, collections.Counter("a"), Plain([1]), lambda: 1]
    assert survive_copying(usual)
    assert not survive_copying([*usual, ("key", Plain([odd]))])


def test_an_edit_is_not_applied_to_sets_whose_order_it_would_show(rows):
    job = SETS + ".mapValues(%s).collect()"
    assert after_edit(rows.parent, job % "len", job % "','.join").kinds == {"same"}


@pytest.mark.parametrize("splice", [(5, 1, []), (600, 0, ["k1 red 5"])])
def test_a_fold_of_sets_is_no_base_for_a_delta(rows, splice):
    job = SETS + ".mapValues(list).collect()"
    assert not after_edit(rows.parent, job, job, lambda: rewrite(rows, splice)).kinds


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (".map(lambda it: len(list(it)))", ".map(lambda it: len(list(it)) + len(list(it)))"),
        (".map(lambda it: len(list(it)))", ".filter(any).map(lambda it: len(list(it)))"),
    ],
)
def test_an_iterator_in_a_record_is_read_only_once(rows, before, after):
    job = ROWS + ".map(reversed)%s.map(lambda n: ('fields', n)).reduceByKey(add).collect()"
    assert not after_edit(rows.parent, job % before, job % after).kinds


@pytest.mark.parametrize(
    ("key", "edit"),
    [
        ("[1, 1.0][r[1] == 'red']", ".map(lambda p: (p[0] * 10**17 + 1, p[1]))"),
        ("datetime.fromtimestamp(0, zone(len(r[1])))", ".filter(lambda p: p[0].hour > 3)"),
    ],
)
def test_an_edit_that_tells_equal_keys_apart_is_not_pushed(rows, key, edit):
    job = f"""
        from datetime import datetime, timedelta, timezone
        zone = lambda hours: timezone(timedelta(hours=hours))
        {ROWS}.map(lambda r: ({key}, 1))%s.reduceByKey(add).collect()
    """
    assert "tell apart keys" in after_edit(rows.parent, job % "", job % edit).record.notes[-1]
