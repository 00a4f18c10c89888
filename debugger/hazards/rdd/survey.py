"""The calls of a run, each with some of the records that enter it.

The records come from replaying a few input lines, so their cost does not grow with the input.
"""

import dataclasses
import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Call, Combine, Group, Join, Step
from ....analyzer.values import copied
from ....rewriter import code
from ....rewriter.program import Program
from ....runner.replay.replay import Replay
from ....runner.stored import StoredRun
from ..watch import may_change
from .flow import flows

LINES = 1200  # of each source
FEWEST_LINES = 30
SPOTS = 4  # places in a source that the lines are taken from
SECONDS = 0.15  # for a replay of slow functions, or else this share of the run's work:
SHARE = 0.02
ENTERING = 1500  # records kept for each step
ENOUGH = 20  # records that met others at a join or in a reducer


def spot(call: Call) -> tuple[str, int, int]:
    """Equal for the calls that a loop makes."""
    return call.file, call.line, call.column


@dataclasses.dataclass
class Sample:
    """A replay, with the records as they entered each step, before anything could change them."""

    stage: int
    replay: Replay
    entering: dict[int, dict[Ref, Any]]
    is_whole: bool  # it began with all of the input

    def origins(self, refs: Iterable[Ref]) -> Records:
        return self.replay.in_run(self.replay.backward(Records.of(*refs)).inputs)


