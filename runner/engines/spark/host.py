"""Spark for the length of a script, and again for the work on its stored run."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyspark
from py4j.protocol import Py4JError

from ....analyzer.errors import Refusal
from ...dataframe.hooks import recording
from ...driver import Driver, JobCrashed
from ...script import Ending, Surroundings
from ...stages.stage import TaskReport
from ...store.folder import RunFolder
from . import lifetime
from .engine import SparkEngine
from .patches import Patches
from .shipping import Shipper
from .surface.job import SparkJob
from .surface.serve import serve

# Spark sets these for each application itself.
_PASSING = ("spark.app.i", "spark.app.s", "spark.driver.port", "spark.executor.id")

_last: dict[str, SparkEngine] = {}  # the engine of the last run, by its id


@dataclass
class Cluster:
    """How to reach the Spark of a run again."""

    master: str
    settings: list[tuple[str, str]]
    python: str
    additions: list[tuple[Any, ...]]


class SparkHost:
    def __init__(
        self,
        folder: RunFolder,
        surroundings: Surroundings,
        master: str | None,
        linger: bool,
        check: Callable[[str], None],
    ) -> None:
        self.engine = SparkEngine(folder.private, Shipper(surroundings))
        self._folder, self._master, self._linger, self._check = folder, master, linger, check

    @contextlib.contextmanager
    def serve(self, driver: Driver) -> Iterator[SparkJob]:
        _last.clear()
        with (
            serve(driver, self._master, self._linger, self._check) as self._job,
            recording(self._job) as self._frames,
        ):
            yield self._job
        _last[self._folder.id] = self.engine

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
        if self._frames.recording.steps:
            self._folder.save_private("frames", self._frames.recording)
        if hasattr(self.engine, "jvm"):
            context = self.engine.jvm.context
            settings = [each for each in context._conf.getAll() if not each[0].startswith(_PASSING)]
            cluster = Cluster(context.master, settings, context.pythonExec, self._job.additions)
            self._folder.save_private("spark", cluster)


@contextlib.contextmanager
def spark_of(folder: RunFolder) -> Iterator[pyspark.SparkContext]:
    """The run's Spark as the active context, for Spark's own operators. Do not stop it."""
    context = resume(folder).jvm.context
    with Patches() as patches:
        patches.replace(pyspark.SparkContext, _active_spark_context=context)
        yield context


def resume(folder: RunFolder) -> SparkEngine:
    """The run's own engine if its Spark still runs, with its shuffles. Otherwise a new one."""
    engine = _last.get(folder.id)
    if engine and hasattr(engine, "jvm") and engine.jvm.context in lifetime.held:
        engine.resume()
        return engine
    shipper = Shipper(folder.load_private("surroundings"))
    engine = _last[folder.id] = SparkEngine(folder.private, shipper)
    engine.attach(_restarted(folder))
    return engine


def _restarted(folder: RunFolder) -> pyspark.SparkContext:
    """A new Spark with the run's configuration, which lasts until another starts."""
    cluster: Cluster = folder.load_private("spark")
    context = object.__new__(pyspark.SparkContext)
    with lifetime.quiet_log():
        lifetime.start(context, cluster.master, conf=pyspark.SparkConf().setAll(cluster.settings))
    context.pythonExec = cluster.python
    for method, *arguments in cluster.additions:
        with contextlib.suppress(Py4JError):  # a function that needs the file will say so
            getattr(context, method)(*arguments)
    alias: pyspark.SparkContext = lifetime.hold(context)
    return alias
