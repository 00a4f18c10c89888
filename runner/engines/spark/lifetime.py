"""Starts Spark, and holds on to it after the script is done with it."""

import atexit
import contextlib
import os
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyspark
from py4j.protocol import Py4JError

from ....analyzer.errors import Refusal
from ...effects import landlock
from ...effects.guard import current
from ...masters import is_submitted, is_this_machine
from . import lending
from .failures import explained

_init, stop = pyspark.SparkContext.__init__, pyspark.SparkContext.stop  # the real ones
_LOG = Path(__file__).with_name("log4j2.properties")
# Most of a diagnosis is Catalyst's code, run a few hundred times. The optimising compiler would
# take a core for it and never repay that, so it waits for the loops over rows. Spark's own classes
# need no verifying, and loading them need not set off collections.
_QUICK_START = (
    "-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions "
    "-XX:-BytecodeVerificationRemote -XX:MetaspaceSize=256m -XX:Tier4InvocationThreshold=200000 "
    "-XX:Tier4MinInvocationThreshold=20000 -XX:Tier4CompileThreshold=300000 "
    "-XX:Tier4BackEdgeThreshold=400000"
)

_is_jvm_confined = False
held: list[Any] = []  # at most one context, which runs although its owner stopped or left it


def start(context: Any, master: str, is_fair: bool = False, **arguments: Any) -> dict[str, str]:
    """Initialises a SparkContext from its own arguments, but for the master.

    Returns the settings that were asked for.
    """
    global _is_jvm_confined
    release()
    conf = arguments["conf"] = arguments.get("conf") or pyspark.SparkConf()
    conf.setMaster(master)
    conf.setIfMissing("spark.ui.showConsoleProgress", "false")
    if is_this_machine(master):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    asked = lending.asked_of(conf)
    if is_fair:  # between pools alone: the script's jobs share one, and keep their order
        conf.setIfMissing("spark.scheduler.mode", "FAIR")
    if not pyspark.SparkContext._gateway:
        _is_jvm_confined = landlock.is_applied and not is_submitted()
    try:
        with _own_interrupts():
            borrowed = lending.borrow(asked)
            if guard := current():
                from ...effects.settings import start_jvm

                start_jvm(guard, conf)
            _init(context, **arguments | ({"jsc": borrowed} if borrowed else {}))
            if borrowed:
                lending.note_borrowed(context, conf)
            return asked
    except ConnectionError:
        raise Refusal(
            f"Spark did not start on {master}: its JVM ended. See its log above."
        ) from None
    except (Py4JError, pyspark.errors.PySparkRuntimeError) as error:
        if "JAVA_GATEWAY_EXITED" in str(error):
            cause = "Java ended at once. PySpark 4 needs Java 17 or later."
        else:
            cause = str(explained(str(error), "", None)).partition(": ")[2]
        raise Refusal(f"Spark did not start on {master}: {cause}") from None


def may_run_edits() -> bool:
    """Whether the kernel confines this JVM as far as it would a sandbox's own."""
    return _is_jvm_confined or not (landlock.is_available() or is_submitted())


@contextlib.contextmanager
def jvm_options() -> Iterator[None]:
    """Has a JVM that starts within the block start quickly and log only errors.

    The user's own options come later, and so prevail.
    """
    home = os.environ.get("SPARK_HOME") or os.path.dirname(pyspark.__file__)
    folder = os.environ.get("SPARK_CONF_DIR") or os.path.join(home, "conf")
    earlier = os.environ.get("SPARK_SUBMIT_OPTS")
    has_log = os.path.exists(os.path.join(folder, _LOG.name))
    log = "" if has_log else f"-Dlog4j2.configurationFile={_LOG.as_uri()}"
    if not is_submitted():
        os.environ["SPARK_SUBMIT_OPTS"] = f"{_QUICK_START} {log} {earlier or ''}"
    try:
        yield
    finally:
        os.environ.pop("SPARK_SUBMIT_OPTS", None)
        os.environ.update({} if earlier is None else {"SPARK_SUBMIT_OPTS": earlier})


def hold(context: Any) -> Any:
    """Makes the context look stopped to its owner, and returns an alias that is not."""
    alias = object.__new__(pyspark.SparkContext)
    vars(alias).update(vars(context))
    context._jsc = context._accumulatorServer = None
    stop(context)
    held.append(alias)
    return alias


@atexit.register
def release() -> None:
    while held:
        with contextlib.suppress(Py4JError, OSError):  # the JVM may have gone first
            if lending.is_borrowed(context := held.pop()):
                lending.give_back(context)
            stop(context)


@contextlib.contextmanager
def _own_interrupts() -> Iterator[None]:
    """Undoes PySpark's Ctrl-C handler, which would call a context that may have been stopped."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
