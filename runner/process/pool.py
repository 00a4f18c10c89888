"""A pool of workers that are forked from a zygote, a clean process that has done their imports.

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

from ...analyzer.errors import Refusal
from . import spawning
from .restart import HASH_SEED

POOLS = ("OMP", "OPENBLAS", "MKL", "NUMEXPR", "NUMBA")
FIXED_ENVIRONMENT = {
    **HASH_SEED,
    "VECLIB_MAXIMUM_THREADS": "1",
    **{f"{pool}_NUM_THREADS": "1" for pool in POOLS},
}
# glibc would otherwise give each batch's memory back to the system, and fault it in again.
ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": str(64 << 20), "MALLOC_MMAP_THRESHOLD_": str(16 << 20)}


class WorkerPool:
    """Workers that run `module`. The zygote calls its `prepare`, and each worker its `main`."""

    def __init__(self, module: str) -> None:
        self._lock = threading.Lock()
        self._used = False
        self._socket, theirs = socket.socketpair()
        with theirs:
            for end in (self._socket, theirs):
                end.setblocking(True)  # whatever default timeout the script has set
            self._process = spawning.spawn(
                f"{__package__}.zygote:main",
                theirs.fileno(),
                path=sys.path,
                environment=ALLOCATOR | os.environ | FIXED_ENVIRONMENT,
                stdout=subprocess.DEVNULL,
                arguments=[module],
            )
        self.owner = os.getpid()

    @property
    def alive(self) -> bool:
        return self.owner == os.getpid() and self._process.poll() is None

    def fork(self, setup: object, scratch: str, connection: int) -> int:
        """Returns the id of a new worker, which talks over `connection` and prints to our stderr.

        The folder `scratch` is removed when this process ends, even if it is killed.
        """
        self._used = True
        try:
            pid: int = self._ask("fork", [setup, scratch], [connection, 2])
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


_pools: dict[str, WorkerPool] = {}
_starting = threading.Lock()


def pool_for(module: str) -> WorkerPool:
    """Returns this process's pool of workers that run the module, and starts one if none runs."""
    with _starting:
        if module not in _pools or not _pools[module].alive:
            _pools[module] = WorkerPool(module)
            atexit.register(_pools[module].close)
        return _pools[module]


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
