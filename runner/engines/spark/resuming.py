"""Reaches the Spark of a stored run again, for the work on that run."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyspark
from py4j.protocol import Py4JError

from ...patches import Patches
from ...store.folder import RunFolder
from . import lifetime
from .engine import SparkEngine
from .shipping import Shipper

last_engine: dict[str, SparkEngine] = {}  # the engine of the last run, by its id


@dataclass
class Cluster:
    """How to reach the Spark of a run again."""

    master: str
    settings: list[tuple[str, str]]
    python: str
    additions: list[tuple[Any, ...]]


@contextlib.contextmanager
def spark_of(folder: RunFolder) -> Iterator[pyspark.SparkContext]:
    """Makes the run's Spark the active context, for Spark's own operators. Do not stop it."""
    context = resume(folder).jvm.context
    with Patches() as patches:
        patches.replace(pyspark.SparkContext, _active_spark_context=context)
        yield context


def resume(folder: RunFolder) -> SparkEngine:
    """Returns the run's engine, with its shuffles, if its Spark still runs, or else a new one."""
    engine = last_engine.get(folder.id)
    if engine and hasattr(engine, "jvm") and engine.jvm.context in lifetime.held:
        engine.resume()
        return engine
    shipper = Shipper(folder.load_private("surroundings"))
    engine = last_engine[folder.id] = SparkEngine(folder.private, shipper)
    engine.attach(_restarted(folder))
    return engine


def _restarted(folder: RunFolder) -> pyspark.SparkContext:
    """Starts a new Spark with the run's configuration, which lasts until another starts."""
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
