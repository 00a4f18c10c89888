"""The flow of an action on an RDD, whose tasks left their lineage."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ....analyzer.closures import Closure
from ....analyzer.errors import Refusal
from ....analyzer.findings import Input
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Each, Node, Opaque, Split, Step
from ....runner import branch
from ....runner.lineage import walk
from ....runner.stages.live.functions import replaced, users
from ....runner.stages.running import Running, working
from ....runner.store.blocks import BlockStore
from .flow import Change, Function

if TYPE_CHECKING:
    from ..opened import Opened

_GIVEN = 1 << 40  # the first position of a record that was not the run's


class StageFlow:
    def __init__(self, opened: "Opened", stage: int) -> None:
        self._opened, self._run, self._record = opened, opened.run, opened.record
        self._stage, self.root = stage, opened.record.stages[stage].root
        self.steps = {step for each in self._run.tracer.upto(stage) for step in each.steps}
        self.sources = self.steps & self._run.tracer.sources
        self._walked: tuple[Records, bool, walk.Reached] | None = None  # the last

    def all_at(self, step: int) -> Records:
        """As far as the action went."""
        with self._opened.tracing():
            self._run.tracer.capture(self._stage)  # which fills in the counts
        actions = (each for each in self._record.actions if each.finished)
        sizes = (each.sizes for each in actions if (each.stage, each.step) == (self._stage, step))
        counts = next(sizes, self._record.steps[step].counts)
        return Records({(step, partition): range(n) for partition, n in counts.items()})

    def follow(self, records: Records, steps: set[int], forward: bool) -> tuple[Records, bool]:
        if not (self._walked and self._walked[:2] == (records, forward)):
            tracer = self._run.tracer
            with self._opened.tracing():
                made = (tracer.forward if forward else tracer.backward)(self._stage, records)
            self._walked = records, forward, made
        trace, ends = self._walked[2], [*steps, *records.steps]
        return trace.at(*steps), not any(min(ends) < step <= max(ends) for step in trace.coarse)

    def values(self, records: Records) -> dict[Ref, Any]:
        with self._opened.calling():
            return self._run.values(self._stage, records)

    def matching(self, records: Records, holds: Callable[[Any], bool]) -> Records:
        found: dict[Node, list[int]] = {}
        with self._opened.calling():
            for step in records.steps:
                among = {node[1]: at for node, at in records.at(step).positions.items()}

                def matching(partition: int, records: Iterator[Any], among: Any = among) -> Any:
                    own = among[partition]
                    numbered = zip(range(own.max() + 1), records, strict=False)
                    return [at for at, record in numbered if at in own and holds(record)]

                found |= self._run.scan(self._stage, matching, step, list(among))
        return Records(found)

    def has_lines(self, step: int) -> bool:
        return bool(self._record.steps[step].splits)

    def lines(self, records: Records) -> dict[Ref, Input]:
        with self._opened.tracing():
            lines = self._run.tracer.lines(self._stage, records)
            return {line.ref: Input(*line[1:]) for line in lines}

    def line(self, step: int, file: Split, number: int) -> Records:
        found, read = [], self.all_at(step)
        for partition, split in enumerate(self._record.steps[step].splits):
            if split.url == file.url and (step, partition) in read.positions:
                position = number - self._run.tracer.first_line((step, partition))
                found += [(step, partition, position)] if 0 <= position < _GIVEN else []
        return Records.of(*found) & read

    def functions(self, step: int) -> list[Function]:
        return [each for _, functions in self._closures(step) for each in users(functions)]

    def rerun(self, change: Change) -> branch.Branch:
        with self._opened.calling():
            if change.given:
                return self._replayed(change)
            if change.records:
                return branch.with_records(self._run, self._stage, change.records, change.keep)
            closures = {
                member.id: Closure.freeze(*replaced(functions, fix))
                for step, fix in change.functions.items()
                for member, functions in self._closures(step)
            }
            return branch.with_functions(self._run, self._stage, closures)

    def call(self, record: Records, step: int, run: Callable[..., Any]) -> Any:
        member, (function, *_) = self._closures(step)[0]
        if not isinstance(member.operator, Each | Opaque) or [*member.parents] != record.steps:
            raise Refusal(
                f"The function of {member.call.method} does not take one record by itself. "
                "Stand before a map, a filter or the like."
            )
        (((_, partition, _), value),) = self.values(record).items()
        with working(Running(-1, partition, BlockStore(self._run.folder.private).shared)):
            return run(_call, member, function, partition, value)

    def notes(self) -> Iterator[str]:
        steps = [self._record.steps[step] for step in self.sources]
        is_deferred = any(stage.deferred for stage in self._record.stages)
        if any(len(step.totals) < step.partitions for step in steps) and not is_deferred:
            yield "The action did not read all of its input."

    def _closures(self, step: int) -> list[tuple[Step, tuple[Any, ...]]]:
        members = [self._run.plan[each] for each in self._opened.addresses.members(step)]
        thawed = [(each, each.closure.thaw()) for each in members if each.closure]
        return [(each, functions) for each, functions in thawed if any(users(functions))]

    def _replayed(self, change: Change) -> branch.Branch:
        """In this process, since the workers have only the run's records for a source."""
        own = change.records
        steps = self._run.plan.reach(self.root, own.steps.__contains__)
        starts = {step.id for step in steps if step.id in own.steps or not step.parents}
        every = Records().union(*map(self.all_at, starts - change.given.keys()))
        left_out = every.at(*own.steps) - own if change.keep else own
        given = {
            (step, 0): (np.arange(len(records)) + _GIVEN, records)
            for step, records in change.given.items()
            if records
        }
        replay = self._run.replay(self._stage, every - left_out, given=given)
        return branch.Branch(list(replay.outputs.values()), replay.crashes)


def _call(step: Step, function: Function, partition: int, record: Any) -> Any:
    if not isinstance(step.operator, Each):
        return list(function(partition, iter([record])))
    result = eval(step.operator.template, {"__name__": __name__, "f": function, "x": record})
    return list(result) if step.operator.kind == "flat" else result
