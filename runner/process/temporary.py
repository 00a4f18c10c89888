"""The one temporary folder of a debugger's processes, which goes however the debugger ends."""

import atexit
import contextlib
import os
import subprocess
import tempfile

from ..effects.guard import unguarded

VARIABLE = "BIGDEBUG_TEMPORARY"  # by which our child processes find it

# It outlives a debugger that is killed, and waits for that one's JVM to stop writing.
_REMOVE = 'read -r _ || sleep 1; rm -rf "$0" || { sleep 2; rm -rf "$0"; }'

_folder: str | None = None


def folder() -> str:
    """Returns the folder, and makes it on first use, on the disk that Spark would spill to."""
    global _folder
    with unguarded():
        if not _folder and os.path.isdir(inherited := os.environ.get(VARIABLE, "")):
            _folder = inherited
        if not _folder:
            disks = filter(os.path.isdir, os.environ.get("SPARK_LOCAL_DIRS", "").split(","))
            _folder = os.path.realpath(tempfile.mkdtemp(prefix="bigdebug-", dir=next(disks, None)))
            remover = subprocess.Popen(
                ["/bin/sh", "-c", _REMOVE, _folder],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                start_new_session=True,
            )
            atexit.register(_remove, remover, os.getpid())
    return _folder


def _remove(remover: "subprocess.Popen[bytes]", owner: int) -> None:
    if os.getpid() == owner:
        with contextlib.suppress(OSError):
            remover.communicate(b"\n")
