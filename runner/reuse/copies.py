"""What must be true of stored keys and records, which are copies, to stand for the originals."""

import io
import math
import pickle
from collections.abc import Collection, Iterator
from datetime import date, datetime
from typing import Any

from ...analyzer.reuse.classes import chooses_its_state
from ..stages.blocks import pack, unpack

UNLIKE = "its records hold a set, a NaN or an object whose stored copy may differ"
_ATOMS = {int, bool, str, bytes, type(None)}
_NAMES_SETS = 3  # the last protocol in which a set is made by calling its class
_NAN = pickle.dumps(math.nan, _NAMES_SETS)[2:-1]


def is_exact(key: Any) -> bool:
    """Whether it equals nothing that can be told from it, as 1 equals 1.0."""
    if type(key) is tuple:
        return all(map(is_exact, key))
    is_naive = type(key) is datetime and not key.tzinfo
    return is_naive or type(key) in (str, bytes, date, type(None))


def equal_their_copies(keys: Collection[Any]) -> bool:
    """Whether the keys equal their copies, as a NaN or an object known by identity does not."""
    return set(map(type, keys)) <= _ATOMS or unpack(pack(keys)) == keys


def survive_copying(values: list[Any]) -> bool:
    """Whether copies behave as the values do. A set's order or a NaN's identity may differ."""
    if set(map(type, values)) <= _ATOMS:
        return True
    inspector = _Inspector(pickled := io.BytesIO(), _NAMES_SETS)
    try:
        inspector.dump(values)
    except (pickle.PicklingError, TypeError, RecursionError):
        return False
    return _NAN not in pickled.getvalue()


class _Inspector(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if value is set or value is frozenset or isinstance(value, set | frozenset | Iterator):
            raise pickle.PicklingError
        if type(value) is object or (isinstance(value, type) and chooses_its_state(value)):
            raise pickle.PicklingError
        # The script's own classes and functions have no name to be pickled by.
        is_code = callable(value) and hasattr(value, "__qualname__") and value is not str
        return (str, ()) if is_code else NotImplemented
