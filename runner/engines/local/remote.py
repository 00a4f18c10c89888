"""A worker as the supervisor sees it."""

import pickle
import socket
import struct
from collections import deque
from dataclasses import dataclass
from typing import Any

from multiprocess.connection import Pipe

from ....analyzer.errors import Refusal
from ...process.spawning import cpu_seconds
from . import warm_up
from .messages import PROGRAMS, Assignment, Forget, Program, Setup, TaskRequest
from .schedule import Work


@dataclass
class Attempt:
    work: Work
    target: str
    age: float = 0.0  # seconds, counted in the supervisor's ticks, which stop when it is suspended
    silence: float = 0.0  # since its last heartbeat
    stillness: float = 0.0  # since one that said it was working
    waiting: bool = False  # for the user
    backed_up: bool = False
    cpu: float | None = None  # seconds that the worker had used when it fell silent


class WorkerHandle:
    def __init__(self, setup: Setup, timeout: float) -> None:
        self.policy = setup.policy
        try:
            self._fork(setup)
        except Refusal:  # the zygote was killed a moment ago, and the next is a new one
            self.connection.close()
            self._fork(setup)
        _limit_waits(self.connection, timeout)
        self.attempt: Attempt | None = None
        self.preferred: deque[Work] = deque()  # ready tasks whose input it holds in memory
        self._programs: dict[int, tuple[int, Program]] = {}  # by identity, with their slots
        self._path: list[str] = []

    def _fork(self, setup: Setup) -> None:
        self.pool = warm_up()
        self.connection, theirs = Pipe()
        with theirs:
            self.pid = self.pool.fork(setup, setup.scratch, theirs.fileno())

    def order(self, program: Program, argument: Assignment | bytes, path: list[str]) -> None:
        known = self._programs.pop(id(program), None)
        if known:
            slot = known[0]
        elif (slot := len(self._programs)) == PROGRAMS:
            slot, _ = self._programs.pop(next(iter(self._programs)))  # the least recently used
        self._programs[id(program)] = slot, program
        changed, self._path = path != self._path, path
        self.send(
            TaskRequest(slot, None if known else program, argument, path if changed else None)
        )

    def send(self, message: TaskRequest | Forget) -> None:
        self.connection.send_bytes(pickle.dumps(message))

    def is_hung(self, limit: float) -> bool:
        """Whether the worker is silent and idle. A long call into C is silent too, but uses CPU."""
        attempt = self.attempt
        if attempt is None or attempt.silence < limit / 2:
            return False
        if (cpu := cpu_seconds(self.pid)) != attempt.cpu:
            attempt.cpu, attempt.silence = cpu, limit / 2
        return attempt.silence >= limit


def _limit_waits(connection: Any, seconds: float) -> None:
    """Sets timeouts, so that a worker stopped in mid-message cannot stop the supervisor."""
    limit = struct.pack("ll", int(seconds), int(seconds % 1 * 1e6))
    wrapper = socket.socket(fileno=connection.fileno())
    wrapper.setblocking(True)
    for option in (socket.SO_SNDTIMEO, socket.SO_RCVTIMEO):
        wrapper.setsockopt(socket.SOL_SOCKET, option, limit)
    wrapper.detach()
