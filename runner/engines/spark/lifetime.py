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
from ...effects.guard import current
from ...masters import is_submitted, is_this_machine
from .failures import explained

_init, stop = pyspark.SparkContext.__init__, pyspark.SparkContext.stop  # the real ones
_LOG = Path(__file__).with_name("log4j2.properties")

held: list[Any] = []  # at most one context, which runs although its owner stopped or left it


def start(context: Any, master: str, **arguments: Any) -> None:
    """Initialises a SparkContext from its own arguments, but for the master."""
    release()
    conf = arguments["conf"] = arguments.get("conf") or pyspark.SparkConf()
    conf.setMaster(master)
    conf.setIfMissing("spark.ui.showConsoleProgress", "false")
    if is_this_machine(master):
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        with _own_interrupts():
            if guard := current():
                from ...effects.settings import start_jvm

                start_jvm(guard, conf)
            _init(context, **arguments)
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


@contextlib.contextmanager
def quiet_log() -> Iterator[None]:
    """Has a JVM that starts within the block log only errors, unless the user says otherwise."""
    home = os.environ.get("SPARK_HOME") or os.path.dirname(pyspark.__file__)
    folder = os.environ.get("SPARK_CONF_DIR") or os.path.join(home, "conf")
    earlier = os.environ.get("SPARK_SUBMIT_OPTS")
    if not is_submitted() and not os.path.exists(os.path.join(folder, _LOG.name)):
        option = f"-Dlog4j2.configurationFile={_LOG.as_uri()}"
        os.environ["SPARK_SUBMIT_OPTS"] = f"{option} {earlier or ''}"  # the last one counts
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
            stop(held.pop())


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
