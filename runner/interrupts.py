"""Ctrl-C during replays in the user's own process, where it must cancel our Spark jobs alone."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator
from typing import Any

from .engines.spark.deadlines import cancel_replays

_state = threading.local()  # `depth` of `uninterrupted` calls, and whether Ctrl-C `is_pending`


@contextlib.contextmanager
def cancelling_on_interrupt() -> Iterator[None]:
    """Stands in for PySpark's handler, which cancels the user's other jobs too."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGINT, _interrupt)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)


def uninterrupted(function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
    """Makes a call that cancelling Spark's jobs will end. Ctrl-C is raised after it."""
    _state.depth = getattr(_state, "depth", 0) + 1
    try:
        return function(*arguments, **keywords)
    finally:
        _state.depth -= 1
        if not _state.depth and vars(_state).pop("is_pending", False):
            raise KeyboardInterrupt


def _interrupt(*_: object) -> None:
    canceller = threading.Thread(target=cancel_replays)  # this thread's connection may be in use
    canceller.start()
    canceller.join()
    if not getattr(_state, "depth", 0):
        raise KeyboardInterrupt
    _state.is_pending = True
