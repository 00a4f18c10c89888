"""Queries for the rows on which a plan's expressions raise."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from ....analyzer.search.records import Records, Ref
from ..errors import SparkError
from ..numbering import numbers_of
from .calls import UdfFinder
from .replay import Replay, Rows
from .tagging import Tagged
from .trees import Java


@dataclass(frozen=True)
class RaiseTest:
    """Evaluates a udf, or a step's other expressions, on each row without stopping at an error."""

    is_udf: bool
    _replay: Replay
    _rows: Tagged
    _error: Java  # a text that says how it fails on a row, or else null

    def failing(self, limit: int) -> Rows:
        """Returns the rows that it raises on. The value of each has its cause, up to a tab."""
        has_error = self._replay.catalyst.make("IsNotNull", self._error)
        return self._replay.query(self._rows, [self._error], has_error, limit)

    def passes(self, ref: Ref) -> bool:
        """Returns whether some row that comes from that input gets through."""
        catalyst, number = self._replay.catalyst, numbers_of(Records.of(ref)).tolist()
        for tag in (each for each in self._rows.tags if each.owner == ref[0]):
            tests = catalyst.among(tag.column, number), catalyst.make("IsNull", self._error)
            with contextlib.suppress(*SparkError):
                return bool(self._replay.query(self._rows, (), catalyst.make("And", *tests), 1))
        return False


def raise_tests(replay: Replay, finder: UdfFinder) -> Iterator[RaiseTest]:
    """Yields a test of all that may raise, the earliest step first."""
    for spot in replay.tagger.spots:
        if spot.merged is None:
            for term, call in finder.within(spot.expressions):
                yield RaiseTest(True, replay, spot.rows, finder.trap(term, call))
        if attempt := replay.tagger.attempt(spot):
            yield RaiseTest(False, replay, attempt[0], replay.catalyst.text(attempt[1]))
