"""Records a run on classic Spark, where frames are made of RDDs and RDDs of frames."""

import dataclasses
from typing import Any

from pyspark.sql import DataFrame

from ..engines.spark.surface.job import SparkJob
from ..patches import Patches
from ..store.record import ActionRecord
from .classes import class_named
from .recorder import is_recording
from .run_recorder import RunRecorder


class MixedRecorder(RunRecorder):
    job: SparkJob

    def hook_rdd(self, patches: Patches) -> None:
        frames = class_named("DataFrame", of_connect=False)
        real = vars(frames)["rdd"]

        def rdd(frame: Any) -> Any:
            is_new = not vars(frame).get("rdd") and not vars(frame).get("_lazy_rdd")
            made = real.__get__(frame, type(frame))
            if is_new and is_recording() and hasattr(made, "_recipe"):
                with self._lock:
                    self.recording.handed[made._recipe.step().id] = self._prepared(frame)
            return made

        patches.replace(frames, rdd=property(rdd, doc=real.__doc__))

    def from_rdd(self, rdd: Any, frame: DataFrame) -> None:
        """The frame keeps the positions of the RDD's records."""
        term = self.note("frame", "", self.job.call.method, None, frame)
        self.recording.terms[term.id] = dataclasses.replace(term, call=self.job.call)
        origin = self.recording.origins[term.id]
        if hasattr(rdd, "_recipe") and self.job.exports:
            actions = self.job.driver.record.actions
            origin.rdd = rdd._recipe.step().id
            origin.export = next(i for i, a in enumerate(actions) if a is self.job.exports[-1])

    def _note_failure(self, action: ActionRecord, error: BaseException) -> None:
        if not self.job.engine.salvage(error):  # an RDD's crash has its own record
            super()._note_failure(action, error)
