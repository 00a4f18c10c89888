"""Duplicates and orphans are derived from the keys at joins, whatever computed them."""

from types import SimpleNamespace

from bigdebug.analyzer.search.records import Records
from bigdebug.debugger.dataflow.joins import duplicate_keys, duplicates, orphans
from bigdebug.debugger.dataflow.protocol import JoinKeys


def trial(*keys, outer=(False, False)):
    sides = [{(step, 0, at): key for at, key in enumerate(each)} for step, each in enumerate(keys)]
    return SimpleNamespace(joins=lambda **_: [JoinKeys(7, sides, outer)])


def test_a_key_that_comes_twice_in_a_lookup_table_is_a_duplicate():
    [found] = duplicate_keys(trial("aabbbc", "abcb"))
    assert (found.join, found.key) == (7, "b")
    assert found.repeated == Records.of((1, 0, 1), (1, 0, 3))
    assert found.multiplied == Records.of((0, 0, 2))


def test_a_side_with_many_repeats_has_no_duplicate():
    assert duplicates(trial("aabbcc", "abc")) == (Records(), Records())


def test_a_repeated_key_that_meets_nothing_multiplies_nothing():
    assert not list(duplicate_keys(trial("a", "abb")))


def test_only_the_unmatched_keys_of_an_outer_side_are_orphans():
    assert orphans(trial("ab", "bc", outer=(True, False))) == {(7, "a")}
    assert orphans(trial("ab", "bc", outer=(True, True))) == {(7, "a"), (7, "c")}


def test_a_key_of_a_cogroup_is_an_orphan_unless_every_side_has_it():
    assert orphans(trial("ab", "ab", "a", outer=[True] * 3)) == {(7, "b")}
