"""Finds the records that a step lost, and that make a wanted output when they are let through."""

import functools
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .....analyzer.closures import Adapter
from .....analyzer.mismatches import normal
from .....analyzer.oracles.wanted import Wanted
from .....analyzer.search.budget import Budget
from .....analyzer.search.records import Records, Ref
from .....analyzer.steps import Group, Join, Step
from .....analyzer.values import copied
from .....runner.lineage.walk import Reached, as_records
from .....runner.stored import StoredRun
from ...drops import MOST_TRIED
from . import scans
from .relaxed import RelaxedReplay, StandIns, Start, can_relax, relaxed, seek

LONGEST = 3600.0  # seconds of a search on the workers


@dataclass
class Released:
    """A dropped record, as it would have left the step."""

    lost: Ref | None  # None for one that did leave it
    record: Any
    partner: tuple[Ref, Any] | None = None  # at a join: a pair whose key is almost the same


@dataclass
class Recovery:
    """Records that a step lost in the run, and what they made when they were let through."""

    step: Step
    released: list[Released]
    outputs: dict[int, Any]  # by the wanted ones' numbers
    later: list[Step] = field(default_factory=list)  # that had to let them through as well

    @property
    def lost(self) -> Records:
        return Records.of(*(each.lost for each in self.released if each.lost))

    @property
    def paired(self) -> list[Ref]:
        """Those that were joined to a pair whose key is almost the same."""
        return [each.lost for each in self.released if each.lost and each.partner]


