"""Pickles that only the user who wrote them reads and loads, and only where they were written.

A pickle holds the job's arguments and all that its functions capture, and loading it runs code. So
each is encrypted, and bound to its path: a cache that came with a checkout, a copy or from another
user is refused.
"""

import os
import pickle
import sys
from pathlib import Path
from typing import Any

from ..encryption import Undecryptable, decrypt, encrypt, is_encrypted
from ..places import LocalPlace


class Untrusted(Exception):
    """The file is not one that this user saved at this path."""


class OtherPython(Exception):
    """The file is from another version of Python, which would misread its bytecode."""


class OtherRelease(Exception):
    """The file is from a release that did not encrypt its cache."""


def save(path: Path, value: object) -> None:
    pickled = _python() + pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    LocalPlace(str(path)).write(encrypt(pickled, os.fsencode(path.resolve())), mode=0o600)


def load(path: Path) -> Any:
    folder = path.parent.stat()
    # The engine's blocks in the folder are not signed, so nobody else may be able to alter them.
    if folder.st_uid != os.getuid() or folder.st_mode & 0o022:
        raise Untrusted
    data = path.read_bytes()
    if not is_encrypted(data) and b"cpython-" in data[:64]:
        raise OtherRelease
    try:
        pickled = decrypt(data, os.fsencode(path.resolve()))
    except Undecryptable:
        raise Untrusted from None
    if not pickled.startswith(_python()):
        raise OtherPython
    return pickle.loads(memoryview(pickled)[len(_python()) :])


def _python() -> bytes:
    return f"{sys.implementation.cache_tag}\n".encode()
