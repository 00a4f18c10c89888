"""Scores operations by how their running coincides with failure."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass
from typing import TypeVar

Element = TypeVar("Element", bound=Hashable)


@dataclass(frozen=True)
class Tally:
    """How many of the failing and the passing tests ran an operation."""

    failed: int
    failing: int
    passed: int
    passing: int


def tarantula(tally: Tally) -> float:
    failed, passed = tally.failed / tally.failing, tally.passed / max(tally.passing, 1)
    return failed / (failed + passed)


def ochiai(tally: Tally) -> float:
    return tally.failed / math.sqrt(tally.failing * (tally.failed + tally.passed))


def op2(tally: Tally) -> float:
    """Returns Op2 divided by the number of failing tests, which gives it the others' range."""
    return (tally.failed - tally.passed / (tally.passing + 1)) / tally.failing


def barinel(tally: Tally) -> float:
    return tally.failed / (tally.failed + tally.passed)


FORMULAS: dict[str, Callable[[Tally], float]] = {
    formula.__name__: formula for formula in (tarantula, ochiai, op2, barinel)
}


def tallies(
    failing: Sequence[Sequence[Element]], passing: Sequence[Collection[Element]]
) -> dict[Element, Tally]:
    """Returns the tally of each element that a failing test ran, in order of first running."""
    failed = Counter(element for test in failing for element in dict.fromkeys(test))
    passed = Counter(element for test in passing for element in set(test))
    return {
        element: Tally(count, len(failing), passed[element], len(passing))
        for element, count in failed.items()
    }
