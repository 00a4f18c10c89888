"""A report reads "nothing wrong" only when all that the job gave was judged, as the run had it."""

import pytest
from support.diagnosing import stored, texts

from bigdebug import Refusal
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.diagnosis import outputs
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose
from bigdebug.reports import render

PAIRS = """\
pairs = sc.textFile("in.txt").map(lambda line: (line[0], int(line[2:])))
"""  # line 2
LINES = ["a,1", "b,-2", "c,3"]


def report_on(folder, body, *tests, **settings):
    run = stored(folder, PAIRS + body, **{"in": LINES})
    return diagnose(run, Oracles.parse(tests), Options(mutation=False, workers=1, **settings))


def heading(report):
    return render(report, "table").partition(":")[0]


@pytest.mark.parametrize("action", ["collect()", "saveAsTextFile('out')"])
def test_an_earlier_action_that_fails_is_diagnosed(tmp_path, action):
    report = report_on(tmp_path, f"pairs.{action}\npairs.mapValues(abs).collect()", "value > 0")
    assert [texts(each) for each in report.findings] == [["b,-2"]]
    assert "at job.py:3" in report.notes[0]


def test_each_pass_of_a_loop_that_saves_is_judged(tmp_path):
    body = "for k in 'bc': pairs.filter(lambda p, k=k: p[0] == k).saveAsTextFile(k)"
    assert [texts(each) for each in report_on(tmp_path, body, "value > 0").findings] == [["b,-2"]]


def test_an_earlier_round_that_fails_is_told_of_unless_the_line_is_named(tmp_path):
    body = "for n in 0, 5: pairs.mapValues(lambda v, n=n: v + n).collect()"
    report = report_on(tmp_path, body, "value > 0")
    assert heading(report) == "could not tell" and "('b', -2)" in report.unchecked[0]
    assert heading(report_on(tmp_path, body, "value > 0", at=3)) == "nothing wrong"


def test_actions_that_all_pass_are_nothing_wrong(tmp_path):
    body = "pairs.count(); pairs.mapValues(abs).collect()\npairs.mapValues(lambda v: 1).collect()"
    report = report_on(tmp_path, body, "value > 0")
    assert (heading(report), report.judged) == ("nothing wrong", 6)


@pytest.mark.parametrize(
    ("body", "left"),
    [
        ("pairs.keys().collect()\npairs.mapValues(abs).collect()", "collect at job.py:3"),
        ("pairs.mapValues(abs).collect()\npairs.keys().collect()", "collect at job.py:4"),
        ("pairs.take(3)\npairs.mapValues(abs).collect()", "take at job.py:3"),
        ("pairs.values().sum()\npairs.mapValues(abs).collect()", "sum at job.py:3"),
    ],
)
def test_actions_that_the_test_does_not_fit_are_named(tmp_path, body, left):
    report = report_on(tmp_path, body, "value > 0")
    assert (report.findings, report.unchecked, report.unjudged) == ([], [], [left])
    assert heading(report) == "no finding" and left in render(report, "markdown")


def test_a_test_that_raises_on_some_outputs_is_never_passed_over(tmp_path):
    good, some = "pairs.mapValues(abs).collect()", "pairs.mapValues({1: 1}.get).collect()"
    with pytest.raises(Refusal, match="TypeError"):
        report_on(tmp_path, f"{good}\n{some}", "value > 0")
    assert "TypeError" in report_on(tmp_path, f"{some}\n{good}", "value > 0").unchecked[0]


def test_outputs_that_are_computed_again_to_other_values_are_told_of(tmp_path):
    body = "import os; pairs.mapValues(lambda v: 1 if os.path.exists('out') else v)"
    report = report_on(tmp_path, body + ".saveAsTextFile('out')", "value > 0")
    assert heading(report) == "could not tell" and "other values" in report.unchecked[0]


def test_a_search_that_ran_out_of_time_is_told_of(tmp_path):
    report = report_on(tmp_path, "pairs.collect()", budget=0)
    assert heading(report) == "could not tell" and "--budget" in report.unchecked[0]
    body = "pairs.collect()\npairs.mapValues(abs).collect()"
    assert "job.py:3" in report_on(tmp_path, body, "value > 0", budget=0).unchecked[0]


def test_an_error_of_ours_is_logged_and_reported_as_ours(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(outputs, "explain_outputs", lambda _: 1 / 0)
    report = report_on(tmp_path, "pairs.collect()", "value > 0")
    assert heading(report) == "could not tell" and "ZeroDivisionError" in caplog.text
    assert report.unchecked[0].startswith("An error in bigdebug")