class Recoverer:
    """Replays the steps up to `root` from records that they dropped."""

    def __init__(
        self, run: StoredRun, stage: int, root: int, wanted: Wanted, budget: Budget
    ) -> None:
        self.run, self.stage, self.root, self.wanted, self.budget = run, stage, root, wanted, budget
        self.steps = run.plan.upto(root)
        self.near: dict[tuple[int, Any], list[tuple[Ref, Any]]] = {}  # see `near_pairs`
        self.trials = 0
        self.is_thorough = True  # every lost record was tried

    def recoveries(self) -> list[Recovery]:
        """Returns the likeliest first. Tries the cheap ways of looking before the dear one."""
        if (
            self.size(*self.sources) > MOST_TRIED
            and self.mentions
            and (found := self._among(self.trace))
        ):
            return found
        lost = {step.id: self.lost(step, None) for step in self.steps if can_relax(step)}
        found = self._among(None)
        if found or all(len(each) <= MOST_TRIED for each in lost.values()):
            return found
        return self._among(self.run.tracer.forward(self.stage, self._sought()))

    @functools.cached_property
    def sources(self) -> list[int]:
        return [step.id for step in self.steps if not step.parents]

    @functools.cached_property
    def mentions(self) -> Records:
        """The inputs that hold the wanted words."""
        if not self.wanted.words:
            return Records()
        look = functools.partial(scans.mentions, self.wanted.words)
        found = (Records(self.scan(source, look)) for source in self.sources)
        return Records().union(*found) & self.whole(*self.sources)

    @functools.cached_property
    def trace(self) -> Reached:
        """Where the `mentions` went in the run."""
        return self.run.tracer.forward(self.stage, self.mentions)

    def size(self, *steps: int) -> int:
        return sum(sum(self._counts[step].values()) for step in steps)

    def whole(self, *steps: int) -> Records:
        return Records({(s, at): range(n) for s in steps for at, n in self._counts[s].items()})

    @functools.cached_property
    def _counts(self) -> dict[int, dict[int, int]]:
        self.run.tracer.capture(self.stage)  # a reused stage counted nothing
        return {step.id: step.counts for step in self.run.record.steps}

    def scan(self, step: int, look: Any) -> dict[tuple[int, int], Any]:
        self.budget.check()
        return self.run.scan(self.stage, look, step)

    def lost(self, step: Step, trace: Reached | None) -> Records:
        """Returns the records, of the trace or of all, that entered the step and left nothing."""
        found = {}
        for partition in range(step.partitions):
            for _, parent, link in self.run.tracer.edges_into(self.stage, (step.id, partition)):
                if step.operator == Join("anti") and parent[0] != step.parents[0]:
                    continue
                size = self._counts[parent[0]].get(parent[1], 0)
                entered = trace.found.get(parent) if trace else np.arange(size)
                if entered is not None and len(entered):
                    survived = link.backward(link.forward(entered))
                    found[parent] = entered[~np.isin(entered, survived)]
        return as_records(found)

    def replay(
        self, start: Start, relaxing: Collection[int] = (), adapt: Adapter | None = None
    ) -> RelaxedReplay:
        """Replays from those records. At each later join, they meet their partners of the run."""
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
    ) -> RelaxedReplay:
        self.budget.check()
        self.trials += 1
        started = {step for step, _ in start}
        steps = self.run.plan.reach(root, started.__contains__)
        steps = relaxed(steps, set(relaxing) - started, self._stand_ins if relaxing else {})
        fresh = {node: [copied(each) for each in values] for node, values in start.items()}
        return RelaxedReplay(steps, fresh, self.run.shared, adapt)

    @functools.cached_property
    def _stand_ins(self) -> StandIns:
        """Real values of each side of each join, since the code after it may raise on None."""

        def some(side: int) -> list[Any]:
            chosen = Records.of(*self.whole(side).slice(0, 1), *self.whole(side).sample(1))
            return [pair[1] for pair in self.run.values(self.stage, chosen).values()]

        joins = (step for step in self.steps if isinstance(step.operator, Join))
        return {step.id: (some(step.parents[0]), some(step.parents[1])) for step in joins}

    def _sought(self) -> Records:
        """Has the workers find the inputs that make a wanted output when nothing is dropped."""
        if not self.wanted.is_portable:
            self.is_thorough = False
            return Records()
        which = [step.id for step in self.steps if can_relax(step)]
        steps, found = relaxed(self.steps, which, self._stand_ins), Records()
        until = time.time() + min(self.budget.left, LONGEST)
        for source in self.sources:
            results = self.scan(source, functools.partial(seek, steps, source, self.wanted, until))
            found |= Records({node: positions for node, (positions, _) in results.items()})
            self.is_thorough &= all(finished for _, finished in results.values())
        return found & self.whole(*self.sources)

    def _among(self, trace: Reached | None) -> list[Recovery]:
        found = [
            recovery
            for step in filter(can_relax, self.steps)
            if (lost := self.lost(step, trace))
            and (trace or len(lost) <= MOST_TRIED or not self.size(step.id))
            if (recovery := self._let_through(step, lost.slice(0, MOST_TRIED), trace))
        ]
        return sorted(found, key=self._doubt)

    def _doubt(self, recovery: Recovery) -> tuple[int, ...]:
        """Orders recoveries, likeliest first."""
        left_some, is_paired = self.size(recovery.step.id) > 0, bool(recovery.paired)
        sizes = -len(recovery.outputs), -len(recovery.lost)
        return len(recovery.later), left_some, not is_paired, *sizes

    def _let_through(self, step: Step, lost: Records, trace: Reached | None) -> Recovery | None:
        """Some records that did leave the step go along, as an output may be a total of both."""
        beside = trace.at(step.id) if trace else self.whole(step.id)
        beside = beside if len(beside) <= MOST_TRIED else Records()
        survivors = [(ref, Released(None, v)) for ref, v in self.values(beside).items()]
        after = [s.id for s in self.steps if s.id > step.id and can_relax(s)]
        ways = list(self._ways(step, self.values(lost)))
        for relaxing in ([], after) if after else ([],):
            for released in ways:
                placed: dict[tuple[int, int], list[Released]] = defaultdict(list)
                for ref, record in *survivors, *((p.lost, p) for p in released if p.lost):
                    placed[step.id, ref[1]].append(record)
                if released and (found := self._reaching(step, placed, relaxing)):
                    return self._with_fewest(found, placed, relaxing)
        return None

    def values(self, records: Records) -> dict[Ref, Any]:
        return self.run.values(self.stage, records)

    def _reaching(
        self, step: Step, placed: dict[tuple[int, int], list[Released]], relaxing: list[int]
    ) -> Recovery | None:
        start = {node: [each.record for each in own] for node, own in placed.items()}
        replay = self.replay(start, relaxing)
        reached = replay.reached(self.wanted)
        origins = replay.origins(reached).at(step.id)
        released = [p for ref in origins if (p := placed[ref[:2]][ref[2]]).lost]
        outputs = {each.number: each.output for each in reached.values()}
        return Recovery(step, released, outputs) if released else None

    def _with_fewest(
        self, found: Recovery, placed: dict[tuple[int, int], list[Released]], relaxing: list[int]
    ) -> Recovery:
        """Returns the recovery with as few of the later steps relaxed as it needs."""
        for each in relaxing:
            fewer = [other for other in relaxing if other != each]
            if still := self._reaching(found.step, placed, fewer):
                found, relaxing = still, fewer
        found.later = [self.run.plan[each] for each in relaxing]
        return found

    def _ways(self, step: Step, lost: dict[Ref, Any]) -> Iterator[list[Released]]:
        """Yields the forms in which the records could have gone on, likeliest first."""
        if not isinstance(step.operator, Join) or step.operator.how == "anti":
            yield [Released(ref, record) for ref, record in lost.items()]
            return

        def joined(ref: Ref, key: Any, other: Any) -> tuple[Any, tuple[Any, Any]]:
            sides = lost[ref][1], other
            return key, sides if ref[0] == step.parents[0] else sides[::-1]

        near = self.near_pairs(step, lost)
        matches = {  # where both were lost, they meet once
            frozenset((ref, partner)): (ref, key, partner, pair)
            for ref, (key, _) in reversed(lost.items())
            for partner, pair in near[ref[0], normal(key)][: max(1, MOST_TRIED // len(lost))]
        }
        for keeps_key in True, False:
            yield [
                Released(ref, joined(ref, key if keeps_key else pair[0], pair[1]), (partner, pair))
                for ref, key, partner, pair in matches.values()
            ]
        yield [Released(ref, joined(ref, key, None)) for ref, (key, _) in lost.items()]
        # A stand-in's own fields may be what makes the output, so two must agree.
        trials = [
            [
                Released(ref, joined(ref, key, others[turn]))
                for ref, (key, _) in lost.items()
                if (others := self._stand_ins[step.id][ref[0] == step.parents[0]])
            ]
            for turn in (0, -1)
        ]
        placed = {(step.id, 0): trials[1]}
        agreed = self._reaching(step, placed, []) if trials[1] else None
        agreeing = set(agreed.lost if agreed else ())
        yield [each for each in trials[0] if each.lost in agreeing]

    def near_pairs(self, join: Step, lost: dict[Ref, Any]) -> dict[Any, list[tuple[Ref, Any]]]:
        """Returns the other side's pairs with almost each key, by the key's side and `normal`."""
        found: dict[Any, list[tuple[Ref, Any]]] = defaultdict(list)
        for side, other in join.parents, join.parents[::-1]:
            if keys := [pair[0] for ref, pair in lost.items() if ref[0] == side]:
                look = functools.partial(scans.with_like_keys, keys)
                for node, (pairs, _) in self.scan(other, look).items():
                    for position, pair in pairs:
                        found[side, normal(pair[0])].append(((*node, position), pair))
        self.near |= found
        return found
