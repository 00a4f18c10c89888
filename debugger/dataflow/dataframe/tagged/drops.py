"""The search for dropped rows on classic Spark, which opens gates in the tagged plan."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from .....analyzer.logical.expressions import Expression
from .....analyzer.logical.functions import Grain
from .....analyzer.logical.nodes import Filter, JoinOn, LogicalPlan
from .....analyzer.oracles.wanted import Wanted
from .....analyzer.search.budget import Budget
from .....analyzer.search.records import Records
from .....rewriter.program import Program
from .....rewriter.relational.locating import Values
from .....runner.dataframe.catalyst.gates import GateRows, values_beside, without_last_limit
from .....runner.dataframe.catalyst.replay import Replay, Rows
from .....runner.dataframe.errors import SparkError
from .....runner.dataframe.run import Build, FrameRun, Make
from .....runner.dataframe.selecting import Selection
from ...drops import Drop
from ...interactive import Interactive
from ..drops.reasons import TRACED
from ..drops.search import FrameDropSearch, OpenGates


@dataclass
class _Opened(OpenGates):
    replay: Replay
    rows: Rows


class TaggedDropSearch(FrameDropSearch[_Opened]):
    def __init__(
        self,
        dataflow: Interactive,
        run: FrameRun,
        rows_of: Callable[[Records], Rows],
        wanted: Wanted,
        program: Program,
        budget: Budget,
    ) -> None:
        """`rows_of` gives the tags of some outputs."""
        super().__init__(dataflow, run, wanted, program, budget)
        self._rows_of, self._replay = rows_of, run.whole.replay(self._term)

    def cut_off(self) -> Drop | None:
        unlimited = without_last_limit(self._replay)
        if not (unlimited and (opened := self._open((), lambda _: unlimited[0]))):
            return None
        drop = self._drop_at(unlimited[1], opened.replay.origins(opened.rows[:1]).slice(0, TRACED))
        drop.outputs = opened.outputs
        return drop

    @property
    def _gate_steps(self) -> list[int]:
        return [each.step for each in self._replay.tagger.gates]

    @property
    def _sees_every_gate(self) -> bool:
        return not (self._replay.tagger.whole or self._replay.tagger.has_subqueries)

    def _rows_at(
        self, gate: int, outputs: Records | None = None, inputs: Records | None = None
    ) -> "_Gated":
        own, rows = self._replay.tagger.gates[gate], self._rows_of(outputs) if outputs else None
        return _Gated(self._run, GateRows(self._replay, own, rows, inputs))

    def _open(self, gates: tuple[int, ...], make: Make | None = None) -> _Opened | None:
        self._budget.check()
        replay = (self._run.whole if make else self._quickest).replay(self._term, make, gates)

        def stream() -> Iterator[Any]:  # so that Spark is asked within `_wanted_among`
            yield from replay.stream()

        if not (found := self._wanted_among(stream())):
            return None
        return _Opened(gates, *found[1:], replay, replay.from_hidden(found[0]))

    def _dropped_by(self, opened: _Opened) -> Drop | None:
        """The output's own rows say more than those in their windows."""
        tagger = opened.replay.tagger
        gate, has_windows = tagger.gates[opened.gates[0]], any(e.window for e in tagger.levels)
        for with_frames in (False, True)[: 1 + has_windows]:
            rows = GateRows(opened.replay, gate, opened.rows, with_frames=with_frames)
            if drop := self._examiner(_Gated(self._run, rows)).dropped():
                return drop
        return None

    @functools.cached_property
    def _quickest(self) -> Build:
        return self._run.quickest(self._term)


class _Gated:
    def __init__(self, run: FrameRun, rows: GateRows) -> None:
        self._run, self._rows, self._gate = run, rows, rows.gate
        self.kind, self.how, self.step = rows.gate.kind, rows.gate.how, rows.gate.step
        self.failing, self.dropped = rows.failing, rows.dropped
        self.entering, self.sources = rows.entering, rows.sources
        self._term = run.recording.term_of(self.step)

    @functools.cached_property
    def node(self) -> Filter | JoinOn | None:
        """It is found by its order among those of its call."""
        gates = [each for each in self._rows.replay.tagger.gates if each.step == self._gate.step]
        gates = [each for each in gates if each.kind != "explode"]
        nodes = list(_filters_and_joins(self._run.plan(self._term), self._gate.step))
        nodes *= len(gates) // max(len(nodes), 1)  # a frame that is read twice has each twice
        if [isinstance(each, Filter) for each in nodes] != [e.kind == "filter" for e in gates]:
            return None
        pairs = zip(nodes, gates, strict=True)
        return next((node for node, gate in pairs if gate is self._gate), None)

    def origins(self, rows: Rows, positions: list[int]) -> Records:
        return self._rows.replay.origins(rows[positions])

    def values(self, rows: Rows, parts: list[Expression]) -> list[tuple[int, Values]]:
        assert self.node
        grain: Grain = "group" if self.node.context.groups else "row"
        try:
            replay = self._run.whole.replay(self._term, Selection(self.node, grain, tuple(parts)))
            found = values_beside(replay, rows, len(parts))
        except SparkError:  # Arrow lacks some of Spark's types
            return []
        return [(position, dict(zip(parts, row, strict=True))) for position, row in found]


def _filters_and_joins(node: LogicalPlan, step: int) -> Iterator[Filter | JoinOn]:
    if node.step == step:
        for each in node.inputs:
            yield from _filters_and_joins(each, step)
        if isinstance(node, Filter | JoinOn):
            yield node
