import os
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.engine_jobs import Jobs
from support.faults import culprit, first_time, is_gone, until

from bigdebug.analyzer.errors import Refusal
from bigdebug.runner.driver import JobCrashed
from bigdebug.runner.engines.local import supervisor
from bigdebug.runner.engines.local.messages import PROGRAMS
from bigdebug.runner.stages.blocks import unpack_all

SUMS = [(0, 18), (1, 12), (2, 15)]


@pytest.fixture
def jobs(tmp_path):
    with Jobs(tmp_path / "cache") as jobs:
        yield jobs


def sums(jobs):
    pairs = jobs.map(jobs.give(range(5), [], range(5, 10)), lambda n: (n % 3, n))
    return jobs.sum_by_key(pairs, 3)


@pytest.mark.parametrize("workers", [1, 3])
def test_a_bucket_arrives_in_task_order_whichever_task_ends_first(tmp_path, workers):
    with Jobs(tmp_path, workers) as jobs:
        numbers = jobs.give([0, 1], [2, 3], [4, 5])
        pairs = jobs.map(numbers, lambda n: time.sleep(0.05 * (n == 0)) or (n % 2, n))
        assert jobs.collect(jobs.shuffle(pairs, 2)) == [(n % 2, n) for n in (0, 2, 4, 1, 3, 5)]


@pytest.mark.parametrize(
    ("cores", "memory", "together"), [(2, 1 << 20, 3), (8, 1 << 20, 2), (2, 1 << 50, 2)]
)
def test_the_last_task_shares_the_cores_unless_they_are_rationed_or_memory_is_short(
    tmp_path, monkeypatch, cores, memory, together
):
    def started_meanwhile(n):
        (tmp_path / f"started-{n}").touch()
        until(lambda: len(list(tmp_path.glob("started-*"))) >= together)
        time.sleep(0.5 * (n < 2))
        seen = len(list(tmp_path.glob("started-*")))
        time.sleep(0.5 * (n < 2))
        return seen

    monkeypatch.setattr(supervisor, "usable_cores", lambda: cores)
    with Jobs(tmp_path / "cache", timeouts={"tick": 0.05}, memory=memory) as jobs:
        assert min(jobs.collect(jobs.map(jobs.give([0], [1], [2]), started_meanwhile))) == together


def test_a_feed_runs_once_for_all_the_actions_that_use_it(jobs):
    step = sums(jobs)
    assert jobs.collect(step) == jobs.collect(step) == SUMS
    assert jobs.started == [(0, 3), (1, 3), (2, 3)]
    assert list(jobs.finished.values()) == [1] * 9


def test_only_the_needed_partitions_of_a_cache_are_computed(jobs):
    cached = jobs.cache(jobs.give([1], [2], [3]))
    assert jobs.collect(cached, [2, 2]) == [3, 3]
    assert list(jobs.finished) == [(0, 2), (1, 2)]


def test_no_partitions_and_no_items(jobs):
    assert jobs.collect(jobs.give()) == jobs.collect(jobs.shuffle(jobs.give(), 2)) == []
    assert jobs.engine.map(abs, []) == []


def test_a_limited_task_never_stands_in_for_the_whole(jobs):
    assert jobs.driver.take(jobs.give(range(9)), 2, jobs.call()) == [0, 1]
    (blocks,) = jobs.engine.run(jobs.driver.stages[-1], [0], jobs)
    assert list(unpack_all(blocks)) == list(range(9))
    assert not jobs.leftovers()


def test_a_consumer_runs_each_time(jobs):
    assert jobs.driver.consume(jobs.give([1, 2]), jobs.call(), "effect", lambda _, x: sum(x)) == [3]
    list(jobs.engine.run(jobs.driver.stages[-1], [0], jobs))
    assert jobs.finished == {(0, 0): 2}


def test_a_new_engine_computes_only_what_is_absent_or_cut_short(jobs):
    jobs.collect(sums(jobs))
    jobs.engine.close()
    store, stage = jobs.engine.store, jobs.driver.stages[-1]

    def reopened():
        with Jobs(jobs.folder) as again:
            results = again.engine.run(stage, range(3), again)
            assert [record for blocks in results for record in unpack_all(blocks)] == SUMS
        return set(again.finished)

    assert reopened() == set()
    os.unlink(store.task_path(0, 0))
    assert reopened() == set()
    os.truncate(store.task_path(1, 2), 30)
    assert reopened() == {(0, 0), (1, 2)}


def test_a_file_damaged_during_the_run_is_refused(jobs):
    step = sums(jobs)
    jobs.collect(step)
    os.truncate(jobs.engine.store.task_path(0, 0), 30)
    with pytest.raises(Refusal, match="task-0-0 is missing or cut short"):
        jobs.collect(step)


def test_tasks_read_broadcast_values(jobs):
    def read(key):
        from bigdebug.runner.stages.running import running

        return running.get().shared(key)

    jobs.engine.share(4, b"abc" * 1000)
    assert jobs.collect(jobs.map(jobs.give([4]), read)) == [b"abc" * 1000]


