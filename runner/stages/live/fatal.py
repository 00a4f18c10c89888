"""Finds the records that end their process, as a crash in native code does.

Once a stage has lost its workers, a forked scout does each task's work first, and notes in shared
memory which record it is on. Those that it died on raise an ordinary error from then on.
"""

import contextlib
import faulthandler
import inspect
import mmap
import os
import signal
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from ....analyzer.steps import Opaque, Step
from .channel import ControlChannel
from .fingerprints import SIZE, fingerprint

SUSPECTS, FATAL = ("orders", "suspects"), "fatal"
MOST = 50  # that one task finds, at a pass over its records for each
MOST_IN_REPLAY = 3
_NOTHING = bytes(SIZE + 4)


class WorkerDied(Exception):
    hopeless = False  # records after this one were not tried


class Minefield:
    def __init__(self, channel: ControlChannel, suspects: set[int]) -> None:
        """`suspects` are calls."""
        self.channel, self.suspects = channel, suspects
        self.fatal: dict[bytes, str] = {
            bytes.fromhex(name): channel.read(FATAL, name) for name in channel.names(FATAL)
        }
        self._crumb = mmap.mmap(-1, len(_NOTHING))
        self._scouting = False
        self._barred: str | None = None  # the fate that every call meets
        self._last: bytes | None = None

    @classmethod
    def at(cls, channel: ControlChannel | None) -> "Minefield | None":
        suspects = channel and channel.read(*SUSPECTS)
        return cls(channel, suspects) if channel and suspects else None

    def scout(self, work: Callable[[], object], most: int = MOST) -> str | None:
        """Has forks do the work until one survives. If none does, returns how the last ended."""
        for _ in range(most):
            self._crumb[:] = _NOTHING
            fate, crumb = self._fate_of(work), self._crumb[:]
            if not fate or crumb == _NOTHING or crumb in self.fatal:
                return fate
            # The system kills a process that is short of memory, whatever record it is on.
            if fate.endswith("SIGKILL") and (not self._fate_of(work) or self._crumb[:] != crumb):
                return None
            self.fatal[crumb] = fate
        self._last = crumb
        return fate

    def clear_for_task(self, work: Callable[[], object]) -> None:
        """Later tasks and replays know of the records that it finds."""
        known = set(self.fatal)
        self.scout(work)
        for crumb in self.fatal.keys() - known:
            self.channel.write(FATAL, crumb.hex(), self.fatal[crumb])

    def clear_for_replay(self, work: Callable[[], object]) -> None:
        """An edit can make any record fatal, and a replay has no worker to lose in its place."""
        self._barred = self.scout(work, MOST_IN_REPLAY)

    def guarded(self, step: Step, functions: tuple[Any, ...]) -> tuple[Any, ...]:
        if step.call.id not in self.suspects or (step.closure and step.closure.expressions[-1]):
            return functions
        guard = self._partition if isinstance(step.operator, Opaque) else self._call
        call = step.call.id.to_bytes(4, signed=True)
        return tuple(function and partial(guard, call, function) for function in functions)

    def _check(self, call: bytes, record: Any) -> bytes:
        crumb = call + fingerprint(record)
        if fate := self.fatal.get(crumb, self._barred):
            error = WorkerDied(f"the worker {fate}")
            error.hopeless = crumb == self._last
            raise error
        return crumb

    def _call(self, call: bytes, function: Callable[..., Any], *arguments: Any) -> Any:
        crumb = self._check(call, arguments[-1])
        if not self._scouting:
            return function(*arguments)
        with self._on(crumb):
            result = function(*arguments)
        lazy = inspect.isgenerator(result) or isinstance(result, map | filter)
        return self._following(crumb, result) if lazy else result

    def _following(self, crumb: bytes, items: Iterator[Any]) -> Iterator[Any]:
        while True:
            with self._on(crumb):
                item = next(items, _NOTHING)
            if item is _NOTHING:
                return
            yield item

    def _partition(
        self, call: bytes, function: Callable[..., Any], partition: int, records: Iterator[Any]
    ) -> Iterable[Any]:
        checked: Iterator[Any] = (each for each in records if self._check(call, each))
        if not self._scouting:
            return function(partition, checked)  # type: ignore[no-any-return]

        def dies(count: int) -> str | None:
            return self._fate_of(lambda: deque(function(partition, iter(listed[:count])), 0))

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
    def _on(self, crumb: bytes) -> Iterator[None]:
        self._crumb[:] = crumb
        try:
            yield
        finally:
            self._crumb[:] = _NOTHING

    def _fate_of(self, work: Callable[[], object]) -> str | None:
        """How a fork that does the work ends, unless it gets through."""
        import resource

        with mmap.mmap(-1, 1) as survived:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", DeprecationWarning)  # of threads
                pid = os.fork()
            if not pid:
                try:
                    self._scouting = True
                    faulthandler.disable()
                    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                    for stream in 1, 2:
                        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                    work()
                finally:
                    survived[0] = 1
                    os._exit(0)
            try:
                status = os.waitpid(pid, 0)[1]
            except BaseException:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
                raise
            return None if survived[0] else fate_of(os.waitstatus_to_exitcode(status))


def fate_of(code: int | None) -> str:
    if code is None:
        return "vanished"
    if code >= 0:
        return f"exited with status {code}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-code, f'signal {-code}')}"
