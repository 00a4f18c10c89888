"""A number that is off by one or by a unit, or a pattern of dates with another field."""

import math
from collections.abc import Iterator

from ....analyzer.logical.expressions import Constant
from ...edits.literals import in_place_of, other_formats, other_units
from ..mutations import Mutation, Target


def other_constant(target: Target) -> Iterator[Mutation]:
    match constant := target.part:
        case Constant(str(pattern)):
            for size, other in other_formats(pattern):
                yield Mutation("constant", size, constant, Constant(other))
        case Constant(int() | float() as number) if not isinstance(number, bool):
            for size, near in other_numbers(number):
                yield Mutation("constant", size, constant, Constant(near))


def other_numbers(number: float) -> Iterator[tuple[float, float]]:
    """Returns the numbers to try in place of one, each after the size of that edit."""
    others = [(1.8, number + 1), (1.8, number - 1), (2.4, number * 10), (2.4, number / 10)]
    others += [(3, number * 100), (3, number / 100), *((1.8, each) for each in other_units(number))]
    return ((size, in_place_of(number, value)) for size, value in others if math.isfinite(value))
