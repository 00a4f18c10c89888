import contextlib
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from bigdebug.analyzer.errors import ChildError
from bigdebug.runner.effects.guard import Blocked
from bigdebug.runner.process.sandbox import Limits, Sandbox, Stopped, within_limits

LIMITS = Limits(0.15, 40 << 20)


def spin():
    while True:
        pass


def hoard():
    kept = []
    while len(kept) < 400:
        kept.append(b"x" * (2 << 20))
        time.sleep(0.005)


DEEDS = {
    "spin": (spin, "ran out of time"),
    "hoard": (hoard, "ran out of memory"),
    "die": (lambda: os.kill(os.getpid(), signal.SIGKILL), "ended the interpreter"),
    "exit": (sys.exit, "raised SystemExit"),
}


@pytest.mark.parametrize("deed", DEEDS)
def test_it_outlives_what_edited_code_does(deed):
    sandbox = Sandbox.forked(lambda name: DEEDS[name][0]() if name else os.getpid())
    limits = Limits(5, LIMITS.memory) if deed == "hoard" else LIMITS
    with contextlib.closing(sandbox):
        first = sandbox.ask("", LIMITS)
        with pytest.raises(Stopped, match=DEEDS[deed][1]):
            sandbox.ask(deed, limits)
        last = sandbox.ask("", LIMITS)
    assert not psutil.pid_exists(first) and not psutil.pid_exists(last)


def test_an_exception_comes_back_with_its_traceback():
    def look_up():
        return {}["a" + "record"]

    with pytest.raises(ChildError, match="KeyError: 'arecord'") as raised:
        within_limits(look_up, Limits(5, 1 << 30))
    assert "in look_up" in raised.value.__notes__[0]
    assert "in look_up" in raised.value.frames and "arecord" not in raised.value.frames


def test_a_fork_has_no_effects(tmp_path):
    limits = Limits(5, 1 << 30)
    assert within_limits(lambda: (tmp_path / "file").write_text("text"), limits) == 4
    with pytest.raises(Blocked, match="starts a program"):
        within_limits(lambda: subprocess.call(["touch", tmp_path / "file"]), limits)
    assert not list(tmp_path.iterdir())


def test_a_module_that_cannot_be_imported_is_an_error_and_no_stop():
    sandbox = Sandbox.spawned("no_such_module", sys.path)
    with contextlib.closing(sandbox), pytest.raises(ChildError, match="ModuleNotFoundError"):
        sandbox.ask("", Limits(20, 1 << 30))
