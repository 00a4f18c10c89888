"""A stage is an RDD whose partitions run our tasks. Spark schedules, shuffles and recovers."""

import contextlib
import dataclasses
import functools
import itertools
import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.serializers import CPickleSerializer

from ....analyzer.errors import Refusal
from ....analyzer.steps import Concat, Given
from ...engine import Item, Listener, Result
from ...masters import is_one_process
from ...stages.blocks import pack, unpack
from ...stages.stage import Stage, TaskReport, TaskStopped
from ...store.blocks import BlockStore
from . import executor, frames, wiring
from .broadcasts import Broadcasts
from .failures import explained
from .inbox import Inbox
from .jvm import BYTES, JavaRDD, Jvm
from .shipping import Shipper
from .wiring import FramedRDD

DEEPEST = 24  # cached stages in a row: a task carries them all, and Java serialises recursively
TASKS_A_CORE = 4  # for `map`


class SparkEngine:
    """Keeps in `folder` what later processes need. `attach` gives it a Spark to run on."""

    name = "spark"

    def __init__(self, folder: Path, shipper: Shipper) -> None:
        os.makedirs(folder, 0o700, exist_ok=True)
        self.store = BlockStore(folder)
        self.shipper = shipper
        self.inbox = Inbox()
        self.broadcasts = Broadcasts(self.store)
        self.jvm: Jvm
        self._foreign: dict[int, tuple[JavaRDD, Any]] = {}
        self._sources: dict[int, FramedRDD] = {}  # by origin, as in a frame's label
        self._persisted: dict[int, JavaRDD] = {}
        self._task_counts: dict[int, int] = {}  # of feeds
        self._lock = threading.RLock()

    def attach(self, context: Any) -> None:
        self.jvm = Jvm(context)
        for held in (self._foreign, self._sources, self._persisted):
            held.clear()
        self.broadcasts.attach(context)
        self.shipper.attach(context)

    def hand_to(self, alias: Any) -> None:
        """Goes on with another Python object for the same Spark."""
        self.jvm.context = self.broadcasts.context = self.shipper.context = alias

    def run(
        self, stage: Stage, partitions: Sequence[int], listener: Listener
    ) -> Iterator[list[bytes]]:
        if not partitions:
            return
        if self._is_here() and self._done(stage).issuperset(partitions):
            yield from (list(self.store.read(stage.id, partition)) for partition in partitions)
            return
        with self._lock:
            self._prepare(stage, listener)
            rdd = self._persisted.get(stage.id) or self._tasks(stage, listener).rdd
        for each, tasks in self._to_run(stage, partitions):
            listener.stage_started(each, tasks)
        if stage.is_urgent:
            self.jvm.go_first()
        call = stage.steps[stage.root].call
        name = f"{call.method} at {os.path.basename(call.file)}:{call.line}"
        results: dict[int, list[bytes]] = {partition: [] for partition in partitions}
        with self.watching(stage.settings.lineage):
            for frame in filter(frames.holds_block, self.jvm.collect(rdd, list(results), name)):
                results[frames.label_of(frame).partition].append(frames.data_of(frame))
        if _is_reusable(stage) and not self._is_here():
            for partition, blocks in results.items():
                self.store.put(self.store.task_path(stage.id, partition), ((0, b) for b in blocks))
        yield from map(results.__getitem__, partitions)

    def export(self, stage: Stage, listener: Listener, serializer: Any) -> JavaRDD:
        """Returns the stage's records as an RDD that Spark's own operators can read."""
        with self._lock:
            self._prepare(stage, listener)
            if is_pickled(serializer) and serializer.batchSize < 1:  # batches of any size
                return self._tasks(stage, listener, "blocks").rdd
            return self._tasks(stage, listener, "records", serializer).rdd

    def adopt(self, step: int, rdd: JavaRDD, serializer: Any) -> None:
        """Makes one of Spark's own RDDs the records of a `Given` step."""
        self._foreign[step] = rdd, serializer

    def give(self, step: int, partitions: Sequence[list[bytes]]) -> None:
        blocks = ((number, data) for number, part in enumerate(partitions) for data in part)
        self.store.put(self.store.given_path(step), blocks)

    def forget(self, stage: Stage) -> None:
        if rdd := self._persisted.pop(stage.id, None):
            rdd.unpersist(False)

    def share(self, key: int, value: bytes) -> None:
        self.broadcasts.add(key, value)

    def unshare(self, key: int) -> None:
        self.broadcasts.release(key)

    def add_path(self, path: str) -> None:
        self.jvm.context.addPyFile(path)

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        if not (packed := [pack(item) for item in items]):
            return []
        self.shipper.update()
        tasks = min(len(packed), self.jvm.context.defaultParallelism * TASKS_A_CORE)
        apply = functools.partial(executor.apply, pack(function))
        rdd = self.jvm.mapped(self.jvm.dealt(packed, tasks), apply)
        with self.watching():
            outcomes = list(map(unpack, self.jvm.collect(rdd, range(tasks), "bigdebug")))
        for _, error in outcomes:
            if error:
                raise error
        return [result for result, _ in outcomes]

    def close(self) -> None:
        """Stops listening to tasks. It leaves Spark running, for the script to stop."""
        self.inbox.close()

    def resume(self) -> None:
        """Prepares for work on the stored run, which goes past the crashes that stopped the job."""
        for origin, tasks in list(self._task_counts.items()):
            if len(self.inbox.finished[origin]) < tasks:
                self._sources.pop(origin, None)
                self._persisted.pop(origin, None)

    def salvage(self, error: BaseException) -> TaskReport | Refusal | None:
        """Returns what made one of our tasks fail, if this error of Spark's is about that."""
        if not isinstance(error, Py4JError | PySparkException):
            return None
        cause = self.inbox.outbox.cause(str(error))
        if isinstance(cause, TaskReport):
            self.inbox.take(cause)
        return cause

    def recover_reports(self) -> None:
        with contextlib.suppress(Py4JError):
            while lost := self.inbox.lost():
                for stage in lost.keys() & self._persisted.keys():
                    rdd = self.jvm.mapped(self._persisted[stage], executor.reports)
                    for report in self.jvm.collect(rdd, lost[stage], "bigdebug"):
                        self.inbox.take(unpack(report))

    @contextlib.contextmanager
    def watching(self, store: str | None = None) -> Iterator[None]:
        try:
            yield
        except (Py4JError, PySparkException) as error:
            cause = self.salvage(error)
            self.recover_reports()
            if isinstance(cause, TaskReport):
                raise TaskStopped from None
            raise cause or explained(str(error), self.jvm.context.pythonExec, store) from None
        self.recover_reports()
        raised, self.inbox.error = self.inbox.error, None
        if raised:
            raise raised

    def _to_run(self, top: Stage, partitions: Sequence[int]) -> list[tuple[Stage, int]]:
        """Returns how many tasks of which stages the job will run, feeds first."""
        wanted, found = {top.id: (top, set(partitions))}, []
        while wanted:
            stage, tasks = wanted.pop(max(wanted))
            if tasks := tasks - self.inbox.finished[stage.id]:
                tasks -= self._done(stage)
            if tasks:
                found.append((stage, len(tasks)))
            read = defaultdict(set)
            for step, partition in itertools.chain(*wiring.needs_of(stage, tasks)):
                read[step].add(partition)
            for step in read.keys() & stage.feeds.keys():
                feed = stage.feeds[step]
                needed = range(feed.partitions) if feed.routes else read[step]
                wanted.setdefault(feed.id, (feed, set()))[1].update(needed)
        return found[::-1]

    def _prepare(self, stage: Stage, listener: Listener) -> None:
        """Makes the RDDs of the stage's feeds, from the sources on and without recursion."""
        self.shipper.update()
        absent: dict[int, Stage] = {}
        pending = [stage]
        while pending:
            for feed in pending.pop().feeds.values():
                if feed.id in self._sources or feed.id in absent:
                    continue
                if not feed.routes and (kept := self._kept_results(feed)):
                    self._sources[feed.id] = kept
                else:
                    absent[feed.id] = feed
                    pending += [] if self._is_done(feed) else [feed]
        for _, feed in sorted(absent.items()):
            source = self._tasks(feed, listener)
            self._sources[feed.id] = (self._fetched if feed.routes else self._cached)(feed, source)
            self._task_counts[feed.id] = feed.partitions

    def _fetched(self, feed: Stage, source: FramedRDD) -> FramedRDD:
        buckets: int = feed.steps[feed.root].operator.buckets  # type: ignore[union-attr]
        return FramedRDD(
            self.jvm.shuffled(source.rdd, buckets), buckets, placed=True, ordered=False
        )

    def _cached(self, feed: Stage, source: FramedRDD) -> FramedRDD:
        self.jvm.persist(source.rdd)
        self._persisted[feed.id] = source.rdd
        return wiring.cut(self.jvm, source) if source.depth >= DEEPEST else source

    def _kept_results(self, feed: Stage) -> FramedRDD | None:
        """Returns the feed's results, if the run brought them to the driver."""
        tasks = range(feed.partitions)
        if feed.settings.quiet and all(self.store.buckets(feed.id, at) is not None for at in tasks):
            return self._dealt(feed.id, [list(self.store.read(feed.id, at)) for at in tasks])
        return None

    def _dealt(self, origin: int, partitions: list[list[bytes]]) -> FramedRDD:
        if not partitions:
            return FramedRDD(self.jvm.blank(0), 0)
        width = max(map(len, partitions))  # Spark deals evenly, so the shorter ones are padded
        padded = (
            [*frames.numbered(origin, at, blocks), *[b""] * (width - len(blocks))]
            for at, blocks in enumerate(partitions)
        )
        rdd = self.jvm.dealt(itertools.chain.from_iterable(padded), len(partitions))
        return FramedRDD(rdd, len(partitions))

    def _tasks(
        self, stage: Stage, listener: Listener, output: str = "frames", writer: Any = BYTES
    ) -> FramedRDD:
        origins = {
            step: stage.feeds[step].id if step in stage.feeds else ~step
            for step in stage.steps
            if stage.is_fed(step)
        }
        linear = not any(
            len(step.parents) > 1 or isinstance(step.operator, Concat)
            for step in stage.steps.values()
        )
        foreign, reader, done = None, BYTES, self._done(stage)
        if self._is_done(stage):
            given = wiring.wire(self.jvm, stage, {})
        elif linear and (direct := origins.keys() & self._foreign.keys()):
            rdd, foreign, reader = self._import(stage, direct.pop())
            given = FramedRDD(rdd, stage.partitions)
        else:
            sources = {step: self._source(stage, step, origin) for step, origin in origins.items()}
            given = wiring.wire(self.jvm, stage, sources)
        work = executor.StageFunction(
            stage,
            origins,
            linear and given.ordered,
            foreign,
            self.broadcasts.used_by(stage),
            self._keep(stage) if done or (_is_reusable(stage) and output == "frames") else None,
            done,
            self.inbox.outbox,
            output,
        )
        self.inbox.expect(stage, listener)
        # Spark skips the shuffle of an RDD that claims to be placed already.
        placed = given.placed and output == "frames" and not stage.routes
        rdd = self.jvm.mapped(given.rdd, work, reader, writer, placed)
        return dataclasses.replace(given, rdd=rdd, ordered=True, depth=given.depth + 1)

    def _source(self, stage: Stage, step: int, origin: int) -> FramedRDD:
        if origin not in self._sources:
            operator, count = stage.steps[step].operator, stage.steps[step].partitions
            assert isinstance(operator, Given)
            if step in self._foreign:
                self._sources[origin] = FramedRDD(
                    self.jvm.mapped(*self._import(stage, step)), count
                )
            elif os.path.exists(self.store.given_path(step)):
                given = [list(self.store.given(step, at)) for at in range(count)]
                self._sources[origin] = self._dealt(origin, given)
            else:
                raise Refusal(
                    f"The records of {operator.name} came from a Spark that has since stopped. "
                    "Debug the job in one go, with `bigdebug debug SCRIPT`."
                )
        return self._sources[origin]

    def _import(self, stage: Stage, step: int) -> tuple[JavaRDD, executor.Foreign, Any]:
        rdd, serializer = self._foreign[step]
        foreign = executor.Foreign(step, is_pickled(serializer), self._keep(stage))
        return rdd, foreign, BYTES if foreign.pickled else serializer

    def _keep(self, stage: Stage) -> str | None:
        """Returns the folder where tasks on this machine leave blocks for the embedded engine."""
        return self.store.folder if stage.settings.lineage and self._is_here() else None

    def _done(self, stage: Stage) -> frozenset[int]:
        """Returns the tasks whose blocks reuse has put there, or found in the shared store."""
        if not (_is_reusable(stage) and self._is_here()):
            return frozenset(stage.persisted if stage.limit is None else ())
        tasks = range(stage.partitions)
        return frozenset(at for at in tasks if os.path.exists(self.store.task_path(stage.id, at)))

    def _is_done(self, stage: Stage) -> bool:
        return len(self._done(stage)) == stage.partitions > 0

    def _is_here(self) -> bool:
        return is_one_process(self.jvm.context.master)


def is_pickled(serializer: Any) -> bool:
    """Whether it writes pickled batches, which our blocks are too."""
    batches = type(serializer).__name__ in ("BatchedSerializer", "AutoBatchedSerializer")
    return batches and isinstance(serializer.serializer, CPickleSerializer)


def _is_reusable(stage: Stage) -> bool:
    return bool(stage.settings.lineage) and stage.is_whole
