import contextlib
import os
import signal
import sys
import time

import psutil
import pytest

from bigdebug.debugger.repair.sandbox import Limits, Sandbox, Stopped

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
