import pytest

from bigdebug.runner.dataframe.table_names import dotted, qualified, replaceable, unqualified

SALES = "shop", "sales"


@pytest.mark.parametrize(
    ("text", "rewritten"),
    [
        ("FROM shop.sales s", "FROM      sales s"),
        (
            "SELECT Shop.Sales.n FROM `shop` .\n`sales`",
            "SELECT      Sales.n FROM         \n`sales`",
        ),
        ("SELECT 'shop.sales', `shop.sales` -- shop.sales", None),
        ("FROM shop.sales_2 JOIN workshop.sales", None),
    ],
)
def test_only_the_qualifier_of_that_table_is_blanked(text, rewritten):
    assert unqualified(text, [SALES]) == (rewritten or text)


def test_a_view_stands_in_only_where_its_name_would_mean_that_table_alone():
    assert replaceable([SALES, ("days",)], "FROM shop.sales, days") == (SALES, ("days",))
    assert replaceable([SALES, ("sales",)], "FROM shop.sales, sales") == (("sales",),)
    assert replaceable([SALES, ("old", "sales")], "FROM shop.sales, old.sales") == ()
    assert replaceable([SALES], "FROM ${db}.sales") == ()
    assert replaceable([("delta", "/lake/sales")], "FROM delta.`/lake/sales`") == ()


def test_a_name_comes_back_from_its_text():
    assert (qualified(dotted(SALES)), qualified(dotted(("sales",)))) == (SALES, ())
