"""The installed Spark, arranged to start quickly. Run as a script, it archives Spark's classes."""

import os
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

# A JVM that maps its classes from here starts in half the time. It ignores a stale archive.
ARCHIVE = Path(sys.prefix, "spark-classes.jsa")
# Jobs this short would never repay the optimising compiler or a concurrent collector.
# With room from the start, a JVM seldom collects at all, and huge pages spare it most page faults.
BRIEF = (
    "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m -XX:+UseSerialGC -Xlog:disable "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote "
    "-Xms640m -Xmn400m -XX:MetaspaceSize=512m "
    "-XX:CompileThresholdScaling=3 -XX:+IgnoreUnrecognizedVMOptions -XX:+UseTransparentHugePages"
)
JAVA_OPTIONS = f"{BRIEF} -XX:SharedArchiveFile={ARCHIVE}" if ARCHIVE.exists() else BRIEF
TYPICAL_JOB = """
from pyspark.sql import SparkSession, functions as F
spark = SparkSession.builder.config("spark.sql.shuffle.partitions", 2).getOrCreate()
spark.sparkContext.textFile(__file__).keyBy(len).reduceByKey(max).collect()
rows = spark.read.csv(__file__)
rows.join(rows, "_c0").groupBy(F.udf(str, useArrow=False)("_c0")).count().orderBy("count").show()
rows.write.parquet("rows")
spark.read.parquet("rows").write.json("copy")
spark.sql("SELECT rank() OVER (ORDER BY _c0) FROM {rows}", rows=rows).toPandas()
"""


def installed(package):
    return Path(find_spec(package).origin).parent


def spark_home(folder):
    """Links to the installed Spark, since a local cluster writes its `work` folder in there."""
    # A folder in the zip's place spares each Python worker the compiling of all that it imports.
    library = folder / "python" / "lib" / "pyspark.zip"
    library.mkdir(parents=True)
    for package in ("pyspark", "py4j"):
        (library / package).symlink_to(installed(package))
    for name in ("bin", "jars", "sbin"):
        (folder / name).symlink_to(installed("pyspark") / name)
    return str(folder)


def archive_classes():
    home = installed("pyspark")
    environment = os.environ | {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_SUBMIT_OPTS": f"{BRIEF} -XX:ArchiveClassesAtExit={ARCHIVE}",
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.py").write_text(TYPICAL_JOB)
        submit = [home / "bin" / "spark-submit", "--conf", "spark.log.level=ERROR", "job.py"]
        subprocess.run(submit, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)


if __name__ == "__main__":
    archive_classes()
