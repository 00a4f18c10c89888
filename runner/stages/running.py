"""What accumulators and broadcast values need of the task whose function is using them."""

import contextlib
import dataclasses
import io
import logging
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from ...analyzer.closures import Adapter
from ..effects.guarding import guarded
from ..process.confinement import for_replay


@dataclass
class Running:
    stage: int
    partition: int
    shared: Callable[[int], bytes]
    updates: dict[int, Any] = field(default_factory=dict)  # by accumulator, sent when it ends
    adapt: Adapter | None = None  # of a replay, for the functions within broadcast values
    adapted: dict[int, Any] = field(default_factory=dict)  # those values


running: ContextVar[Running | None] = ContextVar("running", default=None)


@contextlib.contextmanager
def working(task: Running | None) -> Iterator[None]:
    outer = running.get()
    running.set(task)
    try:
        yield
    finally:
        running.set(outer)


class _Discard(io.TextIOBase):
    def write(self, text: str) -> int:
        return len(text)


@contextlib.contextmanager
def _without_logs() -> Iterator[None]:
    """Disables logging, since a handler that the job has opened would write unseen by the guard."""
    earlier = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(earlier)


@contextlib.contextmanager
def dry_run() -> Iterator[None]:
    """Drops what users' functions print, log, write or accumulate when they are run again.

    Raises `Blocked` at any other effect.
    """
    task = running.get()
    with (
        guarded(for_replay()),
        _without_logs(),
        working(task and dataclasses.replace(task, updates={})),
        contextlib.redirect_stdout(_Discard()),
        contextlib.redirect_stderr(_Discard()),
    ):
        yield
