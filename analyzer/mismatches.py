"""Keys that a person would call equal, and how they differ."""

import bisect
import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable
from typing import Any, Literal

from .display import show

Mismatch = Literal["case", "space", "type", "zeros", "marks"]
NEIGHBOURS = 200  # on each side of a key in sorted order, that are compared with it
_NULLS = frozenset({"", "none", "null", "nan", "n/a", "\\n"})
_NUMERAL = re.compile(r"([-+]?)0*(\d+)(?:\.0*)?")
_MARKS = "\ufeff\u200b\"'"
_WORDS: dict[Mismatch, str] = {
    "case": "in case",
    "space": "by white space",
    "type": "in type",
    "zeros": "by zeros",
    "marks": "by quotes or invisible characters",
}
_CLEANERS: dict[Mismatch, Callable[[str], str]] = {
    "space": lambda text: " ".join(text.split()),
    "marks": lambda text: unicodedata.normalize("NFKC", text).strip(_MARKS),
    "case": str.casefold,
}


def is_null(key: Any) -> bool:
    if isinstance(key, tuple):
        return any(map(is_null, key))
    return key is None or (isinstance(key, str | float) and str(key).strip().lower() in _NULLS)


def normal(key: Any) -> Any:
    """Returns a form that is equal for keys that differ only in case, spaces or the like."""
    if isinstance(key, tuple | list):
        return tuple(map(normal, key)) if len(key) != 1 else normal(key[0])
    text = key.decode(errors="replace") if isinstance(key, bytes) else str(key)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text)
    text = " ".join(text.strip().strip(_MARKS).split()).casefold()
    return "".join(match.groups()) if (match := _NUMERAL.fullmatch(text)) else text


def mismatches(one: Any, other: Any) -> list[Mismatch]:
    """Returns the ways in which two keys with the same `normal` form differ."""
    if isinstance(one, tuple) and isinstance(other, tuple) and len(one) == len(other):
        return list(
            dict.fromkeys(s for pair in zip(one, other, strict=True) for s in mismatches(*pair))
        )
    if one == other:
        return []
    if not (isinstance(one, str) and isinstance(other, str)):
        return ["type"]
    found = [
        mismatch for mismatch in _CLEANERS if _cleaned(one, mismatch) != _cleaned(other, mismatch)
    ]
    return found if _cleaned(one, None) == _cleaned(other, None) else ["zeros"]


def _cleaned(text: str, but: Mismatch | None) -> str:
    for mismatch, clean in _CLEANERS.items():
        text = text if mismatch == but else clean(text)
    return text


def contrast(one: Any, other: Any) -> str:
    """Describes the other key, as in "'C0 ', which differs only by white space"."""
    found = mismatches(one, other)
    how = " and ".join(_WORDS[each] for each in found)
    if found == ["type"] and type(one) is not type(other):
        how += f" ({type(other).__name__} against {type(one).__name__})"
    return f"{show(other, 80)}, which differs only {how}"


def near_match(key: Any, others: Iterable[Any]) -> list[Any]:
    """Returns, in a list, the first other key that has the same `normal` form, if any."""
    wanted = normal(key)
    return next(([each] for each in others if normal(each) == wanted and each != key), [])


def closest(key: Any, others: Iterable[Any]) -> list[Any]:
    """Returns, in a list, the other key that is spelt most like this one, if any is close."""
    text, spellings = str(key), {str(each): each for each in others}
    ordered = sorted(spellings)
    place = bisect.bisect(ordered, text)
    neighbours = ordered[max(place - NEIGHBOURS, 0) : place + NEIGHBOURS]
    return [spellings[each] for each in difflib.get_close_matches(text, neighbours, 1)]


def cleaning(one: Any, other: Any, name: str) -> str | None:
    """Returns an expression of `name` that makes both keys equal."""
    if isinstance(one, tuple) and isinstance(other, tuple) and len(one) == len(other):
        pairs = enumerate(zip(one, other, strict=True))
        fields = [cleaning(*pair, f"{name}[{index}]") for index, pair in pairs]
        return f"({', '.join(filter(None, fields))},)" if all(fields) else None
    if one == other:
        return name
    forms = ("{}.strip()", "{}.lower()", "{}.upper()", "{}.strip().lower()", "int({})", "str({})")
    for form in (*forms, "{}.strip().strip('\"')"):
        try:
            clean = eval(f"lambda key: {form.format('key')}")
            if clean(one) == clean(other):
                return form.format(name)
        except (AttributeError, TypeError, ValueError):
            continue
    return None
