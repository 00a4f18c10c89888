"""The driver's hold on the zygote, a clean process that forks the workers of all its engines.

A fork of the driver would inherit its hash seed, its threads and what the script did to its
modules. A spawned worker would run the script again and pay for every import.
"""

import atexit
import os
import pickle
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence
from typing import Any

from ....analyzer.errors import Refusal

POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")
FIXED_ENVIRONMENT = {
    "PYTHONHASHSEED": "0",
    "VECLIB_MAXIMUM_THREADS": "1",
    **{f"{pool}_NUM_THREADS": "1" for pool in POOLS},
}
# glibc would otherwise give each batch's memory back to the system, and fault it in again.
ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(16 << 20)}
BOOT = f"import sys; sys.path += sys.argv[2:]; from {__package__}.zygote import main; main()"


class WorkerPool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._used = False
        self._socket, theirs = socket.socketpair()
        with theirs:
            for end in (self._socket, theirs):
                end.setblocking(True)  # whatever default timeout the script has set
            # Its own session keeps Ctrl-C for the driver, and lets it outlive one that is killed.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", BOOT, str(theirs.fileno()), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=ALLOCATOR | os.environ | FIXED_ENVIRONMENT,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
            )
        self.owner = os.getpid()

    @property
    def alive(self) -> bool:
        return self.owner == os.getpid() and self._process.poll() is None

    def fork(self, setup: object, connection: int) -> int:
        """The id of a new worker that talks over `connection` and prints to our stderr."""
        self._used = True
        try:
            pid: int = self._ask("fork", [setup], [connection, 2])
        except (EOFError, OSError):
            status = self._process.wait()
            raise Refusal(
                f"No worker process could be started (status {status}). Its own message, if any,"
                " is above; check that this machine has memory and processes to spare."
            ) from None
        return pid

    def end(self, pids: Sequence[int], grace: float) -> list[int | None]:
        """Ends those workers and whatever they started, and gives their exit codes."""
        try:
            codes: list[int | None] = self._ask("end", [pids, grace], [])
        except (EOFError, OSError):
            return [None] * len(pids)  # a worker does not outlive the zygote
        return codes

    def close(self) -> None:
        if self.alive:
            if not self._used:
                self._process.kill()  # rather than wait for its imports
            self._socket.shutdown(socket.SHUT_RDWR)
            self._process.wait()
        self._socket.close()

    def _ask(self, verb: str, arguments: list[object], descriptors: list[int]) -> Any:
        with self._lock, self._socket.makefile("rb") as answers:
            socket.send_fds(self._socket, [b"?"], descriptors)
            self._socket.sendall(pickle.dumps((verb, arguments)))
            return pickle.load(answers)


_current: WorkerPool | None = None
_starting = threading.Lock()


def warm_up() -> WorkerPool:
    """Starts the zygote if none runs. Called early, its imports overlap the driver's."""
    global _current
    with _starting:
        if _current is None or not _current.alive:
            _current = WorkerPool()
            atexit.register(_current.close)
        return _current
