import subprocess
import sys
from operator import add

import pytest

from bigdebug.analyzer.expressions import pure_expression
from bigdebug.runner.stages.hashing import portable_hash

LIMIT = 3


def total(left, right):
    return left + right


def test_pure_functions_are_recovered_from_their_source():
    first, second = (lambda w: (w, 1)), (lambda w: (w.lower(), 2))
    assert pure_expression(first) == "lambda a: (a, 1)"
    assert pure_expression(second) == "lambda a: (a.lower(), 2)"
    assert pure_expression(lambda b, a: b - a) == "lambda a, b: a - b"
    assert pure_expression(total) == pure_expression(add) == "lambda a, b: a + b"


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x > LIMIT,
        lambda x: x.pop(),
        lambda x: print(x),
        lambda x: [y for y in x],  # noqa: C416
        lambda x: (y := x) + y,
        lambda x, *rest: x,
        lambda len: len(3),
        eval("lambda x: x + 1"),
        int,
    ],
)
def test_others_are_left_to_be_called(function):
    assert pure_expression(function) is None


def test_the_portable_hash_is_sparks_whatever_this_process_was_seeded_with():
    keys = ["", "a", "é", "日本", "😀 x", b"bytes", ("a", None, (1, 2.5)), "x" * 50]
    script = f"from pyspark.rdd import portable_hash as h; print([h(k) for k in {keys!a}])"
    seeded = subprocess.check_output([sys.executable, "-c", script], env={"PYTHONHASHSEED": "0"})
    assert [portable_hash(key) for key in keys] == eval(seeded)
