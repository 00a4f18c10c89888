"""Each detector on observations that are written out, with no job and no Spark."""

import ast
import itertools
from decimal import Decimal

import pytest

from bigdebug.analyzer import detectors
from bigdebug.analyzer.detectors import observations as seen
from bigdebug.analyzer.logical.expressions import Reference
from bigdebug.analyzer.logical.nodes import Scan
from bigdebug.analyzer.search.records import Records
from bigdebug.analyzer.steps import Call
from bigdebug.analyzer.verdict import Evidence

CALL = Call(1, "reduceByKey", "job.py", 3)
ABOUT = 1, CALL, "reduceByKey at job.py:3", Records.of
CODE = ast.parse("a[0] + b[0], a[1] + 1", mode="eval").body
REFS = [(0, 0, n) for n in range(40)]


def hazard_in(observation):
    """By the one detector that is listed for its class."""
    [detect] = (e for e in detectors.DETECTORS if detectors.kind_for(e) is type(observation))
    return detect(observation, Scan(step=0, call=CALL))


def unasked(*_):
    raise AssertionError("this experiment is not needed")


def regrouped(values, *results, is_tie=False):
    ways = [values], [values[:1], values[1:]]
    return seen.Regrouping("associative", "k", REFS[: len(values)], ways, results, is_tie)


def reducer(tried, **more):
    return hazard_in(seen.Reducer(*ABOUT, lambda: [tried], [CODE], **more))


def test_a_reducer_is_blamed_at_the_item_that_differs():
    hazard = reducer(regrouped([(5, 1), (6, 1), (7, 1)], (18, 3), (18, 2)))
    assert hazard.summary.endswith("the same values give (18, 3) or (18, 2) for the key 'k'")
    assert (hazard.at, len(hazard.inputs)) == ([CODE.elts[1]], 3)


def test_a_zero_value_is_blamed_if_the_fold_is_lawful_without_it():
    zero, tried = ast.Constant(100), regrouped([1, 2], 103, 203)
    assert reducer(tried, arguments=[zero], without_zero=lambda _: []).at[0] is zero
    assert reducer(tried, arguments=[zero], without_zero=lambda _: [tried]).at == [CODE]


@pytest.mark.parametrize(
    ("tried", "more"),
    [
        (regrouped([1e10, -1e10, 0.1], 0.1, 0.1000004), {}),
        (regrouped([1.111, 2.222, 3.333], 6.66, 6.67), {"rounds": True}),
        (regrouped([("a", 1), ("b", 1)], ("a", 1), ("b", 1), is_tie=True), {}),
        (regrouped([[1], [2]], [1], [2]), {}),
        (regrouped([1, 2], 1, 2), {"onward": lambda key, _: [key]}),
    ],
    ids=["float error", "rounding", "a tie", "the first few", "a discarded result"],
)
def test_a_harmless_difference_of_a_reducer_is_no_hazard(tried, more):
    assert reducer(tried, **more) is None


def ordering(texts, **more):
    compared = list(map(seen.Compared, texts.split(), REFS))
    pairs = list(itertools.combinations(compared, 2))
    return hazard_in(seen.Comparisons(*ABOUT, [CODE], lambda: pairs, **more))


@pytest.mark.parametrize(
    ("texts", "more", "is_hazard"),
    [
        ("9.5 10.5", {"only_lists": True, "names": unasked}, True),
        ("9 10", {}, True),
        ("9 10 11 12 price", {}, True),
        ("9 10", {"names": lambda _: {"hourOfDay"}, "only_lists": True}, True),
        ("1.5 2.5", {"names": unasked}, False),
        ("9 10 011", {}, False),
        ("9 10 red", {}, False),
        ("9 10", {"only_lists": True}, False),
        ("9 10", {"names": lambda _: {"customer_id"}, "keys": unasked}, False),
        ("9 10", {"keys": lambda: {"9", "10"}}, False),
    ],
)
def test_strings_are_a_hazard_if_they_are_quantities_out_of_order(texts, more, is_hazard):
    assert bool(ordering(texts, **more)) == is_hazard


def test_the_values_of_a_column_of_labels_are_not_fetched():
    labels = seen.Comparisons(*ABOUT, [CODE], unasked, column=Reference("order_id"))
    assert hazard_in(labels) is None
    assert ordering("9 10", column=Reference("qty")).summary.endswith("'9' ranks above '10' in qty")


