"""Runs a script on the real PySpark, with its RDDs planned by us and its DataFrames recorded."""

import contextlib
from collections.abc import Iterator

from ..analyzer.errors import Refusal
from ..analyzer.sources import only_used, settings
from .dataframe.hooks import recording
from .driver import Driver, JobCrashed
from .engines.spark.engine import SparkEngine
from .engines.spark.resuming import Cluster, last_engine
from .engines.spark.shipping import Shipper
from .engines.spark.surface.job import SparkJob
from .engines.spark.surface.serve import serve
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
        with (
            serve(driver, self._master, self._linger, self._is_store_local) as self._job,
            recording(self._job, self._store) as self._frames,
        ):
            yield self._job
        last_engine[self._folder.id] = self.engine

    def ended(self, ending: Ending) -> None:
        ending.seconds -= self._job.starting
        # One of our tasks may have failed under an operator of Spark's own, such as `toDF`'s.
        cause = self.engine.salvage(ending.error) if ending.error else None
        if isinstance(cause, Refusal):
            raise cause
        if isinstance(cause, TaskReport):
            ending.error = JobCrashed(cause.crashes[-1])
        elif ending.error and (crash := self._frames.crash_of(ending.error)):
            ending.error = JobCrashed(crash)
        record, skips = self._job.driver.record, self._job.driver.settings.on_crash != "stop"
        operators = (record.steps[crash.step].operator for crash in record.crashes)
        if ending.status and skips and "Relation" in operators:
            self._job.note(
                "The job stopped: a row that crashes a DataFrame cannot be skipped or corrected."
            )
        self._frames.ended_with(ending.error)
        self._keep_sources(ending.configs)
        recording = self._frames.recording
        for source in recording.hand_offs.keys() & recording.steps.keys():
            last = recording.steps[recording.hand_offs[source].terms[-1]]
            for step in record.steps[recording.steps[source] :][:1]:  # for reports to draw
                step.parents = [last]
        if self._frames.recording.steps:
            self._folder.save_private("frames", self._frames.recording)
        if hasattr(self.engine, "jvm"):
            context = self.engine.jvm.context
            given = [each for each in context._conf.getAll() if not each[0].startswith(_PASSING)]
            cluster = Cluster(context.master, given, context.pythonExec, self._job.additions)
            self._folder.save_private("spark", cluster)

    def _keep_sources(self, configs: dict[str, str]) -> None:
        """Adds the code of the earlier jobs, and the settings that the job or they compute with."""
        sources, frames = self._surroundings.sources, self._frames
        earlier = frames.splicer.adopter.sources if frames.splicer else {}
        self._surroundings.path += frames.splicer.adopter.path if frames.splicer else []
        sources |= {path: text for path, text in earlier.items() if path not in sources}
        for path, text in configs.items():
            theirs = {each.value for each in settings(earlier.get(path, ""))}
            used = {e.value for e in settings(text) if e.value in frames.constants} | theirs
            if (kept := only_used(text, used)).strip():
                sources[path] = kept
