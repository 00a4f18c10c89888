"""As much of SparkSession as leads to RDDs: its context, and `read.text(path).rdd`."""

import dataclasses
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, Self

from ....analyzer.steps import Call, Concat, Each, Split, Step, Text
from ... import inputs
from ...inputs.files import extension
from ..active import current_job, driver_only
from ..calls import traced
from ..lacking import check_settings, refuse, refuse_attribute
from ..rdd.recipe import Recipe
from ..settings import Use
from ..shipped.rows import make_row
from .conf import SparkConf
from .context import VERSION, SparkContext
from .sources import OPEN_COST, listed, partition_size

if TYPE_CHECKING:
    from ..job import ServedJob


class Builder:
    def __init__(self) -> None:
        self._conf = SparkConf()

    def config(
        self,
        key: str | None = None,
        value: Any = None,
        conf: SparkConf | None = None,
        *,
        map: dict[str, Any] | None = None,
    ) -> Self:
        pairs = conf.getAll() if conf else map.items() if map else [(str(key), value)]
        self._conf.setAll((name, str(v).lower() if isinstance(v, bool) else v) for name, v in pairs)
        return self

    def master(self, master: str) -> Self:
        return self.config("spark.master", master)

    def appName(self, name: str) -> Self:
        return self.config("spark.app.name", name)

    def enableHiveSupport(self) -> Self:
        return self

    def getOrCreate(self) -> Any:
        session = current_job().session or SparkSession(SparkContext.getOrCreate(self._conf))
        session.conf.setAll(self._conf.getAll())
        return session

    def __getattr__(self, name: str) -> NoReturn:
        refuse_attribute(self, "SparkSession.builder", name)


class _NewBuilder:
    def __get__(self, *_: object) -> Builder:
        return Builder()


class SQLContext:
    """A context that old scripts make whether or not they use it."""

    def __init__(self, sparkContext: SparkContext, *_: Any, **__: Any) -> None:
        self.sparkContext = self._sc = sparkContext

    @property
    def read(self) -> "DataFrameReader":
        return DataFrameReader(self._sc)

    def __getattr__(self, name: str) -> NoReturn:
        refuse_attribute(self, type(self).__name__, name)

    def __reduce_ex__(self, _: object) -> NoReturn:
        raise driver_only()


class SparkSession(SQLContext):
    Builder = Builder
    builder = _NewBuilder()
    version = VERSION
    _jvm = SparkContext._jvm
    _jsc = SparkContext._jsc

    def __init__(self, sparkContext: SparkContext, *_: Any, **__: Any) -> None:
        super().__init__(sparkContext)
        self.conf = sparkContext.getConf()
        current_job().session = self

    @classmethod
    def getActiveSession(cls) -> Any:
        return current_job().session

    def stop(self) -> None:
        self.sparkContext.stop()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


@traced
class DataFrameReader:
    def __init__(self, context: SparkContext) -> None:
        self._context = context

    def text(self, paths: str | list[str], *arguments: Any, **options: Any) -> "TextFrame":
        if any(arguments) or any(options.values()):
            refuse("the options of spark.read.text")
        job = current_job()
        check_settings(Use.READ_TEXT, paths)
        packed = Recipe.of(job, text_lines(job, paths, self._context.defaultParallelism, job.call))
        rows = packed.then(Each("map", "f((x,))"), partial(make_row, ["value"]))
        return TextFrame(job.make_rdd(rows, self._context))

    def __getattr__(self, name: str) -> NoReturn:
        refuse_attribute(self, "spark.read", name)


class TextFrame:
    def __init__(self, rdd: Any) -> None:
        self.rdd = rdd

    def cache(self) -> Self:
        return self

    def __getattr__(self, name: str) -> NoReturn:
        refuse_attribute(self, "DataFrame", name)


def text_lines(job: "ServedJob", paths: str | list[str], parallelism: int, call: Call) -> Step:
    """Returns the lines of the files, in the partitions that Spark SQL reads them in."""
    joined = ",".join(paths) if isinstance(paths, list) else paths
    files = [file for file in listed(job, partial(inputs.list_files, joined)) if file.size]
    size = partition_size(files, parallelism)
    splits = [split for file in files for split in _cut(file, size)]
    splits.sort(key=lambda split: split.start - split.end)
    lines = job.add(Text(tuple(splits)), [], call=call)
    return job.add(Concat(_packed(splits, size)), [lines], call=call)


def _cut(file: Split, size: int) -> Iterator[Split]:
    if extension(file) == ".gz":
        size = file.size
    for start in range(0, file.size, size):
        yield dataclasses.replace(file, start=start, end=min(start + size, file.size))


def _packed(splits: Sequence[Split], size: int) -> tuple[tuple[tuple[int, int], ...], ...]:
    """Packs splits into partitions as Spark SQL does, each until the next split would not fit."""
    groups: list[list[tuple[int, int]]] = []
    held = 0
    for index, split in enumerate(splits):
        length = split.end - split.start
        if not groups or held + length > size:
            groups.append([])
            held = 0
        groups[-1].append((0, index))
        held += length + OPEN_COST
    return tuple(map(tuple, groups))
