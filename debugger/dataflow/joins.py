"""What the keys at a trial's joins show: duplicates, and records without a match."""

import functools
import itertools
import operator
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from typing import Any, NamedTuple

from ...analyzer.search.records import Records, Ref
from .protocol import Dataflow, Trial

NEARLY_UNIQUE = 1.05  # records for each key
LARGEST = 5000  # records of a job's largest source, if that is to be taken for a lookup table
LOOKUPS = 60_000  # records of all such tables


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
            if met and _is_nearly_unique(side):
                key = met[0]
                yield Duplicate(
                    join.number, key, Records.of(*side[key]), Records.of(facing[key][0])
                )


def duplicates(trial: Trial) -> tuple[Records, Records]:
    """Returns the `repeated` and `multiplied` records of the first duplicate key, or none."""
    first = next(duplicate_keys(trial), None)
    return (first.repeated, first.multiplied) if first else (Records(), Records())


def repeats_behind(dataflow: Dataflow, inputs: Records) -> Iterator[Duplicate]:
    """Yields the keys that those inputs meet at a join, and that a lookup table has several times.

    Only a whole table shows that its keys are otherwise unique, and a repeat may feed another
    output. The records of each duplicate are inputs.
    """
    if len(inputs.steps) < 2 or not (tables := _lookups(dataflow)) & inputs:
        return
    whole = dataflow.trial(tables)
    for join in whole.joins():
        for index, side in enumerate(map(_by_key, join.sides)):
            groups = {key: refs for key, refs in side.items() if len(refs) > 1}
            if not (groups and _is_nearly_unique(side)):
                continue
            if not whole.origins(Records.of(*itertools.chain(*groups.values()))) & inputs:
                continue
            for key, refs in groups.items():
                origins = [whole.origins(Records.of(ref)) for ref in refs]
                repeated = Records().union(*origins) - functools.reduce(operator.and_, origins)
                if not repeated & inputs:
                    continue
                own = dataflow.trial(inputs)
                sides = next((e.sides for e in own.joins() if e.number == join.number), None)
                if sides and (facing := _by_key(sides[1 - index]).get(key)):
                    yield Duplicate(join.number, key, repeated, own.origins(Records.of(facing[0])))


def orphans(trial: Trial) -> frozenset[Hashable]:
    """Returns the keys that lacked a side in an outer join or a cogroup, each with its join."""
    found: set[Hashable] = set()
    for join in trial.joins(outer=True):
        sides = [set(side.values()) for side in join.sides]
        matched = set.intersection(*sides)
        for keys, is_outer in zip(sides, join.outer, strict=True):
            found.update((join.number, key) for key in keys - matched if is_outer)
    return frozenset(found)


def _lookups(dataflow: Dataflow) -> Records:
    """Returns the sources that are small enough to be tried whole."""
    every, found = dataflow.inputs(), Records()
    *smaller, largest = sorted(map(every.at, every.steps), key=len)
    for table in [*smaller, *[largest] * (len(largest) <= LARGEST)]:
        found |= table if len(found) + len(table) <= LOOKUPS else Records()
    return found


def _is_nearly_unique(side: Mapping[Any, list[Ref]]) -> bool:
    """One repeat is not counted, so that a small table can have a duplicate."""
    return (sum(map(len, side.values())) - 1) / len(side) <= NEARLY_UNIQUE


def _by_key(keys: Mapping[Ref, Any]) -> dict[Any, list[Ref]]:
    found = defaultdict(list)
    for ref, key in keys.items():
        found[key].append(ref)
    return found
