import json
import os
import signal
import subprocess

import pytest
from support.commands import BIN, ROOT, assert_refused, bigdebug, python, write
from support.faults import until

import corpus
from bigdebug.analyzer.evidence.derivation import KEY

FLIGHTS = [ROOT / "corpus/flights/job.py", ROOT / "corpus/flights/flights.csv"]
SNOWFALL = [ROOT / "corpus/snowfall/job.py", ROOT / "corpus/snowfall/snowfall.csv"]
pytestmark = pytest.mark.slow


def debug(folder, *arguments):
    result = bigdebug("debug", "--no-mutation", "--json", "found.json", *arguments, cwd=folder)
    assert result.returncode == 1, result.stdout + result.stderr
    return result, json.loads((folder / "found.json").read_text())["findings"]


def test_the_flight_job_on_one_screen(tmp_path):
    result, [finding] = debug(tmp_path, "--on-crash", "skip", "--test", "value >= 0", *FLIGHTS)
    [culprit], first = finding["inputs"], finding["operations"][0]
    assert FLIGHTS[1].read_text().splitlines()[culprit["line"] - 1] == culprit["text"]
    assert culprit["text"].split(",")[4] < culprit["text"].split(",")[2]
    assert (first["file"], first["line"], first["column"]) == ("job.py", 12, 15)
    assert (first["code"], first["score"], finding["count"]) == ("hours - 24", 1.0, 2)
    # Until an edit is tried, the branch's condition is about as likely as its body.
    assert not finding["is_certain"] and "^^" not in result.stdout
    result = bigdebug("debug", "--test", "value >= 0", cwd=tmp_path)
    assert culprit["text"] in result.stdout and "^" * len("hours - 24") in result.stdout
    assert len(result.stdout.splitlines()) <= 30 + KEY and "\n00:00 " not in f"\n{result.stdout}"
    assert "hours - 24" in bigdebug("report", cwd=tmp_path).stdout


def test_the_snowfall_job_on_its_seven_rows(tmp_path):
    _, [finding] = debug(tmp_path, "--test", "value < 6000", *SNOWFALL)
    culprit, witness = finding["inputs"]
    assert (culprit["line"], culprit["role"], witness["role"]) == (3, "culprit", "witness")
    assert (finding["minimal"], finding["count"], finding["blame"]) == (True, 2, "data")


def test_the_snowfall_job_on_a_million_rows(tmp_path):
    variant = corpus.write(corpus.subject("snowfall"), tmp_path, "inches", lines=1_000_000)
    _, [finding] = debug(tmp_path, "--test", variant.subject.test, *variant.command)
    culprit, witness = finding["inputs"]
    assert {("snowfall.csv", culprit["line"]): culprit["text"]} == variant.added
    assert (culprit["role"], witness["role"], finding["minimal"]) == ("culprit", "witness", True)


def test_a_test_that_nothing_fails_is_exit_0_and_says_so(tmp_path):
    result = bigdebug("debug", "--test", "value < 1e9", "--show-output", *SNOWFALL, cwd=tmp_path)
    assert result.returncode == 0 and "value < 1e9" in result.stdout
    assert "AK 1993" in result.stderr and "AK 1993" not in result.stdout


def test_without_a_script_the_latest_run_is_debugged(tmp_path):
    assert bigdebug("run", *SNOWFALL, cwd=tmp_path).returncode == 0
    write(tmp_path, "limits.py", "MOST = 6000")
    write(tmp_path, "checks.py", "import limits\ndef ok(record): assert record[1] < limits.MOST")
    result = bigdebug(
        "debug", "--no-mutation", "--test", "checks.py:ok", "--json", "-", cwd=tmp_path
    )
    assert json.loads(result.stdout)["findings"][0]["inputs"][0]["line"] == 3


@pytest.mark.parametrize(
    ("options", "phrases"),
    [
        (["--test", "value >="], ["--test 'value >='", "does not parse"]),
        (["--test", "valeu > 0"], ["NameError", "valeu", "key, value"]),
        (["--test", "value > '0'"], ["TypeError", "on the output (("]),
        (["--expected", "absent.csv"], ["absent.csv", "No such file"]),
        (["--no-lineage"], ["--no-lineage"]),
    ],
)
def test_bad_options_are_refused(tmp_path, options, phrases):
    assert_refused(bigdebug("debug", *options, *SNOWFALL, cwd=tmp_path), *phrases)


def test_a_crash_under_run_loads_no_rewriter(tmp_path):
    job = [str(ROOT / "corpus/election" / name) for name in ("job.py", "poll.log")]
    code = f"""if True:
        import sys
        from bigdebug.debugger.launch import launch
        from bigdebug.debugger.pipeline import describe
        [finding] = describe(launch({job[0]!r}, {job[1:]!r})).findings
        print(finding.inputs[0].line, "libcst" in sys.modules)"""
    assert python("-c", code, cwd=tmp_path).stdout == "301 False\n"


def test_ctrl_c_gives_the_best_so_far(tmp_path):
    job = """
    import tempfile, time
    from pyspark import SparkContext

    def total(values):
        if len(values) < 64:  # only a trial has so few
            tempfile.mkstemp(".waiting")
            time.sleep(60)
        return sum(values)

    SparkContext().parallelize([("k", 1)] * 512).groupByKey().mapValues(total).collect()
    """
    write(tmp_path, "job.py", job)
    env = os.environ | {"TMPDIR": str(tmp_path)}
    command = [BIN / "bigdebug", "debug", "--test", "value < 10", "--turn-off", "influence"]
    command += ["--json", "-", "job.py"]
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as process:
        until(lambda: list(tmp_path.glob("bigdebug-*/*.waiting")))
        process.send_signal(signal.SIGINT)
        [finding] = json.loads(process.communicate(timeout=50)[0])["findings"]
    assert (process.returncode, finding["minimal"], len(finding["inputs"])) == (1, False, 64)
    assert "interrupted" in finding["notes"][0]


def test_a_job_that_nobody_judged_is_told_of_the_oracles(tmp_path):
    write(tmp_path, "job.py", "import pyspark\npyspark.SparkContext().range(3).collect()")
    result = bigdebug("debug", "job.py", cwd=tmp_path)
    assert result.returncode == 0 and "--test" in result.stderr
    assert bigdebug("debug", "--test", "value < 3", cwd=tmp_path).stderr == ""
