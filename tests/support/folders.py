"""What a folder holds, to show that debugging left it as it was."""

import os
from pathlib import Path


def contents(folder, times=True):
    """Every path under it but the store, with its mode, its bytes or target, and its times."""
    found = {}
    for parent, folders, files in os.walk(folder):
        folders[:] = [name for name in folders if name not in (".bigdebug", "__pycache__")]
        for path in (Path(parent, name) for name in folders + files):
            status = path.lstat()
            data = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
            stamps = (status.st_mtime_ns, status.st_ctime_ns) if times and path.is_file() else ()
            found[os.path.relpath(path, folder)] = status.st_mode, data, *stamps
    return found
