"""Whole commands, each in a process of its own."""

import json
import os
import pty
import signal
import subprocess
from pathlib import Path

import pytest
from support.commands import BIN, assert_refused, bigdebug, python, write

from bigdebug.runner.store.store import Store

START = "import sys\nfrom pyspark import SparkContext\nsc = SparkContext('local[2]')\n"
SUM = START + "print(sc.textFile('in.txt').map(lambda line: int(line)).sum())\n"


def started(folder, source, **streams):
    write(folder, "job.py", START + source)
    command = [BIN / "bigdebug", "run", "job.py"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.Popen(command, cwd=folder, text=True, **streams)


@pytest.mark.slow
def test_a_run_is_stored_shown_listed_and_removed(tmp_path):
    write(tmp_path, "job.py", SUM + "print(hash('a'), input())\nsys.exit(5)")
    write(tmp_path, "in.txt", "1\n2\n")
    seeded = python("-c", "print(hash('a'))", cwd=tmp_path, env={"PYTHONHASHSEED": "0"}).stdout
    unseeded = {"PYTHONHASHSEED": "random"}

    result = bigdebug("run", "job.py", "a b", cwd=tmp_path, env=unseeded, stdin="typed")

    assert (result.returncode, result.stderr) == (5, "")
    assert result.stdout == f"3\n{seeded.strip()} typed\n"
    folder = Store(tmp_path / ".bigdebug").latest()
    folder.drop_private()
    report = json.loads(bigdebug("report", "--format", "json", cwd=tmp_path).stdout)
    assert (report["run"], report["findings"]) == (folder.id, [])
    listed = bigdebug("runs", cwd=tmp_path).stdout.splitlines()[1]
    assert listed.startswith(folder.id) and listed.endswith("exit 5    job.py 'a b'")
    assert bigdebug("runs", "--remove", folder.id[:4], cwd=tmp_path).returncode == 0
    assert Store(tmp_path / ".bigdebug").runs() == []


@pytest.mark.slow
@pytest.mark.parametrize("on_crash, status, printed", [("stop", 1, ""), ("skip", 0, "4\n")])
def test_a_crash_is_reported_with_its_input_line(tmp_path, on_crash, status, printed):
    write(tmp_path, "job.py", SUM)
    write(tmp_path, "in.txt", "1\ntwo\n3\n")

    result = bigdebug("run", "--on-crash", on_crash, "--json", "out.json", "job.py", cwd=tmp_path)

    assert (result.returncode, result.stdout) == (status, printed)
    assert "in.txt:2" in result.stderr and "Traceback" not in result.stderr
    assert ("`bigdebug debug job.py ...`" in result.stderr) == (on_crash == "stop")
    [finding] = json.loads((tmp_path / "out.json").read_text())["findings"]
    assert (finding["kind"], finding["inputs"][0]["text"]) == ("crash", "two")
    assert "in.txt:2" in bigdebug("report", cwd=tmp_path).stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    "source, phrases",
    [
        (SUM, ["in.txt does not exist"]),
        (START + "sc.textFile('bad.gz').count()", ["bad.gz", "Not a gzipped file"]),
        (START + "sc.parallelize([1]).barrier()", ["job.py:4", "barrier"]),
        (START + "print sc", ["job.py:4", "Python 2"]),
    ],
    ids=["missing input", "damaged input", "a method we lack", "Python 2"],
)
def test_a_job_that_cannot_run_is_refused_and_not_stored(tmp_path, source, phrases):
    write(tmp_path, "job.py", source)
    write(tmp_path, "bad.gz", "plain")
    assert_refused(bigdebug("run", "job.py", cwd=tmp_path), *phrases)
    assert not list(tmp_path.glob(".bigdebug/runs/2*"))


@pytest.mark.slow
def test_a_report_never_overwrites_an_input_that_the_script_names(tmp_path):
    write(tmp_path, "job.py", SUM)
    data = write(tmp_path, "in.txt", "1\n")
    assert_refused(bigdebug("run", "--json", "in.txt", "job.py", cwd=tmp_path), "overwrite in.txt")
    assert_refused(bigdebug("report", "-o", "in.txt", cwd=tmp_path), "overwrite in.txt")
    assert data.read_text() == "1\n"


@pytest.mark.slow
def test_ctrl_c_leaves_no_run_and_no_worker(tmp_path):
    waits = (
        "import os, time\ndef wait(x):\n    print(os.getpid(), flush=True)\n    time.sleep(99)\n"
    )
    with started(tmp_path, waits + "sc.parallelize([1], 1).map(wait).count()") as process:
        worker = int(process.stderr.readline())
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == ("", "bigdebug: interrupted\n")
    assert process.returncode == 130
    assert not list(tmp_path.glob(".bigdebug/runs/2*"))
    assert not Path(f"/proc/{worker}").exists()


@pytest.mark.slow
def test_a_closed_pipe_ends_the_job_quietly(tmp_path):
    with started(tmp_path, "for n in sc.range(99_999).collect(): print(n)") as process:
        assert process.stdout.readline() == "0\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.slow
def test_a_long_job_shows_progress_on_a_terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    waits = "import os, time\ndef wait(x):\n    while not os.path.exists('go'): time.sleep(0.05)\n"
    ours, theirs = pty.openpty()
    job = waits + "print(len(sc.parallelize([1, 2], 2).map(wait).collect()))"
    with started(tmp_path, "import signal; signal.alarm(60)\n" + job, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b"0/2 tasks" not in shown:
            shown += os.read(ours, 4096)
        write(tmp_path, "go", "")
        assert process.stdout.read() == "2\n"
    os.close(ours)
    assert b"map at job.py:8" in shown
