"""Which engine runs a script, and what is said when Spark cannot. No JVM starts here."""

import sys

import pytest
from support.commands import assert_refused, bigdebug, write
from support.spark import launched

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.engines.spark.failures import explained
from bigdebug.runner.engines.spark.needs import first_need

START = "from pyspark.sql import SparkSession\nss = SparkSession.builder.getOrCreate()\n"
COUNT = "from pyspark import SparkContext\nprint(SparkContext().parallelize([1]).count())\n"

EMBEDDED = [
    "from pyspark.sql import DataFrame, functions as F\nfrom pyspark.sql.types import *",
    "from pyspark.sql import DataFrame\ndef f(x: DataFrame) -> DataFrame: return x",
    "from pyspark.sql import Row\nRow(a=1)",
    "import pyspark\npyspark.SparkConf().set('a', 'b'); pyspark.StorageLevel(1, 1, 0, 0)",
    "ss.read.text(p).rdd.map(str)",
    "lines = ss.read.text(p).cache()\nlines.rdd.count()",
    "ss.sparkContext.range(3); sc = ss.sparkContext; sc.range(3)",
    "import duckdb\nduckdb.sql('select 1'); open(p).read(); threading.barrier",
    "# ss.read.csv(p)\n'rdd.toDF()'",
    "sc._jvm.org.apache.log4j.LogManager.getLogger('x')",
    "from . import pyspark\npyspark.anything()",
    "def (:",
]
SPARK = {
    "rdd.toDF()": "toDF",
    "anything.createDataFrame(rows)": "createDataFrame",
    "ss.read.csv(p)": "read.csv",
    "ss.read.option('a', 1).text(p).rdd": "read.option",
    "ss.read.text(p, wholetext=True).rdd": "read.text",
    "ss.read.text(p).count()": "read.text",
    "lines = ss.read.text(p); lines.rdd; lines.show()": "read.text",
    "ss.sql('select 1')": "ss.sql",
    "ss.range(3)": "ss.range",
    "def f(session: SparkSession): session.table('t')": "session.table",
    "from pyspark.mllib.stat import Statistics": "pyspark.mllib",
    "from pyspark import ml": "pyspark.ml",
    "import pyspark.sql.functions as F; F.udf(len)": "pyspark.sql.functions.udf",
    "from pyspark.sql.functions import udf\n@udf\ndef f(x): pass": "pyspark.sql.functions.udf",
    "sc.sequenceFile(p)": "sequenceFile",
    "rdd.barrier().mapPartitions(f)": "barrier",
    "sc._jsc.hadoopConfiguration().set('a', 'b')": "hadoopConfiguration",
}


@pytest.mark.parametrize("body", EMBEDDED)
def test_what_the_embedded_engine_runs_needs_no_spark(body):
    assert first_need({"job.py": START + body}) is None


@pytest.mark.parametrize("body", SPARK)
def test_the_first_need_of_spark_is_named(body):
    need = first_need({"job.py": COUNT, "lib.py": "\ufeff" + START + body})
    assert (need.file, need.what) == ("lib.py", SPARK[body])
    assert need.line >= 3


def test_without_java_the_reason_and_the_remedy_come_before_anything_runs(tmp_path):
    write(tmp_path, "lib.py", "def show(rdd):\n    rdd.toDF().show()\n")
    write(tmp_path, "job.py", "print('ran')\nimport lib\n")
    result = bigdebug("run", "job.py", cwd=tmp_path, env={"PATH": "", "JAVA_HOME": ""})
    assert_refused(result, "toDF at lib.py:2 needs Spark", "Install Java")
    assert not result.stdout


def test_without_pyspark_the_remedy_is_named(tmp_path, monkeypatch):
    write(tmp_path, "job.py", COUNT)
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(Refusal, match="pip install pyspark"):
        launched(tmp_path, ["job.py"], engine="spark")


def test_a_cluster_needs_a_shared_store(tmp_path):
    write(tmp_path, "job.py", COUNT)
    result = bigdebug("run", "--master", "spark://127.0.0.1:1", "job.py", cwd=tmp_path)
    assert_refused(result, "Pass --store")


@pytest.mark.parametrize(
    ("error", "said"),
    [
        ("x\nModuleNotFoundError: No module named 'numpy.core'\n\tat y", r"\(py\) lacks numpy\."),
        ("[PYTHON_VERSION_MISMATCH] Python in worker", "another version"),
        ("FileNotFoundError: [Errno 2] No such file: '/runs/1/lineage/0.tmp'", "cannot write to"),
        (
            "An error occurred.\n: org.apache.spark.SparkException: Job aborted: lost\n\tat y",
            "gave up on the job: org.apache.spark.SparkException: Job aborted: lost$",
        ),
    ],
)
def test_failures_that_are_no_records_fault_get_one_message(error, said):
    with pytest.raises(Refusal, match=said):
        raise explained(error, "py", "/runs/1/lineage")
