"""Chooses the engine for a script."""

import contextlib
import os
from typing import Protocol

from ..analyzer.errors import Refusal
from ..analyzer.sources import is_sql
from ..runner.driver import Driver
from ..runner.engine import Engine
from ..runner.engines.local.engine import LocalEngine
from ..runner.engines.spark.given_settings import first_setting
from ..runner.engines.spark.needs import first_need
from ..runner.engines.spark.requirements import has_spark, require_client, require_spark
from ..runner.masters import is_submitted, require_this_machine
from ..runner.process.pool import usable_cores
from ..runner.script import Ending, Script
from ..runner.store.folder import RunFolder
from ..runner.store.store import Store
from ..runner.surface.rdd import rdd  # noqa: F401 - now, as siblings may shadow its imports
from ..runner.surface.serve import serve
from .options import Options


class Host(Protocol):
    """An engine, and the `pyspark` that goes with it."""

    @property
    def engine(self) -> Engine: ...

    def serve(self, driver: Driver) -> contextlib.AbstractContextManager[object]: ...

    def ended(self, ending: Ending) -> None:
        """Corrects how the script ended, while it is still being served."""


class EmbeddedHost:
    def __init__(self, folder: RunFolder, workers: int | None) -> None:
        self.engine = LocalEngine(folder.private, workers or usable_cores())

    def serve(self, driver: Driver) -> contextlib.AbstractContextManager[object]:
        return serve(driver)

    def ended(self, ending: Ending) -> None:
        pass


def choose(
    script: Script, options: Options, folder: RunFolder, store: Store, notes: list[str]
) -> Host:
    """Returns the host. Call it outside the script's surroundings, which may shadow imports."""
    if options.remote:
        return _connect_host(script, options, folder)
    if options.engine == "local" and options.master:
        raise Refusal("--master is for Spark, and --engine local uses none. Leave one of them out.")
    if options.engine == "local" or not (reason := _why_spark(script, options)):
        return EmbeddedHost(folder, options.workers)
    why, is_obvious = reason
    is_store_local = options.lineage and options.store == Options.store
    if options.master and is_store_local:
        require_this_machine(options.master)
    require_spark(why)
    if not is_obvious:
        notes.append(f"{why}, so the job ran on it.")
    from ..runner.spark_host import SparkHost

    writers = store if options.lineage and options.hand_offs else None
    return SparkHost(
        folder, script.surroundings, options.master, options.linger, is_store_local, writers
    )


def _connect_host(script: Script, options: Options, folder: RunFolder) -> Host:
    assert options.remote
    if options.master or options.engine == "local":
        other = "--master" if options.master else "--engine local"
        raise Refusal(f"--remote and {other} each say where the job runs. Leave one of them out.")
    require_client("--remote needs Spark Connect's client")
    from ..runner.connect_host import ConnectHost

    return ConnectHost(folder, script.surroundings, options.remote)


def _why_spark(script: Script, options: Options) -> tuple[str, bool] | None:
    """Returns the reason, and whether it goes without saying."""
    if options.engine == "spark" or options.master:
        return f"{'--master' if options.master else '--engine spark'} needs Spark", True
    if is_submitted():
        return "spark-submit started Spark", False
    if script.notebook and script.notebook.first_sql:
        return f"The SQL at {script.notebook.first_sql} needs Spark", True
    if is_sql(script.path) and not script.notebook:
        return "A file of SQL needs Spark", True
    need = first_need(sources := script.reachable)
    if not need and (setting := first_setting(sources, script.surroundings.argv)):
        # Without Spark, the embedded engine runs the job, and refuses a setting that does matter.
        need = setting if has_spark() else None
    if need:
        where = f" at {os.path.basename(need.file)}:{need.line}" if need.file else ""
        return f"{need.what}{where} needs Spark", need.is_of_frames
    return None
