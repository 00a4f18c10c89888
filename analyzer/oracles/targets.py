"""The numbers in an output, and what a check says that they should be."""

import ast
import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..errors import Refusal
from ..fields import as_number, leaves
from .cells import cells
from .checks import Check, Holds, Labelled, Predicate
from .columns import by_column, deciding_clauses
from .expected import Expected

WIDTH = 8  # items looked at in each container

Place = tuple[str, str]  # of a number: its column, and its path within that cell


class Target(NamedTuple):
    number: float
    is_exact: bool  # the right value, and not merely a bound


def numbers_in(record: Any) -> dict[Place, float]:
    """Returns an output's finite numbers, but not those in lists. A line has them as fields."""
    parts = {"value": cells(record)} if isinstance(record, str) else by_column(record)
    return {
        (column, path): number
        for column, cell in parts.items()
        for path, leaf in leaves(cell, WIDTH)
        if "*" not in path and (number := as_number(leaf)) is not None and math.isfinite(number)
    }


def targets(check: Check, record: Any) -> dict[Place, Target]:
    """Returns the expected value or the nearest broken bound of those numbers that have one."""
    found: dict[Any, Target] = {}
    if isinstance(check, Expected):
        found = {mine: Target(theirs, True) for mine, theirs in check.differing_numbers(record)}
    elif isinstance(check, Holds | Labelled):
        clauses = deciding_clauses(check, record)
        bounds = (each for own in clauses for each in _bounds(check.predicate, *own, record))
        found = dict(sorted(bounds, key=lambda each: -abs(each[0] - each[1].number)))
    return {place: found[number] for place, number in numbers_in(record).items() if number in found}


def _bounds(
    predicate: Predicate, clause: ast.expr, truth: bool, record: Any
) -> Iterator[tuple[float, Target]]:
    """Yields the two sides of each comparison that has that truth, the first as the subject."""
    if not isinstance(clause, ast.Compare):
        return
    pairs = itertools.pairwise([clause.left, *clause.comparators])
    for comparison, sides in zip(clause.ops, pairs, strict=True):
        is_equality = isinstance(comparison, ast.Eq | ast.NotEq)
        if is_equality and isinstance(comparison, ast.Eq) == truth:
            continue  # it only repeats the wrong value
        try:
            left, right = (as_number(predicate.part(side).value(record)) for side in sides)
        except Refusal:  # the comparisons before it had decided
            return
        if left is None or right is None or not math.isfinite(left - right):
            continue
        is_rising = isinstance(comparison, ast.Lt | ast.LtE)
        if left != right and (is_equality or (left < right) == (is_rising == truth)):
            if isinstance(sides[0], ast.Constant | ast.UnaryOp):
                left, right = right, left
            yield left, Target(right, is_equality)
