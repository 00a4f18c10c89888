"""`--expected`: the right outputs, in any order."""

import dataclasses
import itertools
import math
import re
import sys
from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import Any

from ..display import show
from ..errors import Refusal
from ..fields import columns
from .cells import Cell, Cells, cells
from .tables import ExpectedRow, read_rows

TOLERANCE = 1e-8
HEADINGS = 10  # rows of titles and column names that may come before the data
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_FORMATTED = re.compile(r"\W*\d[\d\W]*([A-Z]{3})?")  # 1,234 or $5 or 12 %


class Expected:
    general = False

    def __init__(
        self,
        name: str,
        rows: list[ExpectedRow],
        tolerance: float = TOLERANCE,
        key: Sequence[str] = (),
        names: Sequence[str] = (),
    ) -> None:
        """Rows are matched by the columns of the `key`, or else by their first value."""
        self.words = f"matches {name}"
        self.name = name
        self.tolerance = tolerance
        self.scope: Container[Cells] | None = None  # if outputs with other keys are not judged
        self.headings, self.rows = _without_headings(rows)
        self.key, self._names = tuple(key), tuple(names) or self._column_names()
        is_named = bool(self.headings) and all(len(e.cells) <= len(self._names) for e in self.rows)
        self._may_omit = bool(key) or is_named  # some of the outputs' columns
        if self._names[: len(key)] != self.key:
            self._put_key_first()
        self.equal: dict[Cells, list[int]] = defaultdict(list)  # rows, by what they hold
        self._alike: dict[Cells, list[int]] = defaultdict(list)
        self._keyed: dict[Cells, list[int]] = defaultdict(list)
        for index, row in enumerate(self.rows):
            if row.cells not in self.equal:
                self._alike[_outline(row.cells)].append(index)
                self._keyed[self.key_in(row.cells)].append(index)
            self.equal[row.cells].append(index)

    @classmethod
    def read(cls, name: str, tolerance: float = TOLERANCE, key: Sequence[str] = ()) -> "Expected":
        return cls(name, read_rows(name), tolerance, key)

    def cells_of(self, record: Any) -> Cells:
        """Returns the cells of an output that are compared, in the order of the rows'."""
        named = columns(record) if self._names else {}
        if named and self._has_names(named):
            return cells([named[name] for name in self._names])
        return cells(record)

    def key_in(self, found: Cells) -> Cells:
        return found[: len(self.key) or 1]

    def key_of(self, record: Any) -> Cells:
        return self.key_in(self.cells_of(record))

    @property
    def may_have_heading(self) -> bool:
        """Whether the first row may hold column names, which a table of text alone cannot show."""
        first = self.rows[0]
        return not self.headings and first.tabular and all(isinstance(c, str) for c in first.cells)

    @property
    def doubtful(self) -> dict[int, str]:
        """The rows that no output has to equal, each with what it is then taken for."""
        found = {0: "the names of the columns"} if self.rows and self.may_have_heading else {}
        if self.rows and self.rows[-1].is_total:
            found[len(self.rows) - 1] = "a spreadsheet's row of totals"
        return found

    def find(self, record: Any) -> int | None:
        """Returns the first row that equals the output."""
        found = self.cells_of(record)
        if found in self.equal:
            return self.equal[found][0]
        alike = self._alike.get(_outline(found), ())
        return next((i for i in alike if all(map(self._same, found, self.rows[i].cells))), None)

    def nearest(self, record: Any) -> int | None:
        """Returns the row that the output was meant to equal: the likeliest with its key."""
        found = self.cells_of(record)
        if len(self.rows) == 1 and len(found) == 1:
            return 0
        keyed = self._keyed.get(self.key_in(found), [])
        agreement = {
            index: self._agreement(found, self.rows[index].cells) for index in keyed[:1000]
        }
        best = sorted(agreement, key=agreement.__getitem__, reverse=True)
        if len(best) > 1 and agreement[best[0]] == agreement[best[1]]:
            return None
        return best[0] if best else None

    def fails(self, record: Any) -> bool:
        return self.judges(record) and self.find(record) is None

    def judges(self, record: Any) -> bool:
        return self.scope is None or self.key_of(record) in self.scope

    def complaint(self, record: Any) -> str:
        index = self.nearest(record)
        if index is None:
            return f"is not in {self.name}"
        row = self.rows[index]
        for mine, theirs in zip(self.cells_of(record), row.cells, strict=False):
            if (
                not isinstance(mine, str)
                and isinstance(theirs, str)
                and _FORMATTED.fullmatch(theirs)
            ):
                raise Refusal(
                    f"--expected {row.place} has {show(theirs)} where the job gives {mine}. "
                    "Save plain numbers, without units or thousands separators."
                )
        is_narrower = self._may_omit and set(columns(record)) > set(self._names)
        if (self.key or is_narrower) and (found := self.differences(record)):
            said = ", ".join(f"{name}={show(right)}" for name, (_, right) in found.items())
            return f"should have {said} ({row.place if row.tabular else self.name})"
        return f"should be {describe(row)} ({row.place})"

    def check_layout(self, output: Cells) -> None:
        """Refuses a table that is laid out unlike the outputs. Call it if nothing matches."""
        if problem := self._misreading(output):
            raise Refusal(f"--expected {self.name} {problem}")
        layouts = {tuple(map(_kind, row.cells)) for row in self.rows[:100]}
        if len(layouts) != 1 or not (self.rows[0].tabular or self.rows[0].names):
            return
        theirs, mine = layouts.pop(), tuple(map(_kind, output))
        if len(theirs) != len(mine):
            problem = f"has {len(theirs)} columns and the outputs have {len(mine)} values"
        elif theirs != mine and sorted(theirs) == sorted(mine):
            problem = "has its columns in another order than the outputs"
        elif mine.count("date") > theirs.count("date"):
            problem = "has dates in another format than the outputs, as a spreadsheet saves them"
        else:
            return
        raise Refusal(
            f"--expected {self.name} {problem}: compare {describe(self.rows[0])} with "
            f"{show(output)}. Lay it out as the outputs are."
        )

    def distance(self, record: Any, row: ExpectedRow) -> float:
        """Returns how far the output's numbers are from the row's.

        Any other difference is infinite.
        """
        pairs = itertools.zip_longest(self.cells_of(record), row.cells, fillvalue="")
        return sum(
            math.inf if isinstance(mine, str) or isinstance(theirs, str) else abs(mine - theirs)
            for mine, theirs in pairs
            if not self._same(mine, theirs)
        )

    def differences(self, record: Any) -> dict[str, tuple[Cell, Cell]] | None:
        """Returns the output's cells that differ from its row's, by column, if both are flat."""
        index, named, mine = self.nearest(record), list(columns(record)), self.cells_of(record)
        names = self._names if self._has_names(named) else named
        if index is None or not len(names) == len(mine) == len(self.rows[index].cells):
            return None
        pairs = zip(names, zip(mine, self.rows[index].cells, strict=True), strict=True)
        return {name: pair for name, pair in pairs if not self._same(*pair)}

    def differing_numbers(self, record: Any) -> list[tuple[float, float]]:
        """Returns each number of the output that differs from its row's, with that of the row."""
        index, own = self.nearest(record), self.cells_of(record)
        row = () if index is None else self.rows[index].cells
        return [
            (float(mine), float(theirs))
            for mine, theirs in zip(own, row if len(row) == len(own) else (), strict=False)
            if not (isinstance(mine, str) or isinstance(theirs, str) or self._same(mine, theirs))
            and max(abs(mine), abs(theirs)) <= sys.float_info.max
        ]

    def differing_parts(self, record: Any, parts: dict[str, Any]) -> list[str]:
        """Returns the names of those parts of the output that differ from its row.

        If the row has another number of cells, the first list accounts for that.
        """
        if (index := self.nearest(record)) is None or len(parts) == 1:
            return [] if index is None else list(parts)
        if self._has_names(parts):
            parts = {name: parts[name] for name in self._names}
        theirs, found = self.rows[index].cells, []
        spare = len(theirs) - len(self.cells_of(record))
        lists = (name for name, part in parts.items() if isinstance(part, list | set | dict))
        elastic = next(lists, list(parts)[-1])
        for name, part in parts.items():
            mine = cells((part, 0))[:-1]  # the 0 keeps empty cells from being trimmed
            width = max(len(mine) + spare * (name == elastic), 0)
            pairs = itertools.zip_longest(mine, theirs[:width], fillvalue="")
            found += [name] * (not all(itertools.starmap(self._same, pairs)))
            theirs = theirs[width:]
        return found

    def _misreading(self, output: Cells) -> str | None:
        """Returns how the file was misread, judging by an output that matches none of its rows."""
        if not self.rows or len(self.rows) > HEADINGS:
            return None
        first, is_alone = self.rows[0], len(self.rows) == 1
        if is_alone and first.is_array and len(output) == 1 < len(first.cells):
            return "is an array on one line, which is one row. Put each output on its own line."
        if is_alone and first.names and len(output) > 1 and str(output[0]) in first.names:
            return "is one object, which is one row. Give an array of [key, value] pairs."
        only_names = all(_is_name(cell) for row in self.rows for cell in row.cells)
        has_numbers = set(map(_kind, output)) != {"text"}
        if first.tabular and only_names and has_numbers and self.key_in(output) not in self._keyed:
            return (
                f"has the names of columns, {describe(self.rows[-1])}, and no rows under them. "
                "To expect no output, use --test False."
            )
        return None

    def _has_names(self, names: Iterable[str]) -> bool:
        """Columns of an output that the rows leave out are not compared."""
        return set(names) >= set(self._names) if self._may_omit else set(names) == set(self._names)

    def _put_key_first(self) -> None:
        names = self._names
        if lacking := [each for each in self.key if each not in names]:
            has = f"It has {', '.join(names)}." if names else "Its columns have no names."
            raise Refusal(f"--key {lacking[0]} is no column of {self.name}. {has}")
        if wide := next((row for row in self.rows if len(row.cells) > len(names)), None):
            raise Refusal(f"--key needs one value in each column, and {wide.place} has more.")
        self._names = (*self.key, *(each for each in names if each not in self.key))
        padded = (dict(itertools.zip_longest(names, row.cells, fillvalue="")) for row in self.rows)
        self.rows = [
            dataclasses.replace(row, cells=cells([named[each] for each in self._names]))
            for row, named in zip(self.rows, padded, strict=True)
        ]

    def _column_names(self) -> tuple[str, ...]:
        if self.headings:
            return tuple(map(str, self.headings[-1].cells))
        return self.rows[0].names if self.rows else ()

    def _agreement(self, mine: Cells, theirs: Cells) -> int:
        return sum(1 for _ in itertools.takewhile(bool, map(self._same, mine, theirs)))

    def _same(self, mine: Cell, theirs: Cell) -> bool:
        if isinstance(mine, str) or isinstance(theirs, str):
            return mine == theirs
        if isinstance(mine, int) and isinstance(theirs, int):
            return mine == theirs
        return math.isclose(mine, theirs, rel_tol=self.tolerance, abs_tol=self.tolerance)


