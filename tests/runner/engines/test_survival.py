import ctypes
import os
import resource
import signal
import subprocess
import sys
import time

import psutil
import pytest
from support.commands import ROOT, write
from support.engine_jobs import Jobs
from support.faults import accumulate, culprit, first_time, is_gone, until

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.engine import TaskDied
from bigdebug.runner.engines.local import remote, warm_up

QUICK = {"tick": 0.02, "hung": 0.4, "straggler": 600}
EAGER = {"tick": 0.02, "straggler": 0.06, "slowdown": 1}
FAULTS = {
    "killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "exited": lambda: os._exit(0),
    "stopped": lambda: os.kill(os.getpid(), signal.SIGSTOP),
    "blocked": lambda: time.sleep(600),
    "stuck in C": lambda: ctypes.PyDLL(None).sleep(600),
}


def counted_sums(jobs, before):
    """Runs a job whose function calls `before(n)`, and checks that all of it counted once."""
    updates = []
    jobs.driver.accumulators[0] = updates.append

    def function(n):
        accumulate(0, 1)
        before(n)
        return n % 2, n

    pairs = jobs.map(jobs.give(range(4), range(4, 8), range(8, 12)), function)
    assert jobs.collect(jobs.sum_by_key(pairs, 2)) == [(0, 30), (1, 36)]
    assert updates == [4, 4, 4]
    assert list(jobs.finished.values()) == [1] * 5
    assert not jobs.leftovers()


@pytest.mark.parametrize(
    "name", ["killed", *(pytest.param(name, marks=pytest.mark.slow) for name in list(FAULTS)[1:])]
)
def test_the_task_of_a_lost_worker_runs_again_and_counts_once(tmp_path, name):
    fault, marker = FAULTS[name], tmp_path / "marker"
    with Jobs(tmp_path, 1, QUICK) as jobs:
        counted_sums(jobs, lambda n: n == 6 and first_time(marker) and fault())
        assert is_gone(culprit(marker))


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_worker_lost_while_idle_is_replaced(tmp_path, number):
    with Jobs(tmp_path, 1, QUICK) as jobs:
        (pid,) = jobs.engine.map(lambda _: os.getpid(), [0])
        os.kill(pid, number)
        assert jobs.engine.map(len, [bytes(1 << 22)]) == [1 << 22]  # more than a pipe holds
        assert is_gone(pid)


@pytest.mark.slow
def test_a_task_that_waits_or_computes_in_c_is_not_taken_for_hung(tmp_path):
    def compute(_):
        started, size = time.monotonic(), 1 << 20
        while time.monotonic() - started < 1:
            started, size = time.monotonic(), size * 2
            sum(range(size))  # holds the interpreter's lock, so no heartbeat gets out

    with Jobs(tmp_path, 1, QUICK | {"attempts": 1}) as jobs:
        assert jobs.engine.map(time.sleep, [1]) == jobs.engine.map(compute, [0]) == [None]


def test_a_task_that_keeps_dying_stops_the_job(tmp_path):
    def function(n):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        return ctypes.string_at(0) if n else n

    with Jobs(tmp_path) as jobs:
        with pytest.raises(TaskDied) as caught:
            jobs.collect(jobs.map(jobs.give([0], [1]), function))
        assert str(caught.value).startswith(
            "Partition 1 of the map at job.py:7 lost its worker 4 times;"
            " the last one was killed by SIGSEGV."
        )
        assert not jobs.leftovers()
        assert jobs.collect(jobs.give([1])) == [1]


@pytest.mark.slow
def test_a_killed_zygote_is_replaced(tmp_path):
    marker = tmp_path / "marker"

    def fault(n):
        if n == 6 and first_time(marker):
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(600)

    with Jobs(tmp_path, timeouts={"tick": 0.02, "straggler": 600}) as jobs:
        before = warm_up()
        counted_sums(jobs, fault)
    assert not before.alive
    until(lambda: is_gone(culprit(marker)))


def test_a_straggler_is_overtaken_by_a_backup(tmp_path):
    marker = tmp_path / "marker"
    with Jobs(tmp_path, timeouts=EAGER) as jobs:
        counted_sums(jobs, lambda n: n == 6 and first_time(marker) and time.sleep(600))
        assert is_gone(culprit(marker))


@pytest.mark.parametrize("where", ["consumer", "function", "module", "unseen"])
def test_a_straggler_with_effects_gets_no_backup(tmp_path, monkeypatch, where):
    def stall(n):
        (tmp_path / f"attempt-{n}-{os.getpid()}").touch()
        time.sleep(0.3 * n)

    write(tmp_path, "engine_loud.py", "def tell(n): print(n)")
    monkeypatch.syspath_prepend(tmp_path)
    tell = __import__("engine_loud").tell
    with Jobs(tmp_path / "run", timeouts=EAGER) as jobs:
        numbers = jobs.give([0], [1])
        if where == "consumer":
            jobs.driver.consume(numbers, jobs.call(), "effect", lambda n, _: stall(n))
        elif where == "unseen":  # no name in it tells of an effect
            jobs.collect(jobs.map(numbers, stall))
        elif where == "function":
            jobs.collect(jobs.map(numbers, lambda n: stall(n) or print(n)))
        else:
            jobs.collect(jobs.map(numbers, lambda n: stall(n) or tell(n)))
    assert len(list(tmp_path.glob("attempt-1-*"))) == 1


def test_a_full_disk_is_refused_and_leaves_no_half_written_file(tmp_path):
    def fill(_):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, 1 << 16))
        return os.urandom(1 << 17)

    with Jobs(tmp_path) as jobs:
        with pytest.raises(Refusal, match=f"Free some space.*{tmp_path}"):
            jobs.collect(jobs.map(jobs.give([0], [1]), fill))
        assert not jobs.leftovers()
    assert [path.name for path in tmp_path.iterdir()] == ["given-0"]


DRIVER = """
    import pathlib, subprocess, time
    from support.engine_jobs import Jobs
    from support.faults import first_time

    def stall(partition, records):
        yield from range(10_000)
        subprocess.Popen(["sleep", "600"])
        first_time(f"begun-{partition}")
        sum(range(10**12)) if partition else time.sleep(600)

    print("started", flush=True)
    jobs = Jobs(pathlib.Path("cache"))
    jobs.collect(jobs.map_partitions(jobs.give([0], [1]), stall))
"""


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_ended_driver_leaves_no_process_and_no_half_written_file(tmp_path, number):
    driver = subprocess.Popen(
        [sys.executable, write(tmp_path, "job.py", DRIVER)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(ROOT / "tests")},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    try:
        workers = {culprit(tmp_path / f"begun-{n}") for n in range(2)}
        family = [child.pid for child in psutil.Process(driver.pid).children(recursive=True)]
        assert workers < set(family) and len(list(tmp_path.glob("cache/unfinished-*/*"))) == 2
    finally:
        os.killpg(driver.pid, number)  # as a terminal does
    output, errors = driver.communicate(timeout=60)
    assert output == "started\n"  # no worker ran the script again
    assert errors.count("Traceback") == (number == signal.SIGINT)
    until(lambda: all(map(is_gone, family)))
    assert os.listdir(tmp_path / "cache") == ["given-0"]


@pytest.mark.slow
def test_a_zygote_that_dies_as_it_is_asked_for_a_worker_is_replaced(tmp_path, monkeypatch):
    doomed = [warm_up()]
    doomed[0]._process.kill()
    monkeypatch.setattr(remote, "warm_up", lambda: doomed.pop() if doomed else warm_up())
    with Jobs(tmp_path) as jobs:
        counted_sums(jobs, lambda n: None)
    assert not doomed
