"""The dataflow of a job that is written with RDDs: a stored run, up to one of its steps."""

import functools
import heapq
import itertools
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ...analyzer.display import cut, show
from ...analyzer.findings import Input, StepValue
from ...analyzer.search.records import Records, Ref
from ...analyzer.steps import (
    Combine,
    Each,
    Fetch,
    Group,
    Join,
    Node,
    Opaque,
    Route,
    Sort,
    Step,
    Stored,
)
from ...runner.lineage.walk import Trace
from ...runner.replay.replay import Replay
from ...runner.stages.stage import Crash
from ...runner.store.record import RunRecord
from ...runner.stored import StoredRun
from ..diagnosis.failures import own_crashes
from ..summary import relative
from . import scans
from .protocol import Lineage, Result, Variant

NEARLY_UNIQUE = 1.05
RECENT = 4  # traces that are kept
SIBLINGS = 3  # values shown where one record became several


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
        last = self._nearest(records, lambda s: _merges(s) or isinstance(s.operator, Opaque))
        found = {parent for step in last for parent in step.parents or [step.id]}
        trace: Trace = lineage.way
        sources = found & trace.sources
        return trace.at(*map(self._kept_as, found - sources)) | lineage.inputs.at(*sources)

    def stored(self, records: Records) -> bool:
        return all(_is_stored(self.run.plan[step]) for step in records.steps)

    def outliers(self, records: Records, lineage: Lineage, count: int) -> Records:
        """Those of the records that descend from the oddest stored ones, as the workers find."""
        trace: Trace = lineage.way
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
    ) -> "RddTrial":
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


def _merges(step: Step) -> bool:
    match step.operator:
        case Combine() | Group() | Opaque(total=True):
            return True
    return False


def _is_stored(step: Step) -> bool:
    return isinstance(step.operator, Fetch | Stored)


def _by_key(pairs: dict[Ref, Any]) -> dict[Any, list[Ref]]:
    found: dict[Any, list[Ref]] = {}
    for ref, pair in pairs.items():
        found.setdefault(pair[0], []).append(ref)
    return found


def _repetition(side: dict[Any, list[Ref]]) -> float:
    """Records for each key, leaving out one repeat, so that a small table can have a duplicate."""
    return (sum(map(len, side.values())) - 1) / len(side)


@dataclass
class RddTrial:
    replay: Replay
    record: RunRecord

    @functools.cached_property
    def outputs(self) -> dict[Ref, Any]:
        return self.replay.outputs

    @functools.cached_property
    def crashes(self) -> list[Crash]:
        return own_crashes(self.record, self.replay.crashes)

    def contributions(self) -> list[dict[Ref, Any]]:
        """A call such as `reduceByKey` merges twice; what went in first is what counts."""
        by_call: dict[int, dict[Ref, Any]] = {}
        for step in self.replay.steps.values():
            if _merges(step) and not by_call.get(step.call.id):
                parents = (self.replay.at(parent).items() for parent in step.parents)
                by_call[step.call.id] = dict(itertools.chain.from_iterable(parents))
        return list(filter(None, by_call.values())) or [self.outputs]

    def duplicates(self) -> tuple[Records, Records]:
        for step in self.replay.steps.values():
            if isinstance(step.operator, Join):
                sides = [_by_key(self.replay.at(parent)) for parent in step.parents]
                for side, facing in sides, sides[::-1]:
                    met = [key for key, refs in side.items() if len(refs) > 1 and key in facing]
                    if met and _repetition(side) <= NEARLY_UNIQUE:
                        return Records.of(*side[met[0]]), Records.of(facing[met[0]][0])
        return Records(), Records()

    def orphans(self) -> frozenset[Hashable]:
        found: set[Hashable] = set()
        for step in self.replay.steps.values():
            sided = isinstance(step.operator, Join | Group) and len(step.parents) > 1
            if sided and step.operator != Join("inner"):
                sides = [set(_by_key(self.replay.at(parent))) for parent in step.parents]
                found.update((step.id, key) for key in set.union(*sides) - set.intersection(*sides))
        return frozenset(found)

    def origins(self, records: Records) -> Records:
        return self.replay.in_run(self.replay.backward(records).inputs)

    def path(self, source: Ref) -> list[StepValue]:
        reached = self.replay.forward(self.replay.in_replay(Records.of(source)))
        raised = {
            crash.step: f"{crash.error}: {each.message}"
            for crash in self.replay.crashes
            for each in crash.records
            if each.position is None or (*each.node, each.position) in reached.at(each.node[0])
        }
        by_call: dict[int, StepValue] = {}
        for step in self.replay.steps.values():
            entered = any(reached.at(parent) for parent in step.parents)
            if entered and (step.id in raised or not isinstance(step.operator, Route)):
                value = self._outcome(step, reached.at(step.id), raised.get(step.id))
                earlier = by_call.get(step.call.id)
                if not earlier or earlier.outcome != "raised":
                    by_call[step.call.id] = value
        return list(by_call.values())

    def _outcome(self, step: Step, heirs: Records, error: str | None) -> StepValue:
        call = step.call
        value = StepValue(
            call.id, call.method, relative(self.record, call.file), call.line, "value"
        )
        if error:
            value.outcome, value.value = "raised", cut(error)
        elif not heirs:
            value.outcome = "dropped"
        elif isinstance(step.operator, Stored | Sort) or step.operator == Each("filter"):
            value.outcome = "kept"
        else:
            shown = [show(self.replay[ref]) for ref in heirs.slice(0, SIBLINGS)]
            more = [f"and {len(heirs) - SIBLINGS:,} more"] * (len(heirs) > SIBLINGS)
            value.value = cut(", ".join(shown + more))
        return value
