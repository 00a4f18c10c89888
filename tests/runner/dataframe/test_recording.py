"""A DataFrame script behaves under `bigdebug run` as it does without it."""

import contextlib
import io
import re
import runpy

import pytest
from support.commands import write
from support.installation import installed
from support.spark import launched, run_body

pytestmark = pytest.mark.spark

EXAMPLES = installed("pyspark") / "examples/src/main/python/sql"
# The package lacks the files that basic.py reads. hive.py needs a JVM of its own, jdbc.py a
# database, and datasource.py fails under plain Python.
OFFLINE = ["basic.py", "arrow.py", "udtf.py"]
PEOPLE = {
    "people.json": '{"name": "Ada"}\n{"name": "Ben", "age": 31}\n{"name": "Cy", "age": 17}\n',
    "people.txt": "Ada, 40\nBen, 31\nCy, 17\n",
}


@pytest.mark.parametrize("name", OFFLINE)
def test_an_example_prints_the_same(on_spark, tmp_path, name):
    for file, text in PEOPLE.items():
        write(tmp_path, file, text)
    text = (EXAMPLES / name).read_text().replace("examples/src/main/resources", str(tmp_path))
    warehouse = f".config('spark.sql.warehouse.dir', '{tmp_path}/tables').getOrCreate()"
    text = text.replace(".getOrCreate()", warehouse)
    script = write(tmp_path, name, "import numpy; numpy.random.seed(0)\n" + text)
    with contextlib.redirect_stdout(io.StringIO()) as plain:
        runpy.run_path(str(script), run_name="__main__")
    run, printed = launched(tmp_path, [name])
    assert run.record.status == 0 and run.record.engine == "spark"
    # The last table of udtf.py has two files, which Spark reads in the order of their random names.
    compared = sorted if name == "udtf.py" else list
    assert compared(printed.splitlines()) == compared(plain.getvalue().splitlines())
    shows = {at for at, line in enumerate(text.splitlines(), 2) if re.match(r"[^#]*\.show\(", line)}
    shown = {action.call.line for action in run.record.actions if action.call.method == "show"}
    assert len(shown) > 5 and shown <= shows


def test_the_script_sees_real_frames_and_its_calls_are_steps(on_spark, tmp_path):
    run, printed = run_body(
        tmp_path,
        """
        import random; from pyspark.sql import Column, DataFrame, functions as F
        people = spark.createDataFrame([("a", 1)], "name string, n int")
        more = (people
            .withColumn("m", people.n + 1)
            .filter(F.col("m") > 1))
        print(isinstance(more, DataFrame), isinstance(more.m, Column), more.cache() is more)
        print(more.schema.simpleString(), more.collect(), more.rdd.first())
        random.seed(1); one = people.sample(0.5); random.seed(1)
        print(one.sameSemantics(people.sample(0.5, random.randint(0, 2**63 - 1))))
        """,
    )
    row = "Row(name='a', n=1, m=2)"
    assert printed == f"True True True\nstruct<name:string,n:int,m:int> [{row}] {row}\nTrue\n"
    steps = [(s.call.line, s.call.method) for s in run.record.steps]
    assert steps[:4] == [(4, "createDataFrame"), (6, "withColumn"), (7, "filter"), (8, "cache")]
