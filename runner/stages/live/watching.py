"""Watchpoints and timers, as a task runs them."""

import heapq
import inspect
import itertools
import pickle
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ....analyzer.display import cut, show
from ....analyzer.steps import Node
from .channel import ControlChannel, Sent

ORDERS, TALLIES, TIMES = ("orders", "watches"), "tallies", "times"
INTERVAL = 0.05  # seconds between looks at the channel
SLOWEST = 10


class Watch(NamedTuple):
    name: str  # another one whenever the guard changes
    guard: bytes  # a Predicate, which only a task that needs it loads
    limit: int


@dataclass
class Orders:
    watches: dict[int, list[Watch]] = field(default_factory=dict)  # by step
    timed: set[int] = field(default_factory=set)


@dataclass
class WatchCounts:
    """What one guard met in one partition."""

    node: Node
    count: int = 0
    matches: list[Sent] = field(default_factory=list)  # the first few
    failures: int = 0
    failure: str = ""  # the first time that the guard raised


class Watcher:
    def __init__(self, watch: Watch, node: Node) -> None:
        self.watch, self.tally = watch, WatchCounts(node)
        self.told = (0, 0)
        self.of_pairs: str | None = None  # the guard, as a fused loop may inline it
        try:
            predicate = pickle.loads(watch.guard)
            self.guard: Callable[[Any], Any] = predicate.unchecked
            self.of_pairs = predicate.of_pairs
        except Exception as error:
            self.guard = lambda _: False
            self.tally.failures, self.tally.failure = 1, cut(str(error))

    def matched(self, record: Any) -> None:
        self.tally.count += 1
        if self.tally.count <= self.watch.limit:
            self.tally.matches.append(Sent.of(record))

    def raised(self, record: Any, error: BaseException) -> None:
        self.tally.failures += 1
        if not self.tally.failure:
            problem = f"{type(error).__name__}: {cut(str(error), 200)}"
            self.tally.failure = f"{problem}, on {show(record, 200)}"

    def scan(self, records: Iterable[Any]) -> None:
        guard = self.guard
        for record in records:
            try:
                if guard(record):
                    self.matched(record)
            except (Exception, SystemExit) as error:
                self.raised(record, error)


class Slow(NamedTuple):
    seconds: float
    position: int
    node: Node
    stage: int
    record: str


class Timer:
    """Keeps the records that a function spent longest on, less what later steps took."""

    def __init__(self, stage: int, node: Node) -> None:
        self.stage, self.node = stage, node
        self.slowest: list[Slow] = []
        self._position, self._record, self._started = -1, None, 0.0

    def enter(self, record: Any) -> None:
        self._position += 1
        self._record, self._started = record, time.perf_counter()

    def of_records(self, function: Callable[[Any], Any], lazy: bool) -> Callable[[Any], Any]:
        """Wraps the function in the timer. With `lazy`, a returned generator is timed too."""

        def timed(argument: Any) -> Any:
            result = function(argument)
            if lazy and (inspect.isgenerator(result) or isinstance(result, map | filter)):
                return itertools.chain(self._pausing(result), iter(self._leave, None))
            self._leave()
            return result

        return timed

    def of_partitions(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def entering(records: Iterator[Any]) -> Iterator[Any]:
            self._position = -1
            for record in records:
                self.enter(record)
                yield record
                self._leave()

        return lambda partition, records: self._pausing(function(partition, entering(records)))

    def _pausing(self, results: Iterable[Any]) -> Iterator[Any]:
        for result in results:
            paused = time.perf_counter()
            yield result
            self._started += time.perf_counter() - paused

    def _leave(self) -> None:
        seconds, slowest = time.perf_counter() - self._started, self.slowest
        if len(slowest) < SLOWEST or seconds > slowest[0].seconds:
            slow = Slow(seconds, self._position, self.node, self.stage, show(self._record))
            (heapq.heappush if len(slowest) < SLOWEST else heapq.heapreplace)(slowest, slow)


class Watching:
    """The watchpoints and timers of one task."""

    def __init__(self, channel: ControlChannel, stage: int) -> None:
        self.channel, self.stage = channel, stage
        self.orders: Orders = channel.read(*ORDERS) or Orders()
        self._timed = self.orders.timed
        # Not empty once it is time to look for changed guards. A loop can afford to test a list
        # for each record, but not to read the clock.
        self.due = [True]
        self._watchers: dict[tuple[str, Node], Watcher] = {}
        self._timers: dict[tuple[int, Node], Timer] = {}

    def watchers(self, node: Node) -> list[Watcher]:
        """Returns the node's watchers, after a look at the channel if one is due."""
        if self.due:
            self.due.clear()
            alarm = threading.Timer(INTERVAL, self.due.append, [True])
            alarm.daemon = True
            alarm.start()
            self._tell()
            self.orders = self.channel.read(*ORDERS) or self.orders
        return self.known(node)

    def known(self, node: Node) -> list[Watcher]:
        """Returns the node's watchers as of the last look."""
        watches = self.orders.watches.get(node[0], ())
        for watch in watches:
            if (watch.name, node) not in self._watchers:
                self._watchers[watch.name, node] = Watcher(watch, node)
        return [self._watchers[watch.name, node] for watch in watches]

    def timer(self, step: int, parent: Node) -> Timer | None:
        if step not in self._timed:
            return None
        return self._timers.setdefault((step, parent), Timer(self.stage, parent))

    def close(self) -> None:
        self._tell()
        for (step, (_, partition)), timer in self._timers.items():
            self.channel.write(TIMES, f"{step}-{partition}-{self.stage}", timer.slowest)

    def _tell(self) -> None:
        """Writes the counts. A retried task overwrites them, so nothing counts twice."""
        for (name, (step, partition)), watcher in self._watchers.items():
            if watcher.told != (counts := (watcher.tally.count, watcher.tally.failures)):
                self.channel.write(
                    f"{TALLIES}-{name}", f"{step}-{partition}-{self.stage}", watcher.tally
                )
                watcher.told = counts


class BatchWatch:
    """The watchers of the records that enter each step of a fused loop, for one batch.

    A batch may take minutes, so the loop calls `overhear` whenever `due` or `late` is not empty.
    """

    def __init__(self, watching: Watching, nodes: Sequence[Node]) -> None:
        self._watching, self._nodes = watching, nodes
        self.due = watching.due
        self.early = list(map(watching.known, nodes))
        self.late: dict[int, list[Watcher]] = {}  # set since the batch began, by step of the loop

    def overhear(self, index: int, record: Any) -> None:
        if self.due:
            self.late.clear()
            for at, (node, early) in enumerate(zip(self._nodes, self.early, strict=True)):
                if late := [each for each in self._watching.watchers(node) if each not in early]:
                    self.late[at] = late
        for watcher in self.late.get(index, ()):
            watcher.scan([record])
