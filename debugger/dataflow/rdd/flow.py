"""The dataflow of a job that is written with RDDs: a stored run, up to one of its steps."""

import functools
import heapq
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ....analyzer.findings import Input
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Fetch, Node, Opaque, Step, Stored
from ....runner.lineage.walk import Reached
from ....runner.stored import StoredRun
from .. import scans
from ..protocol import Lineage, Result, Variant
from .trial import RddTrial, merges

RECENT = 4  # traces that are kept


class RddDataflow:
    controls = 48

    def __init__(self, run: StoredRun, stage: int, step: int | None = None) -> None:
        """Trials end at `step`. By default that is the last of the stage."""
        self.run, self.stage = run, stage
        self.step = run.record.stages[stage].root if step is None else step
        self._backward = functools.lru_cache(RECENT)(functools.partial(run.tracer.backward, stage))

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[Node, Result]:
        return self.run.scan(self.stage, lambda _, records: function(records), self.step)

    def inputs(self) -> Records:
        return self._inputs

    def trace(self, records: Records) -> Lineage:
        trace = self._backward(records)
        return Lineage(trace.inputs, trace.exact, trace)

    def affected(self, inputs: Records) -> Records:
        return self.run.tracer.forward(self.stage, inputs).at(self.step)

    def parts(self, records: Records, lineage: Lineage) -> Records:
        last = self._nearest(records, lambda s: merges(s) or isinstance(s.operator, Opaque))
        found = {parent for step in last for parent in step.parents or [step.id]}
        trace: Reached = lineage.way
        sources = found & trace.sources
        return trace.at(*map(self._kept_as, found - sources)) | lineage.inputs.at(*sources)

    def stored(self, records: Records) -> bool:
        return all(_is_stored(self.run.plan[step]) for step in records.steps)

    def outliers(self, records: Records, lineage: Lineage, count: int) -> Records:
        """Those of the records that descend from the oddest stored ones, as the workers find."""
        trace: Reached = lineage.way
        scores: dict[Ref, float] = {}
        for step in filter(_is_stored, self._nearest(records, _is_stored)):
            traced = {node[1]: trace.found[node] for node in trace.found if node[0] == step.id}
            ask = functools.partial(scans.outliers, traced)
            for node, odd in self.run.scan(self.stage, ask, step.id, sorted(traced)).items():
                scores |= {(*node, position): score for position, score in odd.items()}
        oddest = Records.of(*heapq.nlargest(count, scores, scores.__getitem__))
        return self.run.tracer.forward(self.stage, oddest).at(*records.steps) & records

    def neighbours(self, records: Records) -> Records:
        return Records({node: range(each.max()) for node, each in records.positions.items()})

    def trial(
        self, records: Records, variant: Variant | None = None, hold: Lineage | None = None
    ) -> RddTrial:
        through = hold.way.through if hold else None
        adapt = variant.adapt if variant else None
        replay = self.run.replay(self.stage, records, self.step, through, adapt)
        return RddTrial(replay, self.run.record)

    def foresee(self, sets: Iterable[Records], hold: Lineage | None = None) -> None:
        """Trials are cheap here, one at a time."""

    def describe(self, inputs: Records) -> dict[Ref, Input]:
        lines = self.run.inputs(self.stage, inputs)
        return {each.ref: Input(each.source, each.line, each.text) for each in lines}

    @functools.cached_property
    def _inputs(self) -> Records:
        steps = (self.run.record.steps[step.id] for step in self.run.plan.upto(self.step))
        return Records(
            {
                (step.id, partition): range(count)
                for step in steps
                if not step.parents
                for partition, count in step.counts.items()
            }
        )

    def _nearest(self, records: Records, stops: Callable[[Step], bool]) -> list[Step]:
        """On each way back from the records, the first step that `stops`, or else the source."""
        plan = self.run.plan
        ways = (plan.reach(step, lambda at: stops(plan[at])) for step in records.steps)
        passed = {step.id: step for way in ways for step in way}
        return [step for step in passed.values() if stops(step) or not step.parents]

    def _kept_as(self, step: int) -> int:
        """The stored step that has the same records, if one does: a Concat only arranges them."""
        record = self.run.record.steps[step]
        only_arranges = record.operator == "Concat" and len(record.parents) == 1
        return record.parents[0] if only_arranges else step


def _is_stored(step: Step) -> bool:
    return isinstance(step.operator, Fetch | Stored)
