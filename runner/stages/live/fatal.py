"""Finds the records that end their process, as a crash in native code does.

Once a stage has lost its workers, a fork does each task's work first, and notes in shared
memory which record it is on. Those that it died on raise an ordinary error from then on.
"""

import contextlib
import inspect
import mmap
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from ....analyzer.steps import Opaque, Step
from ...process.spawning import death_in_fork
from .channel import ControlChannel
from .fingerprints import SIZE, fingerprint

SUSPECTS, FATAL = ("orders", "suspects"), "fatal"
MOST = 50  # that one task finds, at a pass over its records for each
MOST_IN_REPLAY = 3
_NOTHING = bytes(SIZE + 4)


class WorkerDied(Exception):
    hopeless = False  # records after this one were not tried


class FatalRecords:
    def __init__(self, channel: ControlChannel, suspects: set[int]) -> None:
        """`suspects` are the ids of the calls whose stages lost workers."""
        self.channel, self.suspects = channel, suspects
        self.fatal: dict[bytes, str] = {
            bytes.fromhex(name): channel.read(FATAL, name) for name in channel.names(FATAL)
        }
        self._marker = mmap.mmap(-1, len(_NOTHING))
        self._is_probing = False
        self._certain_death: str | None = None  # if set, every call raises as if it had died so
        self._last: bytes | None = None

    @classmethod
    def at(cls, channel: ControlChannel | None) -> "FatalRecords | None":
        suspects = channel and channel.read(*SUSPECTS)
        return cls(channel, suspects) if channel and suspects else None

    def find(self, work: Callable[[], object], most: int = MOST) -> str | None:
        """Has forks do the work until one survives. If none does, returns how the last ended."""
        for _ in range(most):
            self._marker[:] = _NOTHING
            death, marker = self._death_in(work), self._marker[:]
            if not death or marker == _NOTHING or marker in self.fatal:
                return death
            # The system kills a process that is short of memory, whatever record it is on.
            if death.endswith("SIGKILL") and (
                not self._death_in(work) or self._marker[:] != marker
            ):
                return None
            self.fatal[marker] = death
        self._last = marker
        return death

    def find_for_task(self, work: Callable[[], object]) -> None:
        """Finds a task's fatal records, and files them for later tasks and replays."""
        known = set(self.fatal)
        self.find(work)
        for marker in self.fatal.keys() - known:
            self.channel.write(FATAL, marker.hex(), self.fatal[marker])

    def find_for_replay(self, work: Callable[[], object]) -> None:
        """Finds a replay's fatal records first, since a replay has no worker to lose."""
        self._certain_death = self.find(work, MOST_IN_REPLAY)

    def guarded(self, step: Step, functions: tuple[Any, ...]) -> tuple[Any, ...]:
        if step.call.id not in self.suspects or (step.closure and step.closure.expressions[-1]):
            return functions
        guard = self._partition if isinstance(step.operator, Opaque) else self._call
        call = step.call.id.to_bytes(4, signed=True)
        return tuple(function and partial(guard, call, function) for function in functions)

    def _check(self, call: bytes, record: Any) -> bytes:
        marker = call + fingerprint(record)
        if death := self.fatal.get(marker, self._certain_death):
            error = WorkerDied(f"the worker {death}")
            error.hopeless = marker == self._last
            raise error
        return marker

    def _call(self, call: bytes, function: Callable[..., Any], *arguments: Any) -> Any:
        marker = self._check(call, arguments[-1])
        if not self._is_probing:
            return function(*arguments)
        with self._on(marker):
            result = function(*arguments)
        lazy = inspect.isgenerator(result) or isinstance(result, map | filter)
        return self._following(marker, result) if lazy else result

    def _following(self, marker: bytes, items: Iterator[Any]) -> Iterator[Any]:
        while True:
            with self._on(marker):
                item = next(items, _NOTHING)
            if item is _NOTHING:
                return
            yield item

    def _partition(
        self, call: bytes, function: Callable[..., Any], partition: int, records: Iterator[Any]
    ) -> Iterable[Any]:
        checked: Iterator[Any] = (each for each in records if self._check(call, each))
        if not self._is_probing:
            return function(partition, checked)  # type: ignore[no-any-return]

        def dies(count: int) -> str | None:
            return self._death_in(lambda: deque(function(partition, iter(listed[:count])), 0))

        # The function may read all before it works on any, so the shortest fatal prefix is sought.
        listed = list(checked)
        if not dies(high := len(listed)) or dies(low := 0):
            return function(partition, iter(listed))  # type: ignore[no-any-return]
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if dies(middle) else (middle, high)
        with self._on(self._check(call, listed[low])):
            return list(function(partition, iter(listed[:high])))

    @contextlib.contextmanager
    def _on(self, marker: bytes) -> Iterator[None]:
        self._marker[:] = marker
        try:
            yield
        finally:
            self._marker[:] = _NOTHING

    def _death_in(self, work: Callable[[], object]) -> str | None:
        def probe() -> None:
            self._is_probing = True
            work()

        return death_in_fork(probe)
