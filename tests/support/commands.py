"""Runs our commands as a user does: in a new process, from a folder of the test's."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
TIMEOUT = 300


def write(folder, name, text):
    """Writes a file, dedented, and returns its path."""
    path = Path(folder, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path


def execute(*command, cwd, env=None, stdin=""):
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        timeout=TIMEOUT,
    )


def bigdebug(*arguments, cwd, **how):
    return execute(BIN / "bigdebug", *arguments, cwd=cwd, **how)


def instrument(*arguments, cwd, **how):
    return execute(BIN / "bigdebug-instrument", *arguments, cwd=cwd, **how)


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
