"""The events that can happen to a row. A rule is a pure function of one cell of a trial."""

from collections.abc import Callable, Iterator

from ..cells import Cell
from . import choices, conditions, losses, matches, nulls, outliers, sources, windows
from .occurrence import Occurrence, Trial

RULES: tuple[Callable[[Cell, Trial], Iterator[Occurrence]], ...] = (
    sources.misread,
    sources.misaligned,
    sources.repeated,
    nulls.born,
    nulls.defaulted,
    nulls.filled,
    nulls.skipped,
    nulls.missing_key,
    nulls.null_group,
    nulls.truncated,
    outliers.outlier,
    matches.unmatched,
    matches.multiplied,
    matches.exploded,
    losses.lost,
    losses.lost_match,
    windows.partial_frame,
    windows.tied,
    choices.one_of_duplicates,
    choices.any_value,
    choices.estimate,
    conditions.branch,
    conditions.connective,
    conditions.close_call,
)
