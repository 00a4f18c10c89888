"""The classic Spark of a stored run, which is ours alone."""

import contextlib
from collections.abc import Iterator

import pyspark
from pyspark.sql import SparkSession

from ....analyzer.errors import Refusal
from ...engines.spark.deadlines import cancellers
from ...engines.spark.resuming import spark_of
from ...patches import Patches
from ...stored import StoredRun
from ..freezing import SESSION
from ..kept import live
from ..terms import Recording
from .lookups import remember_lookups
from .state import in_zones, quietly_in, session_on

_open: list[StoredRun] = []


@contextlib.contextmanager
def restarted(run: StoredRun, recording: Recording) -> Iterator[SparkSession]:
    """Yields a session on the run's Spark, in its time zones. Spark starts if it has ended."""
    for other in _open.copy():  # a process has one Spark at a time
        other.held.close()
    if pyspark.SparkContext._active_spark_context:
        raise Refusal(
            "DataFrames are replayed on a Spark of their own, and this process has one running. "
            "Stop it first, or use the `bigdebug` command."
        )
    with spark_of(run.folder) as context, Patches() as patches:
        assert recording.zones
        patches.enter_context(in_zones(context, recording.zones))
        patches.replace(SparkSession, _instantiatedSession=None, _activeSession=None)
        remember_lookups(patches)
        patches.add(_open, run)
        patches.add(cancellers, context.cancelAllJobs)
        patches.enter_context(quietly_in(context, run.record.directory))
        yield session_on(context, live.get((run.record.id, SESSION)))
