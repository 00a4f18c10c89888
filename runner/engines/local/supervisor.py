"""The thread that hands tasks to workers, commits what they make and replaces those that fail.

Other threads `post` calls to it, and it answers through `Submission.changed` and `notices`. So
Ctrl-C, which only the main thread feels, never leaves its state half changed.
"""

import dataclasses
import io
import itertools
import os
import pickle
import selectors
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from queue import SimpleQueue

from ....analyzer.errors import Refusal, our_error
from ...effects.guard import Policy
from ...effects.mentions import mentions_an_effect
from ...engine import HUNG
from ...process import temporary
from ...process.pool import usable_cores
from ...process.spawning import describe_exit
from ...stages.stage import Stage, TaskStopped
from ...store.blocks import BlockStore, discard
from .faults import CLOSED, Timeouts, error_of, explained, kept_dying
from .messages import (
    BLOCKED,
    WAITING,
    WORKING,
    Assignment,
    Forget,
    Reply,
    Setup,
    TaskId,
    TaskResult,
    WorkerError,
)
from .remote import Attempt, WorkerHandle
from .schedule import Schedule, Submission, Work

GRACE = 0.25  # seconds for a worker to unwind, removing what it was writing
MOST_WAITING = 8  # tasks that wait for the user, and whose cores go to others


