"""The context's methods that make RDDs and shared variables, on either engine."""

import builtins
import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from ....analyzer.errors import Refusal
from ....analyzer.steps import Each, Split, Step, Text
from ... import inputs
from ..active import current_job
from ..calls import traced
from ..evidence import reading_noter
from ..lacking import check_settings
from ..rdd.core import Core, recipe_of
from ..rdd.recipe import Recipe, union_placement, unite
from ..settings import Use
from ..shipped import parts
from ..shipped.variables import Accumulator, AccumulatorParam, AddingAccumulatorParam, Broadcast

if TYPE_CHECKING:
    from ..job import ServedJob

LARGEST_BATCH = 1024  # `parallelize` deals out batches of records
OPEN_COST = 4 << 20  # what Spark adds to each file's size when it packs files into partitions
LARGEST_PARTITION = 128 << 20


@traced
class Sources:
    defaultParallelism: Any
    defaultMinPartitions: Any
    _batchSize: int

    def parallelize(self, c: Iterable[Any], numSlices: int | None = None) -> Any:
        count = self.defaultParallelism if numSlices is None else int(numSlices)
        if count < 1:
            raise ValueError("Number of partitions must be positive.")
        records = c if isinstance(c, builtins.range) else list(c)
        batch = max(1, min(len(records) // count, self._batchSize or LARGEST_BATCH))
        if isinstance(records, builtins.range):
            batch = 1
        batches = -(-len(records) // batch)
        edges = [index * batches // count * batch for index in builtins.range(count + 1)]
        job = current_job()
        step = job.give([records[low:high] for low, high in itertools.pairwise(edges)], job.call)
        return job.make_rdd(Recipe.of(job, step), self)

    def range(
        self, start: int, end: int | None = None, step: int = 1, numSlices: int | None = None
    ) -> Any:
        start, end = (0, start) if end is None else (start, end)
        return self.parallelize(builtins.range(start, end, step), numSlices)

    def emptyRDD(self) -> Any:
        job = current_job()
        return job.make_rdd(Recipe.of(job, job.give([], job.call)), self)

    def union(self, rdds: Sequence[Core]) -> Any:
        job, sides = current_job(), [recipe_of(rdd) for rdd in rdds]
        steps = [side.step() for side in sides]
        placement = union_placement(sides)
        hidden = placement and dataclasses.replace(placement, visible=False)
        return job.make_rdd(unite(steps, hidden, job), self)

    def textFile(
        self, name: str, minPartitions: int | None = None, use_unicode: bool = True
    ) -> Any:
        job, count = current_job(), minPartitions or self.defaultMinPartitions
        call = job.call
        check_settings(Use.READ, name)

        def source() -> Step:
            splits = listed(job, partial(inputs.splits, name, count))
            return job.add(Text(splits, use_unicode), [], call=call)

        return job.make_rdd(Recipe(job, source), self)

    def wholeTextFiles(
        self, path: str, minPartitions: int | None = None, use_unicode: bool = True
    ) -> Any:
        count = minPartitions or self.defaultMinPartitions

        def grouped(directory: str) -> list[list[Split]]:
            files = inputs.list_files(path, directory)
            return _filled(files, math.ceil(sum(file.size for file in files) / count))

        return self._files(path, grouped, Each("map"), partial(parts.read_text, use_unicode))

    def binaryFiles(self, path: str, minPartitions: int | None = None) -> Any:
        count = max(minPartitions or 0, self.defaultParallelism)

        def grouped(directory: str) -> list[list[Split]]:
            files = inputs.list_files(path, directory)
            return _filled(files, partition_size(files, count))

        return self._files(path, grouped, Each("map"), parts.read_bytes)

    def binaryRecords(self, path: str, recordLength: int) -> Any:
        def grouped(directory: str) -> list[list[Split]]:
            return [[file] for file in inputs.list_files(path, directory)]

        return self._files(path, grouped, Each("flat"), partial(parts.read_records, recordLength))

    def pickleFile(self, name: str, minPartitions: int | None = None) -> Any:
        count = minPartitions or self.defaultMinPartitions

        def grouped(directory: str) -> list[list[Split]]:
            return [[] if each.start else [each] for each in inputs.splits(name, count, directory)]

        return self._files(name, grouped, Each("flat"), parts.read_pickles)

    def broadcast(self, value: Any) -> Broadcast[Any]:
        driver = current_job().driver
        key = driver.fresh_id()
        # Replays need every value, also those that the script destroys.
        release = (lambda _: None) if driver.settings.lineage else driver.unshare
        broadcast = Broadcast(key, value, release)
        driver.share(key, broadcast.pickled)
        return broadcast

    def accumulator(
        self, value: Any, accum_param: AccumulatorParam[Any] | None = None
    ) -> Accumulator[Any]:
        if accum_param is None:
            kinds = [kind for kind in (int, float, complex) if isinstance(value, kind)]
            if not kinds:
                raise TypeError(f"No default accumulator param for type {type(value)}")
            accum_param = AddingAccumulatorParam(kinds[0]())
        job = current_job()
        accumulator = Accumulator(job.driver.fresh_id(), value, accum_param)
        job.accumulators[accumulator.aid] = accumulator
        job.driver.accumulators[accumulator.aid] = accumulator.add
        accumulator.on_use = reading_noter(job.driver.record, accumulator.aid)
        return accumulator

    def runJob(
        self,
        rdd: Any,
        partitionFunc: Callable[[Iterable[Any]], Iterable[Any]],
        partitions: Sequence[int] | None = None,
        allowLocal: bool = False,
    ) -> list[Any]:
        step = recipe_of(rdd.mapPartitions(partitionFunc)).step()
        if any(not 0 <= partition < step.partitions for partition in partitions or ()):
            raise ValueError("Attempting to access a non-existent partition.")
        return current_job().collect(step, partitions=partitions)

    def _files(
        self,
        paths: str,
        grouped: Callable[[str], list[list[Split]]],
        each: Each,
        read: Callable[..., Any],
    ) -> Any:
        """Returns an RDD whose first step holds files, which the workers then read."""
        job = current_job()
        call = job.call
        check_settings(Use.READ, paths)

        def source() -> Step:
            groups = listed(job, grouped)
            files = [[parts.WholeFile(**vars(file)) for file in group] for group in groups]
            return job.give(files, call)

        return job.make_rdd(Recipe(job, source).then(each, read), self)


def listed(job: "ServedJob", lister: Callable[[str], Any]) -> Any:
    """Returns what `lister` finds from the folder that the script started in."""
    try:
        return lister(job.driver.record.directory)
    except Refusal as refusal:
        raise job.refuse_path(str(refusal)) from None


def partition_size(files: Sequence[Split], parallelism: int) -> int:
    cost = sum(file.size + OPEN_COST for file in files)
    return min(LARGEST_PARTITION, max(OPEN_COST, cost // parallelism))


def _filled(files: Sequence[Split], size: int) -> list[list[Split]]:
    """Packs files into partitions of `size` bytes, as Hadoop does. Empty files go with the rest."""
    groups: list[list[Split]] = []
    start = held = 0
    for end, file in enumerate(files, 1):
        if (held := held + file.size) >= size > 0:
            groups.append([each for each in files[start:end] if each.size])
            start, held = end, 0
    rest = [file for index, file in enumerate(files) if index >= start or not file.size]
    return [*groups, rest] if rest else groups
