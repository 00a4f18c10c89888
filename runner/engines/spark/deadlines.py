"""A time limit on work in Spark's own processes, which no sandbox of ours can stop."""

import contextlib
import threading
from collections.abc import Callable, Iterator

AGAIN = 0.5  # seconds, since the block may go on to start another job

# Each cancels the Spark jobs of a run that is being replayed, and no others.
cancellers: list[Callable[[], object]] = []


def cancel_replays() -> None:
    for cancel in cancellers.copy():
        cancel()


@contextlib.contextmanager
def cancelling_after(seconds: float) -> Iterator[None]:
    """From then on, the block's Spark jobs raise."""
    ended = threading.Event()

    def cancel() -> None:
        wait = seconds
        while not ended.wait(wait):
            cancel_replays()
            wait = AGAIN

    watch = threading.Thread(target=cancel, daemon=True)
    watch.start()
    try:
        yield
    finally:
        ended.set()
        watch.join()
