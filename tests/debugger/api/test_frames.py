"""The API and the commands on DataFrame steps, and on jobs that cross to RDDs and back."""

import io
import sys

import pytest
from pyspark.sql import Row
from support.commands import write
from support.frames import frame_run, places

import bigdebug
from bigdebug import Refusal
from bigdebug.cli.breakpoint import breakpoint
from bigdebug.cli.trace import trace
from bigdebug.ui.routes import application
from bigdebug.ui.session import Session
from bigdebug.ui.trail import Trail

pytestmark = pytest.mark.spark

JOB = """
orders = spark.read.csv(here + "orders.csv", header=True, inferSchema=True).cache()
names = spark.read.json(here + "names.json")
paid = orders.filter(orders.units > 0)
price = F.udf(lambda units: 10 * units, "int")
priced = paid.withColumn("cents", price("units"))
joined = priced.join(names, "id")
totals = joined.groupBy("name").agg(F.sum("cents").alias("total"))
ranked = totals.orderBy(F.desc("total"))

pairs = sc.textFile(here + "words.txt", 2).flatMap(str.split).map(lambda word: (word, 1))
counted = pairs.reduceByKey(add)
words = counted.toDF(["word", "n"])
frequent = words.filter("n > 1")
frequent.show()
ids = paid.select("id")
tallies = ids.rdd.map(lambda row: (row.id, 1)).reduceByKey(add)
tallies.collect()
letters = spark.createDataFrame([("aab",)]).select(F.explode(F.split("_1", "")).alias("letter"))
drawn = spark.range(200).sample(0.5).filter(F.rand() < 0.5)
letters.collect(); print(drawn.collect())
ranked.write.json(here + "out")
glimpsed = sc.textFile(here + "more.txt", 5).map(lambda line: (line,)).toDF(); glimpsed.first()
"""
ANN, BO = Row(name="Ann", total=40), Row(name="Bo", total=20)


