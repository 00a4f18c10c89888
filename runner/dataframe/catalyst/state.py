"""Reads and sets what a query's meaning depends on: a session's state, and the time zones."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from py4j.protocol import Py4JError
from pyspark.sql import SparkSession

from ...effects.sql import quoted
from ..replaying import PASSING, TIME_ZONE, in_driver_zone
from ..terms import State, Zones

if TYPE_CHECKING:
    from pyspark import SparkContext


def state_of(session: SparkSession, variables: Iterable[str] = ()) -> State:
    """Returns the session's state, with the values of those SQL variables that exist."""
    own = session._jsparkSession.sessionState()
    conf, catalogs = own.conf(), own.catalogManager()
    pairs = (each.partition(" -> ") for each in conf.getAllConfs().mkString("\0").split("\0"))
    settings = {name: value for name, _, value in pairs if not name.startswith(PASSING)}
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


def session_on(context: "SparkContext", scripts: SparkSession | None) -> SparkSession:
    """Returns the script's session, with its in-memory catalog, or a new one if that has ended."""
    java = scripts._jsparkSession if scripts else None
    return SparkSession(context, java if java and not java.sparkContext().isStopped() else None)


def zones_of(session: SparkSession) -> Zones:
    return _zones_of(session.sparkContext)


def _zones_of(context: "SparkContext") -> Zones:
    java: Any = context._jvm
    workers = context.environment.get("TZ") or java.System.getenv("TZ")
    return Zones(os.environ.get("TZ"), java.java.util.TimeZone.getDefault().getID(), workers)


@contextlib.contextmanager
def in_zones(context: "SparkContext", zones: Zones) -> Iterator[None]:
    """Sets the time zones of the driver, the JVM and the Python workers for the block."""
    earlier = _zones_of(context)
    with contextlib.ExitStack() as stack:
        stack.enter_context(in_driver_zone(zones.driver))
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
def quietly_in(context: "SparkContext", directory: str | None = None) -> Iterator[None]:
    """Turns the JVM's log off, and has it resolve relative paths from that directory."""
    java: Any = context._jvm
    hadoop = java.org.apache.hadoop.fs
    files = hadoop.FileSystem.getLocal(context._jsc.hadoopConfiguration())
    earlier = files.getWorkingDirectory()
    log4j = java.org.apache.logging.log4j
    level = log4j.LogManager.getRootLogger().getLevel()
    files.setWorkingDirectory(hadoop.Path(directory) if directory else earlier)
    set_level = log4j.core.config.Configurator.setRootLevel  # `setLogLevel` cannot be undone
    set_level(log4j.Level.OFF)
    try:
        yield
    finally:
        with contextlib.suppress(Py4JError, OSError):  # at exit, the JVM may go first
            files.setWorkingDirectory(earlier)
            set_level(level)
