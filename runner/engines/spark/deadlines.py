"""A time limit on work in Spark's own processes, which no sandbox of ours can stop."""

import contextlib
import threading
from collections.abc import Iterator

import pyspark

AGAIN = 0.5  # seconds, since the block may go on to start another job


@contextlib.contextmanager
def cancelling_after(seconds: float) -> Iterator[None]:
    """From then on, the block's Spark jobs raise. It must be all that uses this Spark."""
    ended = threading.Event()

    def cancel() -> None:
        wait = seconds
        while not ended.wait(wait):
            if context := pyspark.SparkContext._active_spark_context:
                context.cancelAllJobs()
            wait = AGAIN

    watch = threading.Thread(target=cancel, daemon=True)
    watch.start()
    try:
        yield
    finally:
        ended.set()
        watch.join()
