import math
from collections import deque

import pytest

from bigdebug.analyzer.deliveries import Delivery, canonical, delivery_of


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (0.1 + 0.2 + 0.3, 0.3 + 0.2 + 0.1),
        (1234.565, math.nextafter(1234.565, 0)),
        (0.1 + 0.2 - 0.3, 0.0),
        (("a", [1, 2]), ("a", [2, 1])),
        ({"a": {1, 2}, "b": None}, {"b": None, "a": {2, 1}}),
        (object(), object()),
    ],
)
def test_the_order_of_additions_and_of_items_makes_no_difference(one, other):
    assert canonical(one) == canonical(other)


@pytest.mark.parametrize(
    ("one", "other"), [(1, 2), (1.0, 1.001), (math.nan, 1.0), ((1, 2), (2, 1)), ([1], [1, 1])]
)
def test_other_values_do(one, other):
    assert canonical(one) != canonical(other)


def differences(delivery, outputs):
    again, records = delivery.follow(outputs)
    deque(records, 0)
    return delivery.differences(again)


def test_records_are_compared_in_any_order():
    delivery = delivery_of([("a", 1), ("b", 2)])
    assert differences(delivery, [("b", 2), ("a", 1)]) == []
    assert differences(delivery, [("a", 2), ("b", 1)]) == [0]


def test_a_sample_must_be_among_the_rows():
    delivery = Delivery(["name", "n"])
    delivery.sample(0, ["b"])
    delivery.sample(1, [2])
    assert differences(delivery, [("a", 1), ("b", 2)]) == []
    assert differences(delivery, [("a", 1), ("b", 3)]) == [1]


def test_a_replay_digests_as_many_records_as_the_run_did():
    records = list(range(500))
    delivery = delivery_of(records, partitions=40)
    for changed, differences in (99, [0]), (100, []):
        again, passing = delivery.follow([-1 if n == changed else n for n in records])
        assert len(list(passing)) == 500 and delivery.differences(again) == differences
