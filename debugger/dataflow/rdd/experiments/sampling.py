"""The calls of a run, each with some of the records that enter it.

The records come from replaying a few input lines, so their cost does not grow with the input.
"""

import contextlib
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from .....analyzer.logical.nodes import LogicalPlan
from .....analyzer.search.records import Records, Ref
from .....analyzer.steps import Call, Combine, Group, Join, Relation, Step
from .....analyzer.values import Inconclusive, copied
from .....rewriter import code
from .....rewriter.program import Program
from .....runner.replay.replay import RddReplay
from .....runner.stored import StoredRun
from ...experiments import SAMPLED, SPOTS, Failing, Gaps, first_of_each
from ...protocol import Dataflow
from .changes import may_change
from .pipeline import is_pipelined

FEWEST_LINES = 30
SECONDS = 0.15  # for a replay of slow functions, or else this share of the run's work:
SHARE = 0.02
ENTERING = 1500  # records kept for each step
ENOUGH = 20  # records that met others at a join or in a reducer


def spot(call: Call) -> tuple[str, int, int]:
    """Returns a value that is equal for the calls that a loop makes."""
    return call.file, call.line, call.column


class SampleReplay(NamedTuple):
    """A replay, with the records as they entered each step, before anything could change them."""

    stage: int
    replay: RddReplay
    entering: dict[int, dict[Ref, Any]]
    is_whole: bool  # it began with all of the input

    def origins(self, *refs: Ref) -> Records:
        return self.replay.in_run(self.replay.backward(Records.of(*refs)).inputs)