class Survey:
    def __init__(
        self,
        run: StoredRun,
        program: Program,
        stage: int | None = None,
        inputs: Records | None = None,
    ) -> None:
        """By default it covers every action, on lines of its own choice."""
        self.run, self.program, self._inputs = run, program, inputs
        self.stage_of: dict[int, int] = {}  # for each step, that of an action which ran it
        self.children: dict[int, list[Step]] = defaultdict(list)
        # What an operator runs for itself has the same calls, and less after them.
        actions = sorted(run.record.actions, key=lambda action: action.kind == "internal")
        for each in [action.stage for action in actions] if stage is None else [stage]:
            self._cover(each)
        self.steps = [run.plan[step] for step in self.stage_of]
        self._samples: dict[int, Sample] = {}

    @functools.cached_property
    def firsts(self) -> list[Step]:
        """One step for all that a loop or several actions made of the same code."""
        found: dict[object, Step] = {}
        for step in sorted(self.steps, key=lambda step: self._is_peek(self.stage_of[step.id])):
            if step.parents:
                before = type(self.run.plan[step.parents[0]].operator), step.partitions == 1
                found.setdefault((spot(step.call), step.operator, before), step)
        return sorted(found.values(), key=lambda step: step.id)

    @functools.cached_property
    def has_changes(self) -> bool:
        """Whether a function of the user's may change an object in place."""
        return any(may_change(each.node) for each in code.in_functions(self.program))

    def sample(self, step: Step) -> Sample:
        stage = self.stage_of[step.id]
        if stage not in self._samples or step.id not in self._samples[stage].replay.steps:
            self._samples[stage] = self._take(stage, step)
        return self._samples[stage]

    def entering(self, step: Step) -> dict[Ref, Any]:
        return self.sample(step).entering.get(step.id, {})

    def records(self, step: Step) -> list[Any]:
        """Fresh copies, which share what the job's own records share."""
        memo: dict[int, Any] = {}
        return [copied(value, memo) for value in self.entering(step).values()]

    def onward(self, step: Step) -> Iterator[Step]:
        """The steps that follow in the same pipeline, as far as it does not fork."""
        while len(following := self._following(step)) == 1 and flows(following[0]):
            yield (step := following[0])

    def _following(self, step: Step) -> list[Step]:
        children = self.children[step.id]
        return [each for each in children if not self._is_peek(self.stage_of[each.id])] or children

    def _is_peek(self, stage: int) -> bool:
        return stage in self._peeks

    @functools.cached_property
    def _peeks(self) -> set[int]:
        actions = self.run.record.actions
        return {a.stage for a in actions if a.kind == "internal" or a.call.method == "first"}

    def _cover(self, stage: int) -> None:
        run = self.run
        steps = run.plan.reach(run.record.stages[stage].root, self.stage_of.__contains__)
        if any(run.record.steps[step.id].operator == "Relation" for step in steps):
            return
        if not all(run.record.steps[step.id].counts for step in steps if not step.parents):
            run.tracer.capture(stage)  # a reused stage counted nothing
        for step in steps:
            if step.id not in self.stage_of:
                self.stage_of[step.id] = stage
                for parent in step.parents:
                    self.children[parent].append(step)

    def _take(self, stage: int, wanted: Step) -> Sample:
        own = [step.id for step in self.firsts if self.stage_of[step.id] == stage]
        last = max(wanted.id, *own[-1:], 0)
        steps = self.run.plan.upto(last)
        if wanted not in steps:
            last, steps = wanted.id, self.run.plan.upto(wanted.id)
        if self._inputs is not None:
            return self._replay(stage, self._inputs, last)
        inputs = Records().union(*(self._lines(step) for step in steps if not step.parents))
        sample = self._replay(stage, inputs, last)
        more = Records().union(*(self._partners(sample, step) for step in steps))
        return self._replay(stage, inputs | more, last) if more - inputs else sample

    def _replay(self, stage: int, inputs: Records, last: int) -> Sample:
        entering: dict[int, dict[Ref, Any]] = defaultdict(dict)
        memos: dict[int, dict[int, Any]] = defaultdict(dict)

        def observe(step: Step, ref: Ref, value: Any) -> None:
            if len(kept := entering[step.id]) < ENTERING:
                try:
                    kept[ref] = copied(value, memos[step.id])
                except Exception:  # such as a generator
                    return

        steps = self.run.plan.upto(last)
        # A reducer of a library's, such as `operator.iadd`, may change what it is given.
        changes = self.has_changes or any(s.closure and b"iadd" in s.closure.pickled for s in steps)
        replay = self.run.replay(stage, inputs, last, observer=observe if changes else None)
        for step in () if changes else steps:
            records = (item for parent in step.parents for item in replay.at(parent).items())
            entering[step.id] = dict(itertools.islice(records, ENTERING))
        read = (self.run.record.steps[step.id].counts for step in steps if not step.parents)
        whole = len(inputs) >= sum(sum(counts.values()) for counts in read)
        return Sample(stage, replay, entering, whole)

    def _lines(self, source: Step) -> Records:
        counts = self.run.record.steps[source.id].counts
        lines = Records({(source.id, part): range(count) for part, count in counts.items()})
        if len(lines) <= self._affordable:
            return lines
        starts = range(0, len(lines), len(lines) // SPOTS + 1)
        return Records().union(*(lines.slice(at, at + self._affordable // SPOTS) for at in starts))

    @functools.cached_property
    def _affordable(self) -> int:
        record = self.run.record
        work = sum(sum(stage.seconds.values()) for stage in record.stages)
        read = sum(sum(step.counts.values()) for step in record.steps if not step.parents)
        allowed = max(10 * SECONDS if read <= LINES else SECONDS, SHARE * work)
        return max(FEWEST_LINES, min(LINES, int(read * allowed / max(work, 1e-9)) * SPOTS))

    def _partners(self, sample: Sample, step: Step) -> Records:
        """Where lines far apart must meet and too few did: lines that met there in the run."""
        if step not in self.firsts or not isinstance(step.operator, Join | Group | Combine):
            return Records()
        made, counts = len(sample.replay.at(step.id)), self.run.record.steps[step.id].counts
        taken = sum(len(sample.replay.at(parent)) for parent in step.parents)
        offered = sum(sum(self.run.record.steps[each].counts.values()) for each in step.parents)
        is_join = isinstance(step.operator, Join)
        met, in_run = (
            (made, sum(counts.values()))
            if is_join
            else (taken - made, offered - sum(counts.values()))
        )
        if met >= min(ENOUGH, in_run):
            return Records()
        partition = max(counts, key=counts.__getitem__)
        some = Records({(step.id, partition): range(min(ENOUGH, counts[partition]))})
        inputs = self.run.tracer.backward(sample.stage, some).inputs
        share = self._affordable // SPOTS
        return Records().union(*(inputs.at(each).slice(0, share) for each in inputs.steps))
