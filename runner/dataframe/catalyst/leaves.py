"""Puts other rows into the sources of a plan that has been analysed, and perhaps tagged."""

import functools
from collections.abc import Callable, Iterable

from pyspark.sql import DataFrame

from .replay import Replay, Swap
from .session import Catalyst
from .tagging import leaves_within
from .trees import Java


class Leaves:
    def __init__(self, catalyst: Catalyst, rows_of: Callable[[int], DataFrame]) -> None:
        """`rows_of` gives the bare relation for a source's step."""
        self._catalyst = catalyst
        self._leaf = functools.cache(lambda step: catalyst.analysed(rows_of(step)))

    def in_replay(self, replay: Replay) -> Replay:
        return replay.swapping(self._swap(replay.leaves))

    def in_frame(self, frame: DataFrame) -> DataFrame:
        plan = self._catalyst.analysed(frame)
        return self._catalyst.frame(self._swap(leaves_within(plan))(plan))

    def _swap(self, leaves: Iterable[tuple[int, Java]]) -> Swap:
        """Each keeps its columns' ids, which differ where a source is read twice."""
        changed = self._catalyst.changed
        pairs = [(changed(self._leaf(step), output=old.output()), old) for step, old in leaves]
        return self._catalyst.replacing(pairs)
