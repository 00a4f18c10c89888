"""The engine as the driver's threads see it."""

import atexit
import os
import shutil
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from ....analyzer.errors import Refusal
from ...effects.guard import current
from ...engine import Item, Listener, Result
from ...process.pool import FIXED_ENVIRONMENT
from ...stages.blocks import pack, unpack
from ...stages.stage import Block, Stage
from ...store.blocks import BlockStore, discard, read_blocks, write_blocks
from . import warm_up
from .faults import CLOSED, Timeouts, explained
from .messages import Modules, Setup
from .schedule import Submission, Work
from .supervisor import Supervisor

WITHDRAWAL = 2.0  # seconds to wait for an abandoned job's tasks to end


class LocalEngine:
    """Runs stages on `workers` processes, and keeps their blocks in `folder`.

    An engine opened on the folder of an earlier one uses the tasks that it finished.
    """

    name = "local"

    def __init__(
        self,
        folder: Path,
        workers: int,
        timeouts: Timeouts | None = None,
        modules: Modules | None = None,
    ) -> None:
        if workers < 1:
            raise Refusal(f"A job needs at least one worker, not {workers}.")
        warm_up()
        timeouts = timeouts or Timeouts()
        self.store = BlockStore(folder)
        os.makedirs(self.store.folder, 0o700, exist_ok=True)
        self._scratch = tempfile.mkdtemp(prefix="unfinished-", dir=self.store.folder)
        self._owner = os.getpid()
        self._directory = os.getcwd()
        self._added: list[str] = []
        self._telling = threading.RLock()
        self._closed = False
        policy = guard.policy if (guard := current()) else None
        self._setup = Setup(
            self.store.folder, self._scratch, self._directory, {}, timeouts.tick, modules, policy
        )
        self._supervisor = Supervisor(self.store, self._worker_setup, workers, timeouts)
        atexit.register(self.close)

    def run(
        self, stage: Stage, partitions: Sequence[int], listener: Listener
    ) -> Iterator[list[bytes]]:
        with closing(self._finished(Submission(stage, list(partitions), listener))) as works:
            for work in works:
                assert isinstance(work.result, str)
                blocks = list(read_blocks(work.result))
                if not work.reusable:
                    discard(work.result)
                yield blocks

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        works = list(self._finished(Submission(pack(function), [pack(item) for item in items])))
        return [unpack(work.result) for work in works if isinstance(work.result, bytes)]

    def give(self, step: int, partitions: Sequence[list[bytes]]) -> None:
        blocks = ((number, data) for number, part in enumerate(partitions) for data in part)
        self._put(self.store.given_path(step), blocks)

    def share(self, key: int, value: bytes) -> None:
        self._put(self.store.shared_path(key), [(0, value)])

    def unshare(self, key: int) -> None:
        """Does nothing: the engine holds no copy in memory, and replays need the file."""

    def forget(self, stage: Stage) -> None:
        self._supervisor.post(partial(self._supervisor.forget, stage))

    def add_path(self, path: str) -> None:
        path = os.path.abspath(path)
        self._added.insert(0, os.path.dirname(path) if path.endswith(".py") else path)

    def close(self) -> None:
        if self._closed or os.getpid() != self._owner:
            return
        self._closed = True
        atexit.unregister(self.close)
        self._supervisor.post(self._supervisor.stop)
        self._supervisor.thread.join()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _finished(self, job: Submission) -> Generator[Work, None, None]:
        if os.getpid() != self._owner:
            raise Refusal("An action can run only in the process that started the job, not a fork.")
        supervisor = self._supervisor
        finished = False
        try:
            supervisor.post(partial(supervisor.submit, job, [*self._added, *sys.path]))
            for index in range(len(job.arguments)):
                self._await(job, index)
                finished = index == len(job.arguments) - 1
                yield job.targets[index]
        finally:
            supervisor.post(partial(supervisor.withdraw, job))
            if not finished and not self._closed:
                self._await_withdrawal()

    def _await(self, job: Submission, index: int) -> None:
        while True:
            # Read before telling: a task's report is queued before its result or its error.
            error = job.error
            done = bool(job.targets) and job.targets[index].result is not None
            self._tell_listeners()
            if done:
                return
            if error:
                raise error
            if self._closed:
                raise Refusal(CLOSED)
            job.changed.get()

    def _tell_listeners(self) -> None:
        """Calls the listeners of every job, since a paused one may have run this one's tasks."""
        notices = self._supervisor.notices
        with self._telling:
            while notices:
                notices.popleft()()

    def _await_withdrawal(self) -> None:
        # The garbage collector can close a generator in any thread, even the supervisor's.
        if threading.current_thread() is not self._supervisor.thread:
            withdrawn = threading.Event()
            self._supervisor.post(withdrawn.set)
            withdrawn.wait(WITHDRAWAL)
            self._tell_listeners()

    def _worker_setup(self) -> Setup:
        return self._setup._replace(environment=os.environ | FIXED_ENVIRONMENT)

    def _put(self, path: str, blocks: Iterable[Block]) -> None:
        temporary = f"{self._scratch}/{uuid.uuid4().hex}"
        try:
            write_blocks(temporary, blocks)
            os.replace(temporary, path)
        except OSError as error:
            raise explained(error, self.store.folder) from None
