import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.commands import python, write
from support.spark import run_body

import bigdebug
from bigdebug.debugger.api.run import Run


def places(trace):
    return sorted((os.path.basename(source), line) for source, line, _ in trace.page())


def test_an_output_goes_back_a_step_at_a_time_and_into_either_side_of_a_join(run):
    ann = run.outputs().where("key == 'Ann'")
    assert ann.back().back().values() == [("Ann", 10), ("Ann", 30)]
    sides = ann.at("joined").back()
    assert sides.values() == [("a", 1), ("a", 3), ("a", "Ann")]
    assert sides.page().headers == ("#", "step", "record")
    assert places(sides.at("names").inputs()) == [("names.csv", 1)]
    assert places(ann.at(7).inputs()) == [("orders.csv", 1), ("orders.csv", 3)]
    assert places(ann.inputs().back()) == places(ann.inputs())


def test_an_input_line_goes_forward_as_far_as_it_got(run):
    assert run.line("orders.csv", 4).forward().values() == [["c", "4"]]
    assert run.line("orders.csv", 4).outputs().values() == [("<b>Cy</b>", 40)]
    assert run.line("orders.csv", 6).at("totals").values() == [("Bo", 10)]
    assert repr(run.line("orders.csv", 6).outputs()).splitlines() == [
        "0 records",
        "Dropped at job.py:12 large = filter.",
    ]
    assert "Dropped at job.py:9 joined = join." in repr(run.line("orders.csv", 5).outputs())


def test_a_trace_is_a_dataset(run):
    negative = run.records("orders").where(lambda pair: pair[1] < 0)
    assert dict(negative.inputs().without().values())["Ann"] == 40
    assert dict(run.line("orders.csv", 1).without().values())["Ann"] == 30
    assert run.line("orders.csv", 3).replay().values() == [("Ann", 30)]
    assert run.records("orders").apply(lambda rdd: rdd.values().sum()) == 14
    assert run.records("orders")[-2:].apply(lambda rdd: rdd.keys()) == ["d", "b"]


def test_records_come_a_page_at_a_time_and_stay_text(run):
    assert run.records("orders").page(1, 4).rows == [(4, ("d", 5)), (5, ("b", -1))]
    assert run.records("orders").page(9, 4).rows == []
    assert "&lt;b&gt;Cy" in run.outputs()._repr_html_()
    assert "2 records at job.py:12 large = filter" in repr(run.outputs())


def test_a_breakpoint_steps_over_and_resumes_with_another_function(run):
    point = run.breakpoint("joined").step_over()
    assert point.step == "job.py:10 amounts = map"
    assert sorted(point.resume().values()) == sorted(run.outputs().values())
    assert dict(point.resume(max).values()) == {"Ann": 30, "<b>Cy</b>": 40}
    crashing = run.breakpoint("joined").resume("lambda p: (p[0], total(9) // (p[1][0] - 1))")
    assert dict(crashing.values()) == {"a": 45, "b": 45, "c": 30}
    assert "1 record that crashed at job.py:10 (ZeroDivisionError" in str(crashing)


@pytest.mark.parametrize(
    "ask, phrase",
    [
        (lambda run: run.records("nothing"), "job.py:9 joined = join"),
        (lambda run: run.records(2), "No step"),
        (lambda run: run.line("orders.csv", 7), "no line 7"),
        (lambda run: run.line("other.csv", 1), "names.csv"),
        (lambda run: run.outputs().where("value >"), "does not parse"),
        (lambda run: run.outputs().where(lambda pair: 1 / 0), "ZeroDivisionError"),
        (lambda run: run.breakpoint("large").step_over(), "No step follows"),
        (lambda run: run.breakpoint("orders").resume(max), "no function"),
        (lambda run: run.breakpoint("totals").resume("3"), "is no function"),
    ],
)
def test_what_cannot_be_done_is_refused(run, ask, phrase):
    with pytest.raises(bigdebug.Refusal, match=phrase):
        ask(run)


def test_threads_share_a_run_and_leave_the_process_as_it_was(run):
    before = os.getcwd(), list(sys.path), sys.modules.get("pyspark")
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda n: run.records("amounts")[n].inputs().values(), range(5))
    assert [len(lines) for lines in found] == [2] * 5
    assert (os.getcwd(), sys.path, sys.modules.get("pyspark")) == before
    assert "prices" not in sys.modules


