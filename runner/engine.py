"""All that the driver and the debugger ask of an engine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol, TypeVar

from ..analyzer.errors import Refusal
from .stages.stage import Stage, TaskCrash, TaskReport

if TYPE_CHECKING:  # it needs lz4, which a cluster's executors may lack
    from .store.blocks import BlockStore

Item = TypeVar("Item")
Result = TypeVar("Result")

HUNG = "stopped responding"


class TaskDied(Refusal):
    """Every attempt at one task took its worker with it."""

    def __init__(self, message: str, stage: Stage | None, partition: int) -> None:
        super().__init__(message)
        self.stage = stage
        self.partition = partition


class Listener(Protocol):
    def stage_started(self, stage: Stage, tasks: int) -> None: ...

    def task_finished(self, report: TaskReport) -> None:
        """Hears once of each task, however many attempts it took."""


@dataclass
class Callbacks:
    """A listener that is made of two functions."""

    task_finished: Callable[[TaskReport], None]
    stage_started: Callable[[Stage, int], None] = lambda stage, tasks: None


class CrashListener(Callbacks):
    """Gathers the crashes that tasks report."""

    def __init__(self) -> None:
        self.crashes: list[TaskCrash] = []
        super().__init__(lambda report: self.crashes.extend(report.crashes))

    @property
    def last(self) -> str:
        return f"{self.crashes[-1].error}: {self.crashes[-1].records[-1].message}"


class Engine(Protocol):
    name: str
    store: "BlockStore"  # on the driver

    def run(
        self, stage: Stage, partitions: Sequence[int], listener: Listener
    ) -> Iterator[list[bytes]]:
        """Runs those tasks, after what they need of the feeds, and yields their blocks in order.

        A feed's task runs once: later stages use its blocks again.
        """

    def give(self, step: int, partitions: Sequence[list[bytes]]) -> None:
        """Holds the blocks of a `Given` step."""

    def forget(self, stage: Stage) -> None:
        """Lets go of the memory that a cached stage's blocks take."""

    def share(self, key: int, value: bytes) -> None:
        """Makes a broadcast value available to tasks."""

    def unshare(self, key: int) -> None: ...

    def add_path(self, path: str) -> None:
        """Lets tasks import from this folder, archive or Python file."""

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Calls the function on the workers."""

    def close(self) -> None: ...
