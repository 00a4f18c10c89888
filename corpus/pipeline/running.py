"""Runs the pipeline without the product, on one Spark session that stays warm."""

import runpy
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from ..answers import holds
from ..running import stop_spark, warm_spark
from . import INCIDENTS, JOBS, Incident, write

PACKAGE, TABLE = "kerbside", "site_daily"
UNTOUCHED = {"silver": ["bronze"], "sql": ["bronze", "silver"]}  # the layers before a fault's own


def check() -> Iterator[tuple[str, list[str]]]:
    """Each incident's name, and what is amiss with it."""
    # The JVM starts in the temporary folder, since it makes spark-warehouse/ where it starts.
    with TemporaryDirectory(prefix="bigdebug-pipeline-") as name, chdir(name), warm_spark(cores=1):
        try:
            right = Path(name, "right")
            write(right)
            good = run(right)
            for incident in INCIDENTS:
                problems = []
                if not passes(incident, good):
                    problems.append("the right pipeline fails the oracle")
                if passes(incident, _run_incident(incident, right)):
                    problems.append("the incident passes its oracle")
                yield incident.name, problems
        finally:
            stop_spark()


def run(folder: Path, jobs: Sequence[str] = JOBS) -> list[Any]:
    """Runs the jobs as `python -m` would in the folder, and returns the last table's rows."""
    from pyspark.sql import SparkSession

    spark = SparkSession.active()
    try:
        with patch.object(sys, "path", [str(folder), *sys.path]):
            for job in jobs:
                runpy.run_module(job, run_name="__main__")
        return spark.table(TABLE).collect()
    finally:
        spark.sql(f"DROP TABLE IF EXISTS {TABLE}")
        for module in [module for module in sys.modules if module.split(".")[0] == PACKAGE]:
            del sys.modules[module]


def passes(incident: Incident, rows: list[Any]) -> bool:
    """Whether the incident's oracle has no complaint about the rows."""
    option, expression = incident.oracle
    results = [holds(expression, row) for row in rows]
    return {"--test": all(results), "--wrong": not any(results), "--missing": any(results)}[option]


def _run_incident(incident: Incident, right: Path) -> list[Any]:
    """Takes the layers that the fault cannot reach from the right run, and runs the others."""
    folder = right.with_name(incident.name)
    write(folder, incident)
    layers = UNTOUCHED.get(incident.layer, [])
    for layer in layers:
        shutil.copytree(right / "data" / layer, folder / "data" / layer)
    return run(folder, JOBS[len(layers) :])
