import math

import pytest
from pyspark.sql import Row

from bigdebug.analyzer.oracles.checks import Finite
from bigdebug.analyzer.oracles.columns import (
    by_column,
    find_column,
    names_key_alone,
    no_such_column,
    wrong_columns,
)
from bigdebug.analyzer.oracles.oracles import Oracles

ROW = Row(resort="alpine", year=2024, flags=["x"], total=17.5, guide=None, items=120)


@pytest.mark.parametrize(
    ("test", "record", "columns"),
    [
        ("total > 0 and items < 100", ROW, ["items"]),
        ("total > items", ROW, ["total", "items"]),
        ("resort != 'alpine' or items < 100", ROW, ["items"]),
        ("guide is not None and len(guide) > total", ROW, ["guide"]),
        ("not (total > 0 and items > 100)", ROW, ["total", "items"]),
        ("lambda row: row.total < 0 and row['year'] > 0", ROW, ["total"]),
        ("record[-1] < 100", ROW, ["items"]),
        ("None not in record", ROW, []),
        ("resort == 'total'", ROW, ["resort"]),
        ("value[1] > 0", ("a", (1, -1)), ["value"]),
        ("value > 0", Row(zone="a", fare=-1), ["fare"]),
        ("record[2] >= record[1]", ("a", 5, 3), ["2", "1"]),
        ("record > 0", -1, ["value"]),
        (lambda row: row.items < 100, ROW, []),
    ],
)
def test_a_test_blames_the_columns_of_the_clauses_that_fail(test, record, columns):
    assert wrong_columns(Oracles.parse(test).checks[0], record) == columns


@pytest.mark.parametrize(
    ("wrong", "record", "columns"),
    [
        ("resort == 'alpine' and items > 100", ROW, ["items"]),
        ("resort == 'alpine' and 'x' in flags", ROW, ["flags"]),
        ("year == 2024 and total == 17.5", ROW, ["total"]),
        ("'alpine' == resort and guide is None", ROW, ["guide"]),
        ("resort == 'alpine' and items == 120", ROW, ["items"]),
        ("year == 2024 and len(flags) == 1", ROW, ["flags"]),
        ("(year == 2023 and total > 1) or (year == 2024 and items > 1)", ROW, ["items"]),
        ("resort in ('alpine', 'lake') and year == 2024", ROW, []),
        ("(resort, year) == ('alpine', 2024)", ROW, []),
        ("key == ('a', 1)", (("a", 1), 5), []),
        ("key[0] == 'a' and value == 5", (("a", 1), 5), ["value"]),
        ("record == ('a', 1.5)", ("a", 1.5), []),
        ("record.startswith('north,')", "north,12", []),
    ],
)
def test_a_label_blames_what_it_says_beyond_the_key(wrong, record, columns):
    (check,) = Oracles.parse(wrong=wrong).checks
    assert wrong_columns(check, record) == columns
    assert names_key_alone(check, list(by_column(record))) == (not columns)


def test_without_the_columns_only_the_words_tell_a_key():
    texts = ["key == 7", "zone == 'a' and year == 2024", "value == 7", "total == 17.5"]
    checks = Oracles.parse("key == 7", texts).checks
    assert list(map(names_key_alone, checks)) == [False, True, True, False, False]


@pytest.mark.parametrize(
    ("table", "record", "columns"),
    [
        ("zone,fare,trips\na,2,3", Row(zone="a", trips=3, fare=9), ["fare"]),
        ("a,1,2", ("a", (1, 5)), ["value"]),
        ("a,,2,3", ("a", None, 7, 3), ["2"]),
        ("a,1,2,3", Row(zone="a", stops=[1], fare=3), ["stops"]),
        ("b,1,2", ("a", 1, 2), []),
    ],
)
def test_expected_rows_blame_the_columns_that_differ(tmp_path, table, record, columns):
    (file := tmp_path / "expected.csv").write_text(table)
    assert wrong_columns(Oracles.parse(expected=str(file)).checks[0], record) == columns


def test_with_no_oracle_the_column_that_holds_nan_is_wrong():
    assert wrong_columns(Finite(), Row(a=1.0, b=[math.nan])) == ["b"]


def test_a_column_is_found_by_name_or_position_or_else_the_nearest_is_named():
    names = ["zone", "Takings"]
    asked = ["takings", "value", "0", "-1", "2", "taking"]
    found = [find_column(each, names) for each in asked]
    assert found == ["Takings", "Takings", "zone", "Takings", None, None]
    assert "no column 'taking'. Did you mean 'Takings'?" in no_such_column("taking", names)
