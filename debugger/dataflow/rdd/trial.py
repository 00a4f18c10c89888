"""What a job of RDDs made of some of its input."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ....analyzer.display import show
from ....analyzer.findings import StepValue
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Combine, Each, Group, Join, Opaque, Route, Sort, Step, Stored
from ....runner.replay.replay import RddReplay
from ....runner.stages.stage import TaskCrash
from ....runner.store.record import RunRecord
from ..paths import SHOWN, several, step_value
from ..protocol import JoinKeys
from ..recorded import own_crashes


def merges(step: Step) -> bool:
    match step.operator:
        case Combine() | Group() | Opaque(total=True):
            return True
    return False


@dataclass
class RddTrial:
    replay: RddReplay
    record: RunRecord

    @functools.cached_property
    def outputs(self) -> dict[Ref, Any]:
        return self.replay.outputs

    @functools.cached_property
    def crashes(self) -> list[TaskCrash]:
        return own_crashes(self.record, self.replay.crashes)

    def contributions(self) -> list[dict[Ref, Any]]:
        """A call such as `reduceByKey` merges twice; what went in first is what counts."""
        by_call: dict[int, dict[Ref, Any]] = {}
        for step in self.replay.steps.values():
            if merges(step) and not by_call.get(step.call.id):
                parents = (self.replay.at(parent).items() for parent in step.parents)
                by_call[step.call.id] = dict(itertools.chain.from_iterable(parents))
        return list(filter(None, by_call.values())) or [self.outputs]

    def joins(self, outer: bool = False) -> Iterator[JoinKeys]:
        for step in self.replay.steps.values():
            is_sided = isinstance(step.operator, Join | Group) and len(step.parents) > 1
            is_outer = is_sided and step.operator != Join("inner")
            if is_outer if outer else isinstance(step.operator, Join):
                pairs = map(self.replay.at, step.parents)
                sides = [{ref: pair[0] for ref, pair in each.items()} for each in pairs]
                yield JoinKeys(step.id, sides, [is_outer] * len(sides))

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
                value = self._step_value(step, reached.at(step.id), raised.get(step.id))
                earlier = by_call.get(step.call.id)
                if not earlier or earlier.outcome != "raised":
                    by_call[step.call.id] = value
        return list(by_call.values())

    def _step_value(self, step: Step, made: Records, error: str | None) -> StepValue:
        value = functools.partial(step_value, self.record, step.id)
        if error:
            return value("raised", error)
        if not made:
            return value("dropped")
        if isinstance(step.operator, Stored | Sort) or step.operator == Each("filter"):
            return value("kept")
        shown = [show(self.replay[ref]) for ref in made.slice(0, SHOWN)]
        return value("value", several(shown, len(made), ", "))