class Sampler:
    def __init__(
        self,
        run: StoredRun,
        program: Program,
        stage: int | None = None,
        dataflow: Dataflow | None = None,
        failing: Failing | None = None,
    ) -> None:
        """With no stage and its dataflow, it covers every action of the run."""
        self.run, self.program, self.failing = run, program, failing
        self.stage, self.dataflow = stage, dataflow
        self.gaps, self.plans = Gaps(), dict[int, LogicalPlan]()
        self._samples: dict[int, SampleReplay] = {}

    @functools.cached_property
    def stage_of(self) -> dict[int, int]:
        """For each step, the stage of an action that ran it."""
        run, found = self.run, dict[int, int]()
        # What an operator runs for itself has the same calls, and less after them.
        actions = sorted(run.record.actions, key=lambda action: action.kind == "internal")
        for stage in [each.stage for each in actions] if self.stage is None else [self.stage]:
            steps = run.plan.reach(run.record.stages[stage].root, found.__contains__)
            if not any(isinstance(step.operator, Relation) for step in steps):
                if not all(run.record.steps[step.id].counts for step in steps if not step.parents):
                    run.tracer.capture(stage)  # a reused stage counted nothing
                found |= {step.id: stage for step in steps if step.id not in found}
        return found

    @functools.cached_property
    def steps(self) -> list[Step]:
        return [self.run.plan[step] for step in self.stage_of]

    @functools.cached_property
    def firsts(self) -> list[Step]:
        """One step for all that a loop or several actions made of the same code."""
        found: dict[object, Step] = {}
        for step in sorted(self.steps, key=lambda step: self.stage_of[step.id] in self._peeks):
            if step.parents:
                before = type(self.run.plan[step.parents[0]].operator), step.partitions == 1
                found.setdefault((spot(step.call), step.operator, before), step)
        return sorted(found.values(), key=lambda step: step.id)

    @functools.cached_property
    def has_changes(self) -> bool:
        """Whether a function of the user's may change an object in place."""
        return any(may_change(each.node) for each in code.in_functions(self.program))

    def children(self, step: Step) -> list[Step]:
        return [self.run.plan[s] for s in self.run.plan.graph[step.id] if s in self.stage_of]

    def place(self, step: Step) -> str:
        return code.place(self.program, step.call)

    def about(self, step: Step) -> tuple[int, Call, str, Callable[..., Records]]:
        """Returns the fields that every observation of the step begins with."""
        return step.id, step.call, self.place(step), lambda *refs: self.sample(step).origins(*refs)

    def attempt(self, step: Step) -> contextlib.AbstractContextManager[None]:
        return self.gaps.noting(self.place(step))

    def sample(self, step: Step) -> SampleReplay:
        stage = self.stage_of[step.id]
        if stage not in self._samples or step.id not in self._samples[stage].replay.steps:
            self._samples[stage] = self._take(stage, step)
        return self._samples[stage]

    def entering(self, step: Step) -> dict[Ref, Any]:
        return self.sample(step).entering.get(step.id, {})

    def records(self, step: Step) -> list[Any]:
        """Returns fresh copies, which share what the job's own records share."""
        memo: dict[int, Any] = {}
        return [copied(value, memo) for value in self.entering(step).values()]

    def onward(self, step: Step) -> Iterator[Step]:
        """Yields the steps that follow in the same pipeline, as far as it does not fork."""
        while len(following := self._following(step)) == 1 and is_pipelined(following[0]):
            yield (step := following[0])

    def _following(self, step: Step) -> list[Step]:
        children = self.children(step)
        return [each for each in children if self.stage_of[each.id] not in self._peeks] or children

    @functools.cached_property
    def _peeks(self) -> set[int]:
        actions = self.run.record.actions
        return {a.stage for a in actions if a.kind == "internal" or a.call.method == "first"}

    def _take(self, stage: int, wanted: Step) -> SampleReplay:
        own = [step.id for step in self.firsts if self.stage_of[step.id] == stage]
        last = max(wanted.id, *own[-1:], 0)
        steps = self.run.plan.upto(last)
        if wanted not in steps:
            last, steps = wanted.id, self.run.plan.upto(wanted.id)
        if self.failing:
            return self._replay(stage, self._failing_inputs, last)
        inputs = Records().union(*(self._lines(step) for step in steps if not step.parents))
        sample = self._replay(stage, inputs, last)
        more = Records().union(*(self._partners(sample, step) for step in steps))
        return self._replay(stage, inputs | more, last) if more - inputs else sample

    @functools.cached_property
    def _failing_inputs(self) -> Records:
        """Where a few records were picked from many, their lineage holds none that they beat."""
        assert self.failing and self.dataflow
        steps = () if self.failing.is_reproduced else self.run.plan.upto(self.dataflow.step)
        picks = any(getattr(step.operator, "limit", None) for step in steps)
        return self.failing.sample | first_of_each(self.dataflow.inputs() if picks else Records())

    def _replay(self, stage: int, inputs: Records, last: int) -> SampleReplay:
        entering: dict[int, dict[Ref, Any]] = defaultdict(dict)
        memos: dict[int, dict[int, Any]] = defaultdict(dict)

        def observe(step: Step, ref: Ref, value: Any) -> None:
            if len(kept := entering[step.id]) < ENTERING:
                with contextlib.suppress(Inconclusive):  # such as a generator
                    kept[ref] = copied(value, memos[step.id])

        steps = self.run.plan.upto(last)
        # A reducer of a library's, such as `operator.iadd`, may change what it is given.
        changes = self.has_changes or any(s.closure and b"iadd" in s.closure.pickled for s in steps)
        replay = self.run.replay(stage, inputs, last, observer=observe if changes else None)
        for step in () if changes else steps:
            records = (item for parent in step.parents for item in replay.at(parent).items())
            entering[step.id] = dict(itertools.islice(records, ENTERING))
        read = (self.run.record.steps[step.id].counts for step in steps if not step.parents)
        whole = len(inputs) >= sum(sum(counts.values()) for counts in read)
        return SampleReplay(stage, replay, entering, whole)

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
        allowed = max(10 * SECONDS if read <= SAMPLED else SECONDS, SHARE * work)
        return max(FEWEST_LINES, min(SAMPLED, int(read * allowed / max(work, 1e-9)) * SPOTS))

    def _partners(self, sample: SampleReplay, step: Step) -> Records:
        """Returns lines that met at the step in the run, if too few of the sample's did."""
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
        if met >= min(ENOUGH, in_run) or not counts:
            return Records()
        partition = max(counts, key=counts.__getitem__)
        some = Records({(step.id, partition): range(min(ENOUGH, counts[partition]))})
        inputs = self.run.tracer.backward(sample.stage, some).inputs
        return first_of_each(inputs, self._affordable // SPOTS)
