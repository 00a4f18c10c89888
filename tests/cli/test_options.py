"""The command line up to the point where a job would start."""

import logging
import sys

import click
import pytest
from support.commands import bigdebug, write

from bigdebug.cli import console, defaults, group
from bigdebug.cli import run as run_command
from bigdebug.debugger.launch import launch
from bigdebug.debugger.options import Options

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def jobs(monkeypatch):
    """The script, arguments and options of each job that was to start."""
    started = []
    monkeypatch.setattr(run_command, "run_job", lambda *job, **_: started.append(job[:3]))
    return started


@pytest.fixture
def command(monkeypatch, capsys, jobs):
    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["bigdebug", *arguments])
        with pytest.raises(SystemExit) as stop, console.exiting():
            sys.exit(group.invoke(None, "bigdebug"))
        return stop.value.code or 0, "".join(capsys.readouterr())

    return call


def test_all_that_follows_the_script_is_the_scripts(command, jobs):
    theirs = ("--workers", "9", "--", "--help", "-h", "", "-")
    command("run", "--workers", "3", "--no-lineage", "--memory", "1.5m", "job.py", *theirs)
    assert jobs == [("job.py", theirs, Options(workers=3, lineage=False, memory=3 << 19))]


def test_an_option_of_ours_after_the_script_is_noted_unless_the_script_takes_it(command):
    write(".", "job.py", "parser.add_argument('--master')")
    _, said = command("run", "job.py", "--master", "local", "--on-crash=skip", "--other")
    assert said.startswith("bigdebug: --on-crash follows job.py") and said.count("\n") == 1


def test_defaults_come_from_the_nearest_pyproject(command, jobs, tmp_path, monkeypatch):
    settings = "workers = 3\nreuse = false\non-crash = 'skip'\nstore = 'kept'\nmemory = '2G'"
    write(".", "pyproject.toml", "[tool.bigdebug]\nworkers = 7")
    write("app", "pyproject.toml", f"\ufeff[tool.bigdebug]\r\n{settings}\ntest = 'value > 0'")
    monkeypatch.chdir(write("app/jobs", "job.py", "").parent)
    command("run", "job.py")
    command("run", "--reuse", "--workers", "1", "job.py")
    common = {"on_crash": "skip", "store": str(tmp_path / "app/kept"), "memory": 2 << 30}
    assert [options for *_, options in jobs] == [
        Options(workers=3, reuse=False, **common),
        Options(workers=1, **common),
    ]


def test_an_oracles_file_is_found_beside_the_pyproject(tmp_path, monkeypatch):
    write(".", "pyproject.toml", "[tool.bigdebug]\ntest = ['checks.py:good', 'key[:2] != key']")
    monkeypatch.chdir(write("jobs", "job.py", "").parent)
    read = defaults.read_defaults(click.Context(group.group))
    assert read == {"test": [f"{tmp_path}/checks.py:good", "key[:2] != key"]}


@pytest.mark.parametrize(
    "setting, message",
    [
        ("worker = 2", "no setting worker. Did you mean workers?"),
        ("json = 'out.json'", "no setting json"),
        ("allow-effects = true", "Give --allow-effects each time"),
        ("workers = '2'", "'2' is not a whole number"),
        ("workers = true", "True is not a whole number"),
        ("workers = 0", "not in the range"),
        ("lineage = 'no'", "true or false"),
        ("engine = 'flink'", "'flink' is not one of"),
        ("memory = 'plenty'", "not a size"),
        ("test = [1]", "1 is not a string"),
        ("workers = ", "line 2"),
    ],
)
def test_a_bad_default_is_refused(command, jobs, setting, message):
    write(".", "pyproject.toml", f"[tool.bigdebug]\n{setting}\n")
    status, said = command("run", "job.py")
    assert (status, jobs) == (2, [])
    assert "pyproject.toml" in said and message in said


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("run", "Missing argument 'SCRIPT'"),
        ("job.py", "bigdebug run job.py"),
        ("run --workers 0 job.py", "--workers"),
        ("run --port 8000 job.py", "Add --ui"),
        ("run --memory 12 job.py", "such as 512M"),
        ("run --json job.py job.py", "would overwrite job.py"),
        ("run --html ./in.csv job.py in.csv", "would overwrite ./in.csv"),
        ("run --json absent/out.json job.py", "no folder absent"),
        ("run --json . job.py", "it is a folder"),
        ("run --json out --html ./out job.py", "Two reports"),
        ("report", "No run is stored"),
        ("runs --remove abc", "no run abc"),
    ],
)
def test_a_bad_command_line_is_refused_before_the_job_starts(command, jobs, arguments, message):
    write(".", "job.py", "")
    write(".", "in.csv", "")
    status, said = command(*arguments.split())
    assert (status, jobs) == (2, [])
    assert message in said


