"""Runs a case without the product, on one Spark session that stays warm."""

import ast
import io
import re
import runpy
from collections.abc import Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from ..answers import holds
from ..running import last_action, warm_spark
from . import Case

_STARTS = re.compile(r"getOrCreate\(|SparkContext\(")


def outputs(case: Case, version: str, seed: int) -> list[Any]:
    """The records that one version of the job gives on one seed's data. Raises what it raises."""
    with TemporaryDirectory(prefix="bigdebug-real-bug-") as folder:
        return run(case.write(Path(folder), version, seed))


def run(script: Path) -> list[Any]:
    """Runs a script in its own folder, and returns the records of its last action."""
    with (
        warm_spark(cores=1),
        isolated(script.parent),
        last_action() as records,
        redirect_stdout(io.StringIO()),
    ):
        runpy.run_path(str(script), run_name="__main__")
    return records


def start(script: Path) -> None:
    """Runs what comes before a script starts Spark, with no session, as a new process has none."""
    from pyspark import SparkContext

    module = ast.parse(script.read_bytes())
    module.body = list(takewhile(lambda each: not _STARTS.search(ast.unparse(each)), module.body))
    with patch.object(SparkContext, "_active_spark_context", None):
        exec(compile(module, script, "exec"), {"__name__": "__main__"})


def passes(case: Case, records: list[Any]) -> bool:
    """Whether the case's oracle has no complaint about the records."""
    match case.oracle:
        case []:
            return True
        case ["--test", expression]:
            return not [record for record in records if not holds(expression, record)]
        case ["--wrong", expression]:
            return not [record for record in records if holds(expression, record)]
        case ["--missing", expression]:
            return bool([record for record in records if holds(expression, record)])
    raise ValueError(f"{case.oracle} is not an oracle")


@contextmanager
def isolated(folder: Path) -> Iterator[None]:
    """Resolves relative paths in the folder, and undoes the job's settings and caches after it."""
    from pyspark.sql import SparkSession

    spark: Any = SparkSession.active()
    hadoop = spark._jvm.org.apache.hadoop.fs
    files = hadoop.FileSystem.getLocal(spark._jsc.hadoopConfiguration())
    home, settings = files.getWorkingDirectory(), spark.conf.getAll
    files.setWorkingDirectory(hadoop.Path(str(folder)))  # a JVM cannot change its own
    try:
        with chdir(folder):
            yield
    finally:
        files.setWorkingDirectory(home)
        spark.catalog.clearCache()
        for name, value in spark.conf.getAll.items():
            if name not in settings:
                spark.conf.unset(name)
            elif value != settings[name]:
                spark.conf.set(name, settings[name])
