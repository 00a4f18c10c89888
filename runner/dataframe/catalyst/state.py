"""Reads and sets what a query's meaning depends on: a session's state, and the time zones."""

import contextlib
import os
import time
from collections.abc import Iterable, Iterator
from typing import Any

import pyspark
from py4j.protocol import Py4JError
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession

from ...effects.sql import quoted
from ..terms import State, Zones

TIME_ZONE = "spark.sql.session.timeZone"
_PASSING = ("spark.app.", "spark.driver.", "spark.executor.")  # set anew for each application

_fixed: set[str] = set()  # settings that Spark has refused to change, which is slow to find out


def state_of(session: SparkSession, variables: Iterable[str] = ()) -> State:
    """Returns the session's state, with the values of those SQL variables that exist."""
    own = session._jsparkSession.sessionState()
    conf, catalogs = own.conf(), own.catalogManager()
    pairs = (each.partition(" -> ") for each in conf.getAllConfs().mkString("\0").split("\0"))
    settings = {name: value for name, _, value in pairs if not name.startswith(_PASSING)}
    if TIME_ZONE not in settings:  # it is the JVM's, which may be another in a replay
        settings[TIME_ZONE] = conf.sessionLocalTimeZone()
    values = []
    for name in sorted(variables):
        key = session._jvm.PythonUtils.toSeq([name])  # type: ignore[union-attr]
        if (found := catalogs.tempVariableManager().get(key)).isDefined():
            value = found.get().currentValue()
            values.append((name, value.dataType().sql(), value.sql()))
    return State(tuple(sorted(settings.items())), _namespace(session), tuple(values))


def _namespace(session: SparkSession) -> str:
    """Returns the current namespace, as a USE statement names it."""
    catalogs = session._jsparkSession.sessionState().catalogManager()
    return ".".join(map(quoted, [catalogs.currentCatalog().name(), *catalogs.currentNamespace()]))


def switch(session: SparkSession, old: State, new: State) -> None:
    """Takes a session of our own from one state to another."""
    before, after = dict(old.settings), dict(new.settings)
    for name in (before.keys() | after.keys()) - _fixed:
        try:
            if name not in after:
                session.conf.unset(name)
            elif after[name] != before.get(name):
                session.conf.set(name, after[name])
        except AnalysisException:
            _fixed.add(name)
    if new.namespace != old.namespace:
        with contextlib.suppress(AnalysisException):  # the in-memory catalog ended with its Spark
            session.sql(f"USE {new.namespace}")
    for name, kind, value in set(new.variables) - set(old.variables):
        session.sql(f"DECLARE OR REPLACE VARIABLE {quoted(name)} {kind} = CAST({value} AS {kind})")


def session_on(context: pyspark.SparkContext, scripts: SparkSession | None) -> SparkSession:
    """Returns the script's session, with its in-memory catalog, or a new one if that has ended."""
    java = scripts._jsparkSession if scripts else None
    return SparkSession(context, java if java and not java.sparkContext().isStopped() else None)


def zones_of(context: pyspark.SparkContext) -> Zones:
    java: Any = context._jvm
    workers = context.environment.get("TZ") or java.System.getenv("TZ")
    return Zones(os.environ.get("TZ"), java.java.util.TimeZone.getDefault().getID(), workers)


@contextlib.contextmanager
def in_zones(context: pyspark.SparkContext, zones: Zones) -> Iterator[None]:
    """Sets the time zones of the driver, the JVM and the Python workers for the block."""
    earlier = zones_of(context)
    with contextlib.ExitStack() as stack:
        _set_driver_zone(zones.driver)
        stack.callback(_set_driver_zone, earlier.driver)
        if zones.java != earlier.java:
            java: Any = context._jvm
            kind = java.java.util.TimeZone
            kind.setDefault(kind.getTimeZone(zones.java))
            stack.callback(kind.setDefault, kind.getTimeZone(earlier.java))
        if zones.workers != earlier.workers:
            context.environment["TZ"] = zones.workers or ":/etc/localtime"
            stack.callback(context.environment.pop, "TZ")
        yield


@contextlib.contextmanager
def quietly_in(context: pyspark.SparkContext, directory: str) -> Iterator[None]:
    """Turns the JVM's log off, and has it resolve relative paths from that directory."""
    java: Any = context._jvm
    hadoop = java.org.apache.hadoop.fs
    files = hadoop.FileSystem.getLocal(context._jsc.hadoopConfiguration())
    earlier = files.getWorkingDirectory()
    level = java.org.apache.logging.log4j.LogManager.getRootLogger().getLevel().name()
    files.setWorkingDirectory(hadoop.Path(directory))
    set_level = context._jsc.setLogLevel  # which outlasts the context
    set_level("OFF")
    try:
        yield
    finally:
        with contextlib.suppress(Py4JError, OSError):  # at exit, the JVM may go first
            files.setWorkingDirectory(earlier)
            set_level(level)


def _set_driver_zone(zone: str | None) -> None:
    os.environ.pop("TZ", None)
    os.environ.update({} if zone is None else {"TZ": zone})
    if hasattr(time, "tzset"):
        time.tzset()
