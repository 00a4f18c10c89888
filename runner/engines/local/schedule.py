"""Which tasks are wanted, which of them can run, and where the finished ones left their blocks.

Only the supervisor's thread changes any of this.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from queue import SimpleQueue

from ....analyzer.steps import Fetch, Node, Stored
from ...engine import Listener
from ...stages.stage import Stage
from ...store.blocks import BlockStore
from .messages import BlockSource, Program, TaskId

WHOLE = -1  # in place of a partition: all of a stage, so that a shuffle has m + n edges, not m * n


@dataclass(eq=False)
class Submission:
    """One call of `run` or `map`."""

    program: Program
    arguments: Sequence[int] | Sequence[bytes]
    listener: Listener | None = None
    targets: list["Work"] = field(default_factory=list)  # one for each argument
    works: list["Work"] = field(default_factory=list)  # with those that they wait for
    unannounced: Counter[int] = field(default_factory=Counter)  # tasks, by stage
    error: BaseException | None = None
    changed: SimpleQueue[None] = field(default_factory=SimpleQueue)


@dataclass(eq=False)
class Work:
    """A task, however many attempts it takes and however many jobs want it."""

    program: Program
    partition: int
    item: bytes = b""  # for a function
    reusable: bool = False
    cached: bool = False  # it feeds a `Stored`
    needs: list[Node] = field(default_factory=list)
    jobs: list[Submission] = field(default_factory=list)  # none once it is finished or cancelled
    waiting: int = 0
    dependents: list["Work"] = field(default_factory=list)
    deaths: int = 0
    result: str | bytes | None = None  # the path of its blocks, or a function's pickled result


class Schedule:
    def __init__(self, store: BlockStore, on_ready: Callable[[Work], None]) -> None:
        self.store = store
        self.on_ready = on_ready
        self.wanted: dict[TaskId, Work] = {}
        self.finished: set[TaskId] = set()
        self.writers: dict[tuple[int, int], list[int]] = defaultdict(list)  # by stage and bucket

    def add(self, job: Submission) -> None:
        targets = [self._target(job.program, argument) for argument in job.arguments]
        pending = targets[::-1]
        while pending:  # not a recursion: a job may be thousands of stages deep
            work = pending.pop()
            if job in work.jobs or work.result is not None:
                continue
            fresh = not work.jobs
            work.jobs.append(job)
            job.works.append(work)
            prerequisites = list(dict.fromkeys(self._prerequisites(work)))
            pending += reversed(prerequisites)
            if fresh:
                self._link(work, prerequisites, job)
        job.targets = targets

    def finish(self, work: Work, result: str | bytes, buckets: Sequence[int] = ()) -> None:
        if work.reusable and isinstance(work.program, Stage):
            self._note((work.program.id, work.partition), buckets)
        work.result = result
        jobs, work.jobs = work.jobs, []
        for job in jobs:
            job.changed.put(None)
        for dependent in work.dependents:
            dependent.waiting -= 1
            if dependent.jobs and not dependent.waiting:
                self._release(dependent)
        work.dependents = []

    def remove(self, job: Submission) -> None:
        """Cancels the tasks that only this job wanted."""
        for work in job.works:
            if job in work.jobs:
                work.jobs.remove(job)
                if not work.jobs and work.reusable and isinstance(work.program, Stage):
                    del self.wanted[work.program.id, work.partition]
        job.works = []

    def cached_inputs(self, work: Work) -> Iterator[TaskId]:
        for boundary, feed, partition in _feeds(work):
            if isinstance(boundary, Stored):
                yield feed.id, partition

    def sources(self, work: Work, is_held: Callable[[TaskId], bool]) -> dict[Node, BlockSource]:
        sources = {}
        for node, (boundary, feed, partition) in zip(work.needs, _feeds(work), strict=True):
            if isinstance(boundary, Stored):
                sources[node] = BlockSource(
                    feed.id, 0, [partition], not is_held((feed.id, partition))
                )
            else:
                tasks = sorted(self.writers.get((feed.id, partition), ()))
                sources[node] = BlockSource(feed.id, partition, tasks, False)
        return sources

    def _target(self, program: Program, argument: int | bytes) -> Work:
        if isinstance(argument, bytes):
            return Work(program, 0, argument)
        assert isinstance(program, Stage)
        if not program.is_whole:
            return Work(program, argument, needs=_needs(program, argument))
        return self._unfinished(program, argument) or Work(
            program, argument, reusable=True, result=self.store.task_path(program.id, argument)
        )

    def _unfinished(self, stage: Stage, partition: int) -> Work | None:
        task = stage.id, partition
        if task not in self.finished and task not in self.wanted:
            if partition == WHOLE:
                self.wanted[task] = Work(stage, WHOLE, reusable=True)
            elif (buckets := self.store.buckets(*task)) is not None:
                self._note(task, buckets)  # by an earlier engine
            else:
                needs = _needs(stage, partition)
                self.wanted[task] = Work(stage, partition, reusable=True, needs=needs)
        return self.wanted.get(task)

    def _prerequisites(self, work: Work) -> Iterator[Work]:
        if work.partition == WHOLE and isinstance(stage := work.program, Stage):
            yield from filter(None, (self._unfinished(stage, n) for n in range(stage.partitions)))
        for boundary, feed, partition in _feeds(work):
            part = WHOLE if isinstance(boundary, Fetch) else partition
            if needed := self._unfinished(feed, part):
                needed.cached |= isinstance(boundary, Stored)
                yield needed

    def _link(self, work: Work, prerequisites: list[Work], job: Submission) -> None:
        work.waiting = len(prerequisites)
        for prerequisite in prerequisites:
            prerequisite.dependents.append(work)
        if work.partition != WHOLE and isinstance(work.program, Stage):
            job.unannounced[work.program.id] += 1
        if not prerequisites:
            self._release(work)

    def _release(self, work: Work) -> None:
        if work.partition == WHOLE:
            self.finish(work, b"")
        else:
            self.on_ready(work)

    def _note(self, task: TaskId, buckets: Sequence[int]) -> None:
        self.finished.add(task)
        self.wanted.pop(task, None)
        for bucket in buckets:
            self.writers[task[0], bucket].append(task[1])


def _needs(stage: Stage, partition: int) -> list[Node]:
    return [node for node in stage.needs(partition) if node[0] in stage.feeds]


def _feeds(work: Work) -> Iterator[tuple[object, Stage, int]]:
    """Yields the operator, feed and number of each partition that the task is fed."""
    if isinstance(stage := work.program, Stage):
        for step, partition in work.needs:
            yield stage.steps[step].operator, stage.feeds[step], partition
