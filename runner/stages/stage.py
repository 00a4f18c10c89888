"""What the driver gives an engine to run, and what comes back from each task."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol

from ...analyzer.closures import Closure
from ...analyzer.deliveries import Delivery
from ...analyzer.findings import Frame
from ...analyzer.steps import Concat, Fetch, Given, Node, Route, Step, Stored
from .live.channel import ControlChannel
from .persisted import PersistedBlocks

Block = tuple[int, bytes]  # a bucket, and some of the records bound for it
OnCrash = Literal["stop", "skip", "ask"]
LARGEST_KEYS = 50  # far more than are shown, since a key's records are spread over the tasks


@dataclass(frozen=True)
class TaskSettings:
    lineage: str | None = None  # the folder or URL for lineage files; None turns capture off
    on_crash: OnCrash = "stop"
    memory: int = 1 << 30  # bytes that a task may hold before it spills
    quiet: bool = False  # a replay: prints and accumulator updates are dropped
    channel: ControlChannel | None = None

    @property
    def is_watched(self) -> bool:
        return bool(self.channel and self.channel.watched)


@dataclass(frozen=True)
class Stage:
    """Steps that run together, a task for each partition of `root`.

    A stage whose root is a `Route` yields blocks for its buckets. Any other yields its records
    as blocks of bucket 0, or else the one result of `consumer(partition, records)`.
    """

    id: int
    root: int
    steps: dict[int, Step]
    settings: TaskSettings
    feeds: dict[int, "Stage"] = field(default_factory=dict, repr=False)  # by Fetch or Stored step
    consumer: Closure | None = None  # has effects: a save or a foreach
    limit: int | None = None  # stop each task after this many records
    # Steps whose records go into the report if they are few, each with the step that keyed them.
    summaries: dict[int, int] = field(default_factory=dict)
    patches: dict[Node, "DeltaPatch"] = field(default_factory=dict)
    # By partition of a text that is folded: where in it the fold so far goes into the report.
    checkpoints: dict[int, int] = field(default_factory=dict)
    persist_to: str | None = None  # where a cluster's tasks leave copies of their blocks
    persisted: dict[int, PersistedBlocks] = field(default_factory=dict)  # by an earlier run
    inspection: Callable[["TaskEffects"], AbstractContextManager[None]] | None = None
    delivered: dict[int, Delivery] | None = None  # by partition, once its action has ended
    is_urgent: bool = False  # the user waits for it, so it need not wait for a free core

    def __getstate__(self) -> dict[str, Any]:
        # A task needs its own steps alone, however long the job's history is.
        return {**self.__dict__, "feeds": {}}

    @property
    def partitions(self) -> int:
        return self.steps[self.root].partitions

    @property
    def routes(self) -> bool:
        return isinstance(self.steps[self.root].operator, Route)

    @property
    def is_whole(self) -> bool:
        """Whether its blocks hold all its records, so that they can serve again."""
        return self.limit is None and self.consumer is None

    def nodes(self, partition: int) -> list[Node]:
        """Returns every partition of a step that this task computes or reads."""
        found = {(self.root, partition): None}
        pending = list(found)
        while pending:
            step, part = pending.pop()
            if not self.is_fed(step):
                fresh = [node for node in parent_nodes(self.steps[step], part) if node not in found]
                found.update(dict.fromkeys(fresh))
                pending += fresh
        return list(found)

    def needs(self, partition: int) -> list[Node]:
        """Returns what this task will ask of `Supply.blocks`."""
        return [node for node in self.nodes(partition) if self.is_fed(node[0])]

    def is_fed(self, step: int) -> bool:
        return isinstance(self.steps[step].operator, Fetch | Stored | Given)


def parent_nodes(step: Step, partition: int) -> list[Node]:
    if isinstance(step.operator, Concat):
        return [(step.parents[index], part) for index, part in step.operator.pieces[partition]]
    return [(parent, partition) for parent in step.parents]


class Patched(NamedTuple):
    batches: list[Any]
    entered: int | None = None  # the records of the step before, if it knows


class DeltaPatch(Protocol):
    """A quicker way to a partition's records than computing them. It leaves no lineage."""

    def __call__(self, stage: Stage, node: Node) -> Patched:
        """Raises Refusal if it turns out to be unsafe, or not to pay."""


@dataclass
class Summary:
    """The records of a partition after an aggregation, kept for later runs."""

    blocks: list[bytes] = field(default_factory=list)
    ranks: Any = None  # see `KeyTable.ranks`


class Supply(Protocol):
    """How an engine hands a task what other stages and the driver made."""

    def blocks(self, step: int, partition: int) -> Iterable[bytes]:
        """Returns a `Fetch`'s bucket from each task of its feed, by task and then as written.

        For a `Stored`, all that its feed's task wrote. For a `Given`, what the driver gave.
        """

    def shared(self, key: int) -> bytes:
        """Returns a broadcast value."""


@dataclass
class CrashedRecord:
    node: Node  # where the record came from: a partition of the crashing step's parent
    position: int | None  # None if no one record is to blame
    value: str
    message: str


@dataclass
class TaskCrash:
    """The records of one task that failed for one cause: an exception type at an operation."""

    stage: int
    partition: int
    step: int
    error: str
    frames: list[Frame]
    count: int = 0
    records: list[CrashedRecord] = field(default_factory=list)  # the first few


@dataclass
class TaskEffects:
    """What a task did besides computing its records."""

    effect: str = ""  # completes "it ..."
    left_state: bool = False  # in its worker's modules or broadcast values
    modules: dict[str, str] = field(default_factory=dict)  # the files of the user's, by name
    files: set[str] = field(default_factory=set)  # that those read as they were imported


@dataclass
class TaskReport:
    stage: int
    partition: int
    seconds: float = 0.0
    counts: dict[Node, int] = field(default_factory=dict)
    complete: set[Node] = field(default_factory=set)  # read to their end, which a `take` may not
    largest_keys: dict[Node, list[tuple[str, int]]] = field(default_factory=dict)
    crashes: list[TaskCrash] = field(default_factory=list)
    summaries: dict[Node, Summary] = field(default_factory=dict)
    checkpoint: tuple[int, bytes] | None = None  # an offset, and the fold of the lines before it
    persisted: PersistedBlocks | None = None
    observed: TaskEffects = field(default_factory=TaskEffects)
    patched: bool = False
    unpatched: str = ""  # why its patch was of no use
    traced: bool = False  # it wrote a lineage file, which a task without records does not
    updates: bytes = b""  # to accumulators, pickled
    stopped: bool = False  # by a crash: its blocks are incomplete and must not be used


class TaskStopped(Exception):
    """Raised by an engine once it has passed on a report that says `stopped`."""
