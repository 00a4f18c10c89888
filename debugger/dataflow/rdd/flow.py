"""The dataflow of a job that is written with RDDs, whose tasks left their lineage."""

import functools
import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any

import numpy as np

from ....analyzer.closures import Closure
from ....analyzer.errors import Refusal
from ....analyzer.evidence.records import keep
from ....analyzer.evidence.tables import Table
from ....analyzer.findings import Input
from ....analyzer.logical.nodes import LogicalPlan
from ....analyzer.logical.rdd import lift_steps
from ....analyzer.oracles.wanted import Wanted
from ....analyzer.search.budget import Budget
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Each, Fetch, Node, Opaque, Split, Step, Stored
from ....runner import branch
from ....runner.lineage.walk import Reached
from ....runner.replay.replay import RddReplay
from ....runner.stages.live.functions import replaced, users
from ....runner.stages.running import Running, working
from ....runner.store.record import ActionRecord
from ....runner.stored import StoredRun
from .. import scans
from ..addresses import Addresses
from ..interactive import Function, Interactive, Intervention
from ..protocol import (
    Cost,
    Editor,
    Lineage,
    Probed,
    Reading,
    Result,
)
from .rows import link
from .trial import RddTrial, merges

if TYPE_CHECKING:
    from ....rewriter.program import Program
    from ..drops import DropSearch
    from ..experiments import Experiments, Failing

RECENT = 4  # backward traces that are kept
MOST_KEPT = 50_000  # records at all the steps of a trial, if each input gives one at each
MOST_PROBED = 3000  # values within functions, which take about a fifth of a second
_ADMITTED = 1 << 40  # the first position of a record that was not the run's


