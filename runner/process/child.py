"""Calls a function in a process of its own, which talks to this one as it works.

A script owns its process: the directory, `__main__`, `pyspark` and the hash seed. A notebook or a
server cannot lend those out.
"""

import atexit
import codecs
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any

from ...analyzer.closures import dumps
from ...analyzer.errors import ChildError, Refusal, own_log
from . import spawning
from .lock import PROCESS

UNWINDING = 10.0  # seconds for an interrupted child to clear up
DRAINING = 1.0  # seconds for its output, which a process that it started may hold open


class Messenger:
    """One end of the connection. Any thread may send, and one receives."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._sending = threading.Lock()

    def send(self, *message: Any) -> None:
        """Does nothing once the other end is gone."""
        try:
            data = dumps(message)
        except Exception as error:
            raise Refusal(
                f"That cannot be sent to the job, as it does not pickle: {error}"
            ) from None
        with self._sending, contextlib.suppress(OSError):
            self._connection.send_bytes(data)

    def receive(self) -> Any:
        """Returns the next message, or None once the other end is gone."""
        try:
            data = self._connection.recv_bytes()
        except (EOFError, OSError):
            return None
        return pickle.loads(data)

    def close(self) -> None:
        with self._sending:
            self._connection.close()


class Child:
    """Calls `function(messenger, *arguments)` in a new interpreter.

    `first` is called there before the function's modules are imported, which is slow. `hear` gets
    the messages that the function sends, and `show` what it prints.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        *arguments: Any,
        first: Callable[[], object],
        hear: Callable[..., None] = print,
        show: Callable[[str], object] | None = None,
    ) -> None:
        self.done = threading.Event()
        self._hear = hear
        self._outcome: tuple[str, Any] | None = None
        ours, theirs = Pipe()
        self.messenger = Messenger(ours)
        with PROCESS, theirs:
            call = dumps((function, arguments))
            self._process = spawning.spawn(
                f"{__name__}:main",
                theirs.fileno(),
                path=sys.path,
                environment=os.environ | {"PYTHONIOENCODING": "utf-8"},
                flags=["-u"],
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
            )
        streams = {"stdout": self._process.stdout, "stderr": self._process.stderr}
        self._pumps = [in_background(_pump, pipe, name, show) for name, pipe in streams.items()]
        self.messenger.send(first, call)
        atexit.register(self.interrupt)
        in_background(self._listen)

    def result(self, timeout: float | None = None) -> Any:
        try:
            if not self.done.wait(timeout):
                raise TimeoutError(f"The job is still running after {timeout} seconds.")
        except KeyboardInterrupt:
            self.interrupt()
            raise
        match self._outcome:
            case "returned", value:
                return value
            case "raised", error:
                raise error
        raise Refusal(f"The job's process ended with status {self._process.returncode}.")

    def interrupt(self) -> None:
        self._process.send_signal(signal.SIGINT)
        if not self.done.wait(UNWINDING):
            self._process.kill()

    def _listen(self) -> None:
        try:
            while not self._outcome and (message := self.messenger.receive()):
                if message[0] in ("returned", "raised"):
                    self._outcome = message
                else:
                    self._hear(*message)
        except Exception as error:
            self._outcome = "raised", error
            self._process.send_signal(signal.SIGINT)
        finally:
            self.messenger.close()
            self._process.wait()
            for pump in self._pumps:
                pump.join(DRAINING)
            atexit.unregister(self.interrupt)
            self.done.set()


def in_background(function: Callable[..., Any], *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def interrupt_self() -> None:
    """Has the child unwind as it does at Ctrl-C. Any of its threads may call this."""
    os.kill(os.getpid(), signal.SIGINT)


def _pump(pipe: Any, stream: str, show: Callable[[str], object] | None) -> None:
    with pipe:
        for text in codecs.iterdecode(iter(pipe.read1, b""), "utf-8", "replace"):
            with contextlib.suppress(OSError, ValueError):
                (show or getattr(sys, stream).write)(text)


def main(descriptor: int) -> None:
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background parent ignores it
    messenger = Messenger(Connection(descriptor))
    try:
        first, call = messenger.receive()
        first()
        function, arguments = pickle.loads(call)
        with own_log():
            outcome = "returned", function(messenger, *arguments)
    except KeyboardInterrupt:
        outcome = "raised", Refusal("The job was cancelled, and nothing of it is stored.")
    except Refusal as refusal:
        outcome = "raised", Refusal(str(refusal))
    except Exception as error:
        outcome = "raised", ChildError.of(error)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    messenger.send(*outcome)