def test_a_crash_is_reported_and_cancels_the_other_tasks(jobs, tmp_path):
    def function(n):
        if n == 0 and first_time(tmp_path / "sleeper"):
            time.sleep(600)
        return culprit(tmp_path / "sleeper") / 0

    with pytest.raises(JobCrashed, match="ZeroDivisionError"):
        jobs.collect(jobs.map(jobs.give([0], [1], [2], [3]), function))
    assert [(report.partition, report.stopped) for report in jobs.reports] == [(1, True)]
    assert is_gone(culprit(tmp_path / "sleeper"))
    assert not jobs.leftovers() and not list(jobs.folder.glob("task-*"))
    assert jobs.collect(sums(jobs)) == SUMS


def test_an_abandoned_action_ends_its_tasks(jobs, tmp_path):
    step = jobs.map(
        jobs.give([0], [1]), lambda n: n and first_time(tmp_path / "m") and time.sleep(600)
    )
    results = jobs.partitions(step)
    assert next(results) == [0]
    sleeper = culprit(tmp_path / "m")
    results.close()
    until(lambda: is_gone(sleeper))
    assert jobs.collect(sums(jobs)) == SUMS


def test_interleaved_actions_share_a_feed_and_survive_each_others_end(jobs):
    step = sums(jobs)
    first, second, third = (jobs.partitions(step) for _ in range(3))
    assert next(first) == next(second) == next(third) == SUMS[:1]
    second.close()
    assert [*first, *third] == [SUMS[1:2], SUMS[2:]] * 2
    assert set(jobs.finished.values()) == {1}


def test_threads_share_tasks_and_each_is_reported_once(jobs):
    step = jobs.sum_by_key(jobs.map(jobs.give(*[[n] for n in range(24)]), lambda n: (n % 4, n)), 4)
    stage, _ = jobs.driver.begin(step, jobs.call(), "records")

    def action(n):
        (blocks,) = jobs.engine.run(stage, [n % 4], jobs)
        return list(unpack_all(blocks))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(action, range(16))) == [[(k, 60 + 6 * k)] for k in range(4)] * 4
    assert list(jobs.finished.values()) == [1] * 28


def test_closing_wakes_a_waiting_action(jobs, tmp_path):
    closer = threading.Thread(target=lambda: (culprit(tmp_path / "m"), jobs.engine.close()))
    closer.start()
    with pytest.raises(Refusal, match="has stopped"):
        jobs.engine.map(lambda _: first_time(tmp_path / "m") and time.sleep(600), [0])
    closer.join()
    with pytest.raises(Refusal, match="has stopped"):
        jobs.engine.map(abs, [0])


def test_map_keeps_order_and_raises_what_the_function_raised(jobs):
    class Awkward(Exception):
        def __init__(self, first, second):
            super().__init__(f"{first} and {second}")

    def awkward(_):
        raise Awkward(1, 2)

    assert jobs.engine.map(lambda n: n * n, range(40)) == [n * n for n in range(40)]
    with pytest.raises(KeyError):
        jobs.engine.map({}.__getitem__, [1])
    with pytest.raises(RuntimeError, match="Awkward: 1 and 2"):
        jobs.engine.map(awkward, [1])


def test_a_worker_is_sent_again_a_stage_that_it_has_forgotten(tmp_path):
    with Jobs(tmp_path, 1) as jobs:
        jobs.collect(jobs.give([1], [2]), [0])
        for n in range(PROGRAMS + 2):
            assert jobs.engine.map(lambda x, n=n: x + n, [1, 2]) == [n + 1, n + 2]
        (blocks,) = jobs.engine.run(jobs.driver.stages[0], [1], jobs)
        assert list(unpack_all(blocks)) == [2]


def test_workers_start_clean_in_the_starting_directory(tmp_path, monkeypatch, capfd):
    (tmp_path / "engine_sibling.py").write_text(
        "setting = 'as written'\ndef get(_): return setting"
    )
    (tmp_path / "later").mkdir()
    (tmp_path / "later/engine_added.py").write_text("number = 5")
    monkeypatch.chdir(tmp_path)
    with Jobs(tmp_path / "cache", 1) as jobs:
        monkeypatch.chdir("/")
        monkeypatch.syspath_prepend(tmp_path)
        sibling = __import__("engine_sibling")
        sibling.setting = "changed by the driver"
        assert jobs.engine.map(sibling.get, [0]) == ["as written"]
        assert jobs.engine.map(lambda _: os.getcwd(), [0]) == [str(tmp_path)]
        jobs.engine.add_path(str(tmp_path / "later/engine_added.py"))
        assert jobs.engine.map(lambda name: __import__(name).number, ["engine_added"]) == [5]
        jobs.engine.map(print, ["from a task"])
    assert capfd.readouterr() == ("", "from a task\n")


def test_workers_hash_as_sparks_do_and_draw_different_numbers(jobs):
    command = [sys.executable, "-S", "-c", "print(hash('key'))"]
    expected = int(subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "0"}))
    assert jobs.engine.map(hash, ["key"]) == [expected]
    draws = jobs.engine.map(lambda _: __import__("numpy").random.rand(), range(2))
    assert draws[0] != draws[1]
