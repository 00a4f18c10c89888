"""A process for edited code, which may loop for ever, fill the memory or kill the interpreter."""

import contextlib
import gc
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection, Pipe
from typing import Any, NoReturn

import psutil

from ...runner.effects import temporary

WATCH = 0.05  # seconds between looks at a process that has not yet answered
IDLE = 8  # a process that waits may take this many times its CPU limit, and as many seconds more
GRACE = 2.0  # seconds for a process to clear up after itself


class Stopped(Exception):
    """The process gave no answer. The message completes "it ..."."""


@dataclass(frozen=True)
class Limits:
    seconds: float  # of CPU, in the process and those that it starts
    memory: int  # bytes, beyond what they held when first looked at


class Sandbox:
    """Sends requests to a process, which is started when needed and replaced when it is stopped."""

    def __init__(self, start: Callable[[Connection, Connection], int]) -> None:
        self._start = start
        self._process: tuple[int, Connection] | None = None

    @classmethod
    def forked(cls, answer: Callable[[Any], Any]) -> "Sandbox":
        """A copy of this process as it is at the first request."""

        def start(ours: Connection, theirs: Connection) -> int:
            with warnings.catch_warnings(action="ignore"):  # the copy needs none of our threads
                pid = os.fork()
            if not pid:
                gc.freeze()  # so that no finaliser here removes what the parent still uses
                ours.close()
                serve(theirs, answer)
            return pid

        return cls(start)

    @classmethod
    def spawned(cls, module: str, path: list[str]) -> "Sandbox":
        """A new interpreter that calls the module's `answer`, and imports it along `path`."""
        boot = (
            f"import sys; sys.path[:] = sys.argv[2:]; from {__name__} import Connection, serve; "
            f"from {module} import answer; serve(Connection(int(sys.argv[1])), answer)"
        )
        started = []  # a Popen that is dropped would reap its process behind our back

        def start(_: Connection, theirs: Connection) -> int:
            started.append(
                subprocess.Popen(
                    [sys.executable, "-P", "-c", boot, str(theirs.fileno()), *path],
                    env=os.environ
                    | {"PYTHONHASHSEED": "0", temporary.VARIABLE: temporary.folder()},
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,
                    stderr=subprocess.DEVNULL,
                )
            )
            started[-1].returncode = 0  # `_end` waits for it
            return started.pop().pid

        return cls(start)

    def start(self) -> tuple[int, Connection]:
        if not self._process:
            ours, theirs = Pipe()
            with theirs:
                self._process = self._start(ours, theirs), ours
        return self._process

    def ask(self, request: object, limits: Limits) -> Any:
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
            raise Stopped(error)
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


def serve(connection: Connection, answer: Callable[[Any], Any]) -> NoReturn:
    """The other end. Nothing that it prints is seen, and Ctrl-C is left to the parent."""
    try:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        os.set_inheritable(connection.fileno(), False)
        nowhere = os.open(os.devnull, os.O_RDWR)
        for stream in range(3):
            os.dup2(nowhere, stream)
        threading.Thread(target=_outlive_nobody, args=[os.getppid()], daemon=True).start()
        while (request := connection.recv()) is not None:
            try:
                reply = "", answer(request)
            except Stopped as stop:
                reply = str(stop), None
            except BaseException as error:
                reply = f"raised {type(error).__name__}: {error}", None
            connection.send(reply)
    finally:
        os._exit(0)


def _outlive_nobody(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(1)


def _watch(process: psutil.Process, connection: Connection, limits: Limits) -> None:
    deadline = time.monotonic() + IDLE * (limits.seconds + 1)
    first = _usage(process)
    spent: dict[int, float] = {}
    pause = WATCH
    while not connection.poll(pause):
        now, pause = _usage(process), min(pause * 1.2, 5 * WATCH)
        spent |= {pid: cpu - first.get(pid, (0, 0))[0] for pid, (cpu, _) in now.items()}
        if process.status() == psutil.STATUS_ZOMBIE:  # its own children may hold the pipe open
            raise EOFError
        if sum(spent.values()) > limits.seconds or time.monotonic() > deadline:
            raise Stopped("ran out of time")
        if sum(m - first.get(pid, (0, 0))[1] for pid, (_, m) in now.items()) > limits.memory:
            raise Stopped("ran out of memory")


def _family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


def _usage(process: psutil.Process) -> dict[int, tuple[float, int]]:
    found = {}
    for each in _family(process):
        with contextlib.suppress(psutil.Error):
            times = each.cpu_times()
            found[each.pid] = times.user + times.system, each.memory_info().rss
    return found
