import pytest

from bigdebug.runner.dataframe.table_names import (
    dotted,
    qualified,
    replaceable,
    view_for,
    with_views,
)

SALES = "shop", "sales"


@pytest.mark.parametrize(
    ("text", "rewritten"),
    [
        ("FROM shop.sales s", "FROM V s"),
        ("FROM shop.sales AS s, shop.sales", "FROM V AS s, V AS `sales`"),
        ("FROM shop.sales GROUP BY 1", "FROM V AS `sales` GROUP BY 1"),
        ("FROM shop.sales |> SELECT n", "FROM V AS `sales` |> SELECT n"),
        ("FROM shop.sales;", "FROM V AS `sales`;"),
        ("(TABLE shop.sales)", "(TABLE V )"),
        ("SELECT Shop.Sales.n FROM`shop` .\n`sales`", "SELECT `sales`.n FROM V AS `sales`"),
        ("SELECT 'shop.sales', `shop.sales` -- shop.sales", None),
        ("FROM shop.sales_2 JOIN workshop.sales JOIN old.shop.sales", None),
        ("FROM shop.sales VERSION AS OF 3", None),
    ],
)
def test_a_view_takes_the_place_of_that_table_alone(text, rewritten):
    spaced = with_views(text, [SALES]).replace(view_for(SALES), "V")
    assert spaced.split() == (rewritten or text).split()


def test_files_that_differ_only_in_case_have_views_of_their_own():
    names = ("csv", "a"), ("csv", "A")
    views = with_views("FROM csv.`a` x, csv.`A` y", names).split()[1::2]
    assert views == list(map(view_for, names)) and len(set(views)) == 2


def test_a_view_stands_in_only_for_a_name_that_is_spelt_out():
    assert replaceable([SALES, ("sales",)], "FROM shop.sales, sales") == (SALES, ("sales",))
    assert replaceable([SALES], "FROM ${db}.sales") == ()


def test_a_name_comes_back_from_its_text():
    assert (qualified(dotted(SALES)), qualified(dotted(("sales",)))) == (SALES, ())