@pytest.fixture(scope="module")
def job(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frames")
    write(folder, "orders.csv", "id,units\na,1\nb,2\na,3\nc,4\nb,-1\n")
    write(folder, "names.json", '{"id": "a", "name": "Ann"}\n{"id": "b", "name": "Bo"}\n')
    write(folder, "words.txt", "to be\nor not\nto see\nand then\nsome more\n")
    write(folder, "more.txt", "1\n2\n3\n4\n5\n")
    with frame_run(folder, JOB) as (run, printed):
        yield run, folder, printed


@pytest.fixture
def run(job):
    return job[0]


def test_steps_have_their_lines_variables_and_counts(run):
    assert "ranked" in str(run.counts())
    steps = {step.name: (step.line, step.method, step.records) for step in run.steps}
    assert steps["orders"] == (5, "cache", 5)
    assert steps["paid"] == (7, "filter", 4)
    assert steps["joined"] == (10, "join", 3)
    assert steps["frequent"] == (17, "filter", 1)


def test_an_output_goes_back_a_step_at_a_time_and_into_either_side(run):
    ann = run.outputs().where("name == 'Ann'")
    assert run.outputs().values() == [ANN, BO]
    assert sorted(row.cents for row in ann.back().back()) == [10, 30]
    assert len(ann.back().back().back().steps) == 2
    assert places(ann.at("names")) == {"names.json:1"}
    assert ann.at(7).values() == [Row(id="a", units=1), Row(id="a", units=3)]
    assert places(ann.inputs()) == {"orders.csv:2", "orders.csv:4", "names.json:1"}


def test_a_line_and_a_row_go_forward(run):
    assert run.line("orders.csv", 3).outputs(25).values() == [BO]
    assert not run.line("orders.csv", 6).outputs(25)
    row = run.records("paid").where("units == 3")
    assert row.forward().values() == [Row(id="a", units=3, cents=30)]
    assert row.outputs().values() == [ANN]


def test_equal_items_of_one_row_are_told_apart(run):
    first = run.records("letters")[0]
    assert [row.letter for row in first.without().values()] == ["a", "b"]


def test_a_replay_makes_the_draws_of_the_run(job):
    assert repr(job[0].records("drawn").values()) == job[2].splitlines()[-1]


def test_the_job_is_replayed_on_a_trace_or_without_it_and_writes_nothing(job):
    run, folder, _ = job
    written = {file: file.stat().st_mtime_ns for file in folder.glob("out/*")}
    assert run.outputs()[1].inputs().replay().values() == [BO]
    assert run.records("priced").where("cents == 30").without().values() == [BO, Row("Ann", 10)]
    assert run.outputs()[0].at("paid").apply(lambda rows: rows.map(lambda r: r.units)) == [1, 3]
    assert written and written == {file: file.stat().st_mtime_ns for file in folder.glob("out/*")}


def test_a_breakpoint_steps_resumes_and_enters_a_udf(run, monkeypatch, capsys):
    point = run.breakpoint("paid")
    assert point.step_over().step == "job.py:9 priced = withColumn"
    assert point.resume().values() == [ANN, BO]
    assert point.resume("lambda units: -units").values() == [("Bo", -2), ("Ann", -4)]
    monkeypatch.setattr(sys, "stdin", io.StringIO("p units * 1000\ncontinue\n"))
    assert point.pdb(2) == 30 and "3000" in capsys.readouterr().out
    with pytest.raises(Refusal, match="no function of yours"):
        run.breakpoint("priced").resume("lambda x: x")


def test_a_trace_crosses_to_df(run):
    outputs = run.outputs(18)
    assert outputs.values() == [Row(word="to", n=2)]
    assert outputs.inputs().exact and places(outputs.inputs()) == {"words.txt:1", "words.txt:3"}
    assert outputs.back().back().values() == [("to", 2)]
    assert run.records("counted").where("key == 'or'").forward().values() == [Row("or", 1)]
    assert run.line("words.txt", 3).outputs().values() == outputs.values()
    assert run.line("words.txt", 3).without().values() == []
    assert places(run.records("words").where("word == 'more'").inputs()) == {"words.txt:5"}


def test_rows_that_the_run_never_reached_are_traced_too(run):
    assert places(run.records("glimpsed")[-1].inputs()) == {"more.txt:5"}


def test_a_trace_crosses_rdd(run):
    a = run.outputs(21).where("key == 'a'")
    assert a.inputs().exact and places(a.inputs()) == {"orders.csv:2", "orders.csv:4"}
    assert a.at("ids").values() == [Row(id="a")] * 2
    assert a.inputs()[0].outputs().values() == [("a", 2)]
    assert sorted(a.inputs()[0].without().values()) == [("a", 1), ("b", 1), ("c", 1)]


def test_a_wrong_address_or_guard_is_refused(run):
    with pytest.raises(Refusal, match="paid = filter"):
        run.records("unpaid")
    with pytest.raises(Refusal, match=r"It can use .*total"):
        run.outputs().where("totl > 1")


def test_the_commands_take_the_same_addresses(job, monkeypatch, capsys):
    monkeypatch.chdir(job[1])
    trace.main(["--at", "paid", "--where", "units == 2", "--csv"], standalone_mode=False)
    assert capsys.readouterr().out.splitlines()[1:] == [f'{job[1]}/orders.csv,3,"b,2"']
    breakpoint.main(["7", "--over", "1", "--nth", "3"], standalone_mode=False)
    assert "Row(id='c', units=4, cents=40)" in capsys.readouterr().out


def test_the_live_page_shows_rows_and_their_lines(job):
    client = application(Session(str(job[1] / ".bigdebug"))).test_client()
    assert "totals" in client.get("/").text
    assert "Ann" in client.post("/records").json["html"]
    trail = Trail().then("all").then("pick", 1).then("inputs").text
    assert "b,2" in client.post("/records", data={"trail": trail}).json["html"]


WATCHED = """
    from pyspark.sql import SparkSession, functions as F
    spark = SparkSession.builder.master("local[2]").getOrCreate()
    calls = spark.sparkContext.accumulator(0)
    @F.udf("int", useArrow=False)
    def parse(text):
        calls.add(1)
        return int(text)
    rows = spark.read.csv("rows.csv", "name string, text string")
    parsed = rows.filter("name != 'c'").withColumn("n", parse("text"))
    parsed.createOrReplaceTempView("parsed")
    print(spark.sql("select sum(n) from parsed").first()[0], calls.value)
    rows.select(parse("text")).collect()
"""


def test_a_job_is_watched_and_its_crash_is_traced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, "rows.csv", "a,1\nb,-2\nc,x\nd,4\n")
    write(tmp_path, "job.py", WATCHED)
    job = bigdebug.start("job.py", on_crash="skip", watch={"parsed": "n < 0"}, capture=True)
    with job.wait() as run:
        assert job.output.splitlines().count("3 3") == 1  # the guard's pass updated no accumulator
        assert job.watchpoints[0].matches().values() == [Row(name="b", text="-2", n=-2)]
        assert run.crashed().page().rows == [("rows.csv", 3, "c,x")]
        assert "cannot be skipped or corrected" in run.report().notes[-1]
        with pytest.raises(Refusal, match="ValueError"):
            run.records(12)


def test_a_cell_is_derived_with_the_rows_at_each_step(run):
    [written] = [each for each in run.actions if each.method == "json"]
    found = run.outputs(written).where("name == 'Ann'").derive("total")
    assert found.values[0].value == "40"
    inputs = {(each.file.rpartition("/")[2], each.line) for each in found.values if each.is_input}
    assert inputs == {("orders.csv", 2), ("orders.csv", 4)}
    lost = {each.method: each.lost for each in found.flow.steps if each.lost}
    assert lost == {"filter": 1, "join": 1}
