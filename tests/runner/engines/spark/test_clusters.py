"""Executors in processes of their own, `spark-submit`, and the oldest PySpark that we support."""

import json
import re
from pathlib import Path

import pytest
from support.commands import BIN, ROOT, assert_refused, bigdebug, execute, instrument, write
from support.spark import QUICK, bare_python
from support.versions import IS_SPARK_4

from bigdebug.runner.store.store import Store

pytestmark = pytest.mark.spark

CLUSTER = "local-cluster[2,1,1024]"
FLIGHTS = ROOT / "corpus" / "flights"

# The first task to see the last line ends its own executor, whose shuffle files go with it.
SABOTAGE = """
    import os, signal

    def survive(line, last, marker):
        if line == last and not os.path.exists(marker):
            open(marker, "w").close()
            pid = os.getpid()
            while b"CoarseGrainedExecutorBackend" not in open(f"/proc/{pid}/cmdline", "rb").read():
                pid = int(open(f"/proc/{pid}/stat").read().rpartition(")")[2].split()[1])
            os.kill(pid, signal.SIGKILL)
            os._exit(1)
        return line
"""


def without_times(path):
    findings = json.loads(Path(path).read_text())["findings"]
    keys = ("kind", "summary", "count", "traced", "inputs", "operations")
    return [{key: finding[key] for key in keys} for finding in findings]


def counts(store):
    return [step.counts for step in Store(str(store)).open(None).record.steps]


def test_a_cluster_that_lacks_us_and_loses_an_executor_gives_the_same_findings(tmp_path):
    executors = bare_python(tmp_path / "bare", "numpy")
    for name in ("bigdebug", "cloudpickle", "lz4", "numba", "pyroaring"):
        assert execute(executors, "-c", f"import {name}", cwd=tmp_path).returncode
    data, marker = FLIGHTS / "flights.csv", tmp_path / "killed"
    last = data.read_text().splitlines()[-1]
    job, found = re.subn(
        r"textFile\((.*?)\)",
        rf"textFile(\1, 4).map(lambda x: __import__('faults.kill').kill.survive(x, {last!r}, "
        rf"{str(marker)!r}))",
        (FLIGHTS / "job.py").read_text(),
    )
    assert found == 1
    write(tmp_path, "job.py", job + "import faults.kill\n")
    write(tmp_path, "faults/kill.py", SABOTAGE)
    debug = ["debug", "--test", "value >= 0", "--no-mutation"]
    environment = {"PYSPARK_PYTHON": executors, "PYTHONPATH": ""}

    def run(name, *options):
        place = ["--store", tmp_path / name, "--json", f"{name}.json"]
        result = bigdebug(*debug, *place, *options, cwd=tmp_path, env=environment)
        assert result.returncode == 1, result.stderr
        return without_times(tmp_path / f"{name}.json")

    on_the_cluster = run("shared", "--allow-effects", "--master", CLUSTER, "job.py", data)
    assert marker.exists()
    assert on_the_cluster[0]["operations"][0]["code"] == "hours - 24"
    assert on_the_cluster == run("embedded", "job.py", data)
    assert counts(tmp_path / "shared") == counts(tmp_path / "embedded")
    assert run("shared") == on_the_cluster  # a later process starts the cluster again


def test_a_cluster_reuses_the_shuffle_that_it_left_in_the_shared_store(tmp_path):
    (tmp_path / "in.txt").write_text("a 1\nb 2\na 7\nb 4\n")
    script = """
        from pyspark import SparkContext
        pairs = SparkContext().textFile("%s", 2).map(str.split)
        print(sorted(pairs.groupByKey(2).mapValues(%s).collect()))
    """
    store = ["--store", tmp_path / "shared"]

    def run(function):
        write(tmp_path, "job.py", script % (tmp_path / "in.txt", function))
        return bigdebug(
            "run", "--master", "local-cluster[1,2,1024]", *store, "job.py", cwd=tmp_path
        )

    assert run("min").stdout == "[('a', '1'), ('b', '2')]\n"
    first = Store(tmp_path / "shared").latest()
    edited = run("max")
    assert edited.stdout == "[('a', '7'), ('b', '4')]\n", edited.stderr
    assert f"Reused the shuffle for groupByKey at job.py:3 from run {first.id}" in edited.stderr
    assert len(Store(tmp_path / "shared").latest().results.names()) == 2  # of the last stage alone
    traced = bigdebug("trace", *store, "--where", "key == 'a'", cwd=tmp_path)
    assert re.findall(r"in.txt +(\d)", traced.stdout) == ["1", "3"], traced.stderr

    for result in tmp_path.glob("shared/runs/*/results/*"):
        result.write_bytes(result.read_bytes()[:-1] + b"!")
    again = run("max")
    assert again.stdout == edited.stdout, again.stderr
    assert "missing or damaged" in again.stderr


def test_executors_without_numpy_get_one_message(tmp_path):
    environment = {"PYSPARK_PYTHON": bare_python(tmp_path / "bare"), "PYTHONPATH": ""}
    job = [FLIGHTS / "job.py", FLIGHTS / "flights.csv"]
    result = bigdebug("run", "--engine", "spark", *job, cwd=tmp_path, env=environment)
    assert_refused(result, "lacks numpy", "PYSPARK_PYTHON")


def test_an_instrumented_script_runs_under_spark_submit(tmp_path):
    data = FLIGHTS / "flights.csv"
    assert not instrument(FLIGHTS / "job.py", "-o", "job.py", cwd=tmp_path).returncode
    submit = [BIN / "spark-submit", "--master", "local[2]", *QUICK, "job.py", data]
    result = execute(*submit, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    assert Store(str(tmp_path / ".bigdebug")).open(None).record.engine == "spark"
    debugged = bigdebug("debug", "--test", "value >= 0", "--no-mutation", cwd=tmp_path)
    assert "hours - 24" in debugged.stdout, debugged.stderr
    assert bigdebug("run", FLIGHTS / "job.py", data, cwd=tmp_path).stdout in result.stdout


@pytest.mark.skipif(IS_SPARK_4, reason="`make test-versions` installs PySpark 3.5")
def test_pyspark_3_5(tmp_path):
    (tmp_path / "in.txt").write_text("a 1\nb 2\na -9\n")
    script = """
        from operator import add
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.getOrCreate()
        sc = spark.sparkContext
        factor, seen = sc.broadcast(2), sc.accumulator(0)
        def parse(row):
            seen.add(1)
            key, number = row.value.split()
            return key, int(number) * factor.value
        pairs = spark.read.text("in.txt").rdd.map(parse).cache()
        names = pairs.toDF(["key", "n"]).rdd.map(lambda row: (row.key, row.n)).keys()
        print(sc.version[:3], names.union(names).count(), seen.value)
        pairs.reduceByKey(add).join(sc.parallelize(["a", "b"]).keyBy(str)).collect()
    """
    write(tmp_path, "job.py", script)
    options = ["--test", "value[0] > 0", "--no-mutation", "--show-output"]
    result = bigdebug("debug", *options, "job.py", cwd=tmp_path)
    assert result.returncode == 1, result.stderr
    assert "3.5 6 3" in result.stderr
    assert re.search(r"in.txt:3 .*a -9", result.stdout)