def test_a_loop_s_variable_is_a_hazard_if_its_functions_saw_a_later_value():
    def looped(*values, **more):
        capture = seen.Capture(CODE, [CODE], "filter at job.py:3", *values, **more)
        return hazard_in(seen.LoopVariable(*ABOUT, "low", [capture]))

    assert looped(["50"], ["10"]).values == ["given when low was 10, it saw 50"]
    assert looped(["50", "50"]).values == ["all 2 saw low = 50"]
    assert looped(["50"], ["10"], matters=lambda: False) is None
    assert looped(["10", "50"]) is None


def test_a_change_to_an_object_is_a_hazard_if_a_result_shows_it():
    def changed(*results):
        return hazard_in(seen.ObjectChange(*ABOUT, CODE, "[]", "[1]", REFS[:2], *results))

    assert changed([1, 2], [1, 1]).summary.endswith("gives 2 in place of 1")
    assert changed([1, 1], [1, 1]) is None


def evaluations(*methods, **more):
    return [seen.Evaluation(n, each, each, **more) for n, each in enumerate(methods)]


@pytest.mark.parametrize(
    ("reads", "is_idempotent", "is_hazard"),
    [
        ([(2, "120", "")], False, True),
        ([(2, "120", "")], True, False),
        ([(1, "60", "")], False, False),
        ([(1, None, ""), (2, "60", "")], False, False),
        ([(1, "60", ""), (2, "120", "", True)], False, False),
    ],
    ids=["read after both", "a set", "read between", "reset", "subtracted"],
)
def test_an_accumulator_is_a_hazard_if_a_read_spans_two_passes(reads, is_idempotent, is_hazard):
    passes, reads = evaluations("count", "collect"), [seen.AccumulatorRead(*e) for e in reads]
    found = hazard_in(seen.Accumulation(*ABOUT, passes, "n", reads, list, lambda: is_idempotent))
    assert bool(found) == is_hazard


def test_a_non_deterministic_function_is_a_hazard_if_two_actions_show_it():
    def computed(passes, results=lambda: ("0", "1"), **more):
        return hazard_in(seen.Randomness(*ABOUT, passes, results, lambda: [CODE], **more))

    twice = evaluations("count", "collect")
    assert computed(twice).values == ["computed for count", "computed for collect"]
    assert computed(twice[:1], was_replayed=True).at == [CODE, CALL]
    assert computed(evaluations("take", "take", is_last_stage=False))
    assert computed(twice, lambda: None) is None
    assert computed(evaluations("show", "collect"), unasked) is None
    assert computed(evaluations("count", "count", shows=lambda: False)) is None


@pytest.mark.parametrize(
    ("given", "kept", "is_lost"),
    [
        (0.5, None, True),
        (2.5, 2, True),
        ([1], "[Ljava.lang.Object;@1f", True),
        (Decimal(2), 2.0, False),
        (7, "7", False),
        (float("nan"), None, False),
    ],
)
def test_a_udf_s_type_is_a_hazard_if_spark_loses_the_value(given, kept, is_lost):
    found = hazard_in(seen.UdfResults(*ABOUT, CODE, [], "int", [(REFS[0], given, kept)]))
    assert bool(found) == is_lost


def test_a_duplicate_key_counts_only_among_unique_ones():
    def side(facing, size):
        return hazard_in(seen.JoinSide(*ABOUT, dict(zip(REFS, "abb", strict=False)), facing, size))

    hazard = side({"b"}, lambda: (20, 21))
    assert (list(hazard.inputs), hazard.evidence) == (REFS[1:3], Evidence.DUPLICATE_KEY)
    assert side({"b"}, lambda: (20, 60)) is None
    assert side({"a"}, unasked) is None


@pytest.mark.parametrize(
    ("key", "evidence", "words"),
    [
        ("EUR", Evidence.SUSPECT_TABLE, "holds 108.0 for 'EUR'; others are like"),
        ("usd", Evidence.SUSPECT_TABLE, "lacks 'usd'; it has 'USD'"),
        ("JPY", Evidence.NONE, "lacks 'JPY'. It is made there."),
    ],
)
def test_a_driver_s_table_is_suspect_only_if_the_entry_is_odd(key, evidence, words):
    table = {"USD": 1.0, "EUR": 108.0, "GBP": 1.27, "CHF": 1.1}
    lookup = seen.Lookup("rates", CALL, "It is made there.", table, key)
    hazard = hazard_in(seen.Lookups(*ABOUT, [lookup]))
    assert hazard.evidence == evidence
    assert words in hazard.notes[0]
