"""Keeps secrets out of those files of a run's cache that tasks wrote, which know of none."""

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...analyzer.secrets.masker import masker
from ..encryption import encrypt, is_encrypted
from ..places import LocalPlace
from .blocks import Damaged, read_blocks

# Only the driver reads these once the run is over. Executors could not decrypt the rest.
_MESSAGES = ("channel/skipped/*", "channel/times/*", "channel/questions/*", "channel/tallies*/*")
_BLOCKS = ("task-*", "given-*", "shared-*", "summary-*")
_COPIES = "lines-*"  # of inputs, which reuse can do without
_STAMP = "searched"


def protect(cache: Path) -> None:
    """Encrypts the files that hold a secret, or removes them where nothing needs them."""
    if not (masker.secrets.values and os.access(cache, os.W_OK)):
        return
    stamp = cache / _STAMP
    since = stamp.stat().st_mtime_ns if stamp.exists() else 0
    for copy in _written(cache, [_COPIES], since):
        if masker.is_in(copy.read_bytes()):
            copy.unlink()
    for file in _written(cache, _MESSAGES, since):
        if masker.is_in(file.read_bytes()):
            _encrypt(file)
    for file in _written(cache, _BLOCKS, since):
        with contextlib.suppress(Damaged):  # whatever needs it says so, or computes it again
            if any(map(masker.is_in, read_blocks(str(file)))):
                _encrypt(file)
    LocalPlace(str(stamp)).write(b"")


def _encrypt(file: Path) -> None:
    if not is_encrypted(data := file.read_bytes()):
        LocalPlace(str(file)).write(encrypt(data), mode=0o600)


def _written(cache: Path, patterns: Iterable[str], since: int) -> Iterator[Path]:
    """Yields the run's own files. One with a second link was searched by an earlier run."""
    for file in (file for pattern in patterns for file in cache.glob(pattern)):
        if file.suffix != ".tmp" and (found := file.stat()).st_mtime_ns >= since:
            yield from [file] if found.st_nlink == 1 else []
