import pytest

from bigdebug.analyzer.findings import Finding, Operation
from bigdebug.analyzer.ranking import FEATURES, probabilities, rank, suspect
from bigdebug.analyzer.weights import WEIGHTS

ANOMALY = {"feeds": 1, "birth": 1, "contrast": 1, "value_anomaly": 1, "rare_anomaly": 1}


def ranked(*features):
    finding = Finding("wrong-output", "")
    for line, own in enumerate(features, 1):
        suspect(finding, Operation("job.py", line, 0, "x", 0.5), **own)
    rank(finding)
    return [each.line for each in finding.operations], finding.is_certain


def test_every_feature_has_a_weight():
    assert list(WEIGHTS) == list(FEATURES)


def test_some_probability_is_left_for_a_cause_that_is_not_listed():
    assert probabilities([{"a": 1}, {}], {"a": 0}, 0) == pytest.approx([1 / 3, 1 / 3])
    assert probabilities([{"a": 1}, {}], {"a": 1000}, 0) == [1, 0]


def test_a_rare_anomaly_behind_the_wrong_value_is_a_certain_cause():
    assert ranked({"feeds": 1, "spectrum_rank": 1}, ANOMALY) == ([2, 1], True)


def test_equal_evidence_on_two_lines_is_a_tie_however_strong():
    assert ranked(ANOMALY, ANOMALY) == ([1, 2], False)


def test_a_drop_for_a_value_from_another_line_is_certain_only_with_a_repair():
    drop, value = {"dropped": 1, "contrast": 1, "feeds": 1}, {"feeds": 1, "birth": 1}
    assert ranked(drop, {"feeds": 1}) == ([1, 2], True)
    assert ranked(drop, value) == ([1, 2], False)
    assert ranked(drop | {"edit_fixes": 1}, value) == ([1, 2], True)


def test_an_operation_that_merely_ran_is_no_certain_cause():
    ran = {"spectrum": 0.5, "feeds": 1}
    assert ranked(ran | {"birth": 1}, ran, ran)[1] is False


def test_evidence_against_one_place_adds_up_and_never_falls():
    finding = Finding("wrong-output", "")
    for features in {"contrast": 0.9}, {"contrast": 0.2, "feeds": 1}:
        suspect(finding, Operation("job.py", 1, 0, "x", 0.5), **features)
    assert [each.features for each in finding.operations] == [{"contrast": 0.9, "feeds": 1}]


def test_operations_that_only_ran_are_never_certain():
    ran = [Operation("job.py", 3, at, "f(x)", 1.0, features={"spectrum_rank": 1}) for at in (0, 9)]
    rank(finding := Finding("wrong-output", "", operations=ran))
    assert not finding.is_certain
