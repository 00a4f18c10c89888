"""Which number of a failing output is off, and from what."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from ..oracles.targets import Place
from ..oracles.verdicts import Output

ENOUGH = 0.5  # of the excess, for a condition to explain it
OVERSHOOT = 1.25  # of an excess over the right value; more is some other difference
EXACT = 1e-4  # what may be left of an excess that a condition accounts for exactly


class Excess(NamedTuple):
    """A shortfall is a negative excess."""

    place: Place
    value: float
    target: float
    is_exact: bool = False  # the target is the right value

    def share(self, without: float) -> float:
        """Returns how much of it is gone when the value is `without`, or 0 if that is too much."""
        share = (self.value - without) / (self.value - self.target)
        return 0 if self.is_exact and share > OVERSHOOT else min(share, 1)

    def is_closed_by(self, without: float, tries: int) -> bool:
        """Returns whether that is the right value, which `tries` are unlikely to hit by chance."""
        size = abs(self.value - self.target)
        is_coarse = self.value.is_integer() and self.target.is_integer() and size < 20 * tries
        return self.is_exact and not is_coarse and abs(without - self.target) <= EXACT * size


def excess_of(output: Output, passing: Sequence[Output], column: str | None) -> Excess | None:
    """Measures it from the check's target, or else from the median of the passing outputs.

    Of several numbers, it takes the one that is furthest off.
    """
    columns = [column] if column else output.wrong_columns
    numbers = {at: n for at, n in output.numbers.items() if not columns or at[0] in columns}
    found = [
        Excess(at, n, *output.targets[at]) for at, n in numbers.items() if at in output.targets
    ]
    if not found:
        is_keyed = output.key is not None and not columns
        for place in list(numbers)[is_keyed and _is_key(output) :]:
            others = [each.numbers[place] for each in passing if place in each.numbers]
            if _is_beyond(numbers[place], others):
                found.append(Excess(place, numbers[place], statistics.median(others)))
    return max(reversed(found), key=_relative, default=None)


def _is_key(output: Output) -> bool:
    """Returns whether its first number is its key."""
    return any(output.key in (f"{n:.0f}", repr(n)) for n in list(output.numbers.values())[:1])


def _is_beyond(number: float, others: list[float]) -> bool:
    """Returns whether nine in ten of the others are on one side of it."""
    sides = sum(each < number for each in others), sum(each > number for each in others)
    return bool(others) and max(sides) >= 0.9 * len(others)


def _relative(excess: Excess) -> float:
    return abs(excess.value - excess.target) / math.hypot(excess.value, excess.target)
