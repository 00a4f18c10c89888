"""Locks that the system lets go of when their process dies, however it dies."""

import sys
from typing import IO


def lock(path: str, wait: bool = False) -> IO[bytes] | None:
    """Takes the lock. Returns an open file that holds it, or None if another process does."""
    file = open(path, "ab")  # noqa: SIM115
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file.fileno(), msvcrt.LK_LOCK if wait else msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except (BlockingIOError, PermissionError):
        file.close()
        return None
    return file
