"""Which of Spark's settings could change a result, and are not heeded by our own code.

In the families of settings that govern files and Python workers, every setting could, unless it
is listed here as harmless. Other families only tune Spark, or are the application's own.
"""

import enum
import re
from collections.abc import Iterable

Setting = tuple[str, str]
HADOOP = "spark.hadoop."


class Use(enum.Flag):
    """What a job does that a setting can bear on."""

    RUN = enum.auto()
    READ = enum.auto()  # `textFile` and the like
    READ_TEXT = enum.auto()  # `spark.read.text`
    WRITE = enum.auto()
    REMOTE = enum.auto()  # any of the last three, of a URL


_HARMLESS = Use(0)
_READING = Use.READ | Use.READ_TEXT

# By the start of a name. The first that fits decides.
_HADOOP_USES = {
    "avro. ha. hadoop. hive. ipc. javax. net. orc. parquet. spark. yarn.": _HARMLESS,
    "fs.AbstractFileSystem. fs.trash. io.file.buffer.size io.serializations": _HARMLESS,
    "mapreduce.application. mapreduce.framework. mapreduce.jobhistory.": _HARMLESS,
    "mapreduce.map.memory. mapreduce.reduce. mapreduce.task.": _HARMLESS,
    "mapreduce.fileoutputcommitter.algorithm. mapreduce.fileoutputcommitter.cleanup": _HARMLESS,
    "dfs. fs.abfs fs.adl. fs.azure. fs.gs. fs.hdfs. fs.oss. fs.s3 fs.wasb google.": Use.REMOTE,
    "mapred.input. mapred.max.split. mapred.min.split. mapreduce.input.": _READING,
    "textinputformat.": _READING,
    "fs.permissions. mapred.output. mapreduce.fileoutputcommitter. mapreduce.output": Use.WRITE,
    "validateOutputSpecs": Use.WRITE,
    "": _READING | Use.WRITE,
}
_SQL_USES = {
    "adaptive. ansi. artifact. autoBroadcast avro. broadcastTimeout caseSensitive": _HARMLESS,
    "catalog cbo. codegen. crossJoin. csv. debug. execution. hive. json. legacy.": _HARMLESS,
    "optimizer. orc. parquet. pyspark. repl. session. shuffle. streaming. ui.": _HARMLESS,
    "sources.partitionOverwriteMode warehouse.": _HARMLESS,
    "": Use.READ_TEXT,
}
_PYTHON_USES = {
    "authenticate. daemon.kill factory. profile sql. task. udf. unix. use.daemon": _HARMLESS,
    "worker.faulthandler. worker.idle worker.kill worker.memory worker.reuse": _HARMLESS,
    "worker.traceback": _HARMLESS,
    "": Use.RUN,
}
_FAMILIES = {
    HADOOP: _HADOOP_USES,
    "spark.sql.": _SQL_USES,
    "spark.python.": _PYTHON_USES,
    "spark.files.": {"fetch io. overwrite useFetchCache": _HARMLESS, "": Use.READ},
    "spark.hadoopRDD.": {"": Use.READ},
    "spark.plugins": {"": Use.RUN},
    "spark.remote": {"": Use.RUN},
}
# A session hands all its settings to Hadoop, so there they need no prefix.
_UNPREFIXED = re.compile(r"(dfs|fs|io\.compression|mapred|mapreduce|textinputformat)\.")


def uses_of(name: str, value: str = "") -> Use:
    """Returns what the setting could change the results of."""
    if _UNPREFIXED.match(name):
        return uses_of(HADOOP + name, value) & (Use.READ_TEXT | Use.REMOTE)
    if name == f"{HADOOP}fs.defaultFS" and value.startswith("file:"):
        return _HARMLESS
    for family, uses in _FAMILIES.items():
        if name.startswith(family):
            rest = name.removeprefix(family)
            return next(
                use for starts, use in uses.items() if rest.startswith(tuple(starts.split()) or "")
            )
    return _HARMLESS


def first_unheeded(settings: Iterable[Setting], use: Use) -> str | None:
    """Returns the name of a setting that could change the results of that use."""
    return min((name for name, value in settings if uses_of(name, value) & use), default=None)


def with_remote(use: Use, paths: object) -> Use:
    """Returns the use, and REMOTE too if the paths hold a URL."""
    return use | Use.REMOTE if re.search(r"\b(?!file:)\w+://", str(paths)) else use
