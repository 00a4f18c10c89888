"""Opens a stored run so that its functions can be called again."""

import contextlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from ..runner.engine import Engine
from ..runner.engines.local.engine import LocalEngine
from ..runner.engines.local.messages import Modules
from ..runner.engines.spark.replays import asks_its_task, real_modules
from ..runner.engines.spark.requirements import require_spark
from ..runner.lineage.compact import Compact
from ..runner.masters import is_cluster
from ..runner.process.pool import usable_cores
from ..runner.script import Surroundings
from ..runner.store.folder import RunFolder
from ..runner.store.record import RunRecord
from ..runner.stored import StoredRun
from ..runner.surface.rdd import rdd  # noqa: F401 - now, as the user's modules may shadow its imports
from ..runner.surface.serve import served_modules
from .safety import replaying


@contextlib.contextmanager
def reopen(folder: RunFolder, workers: int | None = None) -> Iterator[StoredRun]:
    run = stored(folder, workers)
    with revisit(folder), modules_of(folder.record), contextlib.closing(run):
        yield run


@contextlib.contextmanager
def revisit(folder: RunFolder) -> Iterator[None]:
    """Restores the script's import path, arguments and directory, and guards its replays."""
    surroundings: Surroundings = folder.load_private("surroundings")
    with surroundings.entered(), replaying(folder):
        yield


def stored(folder: RunFolder, workers: int | None) -> StoredRun:
    """Opens a run. A cluster's run uses that cluster, and any other the embedded engine."""
    record = folder.record
    if is_cluster(record.master):
        run = StoredRun(folder, partial(_cluster, folder))
        run.tracer.mapper = lambda function, items: run.engine.map(function, items)
        run.tracer.holder = Compact
        return run
    return StoredRun(folder, partial(embedded, folder.private, record, workers or usable_cores()))


def embedded(blocks: Path, record: RunRecord, workers: int) -> LocalEngine:
    """Starts an embedded engine that can call the run's functions, wherever those first ran."""
    return LocalEngine(blocks, workers, modules=_real_modules(record))


def modules_of(record: RunRecord) -> contextlib.AbstractContextManager[None]:
    """Serves the `pyspark` that the run's functions know."""
    return (_real_modules(record) or served_modules)()


def _real_modules(record: RunRecord) -> Modules | None:
    if record.engine != "spark":
        return None
    return partial(real_modules, asks_its_task(record.sources.values()))


def _cluster(folder: RunFolder) -> Engine:
    require_spark(f"Run {folder.id} needs Spark")
    from ..runner.engines.spark.resuming import resume

    return resume(folder)
