"""What `os.scandir` gives for a folder that the overlay has changed."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import Any


class ScandirIterator(contextlib.AbstractContextManager["ScandirIterator"]):
    def __init__(self, entries: Iterator["DirEntry"]) -> None:
        self._entries = entries

    def __iter__(self) -> "ScandirIterator":
        return self

    def __next__(self) -> "DirEntry":
        return next(self._entries)

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


class DirEntry:
    """Stands for `os.DirEntry` in a folder that the overlay has changed."""

    def __init__(self, name: Any, path: Any) -> None:
        self.name, self.path = name, path

    def __fspath__(self) -> Any:
        return self.path

    def stat(self, *, follow_symlinks: bool = True) -> os.stat_result:
        return os.stat(self.path, follow_symlinks=follow_symlinks)

    def inode(self) -> int:
        return os.lstat(self.path).st_ino

    def is_symlink(self) -> bool:
        return os.path.islink(self.path)

    def is_junction(self) -> bool:
        return False

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return stat.S_ISDIR(self._mode(follow_symlinks))

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return stat.S_ISREG(self._mode(follow_symlinks))

    def _mode(self, follow_symlinks: bool) -> int:
        try:
            return self.stat(follow_symlinks=follow_symlinks).st_mode
        except FileNotFoundError:
            return 0
