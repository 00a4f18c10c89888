"""Rows that are taken as the truth, matched with the outputs by a key, and how the two differ."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple

from ..display import show
from ..errors import Refusal
from ..fields import columns
from ..findings import Change, Comparison
from .cells import Cells
from .columns import by_column
from .expected import Expected
from .tables import rows_of

WIDEST_KEY = 4  # columns, among the first so many that could be part of one:
KEY_CANDIDATES = 8
SAMPLED = 20_000  # rows of the truth on which a key has to be unique before it is tried on all
LISTED = 100  # changes
ADDED, REMOVED = "(row added)", "(row removed)"
SAME_COLUMNS = "Select the same columns, or judge another action with --at."


class Difference(NamedTuple):
    key: Cells
    column: str  # or ADDED or REMOVED


def unshared(then: Sequence[str], now: Sequence[str], name: str) -> str:
    """Says which columns only the truth or only the outputs have."""
    sides = (f"{name} has", then, now), ("the outputs have", now, then)
    said = (
        f"Only {who} {', '.join(own)}."
        for who, names, others in sides
        if (own := [each for each in names if each not in others])
    )
    return " ".join(said)


def shared_columns(then: list[str], now: list[str], name: str, notes: list[str]) -> list[str]:
    """Adds a note if there are others."""
    if said := unshared(then, now, name):
        if set(then).isdisjoint(now):
            raise Refusal(f"{said} {SAME_COLUMNS}")
        notes.append(f"{said} The others are compared.")
    return [each for each in then if each in now]


def as_expected(
    name: str, truth: Sequence[Any], outputs: Sequence[Any], key: Sequence[str], tolerance: float
) -> Expected:
    """Rows with named columns are compared in those that both sides have."""
    own = columns(outputs[0]) if outputs else None
    names = [each for each in columns(truth[0]) if own is None or each in own] if truth else []
    key = key or inferred_key(names, truth, outputs)
    names.sort(key=lambda each: key.index(each) if each in key else len(key))
    return Expected(name, rows_of(name, truth, names), tolerance, key if truth else ())


def inferred_key(names: Sequence[str], truth: Sequence[Any], outputs: Sequence[Any]) -> list[str]:
    """Returns the first columns that tell the true rows apart, and match most of the outputs."""
    then, now = ([columns(each) for each in side] for side in (truth, outputs))
    fit = [n for n in names if all(isinstance(e[n], str | int | date | None) for e in then)]
    widths = range(1, WIDEST_KEY + 1)
    keys = [
        list(e) for width in widths for e in itertools.combinations(fit[:KEY_CANDIDATES], width)
    ]
    best: tuple[int, list[str]] = -1, []
    for key in sorted(keys, key=lambda each: (fit.index(each[-1]), len(each))):
        if len(_keys(then[:SAMPLED], key)) < len(then[:SAMPLED]):
            continue
        if len(known := _keys(then, key)) == len(then):
            best = max(best, (len(known & _keys(now, key)), key), key=lambda each: each[0])
            if 2 * best[0] > min(len(then), len(now)):
                break
    return best[1]


def _keys(rows: Iterable[dict[str, Any]], key: Sequence[str]) -> set[str]:
    return {repr([row[name] for name in key]) for row in rows}


def differences(expected: Expected, outputs: Iterable[Any]) -> dict[Difference, tuple[Any, Any]]:
    """Returns each with the index of the true row and the output, where there is one."""
    found: dict[Difference, tuple[Any, Any]] = {}
    left = Counter({copies[0]: len(copies) for copies in expected.equal.values()})
    unequal = []
    for output in outputs:
        if (row := expected.find(output)) is not None and left[row] > 0:
            left[row] -= 1
        else:
            unequal.append(output)
    for output in unequal:
        key, row = expected.key_of(output), expected.nearest(output)
        if row is None or left[row] <= 0:
            found[Difference(key, ADDED)] = None, output
            continue
        left[row] -= 1
        for column in expected.differing_parts(output, by_column(output)):
            found[Difference(key, column)] = row, output
    for row in +left:
        found[Difference(expected.key_in(expected.rows[row].cells), REMOVED)] = row, None
    return found


def comparison(expected: Expected, truth: Sequence[Any], outputs: Sequence[Any]) -> Comparison:
    found, changes = differences(expected, outputs), []
    for (key, column), (row, output) in itertools.islice(found.items(), LISTED):
        sides = (None if row is None else truth[row]), output
        is_whole = column in (ADDED, REMOVED)
        then, now = (
            "" if each is None else show(each if is_whole else by_column(each).get(column))
            for each in sides
        )
        changes.append(Change(", ".join(map(show, key)), "" if is_whole else column, then, now))
    counts = Counter(each.column for each in found)
    added, removed = counts.pop(ADDED, 0), counts.pop(REMOVED, 0)
    changed = len({each.key for each in found if each.column in counts})
    names = list(expected.key)
    return Comparison(
        expected.name, names, len(truth), changed, added, removed, dict(counts), changes
    )
