"""Finds the parts of a Python value by their keys, and never through its properties."""

import copy
import itertools
from collections import deque
from collections.abc import Hashable, Iterator
from typing import Any

from ..fields import ATOMS
from .evaluations import Path
from .tables import UNKNOWN

WIDEST = 5000  # parts of one value that are searched
LARGEST = 1000  # items of a container that is copied
CHANGING = (list, dict, set, deque)


def snapshot(value: Any) -> Any:
    """Returns a container that keeps the parts which it has now, and any other value as it is."""
    return copy.copy(value) if isinstance(value, CHANGING) and len(value) <= LARGEST else value


def key_in(value: Any, key: Any) -> Hashable:
    """Returns one key for all the ways of naming a part, such as by name or from the end."""
    if isinstance(value, tuple | list | deque):
        if isinstance(key, int):
            return key + len(value) if key < 0 else key
        names = _names(value)
        return names.index(key) if isinstance(key, str) and key in names else UNKNOWN
    return key if isinstance(key, str | int | float | tuple | None) else UNKNOWN


def part_of(value: Any, key: Any) -> Any:
    """Returns `UNKNOWN` if there is none. The key of a set's element is that element."""
    held = _contents(value)
    if isinstance(held, tuple | list | deque):
        return held[key] if isinstance(key, int) and 0 <= key < len(held) else UNKNOWN
    try:
        if isinstance(held, dict):
            return dict.get(held, key, UNKNOWN)
        return key if held and key in held else UNKNOWN
    except TypeError:  # a tuple that cannot be hashed
        return UNKNOWN


def follow(value: Any, path: Path) -> Any:
    for key in path:
        value = part_of(value, key)
    return value


def existing(value: Any, path: Path) -> Path:
    """Returns as much of the path as the value has."""
    for depth, key in enumerate(path):
        if (value := part_of(value, key)) is UNKNOWN:
            return path[:depth]
    return path


def parts_of(value: Any) -> Iterator[tuple[Hashable, Any]]:
    held = _contents(value) or ()
    if isinstance(held, dict):
        return itertools.islice(dict.items(held), WIDEST)
    is_set = isinstance(held, set | frozenset)
    return itertools.islice(zip(held, held, strict=True) if is_set else enumerate(held), WIDEST)


def written_path(value: Any, path: Path) -> str:
    """Returns it as Python would, such as `[1].price`."""
    text = ""
    for key in path:
        if isinstance(key, int) and key < len(names := _names(value)):
            text += f".{names[key]}"
        elif not isinstance(value, set | frozenset):
            is_attribute = isinstance(key, str) and not isinstance(value, dict)
            text += f".{key}" if is_attribute else f"[{key!r}]"
        value = part_of(value, key)
    return text


def _names(value: Any) -> list[str]:
    if not isinstance(value, tuple) or type(value) is tuple:
        return []
    named = getattr(value, "__dict__", {}).get("__fields__")
    return list(named or getattr(type(value), "_fields", ()))


def _contents(value: Any) -> Any:
    if isinstance(value, tuple | list | dict | set | frozenset | deque):
        return value
    if type(value) in ATOMS or callable(value):
        return None
    if type(value).__name__ == "ResultIterable":
        return value.data
    try:
        return object.__getattribute__(value, "__dict__")
    except AttributeError:
        return None
