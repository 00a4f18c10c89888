"""`trace`, `breakpoint`, and the options of `run` that reach into a job, as a user types them."""

import os
import pty
import select
import shutil
import subprocess

import pytest
from support.commands import BIN, ROOT, TIMEOUT, assert_refused, bigdebug, write
from support.runs import PRELUDE

import corpus
from bigdebug.cli.browsing import show
from bigdebug.debugger.api.table import Table

pytestmark = pytest.mark.slow


class Terminal:
    """A command on a pseudo-terminal."""

    def __init__(self, *arguments, cwd):
        self.screen = ""
        self.keyboard, terminal = pty.openpty()
        streams = {"stdin": terminal, "stderr": terminal, "stdout": subprocess.PIPE}
        command = [BIN / "bigdebug", *arguments]
        self.process = subprocess.Popen(command, cwd=cwd, text=True, **streams)
        os.close(terminal)

    def see(self, text):
        while text not in self.screen:
            assert select.select([self.keyboard], [], [], TIMEOUT)[0], self.screen
            self.screen += os.read(self.keyboard, 4096).decode()
        seen, _, self.screen = self.screen.partition(text)
        return seen

    def answer(self, prompt, text):
        seen = self.see(prompt)
        os.write(self.keyboard, f"{text}\n".encode())
        return seen

    def finish(self):
        printed = self.process.communicate(timeout=TIMEOUT)[0]
        os.close(self.keyboard)
        return self.process.returncode, printed


@pytest.fixture(scope="module")
def poll(tmp_path_factory):
    """A million calls, of which one has a malformed timestamp, and the votes without it."""
    folder = tmp_path_factory.mktemp("poll")
    variant = corpus.write(corpus.subject("election"), folder, "timestamp", lines=1_000_000)
    (((_, line), text),) = variant.added.items()
    calls = (each.split() for each in variant.inputs[0].read_text().splitlines() if each != text)
    votes = [call[1] for call in calls if call[2] == "Texas" and int(call[3]) > 1440012701]
    return variant, f"poll.log:{line}  {text}", votes


MENU = "[q]uit? "


@pytest.mark.parametrize(
    "answers, extra",
    [
        ([(MENU, "what"), (MENU, "s")], []),
        (
            [
                (MENU, "c"),
                ("text: ", "still bad"),
                (MENU, "c"),
                ("text: ", "1 Cruz Texas 1540012701"),
            ],
            ["Cruz"],
        ),
        (
            [(MENU, "f"), (": ", "lambda"), (MENU, "f"), (": ", "lambda line: POLL_OPENED > 0")],
            ["Sanders"],
        ),
    ],
    ids=["skipped", "corrected", "fixed"],
)
def test_the_poll_s_bad_line_is_named_and_corrected_without_restarting(poll, answers, extra):
    variant, place, votes = poll
    terminal = Terminal("run", "--on-crash", "ask", *variant.command, cwd=variant.folder)
    seen = [terminal.answer(*each) for each in answers]
    assert place in seen[0] and "  record  " not in seen[0]  # which is that line again
    votes = votes + extra
    expected = "".join(f"{name} {votes.count(name)}\n" for name in sorted(set(votes)))
    assert terminal.finish() == (0, expected)


def test_asking_needs_a_terminal(tmp_path):
    write(tmp_path, "job.py", PRELUDE + "sc.parallelize([1]).count()")
    result = bigdebug("run", "--on-crash", "ask", "job.py", cwd=tmp_path)
    assert_refused(result, "needs a terminal", "--on-crash skip")


def test_a_guard_in_a_file_is_read_again_when_it_is_saved(tmp_path):
    body = """
import os, time
def wait(n):
    while n == 5000 and not os.path.exists("go"): time.sleep(0.1)
    time.sleep(0.1 * (n in (7, 5000)))
numbers = sc.parallelize(range(10_000), 1)
numbers.map(wait).count()
"""
    write(tmp_path, "job.py", PRELUDE + body)
    write(tmp_path, "guard.py", "def odd(n): return n == 1")
    options = "--watch", "numbers", "guard.py:odd", "--slowest", "10", "--slowest", "nothing"
    terminal = Terminal("run", *options, "job.py", cwd=tmp_path)
    terminal.see("watch numbers: 1\r")
    write(tmp_path, "guard.py", "def odd(n): return n == 9999")
    terminal.see("the guard changed")
    write(tmp_path, "go", "")
    terminal.see("watch numbers: 9999\r")
    terminal.see("1 record at numbers matched")
    terminal.see("parallelize:5001")
    terminal.see("No step of the job ran at 'nothing'")
    assert terminal.finish() == (0, "")


@pytest.fixture(scope="module")
def flights(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flights")
    shutil.copy(ROOT / "corpus/flights/job.py", folder)
    write(folder, "in.csv", "A,x,10:00,y,11:30\nB,x,23:00,y,01:00\nC,x,23:00,y,23:30\n")
    assert bigdebug("run", "job.py", "in.csv", cwd=folder).returncode == 0
    return folder


@pytest.mark.parametrize(
    "arguments, rows",
    [
        (["trace", "--where", "value < 0", "--page", "2", "--limit", "1"], ['in.csv,3,"C,x']),
        (["trace", "--input", "in.csv:1"], ["0,\"('10', 1.5)\""]),
        (
            ["trace", "--at", "short", "--where", "value < 0", "--without"],
            ["'10', 1.5", "'23', 0.5"],
        ),
        (["breakpoint", "flights", "--replace", "lambda f: f[1] > 1"], ["('10', 1.5)"]),
    ],
)
def test_records_are_followed_from_the_command_line(flights, arguments, rows):
    result = bigdebug(*arguments, "--csv", cwd=flights)
    printed = sorted(result.stdout.splitlines()[1:], key=lambda line: line.partition(",")[2])
    assert result.returncode == 0, result.stderr
    assert all(row in line for row, line in zip(rows, printed, strict=True))


def test_one_record_goes_into_pdb_inside_the_user_s_function(flights):
    arguments = "breakpoint", "29.textFile", "--where", "'B' in record", "--pdb"
    result = bigdebug(*arguments, cwd=flights, stdin="next\nnext\np fields\ncontinue\n")
    assert "parse()" in result.stdout and "['B', 'x', '23:00', 'y', '01:00']" in result.stdout
    assert result.stdout.endswith("('23', -46.0)\n")


def test_a_mistake_or_a_changed_input_is_refused(flights):
    assert_refused(bigdebug("trace", "--input", "in.csv", cwd=flights), "FILE:LINE")
    assert_refused(bigdebug("trace", "--at", "3", cwd=flights), "job.py:30 short = filter")
    was = os.stat(flights / "in.csv")
    os.utime(flights / "in.csv", (0, 0))
    try:
        assert_refused(bigdebug("trace", "--nth", "0", cwd=flights), "in.csv", "changed")
    finally:
        os.utime(flights / "in.csv", ns=(was.st_atime_ns, was.st_mtime_ns))


def test_csv_is_exact_in_a_pipe_and_cannot_drive_a_terminal(capsys, monkeypatch):
    table = Table(("text",), [("a\x1b[2J",)], 1)
    show(table, 1, 0, csv=True)
    assert capsys.readouterr().out == "text\r\na\x1b[2J\r\n"
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    show(table, 1, 0, csv=True)
    assert capsys.readouterr().out == "text\na\\x1b[2J\n"
