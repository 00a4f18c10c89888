"""The kernel's backstop on Linux, for writes that no Python code sees. It cannot be lifted."""

import contextlib
import ctypes
import os
import sys
from collections.abc import Iterable

_DEVICES = ("/dev/null", "/dev/zero", "/dev/tty", "/dev/pts", "/dev/stdout", "/dev/stderr")
_SEMAPHORES = "/dev/shm"  # where multiprocessing keeps its locks

is_applied = False  # to some thread of this process


def is_available() -> bool:
    if sys.platform != "linux":
        return False
    try:
        from landlock import SyscallError, landlock_abi_version
    except ImportError:  # as on a cluster's executors
        return False
    ctypes.set_errno(0)  # the binding takes whatever is left there for its own call's error
    try:
        return bool(landlock_abi_version() >= 2)  # the first could not move files between folders
    except SyscallError:
        return False


def restrict_writes(folders: Iterable[str]) -> None:
    """Confines this thread, and the threads and processes that it starts, if the kernel can."""
    global is_applied
    if not is_available():
        return
    from landlock import FSAccess, Ruleset

    reading = FSAccess.EXECUTE | FSAccess.READ_FILE | FSAccess.READ_DIR | FSAccess.IOCTL_DEV
    writing = FSAccess.all() & ~reading
    rules = Ruleset(writing)
    holds_the_job = f"{os.getcwd()}/".startswith(f"{_SEMAPHORES}/")
    for path in [*folders, *([] if holds_the_job else [_SEMAPHORES])]:
        if os.path.exists(path):
            rules.allow(
                path, rules=writing if os.path.isdir(path) else writing & FSAccess.all_file()
            )
    for device in _DEVICES:
        with contextlib.suppress(OSError):  # a pipe takes no rule, and needs none
            rules.allow(device, rules=writing & FSAccess.all_file())
        ctypes.set_errno(0)
    rules.apply()
    is_applied = True
