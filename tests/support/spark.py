"""Runs jobs on either engine in the test's own process, where all share one JVM.

    def test_total(engine, tmp_path):  # once for each engine
        folder, printed = launched(tmp_path, ["job.py"], engine=engine)

The fixtures are `engine`, and `on_spark` for a test of Spark alone, which must be marked `spark`.
"""

import contextlib
import io
import os
import shlex
import sys
import sysconfig
import textwrap
import venv
from pathlib import Path

import pytest
from support.commands import write
from support.installation import JAVA_OPTIONS

from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options
from corpus.running import stop_spark

# A short job gains nothing from Spark's own page, or from 200 partitions.
QUICK = ["--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=2"]
EXECUTORS = ["--conf", f"spark.executor.extraJavaOptions={JAVA_OPTIONS}"]
SUBMIT_ARGS = shlex.join([*QUICK, *EXECUTORS, "pyspark-shell"])
PRELUDE = """\
from operator import add; from pyspark.sql import SparkSession
spark = SparkSession.builder.master("local[2]").getOrCreate(); sc = spark.sparkContext
"""


@pytest.fixture(autouse=True)
def quick_spark(request, monkeypatch):
    if request.node.get_closest_marker("spark"):
        monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", SUBMIT_ARGS)


@pytest.fixture
def on_spark(tmp_path_factory):
    from pyspark import SparkContext

    from bigdebug.runner.engines.spark import lifetime

    # A JVM that a script started would keep that script's settings for all later tests.
    with contextlib.chdir(tmp_path_factory.getbasetemp()), lifetime.jvm_options():
        SparkContext._ensure_initialized()
    stop_spark()  # a process has one context at a time
    yield
    lifetime.release()


@pytest.fixture(params=["local", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request):
    if request.param == "spark":
        request.getfixturevalue("on_spark")
    return request.param


def launched(folder, command, **options):
    """The stored run of a script with its arguments, and what it printed."""
    options.setdefault("store", str(Path(folder, ".bigdebug")))
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as printed:
        run = launch(command[0], command[1:], Options(**options))
    return run, printed.getvalue()


def run_body(folder, body, *arguments, engine="spark", **options):
    """Runs `body` from line 3 of job.py, with `spark`, `sc` and `add`."""
    write(folder, "job.py", PRELUDE + textwrap.dedent(body).lstrip("\n"))
    return launched(folder, ["job.py", *map(str, arguments)], engine=engine, **options)


def bare_python(folder, *libraries):
    """An interpreter that can import the standard library and these, and nothing else."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(folder)}))
    for library in libraries:
        for path in Path(sysconfig.get_path("purelib")).glob(f"{library}*"):
            (packages / path.name).symlink_to(path)
    return str(Path(folder, "bin", os.path.basename(sys.executable)))
