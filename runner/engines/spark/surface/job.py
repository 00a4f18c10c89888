"""The surface's job on Spark: records cross between our plan and Spark's own RDDs here."""

import json
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession

from .....analyzer.steps import Call, Given, Step
from ....driver import Driver
from ....store.record import ActionKind, ActionRecord
from ....surface.calls import where_named
from ....surface.job import ServedJob
from ....surface.rdd.recipe import Recipe
from ....surface.settings import HADOOP, Setting, Use
from ....urls import split_paths
from ..engine import SparkEngine
from ..jvm import JavaRDD

_OURS = __name__.partition(".")[0]
# Where Hadoop's settings come from, if they say nothing that our own readers do not know:
# the defaults, Spark's own additions, and what fsspec's clients of HDFS and S3 also read.
_KNOWN_SOURCES = re.compile(r".*-default\.xml|.*hdfs-site\.xml|Set by Spark (to default|on) .*")


class _JavaError(Py4JJavaError):  # type: ignore[misc]
    """A Py4JJavaError for scripts to catch, with no Java exception behind it."""

    __init__ = Exception.__init__
    __str__ = Exception.__str__
    errmsg = java_exception = property(str)


class SparkJob(ServedJob):
    refuses_settings = False  # callers ask `leaves_to_spark`
    java_error, path_errors = _JavaError, (_JavaError,)

    def __init__(
        self, driver: Driver, engine: SparkEngine, make_rdd: Callable[[Recipe, Any], Any]
    ) -> None:
        super().__init__(driver, make_rdd)
        self.engine = engine
        self.starting = 0.0  # seconds that Spark took to start
        self.asked: dict[str, str] = {}  # the settings that the script gave its context
        self.additions: list[tuple[Any, ...]] = []  # the script's calls of `addFile` and the like
        self.exports: list[ActionRecord] = []

    def adopt(self, rdd: JavaRDD, serializer: Any, call: Call) -> Step:
        """Adds a source step for one of Spark's own RDDs, beyond which no record is traced."""
        with self._lock:
            given, count = Given(call.method), rdd.getNumPartitions()
            step = self.driver.plan.add(given, (), call, partitions=count)
        self.engine.adopt(step.id, rdd, serializer)
        return step

    def export(
        self, step: Step, serializer: Any, call: Call, kind: ActionKind = "internal"
    ) -> JavaRDD:
        """Returns the step's records for Spark's own operators. Its tasks run whenever those do."""
        with self._lock:
            stage, action = self.driver.begin(step, call, kind)
            if self.driver.reuser:
                stage = self.driver.reuser.prepare(stage, self.driver)
        self.exports.append(action)
        return self.engine.export(stage, self.driver, serializer)

    def call_into_pyspark(self) -> Call:
        """Returns the script's call, such as `toDF` or `df.rdd`, that PySpark is now serving."""
        method = "rdd"
        for frame in _callers():
            if (package := _package(frame)) not in (_OURS, "pyspark", "functools"):
                break
            if package != "functools" and not frame.f_code.co_name.startswith(("_", "wrapper")):
                method = frame.f_code.co_name if package == "pyspark" else method
        place = frame.f_code.co_filename, *where_named(frame, method)
        return Call(self.driver.fresh_id(), method, *place)

    def hadoop_setting(self, name: str) -> str | None:
        value: str | None = self.engine.jvm.context._jsc.hadoopConfiguration().get(name)
        return value

    def settings(self) -> list[Setting]:
        """Returns the settings of the context, Hadoop and the session, except `fs.defaultFS`."""
        context = self.engine.jvm.context
        java, hadoop = context._jvm, context._jsc.hadoopConfiguration()
        written = java.java.io.StringWriter()
        java.org.apache.hadoop.conf.Configuration.dumpConfiguration(hadoop, written)
        found = [
            (HADOOP + each["key"], each["value"])
            for each in json.loads(written.toString())["properties"]
            if not _KNOWN_SOURCES.fullmatch(each["resource"])
        ]
        found += context.getConf().getAll()
        if session := SparkSession._instantiatedSession:
            names = session._jsparkSession.conf().getAll().keys().mkString("\n")
            found += [(name, "") for name in names.splitlines()]
        return [setting for setting in found if not setting[0].endswith("fs.defaultFS")]

    def leaves_to_spark(self, use: Use, *paths: str) -> bool:
        """Whether a setting makes Spark the one to read or write these paths."""
        name = self.unheeded(use, [self.qualified(each) for each in paths])
        if name and use != Use.WRITE:
            self.note(f"Spark read an input, to heed {name}, so its records have no file and line.")
        return bool(name)

    def qualified(self, paths: str) -> str:
        """Gives paths without a scheme that of the cluster's default file system, such as HDFS."""
        if not isinstance(paths, str) or f"{self.hadoop_setting('fs.defaultFS')}"[:5] == "file:":
            return paths
        context = self.engine.jvm.context
        hadoop = context._jvm.org.apache.hadoop.fs
        system = hadoop.FileSystem.get(context._jsc.hadoopConfiguration())
        return ",".join(
            path if re.match(r"\w+:", path) else system.makeQualified(hadoop.Path(path)).toString()
            for path in split_paths(paths)
        )

    def _kind(self, kind: ActionKind) -> ActionKind:
        """Returns "internal" for PySpark's own actions, as when `toDF` infers a schema."""
        return "internal" if asked_by_pyspark() else kind

    def close(self) -> None:
        record = self.driver.record
        for action in self.exports:
            done, step = record.stages[action.stage].seconds, record.steps[action.step]
            action.sizes = {partition: step.counts.get(partition, 0) for partition in sorted(done)}
            action.finished = len(done) == step.partitions
            if action.kind == "internal" and not action.finished:
                # A `show` read only part of it, and a replay of the frame will read the rest.
                action.sizes = {}
                for stage in record.stages_upto(action.stage):
                    stage.deferred |= len(stage.seconds) < record.steps[stage.root].partitions
        super().close()


def asked_by_pyspark() -> bool:
    """Whether the nearest caller that is not ours is PySpark itself, and not the script."""
    return next((name for name in map(_package, _callers()) if name != _OURS), None) == "pyspark"


def is_making_a_frame() -> bool:
    """Whether PySpark is handing local data to `createDataFrame`, which is a source of its own."""
    return any(frame.f_code.co_name == "_createFromLocal" for frame in _callers())


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _callers() -> Iterator[FrameType]:
    return (frame for frame, _ in traceback.walk_stack(sys._getframe(1)))
