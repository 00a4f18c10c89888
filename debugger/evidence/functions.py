"""Chooses the parts of an RDD's records to derive, and as many rows as probes can afford."""

import itertools
from collections.abc import Iterable

from ...analyzer.evidence.cells import Cell
from ...analyzer.evidence.contrast import Subject
from ...analyzer.evidence.evaluations import PythonValue
from ...analyzer.evidence.events.occurrence import Trial
from ...analyzer.evidence.paths import key_in
from ...analyzer.evidence.python.dependencies import FOLLOWED
from ...analyzer.evidence.tables import Row, Table
from ...analyzer.fields import columns
from ...analyzer.oracles.checks import Check
from ...analyzer.oracles.columns import by_column, find_column, wrong_columns
from ...analyzer.search.records import Records

MOST_PARTS = 8  # of a record, where nothing says which is wrong


def wrong_parts(check: Check, asked: str | None, record: object) -> list[str]:
    """Returns names of `by_column`. Where nothing says which are wrong, it is all, last first."""
    names = list(by_column(record))
    wrong = [find_column(asked, names)] if asked else wrong_columns(check, record)
    return [each for each in wrong if each] or names[::-1][:MOST_PARTS]


def part_named(trial: Trial, row: Row, name: str) -> Cell:
    record = row.cells[0]
    names = list(by_column(record))
    key = key_in(record, name if columns(record) or name not in names else names.index(name))
    is_whole = names == ["value"] and not columns(record)
    cell = trial.dependencies.record(row, () if is_whole else (key,))
    assert isinstance(cell.part, PythonValue)
    cell.part.name = name if not name.isdigit() else f"[{name}]"
    return cell


def affordable(
    trial: Trial, failing: Iterable[Subject], passing: Iterable[Subject]
) -> tuple[list[Subject], list[Subject]]:
    """Returns the first failing row, and as many others as can be followed to their inputs."""
    kept: tuple[list[Subject], list[Subject]] = [], []
    for pair in itertools.zip_longest(failing, passing):
        for own, subject in zip(kept, pair, strict=True):
            if subject and not trial.dependencies.explore([*subject.cells, subject.row]):
                return kept[0] or [subject], kept[1]
            own += [subject] if subject else []
    return kept


def caveat(trial: Trial) -> str:
    if not trial.dependencies.is_sampled:
        return ""
    return f"Events were looked for in up to {FOLLOWED} of the records that each value merges."


def descendants(outputs: Table, inputs: Records) -> set[Row]:
    """Returns the rows that come from any of those inputs."""
    found: set[Row] = set()
    for row in (row for table in outputs.walk() for row in table.rows) if inputs else ():
        if row.origin in inputs if row.origin else not found.isdisjoint(row.all_parents()):
            found.add(row)
    return found
