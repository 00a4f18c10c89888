"""Runs our commands as a user does: in a new process, from a folder of the test's."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

from support import forkserver

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
TIMEOUT = 300
STREAMS = "stdin", "stdout", "stderr"


def write(folder, name, text):
    """Writes a file, dedented, and returns its path."""
    path = Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def execute(*command, cwd, env=None, stdin="", start=subprocess.Popen, timeout=TIMEOUT):
    words, pipes = list(map(str, command)), dict.fromkeys(STREAMS, subprocess.PIPE)
    with start(words, cwd=cwd, env=os.environ | (env or {}), encoding="utf-8", **pipes) as process:
        try:
            printed = process.communicate(stdin, timeout)
        finally:
            process.kill()
    return subprocess.CompletedProcess(words, process.returncode, *printed)


def bigdebug(*arguments, cwd, fresh=False, **how):
    """Unless it must be `fresh`, the process is a fork that has made our imports already."""
    if fresh:
        return execute(BIN / "bigdebug", *arguments, cwd=cwd, **how)
    return python(BIN / "bigdebug", *arguments, cwd=cwd, start=forkserver.popen, **how)


def instrument(*arguments, cwd, **how):
    return python(BIN / "bigdebug-instrument", *arguments, cwd=cwd, start=forkserver.popen, **how)


def python(*arguments, cwd, **how):
    return execute(sys.executable, *arguments, cwd=cwd, **how)


def assert_refused(result, *phrases):
    """Exit 2 with a short message that holds the phrases, and no traceback."""
    assert result.returncode == 2, result.stdout + result.stderr
    assert "Traceback" not in result.stderr and "An error in bigdebug" not in result.stderr, (
        result.stderr
    )
    assert len(result.stderr.splitlines()) <= 8, result.stderr
    for phrase in phrases:
        assert phrase in result.stderr
