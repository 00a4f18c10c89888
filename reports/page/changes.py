"""Lays a comparison out by row and column."""

from dataclasses import dataclass

from ...analyzer.findings import Change, Comparison


@dataclass(frozen=True)
class Grid:
    columns: list[str]  # that have a listed change
    rows: dict[str, dict[str, Change]]  # by key, and then by column
    whole: list[Change]  # rows that came or went
    unlisted: int  # changes


def grid(comparison: Comparison) -> Grid:
    cells = [each for each in comparison.changes if each.column]
    rows: dict[str, dict[str, Change]] = {}
    for change in cells:
        rows.setdefault(change.key, {})[change.column] = change
    total = sum(comparison.columns.values()) + comparison.added + comparison.removed
    return Grid(
        columns=list(dict.fromkeys(each.column for each in cells)),
        rows=rows,
        whole=[each for each in comparison.changes if not each.column],
        unlisted=max(total - len(comparison.changes), 0),
    )
