"""The few operations on RDDs of byte arrays that the engine is made of.

These are the calls that PySpark's own `partitionBy`, `union` and `runJob` make. Going round its
RDD class saves pickling every block again, and leaves that class free to be ours.
"""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import pyspark
from pyspark.serializers import NoOpSerializer

JavaRDD = Any
BYTES = NoOpSerializer()
_PLACEMENT = 0xB16DEB  # equal partitioners let Spark unite RDDs partition by partition

# Both modules moved in PySpark 4.
_rdd: Any = sys.modules[pyspark.RDD.__module__]
_context: Any = sys.modules[pyspark.SparkContext.__module__]


class Jvm:
    def __init__(self, context: Any) -> None:
        self.context = context
        self._view = context._jvm
        self._python_rdd = self._view.PythonRDD  # each such look-up is a call to the JVM
        self._partitioner = self._view.PythonPartitioner
        self._pairwise = self._view.PairwiseRDD
        self._blanks: dict[int, JavaRDD] = {}

    def blank(self, partitions: int) -> JavaRDD:
        """Returns an RDD of empty partitions, placed as a shuffle's are."""
        if partitions not in self._blanks:
            empty = self.context._jsc.emptyRDD()
            self._blanks[partitions] = self.shuffled(empty, partitions) if partitions else empty
        return self._blanks[partitions]

    def dealt(self, items: Iterable[bytes], partitions: int) -> JavaRDD:
        """Returns an RDD of the items, in order and shared out evenly."""
        jsc = self.context._jsc
        return self.context._serialize_to_jvm(
            items,
            BYTES,
            lambda file: self._python_rdd.readRDDFromFile(jsc, file, partitions),
            lambda: self._view.PythonParallelizeServer(jsc.sc(), partitions),
        )

    def mapped(
        self,
        rdd: JavaRDD,
        function: Callable[[int, Iterator[Any]], Iterator[Any]],
        reader: Any = BYTES,
        writer: Any = BYTES,
        placed: bool = False,
    ) -> JavaRDD:
        wrapped = _rdd._wrap_function(self.context, function, reader, writer)
        return self._python_rdd(rdd.rdd(), wrapped, placed, False).asJavaRDD()

    def shuffled(self, addressed: JavaRDD, partitions: int) -> JavaRDD:
        pairs = self._pairwise(addressed.rdd()).asJavaPairRDD()
        placement = self._partitioner(partitions, _PLACEMENT)
        return self._python_rdd.valueOfPair(pairs.partitionBy(placement))

    def side_by_side(self, placed: Sequence[JavaRDD]) -> JavaRDD:
        if len(placed) == 1:
            return placed[0]
        array = self.context._gateway.new_array(self._view.JavaRDD, len(placed))
        for index, rdd in enumerate(placed):
            array[index] = rdd
        return self.context._jsc.union(array)

    def end_to_end(self, rdds: Sequence[JavaRDD]) -> JavaRDD:
        parents = self._view.PythonUtils.toSeq([rdd.rdd() for rdd in rdds])
        union = self._view.org.apache.spark.rdd.UnionRDD
        return union(self.context._jsc.sc(), parents, rdds[0].classTag()).toJavaRDD()

    def persist(self, rdd: JavaRDD) -> None:
        rdd.persist(self.context._getJavaStorageLevel(pyspark.StorageLevel.MEMORY_AND_DISK_DESER))

    def go_first(self) -> None:
        """Under fair scheduling, gives this thread's jobs the next core that is free."""
        self.context.setLocalProperty("spark.scheduler.pool", "bigdebug")

    def collect(self, rdd: JavaRDD, partitions: Sequence[int], name: str) -> list[bytes]:
        jsc = self.context._jsc
        jsc.setCallSite(name)
        try:
            address = self._python_rdd.runJob(jsc.sc(), rdd, list(partitions))
        finally:
            jsc.clearCallSite()
        items = _context._load_from_socket(address, BYTES)
        with items if hasattr(items, "__enter__") else contextlib.nullcontext(items) as stream:
            return list(stream)
