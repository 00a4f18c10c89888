"""Spark's hash of a key, which decides its partition."""

import _imp
import sys
from typing import Any

import numpy as np

from ..lineage.links import Positions

_PLAIN = {int, float, bool} if sys.flags.hash_randomization else {int, float, bool, str, bytes}


def portable_hash(key: Any) -> int:
    if key is None:
        return 0
    if isinstance(key, tuple):
        mixed = 0x345678
        for item in key:
            mixed = ((mixed ^ portable_hash(item)) * 1000003) & sys.maxsize
        return mixed ^ len(key)
    if type(key) not in _PLAIN and type(key) in (str, bytes):
        return _unseeded_hash(key)
    return hash(key)


def portable_hashes(keys: list[Any]) -> Positions:
    hasher = hash if set(map(type, keys)) <= _PLAIN else portable_hash
    return np.fromiter(map(hasher, keys), np.int64, len(keys))


def _unseeded_hash(text: str | bytes) -> int:
    """Returns `hash(text)` as under PYTHONHASHSEED=0, for a process with another seed."""
    if not text:
        return 0
    if isinstance(text, str):
        widest = ord(max(text))
        encoding = (
            "latin-1" if widest < 1 << 8 else "utf-16-le" if widest < 1 << 16 else "utf-32-le"
        )
        text = text.encode(encoding, "surrogatepass")
    return int.from_bytes(_imp.source_hash(0, text), "little", signed=True)
