"""Reaches the Spark of a stored run again, for the work on that run."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyspark
from py4j.protocol import Py4JError

from ...patches import Patches
from ...store.folder import RunFolder
from . import lending, lifetime
from .engine import SparkEngine
from .shipping import Shipper

_WITH_HIVE = "spark.sql.catalogImplementation", "hive"

last_engine: dict[str, SparkEngine] = {}  # the engine of the last run, by its id


@dataclass
class Cluster:
    """How to reach the Spark of a run again."""

    master: str
    settings: list[tuple[str, str]]
    python: str
    additions: list[tuple[Any, ...]]
    asked: dict[str, str] | None = None  # those of the settings that the script gave


@contextlib.contextmanager
def spark_of(folder: RunFolder) -> Iterator[pyspark.SparkContext]:
    """Makes the run's Spark the active context, for Spark's own operators. Do not stop it."""
    context = resume(folder).jvm.context
    with Patches() as patches:
        patches.replace(pyspark.SparkContext, _active_spark_context=context)
        yield context


@contextlib.contextmanager
def lending_spark(folder: RunFolder) -> Iterator[lending.Loan | None]:
    """Offers the run's Spark, if it is running, for an edited script to run on.

    A context cannot be rid of an added file, and a JVM opens one Hive metastore.
    """
    engine = _running(folder)
    cluster: Cluster | None = folder.load_private("spark") if engine else None
    is_shareable = cluster and not cluster.additions and _WITH_HIVE not in cluster.settings
    if engine and cluster and cluster.asked and is_shareable and lifetime.may_run_edits():
        with lending.lent(engine.jvm.context, cluster.asked) as loan:
            yield loan
    else:
        yield None


def _running(folder: RunFolder) -> SparkEngine | None:
    engine = last_engine.get(folder.id)
    is_held = engine and hasattr(engine, "jvm") and engine.jvm.context in lifetime.held
    return engine if is_held else None


def resume(folder: RunFolder) -> SparkEngine:
    """Returns the run's engine, with its shuffles, if its Spark still runs, or else a new one."""
    if engine := _running(folder):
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
    with lifetime.jvm_options():
        lifetime.start(context, cluster.master, conf=pyspark.SparkConf().setAll(cluster.settings))
    context.pythonExec = cluster.python
    for method, *arguments in cluster.additions:
        with contextlib.suppress(Py4JError):  # a function that needs the file will say so
            getattr(context, method)(*arguments)
    alias: pyspark.SparkContext = lifetime.hold(context)
    return alias
