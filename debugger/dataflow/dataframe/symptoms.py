"""What the failing rows of a frame have in common, which narrows the search for their cause."""

import math
import statistics
from collections.abc import Sequence
from typing import Any, NamedTuple

from ....analyzer.oracles.cells import Cell
from ....analyzer.oracles.checks import Check, Holds
from ....analyzer.oracles.columns import columns_read, wrong_columns
from ....analyzer.oracles.expected import Expected

NEAR = 0.01  # how far rounding may move a ratio
UNCHECKED = 2.0  # without ground truth: some new number meets most tests of a range, right or not


class Symptoms(NamedTuple):
    columns: frozenset[str] = frozenset()  # the only ones that are wrong, if that is known
    factor: float | None = None  # by which every wrong number would be right
    is_certain: bool = False  # there is ground truth, by which each of those columns is wrong

    @property
    def doubt(self) -> float:
        """What to add to the size of an edit that could make almost any value."""
        return 0 if self.is_certain else UNCHECKED


def symptoms(
    checks: Sequence[Check],
    failing: Sequence[Any],
    names: Sequence[str] = (),
    column: str | None = None,
) -> Symptoms:
    """Takes all the rows that fail. With none, the columns are those `names` that the tests read.

    A `column` that the user named is the only one.
    """
    columns = frozenset([column]) if column else _suspected(checks, failing, names)
    truth = next((each for each in checks if isinstance(each, Expected)), None)
    if not truth:
        return Symptoms(columns)
    differing = [pair for row in failing for pair in (truth.differences(row) or {}).values()]
    return Symptoms(columns, _factor(differing), is_certain=True)


def _suspected(
    checks: Sequence[Check], failing: Sequence[Any], names: Sequence[str]
) -> frozenset[str]:
    named: list[list[str] | None]
    if failing:
        named = [
            wrong_columns(each, row, with_premises=True)
            for each in checks
            for row in failing
            if each.fails(row)
        ]
    else:
        named = [columns_read(c.predicate, names) if isinstance(c, Holds) else None for c in checks]
    return frozenset(name for each in named for name in each or ()) if all(named) else frozenset()


def _factor(pairs: list[tuple[Cell, Cell]]) -> float | None:
    """Returns the roundest factor that turns each wrong number into the expected one, if any."""
    if not pairs or any(isinstance(cell, str) or not cell for pair in pairs for cell in pair):
        return None
    ratios = [float(theirs) / float(mine) for mine, theirs in pairs]
    middle = statistics.median(ratios)
    if not (middle and all(math.isclose(each, middle, rel_tol=NEAR) for each in ratios)):
        return None
    spread = max(max(ratios) - min(ratios), abs(middle) * 1e-6)
    rounded = (
        float(f"{middle**power:.{digits}g}") ** power for digits in range(1, 8) for power in (1, -1)
    )
    return next((each for each in rounded if abs(each - middle) <= spread), None)
