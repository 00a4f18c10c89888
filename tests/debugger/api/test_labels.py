"""A right value that the user types becomes a condition on one cell of one output."""

from collections import namedtuple
from datetime import date
from decimal import Decimal

import pytest

from bigdebug import Refusal
from bigdebug.analyzer.oracles.checks import Predicate
from bigdebug.debugger.api.labels import label

Sale = namedtuple("Sale", "day shop paid")
DAY = date(2026, 1, 2)


def labelled(outputs, column, right):
    def is_unique(key):
        return sum(map(Predicate.parse("", key), outputs)) == 1

    return Predicate.parse("", label(outputs[0], column, right, is_unique))


@pytest.mark.parametrize(
    ("wrong", "other", "column", "typed", "right"),
    [
        (("a", 1.0), ("b", 1.0), "value", "2.33", ("a", 7 / 3)),
        (("a", None), ("b", None), "value", "2.5", ("a", 2.5)),
        ((("a", 1), 5), (("a", 2), 5), "value", " 6", (("a", 1), 6)),
        (("a", 1, "x"), ("a", 2, "x"), "2", "it's", ("a", 1, "it's")),
        (("a", "7"), ("b", "7"), "value", "007", ("a", "007")),
        ({"id": 1, "a b": 0}, {"id": 2, "a b": 0}, "a b", "NULL", {"id": 1, "a b": None}),
        (Sale(DAY, 1, Decimal(3)), Sale(DAY, 2, 3), "paid", "1.1", Sale(DAY, 1, Decimal("1.10"))),
        (Sale(date.min, 1, 0), Sale(date.min, 2, 0), "day", "2026-01-02", Sale(DAY, 1, 0)),
    ],
)
def test_it_holds_of_that_output_until_the_cell_is_right(wrong, other, column, typed, right):
    is_wrong = labelled([wrong, other], column, typed)
    assert [is_wrong(each) for each in (wrong, other, right)] == [True, False, False]


def test_an_output_that_no_key_singles_out_is_refused():
    with pytest.raises(Refusal, match="No key tells"):
        labelled([("a", 1), ("a", 2)], "value", "3")
