"""A value that comes from a replay is the run's, or is said to differ from it."""

import pytest
from support.diagnosing import findings, stored

from bigdebug.debugger.api.run import Run
from bigdebug.reports.wording import outcome

pytestmark = pytest.mark.slow  # each runs a job

# The reducer is not associative, so it loses counts where partitions meet.
COUNTS = """
ones = sc.textFile("data.txt", 3).map(lambda line: (line[0], 1))
counts = ones.reduceByKey(lambda a, b: a + 1).join(ones.reduceByKey(lambda a, b: a + b))
counts.collect()
"""
DATA = [f"{'ab'[n % 2]}{n:02}" for n in range(60)]


def test_a_path_of_a_few_inputs_says_what_the_run_gave(tmp_path):
    [finding] = findings(stored(tmp_path, COUNTS, data=DATA), "value[0] == value[1]")
    last = finding.inputs[0].path[-1]
    assert last.value != last.in_run == finding.outputs[0]
    assert outcome(last) == f"in a replay {last.value}, but the run gave {last.in_run}"


def test_a_path_of_the_whole_trace_has_the_run_s_value(tmp_path):
    [finding] = findings(stored(tmp_path, COUNTS, data=DATA), wrong=["key == 'a'"])
    assert outcome(finding.inputs[0].path[-1]) == finding.outputs[0]


@pytest.mark.parametrize(
    ("job", "differs"),
    [
        (COUNTS, False),
        ('sc.textFile("data.txt").groupBy(lambda line: line[0]).collect()', False),
        # The lines of `a` also feed the digits' counts, which are then low enough to pass.
        (
            'ones = sc.textFile("data.txt").flatMap(lambda line: [(line[0], 1), (line[1], 1)])\n'
            "counts = ones.reduceByKey(lambda a, b: a + b)\n"
            "counts = counts.filter(lambda p: p[0] == 'a' or p[1] < 9)\n"
            "counts.map(lambda p: (0, p[1])).reduceByKey(lambda a, b: a + b).collect()",
            True,
        ),
    ],
)
def test_the_replay_of_a_trace_says_if_it_lacks_the_run_s_output(tmp_path, job, differs):
    with Run(stored(tmp_path, job, data=DATA)) as run:
        notes = run.outputs()[0].inputs().replay().notes
    assert any(each.startswith("This differs from the run") for each in notes) == differs
