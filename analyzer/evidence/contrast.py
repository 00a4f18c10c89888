"""Counts the failing and the passing rows that each event lies behind."""

import functools
import itertools
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .cells import Cell
from .events import rules_for
from .events.occurrence import Occurrence, Trial


class Subject(NamedTuple):
    """A row that fails or passes, with those of its cells that are in question."""

    row: Cell
    cells: Sequence[Cell]
    fate: Occurrence | None = None  # of a row that a step lost


@dataclass
class Counted:
    example: Occurrence  # from the first failing row that it lies behind
    cell: Cell  # that the example happened to
    failing: int
    of_failing: int
    passing: int
    of_passing: int
    in_value: bool  # it bears on a wrong value, and not only on which rows exist
    earlier: list["Counted"] = field(default_factory=list, repr=False)  # those behind it in turn

    @property
    def coverage(self) -> float:
        return self.failing / self.of_failing

    @property
    def contrast(self) -> float:
        """How much commoner it is behind failing rows. A few rows of a kind count for little."""
        increase = self.coverage - (self.passing + 0.5) / (self.of_passing + 0.5)
        return max(increase, 0) * self.of_failing / (self.of_failing + 1)

    @property
    def is_anomaly(self) -> bool:
        is_usual = 2 * self.passing > self.coverage * self.of_passing
        return self.example.is_anomaly and not (self.example.is_often_meant and is_usual)

    @property
    def is_first(self) -> bool:
        """Whether it is an anomaly that no earlier one accounts for."""
        if self.passing > self.coverage * self.of_passing:  # it is commoner behind passing rows
            return False
        return self.is_anomaly and not any(
            each.is_anomaly
            and each.example.at is not self.example.at
            and each.failing >= self.failing
            and each.contrast >= self.contrast / 2
            for each in self.earlier
        )

    @property
    def weight(self) -> tuple[float, ...]:
        """Orders events for a reader, the most telling last."""
        return self.contrast + self.is_first * self.coverage, self.is_anomaly


class Events:
    """Finds the events at each cell, and behind it. A set of events is a mask of their numbers."""

    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._numbers: dict[object, int] = {}
        self._behind: dict[Cell, int] = {}
        self.at = functools.cache(self._at)

    def lies_behind(self, event: Occurrence, cell: Cell) -> bool:
        return bool(self._behind.get(cell, 0) & self._mask([event]))

    def contrast(self, failing: Sequence[Subject], passing: Sequence[Subject]) -> list[Counted]:
        """Returns the events behind the failing rows, the most telling first."""
        dependencies = self._trial.dependencies
        for cell in dependencies.closure(_cells([*failing, *passing])):
            self._behind[cell] = self._union(dependencies.of(cell)) | self._mask(self.at(cell))
        wrong, right = ([self._of(each) for each in side] for side in (failing, passing))
        in_value = self._union(cell for each in failing for cell in each.cells)
        found: dict[int, Counted] = {}
        earlier: dict[int, int] = {}
        happened = [
            (e, c, dependencies.of(c))
            for c in dependencies.closure(_cells(failing))
            for e in self.at(c)
        ]
        happened += [(each.fate, each.row, _cells([each])) for each in failing if each.fate]
        for event, cell, causes in happened:
            if (bit := self._mask([event])) not in found:
                counts = [sum(bool(mask & bit) for mask in side) for side in (wrong, right)]
                sizes = counts[0], len(wrong), counts[1], len(right)
                found[bit] = Counted(event, cell, *sizes, bool(in_value & bit))
            own = [each for each in causes if each.part is event.at]  # such as a condition
            earlier[bit] = earlier.get(bit, 0) | self._union(own or causes)
        for bit, counted in found.items():
            counted.earlier = [each for other, each in found.items() if other & earlier[bit] & ~bit]
        return sorted(found.values(), key=lambda each: each.weight, reverse=True)

    def _at(self, cell: Cell) -> list[Occurrence]:
        return [each for rule in rules_for(cell) for each in rule(cell, self._trial)]

    def _of(self, subject: Subject) -> int:
        return self._union(_cells([subject])) | self._mask(filter(None, [subject.fate]))

    def _union(self, cells: Iterable[Cell]) -> int:
        return functools.reduce(operator.or_, (self._behind.get(each, 0) for each in cells), 0)

    def _mask(self, events: Iterable[Occurrence]) -> int:
        numbers = (self._numbers.setdefault(each.event, len(self._numbers)) for each in events)
        return sum(1 << number for number in set(numbers))


def _cells(subjects: Iterable[Subject]) -> list[Cell]:
    return list(itertools.chain.from_iterable((*each.cells, each.row) for each in subjects))
