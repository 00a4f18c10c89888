"""Chooses what to derive for a missing output whose rows no filter or join dropped."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from ...analyzer.display import show
from ...analyzer.evidence.cells import Cell
from ...analyzer.evidence.contrast import Subject
from ...analyzer.evidence.events.occurrence import Trial
from ...analyzer.evidence.events.omissions import omitted_word
from ...analyzer.evidence.tables import Row, Table
from ...analyzer.oracles.columns import by_column, columns_read
from ...analyzer.oracles.wanted import Wanted
from . import functions
from .comparison import Comparison

NOUN = "missing output"
COMPARED = 2000  # rows
WIDTH = 100  # characters of a value


def of_omission(trial: Trial, wanted: Wanted) -> Comparison | None:
    """An operation was given the output's values, and left one out."""
    if not (wanted.telling_words and (omitted := omitted_word(trial, wanted.clues_of_one))):
        return None
    own = Subject(Cell(omitted.cell.row), [omitted.cell], omitted.event)
    return Comparison(trial, [own], [], NOUN)


def of_nearest(trial: Trial, wanted: Wanted, names: Sequence[str]) -> Comparison | None:
    """Some row was given other values. The column that is named first says which row."""
    named = columns_read(wanted.predicate, names) if wanted.predicate else None
    if not (named and wanted.words):
        return None
    tables = [each for each in reversed(trial.outputs.walk()) if _has(each, named, trial)]
    rows = [row for table in tables for row in table.rows][:COMPARED]
    likeness = {row: _likeness(row, named, wanted.words) for row in rows}
    unlike = (row for row in rows if min(likeness[row]) < 1)
    if not (row := max(unlike, key=likeness.__getitem__, default=None)):
        return None
    differing = [name for name, alike in zip(named, likeness[row], strict=True) if alike < 1]
    cells = [
        functions.part_named(trial, row, each)
        if row.table.step
        else Cell(row, _names(row.table).index(each))
        for each in differing
    ]
    caveat = f"The derivation is of the nearest row, {show(row.table.record(row.cells), 120)}."
    return Comparison(
        trial, *functions.affordable(trial, [Subject(Cell(row), cells)], []), NOUN, caveat
    )


def _has(table: Table, named: Sequence[str], trial: Trial) -> bool:
    """The parts of an RDD's records are known by name only in its outputs."""
    return table is trial.outputs if table.step else set(named) <= set(_names(table))


def _names(table: Table) -> list[str]:
    return [each.name for each in table.node.schema]


def _likeness(row: Row, named: Sequence[str], words: Sequence[str]) -> list[float]:
    table = row.table
    cells = (
        by_column(row.cells[0]) if table.step else dict(zip(_names(table), row.cells, strict=True))
    )
    texts = (str(cells.get(name))[:WIDTH] for name in named)
    return [max(SequenceMatcher(None, text, each).ratio() for each in words) for text in texts]
