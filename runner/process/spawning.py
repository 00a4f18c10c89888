"""The ways to start a child (a new interpreter, a program and a fork), and how a child ends."""

import contextlib
import faulthandler
import gc
import mmap
import os
import resource
import signal
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .restart import HASH_SEED

WATCH = 0.5  # seconds between checks that the parent is alive


def spawn(
    main: str,
    descriptor: int,
    *,
    path: Sequence[str],
    environment: Mapping[str, str],
    arguments: Sequence[str] = (),
    flags: Sequence[str] = (),
    **streams: Any,
) -> "subprocess.Popen[bytes]":
    """Has a new interpreter call `main`, a "module:function", with the descriptor and arguments.

    `path` follows the interpreter's own import path, so the user's modules shadow none of ours.
    The child has its own session, so Ctrl-C reaches only the parent.
    """
    module, function = main.split(":")
    boot = (
        "import os, sys; sys.path += [each for each in sys.argv[1:] if each not in sys.path]; "
        f"del sys.argv[1:]; os.set_inheritable({descriptor}, False); "
        f"from {module} import {function}; {function}(*{[descriptor, *arguments]!r})"
    )
    return subprocess.Popen(
        [sys.executable, "-P", *flags, "-c", boot, *map(os.path.abspath, path)],
        env={**environment, **HASH_SEED},
        stdin=subprocess.DEVNULL,
        pass_fds=[descriptor],
        start_new_session=True,
        **streams,
    )


def output_of(command: Sequence[str]) -> bytes | None:
    """Returns what a program prints, or None if it fails."""
    done = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    return None if done.returncode else done.stdout


def fork(work: Callable[[], object]) -> int:
    """Does the work in a silent copy of this process, which then exits. Returns the copy's id."""
    with warnings.catch_warnings(action="ignore"):  # the copy needs none of our threads
        pid = os.fork()
    if not pid:
        try:
            gc.freeze()  # so that no finaliser here removes what the parent still uses
            faulthandler.disable()
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            nowhere = os.open(os.devnull, os.O_RDWR)
            for stream in range(3):
                os.dup2(nowhere, stream)
            work()
        finally:
            os._exit(0)
    return pid


def death_in_fork(work: Callable[[], object]) -> str | None:
    """Does the work in a fork. Returns how that died, or None if the work returned or raised."""
    with mmap.mmap(-1, 1) as survived:

        def attempt() -> None:
            try:
                work()
            finally:
                survived[0] = 1

        pid = fork(attempt)
        try:
            status = os.waitpid(pid, 0)[1]
        except BaseException:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            raise
        return None if survived[0] else describe_exit(os.waitstatus_to_exitcode(status))


def describe_exit(code: int | None) -> str:
    """Says how a process with that exit code ended. The result completes "it ..."."""
    if code is None:
        return "vanished"
    if code >= 0:
        return f"exited with status {code}"
    names = {number.value: number.name for number in signal.Signals}
    return f"was killed by {names.get(-code, f'signal {-code}')}"


def when_orphaned(end: Callable[[], object]) -> None:
    """Calls `end` in a background thread once the parent of this process has died."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(WATCH)
        end()

    threading.Thread(target=watch, daemon=True).start()


def kill_group(leader: int = 0) -> None:
    """Kills a worker, by default this one, and all that its tasks have started, as `pipe` does."""
    with contextlib.suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


def cpu_seconds(pid: int) -> float | None:
    """Returns the processor time that a process has used, or None if it is gone."""
    import psutil

    try:
        times = psutil.Process(pid).cpu_times()
    except psutil.Error:
        return None
    return times.user + times.system
