"""Tells which splits of a changed file are as they were, or have only grown.

An unchanged file is known by its size and modification time, and is never read for this.
"""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import xxhash

from ...analyzer.errors import Refusal
from ...analyzer.steps import Split
from ..inputs import check_unchanged, read_bytes
from ..inputs.files import extension, is_remote

CHUNK = 1 << 20
HASHED = range(2, 8 << 30)  # bytes of a file. No split can start just after a first byte


@dataclass(frozen=True)
class Content:
    """The bytes from a split's start to the end of its last line."""

    split: Split
    stop: int
    digest: bytes
    ends_line: bool

    def copy_in(self, cache: Path) -> Path:
        return cache / f"lines-{self.split.start}-{self.digest.hex()}"

    def is_of_file(self, split: Split) -> bool:
        """Whether the file seems not to have changed since."""
        return (self.split.size, self.split.modified) == (split.size, split.modified)

    def is_in(self, split: Split) -> bool:
        """Whether that split, of the file as it is now, begins with the same lines."""
        old = self.split
        if (split.url, split.start) != (old.url, old.start) or split.size < self.stop:
            return False
        fits = split.end >= old.end and (self.ends_line or split.size == old.size)
        return fits and _digest(split, self.stop) == self.digest

    def is_all_of(self, split: Split) -> bool:
        return self.stop > split.end or self.stop == split.size


def content_of(split: Split) -> Content | None:
    if is_remote(split.url) or extension(split) in (".gz", ".bz2") or split.size not in HASHED:
        return None
    with contextlib.suppress(OSError), open(split.url, "rb") as file:
        file.seek(split.end)
        if b"\r" in (rest := file.readline()).removesuffix(b"\r\n"):
            return None  # its last line ends sooner, at a lone CR
        stop = split.end + len(rest)
        file.seek(stop - 1)
        content = Content(split, stop, _digest(split, stop), file.read(1) == b"\n")
        now = os.fstat(file.fileno())
        if (now.st_size, now.st_mtime) == (split.size, split.modified):
            return content
    return None


def keep_copy(content: Content, cache: Path, earlier: Sequence[Path]) -> bool:
    """Of its lines, to tell later which of them changed. An earlier cache's is shared."""
    copy = content.copy_in(cache)
    for source in map(content.copy_in, earlier):
        with contextlib.suppress(OSError):
            os.link(source, copy)
    if not copy.exists():
        try:
            with copy.open("xb") as file:
                file.writelines(read_bytes(content.split))
            check_unchanged(content.split)
        except (OSError, Refusal):
            copy.unlink(missing_ok=True)
    return copy.exists()


def _digest(split: Split, stop: int) -> bytes:
    hasher, buffer = xxhash.xxh3_128(), memoryview(bytearray(CHUNK))
    with open(split.url, "rb", buffering=0) as file:
        left = stop - file.seek(split.start)
        while left and (size := file.readinto(buffer[:left])):
            hasher.update(buffer[:size])
            left -= size
    return hasher.digest()
