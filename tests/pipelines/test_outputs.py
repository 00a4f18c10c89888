"""Each output of a job is judged, and a long job says how it is going."""

import time

from support.diagnosing import stored

from bigdebug.analyzer.oracles.oracles import Oracles
from bigdebug.debugger import progress
from bigdebug.debugger.options import Options
from bigdebug.debugger.pipeline import diagnose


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
