import pytest

from benchmarks.topics import tpch

pytestmark = pytest.mark.spark

SCALE = 0.002


def test_the_traced_lines_give_the_row(on_spark, tmp_path):
    """A join with a limit, a correlated subquery, a nested outer join and a common table."""
    outcomes = tpch.trace_queries(tmp_path, [3, 4, 13, 15], SCALE)
    assert [each.verdict for each in outcomes] == ["exact"] * 4, outcomes
    assert 3 <= outcomes[0].lines <= 9  # a customer, an order and some of its seven items


def test_the_judge_sees_only_the_lines_that_it_is_given(tmp_path):
    database = tpch.generate(tmp_path, SCALE)
    third = (tmp_path / "region.csv").read_text().splitlines()[2].split(",")[1]
    query = "select r_name, (select count(*) from nation) from region"
    assert tpch.on_lines(database, query, [("region.csv", 3, "")]) == [(third, 0)]
