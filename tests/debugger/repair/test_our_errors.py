"""A bug of ours is reported as ours, and never as a failed edit or a fixed fault."""

import operator

import pytest
from support.diagnosing import stored

from bigdebug.analyzer.errors import OUR_ERROR, Refusal, our_error
from bigdebug.analyzer.findings import Report
from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger.dataflow.rdd.editor import RddEditor
from bigdebug.debugger.dataflow.rdd.flow import RddDataflow
from bigdebug.debugger.diagnosis.inquiry import Inquiry
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose
from bigdebug.debugger.repair import patched_run
from bigdebug.debugger.repair.goal import RepairGoal
from bigdebug.debugger.repair.reruns import Reruns

HOURS = [f"{n % 5},{n % 24},{(n + 2) % 24}" for n in range(96)]
JOB = """
    def length(line):
        team, start, end = map(int, line.split(","))
        hours = end - start
        if hours < 0:
            hours -= 24
        return team, hours
    sc.textFile("hours.txt").map(length).reduceByKey(lambda a, b: a + b).collect()
"""


def report_on(folder, **options):
    run = stored(folder, JOB, hours=HOURS)
    return diagnose(run, Oracles.parse(["value > 0"]), Options(workers=1, **options))


def test_an_error_in_the_trial_of_every_edit_is_not_no_repair(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(RddEditor, "edited", lambda *_: {}["bug"])
    report = report_on(tmp_path, rerun=False)
    [said] = report.unchecked
    assert said.startswith(OUR_ERROR) and "KeyError: 'bug'" in said
    notes = " ".join(report.findings[0].notes)
    assert "An error in bigdebug kept" in notes and "No repair was found" not in notes
    assert "in _answer" in caplog.records[0].exc_info[1].frames  # the traceback in the sandbox


def test_the_search_goes_on_after_an_error_with_one_edit(tmp_path, monkeypatch):
    edited = RddEditor.edited
    monkeypatch.setattr(
        RddEditor,
        "edited",
        lambda self, edits: edited(self, edits) if edits[0].site.line == 6 else {}["bug"],
    )
    report = report_on(tmp_path, rerun=False)
    assert "hours += 24" in report.findings[0].repairs[0].diff
    assert report.unchecked[0].startswith(OUR_ERROR)


def test_a_script_that_cannot_be_run_does_not_refute_its_repair(tmp_path, monkeypatch):
    def refuse(_):
        raise Refusal("Spark did not start on local[2].")

    monkeypatch.setattr(patched_run, "_run", refuse)
    monkeypatch.setattr(Reruns, "_ask", lambda _, rerun: patched_run.answer(rerun))
    [repair] = report_on(tmp_path).findings[0].repairs
    assert "hours += 24" in repair.diff and not repair.verified
    assert "could not be run: Spark did not start" in repair.effect


@pytest.mark.slow
def test_a_fault_is_not_fixed_if_its_test_raises(tmp_path, monkeypatch):
    monkeypatch.setattr(RepairGoal, "tests", (operator.neg,))
    monkeypatch.setattr("bigdebug.debugger.repair.search.MOST_RERUNS", 2)
    report = report_on(tmp_path)
    assert not report.findings[0].repairs
    assert report.unchecked[0].startswith(OUR_ERROR) and "TypeError" in report.unchecked[0]


def test_a_test_that_carried_on_past_a_problem_has_not_passed():
    def with_bug(inquiry):
        inquiry.note_error(KeyError("bug"), "a detector")
        return True

    def cut_short(inquiry):
        inquiry.report.unchecked.append("The search stopped.")
        return True

    with pytest.raises(KeyError):
        patched_run._passes(with_bug, Inquiry(None, Report()))
    assert not patched_run._passes(cut_short, Inquiry(None, Report()))
    assert patched_run._passes(lambda _: True, Inquiry(None, Report(unchecked=["earlier"])))


def test_an_error_that_a_lower_layer_gets_past_is_still_reported(tmp_path, monkeypatch):
    trace = RddDataflow.trace

    def falling_back(self, records):
        our_error(KeyError("bug"), "an exact trace")
        return trace(self, records)

    monkeypatch.setattr(RddDataflow, "trace", falling_back)
    report = report_on(tmp_path, mutation=False)
    [said] = report.unchecked
    assert report.findings and said.startswith(f"{OUR_ERROR} an exact trace.")
