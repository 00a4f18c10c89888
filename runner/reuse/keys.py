"""What must be true of keys for a stored fold to say which records share one."""

from collections.abc import Collection
from typing import Any

from ..stages.blocks import pack, unpack

_TEXT = {str, bytes, type(None)}


def is_text(key: Any) -> bool:
    """Whether it equals nothing of another type, as 1 equals 1.0."""
    return all(map(is_text, key)) if type(key) is tuple else type(key) in _TEXT


def equal_their_copies(keys: Collection[Any]) -> bool:
    """A NaN does not, nor an object that is known by its identity."""
    return set(map(type, keys)) <= {int, *_TEXT} or unpack(pack(keys)) == keys
