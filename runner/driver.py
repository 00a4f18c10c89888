"""Turns the surface's actions into stages, has an engine run them, and keeps the record."""

import dataclasses
import functools
import itertools
import pickle
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

from ..analyzer.closures import Closure
from ..analyzer.deliveries import Delivery, delivery_of, tallied
from ..analyzer.plan import Plan
from ..analyzer.steps import Call, Concat, Fetch, Given, Operator, Step, Stored
from .engine import HUNG, Callbacks, Engine, Listener, TaskDied
from .stages.blocks import pack_all, unpack_all
from .stages.live.fatal import SUSPECTS
from .stages.scope import is_hopeless
from .stages.stage import Stage, TaskCrash, TaskReport, TaskSettings, TaskStopped
from .store.record import ActionKind, ActionRecord, RunRecord, StageRecord, StepRecord

Function = Callable[..., Any] | None
TAKE_GROWTH = 4  # as in Spark
KEPT_OUTPUTS = 100_000  # of an action, that the driver holds


class JobCrashed(Exception):
    """What an action raises in the script when a task's function raised."""

    def __init__(self, crash: TaskCrash) -> None:
        super().__init__(f"{crash.error}: {crash.records[0].message}")
        self.crash = crash


class Reuse(Protocol):
    """Serves stages from earlier runs, and keeps this run's results for later ones."""

    def freeze(self, functions: Sequence[Function]) -> Closure: ...

    def given(self, step: int, partitions: Sequence[list[bytes]]) -> None: ...

    def prepare(self, top: Stage, driver: "Driver") -> Stage:
        """Returns the stage to run in place of this one, which yields the same blocks."""

    def task_finished(self, report: TaskReport, stage: Stage) -> None: ...


