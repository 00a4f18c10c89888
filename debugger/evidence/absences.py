"""Chooses what to derive for a missing output whose rows no filter or join dropped."""

import re
from collections.abc import Sequence
from typing import Any

from ...analyzer.display import show
from ...analyzer.evidence.cells import Cell
from ...analyzer.evidence.contrast import Subject
from ...analyzer.evidence.events.occurrence import Trial
from ...analyzer.evidence.events.omissions import omitted_word
from ...analyzer.evidence.tables import Row
from ...analyzer.oracles.columns import by_column, columns_read
from ...analyzer.oracles.wanted import Wanted
from . import functions
from .comparison import Comparison

NOUN = "missing output"
_WORD = re.compile(r"[^\W_]+")


def of_absence(trial: Trial, wanted: Wanted, names: Sequence[str]) -> Comparison | None:
    return _of_omission(trial, wanted) or _of_nearest(trial, wanted, names)


def _of_omission(trial: Trial, wanted: Wanted) -> Comparison | None:
    """An operation was given the output's values, and left one out."""
    words = wanted.clues_of_one
    if set(words).isdisjoint(wanted.telling_words) or not (omitted := omitted_word(trial, words)):
        return None
    own = Subject(Cell(omitted.cell.row), [omitted.cell], omitted.event)
    return Comparison(trial, [own], [], NOUN)


def _of_nearest(trial: Trial, wanted: Wanted, names: Sequence[str]) -> Comparison | None:
    """Some row was given other values."""
    if not (named := wanted.predicate and columns_read(wanted.predicate, names)):
        return None
    # The parts of an RDD's records are known by name only in its outputs.
    tables = (e for e in reversed(trial.outputs.walk()) if e is trial.outputs or not e.step)
    words = wanted.words
    for row in (row for each in tables for row in each.rows):
        if differing := _differing(_by_name(row), named, words):
            subject = Subject(Cell(row), [_cell(trial, row, each) for each in differing])
            shown = show(row.table.record(row.cells), 120)
            caveat = f"The derivation is of the nearest row, {shown}."
            return Comparison(trial, *functions.affordable(trial, [subject], []), NOUN, caveat)
    return None


def _differing(cells: dict[str, Any], named: Sequence[str], words: Sequence[str]) -> list[str]:
    """The column that is named first says which row. Alone, it has to hold a part of a word."""
    if not cells.keys() >= set(named):
        return []
    first, *others = named
    if (text := str(cells[first])) in words:
        return [name for name in others if str(cells[name]) not in words]
    is_part = any(text.lower() in _WORD.findall(each.lower()) for each in words)
    return [first] if is_part and not others else []


def _by_name(row: Row) -> dict[str, Any]:
    if row.table.step:
        return by_column(row.cells[0])
    return dict(zip((each.name for each in row.table.node.schema), row.cells, strict=False))


def _cell(trial: Trial, row: Row, name: str) -> Cell:
    if row.table.step:
        return functions.part_named(trial, row, name)
    return Cell(row, [each.name for each in row.table.node.schema].index(name))
