"""A key that is twice in a lookup table is to blame, and the rows that meet it are not."""

import pytest
from support.diagnosing import findings, stored, texts

pytestmark = pytest.mark.slow  # each runs a job

# Of the two lookup tables, the larger has the duplicate.
JOINED = """
def table(name): return sc.textFile(name).map(lambda line: line.split(","))
rides = table("rides.txt").map(lambda c: (c[1], (c[2], int(c[0]), int(c[3]))))
rates = table("rates.txt").map(lambda c: (c[0], int(c[1])))
zoned = rides.join(table("zones.txt").map(tuple)).map(lambda p: (p[1][0][0], p[1][0][1:]))
fares = zoned.join(rates).map(lambda p: (p[1][0][0], p[1][0][1] * p[1][1]))
"""
SUMMED = JOINED + "fares.reduceByKey(lambda a, b: a + b).collect()"
RIDES = [f"{n},Z{n % 3},T{n % 10},{1 + n % 7}" for n in range(140)]
RATES = [f"T{n},{10 + n}" for n in range(10)]


def run_of(folder, job, *more):
    zones = [f"Z{n},{name}" for n, name in enumerate("abc")]
    return stored(folder, job, rides=RIDES, rates=[*RATES, *more], zones=zones)


def culprits(found):
    return {text for finding in found for text in texts(finding, "culprit")}


def test_under_a_test_that_few_of_the_multiplied_rows_fail(tmp_path):
    found = findings(run_of(tmp_path, SUMMED, "T2,13"), "value < 170")
    assert culprits(found) == {"T2,12", "T2,13"}


def test_under_a_test_that_only_one_of_the_two_rows_fails(tmp_path):
    found = findings(run_of(tmp_path, JOINED + "fares.collect()", "T2,20"), "value < 135")
    assert culprits(found) == {"T2,20"}


@pytest.mark.parametrize("job", [SUMMED, JOINED + "fares.collect()"], ids=["sums", "rows"])
def test_under_a_label(tmp_path, job):
    found = findings(run_of(tmp_path, job, "T2,13"), wrong=["key == 12"])
    assert culprits(found) == {"T2,12", "T2,13"}


def test_under_expected_rows_it_is_the_one_without_which_they_are_met(tmp_path):
    rows = (f"({n}, {(1 + n % 7) * (10 + n % 10)})\n" for n in range(140))
    (expected := tmp_path / "expected.txt").write_text("".join(rows))
    assert culprits(findings(run_of(tmp_path, SUMMED, "T2,13"), expected=expected)) == {"T2,13"}


def test_a_duplicate_that_the_failing_row_never_met_goes_unmentioned(tmp_path):
    [finding] = findings(run_of(tmp_path, SUMMED, "T2,13"), wrong=["key == 15"])
    assert not any(each.text.startswith("T2") for each in finding.inputs)
    assert not any("twice" in note or "T2" in note for note in finding.notes)


def test_a_key_that_repeats_among_the_facts_is_no_duplicate(tmp_path):
    job = (
        JOINED + "fares.map(lambda p: (p[0] % 70, p[1])).reduceByKey(lambda a, b: a + b).collect()"
    )
    [finding] = findings(run_of(tmp_path, job), wrong=["key == 15"])
    assert not any("twice" in note for note in finding.notes)
