"""Running jobs: answering crashes, watching and timing."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from support import faults
from support.commands import write
from support.runs import PRELUDE

import bigdebug

pytestmark = pytest.mark.usefixtures("in_tmp_path")
until = partial(faults.until, seconds=120)  # a job may have a JVM to start

SUMS = """
def pair(line):
    key, number = line.split()
    return key, None if number == "?" else float(number)
def words(line):
    yield line
    int(line[-1])
lines = sc.textFile("in", 4)
kept = lines.filter(lambda line: line.split()[1] != "")
whole = kept.flatMap(words)
sums = lines.map(pair).reduceByKey(add)
print(whole.collect(), sums.collect(), sums.count())
"""
CLEAN = [f"k{n % 3} {n * 0.1 + 1e9 * (n % 5)}" for n in range(60)]


def started(body, lines=(), **options):
    write(".", "job.py", PRELUDE + body.lstrip("\n"))
    write(".", "in", "".join(f"{line}\n" for line in lines))
    return bigdebug.start("job.py", capture=True, **options)


def test_corrected_records_give_the_result_of_a_clean_run_in_every_kind_of_function():
    clean = started(SUMS, CLEAN)
    clean.wait()
    lines = list(CLEAN)
    # Each keeps its length, so that the partitions hold the same lines.
    lines[0] = "k0   ?"
    lines[22] = "k1_" + lines[22][3:]
    lines[41] = lines[41][:-1] + "x"
    asked = []

    def answer(crash):
        asked.append((crash.at, crash.line))
        right = CLEAN[crash.line - 1]
        crash.correct(right if isinstance(crash.record, str) else ("k0", float(right[3:])))

    job = started(SUMS, lines, on_crash=answer)
    run = job.wait()
    assert job.output == clean.output
    assert sorted(asked) == [
        ("job.py:11", 23),
        ("job.py:12", 1),
        ("job.py:12", 42),
        ("job.py:13", 1),
        ("job.py:13", 23),
        ("job.py:13", 42),
    ]
    for output in (run.outputs()[at] for at in range(3)):
        assert output.inputs().replay().values() == output.values()
    assert run.line("in", 23).at("sums").values()[0][0] == "k1"


def test_each_answer_is_carried_out_while_other_tasks_go_on(engine):
    body = """
