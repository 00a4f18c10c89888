import math
import pickle
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pytest
from support.commands import write

from bigdebug.analyzer.errors import Refusal
from bigdebug.analyzer.oracles.checks import Finite, Predicate
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.analyzer.oracles.verdicts import judge

Row = namedtuple("Row", "city value total")


@pytest.mark.parametrize(
    ("text", "record"),
    [
        ("key == 'a' and value == 1 and record == ('a', 1)", ("a", 1)),
        ("key == 'a' and value == 1", ["a", 1]),
        ("city == 'Oslo' and value == 2 and total == 3", Row("Oslo", 2, 3)),
        ("all(n < total for n in (1, value))", Row("Oslo", 2, 3)),
        ("n == 1", {"n": 1}),
        ("sum(record) == 6", (1, 2, 3)),
        ("value is None", None),
        ("  math.isclose(value, 0.3)  # a number is its own value", 0.1 + 0.2),
        ("lambda pair: pair[1] == 1", ("a", 1)),
    ],
)
def test_the_names_that_an_expression_sees(text, record):
    assert pickle.loads(pickle.dumps(Predicate.parse("--test", text)))(record)


def test_a_lambda_is_called_and_not_taken_for_true():
    assert not Predicate.parse("--test", "lambda pair: pair[1] == 1")(("a", 2))


def test_a_function_may_return_or_assert(tmp_path):
    text = """
    def returns(record): return record > 0
    def asserts(record): assert record > 0
    """
    file = write(tmp_path, "my checks.py", text)
    for name in "returns", "asserts":
        predicate = pickle.loads(pickle.dumps(Predicate.parse("--test", f"{file}:{name}")))
        assert (predicate(1), predicate(-1)) == (True, False)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("value >=", "does not parse"),
        ("value = 0 1", "does not parse"),
        ("", "does not parse"),
        ("(" * 500 + "1" + ")" * 500, "does not parse"),
        ("absent.py:check", "No such file"),
        ("there.py:other", "no function `other`"),
        ("broken.py:check", "does not parse at line 1"),
    ],
)
def test_a_bad_test_is_refused_before_anything_runs(in_tmp_path, tmp_path, text, phrase):
    write(tmp_path, "there.py", "def check(record): return True")
    write(tmp_path, "broken.py", "def check(")
    with pytest.raises(Refusal, match=phrase):
        Oracles.parse([text])


def test_a_test_that_raises_names_the_output_and_the_names_it_has():
    refusal = judge(Oracles.parse(["value > 0"]).checks, [("a", 1), (1, 2, 3)]).refusal
    assert "NameError" in refusal and "(1, 2, 3)" in refusal and "math, record" in refusal


def test_nan_and_infinity_are_found_at_any_depth():
    loop = [1.0]
    loop.append(loop)
    bad = [math.nan, ("k", [1, {"a": -math.inf}]), ("k", np.array([1.0, math.nan]))]
    assert all(map(Finite().fails, bad))
    assert not any(map(Finite().fails, ["nan", ("k", 10**400), (None, np.float32(1)), loop, int]))


def test_an_output_goes_to_the_first_check_that_it_fails_and_samples_are_bounded():
    checks = Oracles.parse(["value % 2", "value % 3"]).checks
    verdicts = judge(checks, (("k", n) for n in range(12_000)))
    assert list(verdicts.failing[1]) == list(range(3, 12_000, 6))
    assert (verdicts.judged, len(verdicts.failing[0])) == (12_000, 6000)
    assert 500 <= len(verdicts.examples[0]) <= 1000 and verdicts.examples[0][-1].position > 11_900
    assert 50 <= len(verdicts.passing) <= 100


@pytest.mark.parametrize(
    "text",
    [
        "value == 17.1 and 17.1 <= value <= 17.1 and not value != 17.1",
        "value * 1.1 == 18.81 and abs(0.1 - value) == 17 and value / 2 > 8",
        "value == Decimal('17.1') and value in (1.0, 17.1) and value < math.inf",
        "record == ('a', 17.1) and not value > math.nan",
        "lambda pair: pair[1] + 0.2 == 17.3",
        "0.1 + 0.2 != 0.3 and '%.1f' % value == '17.1'",
    ],
)
def test_a_float_that_meets_a_decimal_counts_as_written(text):
    predicate = Predicate.parse("--test", text)
    assert predicate(("a", Decimal("17.10"))) and predicate.of_pairs is None


def test_expected_rows_match_decimals_and_tell_long_ones_apart(tmp_path):
    file = write(tmp_path, "rows.csv", "12345678901234567890,17.1,0.333333333333")
    (check,) = Oracles.parse(expected=str(file)).checks
    assert not check.fails((Decimal(12345678901234567890), Decimal("17.10"), 1 / 3))
    assert check.fails((Decimal(12345678901234567891), Decimal("17.10"), 1 / 3))


@pytest.mark.parametrize(
    ("text", "names", "values"),
    [
        ("total == 3 and record[0] == 1", ["n", "m", "total"], (1, 2, 3)),
        ("key == 1 and value == n == 2", ["m", "n"], (1, 2)),
        ("value == 1 and key == 1", ["value", "n"], (1, 2)),
        ("record == 1", ["record"], (1,)),
        ("n == 2", ["n", "n"], (1, 2)),
        ("all(n < total for n in (1, 2))", ["n", "sum(n)", "total"], (9, 9, 3)),
        ("TOTAL == 3", ["total"], (3,)),
        ("math.isclose(total, 3)", ["total"], (3,)),
    ],
)
def test_the_columns_of_sparks_rows_are_variables(text, names, values):
    from pyspark.sql import Row

    assert Predicate.parse("--test", text)(Row(*names)(*values))
