"""What the failing rows of a frame have in common, which narrows the search for their cause."""

import ast
import contextlib
import math
import re
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from ....analyzer.errors import Refusal
from ....analyzer.expressions import parse
from ....analyzer.oracles.cells import Cell
from ....analyzer.oracles.checks import Check, Holds
from ....analyzer.oracles.expected import Expected

NEAR = 0.01  # how far rounding may move a ratio
UNCHECKED = 2.0  # without ground truth: some new number meets most tests of a range, right or not
_WHOLE_ROW = {"record", "key", "value"}


class Symptoms(NamedTuple):
    columns: frozenset[str] = frozenset()  # the only ones that are wrong, if that is known
    factor: float | None = None  # by which every wrong number would be right
    is_certain: bool = False  # there is ground truth, by which each of those columns is wrong

    @property
    def doubt(self) -> float:
        """What to add to the size of an edit that could make almost any value."""
        return 0 if self.is_certain else UNCHECKED


def symptoms(checks: Sequence[Check], failing: Sequence[Any]) -> Symptoms:
    """Takes all the rows that fail. With none, the columns are those that the checks read."""
    named = [_wrong_columns(check, failing) for check in checks]
    columns = frozenset() if None in named else frozenset().union(*filter(None, named))
    truth = next((each for each in checks if isinstance(each, Expected)), None)
    if not truth:
        return Symptoms(columns)
    differing = [pair for row in failing for pair in (truth.differences(row) or {}).values()]
    return Symptoms(columns, _factor(differing), is_certain=True)


def _wrong_columns(check: Check, failing: Sequence[Any]) -> set[str] | None:
    if isinstance(check, Expected):
        found = [check.differences(row) for row in failing]
        return {name for each in found for name in each or ()} if found and all(found) else None
    if not isinstance(check, Holds) or not check.predicate.is_expression:
        return None
    clauses = list(_clauses(parse(check.predicate.text)))
    with contextlib.suppress(Refusal):  # a clause may rely on the one before it
        parts = (replace(check.predicate, text=each) for each in clauses)
        clauses = [each.text for each in parts if not (failing and all(map(each, failing)))]
    names = {name for each in clauses for name in re.findall(r"\w+", each)}
    return None if names & _WHOLE_ROW else names


def _clauses(test: ast.AST) -> Iterator[str]:
    match test:
        case ast.BoolOp(ast.And(), values):
            yield from (each for value in values for each in _clauses(value))
        case _:
            yield ast.unparse(test)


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
