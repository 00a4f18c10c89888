"""Tells which splits of a changed file are as they were, or have only grown.

An unchanged file is known by its version, and is never read for this.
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
from ..inputs.files import extension
from ..store.blocks import Damaged, discard
from ..urls import is_remote
from .versions import NEVER_HASHED, digest_of

CHECKSUM = 16  # bytes, at the end of a copy
HASHED = range(2, NEVER_HASHED)  # bytes of a file. No split can start just after a first byte


@dataclass(frozen=True)
class Content:
    """The bytes from a split's start to the end of its last line."""

    split: Split
    version: str  # of its file
    stop: int
    digest: bytes
    ends_line: bool

    def copy_in(self, cache: Path) -> Path:
        return cache / f"lines-{self.split.start}-{self.digest.hex()}"

    def is_in(self, split: Split) -> bool:
        """Whether that split, of the file as it is now, begins with the same lines."""
        old = self.split
        if (split.url, split.start) != (old.url, old.start) or split.size < self.stop:
            return False
        fits = split.end >= old.end and (self.ends_line or split.size == old.size)
        try:
            return fits and digest_of(split.url, split.start, self.stop) == self.digest
        except OSError:  # the task will meet it too, and say why
            return False

    def is_all_of(self, split: Split) -> bool:
        return self.stop > split.end or self.stop == split.size


def content_of(split: Split, version: str) -> Content | None:
    if is_remote(split.url) or extension(split) in (".gz", ".bz2") or split.size not in HASHED:
        return None
    with contextlib.suppress(OSError), open(split.url, "rb") as file:
        file.seek(split.end)
        if b"\r" in (rest := file.readline()).removesuffix(b"\r\n"):
            return None  # its last line ends sooner, at a lone CR
        stop = split.end + len(rest)
        file.seek(stop - 1)
        digest = digest_of(split.url, split.start, stop)
        return Content(split, version, stop, digest, file.read(1) == b"\n")
    return None


def keep_copy(content: Content, cache: Path, earlier: Sequence[Path]) -> bool:
    """Copies the split's lines, to tell later which changed. An earlier run's copy is shared."""
    copy = content.copy_in(cache)
    for source in map(content.copy_in, earlier):
        with contextlib.suppress(OSError):
            os.link(source, copy)
    if not copy.exists():
        try:
            with copy.open("xb") as file:
                hasher = xxhash.xxh3_128()
                for data in read_bytes(content.split):
                    hasher.update(data)
                    file.write(data)
                file.write(hasher.digest())
            check_unchanged(content.split)
        except (OSError, Refusal):
            copy.unlink(missing_ok=True)
    return copy.exists()


def read_copy(path: str) -> bytes:
    """Reads a copy. A damaged one is removed, so that no later run shares it."""
    with open(path, "rb") as file:
        lines = file.read(max(os.fstat(file.fileno()).st_size - CHECKSUM, 0))
        if file.read() == xxhash.xxh3_128_digest(lines):
            return lines
    discard(path)
    raise Damaged(path)
