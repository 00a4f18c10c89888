"""Runs a script on the real PySpark, with its RDDs planned by us and its DataFrames recorded."""

import contextlib
import importlib
from collections.abc import Callable, Iterator
from typing import Any

from ..analyzer.errors import Refusal
from .dataframe.hooks import hook_functions, hook_methods
from .dataframe.kept import live
from .dataframe.mixed import MixedRecorder
from .dataframe.watching import FrameWatcher
from .driver import Driver, JobCrashed
from .engines.spark.engine import SparkEngine
from .engines.spark.resuming import Cluster, last_engine
from .engines.spark.shipping import Shipper
from .engines.spark.surface.job import SparkJob
from .engines.spark.surface.serve import serve
from .frames_host import end_recording
from .patches import Patches
from .script import Ending, Surroundings
from .stages.stage import TaskReport
from .store.folder import RunFolder
from .store.store import Store

# Spark sets these for each application itself.
_PASSING = ("spark.app.i", "spark.app.s", "spark.driver.port", "spark.executor.id")


class SparkHost:
    def __init__(
        self,
        folder: RunFolder,
        surroundings: Surroundings,
        master: str | None,
        linger: bool,
        is_store_local: bool,
        store: Store | None,
    ) -> None:
        """Sources are traced to the writes of this run, and of those in the `store`, if given."""
        self._surroundings, self._store = surroundings, store
        self.engine = SparkEngine(folder.private, Shipper(surroundings))
        self._folder, self._master, self._linger = folder, master, linger
        self._is_store_local = is_store_local

    @contextlib.contextmanager
    def serve(self, driver: Driver) -> Iterator[SparkJob]:
        last_engine.clear()
        live.clear()
        with (
            serve(driver, self._master, self._linger, self._is_store_local) as self._job,
            Patches() as patches,
        ):
            self._frames = MixedRecorder(self._job, self._store)
            hook_functions(self._frames, patches)
            hook_methods(self._frames, patches, of_connect=False)
            self._frames.hook_rdd(patches)
            patches.wrap(importlib.import_module("pyspark.sql.udf"), "_wrap_function", self._ship)
            if self._frames.is_watched:
                FrameWatcher(self._frames).hook(patches)
            yield self._job
        last_engine[self._folder.id] = self.engine

    def _ship(self, real: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Any:
        """A udf takes with it the modules that have been shipped by the time of its first call."""
        self.engine.shipper.update()
        return real(*arguments, **keywords)

    def ended(self, ending: Ending) -> None:
        ending.seconds -= self._job.starting
        # One of our tasks may have failed under an operator of Spark's own, such as `toDF`'s.
        cause = self.engine.salvage(ending.error) if ending.error else None
        if isinstance(cause, Refusal):
            raise cause
        if isinstance(cause, TaskReport):
            ending.error = JobCrashed(cause.crashes[-1])
        end_recording(self._frames, ending, self._surroundings, self._folder)
        if hasattr(self.engine, "jvm"):
            context = self.engine.jvm.context
            given = [each for each in context._conf.getAll() if not each[0].startswith(_PASSING)]
            job = self._job
            cluster = Cluster(context.master, given, context.pythonExec, job.additions, job.asked)
            self._folder.save_private("spark", cluster)
