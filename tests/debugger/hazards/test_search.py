"""The search that runs the detectors, and what it says when one cannot do its work."""

import pytest
from support.diagnosing import stored
from support.examining import only, report_on

from bigdebug.analyzer.detectors import DETECTORS, string_order
from bigdebug.analyzer.detectors.hazard import Hazard
from bigdebug.analyzer.detectors.observations import Comparisons
from bigdebug.analyzer.errors import Refusal
from bigdebug.analyzer.findings import Report
from bigdebug.analyzer.logical.nodes import Limit, LogicalPlan, OrderBy
from bigdebug.analyzer.search.budget import Spent
from bigdebug.debugger.diagnosis.inquiry import Inquiry
from bigdebug.debugger.hazards import phase
from bigdebug.debugger.reopen import reopen

PRICES = ["9.5", "10.5", "11.5"]
TOP = 'sc.textFile("prices.txt").top(2)'
# No experiment can copy a generator.
GENERATORS = 'sc.range(3).map(lambda n: (e for e in "ab")).map(lambda g: max(g)).collect()'


def limited_sort(sort: OrderBy, plan: LogicalPlan) -> Hazard | None:
    is_limited = any(isinstance(each, Limit) and sort in each.inputs for each in plan.walk())
    return Hazard("a limit", "a sort is cut short", [sort]) if is_limited else None


def raising(error):
    def detect(seen: Comparisons, plan: LogicalPlan) -> None:
        raise error

    return detect


def test_a_detector_can_read_the_plan_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(phase, "DETECTORS", (limited_sort,))
    finding = only(report_on(tmp_path, TOP, prices=PRICES), "hazard")
    assert (finding.summary, finding.operations[0].code) == ("a sort is cut short", "top(2)")


def test_an_error_in_a_detector_is_ours_and_stops_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(phase, "DETECTORS", (raising(KeyError("k")), *DETECTORS))
    report = report_on(tmp_path, TOP, prices=PRICES)
    assert only(report, "hazard").cause == string_order.CAUSE
    [unchecked] = report.unchecked
    assert unchecked.startswith("An error in bigdebug stopped the detector")


def test_a_step_that_defeats_an_experiment_is_named(tmp_path):
    report = report_on(tmp_path, GENERATORS)
    assert (report.findings, report.unchecked) == ([], [])
    assert "map at job.py:2 was not checked for every hazard" in report.notes[0]


@pytest.mark.parametrize(
    ("body", "detector", "expected"),
    [
        (TOP, string_order.detect, False),
        (TOP.replace("2", "2, float"), string_order.detect, True),
        (GENERATORS, string_order.detect, None),
        (TOP, raising(KeyError("k")), None),
        (TOP, raising(Refusal("its input is gone")), None),
        (TOP, raising(Spent()), None),
    ],
    ids=["present", "gone", "inconclusive", "our error", "refused", "out of time"],
)
def test_a_hazard_is_gone_only_if_its_detector_finished(tmp_path, body, detector, expected):
    with reopen(stored(tmp_path, body, prices=PRICES), 1) as run:
        assert phase.is_gone(detector, string_order.CAUSE, 2, Inquiry(run, Report())) is expected


@pytest.mark.slow
def test_a_repair_is_unverified_if_its_hazard_could_not_be_looked_for(tmp_path):
    report = report_on(tmp_path, f"{GENERATORS}\n{TOP}", repair=True, prices=PRICES)
    repair = only(report, "hazard").repairs[0]
    assert "key=float" in repair.diff
    assert not repair.verified
    assert "whether the fault is gone was not checked" in repair.effect
