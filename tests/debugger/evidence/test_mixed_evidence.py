"""Derivations that go into udfs, and across conversions between RDDs and frames."""

import pytest
from support.frames import frame_run

from bigdebug.analyzer.evidence.cells import Cell
from bigdebug.analyzer.evidence.contrast import Events, Subject
from bigdebug.analyzer.evidence.derivation import Deriver
from bigdebug.analyzer.evidence.events.occurrence import Trial
from bigdebug.analyzer.evidence.python.dependencies import PythonDependencies
from bigdebug.analyzer.search.budget import Budget
from bigdebug.analyzer.search.records import Records
from bigdebug.debugger.dataflow.opening import dataflow_of
from bigdebug.debugger.reopen import reopen
from bigdebug.rewriter.probes.tracing import CallTracer
from bigdebug.rewriter.program import Program

pytestmark = pytest.mark.spark

START = """
RATES = {{"a": 2}}
def fare(zone, km):
    return RATES.get(zone, 0) * km + 1
def ride(line):
    zone, km = line.split(",")
    return Row(zone=zone, km=int(km))
frame = spark.read.csv("{0}/rides.csv", "zone string, km int")
rides = spark.sparkContext.textFile("{0}/rides.csv").map(ride)
"""
JOBS = {
    "udf": 'frame.select("zone", F.udf(fare, "int")("zone", F.col("km") * 2).alias("x"))',
    "to_rdd": 'frame.withColumn("m", F.col("km") * 1000).rdd.map(lambda r: (r.zone, r.m + 1))',
    "to_frame": 'rides.toDF().groupBy("zone").agg(F.sum("km").alias("x"))',
    "of_dicts": """spark.createDataFrame(rides.map(lambda r: {"x": r.km + 1, "zone": r.zone}),
        "zone string, x int")""",
    "both_ways": """rides.toDF().select("zone", (F.col("km") * 2).alias("m"))
        .rdd.map(lambda r: (r[0], -r["m"]))""",
}


@pytest.fixture(scope="module")
def derive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    (folder / "rides.csv").write_text("a,3\nb,7\na,4\n")
    actions = "".join(f"({code}).collect()\n" for code in JOBS.values())
    with (
        frame_run(folder, START.format(folder) + actions) as (run, _),
        reopen(run._opened.folder) as stored,
    ):
        made = [each for each in stored.record.actions if each.call.method == "collect"]
        actions = dict(zip(JOBS, made, strict=True))
        tracer = CallTracer(Program(stored.record.sources, folder).probed)

        def derive(name):
            """The second column of the output for "b"."""
            dataflow = dataflow_of(stored, actions[name].stage)
            outputs = dataflow.table(dataflow.inputs(), Budget())
            trial = Trial(outputs, True, PythonDependencies(tracer))
            (row,) = (each for each in outputs.rows if outputs.record(each.cells)[0] == "b")
            cell = trial.dependencies.record(row, (1,)) if outputs.step else Cell(row, 1)
            events = Events(trial)
            counted = events.contrast([Subject(Cell(row), [cell])], [])
            deriver = Deriver(trial, events, lambda _: ("job.py", 1), None, Records())
            derived = deriver.derive([cell])
            inputs = dataflow.describe(Records.of(*(ref for _, ref in derived if ref)))
            lines = [
                f"{value.value} = {f'line {inputs[ref].line}' if ref else value.how}"
                for value, ref in derived
            ]
            return lines, {each.example.kind for each in counted}

        yield derive


def test_the_operations_of_a_udf_are_listed_under_its_call(derive):
    lines, kinds = derive("udf")
    assert lines[0] == "1 = fare(zone, km * 2)"
    assert lines[4:8] == [
        "1 = RATES.get(zone, 0) * km + 1",
        "0 = RATES.get(zone, 0) * km",
        "0 = RATES.get(zone, 0)",
        """{'a': 2} = {"a": 2}""",
    ]
    assert lines[8:] == ["'b' = line 2", "14 = km * 2"]
    assert "default-born" in kinds


PARSED = ["7 = int(km)", """'7' = line.split(",")[1]""", "'b,7' = line 2"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("to_rdd", ["7001 = r.m + 1", "7000 = km * 1000", "7 = line 2"]),
        ("to_frame", ["7 = sum(km) over 1 row", *PARSED]),
        ("of_dicts", ["8 = r.km + 1", *PARSED]),
        ("both_ways", ['-14 = -r["m"]', "14 = km * 2", *PARSED]),
    ],
)
def test_a_value_is_followed_across_a_conversion(derive, name, expected):
    assert derive(name)[0] == expected
