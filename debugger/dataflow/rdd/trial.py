"""What a job of RDDs made of some of its input."""

import functools
import itertools
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

from ....analyzer.display import cut, show
from ....analyzer.findings import StepValue
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Combine, Each, Group, Join, Opaque, Route, Sort, Step, Stored
from ....runner.replay.replay import Replay
from ....runner.stages.stage import TaskCrash
from ....runner.store.record import RunRecord
from ...diagnosis.failures import own_crashes
from ...summary import relative

NEARLY_UNIQUE = 1.05
SIBLINGS = 3  # values shown where one record became several


def merges(step: Step) -> bool:
    match step.operator:
        case Combine() | Group() | Opaque(total=True):
            return True
    return False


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
