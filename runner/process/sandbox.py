"""A process for edited code, which may loop for ever, fill the memory or kill the interpreter."""

import contextlib
import importlib
import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn, TypeVar

import psutil

from ...analyzer.errors import ChildError
from ..effects.guard import Blocked, unguarded
from ..effects.guarding import guarded, restrict
from . import spawning, temporary
from .confinement import for_edits

WATCH = 0.05  # seconds between checks on a process that has not yet answered
IDLE = 8  # a process that waits may take this many times its CPU limit, and as many seconds more
GRACE = 2.0  # seconds for a process to clear up after itself

Result = TypeVar("Result")


class Stopped(Exception):
    """The process broke a limit or died, and gave no answer. The message completes "it ..."."""


@dataclass(frozen=True)
class Limits:
    seconds: float  # of CPU, in the process and those that it starts
    memory: int  # bytes, beyond what they held when first measured
    helpers: tuple[int, ...] = ()  # other processes that work for it, and count with it


class Sandbox:
    """Sends requests to a process, which is started when needed and replaced when it is stopped."""

    def __init__(self, start: Callable[[Connection, Connection], int]) -> None:
        self._start = start
        self._process: tuple[int, Connection] | None = None

    @classmethod
    def forked(cls, answer: Callable[[Any], Any]) -> "Sandbox":
        """Makes a sandbox that forks at the first request, confined and guarded for edits."""

        def answer_guarded(request: object) -> object:
            restrict(for_edits())
            with guarded(for_edits()):
                return answer(request)

        def serve(ours: Connection, theirs: Connection) -> None:
            ours.close()
            _serve(theirs, answer_guarded)

        return cls(lambda ours, theirs: spawning.fork(partial(serve, ours, theirs)))

    @classmethod
    def spawned(cls, module: str, path: Sequence[str]) -> "Sandbox":
        """Makes a sandbox in a new interpreter, which the module's `answer` must confine."""

        def start(_: Connection, theirs: Connection) -> int:
            process = spawning.spawn(
                f"{__name__}:main",
                theirs.fileno(),
                arguments=[module],
                path=path,
                environment=os.environ | {temporary.VARIABLE: temporary.folder()},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            process.returncode = 0  # `close` waits for it, so Popen must not
            return process.pid

        return cls(start)

    def start(self) -> tuple[int, Connection]:
        if not self._process:
            ours, theirs = Pipe()
            with theirs:
                self._process = self._start(ours, theirs), ours
        return self._process

    def ask(self, request: object, limits: Limits) -> Any:
        """Returns the answer. Raises `Stopped` at a limit or the interpreter's death, `Blocked` at
        an effect, and `ChildError` if the answering function raised any other exception."""
        pid, connection = self.start()
        try:
            connection.send(request)
            if not connection.poll(WATCH):
                _watch(psutil.Process(pid), connection, limits)
            error, answer = connection.recv()
        except BaseException as stop:
            self.close(grace=0)
            if isinstance(stop, EOFError | OSError | psutil.Error):
                raise Stopped("ended the interpreter") from None
            raise
        if error:
            raise error
        return answer

    def close(self, grace: float = GRACE) -> None:
        if not self._process:
            return
        (pid, connection), self._process = self._process, None
        family = []
        with contextlib.suppress(OSError, psutil.Error):
            family = _family(psutil.Process(pid))
            if grace:
                connection.send(None)
                connection.poll(grace)
        for process in family:
            with contextlib.suppress(psutil.Error):
                process.kill()
        with contextlib.suppress(ChildProcessError):
            os.waitpid(pid, 0)
        connection.close()


def within_limits(work: Callable[[], Result], limits: Limits) -> Result:
    """Does the work once in a forked sandbox. Raises what `Sandbox.ask` does."""
    sandbox = Sandbox.forked(lambda _: work())
    try:
        result: Result = sandbox.ask((), limits)
    finally:
        sandbox.close(grace=0)
    return result


def main(descriptor: int, module: str) -> NoReturn:
    """Serves the requests of a spawned sandbox."""
    try:
        connection = Connection(descriptor)
        with contextlib.suppress(Exception):  # the first request raises it again, to the asker
            importlib.import_module(module)
        _serve(connection, lambda request: importlib.import_module(module).answer(request))
    finally:
        os._exit(0)


def _serve(connection: Connection, answer: Callable[[Any], Any]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent
    spawning.when_orphaned(partial(os._exit, 1))
    while True:
        try:
            if (request := connection.recv()) is None:
                return
            connection.send((None, answer(request)))
        except BaseException as error:  # if the parent is gone, this raises too
            connection.send((_for_parent(error), None))


def _for_parent(error: BaseException) -> BaseException:
    if isinstance(error, Stopped):
        return error
    if isinstance(error, Blocked):
        return Blocked(*error.args)
    if isinstance(error, MemoryError):
        return Stopped("ran out of memory")
    if not isinstance(error, Exception):  # only the user's code raises these here
        return Stopped(f"raised {type(error).__name__}: {error}")
    return ChildError.of(error)


def _watch(process: psutil.Process, connection: Connection, limits: Limits) -> None:
    deadline = time.monotonic() + IDLE * (limits.seconds + 1)
    watched = [process, *map(psutil.Process, limits.helpers)]
    first = _usage(watched)
    spent: dict[int, float] = {}
    pause = WATCH
    while not connection.poll(pause):
        now, pause = _usage(watched), min(pause * 1.2, 5 * WATCH)
        spent |= {pid: cpu - first.get(pid, (0, 0))[0] for pid, (cpu, _) in now.items()}
        if process.status() == psutil.STATUS_ZOMBIE:  # its own children may hold the pipe open
            raise EOFError
        if sum(spent.values()) > limits.seconds or time.monotonic() > deadline:
            raise Stopped("ran out of time")
        if sum(m - first.get(pid, (0, 0))[1] for pid, (_, m) in now.items()) > limits.memory:
            raise Stopped("ran out of memory")


@unguarded()  # this reads all of /proc, which the guard would slow down
def _family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


@unguarded()
def _usage(processes: list[psutil.Process]) -> dict[int, tuple[float, int]]:
    found = {}
    for each in (member for process in processes for member in _family(process)):
        with contextlib.suppress(psutil.Error):
            times = each.cpu_times()
            found[each.pid] = times.user + times.system, each.memory_info().rss
    return found
