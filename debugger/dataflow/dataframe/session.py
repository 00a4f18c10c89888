"""The Spark that replays a run's frames. It starts when first needed, and closes with the run."""

import weakref
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ....runner.dataframe.terms import Conditions
from ....runner.engines.spark.requirements import require_arrow
from ....runner.stored import StoredRun
from ..recorded import recording_of

if TYPE_CHECKING:  # these import PySpark
    from pyspark.sql import SparkSession

    from ....runner.dataframe.run import FrameRun
    from ....runner.dataframe.tracer import FrameTracer


@dataclass
class _SparkState:
    session: "SparkSession"
    frames: dict[Conditions, "FrameRun"] = field(default_factory=dict)
    tracers: dict[Conditions, "FrameTracer"] = field(default_factory=dict)


_started: weakref.WeakKeyDictionary[StoredRun, _SparkState] = weakref.WeakKeyDictionary()


def has_spark(run: StoredRun) -> bool:
    return run in _started


def frames_of(run: StoredRun, conditions: Conditions) -> "FrameRun":
    from ....runner.dataframe.dates import collecting_any_date
    from ....runner.dataframe.reaching import on_spark
    from ....runner.dataframe.run import FrameRun

    recording = recording_of(run)
    if run not in _started:
        require_arrow()
        _started[run] = _SparkState(run.held.enter_context(on_spark(run, recording)))
        run.held.enter_context(collecting_any_date())
        run.held.callback(_started.pop, run)
    spark = _started[run]
    if conditions not in spark.frames:
        spark.frames[conditions] = FrameRun(run, recording, spark.session, conditions)
        run.held.callback(spark.frames[conditions].close)
    return spark.frames[conditions]


def forget_frames(run: StoredRun) -> None:
    """Call it once the recording has changed."""
    if run in _started:
        _started[run].frames.clear()
        _started[run].tracers.clear()


def tracer_of(frames: "FrameRun") -> "FrameTracer":
    """Dataflows share a tracer, so that they give a step's rows the same names."""
    from ....runner.dataframe.tracer import FrameTracer

    tracers = _started[frames.stored].tracers
    if frames.conditions not in tracers:
        tracers[frames.conditions] = FrameTracer(frames)
    return tracers[frames.conditions]
