"""Makes `import pyspark` give our surface, whether or not the real package is installed."""

import contextlib
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING

from .active import jobs
from .modules import Finder, is_served
from .shipped.variables import forget_broadcasts

if TYPE_CHECKING:
    from ..driver import Driver
    from .job import ServedJob


@contextlib.contextmanager
def serve(driver: "Driver") -> Iterator["ServedJob"]:
    """Contexts made inside this block run their jobs on `driver`."""
    from .job import ServedJob
    from .rdd.rdd import RDD

    with served_modules(), contextlib.closing(ServedJob(driver, RDD)) as job:
        jobs.append(job)
        try:
            yield job
        finally:
            jobs.remove(job)


@contextlib.contextmanager
def served_modules() -> Iterator[None]:
    """Serves our modules with no job, for calling a script's functions again."""
    hidden, finder = _take_modules(), Finder()
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)
        _take_modules()
        sys.modules.update(hidden)
        forget_broadcasts()


def serve_on_worker() -> None:
    """Serves our modules for the rest of this process, in which no context can be made."""
    jobs.clear()  # a forked worker inherits the driver's
    _take_modules()
    sys.meta_path.insert(0, Finder())


def stop_serving() -> None:
    """Undoes `serve_on_worker`, for the functions of a run that had the real package."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, Finder)]
    _take_modules()


def _take_modules() -> dict[str, ModuleType]:
    return {name: sys.modules.pop(name) for name in list(sys.modules) if is_served(name)}
