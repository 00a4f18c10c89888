"""An embedded SparkContext, and its driver, in the test's own process.

with embedded(tmp_path) as (sc, driver):
    assert sc.parallelize([1, 2]).sum() == 3
"""

import contextlib
import os
import time
from pathlib import Path
from typing import NamedTuple

from bigdebug.runner.driver import Driver
from bigdebug.runner.engines.local.engine import LocalEngine
from bigdebug.runner.stages.stage import TaskSettings
from bigdebug.runner.store.record import RunRecord
from bigdebug.runner.surface.context.context import SparkContext
from bigdebug.runner.surface.serve import serve


class Embedded(NamedTuple):
    sc: SparkContext
    driver: Driver


@contextlib.contextmanager
def new_driver(folder, workers=2, lineage=True, listeners=(), **settings):
    """Keeps lineage in `folder/lineage` and blocks in `folder/private`."""
    traces = Path(folder, "lineage")
    traces.mkdir(parents=True, exist_ok=True)
    record = RunRecord("test", str(Path(folder, "job.py")), [], os.getcwd(), time.time())
    record.lineage = lineage
    task_settings = TaskSettings(str(traces) if lineage else None, **settings)
    with contextlib.closing(LocalEngine(Path(folder, "private"), workers)) as engine:
        yield Driver(engine, task_settings, record, listeners)


@contextlib.contextmanager
def embedded(folder, master="local[2]", **options):
    """Inside, `import pyspark` gives the surface. The options are those of `new_driver`."""
    with new_driver(folder, **options) as driver, serve(driver), SparkContext(master) as sc:
        yield Embedded(sc, driver)
