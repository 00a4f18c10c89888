"""Tells whether a file is as it was, as git does: by its status, and in doubt by a hash."""

import os
import secrets
import stat
import time
from collections.abc import Iterable
from typing import NamedTuple

import xxhash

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


def is_current(path: str, version: Version) -> bool:
    return version_of(path, [version]).digest == version.digest


def digest_of(path: str, start: int, stop: int) -> bytes:
    hasher, buffer = xxhash.xxh3_128(), memoryview(bytearray(min(CHUNK, stop - start)))
    with open(path, "rb", buffering=0) as file:
        left = stop - file.seek(start)
        while left and (size := file.readinto(buffer[:left])):
            hasher.update(buffer[:size])
            left -= size
    return hasher.digest()
