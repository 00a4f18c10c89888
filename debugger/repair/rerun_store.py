"""The store as a rerun sees it, in which several jobs run in turn on one scratch folder."""

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from ...runner.effects.guard import unguarded
from ...runner.effects.overlay import Overlay
from ...runner.store.record import RunRecord, WriteRecord
from ...runner.store.store import RunFolder, Store
from ..options import Options
from ..safety import scratch_of


class RerunStore(Store):
    """Its runs can read the store's earlier ones and each other's, and never become its latest."""

    def __init__(self, options: Options, prepare: Callable[[Overlay], None]) -> None:
        """`prepare` sets the files up that the first job is to find."""
        super().__init__(options.store, options.store_limit)
        self._master, self._prepare = options.master, prepare
        self._begun: list[RunFolder] = []
        self._ended: list[RunFolder] = []

    def begin(self) -> RunFolder:
        self._begun.append(folder := super().begin())
        first, own = (scratch_of(each, self._master) for each in (self._begun[0], folder))
        with unguarded():
            if own == first:
                self._prepare(Overlay(os.path.realpath(own)))
            else:
                os.makedirs(first, exist_ok=True)
                os.symlink(os.path.realpath(first), own)
        return folder

    def commit(self, folder: RunFolder, record: RunRecord) -> RunFolder:
        folder.record = record
        self._ended.append(folder)
        return folder

    def runs(self) -> list[RunFolder]:
        return [*super().runs(), *self._ended]

    def close(self) -> None:
        for folder in reversed(self._begun):
            self.remove(folder)


def replace_files(overlay: Overlay, files: Mapping[str, bytes]) -> None:
    """Has the job find those bytes at those paths."""
    for path, data in files.items():
        if not (os.path.isfile(path) and Path(path).read_bytes() == data):
            os.makedirs(overlay.root + os.path.dirname(os.path.realpath(path)), exist_ok=True)
            Path(overlay.writable(overlay.find(path), keep=False)).write_bytes(data)


def hide_files(overlay: Overlay, paths: Iterable[str]) -> None:
    for entry in map(overlay.find, paths):
        if entry.mode:
            overlay.remove(entry)


def undo_writes(overlay: Overlay, writes: Iterable[WriteRecord]) -> None:
    """Hides the files that they made, so that a job which appends does not do so twice."""
    for write in writes:
        if os.path.isdir(os.path.join(write.folder, "_delta_log")):  # which names those files
            continue
        hide_files(overlay, (each.path for each in write.files))
        if (folder := overlay.find(write.folder)).mode and not _holds_data(overlay, folder.path):
            overlay.remove(folder)


def _holds_data(overlay: Overlay, path: str) -> bool:
    entry = overlay.find(path)
    if not os.path.isdir(entry.place):
        return True
    names = (each for each in overlay.names(entry) if "=" in each or each[0] not in "_.")
    return any(_holds_data(overlay, f"{path}/{name}") for name in names)
