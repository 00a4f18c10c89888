"""The embedded engine's SparkContext."""

import getpass
import importlib
import os
import sys
import time
import uuid
from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any, NoReturn, Self

from ...masters import LOCAL, ignoring
from ...process.pool import usable_cores
from ...urls import absolute
from ..active import current_job, driver_only, jobs
from ..lacking import refuse, refuse_attribute
from ..settings import Use, first_unheeded
from .conf import SparkConf
from .defaults import JAVA_OPTIONS, default_settings, java_settings
from .jvm import JavaName
from .sources import Sources
from .status import StatusTracker

VERSION = "4.3.0"  # of the PySpark whose behaviour we follow
_EXECUTOR_ENV = "spark.executorEnv."


class _Active:
    def __get__(self, *_: object) -> Any:
        return jobs[-1].context if jobs else None


class SparkContext(Sources):
    version = VERSION
    pythonExec = sys.executable
    pythonVer = f"{sys.version_info.major}.{sys.version_info.minor}"
    uiWebUrl = None
    _active_spark_context = _Active()
    _jvm = JavaName("_jvm")
    _jsc = JavaName("_jsc")
    _gateway = SimpleNamespace(jvm=_jvm)

    def __init__(
        self,
        master: str | None = None,
        appName: str | None = None,
        sparkHome: str | None = None,
        pyFiles: Iterable[str] | None = None,
        environment: dict[str, Any] | None = None,
        batchSize: int = 0,
        serializer: Any = None,
        conf: SparkConf | None = None,
        gateway: Any = None,
        jsc: Any = None,
        profiler_cls: Any = None,
        udf_profiler_cls: Any = None,
        memory_profiler_cls: Any = None,
    ) -> None:
        job = current_job()
        if job.context:
            raise ValueError(
                f"Cannot run multiple SparkContexts at once; existing SparkContext(app="
                f"{job.context.appName}, master={job.context.master}). Stop it first."
            )
        given = {"spark.master": master, "spark.app.name": appName, "spark.home": sparkHome}
        self._conf = SparkConf().setAll(
            [
                ("spark.master", "local[*]"),
                ("spark.app.name", os.path.basename(job.driver.record.script)),
                *default_settings().items(),
                *(each for each in job.system_properties.items() if each[0].startswith("spark.")),
                *(conf.getAll() if conf else ()),
                *((key, value) for key, value in given.items() if value),
            ]
        )
        for name, value in java_settings(self._conf.get(JAVA_OPTIONS) or ""):
            self._conf.setIfMissing(name, value)
        if unheeded := first_unheeded(self._conf.getAll(), Use.RUN):
            refuse(f"the setting {unheeded}")
        self.master, self.appName, self.sparkHome = map(self._conf.get, given)
        self._conf.setExecutorEnv(pairs=(environment or {}).items())
        self.environment = {
            key.removeprefix(_EXECUTOR_ENV): value
            for key, value in self._conf.getAll()
            if key.startswith(_EXECUTOR_ENV)
        }
        self.startTime = int(time.time() * 1000)
        self.applicationId = f"local-{self.startTime}"
        self._conf.set("spark.app.id", self.applicationId)
        cores = self._cores()
        self.defaultParallelism = int(self._conf.get("spark.default.parallelism") or cores)
        self.defaultMinPartitions = min(self.defaultParallelism, 2)
        self.resources: dict[str, Any] = {}
        self._batchSize = batchSize
        self._checkpoints: str | None = None
        self._properties: dict[str, str | None] = {}
        self._tags: set[str] = set()
        for path in filter(None, [*(pyFiles or ()), *self._paths("spark.submit.pyFiles")]):
            self.addPyFile(path)
        for path in self._paths("spark.files"):
            self.addFile(path)
        for path in self._paths("spark.archives"):
            self.addArchive(path)
        if checkpoints := self._conf.get("spark.checkpoint.dir"):
            self.setCheckpointDir(checkpoints)
        os.environ.update(self.environment)  # workers inherit it as they start
        job.context = self

    @classmethod
    def getOrCreate(cls, conf: SparkConf | None = None) -> Any:
        return current_job().context or cls(conf=conf)

    def stop(self) -> None:
        if jobs and jobs[-1].context is self:
            jobs[-1].context = jobs[-1].session = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"<SparkContext master={self.master} appName={self.appName}>"

    def __reduce_ex__(self, _: object) -> NoReturn:
        raise driver_only()

    def __getattr__(self, name: str) -> NoReturn:
        refuse_attribute(self, "SparkContext", name)

    def getConf(self) -> SparkConf:
        return SparkConf().setAll(self._conf.getAll())

    def sparkUser(self) -> str:
        return os.environ.get("SPARK_USER") or getpass.getuser()

    @classmethod
    def setSystemProperty(cls, key: str, value: str) -> None:
        current_job().system_properties[key] = value

    @classmethod
    def getSystemProperty(cls, key: str) -> str | None:
        return current_job().system_properties.get(key)

    def addFile(self, path: str, recursive: bool = False) -> None:
        self._add(path)

    def addPyFile(self, path: str) -> None:
        local = self._add(path)
        sys.path.insert(1, os.path.dirname(local) if local.endswith(".py") else local)
        importlib.invalidate_caches()
        current_job().driver.engine.add_path(local)

    def addArchive(self, path: str) -> None:
        job = current_job()
        try:
            job.added.add_archive(absolute(path, job.driver.record.directory))
        except OSError as error:
            raise job.refuse_path(f"Cannot unpack {path}: {error.strerror or error}.") from None

    @property
    def listFiles(self) -> list[str]:
        return list(current_job().added.files)

    @property
    def listArchives(self) -> list[str]:
        return list(current_job().added.archives)

    def setCheckpointDir(self, dirName: str) -> None:
        folder = absolute(dirName, current_job().driver.record.directory)
        self._checkpoints = f"{'' if '://' in folder else 'file:'}{folder}/{uuid.uuid4()}"

    def getCheckpointDir(self) -> str | None:
        return self._checkpoints

    def setLocalProperty(self, key: str, value: str | None) -> None:
        self._properties[key] = value

    def getLocalProperty(self, key: str) -> str | None:
        return self._properties.get(key)

    def setJobGroup(self, groupId: str, description: str, interruptOnCancel: bool = False) -> None:
        self.setLocalProperty("spark.jobGroup.id", groupId)
        self.setJobDescription(description)

    def setJobDescription(self, value: str) -> None:
        self.setLocalProperty("spark.job.description", value)

    def addJobTag(self, tag: str) -> None:
        self._tags.add(tag)

    def removeJobTag(self, tag: str) -> None:
        self._tags.discard(tag)

    def getJobTags(self) -> set[str]:
        return set(self._tags)

    def clearJobTags(self) -> None:
        self._tags.clear()

    def statusTracker(self) -> StatusTracker:
        return StatusTracker(current_job())

    def cancelAllJobs(self) -> None:
        if self.statusTracker().getActiveJobsIds():
            refuse("a way to cancel a running job")

    def cancelJobGroup(self, groupId: str) -> None:
        self.cancelAllJobs()

    def cancelJobsWithTag(self, tag: str) -> None:
        self.cancelAllJobs()

    def setInterruptOnCancel(self, interruptOnCancel: bool) -> None:
        """No job can be cancelled, so this has no effect."""

    def setLogLevel(self, logLevel: str) -> None:
        """The engine writes no log, so this has no effect."""

    def _paths(self, setting: str) -> list[str]:
        return [path for path in (self._conf.get(setting) or "").split(",") if path]

    def _add(self, path: str) -> str:
        job = current_job()
        try:
            return job.added.add_file(absolute(path, job.driver.record.directory))
        except OSError as error:
            raise job.refuse_path(f"Cannot add {path}: {error.strerror or 'not found'}.") from None

    def _cores(self) -> int:
        local = LOCAL.fullmatch(self.master or "")
        if not local:
            current_job().note(ignoring(self.master))
        if local and local[1] != "*":
            return int(local[1] or 1)
        return usable_cores()
