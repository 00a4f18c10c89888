"""Reaches the Spark on which a run's frames are replayed."""

import contextlib
from collections.abc import Iterator
from typing import Any

import pyspark
from pyspark.sql import SparkSession

from ..patches import Patches
from ..stored import StoredRun
from .classes import is_connect
from .kept import live
from .terms import Recording

_lent: dict[str, SparkSession] = {}  # by run


@contextlib.contextmanager
def lending(session: SparkSession, run: str, recording: Recording) -> Iterator[None]:
    """Has that run's frames replayed beside a session that the user goes on working in."""
    if is_connect(session):
        from .connect.borrowing import borrowed
    else:
        from .catalyst.borrowing import borrowed
    _lent[run] = session
    try:
        with borrowed(session, recording), _unlogged():
            yield
    finally:
        del _lent[run]
        for key in [each for each in live if each[0] == run]:
            del live[key]


@contextlib.contextmanager
def on_spark(run: StoredRun, recording: Recording) -> Iterator[SparkSession]:
    """Yields a session to start ours beside."""
    if run.record.id in _lent:
        yield _lent[run.record.id]
        return
    if recording.is_remote:
        from .connect.restarting import restarted
    else:
        from .catalyst.restarting import restarted
    with restarted(run, recording) as session, _unlogged():
        yield session


@contextlib.contextmanager
def _unlogged() -> Iterator[None]:
    """PySpark would log the failures that replays seek."""
    errors: Any = pyspark.errors
    with Patches() as patches:
        patches.replace(errors.utils, _enable_debugging_cache=False)
        patches.replace(errors.PySparkException, _log_exception=lambda _: None)
        yield
