"""Each output of a job is judged, and a long job says how it is going."""

import time

import pytest
from support.diagnosing import stored

from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.cli.outputs import Outputs
from bigdebug.debugger import progress
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose
from bigdebug.reports.terminal import SO_FAR


def test_other_saved_outputs_that_fail_are_named(tmp_path):
    body = """
    pairs = sc.textFile("data.txt").map(lambda line: (line[0], int(line[2:])))
    pairs.reduceByKey(min).saveAsTextFile("least")
    pairs.reduceByKey(max).saveAsTextFile("most")
    pairs.reduceByKey(lambda a, b: a + b).saveAsTextFile("sums")
    """
    run = stored(tmp_path, body, data=["a,1", "a,500", "b,3"])
    report = diagnose(run, Oracles.parse(["value < 100"], (), None), Options(mutation=False))
    [also] = [each for each in report.notes if "also has" in each]
    assert len(report.findings) == 1 and "job.py:4" in also and "1 of 2" in also


def test_progress_is_a_plain_line(capfd):
    said = ""
    progress.now("the judging of \x1b[31m outputs")
    with progress.plain_lines((0.01, 0.01)):
        while "\n" not in said:
            time.sleep(0.01)
            said += capfd.readouterr().err
    assert said.splitlines()[0].endswith(" s: the judging of \\x1b[31m outputs")


@pytest.mark.parametrize(("wrong", "previews"), [("value > 100", 1), ("key == 'b'", 0)])
def test_the_cause_is_shown_ahead_only_if_a_repair_is_looked_for(tmp_path, wrong, previews):
    body = 'sc.textFile("data.txt").map(lambda line: (line[0], int(line[2:]))).collect()'
    run, shown = stored(tmp_path, body, data=["a 1", "b 500", "c 3"]), []
    report = diagnose(run, Oracles.parse(wrong=[wrong]), so_far=shown.append)
    assert report.findings and len(shown) == previews


@pytest.mark.parametrize(("seconds", "is_early"), [(5.0, False), (50.0, True)])
def test_a_log_gets_the_cause_of_a_slow_job_before_the_repair(tmp_path, capfd, seconds, is_early):
    run = stored(tmp_path, 'sc.textFile("data.txt").map(int).collect()', data=["1", "500", "3"])
    report = diagnose(run, Oracles.parse(["record < 100"]), Options(mutation=False))
    report.seconds.job = seconds
    with progress.plain_lines(), Outputs().previewing() as preview:
        preview(report)
    printed, logged = capfd.readouterr()
    assert (SO_FAR in logged and "data.txt:2" in logged) == is_early and SO_FAR not in printed
