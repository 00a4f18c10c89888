"""Computes a frame's first rows on the calling thread, so that they wait for no core of Spark's."""

import contextlib
from collections.abc import Iterator
from typing import Any

from pyspark.serializers import CPickleSerializer
from pyspark.sql import DataFrame

from .session import Catalyst
from .trees import Java


def first_rows(catalyst: Catalyst, frame: DataFrame, count: int) -> list[Any]:
    """Only the last stage runs here. Spark schedules any shuffle or broadcast before it."""
    limited = catalyst.plan("LocalLimit", catalyst.literal(count), catalyst.analysed(frame))
    pickled = catalyst.frame(limited)._jdf.javaToPython().rdd()
    rows: list[Any] = []
    for partition in pickled.partitions():
        with _task(catalyst, partition.index()) as task:
            batches = pickled.iterator(partition, task)
            while batches.hasNext():
                rows += CPickleSerializer().loads(batches.next())  # type: ignore[no-untyped-call]
        if len(rows) >= count:
            break
    return rows[:count]


@contextlib.contextmanager
def _task(catalyst: Catalyst, partition: int) -> Iterator[Java]:
    """Does for this thread what Spark's `Task.run` does around a task."""
    java: Java = catalyst.session._jvm
    spark, session = java.org.apache.spark, catalyst.session._jsparkSession
    number = session.sparkContext().taskScheduler().newTaskId()
    blocks = _service(java, "blockManager", spark.storage.BlockManager)
    pool = _service(java, "memoryManager", spark.memory.MemoryManager)
    memory = spark.memory.TaskMemoryManager(pool, number)
    current = catalyst.singleton("org.apache.spark.TaskContext")
    task = current.empty()  # as the constructor differs between versions
    own = {"partitionId": partition, "taskAttemptId": number, "taskMemoryManager": memory}
    for name, value in own.items():
        field = task.getClass().getDeclaredField(name)
        field.setAccessible(True)
        field.set(task, value)
    settings = java.scala.collection.JavaConverters.mapAsJavaMap(session.conf().getAll())
    task.getLocalProperties().putAll(settings)  # where a task looks for the time zone and the like
    blocks.registerTask(number)
    current.setTaskContext(task)
    try:
        yield task
    finally:
        task.markTaskCompleted(catalyst.nothing)
        current.unset()
        blocks.releaseAllLocksForTask(number)
        memory.cleanUpAllAllocatedMemory()


def _service(java: Java, name: str, kind: Java) -> Java:
    """py4j cannot call `SparkEnv` in Spark 4.3: one of its methods names a class that is absent."""
    invoke, spark = java.java.lang.invoke, java.org.apache.spark
    signature = invoke.MethodType.methodType(kind._java_lang_class)
    environment = spark.SparkContext.getOrCreate().env()
    getter = invoke.MethodHandles.publicLookup().bind(environment, name, signature)
    return getter.invokeWithArguments([])
