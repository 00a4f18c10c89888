"""Which files each write made, and which write made each file that a job reads."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ....analyzer.errors import Refusal
from ....analyzer.steps import Split
from ...effects.guard import unguarded
from ...effects.overlay import original
from ...store.folder import RunFolder
from ...store.record import RunRecord, WriteRecord, WrittenFile
from ...store.store import Store
from ...urls import is_remote, without_file_scheme

LOOKED_AT = 50  # runs, for the one to name where the trail ends


def files_written(location: str, since: float) -> list[WrittenFile]:
    """Returns the data files under a local folder that are new since then."""
    with unguarded():
        folder = "" if is_remote(location) else os.path.abspath(without_file_scheme(location))
        stats = ((path, os.stat(path)) for path in _data_files(folder))
        return [
            WrittenFile(original(path), each.st_size, each.st_mtime)
            for path, each in stats
            if each.st_mtime >= since
        ]


def _data_files(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [each for each in folders if "=" in each or not each.startswith(("_", "."))]
        paths = (os.path.join(parent, each) for each in names if not each.startswith(("_", ".")))
        yield from filter(os.path.exists, paths)


def is_of_spark(file: Split) -> bool:
    return os.path.basename(file.url).startswith("part-")


class Writer(NamedTuple):
    """A write, and those of a source's files that it made."""

    record: RunRecord
    folder: RunFolder | None  # None for the run that is under way
    write: WriteRecord
    files: list[WrittenFile]


class Writers:
    def __init__(self, store: Store, own: RunRecord) -> None:
        self._store, self._own = store, own
        self._folders: list[RunFolder] | None = None

    def of(self, files: Mapping[str, Split]) -> tuple[list[Writer], list[str]]:
        """Returns the writers, the earliest first, and the keys of the files that none made."""
        left = {WrittenFile(original(e.url), e.size, e.modified): uri for uri, e in files.items()}
        found = []
        for record, folder in self._runs(files.values()):
            for write in record.writes:
                if made := [each for each in write.files if left.pop(each, None)]:
                    found.append(Writer(record, folder, write, made))
        return found, list(left.values())

    def last_into(self, file: Split) -> RunRecord | None:
        """Returns the latest run that wrote the folder which holds the file."""
        folder = os.path.dirname(original(file.url))
        for record in _records(reversed(self._stored[-LOOKED_AT:])):
            if any(f"{folder}/".startswith(f"{each.folder}/") for each in record.writes):
                return record
        return None

    def _runs(self, files: Iterable[Split]) -> Iterator[tuple[RunRecord, RunFolder | None]]:
        """Only a run that was under way when a file was last changed can have made it."""
        times = {each.modified for each in files if is_of_spark(each)}
        for folder in (each for each in self._stored if times and each.spans(times)):
            yield from ((record, folder) for record in _records([folder]))
        yield self._own, None

    @property
    def _stored(self) -> list[RunFolder]:
        if self._folders is None:
            self._folders = self._store.runs()
        return self._folders


def _records(folders: Iterable[RunFolder]) -> Iterator[RunRecord]:
    for folder in folders:
        try:
            yield folder.record
        except Refusal:  # a damaged run is no reason to stop this one
            continue
