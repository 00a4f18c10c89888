"""Lends our running Spark to a script in another process, which then starts no JVM of its own.

The script gets a session, a catalog and Python workers of its own. It shares the context, whose
settings are fixed, so it borrows that only if it asks for the same ones.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from unittest import mock

import pyspark
from py4j.protocol import Py4JError

from ....analyzer.errors import Refusal
from ...effects.settings import HIVE_WAREHOUSE, WAREHOUSE

_BORROWED = "_bigdebug_is_borrowed"


@dataclass(frozen=True)
class Loan:
    port: int
    secret: str = field(repr=False)
    pid: int
    directory: str  # which a JVM cannot change
    settings: Mapping[str, str]  # that the script asked for


class Unshareable(Refusal):
    """The script wants to change the context itself, and so needs one of its own."""


offered: list[Loan] = []  # to this process


def asked_of(conf: Any) -> dict[str, str]:
    """Returns the settings that a script gave, less its name and those that the JVM has anyway."""
    usual = set(pyspark.SparkConf().getAll()) - {("spark.master", conf.get("spark.master"))}
    return {name: v for name, v in set(conf.getAll()) - usual if name != "spark.app.name"}


@contextlib.contextmanager
def lent(context: Any, settings: Mapping[str, str]) -> Iterator[Loan]:
    """Afterwards it cancels the borrower's jobs and undoes its changes, however that ended."""
    java, jsc, gateway = context._jvm, context._jsc, context._gateway.gateway_parameters
    session = _sessions(java).getDefaultSession()
    warehouse = context._conf.get(WAREHOUSE)
    of_hadoop = jsc.hadoopConfiguration().get(HIVE_WAREHOUSE)
    first_rdd = jsc.sc().newRddId()
    try:
        yield Loan(
            gateway.port,
            gateway.auth_token,
            java.java.lang.ProcessHandle.current().pid(),
            java.java.lang.System.getProperty("user.dir"),
            settings,
        )
    finally:
        with contextlib.suppress(Py4JError, OSError):  # the next query says that Spark is gone
            jsc.cancelAllJobs()
            for rdd in (e for number, e in jsc.getPersistentRDDs().items() if number > first_rdd):
                rdd.unpersist(False)
            _sessions(java).setDefaultSession(session.get() if session.isDefined() else None)
            if warehouse and of_hadoop:
                context._conf.set(WAREHOUSE, warehouse)
                jsc.hadoopConfiguration().set(HIVE_WAREHOUSE, of_hadoop)


def borrow(settings: Mapping[str, str]) -> Any:
    """Connects to the Spark on offer and returns its Java context, or None if that does not fit."""
    kind: Any = pyspark.SparkContext
    fits = (e for e in offered if (e.settings, e.directory) == (settings, os.getcwd()))
    if kind._gateway or not (loan := next(fits, None)):
        return None
    address = {"PYSPARK_GATEWAY_PORT": str(loan.port), "PYSPARK_GATEWAY_SECRET": loan.secret}
    with mock.patch.dict(os.environ, address):
        kind._ensure_initialized()
    _sessions(kind._jvm).clearDefaultSession()
    return kind._jvm.JavaSparkContext(kind._jvm.org.apache.spark.SparkContext.getOrCreate())


def note_borrowed(context: Any, conf: Any) -> None:
    """`conf` has the script's warehouse, which each new session takes from the context."""
    vars(context)[_BORROWED] = True
    vars(context)["setLogLevel"] = lambda _: None  # the log goes to the lender's terminal
    context._conf.set(WAREHOUSE, conf.get(WAREHOUSE))


def is_borrowed(context: Any) -> bool:
    return _BORROWED in vars(context)


def give_back(context: Any) -> None:
    """Leaves this process without a JVM, as the next script expects to find it."""
    context._jsc, kind = None, type(context)
    kind._gateway = kind._jvm = None


def _sessions(java: Any) -> Any:
    return java.org.apache.spark.sql.SparkSession
