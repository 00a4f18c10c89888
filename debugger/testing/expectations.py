"""Reads `assert result == expected` as the records that an action should have given."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

import pytest

from ...analyzer.oracles.cells import cells
from ...analyzer.oracles.expected import Expected
from ...analyzer.oracles.tables import ExpectedRow

NAME = "expected"
LARGEST = 2000  # records; they are paired with `==`, each against each
APPROXIMATELY = 1e-6  # the default of pytest.approx


def wanted_instead(outputs: list[Any], result: object, other: object) -> list[Any] | None:
    """Returns the records that `other` asks for, if `result` is made of exactly these outputs."""
    if same_records(outputs, _as_records(result)):
        wanted = _as_records(other)
        return wanted if len(wanted) <= LARGEST else None
    return [other] if same_records(outputs, [result]) else None


def same_records(outputs: list[Any], others: list[Any]) -> bool:
    return len(outputs) == len(others) == len(_paired(outputs, others))


def alike(outputs: list[Any], others: list[Any]) -> bool:
    """Whether they are the same to `--expected`, for which 1 is '1' and a list is a tuple."""
    return Counter(map(cells, outputs)) == Counter(map(cells, others))


def expected(outputs: list[Any], wanted: list[Any]) -> Expected:
    """Makes an oracle of the wanted records. The test's own `==` decides what is right."""
    pairs = _paired(outputs, wanted)
    records = [outputs[pairs[at]] if at in pairs else each for at, each in enumerate(wanted)]
    records, tolerance = approximated(records)
    rows = [ExpectedRow(NAME, n, cells(each) or ("",)) for n, each in enumerate(records, 1)]
    return Expected(NAME, rows, tolerance)


def approximated(wanted: list[Any]) -> tuple[list[Any], float]:
    """Returns the records without `pytest.approx`, and the tolerance that it asks for."""
    approximate: list[object] = []
    return [_plain(each, approximate) for each in wanted], APPROXIMATELY * bool(approximate)


def equal(output: Any, other: Any) -> bool:
    try:
        return bool(output == other) or (output != output and other != other)
    except Exception:  # as between arrays
        return False


def _as_records(side: Any) -> list[Any]:
    """Returns what a list, a set or a dict was made from. Anything else is one record."""
    if _is_approx(side) and isinstance(side.expected, list | Mapping):
        near = partial(pytest.approx, rel=side.rel, abs=side.abs, nan_ok=side.nan_ok)
        if isinstance(side.expected, list):
            return list(map(near, side.expected))
        return [(key, near(value)) for key, value in side.expected.items()]
    if isinstance(side, Mapping):
        return list(side.items())
    return list(side) if isinstance(side, list | set | frozenset) else [side]


def _paired(outputs: list[Any], wanted: list[Any]) -> dict[int, int]:
    """Maps the index of each wanted record to that of an output which equals it."""
    pairs, free = {}, list(range(len(outputs)))
    for index, record in enumerate(wanted):
        found = next((place for place in free if equal(outputs[place], record)), None)
        if found is not None:
            pairs[index] = found
            free.remove(found)
    return pairs


def _is_approx(value: object) -> bool:
    return type(value).__module__ == type(pytest.approx(0)).__module__


def _plain(value: Any, approximate: list[object]) -> Any:
    if _is_approx(value):
        approximate.append(value)
        return value.expected
    if type(value) in (tuple, list):
        return [_plain(item, approximate) for item in value]
    return value
