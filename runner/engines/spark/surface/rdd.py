"""An RDD that is an instance of the real class, and builds our plan."""

import functools
from collections.abc import Callable, Iterator
from typing import Any, Self

import pyspark
from pyspark.serializers import AutoBatchedSerializer, CPickleSerializer

from ....surface.calls import traced
from ....surface.rdd.core import Core
from ....surface.rdd.rdd import PlannedRDD
from ....surface.rdd.recipe import Recipe
from ....surface.rdd.saves import CODECS
from ....surface.settings import Use
from ....urls import is_remote
from ..jvm import BYTES, JavaRDD
from .job import SparkJob

Real: Any = pyspark.RDD
BATCHES = AutoBatchedSerializer(CPickleSerializer())  # type: ignore[no-untyped-call]


def _by_spark(name: str) -> Callable[..., Any]:
    """Makes a method that leaves an action to Spark, and counts its records as outputs."""
    real = getattr(Real, name)

    @functools.wraps(real)
    def action(self: "SparkRDD", *arguments: Any, **keywords: Any) -> Any:
        job = self._job
        step = self._recipe.afresh()
        # The action may map the records first, as a text file's does, which is no step of ours.
        outputs = PlainRDD(job.export(step, BATCHES, job.call, "records"), self.ctx, BATCHES)
        with job.engine.watching():
            return real(outputs, *arguments, **keywords)

    return action


class PlainRDD(Real):  # type: ignore[misc]
    """Stays one of Spark's own, as do the RDDs that are mapped from it."""


class _Layout(Real):  # type: ignore[misc]
    """As the first base, this lets a real RDD change its class to ours."""


@traced
class SparkRDD(_Layout, PlannedRDD, Core, Real):  # type: ignore[misc]
    _job: SparkJob
    _jrdd_deserializer: Any = BATCHES
    _bypass_serializer = False
    _original: JavaRDD = None  # the RDD of Spark's that this one was made from
    _exported: tuple[int, JavaRDD] | None = None
    has_resource_profile = False

    @property
    def _jrdd(self) -> JavaRDD:
        if self._original and not self._recipe.is_stored:
            return self._original
        step = self._recipe.step()
        if not self._exported or self._exported[0] != step.id:
            if self._bypass_serializer:
                self._jrdd_deserializer = BYTES
            call = self._job.call_into_pyspark()
            self._exported = step.id, self._job.export(step, self._jrdd_deserializer, call)
        return self._exported[1]

    def saveAsTextFile(self, path: str, compressionCodecClass: str | None = None) -> None:
        if self._is_hadoops(path) or (compressionCodecClass or None) not in CODECS:
            _by_spark("saveAsTextFile")(self, path, compressionCodecClass)
        else:
            super().saveAsTextFile(path, compressionCodecClass)

    def saveAsPickleFile(self, path: str, batchSize: int = 10) -> None:
        if self._is_hadoops(path):
            _by_spark("saveAsPickleFile")(self, path, batchSize)
        else:
            super().saveAsPickleFile(path, batchSize)

    saveAsHadoopDataset = _by_spark("saveAsHadoopDataset")
    saveAsHadoopFile = _by_spark("saveAsHadoopFile")
    saveAsNewAPIHadoopDataset = _by_spark("saveAsNewAPIHadoopDataset")
    saveAsNewAPIHadoopFile = _by_spark("saveAsNewAPIHadoopFile")
    saveAsSequenceFile = _by_spark("saveAsSequenceFile")

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Any]:
        records = _by_spark("toLocalIterator")(self, prefetchPartitions)

        def watched() -> Iterator[Any]:
            with self._job.engine.watching():
                yield from records

        return watched()

    def withResources(self, profile: Any) -> Self:
        """Has Spark compute this RDD under that profile from here on."""
        Real.withResources(self, profile)
        adopt(self, self._job, self._jrdd, self._jrdd_deserializer)
        return self

    def _is_hadoops(self, path: str) -> bool:
        """Whether Spark must write the path. It has the credentials for remote ones."""
        job = self._job
        return isinstance(path, str) and (
            is_remote(job.qualified(path)) or job.leaves_to_spark(Use.WRITE, path)
        )


def adopt(rdd: Any, job: SparkJob, original: JavaRDD, serializer: Any) -> None:
    """Turns an RDD that PySpark has just made into one of ours, in place."""
    call, context = job.call_into_pyspark(), rdd.ctx
    vars(rdd).clear()
    rdd.__class__ = SparkRDD
    rdd.__init__(Recipe(job, lambda: job.adopt(original, serializer, call)), context)
    rdd._original, rdd._jrdd_deserializer = original, serializer
