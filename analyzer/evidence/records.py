"""The rows of an RDD's steps. Each has one cell, its record."""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..fields import ATOMS
from ..values import Inconclusive, copied
from .tables import Row


class Kept(Sequence[Any]):
    """A record as it was when it was made, whatever later functions did to it."""

    __slots__ = ("_pickled", "_value")

    def __init__(self, value: Any) -> None:
        self._pickled, self._value = b"", value
        try:
            self._pickled, self._value = pickle.dumps(value), self
        except Exception:  # as for an object of a class that the script defines
            self._value = _copy(value)

    def __len__(self) -> int:
        return 1

    def __getitem__(self, position: Any) -> Any:
        if self._value is self:
            self._value = pickle.loads(self._pickled)
        return (self._value,)[position]

    def fresh(self) -> Any:
        return pickle.loads(self._pickled) if self._pickled else _copy(self._value)


def keep(record: Any) -> Sequence[Any]:
    """Returns the cells of a record's row. Most rows are never looked at, so this is cheap."""
    kind = type(record)
    is_plain = kind in ATOMS or (kind is tuple and ATOMS.issuperset(map(type, record)))
    return (record,) if is_plain else Kept(record)


def fresh(row: Row) -> Any:
    """Returns a row's record for a function to be called on, which may change it."""
    return row.cells.fresh() if isinstance(row.cells, Kept) else row.cells[0]


@dataclass(eq=False, slots=True)
class RecordRow(Row):
    partition: int = 0
    turn: int = 0  # among those that were made of one record


def _copy(value: Any) -> Any:
    try:
        return copied(value)
    except Inconclusive:  # as for a generator
        return value
