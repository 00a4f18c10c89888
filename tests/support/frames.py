"""Runs one DataFrame script for all the tests of a module, which then ask its stored run."""

import contextlib
import textwrap

import pytest
from support.spark import SUBMIT_ARGS, run_body

from bigdebug.debugger.api.run import Run
from bigdebug.runner.engines.spark import lifetime
from corpus.running import stop_spark

# The shared JVM has a directory of its own, so a script reads `here + name`.
HEADER = """\
import os; from pyspark.sql import Row, Window, functions as F; here = os.getcwd() + "/"
spark.conf.set("spark.sql.shuffle.partitions", "2")
"""


@contextlib.contextmanager
def frame_run(folder, body):
    """The run of `body`, which starts at line 5, and what it printed."""
    stop_spark()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_SUBMIT_ARGS", SUBMIT_ARGS)
        script = HEADER + textwrap.dedent(body).lstrip("\n")
        stored, printed = run_body(folder, script, linger=True)
        try:
            with Run(stored) as run:
                yield run, printed
        finally:
            lifetime.release()


def places(trace):
    """As `name:line`, without the folder."""
    rows = trace.page(0, len(trace) or 1).rows
    return {f"{source.rpartition('/')[2]}:{line}" for source, line, _ in rows}