numbers = sc.textFile("in", 4).map(lambda s: 12 // int(s))
print(numbers.mapPartitions(lambda it: [1 // (n - 12) * 0 + n for n in it]).collect())
"""
    lines = ["x", "0", "2", "0", "3", "4", "3", "4", "y", "1", "6", "6"]
    job = started(body, lines, on_crash="ask", watch={4: "value > 4"}, engine=engine, workers=1)

    def waiting(error, record):
        return until(lambda: [c for c in job.crashes if (c.error, c.record) == (error, record)])[0]

    first = waiting("ValueError", "x")
    assert (first.source, first.line, first.at) == ("in", 1, "job.py:4")
    until(lambda: any(stage.finished for stage in job.progress()))
    assert job.peek("numbers", 0, 2).values() == [6, 4]
    first.skip()
    waiting("ZeroDivisionError", "0").skip_all()
    waiting("ValueError", "y").fix("lambda s: len(s) + 6")
    waiting("ZeroDivisionError", 12).fix(lambda it: [-n for n in it])
    run = job.wait()
    assert job.output.endswith("[6, 4, 3, 4, -3, -7, -12, 2, 2]\n")
    assert job.watchpoints[0].matches().values() == [6, 7, 12]
    assert sorted(run.crashed().values()) == ["0", "0", "x"]
    assert repr(run.outputs().values()) in job.output
    assert run.line("in", 9).forward().values() == [7]


def test_a_callback_that_raises_stops_the_job_and_is_heard():
    job = started("sc.textFile('in').map(int).count()", ["x"], on_crash=lambda crash: {}["key"])
    with pytest.raises(KeyError):
        job.wait()


def test_a_guard_is_capped_changed_midway_and_harmless_when_it_raises():
    body = """
import os, time
def slowly(n):
    while n == 10_000 and not os.path.exists("go"):
        open("halfway", "w").close()
        time.sleep(0.1)
    return n
numbers = sc.parallelize(range(20_000), 1).map(lambda n: n)
print(numbers.map(slowly).sum())
"""
    watch = {"numbers": "value % 10 == 0", "10.parallelize": lambda n: 1 / n > 0.4}
    job = started(body, watch=watch)
    tens, small = job.watchpoints
    until(lambda: os.path.exists("halfway"))
    tens.guard = "value >= 19_000"
    until(lambda: job.steps)  # messages are served in order, so the guard is on its way
    write(".", "go", "")
    job.wait()
    assert str(sum(range(20_000))) in job.output
    assert (tens.count, tens.matches().values()) == (1000, list(range(19_000, 19_100)))
    assert small.matches().values() == [1, 2]
    assert "on 1 record, first ZeroDivisionError" in small.errors


def test_the_slowest_records_are_traced_to_their_lines():
    body = """
import time
def generate(n):
    yield n
    time.sleep(0.3 * (n == 4))
numbers = sc.textFile("in").map(int).filter(lambda n: n != 2)
items = numbers.flatMap(generate)
parts = items.map(lambda n: time.sleep(0.6 * (n == 5)) or n).mapPartitions(
    lambda it: (time.sleep(0.3 * (n == 1)) for n in it))
parts.count()
"""
    run = started(body, range(1, 9), slowest=["items", "parts"]).wait()
    assert run.slowest("items").rows[0][1:] == ("in:4", "4")
    assert run.slowest("parts").rows[0][1:] == ("in:1", "1")
    with pytest.raises(bigdebug.Refusal, match="--slowest"):
        run.slowest("numbers")
    report = run.report()
    assert {step.name: step.slowest[0][0] for step in report.steps if step.slowest} == {
        "items": "4",
        "parts": "1",
    }
    assert "Slowest records" in report.render("html")


def test_a_cancelled_job_stores_nothing():
    job = started("sc.textFile('in').map(int).count()", ["x"], on_crash="ask")
    until(lambda: job.crashes)
    job.cancel()
    with pytest.raises(bigdebug.Refusal, match="cancelled"):
        job.wait()
    assert bigdebug.runs() == []


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"worker": 2}, "no setting worker. Use: engine, master, remote, workers"),
        ({"linger": True}, "no setting linger"),
        ({"engine": "flink"}, "not 'flink'"),
        ({"memory": "1G"}, "memory is a whole number"),
        ({"workers": 0}, "workers is a whole number above 0"),
    ],
)
def test_a_bad_setting_is_refused_before_the_job_starts(setting, message):
    with pytest.raises(bigdebug.Refusal, match=message):
        bigdebug.start("job.py", **setting)


def test_a_guard_of_keys_and_values_sees_records_of_any_shape():
    body = """
given = sc.parallelize([("a", 5), ("b", 0), ["c", 7], 9, (1, 2, 3), ("d", None)], 1)
records = given.map(lambda record: record)
print(records.map(lambda record: (1, record)).groupByKey().count())
"""
    job = started(body, watch={"records": "value > 1"})
    job.wait()
    [watchpoint] = job.watchpoints
    assert watchpoint.matches().values() == [("a", 5), ["c", 7], 9]
    assert "on 2 records, first NameError" in watchpoint.errors


def test_threads_that_ask_for_a_report_share_one_account_of_the_crashes():
    run = started('sc.textFile("in").map(int).collect()', ["1", "two"]).wait()
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(lambda _: run.report(), range(2))
    assert first.findings[0].inputs[0].text == "two"
    assert first.seconds == second.seconds  # two accounts would each have timed themselves


def test_a_fix_can_call_the_function_that_it_stands_in_for():
    body = 'def parse(line): return int(line)\nsc.textFile("in").map(parse).collect()'
    answers = iter(["lambda line: parse(line.rstrip('cm'))"])
    job = started(body, ["1", "2cm"], on_crash=lambda crash: crash.fix(next(answers)))
    assert job.wait().outputs().values() == [1, 2]


def test_a_replay_gives_each_of_several_equal_records_the_answer_that_it_had():
    body = 'sc.textFile("in", 1).filter(str.isalnum).map(str.lower).map(int).collect()'
    answers = iter(["7", "8", "9"])

    def answer(crash):
        crash.correct(text) if (text := next(answers, None)) else crash.fix("lambda _: 0")

    run = started(body, ["#", "y", "x", "x", "z", "x"], on_crash=answer).wait()
    assert run.outputs().values() == [7, 8, 9, 0, 0]
    replayed = [run.outputs()[at].derive().values[0].value for at in range(5)]
    assert replayed == ["7", "8", "9", "0", "0"]
    assert any("3 records and supplied 1 fixed" in each for each in run.report().notes)