@pytest.mark.parametrize("traceback", ["", "1", "full"])
def test_a_fault_of_ours_shows_a_traceback_only_on_request(monkeypatch, capsys, traceback):
    monkeypatch.setenv("BIGDEBUG_TRACEBACK", traceback)
    record = "a record of the job's"
    with pytest.raises(SystemExit) as stop, console.exiting():
        raise KeyError("key") from ValueError(record)
    said = capsys.readouterr().err
    assert stop.value.code == 2
    assert "An error in bigdebug stopped the command" in said and "KeyError" in said
    assert ("Traceback" in said and "ValueError" in said) == bool(traceback)
    assert (record in said) == (traceback == "full")


def test_our_log_does_not_reach_the_handlers_of_the_script(monkeypatch):
    heard = []
    handler = logging.Handler()
    handler.emit = heard.append
    monkeypatch.setattr(logging.root, "handlers", [handler])
    with pytest.raises(SystemExit), console.exiting():
        logging.getLogger("job").error("theirs")
        raise KeyError("ours")
    assert [record.msg for record in heard] == ["theirs"]


def test_a_fault_of_ours_quotes_no_record_under_redact(command, monkeypatch):
    monkeypatch.setattr(run_command, "run_job", lambda *_, **__: float("annika"))
    status, said = command("run", "--redact", "job.py")
    assert status == 2 and "An error in bigdebug" in said and "annika" not in said


def test_a_message_cannot_drive_the_terminal(capsys):
    console.say("café\x1b[2J")
    assert capsys.readouterr().err == "bigdebug: café\\x1b[2J\n"


def test_help_lists_every_command_and_imports_nothing_heavy(tmp_path):
    result = bigdebug("--help", cwd=tmp_path, env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert all(f"\n  {name} " in result.stdout for name in group.COMMANDS)
    assert "click" in imported
    assert not imported & {"libcst", "networkx", "numba", "numpy", "rich"}


def test_version(command):
    status, said = command("--version")
    assert status == 0 and said.startswith("bigdebug ")


@pytest.fixture
def offered(command, monkeypatch):
    def complete(line):
        monkeypatch.setenv("_BIGDEBUG_COMPLETE", "bash_complete")
        monkeypatch.setenv("COMP_WORDS", f"bigdebug {line}")
        monkeypatch.setenv("COMP_CWORD", str(len(line.split(" "))))
        status, said = command()
        assert status == 0
        return said.replace("plain,", "").split()

    return complete


def test_completion(offered):
    assert offered("run --on-crash sk") == ["skip"]
    assert offered("breakpoint ") == []


def test_completion_of_runs_and_steps_looks_in_the_chosen_store(offered):
    job = (
        "import pyspark\nall = pyspark.SparkContext().range(3)\nodd = all.filter(bool)\nodd.first()"
    )
    run = launch(write(".", "job.py", job), options=Options(store="kept", workers=1))
    assert offered("trace --store kept --at ") == ["all", "odd"]
    assert offered("report --run ") == []
    write(".", "pyproject.toml", "[tool.bigdebug]\nstore = 'kept'")
    assert offered("report --run ") == offered("runs --remove ") == [run.id]
    assert offered("breakpoint o") == ["odd"]