class Supervisor:
    def __init__(
        self, store: BlockStore, setup: Callable[[], Setup], size: int, timeouts: Timeouts
    ) -> None:
        self.store = store
        self.setup = setup
        self.size = size
        self.timeouts = timeouts
        self.path: list[str] = []  # where workers import from
        self.notices: deque[Callable[[], None]] = deque()  # listeners' calls, for jobs to make
        self.schedule = Schedule(store, self._enqueue)
        self.jobs: set[Submission] = set()
        self.workers: list[WorkerHandle] = []
        self.ready: deque[Work] = deque()
        self.urgent: deque[Work] = deque()
        self.homes: dict[TaskId, WorkerHandle] = {}  # of cached partitions
        self.seconds: defaultdict[int, list[float]] = defaultdict(list)  # of tasks, by stage
        self.effects: dict[int, bool] = {}  # by stage
        self.scratch, self.policy = setup().scratch, setup().policy
        self.open = True
        self._numbers = itertools.count()
        self._calls: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._wake_reader, self._wake_writer = map(io.FileIO, os.pipe(), "rw")
        self._waking = threading.RLock()  # so that the pipe is not closed under a writer
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._wake_reader, selectors.EVENT_READ)
        self.thread = threading.Thread(target=self._serve, name="bigdebug supervisor", daemon=True)
        self.thread.start()

    def post(self, call: Callable[[], None]) -> None:
        """Has the supervisor's thread make the call. Other threads may use no other method."""
        self._calls.put(call)
        with self._waking, suppress(ValueError):  # closed
            self._wake_writer.write(b"!")

    def submit(self, job: Submission, path: list[str]) -> None:
        self.path = path
        self.jobs.add(job)
        self.schedule.add(job)
        job.changed.put(None)

    def withdraw(self, job: Submission, error: BaseException | None = None) -> None:
        self.jobs.discard(job)
        self.schedule.remove(job)
        self._end_unwanted()
        job.error = job.error or error
        job.changed.put(None)

    def forget(self, stage: Stage) -> None:
        homes = {self.homes.pop((stage.id, part), None) for part in range(stage.partitions)}
        for worker in filter(None, homes):
            with suppress(OSError):  # its loss is seen in the next round
                worker.send(Forget(stage.id))

    def stop(self) -> None:
        self.open = False

    def _serve(self) -> None:
        last_round = time.monotonic()
        while self.open:
            with self._failing_jobs():
                for key, _ in self._selector.select(self.timeouts.tick if self.jobs else None):
                    if key.data is None:
                        self._run_posted_calls()
                    elif key.data in self.workers:
                        self._hear(key.data)
                self._dispatch()
                if time.monotonic() - last_round >= self.timeouts.tick:
                    last_round = time.monotonic()
                    self._do_round()
        self._end(list(self.workers))
        self._fail(list(self.jobs), Refusal(CLOSED))
        with self._waking:
            for resource in (self._selector, self._wake_reader, self._wake_writer):
                resource.close()

    @contextmanager
    def _failing_jobs(self) -> Iterator[None]:
        """Hands this thread's errors to the jobs, which would otherwise wait for ever."""
        try:
            yield
        except (Refusal, OSError) as error:
            self._fail(list(self.jobs), explained(error, self.store.folder))
        except Exception as error:  # as a Refusal, it is not taken for the script's own
            self._fail(list(self.jobs), Refusal(our_error(error, "the job")))

    def _run_posted_calls(self) -> None:
        self._wake_reader.read(4096)
        while not self._calls.empty():
            with self._failing_jobs():
                self._calls.get()()

    def _enqueue(self, work: Work) -> None:
        if isinstance(work.program, Stage) and work.program.is_urgent:
            self.urgent.append(work)
            return
        inputs = self.schedule.cached_inputs(work)
        home = next(filter(None, map(self.homes.get, inputs)), None)
        (home.preferred if home else self.ready).append(work)

    def _dispatch(self) -> None:
        while work := _next(self.urgent):
            self._start(None, work)
        for worker in list(self.workers):
            free = not worker.attempt and (worker.preferred or self.ready) and self._has_room()
            if free and (work := _next(worker.preferred) or _next(self.ready)):
                self._start(worker, work)
        # Reading a cached partition from its file is better than waiting for its worker.
        while self._has_room():
            queues = (self.ready, *(worker.preferred for worker in self.workers))
            if not (work := next(filter(None, map(_next, queues)), None)):
                break
            self._start(None, work)

    def _has_room(self) -> bool:
        attempts = [worker.attempt for worker in self.workers if worker.attempt]
        return len(attempts) - min(sum(a.waiting for a in attempts), MOST_WAITING) < self.size

    def _policy_for(self, work: Work, is_backup: bool) -> Policy | None:
        """Returns the task's policy. A task that runs a second time must not repeat its effects."""
        is_quiet = isinstance(work.program, Stage) and work.program.settings.quiet
        if not is_backup and (self.policy or not is_quiet):
            return self.policy
        lineage = work.program.settings.lineage if isinstance(work.program, Stage) else None
        plain = Policy(temporary.folder(), ours=(self.store.folder, *filter(None, [lineage])))
        return dataclasses.replace(
            self.policy or plain, is_replay=True, is_pure=is_backup, permit=""
        )

    def _idle_worker(self, policy: Policy | None) -> WorkerHandle:
        for worker in self.workers:
            if not worker.attempt and worker.policy == policy:
                return worker
        worker = WorkerHandle(self.setup()._replace(policy=policy), self.timeouts.hung)
        self.workers.append(worker)
        self._selector.register(worker.connection, selectors.EVENT_READ, worker)
        return worker

    def _start(self, worker: WorkerHandle | None, work: Work, is_backup: bool = False) -> None:
        policy = self._policy_for(work, is_backup)
        worker = worker if worker and worker.policy == policy else self._idle_worker(policy)
        worker.attempt = Attempt(work, f"{self.scratch}/{next(self._numbers)}")
        argument: Assignment | bytes = work.item
        if isinstance(stage := work.program, Stage):
            sources = self.schedule.sources(work, self.homes.__contains__)
            argument = Assignment(work.partition, sources, worker.attempt.target, work.cached)
            for job in work.jobs:
                if job.listener and (tasks := job.unannounced.pop(stage.id, 0)):
                    self.notices.append(partial(job.listener.stage_started, stage, tasks))
                    job.changed.put(None)
        try:
            worker.order(work.program, argument, self.path)
        except OSError as error:
            self._lose(worker, hung=isinstance(error, BlockingIOError))

    def _hear(self, worker: WorkerHandle) -> None:
        try:
            message = worker.connection.recv_bytes()
        except (EOFError, OSError) as error:
            self._lose(worker, hung=isinstance(error, BlockingIOError))
            return
        if attempt := worker.attempt:
            attempt.silence, attempt.waiting = 0.0, message == WAITING
            if attempt.waiting:
                attempt.age = attempt.stillness = 0.0  # a backup would only wait beside it
            elif message == WORKING:
                attempt.stillness = 0.0
            elif message != BLOCKED:
                worker.attempt = None
                self._conclude(worker, attempt, pickle.loads(message))

    def _conclude(self, worker: WorkerHandle, attempt: Attempt, reply: Reply) -> None:
        work = attempt.work
        if isinstance(reply, WorkerError) and worker.policy and worker.policy.is_pure:
            if isinstance(work.program, Stage):  # a backup, which has come to an effect
                self.effects[work.program.id] = True
            if not self._attempting(work):
                self.ready.appendleft(work)
        elif isinstance(reply, WorkerError):
            self._fail(list(work.jobs), error_of(reply, self.store.folder))
        elif not isinstance(reply, TaskResult):
            self.schedule.finish(work, reply)
        elif reply.report.stopped:
            discard(attempt.target)
            for listener in {id(job.listener): job.listener for job in work.jobs}.values():
                if listener:
                    self.notices.append(partial(listener.task_finished, reply.report))
            self._fail(list(work.jobs), TaskStopped())
        else:
            self._commit(worker, attempt, reply)

    def _commit(self, worker: WorkerHandle, attempt: Attempt, outcome: TaskResult) -> None:
        work, report = attempt.work, outcome.report
        self._end(self._attempting(work), gently=False)  # before one can write lineage of its own
        path = attempt.target
        if work.reusable:
            path = self.store.task_path(report.stage, report.partition)
            os.replace(attempt.target, path)
        self.homes.update(dict.fromkeys(outcome.kept, worker))
        self.seconds[report.stage].append(report.seconds)
        if listener := work.jobs[0].listener:
            self.notices.append(partial(listener.task_finished, report))
        self.schedule.finish(work, path, outcome.buckets)

    def _share_cores(self) -> None:
        """Starts the last few tasks beside the others, which then all end at about the same time.

        Left to wait, they would run while cores stood idle. A task cannot be cut in two instead,
        since that would change the order in which its values are folded.
        """
        last = [work for work in itertools.islice(self.ready, self.size) if work.jobs]
        running = sum(bool(worker.attempt) for worker in self.workers)
        if not last or len(self.ready) >= self.size or not running == self.size >= usable_cores():
            return
        import psutil

        stages = (work.program for work in last if isinstance(work.program, Stage))
        each = max((stage.settings.memory for stage in stages), default=0)
        if each * (running + len(last)) <= psutil.virtual_memory().available:
            while work := _next(self.ready):
                self._start(None, work)

    def _do_round(self) -> None:
        self._share_cores()
        for worker in list(self.workers):
            if attempt := worker.attempt:
                attempt.age += self.timeouts.tick
                attempt.silence += self.timeouts.tick
                attempt.stillness += self.timeouts.tick
                if worker.is_hung(self.timeouts.hung):
                    self._lose(worker, hung=True)
                    self._dispatch()
                elif (self._lags(attempt) or self._is_stuck(attempt)) and self._may_repeat(attempt):
                    attempt.backed_up = True
                    self._start(None, attempt.work, is_backup=True)

    def _lags(self, attempt: Attempt) -> bool:
        stage = attempt.work.program
        if attempt.age < self.timeouts.straggler or not self._has_room():
            return False
        others = sorted(self.seconds[stage.id]) if isinstance(stage, Stage) else []
        return bool(others) and attempt.age > self.timeouts.slowdown * others[len(others) // 2]

    def _is_stuck(self, attempt: Attempt) -> bool:
        """Whether the task is blocked in one call, which leaves its core free for a backup."""
        return attempt.stillness - attempt.silence >= self.timeouts.hung

    def _may_repeat(self, attempt: Attempt) -> bool:
        stage = attempt.work.program
        repeated = attempt.backed_up or len(self._attempting(attempt.work)) > 1
        if repeated or not isinstance(stage, Stage):
            return False
        if stage.id not in self.effects:
            self.effects[stage.id] = has_effects(stage)
        return not self.effects[stage.id]

    def _attempting(self, work: Work) -> list[WorkerHandle]:
        return [worker for worker in self.workers if worker.attempt and worker.attempt.work is work]

    def _lose(self, worker: WorkerHandle, hung: bool) -> None:
        attempt = worker.attempt
        (code,) = self._end([worker])
        if attempt:
            work = attempt.work
            work.deaths += 1
            if work.deaths >= self.timeouts.attempts:
                self._fail(list(work.jobs), kept_dying(work, HUNG if hung else describe_exit(code)))
            elif not self._attempting(work):
                self.ready.appendleft(work)

    def _fail(self, jobs: list[Submission], error: BaseException) -> None:
        for job in jobs:
            self.withdraw(job, error)

    def _end_unwanted(self) -> None:
        self._end([each for each in self.workers if each.attempt and not each.attempt.work.jobs])

    def _end(self, workers: list[WorkerHandle], gently: bool = True) -> list[int | None]:
        codes: dict[int, int | None] = {}
        for pool in {worker.pool for worker in workers}:
            pids = [worker.pid for worker in workers if worker.pool is pool]
            codes.update(zip(pids, pool.end(pids, GRACE if gently else 0), strict=True))
        for worker in workers:
            self.workers.remove(worker)
            self._selector.unregister(worker.connection)
            worker.connection.close()
            self.ready += worker.preferred
            self.homes = {task: home for task, home in self.homes.items() if home is not worker}
            if worker.attempt:
                discard(worker.attempt.target)
                worker.attempt = None
        return [codes[worker.pid] for worker in workers]


def has_effects(stage: Stage) -> bool:
    """Whether running one of the stage's tasks twice at once could be noticed."""
    if stage.consumer or stage.settings.on_crash == "ask":
        return True
    return any(mentions_an_effect(s.closure.pickled) for s in stage.steps.values() if s.closure)


def _next(queue: deque[Work]) -> Work | None:
    while queue:
        if (work := queue.popleft()).jobs:
            return work
    return None
