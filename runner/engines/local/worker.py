"""A worker process: runs one task at a time for as long as its engine is open."""

import gc
import importlib
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

from multiprocess.connection import Connection

from ....analyzer.steps import Node
from ... import stand_ins
from ...effects import guarding
from ...effects.guard import Guard
from ...process.spawning import kill_group
from ...stages import spill
from ...stages.blocks import pack, unpack
from ...stages.live.answers import waiting
from ...stages.stage import Block, Stage
from ...stages.task import COLLECT_AFTER, Task
from ...store.blocks import BlockStore, write_blocks
from ...surface.serve import serve_on_worker, stop_serving
from .messages import (
    BLOCKED,
    WAITING,
    WORKING,
    Assignment,
    BlockSource,
    Forget,
    Program,
    Reply,
    Setup,
    TaskId,
    TaskRequest,
    TaskResult,
    WorkerError,
)

# Each worker would otherwise import these with its first task.
PRELOADED = ("...reuse.inspection",)
NOISE = 1e-4  # seconds of processor time


class Ended(BaseException):
    """Unwinds a task that is no longer wanted."""


class BlockCache:
    """Blocks of cached partitions. Nothing is evicted: a job that cycles through more than fits
    would otherwise never find one."""

    def __init__(self) -> None:
        self.blocks: dict[TaskId, list[bytes]] = {}
        self.size = 0
        self.fresh: list[TaskId] = []  # that the supervisor has not heard of

    def keeping(self, task: TaskId, blocks: Iterable[Block], budget: int) -> Iterator[Block]:
        """Passes the blocks on, and keeps them if all came and they fit."""
        held = []
        size = self.size
        for block in blocks:
            size += len(block[1])
            if size <= budget:
                held.append(block[1])
            yield block
        if size <= budget and task not in self.blocks:
            self.blocks[task] = held
            self.size += sum(map(len, held))
            self.fresh.append(task)

    def drop(self, tasks: Iterable[TaskId]) -> None:
        for task in list(tasks):
            self.size -= sum(map(len, self.blocks.pop(task, ())))


class WorkerSupply:
    def __init__(
        self, store: BlockStore, memory: BlockCache, sources: dict[Node, BlockSource], budget: int
    ) -> None:
        self.store = store
        self.memory = memory
        self.sources = sources
        self.budget = budget

    def blocks(self, step: int, partition: int) -> Iterator[bytes]:
        source = self.sources.get((step, partition))
        if source is None:
            yield from self.store.given(step, partition)
            return
        for task in source.tasks:
            if (held := self.memory.blocks.get((source.stage, task))) is not None:
                yield from held
            elif source.keep:
                read = enumerate(self.store.read(source.stage, task))
                for _, data in self.memory.keeping((source.stage, task), read, self.budget):
                    yield data
            else:
                yield from self.store.read(source.stage, task, source.bucket)

    def shared(self, key: int) -> bytes:
        return self.store.shared(key)


class Worker:
    def __init__(self, setup: Setup, connection: Any) -> None:
        self.connection = connection
        self.store = BlockStore(Path(setup.folder))
        self.memory = BlockCache()
        self.programs: dict[int, Program] = {}
        self.guard: Guard | None = None
        self.busy = False
        self.sending = threading.Lock()

    def serve(self) -> None:
        pid = os.getpid()
        while True:
            message = self.connection.recv_bytes()
            self.busy = True
            reply = self.answer(message)
            with suppress(OSError, ValueError):  # closed, by the reader or by the user's function
                sys.stdout.flush()
                sys.stderr.flush()
            if os.getpid() != pid:
                return  # a fork that the user's function made, and let return
            with self.sending:
                self.busy = False
                if reply is not None:
                    self.connection.send_bytes(pickle.dumps(reply))

    def beat(self, interval: float) -> None:
        zygote = os.getppid()
        while os.getppid() == zygote:
            before = _others_cpu()
            time.sleep(interval)
            beat = WORKING if _others_cpu() - before > NOISE else BLOCKED
            beat = WAITING if waiting.is_set() else beat
            with self.sending, suppress(OSError):
                if self.busy:
                    self.connection.send_bytes(beat)
        kill_group()  # nobody is left to end this worker

    def answer(self, message: bytes) -> Reply | None:
        try:
            reply = self.follow(message)
            if self.guard and self.guard.blocked:  # and the user's function caught that
                raise self.guard.blocked
            return reply
        except Ended:
            raise
        except BaseException as error:
            return _failure(error)
        finally:
            if self.guard:
                self.guard.blocked = None

    def follow(self, message: bytes) -> Reply | None:
        if self.guard:
            guarding.restrict(self.guard.policy)
        order: TaskRequest | Forget = pickle.loads(message)
        if isinstance(order, Forget):
            self.memory.drop(task for task in self.memory.blocks if task[0] == order.stage)
            return None
        if order.path is not None:
            sys.path[:] = order.path
            importlib.invalidate_caches()
        if order.program is not None:
            self.programs[order.slot] = order.program
        match self.programs[order.slot], order.argument:
            case Stage() as stage, Assignment() as assignment:
                return self.run_task(stage, assignment)
            case bytes(function), bytes(item):
                return pack(unpack(function)(unpack(item)))
        raise TypeError(order)

    def run_task(self, stage: Stage, assignment: Assignment) -> TaskResult:
        partition, sources, target, keep = assignment
        budget = stage.settings.memory
        task = Task(stage, partition, WorkerSupply(self.store, self.memory, sources, budget))
        blocks: Iterable[Block] = task.blocks()
        if keep:
            blocks = self.memory.keeping((stage.id, partition), blocks, budget)
        buckets = write_blocks(target, blocks)
        kept, self.memory.fresh = self.memory.fresh, []
        if task.report.stopped:
            self.memory.drop(kept)
            kept = []
        return TaskResult(task.report, buckets, kept)


def _others_cpu() -> float:
    return time.process_time() - time.thread_time()


def _failure(error: BaseException) -> WorkerError:
    text = "".join(traceback.format_exception(error))
    try:
        return WorkerError(pack(error), text)
    except Exception:
        return WorkerError(b"", text)


def _unwind(*_: object) -> None:
    raise Ended


def prepare() -> None:
    """Runs once in the zygote, before any worker is forked."""
    serve_on_worker()
    for module in PRELOADED:
        importlib.import_module(module, __package__)


def main(setup: Setup, connection: int, errors: int) -> None:
    os.set_inheritable(connection, False)
    os.dup2(errors, 1)
    os.dup2(errors, 2)
    os.close(errors)
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    os.chdir(setup.directory)
    os.environ.clear()
    os.environ.update(setup.environment)
    stand_ins.install()
    if generator := sys.modules.get("numpy.random"):
        generator.seed()  # or every fork would draw the same numbers
    spill.folder = setup.scratch
    gc.set_threshold(*COLLECT_AFTER)
    worker = Worker(setup, Connection(connection))
    threading.Thread(target=worker.beat, args=[setup.heartbeat], daemon=True).start()
    if setup.policy:
        worker.guard = guarding.enter(setup.policy)
        os.environ["TMPDIR"] = tempfile.tempdir = setup.policy.temporary
    if setup.modules:
        stop_serving()
    with suppress(Ended, EOFError, ConnectionError), (setup.modules or nullcontext)():
        signal.signal(signal.SIGTERM, _unwind)
        try:
            worker.serve()
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os._exit(0)