@pytest.mark.slow
def test_resuming_runs_no_earlier_stage_again(tmp_path, engine):
    body = f"""
        def note(n):
            open("{tmp_path}/calls", "a").write("x")
            return n % 3, n
        sums = sc.parallelize(range(9), 2).map(note).reduceByKey(add)
        sums.map(lambda pair: pair[1] / pair[0]).collect()
    """
    folder, _ = run_body(tmp_path, body, engine=engine)
    with Run(folder) as run:
        assert (run.status, run.crashed().values()) == (1, [(0, 9)])
        assert sorted(run.breakpoint("sums").resume(lambda pair: pair[1]).values()) == [9, 12, 15]
    assert (tmp_path / "calls").read_text() == "x" * 9


@pytest.mark.slow
def test_a_replay_keeps_the_run_s_numbering_and_says_when_it_is_coarse(tmp_path):
    write(tmp_path, "in", "header\na\nb\n")
    body = """
        rows = sc.textFile("in").zipWithIndex().filter(lambda pair: pair[1] > 0).keys()
        rows.mapPartitions(sorted).collect()
    """
    with Run(run_body(tmp_path, body, engine="local")[0]) as run:
        assert run.line("in", 3).replay().values() == ["b"]
        assert run.line("in", 2).without().values() == ["b"]
        assert not run.outputs()[0].inputs().exact and run.records("rows").inputs().exact


@pytest.mark.slow
def test_a_step_is_shown_from_an_action_that_read_all_of_it(tmp_path):
    body = """
        numbers = sc.parallelize(range(50), 2).map(lambda n: n + 1)
        numbers.count()
        sums = numbers.map(lambda n: (n % 9, n)).reduceByKey(add, 1)
        sums.take(2)
        numbers.take(3)
    """
    with Run(run_body(tmp_path, body, engine="local")[0]) as run:
        assert run.outputs().values() == [1, 2, 3]
        assert run.records("numbers")[40].inputs().values() == [40]
        assert run.records("sums").values() == run.outputs(at=6).values() == [(1, 141), (2, 147)]


@pytest.mark.slow
def test_a_run_that_reused_results_is_traced_like_any_other(tmp_path):
    write(tmp_path, "in", "a\nb\na\n")
    body = "counts = sc.textFile('in').map(lambda s: (s, 1)).reduceByKey(add)\n"
    run_body(tmp_path, body + "counts.collect()", engine="local", lineage=False)
    folder, _ = run_body(tmp_path, body + "counts.mapValues(str).collect()", engine="local")
    assert any(stage.deferred for stage in folder.record.stages)
    with Run(folder) as run:
        assert places(run.outputs().where("key == 'a'").inputs()) == [("in", 1), ("in", 3)]
        assert run.line("in", 2).outputs().values() == [("b", "1")]


@pytest.mark.slow
def test_a_notebook_s_process_runs_traces_and_diagnoses(shop, tmp_path):
    notebook = f"""
        import sys, bigdebug
        assert "numpy" not in sys.modules
        assert all(hasattr(bigdebug, name) for name in bigdebug.__all__)
        for _ in range(2):
            run = bigdebug.run({str(shop[0] / "job.py")!r}, {str(shop[0])!r})
        assert [each.id for each in bigdebug.runs()][-1] == bigdebug.open().id == run.id
        ann = run.outputs().where(lambda pair: pair[0] == "Ann")
        print(ann.inputs().replay().values())
        print(ann.debug(budget=0).findings[0].summary)
    """
    result = python(write(tmp_path, "cell.py", notebook), cwd=tmp_path, env={"PYTHONHASHSEED": "7"})
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("[('Ann', 40)]\n('Ann', 40) is labelled wrong")


def test_a_stored_run_has_the_stages_on_both_sides_of_each_shuffle(run):
    methods = {each.step: each.method for each in run.steps}
    stages = run.progress()
    assert [methods[max(each.steps)] for each in stages] == [
        "join",
        "join",
        "reduceByKey",
        "filter",
    ]
    assert all(len(each.finished) == each.tasks > 0 for each in stages)


def test_a_function_can_say_which_output_is_missing(run):
    report = run.debug(missing=lambda pair: pair[0] == "Bo", budget=5)
    assert not report.unchecked
    assert [each.kind for each in report.findings] == ["missing-output"]
