"""A folder of runs, which keeps itself within a size limit and out of git.

A run is complete once its `run.json` is there. The folder itself is never renamed: object stores
cannot do that, and the paths that tasks were given stay valid for replays.
"""

import contextlib
import datetime
import fcntl
import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from ...analyzer.errors import Refusal
from ..encryption import state_folder
from ..places import LocalPlace, place
from .folder import TIME, RunFolder, writing
from .record import RunRecord

__all__ = ["RunFolder", "Store"]

DEFAULT_LOCATION = ".bigdebug"
DEFAULT_LIMIT = 10 << 30
LONGEST_REMOTE_RUN = datetime.timedelta(days=7)  # at a URL, no lock shows that a run is alive

_NAME = re.compile(r"\d{8}T\d{12}-[0-9a-f]{8}")


class Store:
    def __init__(
        self, location: str | os.PathLike[str] = DEFAULT_LOCATION, limit: int = DEFAULT_LIMIT
    ) -> None:
        self.place = place(os.fspath(location))
        self.limit = limit
        self._runs = self.place / "runs"
        self._held: dict[str, IO[bytes] | None] = {}  # the locks of the runs being written

    @classmethod
    def holding(cls, folder: RunFolder) -> "Store":
        return cls(folder.place.path.rsplit("/", 2)[0])

    @property
    def writable_folders(self) -> tuple[str, ...]:
        """The runs' folder and the key's. The store's own folder may hold the user's files too."""
        paths = [*[self._runs.path] * isinstance(self.place, LocalPlace), str(state_folder())]
        return tuple(dict.fromkeys([*map(os.path.abspath, paths), *map(os.path.realpath, paths)]))

    def begin(self) -> RunFolder:
        """Starts a new run, which nobody else sees until `commit`."""
        folder = self._folder(f"{_stamp()}-{secrets.token_hex(4)}")
        self.create()
        with writing(self.place), self._alone():
            for unfinished in self._folders():
                if not unfinished.is_complete and self._is_abandoned(unfinished):
                    with contextlib.suppress(OSError):  # it may be another user's
                        self.remove(unfinished)
            (folder.place / "lineage").create()
            folder.private.mkdir(0o700, parents=True)
            self._held[folder.id] = _lock(str(folder.private / "lock"))
        return folder

    def commit(self, folder: RunFolder, record: RunRecord) -> RunFolder:
        folder.save_record(record)
        self._release(folder)
        with contextlib.suppress(OSError), self._alone():  # the run is safe by now
            self._trim(folder)
        return folder

    def runs(self) -> list[RunFolder]:
        """Returns the complete runs, oldest first."""
        return [folder for folder in self._folders() if folder.is_complete]

    def latest(self) -> RunFolder:
        for folder in reversed(self._folders()):
            if folder.is_complete:
                return folder
        raise Refusal(
            f"No run is stored in {self.place.path}. "
            "Make one with `bigdebug run SCRIPT`, or name another store with --store."
        )

    def open(self, id: str | None = None) -> RunFolder:
        """Returns the run whose id starts so, or else the latest."""
        if id is None:
            return self.latest()
        found = [folder for folder in self.runs() if id and folder.id.startswith(id)]
        if len(found) > 1:
            ids = ", ".join(folder.id for folder in found)
            raise Refusal(f"Several runs start with {id}: {ids}. Give more of the id.")
        if not found:
            raise Refusal(f"There is no run {id} in {self.place.path}. `bigdebug runs` lists them.")
        return found[0]

    def remove(self, folder: RunFolder) -> None:
        """Removes a run, complete or not."""
        self._release(folder)
        (folder.place / "run.json").remove()  # first, so that nobody opens half a run
        folder.drop_private()
        folder.place.remove()

    def create(self) -> None:
        with writing(self.place):
            # In a folder that holds the user's files too, git must go on seeing those.
            ours = self._runs if set(self.place.names()) - {"runs", ".gitignore"} else self.place
            self._runs.create()
            if not (ours / ".gitignore").exists():
                (ours / ".gitignore").write(b"*\n")
            if not isinstance(self.place, LocalPlace):
                self._remote_caches.mkdir(0o700, parents=True, exist_ok=True)

    def _folders(self) -> list[RunFolder]:
        folders = map(self._folder, sorted(filter(_NAME.fullmatch, self._runs.names())))
        # Removing a run through a link would remove files outside the store.
        return [folder for folder in folders if not os.path.islink(folder.place.path)]

    def _folder(self, name: str) -> RunFolder:
        at = self._runs / name
        private = (
            Path(at.path, "private") if isinstance(at, LocalPlace) else self._remote_caches / name
        )
        return RunFolder(name.partition("-")[2], at, private)

    @property
    def _remote_caches(self) -> Path:
        return state_folder() / hashlib.sha256(self._runs.path.encode()).hexdigest()[:16]

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        home = self._runs.path if isinstance(self._runs, LocalPlace) else self._remote_caches
        with _lock(os.path.join(home, ".lock"), wait=True) or contextlib.nullcontext():
            yield

    def _release(self, folder: RunFolder) -> None:
        if held := self._held.pop(folder.id, None):
            held.close()

    def _is_abandoned(self, folder: RunFolder) -> bool:
        try:
            held = _lock(str(folder.private / "lock"))
        except FileNotFoundError:
            too_old = (self._runs / _stamp(LONGEST_REMOTE_RUN)).path
            return isinstance(folder.place, LocalPlace) or folder.place.path < too_old
        except PermissionError:
            return False
        if held:
            held.close()
        return bool(held) and not folder.is_complete  # it may have finished a moment ago

    def _trim(self, keep: RunFolder) -> None:
        """Caches go first, since running again replaces them; then the oldest runs."""
        runs = self.runs()
        excess = sum(folder.size() for folder in runs) - self.limit
        others = [folder for folder in runs if folder.id != keep.id]
        cached = [folder for folder in others if excess > 0 and folder.private.exists()]
        for folder in sorted(cached, key=lambda folder: folder.private.stat().st_mtime):
            if excess > 0:
                excess -= folder.size()
                folder.drop_private()
                excess += folder.size()
        for folder in others:
            if excess > 0:
                excess -= folder.size()
                self.remove(folder)


def _lock(path: str, wait: bool = False) -> IO[bytes] | None:
    """Returns a file that holds the lock until it is closed, or None if another process does."""
    file = open(path, "ab")  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except (BlockingIOError, PermissionError):
        file.close()
        return None
    return file


def _stamp(ago: datetime.timedelta = datetime.timedelta()) -> str:
    return (datetime.datetime.now(datetime.UTC) - ago).strftime(TIME)
