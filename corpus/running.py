"""Run a job without the product: on lists, or on one Spark session that stays warm."""

import io
import os
import runpy
import sys
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cache
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from .reference import Context
from .variants import Line, Variant, write

SPARK_ENVIRONMENT = {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}


def outputs(variant: Variant, only: Collection[Line] | None = None) -> list[Any]:
    """The records of the job's last action, on the whole input or on `only` some lines of it.

    Raises what the job raises. A DataFrame job starts a JVM.
    """
    subject = variant.subject
    if only is not None:
        only = {*only, *((name, 1) for name in subject.headers)}
    if subject.family != "dataframe":
        context = Context(only)
        api = SimpleNamespace(SparkContext=context, SparkConf=context, SparkSession=context)
        with _modules({"pyspark": api, "pyspark.sql": api}):
            run_script(variant)
        return context.judged
    if only is not None:
        folder = variant.folder / "subset"
        variant = write(
            subject, folder, variant.fault, lines=variant.lines, seed=variant.seed, only=only
        )
    with warm_spark(), last_action() as judged:
        run_script(variant)
    return judged


def run_script(variant: Variant) -> str:
    """Run the job in this process, as `python` would, and return what it printed."""
    siblings = {path.stem: None for path in variant.folder.glob("*.py")}
    with (
        _modules(siblings),
        patch.object(sys, "argv", variant.command),
        patch.object(sys, "path", [str(variant.folder), *sys.path]),
        patch.object(sys, "dont_write_bytecode", True),
        redirect_stdout(io.StringIO()) as printed,
    ):
        runpy.run_path(str(variant.script), run_name="__main__")
    return printed.getvalue()


@contextmanager
def warm_spark(cores: int = 2) -> Iterator[None]:
    """Give scripts this process's Spark session, whichever way they ask, and keep it alive."""
    import pyspark
    from pyspark.sql import SparkSession

    context = _session(cores).sparkContext

    class Running(pyspark.SparkContext):
        def __new__(cls, *_args: object, **_options: object) -> Any:
            return context

    with (
        patch.object(pyspark.SparkContext, "stop"),
        patch.object(SparkSession, "stop"),
        patch.object(pyspark, "SparkContext", Running),
    ):
        yield


def stop_spark() -> None:
    if _session.cache_info().currsize:
        from pyspark.sql import SparkSession

        SparkSession.builder.getOrCreate().stop()
        _session.cache_clear()


@cache
def _session(cores: int) -> Any:
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_ENVIRONMENT)
    settings: dict[str, Any] = {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.log.level": "OFF",
    }
    return SparkSession.builder.master(f"local[{cores}]").config(map=settings).getOrCreate()


@contextmanager
def last_action() -> Iterator[list[Any]]:
    """Keep the records that real Spark last collected, showed or wrote. Nothing is written."""
    from pyspark import RDD
    from pyspark.errors import PySparkException
    from pyspark.sql import DataFrameWriter
    from pyspark.sql.classic.dataframe import DataFrame

    judged: list[Any] = []
    collect_rows, collect_records = DataFrame.collect, RDD.collect

    def keep(records: list[Any]) -> list[Any]:
        judged[:] = records
        return records

    def to_pandas(frame: Any) -> Any:
        import pandas

        return pandas.DataFrame(frame.collect(), columns=frame.columns)

    actions = [
        (RDD, "collect", lambda rdd: keep(collect_records(rdd))),
        (DataFrame, "collect", lambda frame: keep(collect_rows(frame))),
        (DataFrame, "show", lambda frame: frame.collect()),
        (DataFrame, "toPandas", to_pandas),
        (DataFrameWriter, "json", lambda writer, _path: writer._df.collect()),
        (PySparkException, "_log_exception", lambda _: None),  # a page of JSON for each crash
    ]
    with ExitStack() as stack:
        for owner, name, action in actions:
            stack.enter_context(patch.object(owner, name, action))
        yield judged


@contextmanager
def _modules(replacements: dict[str, Any]) -> Iterator[None]:
    """Replace some modules for a while (None: import it afresh), and leave the others loaded."""
    saved = {name: sys.modules.pop(name) for name in replacements if name in sys.modules}
    sys.modules.update({name: module for name, module in replacements.items() if module})
    try:
        yield
    finally:
        for name in replacements:
            sys.modules.pop(name, None)
        sys.modules.update(saved)
