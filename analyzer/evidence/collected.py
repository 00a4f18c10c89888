"""A value that an action gave the driver, and that the driver gave to a later step."""

import functools
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

from .cells import Cell, Collected
from .evaluations import Path
from .paths import parts_of
from .python.dependencies import PythonDependencies
from .tables import Row, Table, frozen

DEEPEST = 3  # levels of a record in which a value is looked for
MOST_ROWS = 200  # from which the driver is taken to have computed a value


class Outputs:
    """The rows that an action gave, in a trial on all its inputs."""

    def __init__(self, table: Table, action: str, dependencies: PythonDependencies) -> None:
        self._table, self._action, self._dependencies = table, action, dependencies

    def holding(self, value: Any, keys: Path) -> Collected | None:
        """Finds the one cell with that value, or the one whose row has a key that led to it."""
        found = self._places.get(_key(value), [])
        if found[1:]:
            keyed = {row for key in keys for row, _ in self._places.get(_key(key), ())}
            found = [each for each in found if each[0] in keyed]
        if len(found) != 1:
            return None
        row, path = found[0]
        return Collected(f"from {self._action}, through the driver", [self._cell(row, path)])

    def as_a_whole(self, is_count: bool) -> list[Cell]:
        rows = self._table.rows
        if is_count:
            return [*map(Cell, rows[:MOST_ROWS])]
        return [each for row in rows for each in self._of(row)] if len(rows) <= MOST_ROWS else []

    def _of(self, row: Row) -> Sequence[Cell]:
        if self._table.step:
            return [self._dependencies.record(row)]
        return [Cell(row, at) for at in range(len(row.cells))]

    def _cell(self, row: Row, path: Path) -> Cell:
        if self._table.step:
            return self._dependencies.record(row, path[1:])
        assert isinstance(path[0], int)
        return Cell(row, path[0])

    @functools.cached_property
    def _places(self) -> dict[Hashable, list[tuple[Row, Path]]]:
        found = defaultdict(list)
        for row in self._table.rows:
            for path, value in _within(tuple(row.cells), ()):
                found[_key(value)].append((row, path))
        return found


def _within(value: Any, path: Path) -> Iterator[tuple[Path, Any]]:
    for key, part in parts_of(value) if len(path) <= DEEPEST else ():
        yield (*path, key), part
        yield from _within(part, (*path, key))


def _key(value: Any) -> Hashable:
    """A sum's last digits depend on how its rows were partitioned."""
    if isinstance(value := frozen(value), tuple):
        return tuple(map(_key, value))
    return float(f"{value:.9g}") if isinstance(value, float) else value
