"""What the supervisor and a worker say to each other."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NamedTuple

from ....analyzer.steps import Node
from ...effects.guard import Policy
from ...stages.stage import Stage, TaskReport

TaskId = tuple[int, int]  # a stage and a partition
Program = Stage | bytes  # bytes: a pickled function, for `Engine.map`
Modules = Callable[[], AbstractContextManager[None]]  # a `pyspark` other than our own

WORKING, BLOCKED = b"+", b"-"  # heartbeats: whether the task has run since the last one
WAITING = b"?"  # or that it waits for the user
PROGRAMS = 16  # that a worker remembers


class Setup(NamedTuple):
    folder: str
    scratch: str
    directory: str
    environment: dict[str, str]
    heartbeat: float  # seconds
    modules: Modules | None = None
    policy: Policy | None = None  # under which it runs every task


class BlockSource(NamedTuple):
    """Where the blocks of one partition of a `Fetch` or a `Stored` are."""

    stage: int
    bucket: int
    tasks: list[int]  # only those that wrote to the bucket
    keep: bool  # in memory, since they are cached and no worker holds them


class Assignment(NamedTuple):
    """Makes a worker run a task of a stage."""

    partition: int
    sources: dict[Node, BlockSource]
    target: str  # the file for its blocks, which the supervisor commits
    keep: bool


class TaskRequest(NamedTuple):
    slot: int  # where the worker remembers the program
    program: Program | None  # None: the one that is there
    argument: Assignment | bytes  # bytes: a pickled item
    path: list[str] | None  # for imports, if it changed


class Forget(NamedTuple):
    stage: int


class TaskResult(NamedTuple):
    report: TaskReport
    buckets: list[int]
    kept: list[TaskId]  # whose blocks the worker now holds in memory


class WorkerError(NamedTuple):
    error: bytes  # pickled apart, since the driver may be unable to load it
    text: str


Reply = TaskResult | WorkerError | bytes  # bytes: a function's pickled result