@dataclasses.dataclass(frozen=True)
class Absent:
    """A row of the file that no output equals or was meant to equal."""

    expected: Expected
    index: int

    @property
    def row(self) -> ExpectedRow:
        return self.expected.rows[self.index]

    @property
    def text(self) -> str:
        return f"{describe(self.row)} ({self.row.place})"

    def __call__(self, record: Any) -> bool:
        """Whether the record is that row, or has its key."""
        return self.expected.key_of(record) == self.expected.key_in(self.row.cells)


def describe(row: ExpectedRow) -> str:
    return show(row.cells[0] if len(row.cells) == 1 else row.cells)


def _kind(cell: Cell) -> str:
    return ("date" if _DATE.match(cell) else "text") if isinstance(cell, str) else "number"


def _is_name(cell: Cell) -> bool:
    is_text = isinstance(cell, str) and cell not in ("nan", "inf", "-inf")
    return is_text and not str(cell)[:1].isdigit() and not _is_formatted(cell)


def _outline(found: Cells) -> Cells:
    """Returns what rows share if they are equal within the tolerance: text and a whole key."""
    whole_key = len(found) > 1 and isinstance(found[0], int)
    return tuple(
        cell if isinstance(cell, str) or (whole_key and index == 0) else 0.0
        for index, cell in enumerate(found)
    )


def _without_headings(rows: list[ExpectedRow]) -> tuple[list[ExpectedRow], list[ExpectedRow]]:
    """Splits off the leading rows that hold no number, which are titles and column names."""
    if rows and not rows[0].tabular:
        return [], rows
    for count, row in enumerate(rows[: HEADINGS + 1]):
        if any(not isinstance(cell, str) or cell == "nan" for cell in row.cells):
            return rows[:count], rows[count:]
        if any(map(_is_formatted, row.cells[1:])):  # data too, to be refused by its line
            return rows[:count], rows[count:]
    return [], rows


def _is_formatted(cell: Cell) -> bool:
    return isinstance(cell, str) and bool(_FORMATTED.fullmatch(cell)) and not _DATE.match(cell)
