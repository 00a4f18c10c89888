"""The real pyspark, for calling the functions of a Spark run where no Spark task is running."""

import contextlib
from collections.abc import Iterable, Iterator

from ...patches import Patches
from ...surface.modules import ignoring_findspark
from ...surface.shipped import tasks
from ...surface.shipped.variables import forget_broadcasts


def asks_its_task(sources: Iterable[str]) -> bool:
    return any("TaskContext" in source or "SparkFiles" in source for source in sources)


@contextlib.contextmanager
def real_modules(with_tasks: bool) -> Iterator[None]:
    """Prepares the real pyspark for replays. Only `with_tasks` makes it import the package."""
    with Patches() as patches:
        patches.callback(forget_broadcasts)
        patches.enter_context(ignoring_findspark())
        if with_tasks:
            import pyspark

            patches.replace(pyspark.TaskContext, get=tasks.TaskContext.get)
            patches.replace(pyspark.SparkFiles, get=tasks.SparkFiles.get)
        yield
