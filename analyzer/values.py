"""Copies and compares users' values, whatever their types."""

import contextlib
import copy
import math
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from typing import Any, NamedTuple

from .errors import summary
from .fields import ATOMS, DEPTH, as_number

ROUNDING = 1e-6


class Inconclusive(Exception):
    """An experiment gave no result, because of something in the job and not in bigdebug."""


@contextlib.contextmanager
def users_code() -> Iterator[None]:
    """Turns whatever the user's functions or values raise within into `Inconclusive`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise Inconclusive(summary(error)) from None


class Difference(NamedTuple):
    path: tuple[Any, ...]
    one: Any
    other: Any


def is_constant(value: object) -> bool:
    return type(value) in ATOMS or (type(value) is tuple and all(map(is_constant, value)))


def has_repr(value: object) -> bool:
    """Returns whether its `repr` says more than where the object is."""
    return any("__repr__" in vars(kind) for kind in type(value).__mro__[:-1])


def copied(value: Any, memo: dict[int, Any] | None = None) -> Any:
    """Returns a deep copy. Values copied with one `memo` share what the originals share."""
    if is_constant(value):
        return value
    with users_code():
        return copy.deepcopy(value, memo)


def parts(value: Any) -> Mapping[Any, Any] | None:
    """Returns what a value holds, by index, key or attribute, or None for a plain value."""
    if type(value) in ATOMS or isinstance(value, str | bytes | type | Set) or callable(value):
        return None
    if isinstance(value, Mapping):
        return value
    if type(value) in (tuple, list):
        return dict(enumerate(value))
    with users_code():
        if hasattr(value, "tolist"):
            return parts(value.tolist())
        if hasattr(type(value), "__len__") and hasattr(type(value), "__iter__"):
            return dict(enumerate(value))
        slots = getattr(type(value), "__slots__", ())
        fields = getattr(value, "__dict__", None) or {s: getattr(value, s, None) for s in slots}
    return fields if fields and as_number(value) is None else None


def canonical(value: Any, depth: int = 0) -> object:
    """Returns a hashable that is equal for equal values, even NaN, arrays and plain objects."""
    if (held := parts(value)) is not None and depth < DEPTH:
        return frozenset((key, canonical(part, depth + 1)) for key, part in held.items())
    if isinstance(value, Set):
        return frozenset(value)
    if type(value) in ATOMS:
        return value if value == value else "nan"
    with users_code():
        return repr(value) if has_repr(value) else type(value)


def first_difference(one: list[Any], other: list[Any]) -> tuple[Any, Any] | None:
    """Returns the first items that differ, or else both lists if one is longer."""
    pairs = (*zip(one, other, strict=False), (one, other))
    return next((each for each in pairs if canonical(each[0]) != canonical(each[1])), None)


def differences(
    one: Any, other: Any, slack: float, path: tuple[object, ...] = ()
) -> Iterator[Difference]:
    """Yields where two results differ by more than rounding, `slack` or the order of items."""
    if canonical(one) == canonical(other):
        return
    mine, theirs = parts(one), parts(other)
    if mine is not None and theirs is not None and len(path) < DEPTH:
        if _bag(one, mine) is not None and _bag(one, mine) == _bag(other, theirs):
            return
        if mine.keys() == theirs.keys():
            for key in mine:
                yield from differences(mine[key], theirs[key], slack, (*path, key))
            return
    elif isinstance(one, str | bytes) and isinstance(other, str | bytes):
        if _letters(one) == _letters(other):
            return
    elif (first := as_number(one)) is not None and (second := as_number(other)) is not None:
        whole = isinstance(one, int) and isinstance(other, int)
        if not whole and math.isclose(first, second, rel_tol=ROUNDING, abs_tol=slack):
            return
    yield Difference(path, one, other)


def _bag(value: Any, held: Mapping[Any, Any]) -> Counter[object] | None:
    is_sequence = isinstance(value, list | tuple) or hasattr(value, "append")
    return Counter(map(canonical, held.values())) if is_sequence or hasattr(value, "ndim") else None


def _letters(text: str | bytes) -> Counter[str]:
    """Counts letters and digits. A fold from "" adds a separator for each partition."""
    return Counter(filter(str.isalnum, text if isinstance(text, str) else text.decode("latin-1")))
