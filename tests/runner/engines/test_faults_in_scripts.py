"""The same faults as a user meets them, under `bigdebug run`."""

import os

import pytest
from support.commands import ROOT, assert_refused, bigdebug, write
from support.engine_jobs import Jobs
from support.faults import culprit, is_gone

from bigdebug.runner.engines.local.supervisor import has_effects
from bigdebug.runner.surface.serve import serve

pytestmark = pytest.mark.slow

START = """
    import os, signal, time
    from pyspark import SparkContext
    from support.faults import first_time

    sc = SparkContext("local[4]")
    numbers = sc.parallelize(range(100), 4)
"""


def run(folder, script):
    write(folder, "job.py", START + script)
    path = {"PYTHONPATH": str(ROOT / "tests")}
    return bigdebug("run", "--workers", "2", "job.py", cwd=folder, env=path)


def test_a_worker_killed_during_a_save_changes_nothing(tmp_path):
    script = """
    seen = sc.accumulator(0)

    def note(n):
        seen.add(1)
        if n == 60 and first_time("marker"):
            os.kill(os.getpid(), signal.SIGKILL)
        return n

    numbers.map(note).saveAsTextFile("out")
    print(seen.value, sorted(map(int, sc.textFile("out").collect())) == list(range(100)))
    """
    result = run(tmp_path, script)
    assert (result.returncode, result.stdout) == (0, "100 True\n"), result.stderr
    assert is_gone(culprit(tmp_path / "marker"))
    assert len(os.listdir(tmp_path / "out")) == 5


def test_a_pipe_is_known_to_have_effects_and_a_plain_job_is_not(tmp_path):
    with Jobs(tmp_path) as jobs, serve(jobs.driver):
        context = __import__("pyspark").SparkContext("local[1]")
        table, seen = context.broadcast({1: 2}), context.accumulator(0)
        numbers = context.parallelize([1])
        numbers.map(lambda n: (table.value[n], seen.add(1))).groupByKey().sortByKey().count()
        assert not any(map(has_effects, jobs.driver.stages))
        numbers.pipe("/bin/cat").collect()
        assert has_effects(jobs.driver.stages[-1])


def test_a_task_that_keeps_dying_is_named_without_a_traceback(tmp_path):
    result = run(tmp_path, "    numbers.foreach(lambda n: n == 60 and os._exit(9))")
    assert_refused(result, "Partition 2 of the parallelize at", "job.py:6", "exited with status 9")


def test_a_script_that_catches_ctrl_c_has_no_partial_output_and_can_go_on(tmp_path):
    script = """
    driver = os.getpid()
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def interrupt(n):
        if n == 60 and first_time("marker"):
            os.kill(driver, signal.SIGINT)
            time.sleep(600)
        return n

    try:
        numbers.map(interrupt).saveAsTextFile("out")
    except KeyboardInterrupt:
        print(numbers.sum())
    """
    result = run(tmp_path, script)
    assert (result.returncode, result.stdout) == (0, "4950\n"), result.stderr
    assert is_gone(culprit(tmp_path / "marker"))
    assert set(os.listdir(tmp_path)) == {".bigdebug", "job.py", "marker"}
