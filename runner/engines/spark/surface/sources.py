"""The methods that take the place of the real SparkContext's while a script runs."""

import contextlib
import functools
import os
import sys
from collections.abc import Callable
from typing import Any, cast

import pyspark
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrameReader
from pyspark.sql.types import _create_row

from .....analyzer.errors import Refusal
from .....analyzer.steps import Each, Step
from ....patches import Patches
from ....surface.active import current_job
from ....surface.calls import traced
from ....surface.context.session import text_lines
from ....surface.context.sources import Sources
from ....surface.rdd.recipe import Recipe
from ....surface.settings import Use
from ....surface.shipped.variables import Accumulator, Broadcast
from ....urls import absolute
from ..inbox import register
from ..lending import Unshareable, is_borrowed
from .job import SparkJob, asked_by_pyspark
from .variables import ReceivedAccumulator, ReceivedBroadcast

Method = Callable[..., Any]
_REAL = dict(vars(pyspark.SparkContext))
_read_text = DataFrameReader.text
_FILES = ("textFile", "wholeTextFiles", "binaryFiles", "binaryRecords", "pickleFile")


class SparkBroadcast(Broadcast[Any], pyspark.Broadcast[Any]):
    def __reduce__(self) -> tuple[Any, ...]:
        _, named = super().__reduce__()
        # Pickling the real one has PySpark send it with the function being pickled, if any.
        _, (real,) = _job().engine.broadcasts.real(self._key).__reduce__()
        return ReceivedBroadcast, (*named, real)

    def unpersist(self, blocking: bool = False) -> None:
        _job().engine.broadcasts.release(self._key)

    def destroy(self, blocking: bool = False) -> None:
        self.unpersist()
        super().destroy()


class SparkAccumulator(Accumulator[Any], pyspark.Accumulator[Any]):  # type: ignore[misc]
    real: int

    def __reduce__(self) -> tuple[Any, ...]:
        return ReceivedAccumulator, (*super().__reduce__()[1], self.real)


def context_methods() -> dict[str, Method]:
    ours = {name: getattr(Sources, name) for name in vars(Sources) if not name.startswith("_")}
    ours |= {name: _from_files(name) for name in _FILES}
    ours |= {"broadcast": _broadcast, "accumulator": _accumulator}
    ours |= {"addFile": _add_file, "addPyFile": _add_python_file}
    helpers = {"_files": Sources._files}
    return {name: _for_the_script(method, _REAL[name]) for name, method in ours.items()} | helpers


def patch_readers(patches: Patches) -> None:
    patches.replace(DataFrameReader, text=_Reader.text)
    for name in ("option", "options"):
        patches.wrap(DataFrameReader, name, _note_options)


def _job() -> SparkJob:
    return cast(SparkJob, current_job())


def _for_the_script(ours: Method, real: Method) -> Method:
    """Makes a method that is ours for the script, and the real one for PySpark's own calls."""

    @functools.wraps(real)
    def method(*arguments: Any, **keywords: Any) -> Any:
        return (real if asked_by_pyspark() else ours)(*arguments, **keywords)

    return method


def _broadcast(context: Any, value: Any) -> Any:
    broadcast = Sources.broadcast(context, value)
    broadcast.__class__ = SparkBroadcast
    return broadcast


def _accumulator(context: Any, value: Any, accum_param: Any = None) -> Any:
    accumulator: Any = Sources.accumulator(context, value, accum_param)
    accumulator.__class__, accumulator.real = SparkAccumulator, register(accumulator)
    return accumulator


def _add_file(context: Any, path: str, recursive: bool = False) -> None:
    _added(context, "addFile", path, recursive)


def _add_python_file(context: Any, path: str) -> None:
    if local := _added(context, "addPyFile", path):
        sys.path.insert(1, os.path.dirname(local) if local.endswith(".py") else local)


def _added(context: Any, method: str, path: str, *rest: Any) -> str | None:
    """Adds a file, and returns the local original for replays, since Spark's copy goes with it."""
    if is_borrowed(context):
        raise Unshareable(f"The script calls {method}.")
    _REAL[method](context, path, *rest)
    job = _job()
    url = absolute(path, job.driver.record.directory)
    job.additions.append((method, url, *rest))
    return job.added.add_file(url) if os.path.exists(url) else None


def _from_files(name: str) -> Method:
    def read(context: Any, *arguments: Any, **keywords: Any) -> Any:
        job = _job()
        path, *rest = arguments or [keywords.pop("name", None) or keywords.pop("path", None)]
        if job.leaves_to_spark(Use.READ, path):
            return _REAL[name](context, path, *rest, **keywords)
        ours = getattr(Sources, name)(context, job.qualified(path), *rest, **keywords)
        real = functools.partial(_REAL[name], context, path, *rest, **keywords)
        is_sparks = functools.partial(job.leaves_to_spark, Use.READ, path)
        return job.make_rdd(_either(job, ours._recipe.step, real, is_sparks), context)

    read.__name__ = name
    method: Method = traced(type("Files", (), {name: read})).__dict__[name]
    return method


def _either(
    job: SparkJob, ours: Callable[[], Step], real: Callable[[], Any], is_sparks: Callable[[], bool]
) -> Recipe:
    """Makes a source that we read if we can, to know files and lines, and Spark reads otherwise.

    `is_sparks` is asked late, since Spark also heeds a setting that was given after the call.
    """
    call = job.call

    def by_spark() -> Step:
        rdd = real()
        return job.adopt(rdd._original, rdd._jrdd_deserializer, call)

    def source() -> Step:
        if is_sparks():
            return by_spark()
        try:
            return ours()
        except Refusal:  # such as a codec, a file system or credentials that only Hadoop has
            with contextlib.suppress(Py4JError, PySparkException):
                return by_spark()
            raise

    return Recipe(job, source)


def _note_options(real: Method, reader: Any, /, *arguments: Any, **keywords: Any) -> Any:
    reader._has_options = True
    return real(reader, *arguments, **keywords)


@traced
class _Reader:
    def text(self: Any, paths: Any, *arguments: Any, **options: Any) -> Any:
        """Returns a real DataFrame, whose `rdd` reads the lines as `textFile` does."""
        plain = not (hasattr(self, "_has_options") or any(arguments) or any(options.values()))
        frame = _read_text(self, paths, *arguments, **options)
        if not plain or frame.columns != ["value"]:
            return frame
        job, context = _job(), frame._sc
        call, listed = job.call, paths if isinstance(paths, list) else [paths]

        def ours() -> Step:
            whole = list(map(job.qualified, listed))
            lines = text_lines(job, whole, context.defaultParallelism, call)
            make_row = functools.partial(_create_row, ["value"])
            return job.add(Each("map", "f((x,))"), [lines], [make_row], call)

        is_sparks = functools.partial(job.leaves_to_spark, Use.READ_TEXT, *listed)
        rdd = job.make_rdd(_either(job, ours, lambda: frame.select("*").rdd, is_sparks), context)
        vars(frame).update(rdd=rdd, _lazy_rdd=rdd)  # where PySpark 4 and 3 keep it
        return frame
