import math

import pytest

from bigdebug.debugger.dataflow.dataframe.filters import filters

USUAL = [{"id": n, "price": 10.0 + n, "qty": str(n)} for n in range(1, 9)]


@pytest.mark.parametrize(
    ("bad", "sql"),
    [
        ({"price": None}, "price IS NOT NULL"),
        ({"price": math.nan}, "NOT isnan(price)"),
        ({"price": -1.0}, "price >= 0"),
        ({"price": 9999.0}, "price < 100"),
        ({"qty": "two"}, "try_cast(qty AS DOUBLE) IS NOT NULL"),
    ],
)
def test_the_likeliest_filter_goes_by_a_column_that_is_read(bad, sql):
    assert filters([USUAL[0] | {"id": None} | bad], USUAL, {"price", "qty"})[0].sql == sql


def test_usual_nulls_are_kept():
    usual = [*USUAL, USUAL[0] | {"price": None}]
    found = filters([USUAL[0] | {"price": -1.0}], usual, {"price"})
    assert [each.sql for each in found] == ["price >= 0 OR price IS NULL"]


def test_an_ordinary_row_has_no_filter():
    assert not filters(USUAL[:1], USUAL, {"id", "price", "qty"})
