"""Finds the records that a step lost, and that make a wanted output when they are let through."""

import functools
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ....analyzer.closures import Adapter
from ....analyzer.mismatches import normal
from ....analyzer.search.budget import Budget
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Each, Group, Join, Step
from ....analyzer.values import copied
from ....runner.lineage.walk import Reached, as_records
from ....runner.stored import StoredRun
from ..goals import Goal
from . import scans
from .relaxed import Experiment, StandIns, Start, can_relax, relaxed, seek

FEW = 5000  # lost records of a step that can all be tried here
LONGEST = 3600.0  # seconds of a search on the workers


@dataclass
class Passage:
    """A lost record, as it would have left the step."""

    lost: Ref | None  # None for one that did leave it
    record: Any
    partner: tuple[Ref, Any] | None = None  # at a join: a pair whose key is all but the same


@dataclass
class Drop:
    """Records that a step lost in the run, and what they made when they were let through."""

    step: Step
    passages: list[Passage]
    outputs: dict[int, Any]  # by their numbers in the goal
    later: list[Step] = field(default_factory=list)  # that had to let them through as well

    @property
    def lost(self) -> Records:
        return Records.of(*(each.lost for each in self.passages if each.lost))


class Hunt:
    def __init__(self, run: StoredRun, stage: int, root: int, goal: Goal, budget: Budget) -> None:
        self.run, self.stage, self.root, self.goal, self.budget = run, stage, root, goal, budget
        self.steps = run.plan.upto(root)
        run.tracer.capture(stage)  # a reused stage counted nothing
        self.like: dict[tuple[int, Any], list[tuple[Ref, Any]]] = {}  # see `twins`
        self.trials = 0
        self.thorough = True  # every lost record was tried

    def drops(self) -> list[Drop]:
        """Likeliest first. The cheap ways of looking come before the dear one."""
        if self.size(*self.sources) > FEW and self.mentions and (found := self._among(self.trace)):
            return found
        lost = {step.id: self.lost(step, None) for step in self.steps if can_relax(step)}
        found = self._among(None)
        if found or all(len(each) <= FEW for each in lost.values()):
            return found
        return self._among(self.run.tracer.forward(self.stage, self._sought()))

    @functools.cached_property
    def sources(self) -> list[int]:
        return [step.id for step in self.steps if not step.parents]

    @functools.cached_property
    def mentions(self) -> Records:
        """The inputs that hold the goal's words."""
        if not self.goal.words:
            return Records()
        look = functools.partial(scans.mentions, self.goal.words)
        found = (Records(self.scan(source, look)) for source in self.sources)
        return Records().union(*found) & self.whole(*self.sources)

    @functools.cached_property
    def trace(self) -> Reached:
        """Where those went in the run."""
        return self.run.tracer.forward(self.stage, self.mentions)

    def size(self, *steps: int) -> int:
        return sum(sum(self.run.record.steps[step].counts.values()) for step in steps)

    def whole(self, *steps: int) -> Records:
        counts = ((step, self.run.record.steps[step].counts) for step in steps)
        return Records({(step, at): range(n) for step, own in counts for at, n in own.items()})

    def scan(self, step: int, look: Any) -> dict[tuple[int, int], Any]:
        self.budget.check()
        return self.run.scan(self.stage, look, step)

    def lost(self, step: Step, trace: Reached | None) -> Records:
        """The records, of the trace or of all, that entered the step and left nothing."""
        found = {}
        for partition in range(step.partitions):
            for _, parent, link in self.run.tracer.edges_into(self.stage, (step.id, partition)):
                if step.operator == Join("anti") and parent[0] != step.parents[0]:
                    continue
                size = self.run.record.steps[parent[0]].counts.get(parent[1], 0)
                entered = trace.found.get(parent) if trace else np.arange(size)
                if entered is not None and len(entered):
                    survived = link.backward(link.forward(entered))
                    found[parent] = entered[~np.isin(entered, survived)]
        return as_records(found)

    def experiment(
        self, start: Start, relaxing: Collection[int] = (), adapt: Adapter | None = None
    ) -> Experiment:
        """At each later join, the records meet their partners of the run."""
        started = {step for step, _ in start}
        below = set(started)
        for step in self.steps:
            below |= {step.id} if below.intersection(step.parents) else set()
        start = dict(start)
        for step in self.steps:
            facing = [parent for parent in step.parents if parent not in below]
            if isinstance(step.operator, Join | Group) and step.id in below - started and facing:
                for own in below.intersection(step.parents):
                    keys = {pair[0] for pair in self._try(own, start, relaxing, adapt).at(own)}
                    for other in facing if keys else ():
                        found = self.scan(other, functools.partial(scans.with_keys, keys))
                        start |= {node: [pair for _, pair in each] for node, each in found.items()}
        return self._try(self.root, start, relaxing, adapt)

    def _try(
        self, root: int, start: Start, relaxing: Collection[int], adapt: Adapter | None
    ) -> Experiment:
        self.budget.check()
        self.trials += 1
        started = {step for step, _ in start}
        steps = self.run.plan.reach(root, started.__contains__)
        steps = relaxed(steps, set(relaxing) - started, self._stand_ins if relaxing else {})
        fresh = {node: [copied(each) for each in values] for node, values in start.items()}
        return Experiment(steps, fresh, self.run.shared, adapt)

    @functools.cached_property
    def _stand_ins(self) -> StandIns:
        """Real values of each side, which the code after a join can work on as None cannot."""

        def some(side: int) -> list[Any]:
            chosen = Records.of(*self.whole(side).slice(0, 1), *self.whole(side).sample(1))
            return [pair[1] for pair in self.run.values(self.stage, chosen).values()]

        joins = (step for step in self.steps if isinstance(step.operator, Join))
        return {step.id: (some(step.parents[0]), some(step.parents[1])) for step in joins}

    def _sought(self) -> Records:
        """The inputs that reach the goal when nothing at all is dropped, found on the workers."""
        which = [step.id for step in self.steps if can_relax(step)]
        steps, found = relaxed(self.steps, which, self._stand_ins), Records()
        until = time.time() + min(self.budget.left, LONGEST)
        for source in self.sources:
            results = self.scan(source, functools.partial(seek, steps, source, self.goal, until))
            found |= Records({node: positions for node, (positions, _) in results.items()})
            self.thorough &= all(finished for _, finished in results.values())
        return found & self.whole(*self.sources)

    def _among(self, trace: Reached | None) -> list[Drop]:
        drops = [
            drop
            for step in filter(can_relax, self.steps)
            if (lost := self.lost(step, trace))
            and (trace or len(lost) <= FEW or not self.size(step.id))
            if (drop := self._let_through(step, lost.slice(0, FEW), trace))
        ]

        def doubt(drop: Drop) -> tuple[object, ...]:
            is_near = any(each.partner for each in drop.passages)
            emptied = not self.size(drop.step.id)
            return len(drop.later), not emptied, not is_near, -len(drop.outputs), -len(drop.lost)

        return sorted(drops, key=doubt)

    def _let_through(self, step: Step, lost: Records, trace: Reached | None) -> Drop | None:
        """Some records that did leave the step go along, as the goal may be a total of both."""
        beside = trace.at(step.id) if trace else self.whole(step.id)
        beside = beside if len(beside) <= FEW else Records()
        survivors = [(ref, Passage(None, v)) for ref, v in self.values(beside).items()]
        after = [s.id for s in self.steps if s.id > step.id and can_relax(s)]
        ways = list(self._ways(step, self.values(lost)))
        for relaxing in ([], after) if after else ([],):
            for passages in ways:
                placed: dict[tuple[int, int], list[Passage]] = defaultdict(list)
                for ref, passage in *survivors, *((p.lost, p) for p in passages if p.lost):
                    placed[step.id, ref[1]].append(passage)
                if passages and (drop := self._reaching(step, placed, relaxing)):
                    return self._with_fewest(drop, placed, relaxing)
        return None

    def values(self, records: Records) -> dict[Ref, Any]:
        return self.run.values(self.stage, records)

    def _reaching(
        self, step: Step, placed: dict[tuple[int, int], list[Passage]], relaxing: list[int]
    ) -> Drop | None:
        start = {node: [each.record for each in own] for node, own in placed.items()}
        experiment = self.experiment(start, relaxing)
        reached = experiment.reached(self.goal)
        origins = experiment.origins(reached).at(step.id)
        passages = [p for ref in origins if (p := placed[ref[:2]][ref[2]]).lost]
        outputs = {number: experiment.replay[ref] for ref, number in reached.items()}
        return Drop(step, passages, outputs) if passages else None

    def _with_fewest(
        self, drop: Drop, placed: dict[tuple[int, int], list[Passage]], relaxing: list[int]
    ) -> Drop:
        for each in relaxing:
            fewer = [other for other in relaxing if other != each]
            if still := self._reaching(drop.step, placed, fewer):
                drop, relaxing = still, fewer
        drop.later = [self.run.plan[each] for each in relaxing]
        return drop

    def _ways(self, step: Step, lost: dict[Ref, Any]) -> Iterator[list[Passage]]:
        """The forms in which the records could have gone on, likeliest first."""
        if not isinstance(step.operator, Join) or step.operator.how == "anti":
            yield [Passage(ref, record) for ref, record in lost.items()]
            return

        def joined(ref: Ref, key: Any, other: Any) -> tuple[Any, tuple[Any, Any]]:
            sides = lost[ref][1], other
            return key, sides if ref[0] == step.parents[0] else sides[::-1]

        twins = self.twins(step, lost)
        matches = {  # where both were lost, they meet once
            frozenset((ref, partner)): (ref, key, partner, pair)
            for ref, (key, _) in reversed(lost.items())
            for partner, pair in twins[ref[0], normal(key)][: max(1, FEW // len(lost))]
        }
        for keeps_key in True, False:
            yield [
                Passage(ref, joined(ref, key if keeps_key else pair[0], pair[1]), (partner, pair))
                for ref, key, partner, pair in matches.values()
            ]
        yield [Passage(ref, joined(ref, key, None)) for ref, (key, _) in lost.items()]
        # A stand-in's own fields may be what reaches the goal, so two must agree.
        trials = [
            [
                Passage(ref, joined(ref, key, others[turn]))
                for ref, (key, _) in lost.items()
                if (others := self._stand_ins[step.id][ref[0] == step.parents[0]])
            ]
            for turn in (0, -1)
        ]
        placed = {(step.id, 0): trials[1]}
        agreed = self._reaching(step, placed, []) if trials[1] else None
        agreeing = set(agreed.lost if agreed else ())
        yield [each for each in trials[0] if each.lost in agreeing]

    def twins(self, join: Step, lost: dict[Ref, Any]) -> dict[Any, list[tuple[Ref, Any]]]:
        """By a side and a normal key: the other side's pairs with all but that key."""
        found: dict[Any, list[tuple[Ref, Any]]] = defaultdict(list)
        for side, other in join.parents, join.parents[::-1]:
            if keys := [pair[0] for ref, pair in lost.items() if ref[0] == side]:
                look = functools.partial(scans.with_like_keys, keys)
                for node, (pairs, _) in self.scan(other, look).items():
                    for position, pair in pairs:
                        found[side, normal(pair[0])].append(((*node, position), pair))
        self.like |= found
        return found

    def beyond_take(self) -> dict[int, Any]:
        """The goal's outputs among all the root's records, of which the action took a few."""
        look = functools.partial(scans.matching, self.goal)
        found = self.run.scan(self.stage, look, self.root, whole=True)
        return {number: record for each in found.values() for number, record in each.items()}

    def first_empty(self) -> Step | None:
        """The step from which on there were no records, as far as the root."""
        step = self.run.plan[self.root]
        while step.call.method in ("count", "sum"):  # which make a number of nothing
            step = self.run.plan[step.parents[0]]
        if self.size(step.id):
            return None
        while emptied := [each for each in step.parents if self._is_empty(each)]:
            if isinstance(step.operator, Join) and step.operator.how == "right":
                emptied.reverse()
            step = self.run.plan[emptied[0]]
        return step

    def _is_empty(self, step: int) -> bool:
        """A route counts nothing."""
        record = self.run.record.steps[step]
        return (
            self._is_empty(record.parents[0]) if record.operator == "Route" else not self.size(step)
        )


def may_drop(step: Step) -> bool:
    return can_relax(step) or (isinstance(step.operator, Each) and step.closure is not None)
