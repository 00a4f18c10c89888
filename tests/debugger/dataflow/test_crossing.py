"""The outputs of a frame are paired with the records that its `rdd` gave."""

from bigdebug.analyzer.search.records import Records
from bigdebug.debugger.dataflow.mixed.crossing import ByValue, InPlace

FRAME, RDD = 1, 2  # steps


def crossing(outputs, read):
    sides = (FRAME, outputs), (RDD, read)
    return ByValue(*({(step, 0, at): (v,) for at, v in enumerate(each)} for step, each in sides))


def at(step, *positions):
    return Records({(step, 0): positions})


def test_records_in_place_keep_their_partitions_and_positions():
    records = Records.of((RDD, 3, 5))
    moved, exact = InPlace(RDD, FRAME).cross(records, forward=True)
    assert (moved, exact) == (Records.of((FRAME, 3, 5)), True)
    assert InPlace(RDD, FRAME).cross(moved, forward=False) == (records, True)


def test_equal_rows_in_the_same_order_are_told_apart():
    assert crossing("aab", "aab").cross(at(RDD, 1), forward=False) == (at(FRAME, 1), True)


def test_a_row_that_was_never_read_leads_nowhere():
    assert crossing("aab", "aa").cross(at(FRAME, 2), forward=True) == (Records(), True)


def test_in_another_order_equal_rows_go_together():
    pairs = crossing("aab", "baa")
    assert pairs.cross(at(RDD, 0), forward=False) == (at(FRAME, 2), True)
    assert pairs.cross(at(RDD, 1), forward=False) == (at(FRAME, 0, 1), False)
    assert pairs.cross(at(FRAME, 0, 1), forward=True) == (at(RDD, 1, 2), True)


def test_a_record_that_equals_no_row_may_come_from_any():
    pairs = crossing("ab", "xa")
    assert pairs.cross(at(RDD, 0), forward=False) == (at(FRAME, 0, 1), False)
    assert pairs.cross(at(FRAME, 1), forward=True) == (at(RDD, 0), False)
