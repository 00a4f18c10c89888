"""`debug` as users run it: the corpus's examples, --apply and --reproducer."""

import gzip
import json
import shutil

import pytest
from support.commands import ROOT, assert_refused, bigdebug, execute, python, write
from support.diagnosing import stored

from bigdebug.analyzer.errors import Refusal
from bigdebug.analyzer.findings import Finding, Repair, Report
from bigdebug.debugger.repair.apply import Patch, apply_repair, keep_patch


def copied(tmp_path, subject, *names):
    return [shutil.copy(ROOT / "corpus" / subject / name, tmp_path) and name for name in names]


def run_tests(folder):
    return python("-m", "pytest", "-q", "-p", "no:cacheprovider", "small", cwd=folder)


@pytest.mark.slow
def test_flights_is_repaired_in_place_and_its_reproducer_then_passes(tmp_path):
    command = copied(tmp_path, "flights", "job.py", "flights.csv")
    script = tmp_path / "job.py"
    faulty = b"# coding: latin-1\r\n# caf\xe9\r\n" + script.read_bytes().replace(b"\n", b"\r\n")
    script.write_bytes(faulty)
    script.chmod(0o755)
    options = "--test", "value >= 0", "--reproducer", "small", "--apply"
    result = bigdebug("debug", *options, *command, cwd=tmp_path)
    assert result.returncode == 1 and "changed job.py" in result.stderr
    assert "no passing output changed" in " ".join(result.stdout.split())
    assert script.read_bytes() == faulty.replace(b"hours - 24", b"hours + 24")
    assert script.stat().st_mode & 0o777 == 0o755
    assert len((tmp_path / "small/input/flights.csv").read_text().splitlines()) == 1

    (tmp_path / "flights.csv").unlink()
    assert run_tests(tmp_path).returncode == 0
    script.write_bytes(faulty)
    assert "1 of 1 outputs fail" in run_tests(tmp_path).stdout


@pytest.mark.slow
def test_snowfall_gets_a_filter_that_patch_applies(tmp_path):
    command = copied(tmp_path, "snowfall", "job.py", "snowfall.csv")
    before = (tmp_path / "job.py").read_text()
    bigdebug("debug", "--test", "value < 6000", "--json", "found.json", *command, cwd=tmp_path)
    (finding,) = json.loads((tmp_path / "found.json").read_text())["findings"]
    assert finding["blame"] == "data" and finding["repairs"][0]["verified"]
    assert (tmp_path / "job.py").read_text() == before
    assert (
        execute("patch", "-p1", cwd=tmp_path, stdin=finding["repairs"][0]["diff"]).returncode == 0
    )
    assert 'endswith(("ft", "mm"))' in (tmp_path / "job.py").read_text()


@pytest.mark.slow
def test_a_reproducer_keeps_the_header_and_the_partitions(tmp_path):
    job = """
        from pyspark import SparkContext
        lines = SparkContext().textFile("votes.csv", 2)
        header = lines.first()
        votes = lines.filter(lambda line: line != header).map(lambda line: (line, 1))
        votes.combineByKey(lambda n: n, lambda n, m: n - m, lambda a, b: a + b).collect()
    """
    write(tmp_path, "job.py", job)
    write(tmp_path, "votes.csv", "name\n" + "ann\nbob\n" * 20)
    bigdebug("debug", "--test", "value > 0", "--reproducer", "small", "job.py", cwd=tmp_path)
    part = (tmp_path / "small/input/votes.csv/part-00000.gz").read_bytes()
    assert gzip.decompress(part).startswith(b"name\n")
    assert run_tests(tmp_path).returncode == 1
    write(tmp_path, "job.py", job.replace("n - m", "n + m"))
    assert run_tests(tmp_path).returncode == 0


def test_a_reproducer_overwrites_nothing(tmp_path):
    write(tmp_path, "small/notes.txt", "mine")
    assert_refused(bigdebug("debug", "--reproducer", "small", cwd=tmp_path), "already exists")


def test_apply_refuses_an_unverified_repair_and_a_changed_file(tmp_path):
    run, script = stored(tmp_path, "sc.range(3).collect()"), tmp_path / "job.py"
    original = script.read_bytes()
    with pytest.raises(Refusal, match="no repair to write"):
        apply_repair(run)
    run.save_findings(Report(findings=[Finding("crash", "", repairs=[Repair("", False)])]))
    keep_patch(run, Patch({str(script): b"new"}, False, "it was not run"))
    for confirm in None, lambda _: False:
        with pytest.raises(Refusal, match="unverified"):
            apply_repair(run, confirm)
    script.write_bytes(original + b"# edited")
    with pytest.raises(Refusal, match="has changed since the run"):
        apply_repair(run, lambda _: True)
    assert script.read_bytes() == original + b"# edited"
    script.write_bytes(original)
    assert apply_repair(run, lambda _: True) == [str(script)] and script.read_bytes() == b"new"