class Driver:
    def __init__(
        self,
        engine: Engine,
        settings: TaskSettings,
        record: RunRecord,
        listeners: Sequence[Listener] = (),
        reuser: Reuse | None = None,
    ) -> None:
        self.engine = engine
        self.settings = settings
        self.record = record
        self.listeners = listeners
        self.reuser = reuser
        self.plan = Plan()
        self.stages: list[Stage] = []
        self.accumulators: dict[int, Callable[[Any], None]] = {}  # each takes a task's update
        self.outputs: tuple[int, list[bytes]] | None = None  # an action's stage, and its records
        self.shared: dict[int, bytes] = {}
        self.before_action: Callable[[], None] = lambda: None
        self.peek_frame: Callable[[int, int, int], list[Any]]  # some rows of a step, on Spark
        self._suspects: set[int] = set()  # the calls of stages whose tasks kept dying
        self._abandoned: set[int] = set()  # stages
        self._feeds: dict[int, Stage] = {}
        self._ids = itertools.count()

    def fresh_id(self) -> int:
        """Returns a new id for a call, an accumulator or a broadcast."""
        return next(self._ids)

    def freeze(self, functions: Sequence[Function]) -> Closure | None:
        if not functions:
            return None
        return self.reuser.freeze(functions) if self.reuser else Closure.freeze(*functions)

    def give(self, partitions: Sequence[Iterable[Any]], name: str, call: Call) -> Step:
        step = self.plan.add(Given(name), (), call, partitions=len(partitions))
        blocks = [list(pack_all(records)) for records in partitions]
        self.engine.give(step.id, blocks)
        if self.reuser:
            self.reuser.given(step.id, blocks)
        return step

    def share(self, key: int, pickled: bytes) -> None:
        self.shared[key] = pickled
        self.engine.share(key, pickled)

    def unshare(self, key: int) -> None:
        self.shared.pop(key, None)
        self.engine.unshare(key)

    def forget(self, stored: Step) -> None:
        if stage := self._feeds.pop(stored.id, None):
            self.engine.forget(stage)

    def collect(
        self,
        step: Step,
        call: Call,
        kind: ActionKind = "records",
        partitions: Sequence[int] | None = None,
    ) -> Iterator[list[Any]]:
        """Yields the records of each partition."""
        stage, action = self.begin(step, call, kind)
        chosen = range(step.partitions) if partitions is None else partitions
        delivered, kept = {}, list[bytes]()
        for partition, blocks in zip(chosen, self._run(stage, chosen), strict=True):
            records = list(unpack_all(blocks))
            kept += blocks if sum(action.sizes.values()) <= KEPT_OUTPUTS else ()
            action.sizes[partition] = len(records)
            delivered[partition] = delivery_of(records, len(chosen))
            yield records
        self.keep_outputs(action, sum(action.sizes.values()), kept)
        self.finish(action, delivered)

    def take(self, step: Step, count: int, call: Call, kind: ActionKind = "records") -> list[Any]:
        """Returns the first records, reading no further than it must."""
        stage, action = self.begin(step, call, kind)
        taken: list[Any] = []
        scanned, delivered = 0, {}
        while len(taken) < count and scanned < step.partitions:
            more = scanned * TAKE_GROWTH
            if taken:
                more = min(more, int(1.5 * count * scanned / len(taken)) - scanned)
            chosen = range(scanned, min(scanned + max(more, 1), step.partitions))
            limited = dataclasses.replace(stage, limit=count - len(taken))
            for partition, blocks in zip(chosen, self._run(limited, chosen), strict=True):
                records = list(itertools.islice(unpack_all(blocks), count - len(taken)))
                action.sizes[partition], delivered[partition] = len(records), delivery_of(records)
                taken += records
            scanned = chosen.stop
        self.finish(action, delivered)
        return taken

    def consume(
        self,
        step: Step,
        call: Call,
        kind: ActionKind,
        consumer: Callable[[int, Iterator[Any]], Any],
    ) -> list[Any]:
        """Returns what `consumer(partition, records)` returns on the workers.

        No replay repeats it.
        """
        consumer = functools.partial(tallied, consumer)
        # A save's consumer is ours alone, so reuse need not examine it.
        frozen = self.freeze([consumer]) if kind == "effect" else Closure.freeze(consumer)
        stage, action = self.begin(step, call, kind, frozen)
        results = [next(unpack_all(blocks)) for blocks in self._run(stage, range(step.partitions))]
        counts = self.record.steps[step.id].counts
        action.sizes = {partition: counts.get(partition, 0) for partition in range(step.partitions)}
        self.finish(action, {at: delivery for at, (_, delivery) in enumerate(results)})
        return [result for result, _ in results]

    def conclude(
        self,
        step: Step,
        call: Call,
        kind: ActionKind,
        *tail: tuple[Operator, tuple[Function, ...]],
    ) -> list[Any]:
        """Applies `tail` to all the records as one partition, here, as Spark merges `reduce`.

        The tail's functions are the caller's own objects, and what they raise is not wrapped.
        """
        from .stages.task import HeldSupply, Task

        stored = self.plan.add(Stored(), [step], call)
        pieces = tuple((0, partition) for partition in range(step.partitions))
        last = self.plan.add(Concat((pieces,)), [stored], call)
        live = {}
        for operator, functions in tail:
            last = self.plan.add(operator, [last], call, self.freeze(functions))
            live[last.id] = functions
        stage, action = self.begin(last, call, kind)
        feed = self._feed(stored)
        gathered = enumerate(self._run(feed, range(feed.partitions)))
        held = {(stored.id, partition): blocks for partition, blocks in gathered}
        task = Task(stage, 0, HeldSupply(held, self.shared.__getitem__), live)
        records = task.records()
        self.task_finished(task.report)
        if task.error:
            raise task.error
        action.sizes = {0: len(records)}
        self.finish(action, {0: delivery_of(records)})
        return records

    def keep_outputs(self, action: ActionRecord, count: int, blocks: Iterable[bytes]) -> None:
        """Holds those of the last action that collects few, for a later run to be compared with."""
        if action.kind == "records" and count <= KEPT_OUTPUTS:
            self.outputs = action.stage, list(blocks)

    def finish(self, action: ActionRecord, delivered: dict[int, Delivery]) -> None:
        action.finished, stage = True, self.stages[action.stage]
        self.stages[action.stage] = dataclasses.replace(stage, delivered=delivered)

    def stage_started(self, stage: Stage, tasks: int) -> None:
        for listener in self.listeners:
            listener.stage_started(stage, tasks)

    def task_finished(self, report: TaskReport) -> None:
        self.record.note_task(report)
        if self.reuser:
            self.reuser.task_finished(report, self.stages[report.stage])
        if report.updates and not report.stopped:
            for key, update in pickle.loads(report.updates).items():
                if key in self.accumulators:
                    self.accumulators[key](update)
                    additions = self.record.stages[report.stage].additions
                    additions.setdefault(key, []).append(report.partition)
        for listener in self.listeners:
            listener.task_finished(report)
        if report.crashes and not report.stopped:
            self._check_hope(report)

    def _check_hope(self, report: TaskReport) -> None:
        """Stops a job of small partitions that only crashes. A large first one stops itself."""
        record, last = self.record, report.crashes[-1]
        if 0 in record.stages[report.stage].seconds and report.stage not in self._abandoned:
            alike = (c for c in record.crashes if (c.stage, c.step) == (last.stage, last.step))
            entered = record.steps[last.records[0].node[0]].counts.values()
            if is_hopeless(sum(crash.count for crash in alike), sum(entered)):
                self._abandoned.add(report.stage)
                raise JobCrashed(last)

    def _run(self, stage: Stage, partitions: Sequence[int]) -> Iterator[list[bytes]]:
        earlier = len(self.record.crashes)
        if self.reuser:
            stage = self.reuser.prepare(stage, self)
        delivered = 0
        listener: Listener = self
        while True:
            try:
                for blocks in self.engine.run(stage, partitions[delivered:], listener):
                    delivered += 1
                    yield blocks
                return
            except TaskStopped:
                crashes = self.record.crashes[earlier:]
                raise JobCrashed(min(crashes, key=lambda crash: crash.partition)) from None
            except TaskDied as died:
                self._suspect(died, stage)
                listener = Callbacks(self._finished_again, self.stage_started)

    def _finished_again(self, report: TaskReport) -> None:
        """Hears of a stage's second run, in which a task that had finished must not count twice."""
        if report.partition not in self.record.stages[report.stage].seconds:
            self.task_finished(report)

    def _suspect(self, died: TaskDied, stage: Stage) -> None:
        """Has tasks look for the records that end their process, unless they already do."""
        steps = died.stage.steps.values() if died.stage else self.plan.upto(stage.root)
        calls = {step.call.id for step in steps}
        if calls <= self._suspects or HUNG in str(died) or not self.settings.channel:
            raise died
        self._suspects |= calls
        self.settings.channel.write(*SUSPECTS, self._suspects)

    def begin(
        self, step: Step, call: Call, kind: ActionKind, consumer: Closure | None = None
    ) -> tuple[Stage, ActionRecord]:
        """Records an action and makes its stages, without running them."""
        self.record_steps()
        # Feeds are built from the sources on, since a long job would overflow a recursion.
        for boundary in self.plan.reach(step.id, self._feeds.__contains__):
            if isinstance(boundary.operator, Fetch | Stored):
                self._feed(boundary)
        stage = self._stage(step.id, consumer)
        action = ActionRecord(call, kind, step.id, stage.id)
        self.record.actions.append(action)
        self.before_action()
        return stage, action

    def record_steps(self) -> None:
        for fresh in range(len(self.record.steps), len(self.plan.graph)):
            self.record.steps.append(StepRecord.of(self.plan[fresh]))

    def _feed(self, boundary: Step) -> Stage:
        if boundary.id not in self._feeds:
            self._feeds[boundary.id] = self._stage(boundary.parents[0])
        return self._feeds[boundary.id]

    def _stage(self, root: int, consumer: Closure | None = None) -> Stage:
        steps = {step.id: step for step in self.plan.reach(root, self._feeds.__contains__)}
        feeds = {step: self._feeds[step] for step in steps if step in self._feeds}
        stage = Stage(len(self.stages), root, steps, self.settings, feeds, consumer)
        self.stages.append(stage)
        feed_ids = {step: feed.id for step, feed in feeds.items()}
        self.record.stages.append(StageRecord(stage.id, root, list(steps), feed_ids))
        return stage
