"""A time limit that Ctrl-C can also bring forward."""

import contextlib
import math
import os
import time
from collections.abc import Iterator

MOST_STRETCHED = 4  # times, on a busy machine


class Spent(Exception):
    """The budget has run out."""


class Budget:
    def __init__(self, seconds: float = math.inf) -> None:
        self._started, self._seconds = time.monotonic(), seconds
        self._ran_out = False
        self.interrupted = False
        self.cut_short = False  # some attempt was left early

    @property
    def spent(self) -> bool:
        """Whether the time is up. Waiting for a core does not count, so load changes no answer."""
        if not self._ran_out and time.monotonic() >= self._started + self._seconds:
            self._ran_out = self.left <= 0
        return self.interrupted or self._ran_out

    @property
    def left(self) -> float:
        return self._started + self._seconds * _crowding() - time.monotonic()

    @property
    def reason(self) -> str:
        return "it was interrupted" if self.interrupted else "its time ran out (see --budget)"

    def extend(self, seconds: float) -> None:
        """Leaves at least that much."""
        if self.left < seconds:
            self._started, self._seconds, self._ran_out = time.monotonic(), seconds, False

    def check(self) -> None:
        if self.spent:
            raise Spent

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        """Leaves the block early, keeping what it has done, on `Spent` or Ctrl-C."""
        try:
            yield
        except Spent:
            self.cut_short = True
        except KeyboardInterrupt:
            self.interrupted = self.cut_short = True


def _crowding() -> float:
    """Returns how many processes want each core."""
    load = os.getloadavg()[0] if hasattr(os, "getloadavg") else 0
    return min(max(load / (os.cpu_count() or 1), 1), MOST_STRETCHED)
