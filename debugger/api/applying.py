"""Runs the RDD API over a trace's records."""

import contextlib
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ...analyzer.errors import Refusal
from ...runner.driver import Driver, JobCrashed
from ...runner.engines.local.engine import LocalEngine
from ...runner.process.pool import usable_cores
from ...runner.stages.stage import TaskSettings
from ...runner.store.record import RunRecord
from ...runner.surface.context.context import SparkContext
from ...runner.surface.rdd.rdd import RDD
from ...runner.surface.serve import serve


def apply(function: Callable[[Any], Any], records: list[Any], workers: int | None) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        engine = LocalEngine(Path(folder), workers or usable_cores())
        driver = Driver(engine, TaskSettings(), RunRecord("", "", [], os.getcwd(), time.time()))
        with contextlib.closing(engine), serve(driver), SparkContext("local[2]") as context:
            try:
                result = function(context.parallelize(records))
                return result.collect() if isinstance(result, RDD) else result
            except JobCrashed as crashed:
                value = crashed.crash.records[0].value
                raise Refusal(f"The function raised {crashed}, on the record {value}.") from None
