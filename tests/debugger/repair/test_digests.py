from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.analyzer.oracles.verdicts import key_of
from bigdebug.debugger.repair import digests
from bigdebug.debugger.repair.digests import Digests, digests_of
from bigdebug.debugger.repair.outcome import summarise

WORDS = ["a", "b c", " a", "a\nb", "5", "None", "nan", "info", "Row(a=1)", "(1, 2)", "é", ""]
ATOMS = [st.sampled_from(WORDS), st.integers(), st.floats(), st.booleans(), st.none()]
VALUES = st.recursive(st.one_of(ATOMS), lambda e: st.tuples(e, e) | st.lists(e, max_size=2))
SHAPES = st.lists(st.sampled_from([*ATOMS, VALUES, st.tuples(*ATOMS[:2])]), max_size=3)
TABLES = SHAPES.flatmap(lambda columns: st.lists(st.tuples(*columns), min_size=1, max_size=5))
seeded = settings(derandomize=True, max_examples=150, deadline=None)


@seeded
@given(TABLES)
def test_a_digest_does_not_depend_on_the_records_beside_it(records):
    assert digests_of(records) == digests_of([*records, "a line"])[:-1]


@pytest.mark.parametrize(
    ("one", "other", "are_equal"),
    [
        (("a", 0.1 + 0.2), ("a", 0.3), True),
        (("a", 5), ("a", 5.0), True),
        ("a,5", ("a", 5), True),
        (("a", 5), ("a", 6), False),
        (("a", 1, 23), ("a", 12, 3), False),
        (("a", None, 1), ("a", 1, None), False),
    ],
)
def test_equal_cells_give_equal_digests(one, other, are_equal):
    assert (digests_of([one]) == digests_of([other])) == are_equal


@seeded
@given(*[st.lists(st.sampled_from([0, 1, 2, 2**64 - 2, 2**64 - 1]))] * 2)
def test_copies_are_counted_as_in_a_multiset(ours, theirs):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(digests, "CHUNK", 3)
        lacking = Digests([ours]).lacking_in(Digests([theirs]))
    assert lacking == (Counter(ours) - Counter(theirs)).total()


@seeded
@given(TABLES)
def test_every_output_with_a_wanted_key_is_found(records):
    keys = list(map(key_of, records))
    assert summarise(Oracles(()), {keys[0]}, records, only=True).judged == keys.count(keys[0])
