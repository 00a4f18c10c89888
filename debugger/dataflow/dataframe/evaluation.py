"""The values that a node's expressions had in a trial."""

import functools
from typing import Protocol

from ....analyzer.logical.functions import Grain
from ....analyzer.logical.nodes import LogicalPlan
from ....analyzer.search.records import Records
from ....rewriter.relational.locating import Values
from ....runner.dataframe.catalyst.errors import SparkError
from ....runner.dataframe.run import FrameRun, Make
from ....runner.dataframe.selecting import selectable, selected
from . import batch

GRAINS: tuple[Grain, ...] = ("row", "group")


class Batched(Protocol):
    """A trial, as one of a batch."""

    batch: batch.Batch
    number: int
    inputs: Records


class Evaluator:
    def __init__(self, run: FrameRun) -> None:
        self._recording = run.recording
        self.parts = functools.cache(selectable)
        self._selection = functools.cache(self._select)

    def values(self, trial: Batched, node: LogicalPlan, grain: Grain) -> list[Values] | None:
        """Of each of its `parts`, for each row or group. None if Spark cannot compute them."""
        parts = self.parts(node, grain)
        if not any(each.operands for each in parts):
            return None
        term, make = self._recording.term_of(node.step), self._selection(node, grain)
        try:
            (rows, tags), _, number = trial.batch.ask(trial.number, term, batch.outputs, make)
        except SparkError:  # an earlier step raises, or a subquery reads the row around it
            return None
        own = (row for row, owner in zip(rows, tags.trials, strict=True) if owner == number)
        return [dict(zip(parts, row[-len(parts) :], strict=True)) for row in own]

    def _select(self, node: LogicalPlan, grain: Grain) -> Make:
        """A batch knows a question that it has answered by this function."""
        return lambda made: selected(made, node, grain, self.parts(node, grain))
