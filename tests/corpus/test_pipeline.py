"""The pipeline's incidents apply. `python -m corpus.pipeline --check` runs them on Spark."""

import shlex
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from corpus.pipeline import INCIDENTS, JOBS, Incident, write
from corpus.pipeline.__main__ import main


def contents(folder: Path) -> dict[str, str]:
    return {
        path.relative_to(folder).as_posix(): path.read_text(encoding="utf-8")
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_the_right_pipeline_has_its_jobs_and_no_places(tmp_path: Path) -> None:
    assert write(tmp_path) == set()
    assert {f"{job.replace('.', '/')}.py" for job in JOBS} <= set(contents(tmp_path))


def test_the_seed_decides_the_data(tmp_path: Path) -> None:
    for name, seed in [("first", 1), ("again", 1), ("other", 2)]:
        write(tmp_path / name, seed=seed)
    assert contents(tmp_path / "first") == contents(tmp_path / "again")
    assert contents(tmp_path / "first") != contents(tmp_path / "other")


def test_the_incidents_cover_every_layer() -> None:
    layers = Counter(incident.layer for incident in INCIDENTS)
    assert layers == {"bronze": 2, "silver": 4, "sql": 3, "config": 2, "data": 3}
    assert len({incident.name for incident in INCIDENTS}) == len(INCIDENTS)


@pytest.mark.parametrize("incident", INCIDENTS, ids=lambda incident: incident.name)
def test_an_incident_changes_one_file_and_names_lines_of_it(
    incident: Incident, tmp_path: Path
) -> None:
    write(tmp_path / "right")
    places = write(tmp_path / "faulty", incident)
    right, faulty = contents(tmp_path / "right"), contents(tmp_path / "faulty")

    assert {file for file in faulty if faulty[file] != right[file]} == {incident.file}
    assert {file for file, _ in places} == {incident.file}
    lines = dict(enumerate(faulty[incident.file].splitlines(), 1))
    assert all(lines[number].strip() for _, number in places)
    if incident.file.endswith(".py"):
        compile(faulty[incident.file], incident.file, "exec")

    option, expression = incident.oracle
    assert option in ("--test", "--wrong", "--missing")
    compile(expression, "oracle", "eval")


@pytest.mark.parametrize("old", ["no such text", "StructField"])
def test_the_text_to_replace_must_occur_once(old: str, tmp_path: Path) -> None:
    with pytest.raises(ValueError, match="occurs"):
        write(tmp_path, replace(INCIDENTS[0], old=old))


def test_the_command_writes_an_incident_and_prints_its_oracle(tmp_path: Path) -> None:
    incident = INCIDENTS[0]
    result = CliRunner().invoke(main, [str(tmp_path / "command"), incident.name])
    write(tmp_path / "call", incident)
    assert shlex.split(result.output) == incident.oracle
    assert contents(tmp_path / "command") == contents(tmp_path / "call")
