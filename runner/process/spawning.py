"""The two ways to start a child, a new interpreter and a fork, and how a child ends."""

import gc
import os
import subprocess
import sys
import threading
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

HASH_SEED = {"PYTHONHASHSEED": "0"}  # that of Spark's workers, which decides partitions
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


def fork(work: Callable[[], object]) -> int:
    """Does the work in a silent copy of this process, which then exits. Returns the copy's id."""
    with warnings.catch_warnings(action="ignore"):  # the copy needs none of our threads
        pid = os.fork()
    if not pid:
        try:
            gc.freeze()  # so that no finaliser here removes what the parent still uses
            silence()
            work()
        finally:
            os._exit(0)
    return pid


def silence() -> None:
    """Points the standard streams of this process at the null device."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)


def when_orphaned(end: Callable[[], object]) -> None:
    """Calls `end` in a background thread once the parent of this process has died."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(WATCH)
        end()

    threading.Thread(target=watch, daemon=True).start()
