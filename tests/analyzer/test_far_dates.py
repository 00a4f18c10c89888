"""Dates outside Python's years."""

import datetime
import pickle

from bigdebug.analyzer.far_dates import far_date, is_far


def test_a_far_date_is_shown_and_compared_as_it_is():
    late, later = far_date(3_000_000, "D"), far_date(3_000_001, "D")
    assert (str(late), str(far_date(10**18, "us"))) == ("10183-09-21", "33658-09-27 01:46:40")
    assert late != later and late == pickle.loads(pickle.dumps(late)) and len({late, later}) == 2
    assert far_date(-3_000_000, "D") < datetime.date(2024, 1, 1) < late


def test_the_text_that_spark_writes_for_one_is_far_too():
    assert is_far("+55969-09-28 00:00:00") and not is_far("2024-09-28") and not is_far("+4712345")
