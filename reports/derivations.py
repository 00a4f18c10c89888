"""Lays out a derivation, which the model holds as a tree in pre-order."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..analyzer.findings import DerivedValue

DEEPEST = 40  # levels; what lies deeper is listed at this one, since browsers limit nesting


@dataclass(frozen=True)
class Entry:
    value: DerivedValue
    level: int  # how many of the values that it went into are listed
    next_level: int  # of the entry that follows, or 0 for the last
    leads_to_key: bool  # a key value is listed under it
    is_remote: bool  # values that are not listed lie between it and the one above


def entries(values: Sequence[DerivedValue]) -> list[Entry]:
    """Lays out all the values."""
    return _entries(values, range(len(values)))


def key_entries(values: Sequence[DerivedValue], most: int) -> list[Entry]:
    """Lays out the wrong cell and the values that tell most, or the first if none is marked."""
    is_marked = any(value.is_key for value in values)
    keys = [at for at, value in enumerate(values) if value.is_key or not (at and is_marked)]
    return _entries(values, keys[:most])


def _entries(values: Sequence[DerivedValue], listed: Sequence[int]) -> list[Entry]:
    wanted = set(listed)
    above: list[int] = []  # the listed values that the present one went into
    levels, leading, remote = [], set[int](), set[int]()
    for at, value in enumerate(values):
        while above and values[above[-1]].depth >= value.depth:
            above.pop()
        if at in wanted:
            levels.append(min(len(above), DEEPEST))
            leading.update(above if value.is_key else [])
            remote.update(at for each in above[-1:] if values[each].depth < value.depth - 1)
            above.append(at)
    return [
        Entry(values[at], level, next_level, at in leading, at in remote)
        for at, level, next_level in zip(listed, levels, [*levels[1:], 0], strict=False)
    ]
