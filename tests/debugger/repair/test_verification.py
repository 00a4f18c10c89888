"""The repaired script's run repeats no effect, and leaves the store as it was."""

import pytest
from support.commands import write
from support.diagnosing import stored
from support.folders import contents
from support.repairing import added, repaired

from bigdebug.runner.store.store import Store

pytestmark = pytest.mark.slow

HOURS = [f"{n % 5},{n % 24},{(n + 2) % 24}" for n in range(96)]
JOB = """
    def length(line):
        team, start, end = map(int, line.split(","))
        hours = end - start
        if hours < 0:
            hours -= 24
        return team, hours
    shifts = sc.textFile("hours.txt").map(length).reduceByKey(lambda a, b: a + b)
"""
TEST = "value > 0"


def test_saves_are_redirected_and_nothing_is_printed_or_stored(tmp_path, capfd):
    run = stored(tmp_path, JOB + '    shifts.saveAsTextFile("out"); print("done")', hours=HOURS)
    saved = {file: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    repair = repaired(run, TEST)[0].repairs[0]
    assert (added(repair), repair.verified) == (["hours += 24"], True)
    assert {file: file.read_bytes() for file in (tmp_path / "out").iterdir()} == saved
    assert capfd.readouterr() == ("", "")
    assert Store(tmp_path / ".bigdebug").latest().id == run.id
    assert len(list((tmp_path / ".bigdebug" / "runs").glob("2*"))) == 1
    assert run.findings.seconds.verification > 0


def test_the_scripts_own_writes_go_to_scratch(tmp_path):
    ending = """    import shutil; shutil.rmtree("out", ignore_errors=True)
    shifts.saveAsTextFile("out"); open("log", "a").write("x")
    """
    run = stored(tmp_path, JOB + ending, hours=HOURS)
    before = contents(tmp_path)
    assert repaired(run, TEST)[0].repairs[0].verified
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("ending", "verified", "words"),
    [
        ("shifts.collect(); PROGRAM", True, "after its last action job.py:9 starts a program"),
        ("shifts.collect(); PROGRAM; shifts.count()", False, "on the whole input, but"),
        ("PROGRAM; shifts.collect()", False, "on a sample of the input, but"),
    ],
)
def test_it_ends_at_an_effect_that_cannot_be_redirected(tmp_path, ending, verified, words):
    ending = ending.replace("PROGRAM", "__import__('os').system('echo x >> log')")
    run = stored(tmp_path, f"{JOB}    {ending}", hours=HOURS)
    repair = repaired(run, TEST)[0].repairs[0]
    assert repair.verified == verified and words in repair.effect
    assert (tmp_path / "log").read_text() == "x\n"


def test_the_stored_text_runs_even_if_the_file_has_changed(tmp_path):
    run = stored(tmp_path, JOB + "    shifts.collect()", hours=HOURS)
    write(tmp_path, "job.py", "raise SystemExit(3)")
    assert repaired(run, TEST)[0].repairs[0].verified


def test_a_repair_that_breaks_the_driver_is_not_verified(tmp_path):
    ending = "    assert min(shifts.values().collect()) < 0\n    shifts.collect()"
    finding = repaired(stored(tmp_path, JOB + ending, hours=HOURS), TEST)[0]
    assert finding.operations[0].code == "hours -= 24"  # whose repair passes every trial
    assert not any(repair.verified for repair in finding.repairs)


def test_a_repair_after_the_shuffle_is_verified_on_the_stored_shuffle(tmp_path):
    ending = """
    totals = shifts.mapValues(lambda v: 30 - v).collect()
    is_reused = any(each.tasks for each in shifts._job.driver.reuser.decisions)
    assert is_reused or min(value for _, value in totals) <= 0, "a repair read the input again"
    """
    run = stored(tmp_path, JOB.replace("-= 24", "+= 24") + ending, hours=HOURS)
    assert repaired(run, "68 <= value <= 70")[0].repairs[0].verified
