import re
from collections import Counter

import pytest

from corpus.real_bugs import DEVELOPMENT, FIXED, HALVES, HELD_OUT, JOB, cases, half_of
from corpus.real_bugs.running import start


def test_a_project_is_split_by_the_hash_of_its_name_unless_it_was_studied():
    assert half_of("Owner/Name20") == DEVELOPMENT  # 7...
    assert half_of("Owner/Name59") == HELD_OUT  # 8...
    assert half_of("databrickslabs/dqx") == DEVELOPMENT  # f...


@pytest.mark.parametrize("half", HALVES)
def test_every_case_is_in_the_half_of_its_project(half):
    for case in cases(half):
        assert (half_of(case.project) if case.project else DEVELOPMENT) == half, case.name


def test_no_report_is_used_twice():
    reports = Counter(case.report.lower() for half in HALVES for case in cases(half))
    assert [report for report, count in reports.items() if count > 1] == []


@pytest.mark.parametrize("half", HALVES)
def test_every_case_cites_its_source_and_blames_lines_of_code(half):
    for case in cases(half):
        job, fixed = ((case.folder / name).read_text() for name in (JOB, FIXED))
        code = {number for number, line in enumerate(job.splitlines(), 1) if line.strip()}
        cited = re.fullmatch(r"[\w.-]+/[\w.-]+ (#\d+|[0-9a-f]{7,40})|none: .+", case.report)
        sound = bool(cited and job != fixed and case.lines and set(case.lines) <= code)
        assert sound, case.name


def test_a_job_that_makes_a_column_before_its_session_is_found_out(tmp_path):
    column, session = "F.col('a')\n", "SparkSession.builder.getOrCreate()\n"
    script, imports = tmp_path / JOB, "from pyspark.sql import SparkSession, functions as F\n"
    script.write_text(imports + session + column)
    start(script)
    script.write_text(imports + column + session)
    with pytest.raises(AssertionError):
        start(script)