class RddDataflow(Interactive):
    is_ordered = True
    step = 0

    def __init__(self, run: StoredRun, stage: int, step: int | None = None) -> None:
        self.run, self.stage, self._record = run, stage, run.record
        self.step = run.record.stages[stage].root if step is None else step
        self._backward = functools.lru_cache(RECENT)(functools.partial(run.tracer.backward, stage))
        self._forward = functools.lru_cache(1)(functools.partial(run.tracer.forward, stage))
        self._admitted: list[Any] = []

    @functools.cached_property
    def steps(self) -> Set[int]:
        found = {self.step}
        for step in reversed(self._record.steps[: self.step + 1]):
            found.update(step.parents if step.id in found else ())
        return found

    @functools.cached_property
    def cost(self) -> Cost:
        linked = min(MOST_KEPT // len(self.steps), Cost._field_defaults["linked"])
        return Cost(controls=48, is_local=True, linked=linked, probed=MOST_PROBED)

    @functools.cached_property
    def readings(self) -> Mapping[int, Reading]:
        sources = sorted(self.steps & self.run.tracer.sources)
        return {step: Reading(self._record.steps[step].splits) for step in sources}

    @property
    def caveats(self) -> list[str]:
        sources = [self._record.steps[step] for step in self.readings]
        is_deferred = any(stage.deferred for stage in self._record.stages)
        if any(len(step.totals) < step.partitions for step in sources) and not is_deferred:
            return ["The action did not read all of its input."]
        return []

    def covers(self, action: ActionRecord, step: int) -> bool:
        """A `take` or a crash leaves part of a step without lineage."""
        owner = self.run.tracer.owner(self.stage, step)
        root = self._record.steps[owner.root]
        if owner.id != self.stage:
            return owner.deferred or len(owner.seconds) == root.partitions
        is_whole = len(root.totals) == root.partitions and root.totals == action.sizes
        return action.finished and is_whole

    @functools.cached_property
    def plan(self) -> LogicalPlan:
        return self.plan_after({})

    def plan_after(self, feeds: Mapping[int, LogicalPlan]) -> LogicalPlan:
        lift_steps(self.run.plan.upto(self.step), plans := dict(feeds))
        return plans[self.step]

    def inputs(self) -> Records:
        return self._inputs

    def records(self, step: int) -> Records:
        """There are only as many as the action went through."""
        self.run.tracer.capture(self.stage)  # which fills in the counts
        actions = (each for each in self._record.actions if each.finished)
        sizes = (each.sizes for each in actions if (each.stage, each.step) == (self.stage, step))
        return _counted(step, next(sizes, self._record.steps[step].counts))

    def values(self, records: Records) -> dict[Ref, Any]:
        with self.run.calling():
            return self.run.values(self.stage, records)

    def describe(self, inputs: Records) -> dict[Ref, Input]:
        lines = self.run.inputs(self.stage, inputs)
        return {each.ref: Input(each.source, each.line, each.text) for each in lines}

    def line(self, step: int, file: Split, number: int) -> Records:
        found, read = [], self.records(step)
        for partition, split in enumerate(self._record.steps[step].splits):
            if split.url == file.url and (step, partition) in read.positions:
                position = number - self.run.tracer.first_line((step, partition))
                found += [(step, partition, position)] if 0 <= position < _ADMITTED else []
        return Records.of(*found) & read

    def functions(self, step: int) -> list[Function]:
        return [each for _, functions in self._closures(step) for each in users(functions)]

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[Node, Result]:
        return self.run.scan(self.stage, lambda _, records: function(records), self.step)

    def where(self, records: Records, holds: Callable[[Any], bool]) -> Records:
        found: dict[Node, list[int]] = {}
        with self.run.calling():
            for step in records.steps:
                among = {node[1]: at for node, at in records.at(step).positions.items()}

                def matching(partition: int, records: Iterator[Any], among: Any = among) -> Any:
                    own = among[partition]
                    numbered = zip(range(own.max() + 1), records, strict=False)
                    return [at for at, record in numbered if at in own and holds(record)]

                found |= self.run.scan(self.stage, matching, step, list(among))
        return Records(found)

    def follow(self, records: Records, steps: Set[int], forward: bool) -> tuple[Records, bool]:
        trace = (self._forward if forward else self._backward)(records)
        ends = [*steps, *records.steps]
        return trace.at(*steps), not any(min(ends) < step <= max(ends) for step in trace.coarse)

    def trace(self, records: Records) -> Lineage:
        trace = self._backward(records)
        return Lineage(trace.inputs, trace.exact, trace)

    def affected(self, inputs: Records) -> Records:
        return self._forward(inputs).at(self.step)

    def parts(self, records: Records, lineage: Lineage) -> Records:
        last = self._nearest(records, lambda s: merges(s) or isinstance(s.operator, Opaque))
        found = {parent for step in last for parent in step.parents or [step.id]}
        trace: Reached = lineage.way
        sources = found & trace.sources
        return trace.at(*map(self._kept_as, found - sources)) | lineage.inputs.at(*sources)

    def admit(self, step: int, records: Sequence[Any]) -> Records:
        start = _ADMITTED + len(self._admitted)
        self._admitted.extend(records)
        return Records({(step, 0): range(start, start + len(records))})

    def trial(
        self, records: Records, variant: Probed | None = None, hold: Lineage | None = None
    ) -> RddTrial:
        through = hold.way.through if hold else None
        adapt = variant.adapt if variant else None
        return RddTrial(self._replay(records, hold=through, adapt=adapt), self._record)

    def table(self, inputs: Records, budget: Budget) -> Table | None:
        if self.run.has_fatal_records:  # a derivation calls the job's functions unguarded
            return None
        return link(self.run, self._replay(inputs, keep=keep), inputs, budget)

    def _replay(self, records: Records, **options: Any) -> RddReplay:
        given = {
            node: (np.array(positions), [self._admitted[at - _ADMITTED] for at in positions])
            for node, positions in records.positions.items()
            if positions.min() >= _ADMITTED
        }
        if given:
            records = Records({n: at for n, at in records.positions.items() if n not in given})
        return self.run.replay(self.stage, records, self.step, given=given, **options)

    def rerun(self, change: Intervention) -> branch.Branch:
        with self.run.calling():
            if change.given:
                return self._replayed(change)
            if change.records:
                return branch.with_records(self.run, self.stage, change.records, change.keep)
            closures = {
                member.id: Closure.freeze(*replaced(functions, fix))
                for step, fix in change.functions.items()
                for member, functions in self._closures(step)
            }
            return branch.with_functions(self.run, self.stage, closures)

    def call(self, record: Records, step: int, run: Callable[..., Any]) -> Any:
        member, (function, *_) = self._closures(step)[0]
        if not isinstance(member.operator, Each | Opaque) or [*member.parents] != record.steps:
            raise Refusal(
                f"The function of {member.call.method} does not take one record by itself. "
                "Stand before a map, a filter or the like."
            )
        (((_, partition, _), value),) = self.values(record).items()
        with working(Running(-1, partition, self.run.shared)):
            return run(_apply, member, function, partition, value)

    def experiments(self, program: "Program", failing: "Failing | None" = None) -> "Experiments":
        from .experiments import RddExperiments

        return RddExperiments(self.run, program, self.stage, self, failing)

    def drop_search(self, wanted: Wanted, program: "Program", budget: Budget) -> "DropSearch":
        from .drops.recovering import Recoverer
        from .drops.search import RddDropSearch

        return RddDropSearch(program, Recoverer(self.run, self.stage, self.step, wanted, budget))

    def editor(self, program: "Program") -> Editor:
        from .editor import RddEditor

        return RddEditor(program, self, self._record, self.stage)

    def stored(self, records: Records) -> bool:
        return all(_is_stored(self.run.plan[step]) for step in records.steps)

    def neighbours(self, records: Records) -> Records:
        return Records({node: range(each.max()) for node, each in records.positions.items()})

    def outliers(self, records: Records, lineage: Lineage, count: int) -> Records:
        trace: Reached = lineage.way
        scores: dict[Ref, float] = {}
        for step in filter(_is_stored, self._nearest(records, _is_stored)):
            traced = {node[1]: trace.found[node] for node in trace.found if node[0] == step.id}
            ask = functools.partial(scans.outliers, traced)
            for node, odd in self.run.scan(self.stage, ask, step.id, sorted(traced)).items():
                scores |= {(*node, position): score for position, score in odd.items()}
        oddest = Records.of(*heapq.nlargest(count, scores, scores.__getitem__))
        return self._forward(oddest).at(*records.steps) & records

    @functools.cached_property
    def _inputs(self) -> Records:
        steps = self._record.steps
        return Records().union(*(_counted(step, steps[step].counts) for step in self.readings))

    def _nearest(self, records: Records, stops: Callable[[Step], bool]) -> list[Step]:
        """Returns, for each way back from the records, the first step that stops or the source."""
        plan = self.run.plan
        ways = (plan.reach(step, lambda at: stops(plan[at])) for step in records.steps)
        passed = {step.id: step for way in ways for step in way}
        return [step for step in passed.values() if stops(step) or not step.parents]

    def _kept_as(self, step: int) -> int:
        """Returns the parent of a Concat that only arranges its records, or else the step."""
        record = self._record.steps[step]
        only_arranges = record.operator == "Concat" and len(record.parents) == 1
        return record.parents[0] if only_arranges else step

    def _closures(self, step: int) -> list[tuple[Step, tuple[Any, ...]]]:
        """Returns the steps of one call that have a user's function, with their closures."""
        members = [self.run.plan[each] for each in Addresses(self._record).members(step)]
        thawed = [(each, each.closure.thaw()) for each in members if each.closure]
        return [(each, functions) for each, functions in thawed if any(users(functions))]

    def _replayed(self, change: Intervention) -> branch.Branch:
        """Reruns in this process, since the workers have only the run's records for a source."""
        own = change.records
        steps = self.run.plan.reach(self.step, own.steps.__contains__)
        starts = {step.id for step in steps if step.id in own.steps or not step.parents}
        every = Records().union(*map(self.records, starts - change.given.keys()))
        left_out = every.at(*own.steps) - own if change.keep else own
        given = (self.admit(step, records) for step, records in change.given.items())
        replay = self.trial((every - left_out).union(*given)).replay
        return branch.Branch(list(replay.outputs.values()), replay.crashes)


def _counted(step: int, counts: Mapping[int, int]) -> Records:
    return Records({(step, partition): range(count) for partition, count in counts.items()})


def _is_stored(step: Step) -> bool:
    return isinstance(step.operator, Fetch | Stored)


def _apply(step: Step, function: Function, partition: int, record: Any) -> Any:
    if not isinstance(step.operator, Each):
        return list(function(partition, iter([record])))
    result = eval(step.operator.template, {"__name__": __name__, "f": function, "x": record})
    return list(result) if step.operator.kind == "flat" else result
