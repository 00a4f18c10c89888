"""What Spark's Python workers run. Each function takes a partition's number and its items."""

import base64
import contextlib
import gc
import os
import pickle
import uuid
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ....analyzer.errors import Refusal
from ...stages import spill
from ...stages.blocks import pack, pack_all, unpack, unpack_all
from ...stages.persisted import PersistedBlocks
from ...stages.stage import Block, Stage, TaskReport
from ...stages.task import COLLECT_AFTER, Task
from . import frames
from .frames import Label

if TYPE_CHECKING:
    from ...store.blocks import BlockStore


class TaskFailed(Exception):
    """Carries a task's report in its text, which is all that leaves a failed task."""


@dataclass(frozen=True)
class Outbox:
    """Sends a task's report or failure to the driver."""

    accumulator: int
    delimiter: str  # a secret, so that no record quoted in an error can pass for a report

    def send(self, report: TaskReport, exported: bool) -> None:
        """Sends the report in an accumulator, which Spark passes on if the task succeeds."""
        from pyspark import Accumulator, TaskContext

        task = TaskContext.get()
        message = pickle.dumps((report, task.stageId() if task and exported else None))
        Accumulator(self.accumulator, message, None)  # type: ignore[arg-type]

    def failure(self, summary: str, cause: TaskReport | Refusal) -> TaskFailed:
        text = base64.b64encode(zlib.compress(pickle.dumps(cause))).decode()
        return TaskFailed(f"{summary}\n{self.delimiter}{text}{self.delimiter}")

    def cause(self, error: str) -> TaskReport | Refusal | None:
        _, *parts = error.split(self.delimiter)
        return pickle.loads(zlib.decompress(base64.b64decode(parts[0]))) if parts else None


@dataclass(frozen=True)
class Foreign:
    """Turns a partition of one of Spark's own RDDs into blocks."""

    step: int
    pickled: bool  # the items are pickled batches already, and not records
    keep: str | None  # a folder for a copy, since no later process can compute it again

    def blocks(self, partition: int, items: Iterator[Any]) -> Iterator[bytes]:
        blocks = items if self.pickled else pack_all(items)
        if not self.keep:
            return blocks
        path = _store(self.keep).given_path(self.step, partition)
        return (data for _, data in _kept(path, ((partition, data) for data in blocks)))

    def __call__(self, partition: int, items: Iterator[Any]) -> Iterator[bytes]:
        return frames.numbered(~self.step, partition, self.blocks(partition, items))


