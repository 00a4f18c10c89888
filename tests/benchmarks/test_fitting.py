from dataclasses import asdict

from benchmarks.examples import Example
from benchmarks.fitting import before_edits, fit, outcome, threshold
from bigdebug.analyzer.findings import Operation


def example(cause, *features):
    operations = [
        asdict(Operation("job.py", line, 0, "x", 0, features=own))
        for line, own in enumerate(features)
    ]
    return Example("real", "project", operations, [at == cause for at in range(len(features))])


def test_a_fit_trusts_the_feature_that_marks_causes_and_not_the_one_that_misleads():
    weights, none = fit([example(1, {"birth": 1}, {"contrast": 1})] * 3)
    assert weights["birth"] == 0 and weights["contrast"] > 2
    confidence, _, hits = outcome(example(1, {"birth": 1}, {"contrast": 1}), weights, none)
    assert hits == [True, False] and confidence > 0.9


def test_sure_answers_do_not_make_up_for_wrong_ones_near_the_threshold():
    outcomes = [(0.9, True)] * 9 + [(0.7, False), (0.6, False), (0.5, True)]
    assert threshold(outcomes) == 0.9
    assert threshold([(0.8, False)]) == 1


def test_an_operation_that_only_an_edit_named_was_not_ranked_before_edits():
    earlier = before_edits(example(1, {"feeds": 1, "edit_passes": 1}, {"edit_fixes": 1}))
    assert ([each["features"] for each in earlier.operations], earlier.hits) == (
        [{"feeds": 1}],
        [False],
    )
