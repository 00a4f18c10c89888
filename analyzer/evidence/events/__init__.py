"""The events that can happen to a row. A rule is a pure function of one cell of a trial."""

from collections.abc import Callable, Iterator

from ..cells import Cell
from ..evaluations import PythonValue
from . import (
    choices,
    conditions,
    counts,
    functions,
    keys,
    losses,
    matches,
    nulls,
    omissions,
    outliers,
    patterns,
    records,
    sources,
    totals,
    windows,
)
from .occurrence import Occurrence, Trial

Rule = Callable[[Cell, Trial], Iterator[Occurrence]]

RULES: tuple[Rule, ...] = (
    sources.misread,
    sources.misdeclared,
    sources.misaligned,
    sources.renamed,
    sources.repeated,
    sources.repeated_input,
    nulls.born,
    nulls.defaulted,
    nulls.blanked,
    nulls.filled,
    nulls.skipped,
    nulls.missing_key,
    nulls.null_group,
    nulls.truncated,
    outliers.outlier,
    outliers.far_date,
    outliers.rare_value,
    patterns.confused_field,
    matches.unmatched,
    matches.multiplied,
    matches.exploded,
    totals.counted_again,
    totals.fanned_out,
    counts.counted_false,
    counts.counted_unmatched,
    keys.split_group,
    losses.lost,
    losses.lost_match,
    losses.unread,
    windows.partial_frame,
    windows.tied,
    choices.one_of_duplicates,
    choices.any_value,
    choices.estimate,
    conditions.branch,
    conditions.entry,
    conditions.connective,
    conditions.close_call,
    omissions.overlooked,
)
OF_FUNCTIONS: tuple[Rule, ...] = (functions.evaluated, functions.connective)
OF_RECORDS: tuple[Rule, ...] = (
    records.joined,
    records.odd_key,
    records.lost,
    keys.split_group,
    keys.by_identity,
)


def rules_for(cell: Cell) -> tuple[Rule, ...]:
    if isinstance(cell.part, PythonValue) and cell.part.of:
        return OF_FUNCTIONS
    return OF_RECORDS if cell.row.table.step else RULES
