"""Lets a script run on the real pyspark, and puts pyspark back as it was."""

import contextlib
import inspect
import logging
import sys
import time
from collections.abc import Iterator
from typing import Any

import pyspark
from py4j.java_gateway import JavaMember

from .....analyzer.errors import Refusal
from .....analyzer.secrets.code import SETTERS
from .....analyzer.secrets.masker import masker
from ....driver import Driver
from ....masters import DEFAULT, ignoring, is_one_process, is_submitted, require_this_machine
from ....patches import Patches
from ....remotes import staying_classic
from ....surface.active import jobs
from ....surface.modules import ignoring_findspark
from ....surface.shipped.variables import forget_broadcasts
from .. import lifetime
from ..engine import SparkEngine
from .job import SparkJob, is_making_a_frame
from .rdd import BATCHES, Real, SparkRDD, adopt
from .sources import Method, context_methods, patch_readers

# Settings that tie a driver to a cluster that it is not going to use.
_OF_A_CLUSTER = {
    "spark.submit.deployMode": "client",
    "spark.driver.host": "localhost",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.eventLog.enabled": "false",
}


@contextlib.contextmanager
def serve(
    driver: Driver, master: str | None, linger: bool, is_store_local: bool
) -> Iterator[SparkJob]:
    """Contexts made inside this block run on `master`.

    With `linger`, a diagnosis follows: Spark runs on after the script has stopped it, and
    PySpark does not log the failed queries that the findings will explain.
    """
    assert isinstance(driver.engine, SparkEngine)
    if pyspark.SparkContext._active_spark_context:
        raise Refusal("A SparkContext is running in this process already. Stop it first.")
    job = SparkJob(driver, driver.engine, SparkRDD)
    with Patches() as stack:
        lifetime.release()
        stack.enter_context(lifetime.jvm_options())
        stack.enter_context(contextlib.closing(job))
        stack.callback(forget_broadcasts)
        stack.callback(lambda: _leave(job, linger or bool(driver.record.crashes)))
        jobs.append(job)
        stack.callback(jobs.remove, job)
        stack.enter_context(ignoring_findspark())
        logging.root.addFilter(_is_no_interrupt)
        stack.callback(logging.root.removeFilter, _is_no_interrupt)
        if linger and (loggers := sys.modules.get("pyspark.logger")):
            for kind in "DataFrame", "SQL":  # they log a failed query as a page of JSON
                loggers.PySparkLogger.getLogger(f"{kind}QueryContextLogger").disabled = True
        stack.replace(pyspark.SparkContext, **context_methods())
        stack.wrap(pyspark.SparkContext, "__init__", _start, job, master, is_store_local)
        stack.wrap(pyspark.SparkContext, "stop", _stop, job, linger)
        patch_readers(stack)
        stack.enter_context(staying_classic(job.note))
        stack.wrap(JavaMember, "_build_args", _learn_secrets)
        stack.wrap(Real, "__init__", _adopt_new, job)
        for name in ("mapPartitions", "mapPartitionsWithIndex"):
            stack.wrap(pyspark.RDDBarrier, name, _adopt_barrier, job)
        yield job


def _is_no_interrupt(record: logging.LogRecord) -> bool:
    """Filters out the traceback that Py4J logs for Ctrl-C."""
    return not (record.exc_info and record.exc_info[0] is KeyboardInterrupt)


def _learn_secrets(real: Method, member: Any, *arguments: Any) -> Any:
    """Reads settings, options and Hadoop's configuration, which reach the JVM as name and value."""
    match arguments:
        case str(name), str(value) if member.name in SETTERS:
            masker.learn_settings({name: value})
    return real(member, *arguments)


def _start(
    job: SparkJob,
    master: str | None,
    is_store_local: bool,
    real: Method,
    /,
    *rest: Any,
    **more: Any,
) -> None:
    if pyspark.SparkContext._active_spark_context:
        real(*rest, **more)  # which raises
        return
    started = time.perf_counter()
    given = inspect.signature(real).bind(*rest, **more).arguments
    context = given.pop("self")
    if is_submitted():
        pyspark.SparkContext._ensure_initialized()  # so that a conf has what it was given
    conf = given["conf"] = given.get("conf") or pyspark.SparkConf()
    asked = given.pop("master", None) or conf.get("spark.master")
    chosen = master or _unless_a_cluster(job, asked, conf)
    if is_store_local:
        require_this_machine(chosen)
    job.asked = lifetime.start(context, chosen, is_fair=job.driver.settings.is_watched, **given)
    masker.learn_settings(dict(context.getConf().getAll()))
    job.context, job.driver.record.master = context, chosen
    job.engine.attach(context)
    job.starting += time.perf_counter() - started


def _unless_a_cluster(job: SparkJob, asked: str | None, conf: Any) -> str:
    if is_submitted():
        return asked or pyspark.SparkConf().get("spark.master") or DEFAULT
    if asked and not is_one_process(asked):
        job.note(ignoring(asked))
        conf.setAll([(key, value) for key, value in _OF_A_CLUSTER.items() if conf.contains(key)])
        return DEFAULT
    return asked or DEFAULT


def _stop(job: SparkJob, linger: bool, real: Method, context: Any) -> None:
    if context is job.context:
        _leave(job, linger)
    else:
        real(context)


def _leave(job: SparkJob, linger: bool) -> None:
    context, job.context = job.context, None
    if context:
        job.engine.recover_reports()
        job.engine.hand_to(lifetime.hold(context))
        if not linger:
            lifetime.release()


def _adopt_new(
    job: SparkJob, real: Method, rdd: Any, jrdd: Any, ctx: Any, jrdd_deserializer: Any = BATCHES
) -> None:
    real(rdd, jrdd, ctx, jrdd_deserializer)
    if type(rdd) is Real and not is_making_a_frame():
        adopt(rdd, job, jrdd, jrdd_deserializer)


def _adopt_barrier(job: SparkJob, real: Method, /, *arguments: Any, **keywords: Any) -> Any:
    rdd = real(*arguments, **keywords)
    adopt(rdd, job, rdd._jrdd, rdd._jrdd_deserializer)
    return rdd
