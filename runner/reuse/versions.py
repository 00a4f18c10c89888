"""Tells whether a file is as it was, as git does: by its status, and in doubt by a hash."""

import os
import secrets
import stat
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import xxhash

from ...analyzer.errors import Refusal
from ...analyzer.steps import Split
from ..inputs import check_unchanged
from ..urls import is_remote

CHUNK = 1 << 20
ALWAYS_HASHED = 1 << 20  # bytes
NEVER_HASHED = 8 << 30
TICK = 2_000_000_000  # nanoseconds, of the coarsest clock that a file system has


class Version(NamedTuple):
    digest: str  # equal only for equal contents
    status: tuple[int, ...] = ()
    is_settled: bool = False  # its clock had moved on, so any later write shows in the status


MISSING, SPECIAL = Version("missing"), Version("special")


def version_of(path: str, known: Iterable[Version] = (), hashed: int = ALWAYS_HASHED) -> Version:
    """Returns the file's version, given `known` earlier ones. It hashes up to `hashed` bytes."""
    try:
        now, found = time.time_ns(), os.stat(path)
        if stat.S_ISDIR(found.st_mode):
            names = sorted(set(os.listdir(path)) - {"__pycache__", ".bigdebug"})
            return Version(xxhash.xxh3_128_hexdigest(os.fsencode("/".join(names))))
        if not stat.S_ISREG(found.st_mode):
            return SPECIAL
        status = found.st_dev, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        is_settled = now - found.st_ctime_ns > TICK
        alike = [each for each in known if each.status == status]
        if found.st_size > hashed and is_settled:
            if not alike:
                return Version(repr(status), status, True)
            if settled := next((each for each in alike if each.is_settled), None):
                return settled
        if found.st_size >= NEVER_HASHED:
            return Version(repr(status) if is_settled else secrets.token_hex(), status, is_settled)
        return Version(digest_of(path, 0, found.st_size).hex(), status, is_settled)
    except OSError:
        return MISSING


def is_current(path: str, version: Version, hashed: int = ALWAYS_HASHED) -> bool:
    return version_of(path, [version], hashed).digest == version.digest


def by_path(runs: Iterable[Mapping[str, Version]]) -> defaultdict[str, list[Version]]:
    """Returns the versions that earlier runs knew of each file."""
    known = defaultdict(list)
    for versions in runs:
        for path, version in versions.items():
            known[path].append(version)
    return known


def digest_of(path: str, start: int, stop: int) -> bytes:
    hasher, buffer = xxhash.xxh3_128(), memoryview(bytearray(min(CHUNK, stop - start)))
    with open(path, "rb", buffering=0) as file:
        left = stop - file.seek(start)
        while left and (size := file.readinto(buffer[:left])):
            hasher.update(buffer[:size])
            left -= size
    return hasher.digest()


class InputVersions:
    """The versions of a run's input files, which must not change while it runs."""

    def __init__(self, digests: dict[str, str], earlier: Iterable[Mapping[str, Version]]) -> None:
        """`digests` is filled in with each input's digest, by URL."""
        self.digests = digests
        self.versions: dict[str, Version] = {}
        self._known = by_path(earlier)
        self._files: dict[str, Split] = {}
        self._readers: defaultdict[str, set[int]] = defaultdict(set)  # steps
        self._fresh: set[str] = set()
        self._changed: set[str] = set()

    def add(self, step: int, splits: Iterable[Split]) -> None:
        for url, split in {split.url: split for split in splits}.items():
            self._readers[url].add(step)
            if url in self._files:
                continue
            self._files[url] = split
            self._fresh.add(url)
            if is_remote(url):  # an object with no ETag is never taken for the same
                self.digests[url] = split.version or secrets.token_hex()
            else:
                self.versions[url] = version_of(url, self._known[url])
                self.digests[url] = self.versions[url].digest

    def changed_readers(self, steps: Collection[int] | None = None) -> set[int]:
        """Returns the steps whose files have changed since they were added.

        With `steps`, it looks only at their files, and not at those that were added just now.
        """
        urls = self._files.keys() - self._changed
        if steps is not None:
            urls = {url for url in urls - self._fresh if not self._readers[url].isdisjoint(steps)}
        self._changed.update(url for url in urls if not self._is_current(url))
        self._fresh.clear()
        return {step for url in self._changed for step in self._readers[url]}

    def has_changed(self, split: Split) -> bool:
        return split.url in self._changed

    def _is_current(self, url: str) -> bool:
        try:
            check_unchanged(self._files[url])
        except Refusal:
            return False
        if (old := self.versions.get(url)) and not old.is_settled:
            self.versions[url] = version_of(url, [old])
            return self.versions[url].digest == old.digest
        return True
