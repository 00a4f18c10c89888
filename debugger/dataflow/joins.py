"""What the keys at a trial's joins show: duplicates, and records without a match."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from ...analyzer.search.records import Records, Ref
from .protocol import Trial

NEARLY_UNIQUE = 1.05  # records for each key


class Duplicate(NamedTuple):
    """A key that comes several times on a side of a join whose other keys are unique."""

    join: int  # its `JoinKeys.number`
    key: Any
    repeated: Records
    multiplied: Records  # one record of the other side that meets them


def duplicate_keys(trial: Trial) -> Iterator[Duplicate]:
    """Yields the first such key of each side of each join."""
    for join in trial.joins():
        sides = list(map(_by_key, join.sides))
        for side, facing in sides, sides[::-1]:
            met = [key for key, refs in side.items() if len(refs) > 1 and key in facing]
            # One repeat is not counted, so that a small table can have a duplicate.
            if met and (sum(map(len, side.values())) - 1) / len(side) <= NEARLY_UNIQUE:
                key = met[0]
                yield Duplicate(
                    join.number, key, Records.of(*side[key]), Records.of(facing[key][0])
                )


def duplicates(trial: Trial) -> tuple[Records, Records]:
    """Returns the `repeated` and `multiplied` records of the first duplicate key, or none."""
    first = next(duplicate_keys(trial), None)
    return (first.repeated, first.multiplied) if first else (Records(), Records())


def orphans(trial: Trial) -> frozenset[Hashable]:
    """Returns the keys that lacked a side in an outer join or a cogroup, each with its join."""
    found: set[Hashable] = set()
    for join in trial.joins(outer=True):
        sides = [set(side.values()) for side in join.sides]
        matched = set.intersection(*sides)
        for keys, is_outer in zip(sides, join.outer, strict=True):
            found.update((join.number, key) for key in keys - matched if is_outer)
    return frozenset(found)


def _by_key(keys: Mapping[Ref, Any]) -> dict[Any, list[Ref]]:
    found = defaultdict(list)
    for ref, key in keys.items():
        found[key].append(ref)
    return found
