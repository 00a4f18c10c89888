"""Tests whether a fold gives one result however its values are shared among partitions."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ...analyzer.captures import functions_in
from ...analyzer.display import show
from ...analyzer.fields import as_number, leaves
from ...analyzer.values import ROUNDING, Difference, canonical, copied, differences, parts

Binary = Callable[[Any, Any], Any]
Law = Literal["associative", "commutative"]
SHOWN = 60  # characters of a value
ROUNDED = 0.01  # of the largest value, for a reducer that rounds


@dataclass(frozen=True)
class Fold:
    merge: Binary  # adds a value within a partition
    combine: Binary  # adds what two partitions made
    create: Callable[[Any], Any] | None = None

    def of(self, values: Sequence[Any]) -> Any:
        first, *rest = map(copied, values)
        return functools.reduce(self.merge, rest, self.create(first) if self.create else first)

    def across(self, *partitions: Sequence[Any]) -> Any:
        return copied(functools.reduce(self.combine, map(self.of, partitions)))


@dataclass(frozen=True)
class Breach:
    """Two arrangements of the same values, and their different results."""

    law: Law
    arrangements: tuple[list[list[Any]], list[list[Any]]]
    results: tuple[Any, Any]
    path: tuple[object, ...]  # to the part that differs

    @property
    def words(self) -> list[str]:
        return [
            f"{' then '.join(map(_listed, partitions))} gives {show(result, SHOWN)}"
            for partitions, result in zip(self.arrangements, self.results, strict=True)
        ]


def breach(fold: Fold, values: list[Any], law: Law, chooses: bool) -> Breach | None:
    """`chooses` says that the functions compare values, so that they may have met a tie."""
    for arrangements in _arrangements(values, law):
        one, other = (fold.across(*each) for each in arrangements)
        slack = _slack(fold, values, one)
        found = list(differences(one, other, slack))
        if not found or any(differences(one, fold.across(*arrangements[0]), slack)):
            continue  # a reducer that draws lots differs from itself
        if not _is_free_choice(fold, values, (one, other), found, chooses):
            return Breach(law, arrangements, (one, other), found[0].path)
    return None


def _arrangements(values: list[Any], law: Law) -> Iterator[tuple[list[Any], list[Any]]]:
    for cut in dict.fromkeys((1, len(values) // 2, len(values) - 1)):
        halves = [values[:cut], values[cut:]]
        yield ([values], halves) if law == "associative" else (halves, halves[::-1])


def _is_free_choice(
    fold: Fold, values: list[Any], results: tuple[Any, Any], found: list[Difference], chooses: bool
) -> bool:
    """Whether the results only picked other values that were as good: a tie, or the first few."""
    given = {canonical(leaf) for value in values for _, leaf in leaves(value)}
    differing = (leaf for each in found for _, leaf in leaves((each.one, each.other)))
    if any(canonical(leaf) not in given for leaf in differing):
        return False
    if all(_in_list(results[0], each) for each in found):
        return True
    both = (fold.combine(*map(copied, pair)) for pair in (results, results[::-1]))
    return chooses and len(set(map(canonical, both))) > 1


def _in_list(result: Any, difference: Difference) -> bool:
    if isinstance(difference.one, set | frozenset):
        return len(difference.one) == len(difference.other)
    for key in difference.path:
        if isinstance(result, list):
            return parts(difference.one) is None and parts(difference.other) is None
        result = (parts(result) or {})[key]
    return False


def _slack(fold: Fold, values: list[Any], result: Any) -> float:
    numbers = (as_number(leaf) for _, leaf in leaves(values) if not isinstance(leaf, int))
    largest = max((abs(n) for n in numbers if n is not None and math.isfinite(n)), default=1e-3)
    functions = functions_in((fold.merge, fold.combine))
    if not any("round" in each.__code__.co_names for each in functions):
        return ROUNDING * largest
    floats = [repr(leaf) for _, leaf in leaves((values, result)) if isinstance(leaf, float)]
    digits = len(floats[-1].partition(".")[2]) if floats else 0
    return min(len(values) * 10.0**-digits, max(ROUNDED * largest, ROUNDED * len(values)))


def _listed(values: list[Any]) -> str:
    return f"[{', '.join(show(value, SHOWN) for value in values)}]"