@dataclass(frozen=True)
class StageFunction:
    stage: Stage
    origins: dict[int, int]  # by fed step
    streams: bool  # its one input comes in order and is read once
    foreign: Foreign | None  # that input, if it is one of Spark's own RDDs
    broadcasts: dict[int, Any]
    keep: str | None  # a folder for copies of its blocks
    done: frozenset[int]  # tasks whose blocks an earlier run left there, or in the shared store
    outbox: Outbox
    output: str  # "frames", or for Spark's own operators "blocks" or "records"

    def __call__(self, partition: int, items: Iterator[Any]) -> Iterator[Any]:
        if partition in self.done:
            deque(items, 0)
            with self._sending_refusals():
                yield from self._items(partition, self._earlier(partition))
            return
        spill.folder = frames.scratch_folder()
        gc.set_threshold(*COLLECT_AFTER)
        with contextlib.closing(_Supply(self, partition, items)) as supply:
            task = Task(self.stage, partition, supply)
            with self._sending_refusals():
                yield from self._items(partition, self._blocks(task))
            supply.finish()
        if task.report.stopped:
            crash = task.report.crashes[-1]
            raise self.outbox.failure(f"{crash.error}: {crash.records[-1].message}", task.report)
        self.outbox.send(task.report, exported=self.output != "frames")
        if self.output == "frames" and not self.stage.routes:
            label = Label(self.stage.id, partition, 0, frames.REPORT)
            yield frames.framed(label, pickle.dumps(task.report))

    @contextlib.contextmanager
    def _sending_refusals(self) -> Iterator[None]:
        try:
            yield
        except Refusal as refusal:
            raise self.outbox.failure(str(refusal), Refusal(str(refusal))) from None

    def _blocks(self, task: Task) -> Iterator[Block]:
        if self.stage.persist_to:
            task.report.persisted = PersistedBlocks.on(self.stage.persist_to)
            return task.report.persisted.write(task.blocks())
        if not self.keep:
            return task.blocks()
        path = _store(self.keep).task_path(self.stage.id, task.partition)
        return _kept(path, task.blocks(), lambda: not task.report.stopped)

    def _earlier(self, partition: int) -> Iterator[Block]:
        if not self.keep:
            yield from self.stage.persisted[partition].read()
            return
        store = _store(self.keep)
        if (buckets := store.buckets(self.stage.id, partition)) is None:
            from ...store.blocks import Damaged

            raise Damaged(store.task_path(self.stage.id, partition))
        for bucket in buckets:
            yield from ((bucket, data) for data in store.read(self.stage.id, partition, bucket))

    def _items(self, partition: int, blocks: Iterator[Block]) -> Iterator[Any]:
        stage = self.stage
        if stage.routes:
            for number, (bucket, data) in enumerate(blocks):
                label = Label(stage.id, bucket, partition, number)
                yield from frames.addressed(bucket, frames.framed(label, data))
        elif self.output == "frames":
            yield from frames.numbered(stage.id, partition, (data for _, data in blocks))
        elif self.output == "blocks":
            yield from (data for _, data in blocks)
        else:
            yield from unpack_all(data for _, data in blocks)


class _Supply:
    def __init__(self, work: StageFunction, partition: int, items: Iterator[Any]) -> None:
        self._work = work
        self._sorted = None if work.streams else frames.Sorted(items)
        if work.foreign:
            self._stream = work.foreign.blocks(partition, items)
        else:
            self._stream = map(frames.data_of, filter(frames.holds_block, items))

    def blocks(self, step: int, partition: int) -> Iterator[bytes]:
        if self._sorted:
            return self._sorted.blocks(self._work.origins[step], partition)
        return (data for data in self._stream)  # closing this leaves the stream open

    def shared(self, key: int) -> bytes:
        value: bytes = self._work.broadcasts[key].value
        return value

    def finish(self) -> None:
        """Reads the rest of the input, or Spark would end the worker and a copy be partial."""
        if not self._work.foreign or self._work.foreign.keep:
            deque(self._stream, 0)

    def close(self) -> None:
        if self._sorted:
            self._sorted.close()


def _store(folder: str) -> "BlockStore":
    from ...store.blocks import BlockStore  # needs lz4, which a cluster's executors may lack

    return BlockStore(Path(folder))


def _kept(
    path: str, blocks: Iterable[Block], is_whole: Callable[[], bool] = lambda: True
) -> Iterator[Block]:
    from ...store.blocks import discard, written

    draft = f"{path}.{uuid.uuid4().hex}.tmp"
    try:
        yield from written(draft, blocks)
        if is_whole():
            os.replace(draft, path)
    finally:
        discard(draft)


def move(targets: dict[int, list[int]], partition: int, items: Iterator[bytes]) -> Iterator[bytes]:
    for frame in filter(frames.holds_block, items):
        for target in targets.get(partition, ()):
            yield from frames.addressed(target, frame)


def reports(_: int, items: Iterator[bytes]) -> Iterator[bytes]:
    return (frames.data_of(frame) for frame in items if not frames.holds_block(frame))


def apply(function: bytes, _: int, items: Iterator[bytes]) -> Iterator[bytes]:
    """Calls the function of `Engine.map`. Its exception is a result, which Spark must not retry."""
    thawed = unpack(function)
    for item in items:
        try:
            yield pack((thawed(unpack(item)), None))
        except Exception as error:
            yield pack((None, error))
