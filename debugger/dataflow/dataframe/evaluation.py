"""The values that a node's expressions had in a trial."""

import functools

from ....analyzer.logical.functions import Grain
from ....analyzer.logical.nodes import LogicalPlan
from ....rewriter.relational.locating import Values
from ....runner.dataframe.errors import SparkError
from ....runner.dataframe.run import FrameRun
from ....runner.dataframe.selecting import Selection, selectable
from .trial import FrameTrial

GRAINS: tuple[Grain, ...] = ("row", "group")


class Evaluator:
    def __init__(self, run: FrameRun) -> None:
        self._recording = run.recording
        self.parts = functools.cache(selectable)

    def values(self, trial: FrameTrial, node: LogicalPlan, grain: Grain) -> list[Values] | None:
        """Of each of its `parts`, for each row or group. None if Spark cannot compute them."""
        parts = self.parts(node, grain)
        if not any(each.operands for each in parts):
            return None
        term, make = self._recording.term_of(node.step), Selection(node, grain, tuple(parts))
        try:
            rows = trial.rows(term, make)
        except SparkError:  # an earlier step raises, or a subquery reads the row around it
            return None
        return [dict(zip(parts, row[-len(parts) :], strict=True)) for row in rows]
