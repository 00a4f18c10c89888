"""The SQL functions that a condition may call, by name."""

import functools
import math
import re
from collections.abc import Callable, Mapping
from datetime import timedelta
from decimal import Decimal
from typing import Any

from ...display import show
from .values import (
    SqlError,
    is_number,
    kind,
    order,
    quotient,
    to_boolean,
    to_date,
    to_decimal,
    to_double,
    to_int,
    to_string,
    to_timestamp,
)

Function = Callable[..., Any]

# What Java's regular expressions read otherwise than Python's, in a pattern and in the text.
_JAVA_ONLY = re.compile(r"\\[^dDsSwWtnr\W]|&&|\[[^\]]*\[|\{,|\(\?(?![:=!]|<[=!]|i\))")
_JAVA_LINE_END = re.compile("[\r\x85\u2028\u2029]")


def strict(function: Function) -> Function:
    """Returns the function that gives null if any argument is null."""

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return None if any(each is None for each in arguments) else function(*arguments)

    return call


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise SqlError(f"{value} is not a number")
    return value if is_number(value) else to_double(value)


def _round(value: Any, places: Any = 0) -> Any:
    number = _number(value)
    return kind(number)(to_decimal(number, places)) if math.isfinite(number) else number


def _abs(value: Any) -> Any:
    return value.copy_abs() if isinstance(value, Decimal) else abs(_number(value))


def _sqrt(value: Any) -> float:
    return math.nan if (number := to_double(value)) < 0 else math.sqrt(number)


def _extreme(choose: Function) -> Function:
    def extreme(first: Any, second: Any, *others: Any) -> Any:
        present = [each for each in (first, second, *others) if each is not None]
        return choose(present, key=functools.cmp_to_key(order), default=None)

    return extreme


def _substring(value: Any, position: int, length: int | None = None) -> str:
    text = to_string(value)
    start = len(text) + position if position < 0 else max(position - 1, 0)
    return text[max(start, 0) : None if length is None else max(start + length, 0)]


def _replace(value: Any, old: Any, new: Any = "") -> str:
    text = to_string(value)
    return text.replace(to_string(old), to_string(new)) if old != "" else text


@functools.lru_cache(maxsize=64)
def _like_pattern(pattern: str, escape: str) -> re.Pattern[str]:
    parts, characters = [], iter(pattern)
    for character in characters:
        if character != escape:
            parts.append({"%": ".*", "_": "."}.get(character) or re.escape(character))
        elif (escaped := next(characters, None)) in ("%", "_", escape):
            parts.append(re.escape(escaped))
        else:
            raise SqlError(f"in {pattern!r}, only %, _ or itself may follow {escape!r}")
    return re.compile("".join(parts), re.DOTALL)


def _like(value: Any, pattern: str, escape: str = "\\") -> bool:
    return bool(_like_pattern(pattern, escape).fullmatch(to_string(value)))


def _ilike(value: Any, pattern: str, escape: str = "\\") -> bool:
    return _like(to_string(value).lower(), pattern.lower(), escape)


def _rlike(value: Any, pattern: str) -> bool:
    text = to_string(value)
    if _JAVA_ONLY.search(pattern) or _JAVA_LINE_END.search(text):
        raise SqlError(f"Java may match {pattern!r} otherwise than Python does")
    return bool(re.search(pattern, text, re.ASCII))


def _size(collection: Any) -> int:
    if isinstance(collection, str | bytes | bytearray):
        raise SqlError(f"{show(collection, 60)} is no array or map; text has a length()")
    return len(collection)


def among(value: Any, items: Any) -> bool | None:
    """Returns SQL's IN, which is null if nothing matches and something is null."""
    if value is None:
        return None
    if any(item is not None and not order(value, item) for item in items):
        return True
    return None if any(item is None for item in items) else False


def _array_contains(items: Any, value: Any) -> bool | None:
    return among(value, items) if _size(items) else False


def element(collection: Any, key: Any) -> Any:
    """Returns a map's value for the key, or an array's item at a position from 0."""
    if isinstance(collection, Mapping):
        return collection.get(key)
    if kind(key) is not int or not 0 <= key < _size(collection):
        raise SqlError(f"{show(collection, 60)} has no item {key!r}")
    return collection[key]


def _element_at(collection: Any, key: Any) -> Any:
    if not isinstance(collection, Mapping):
        key = len(collection) + key if key < 0 else key - 1
    return element(collection, key)


def _length(value: Any) -> int:
    return len(value if isinstance(value, bytes | bytearray) else to_string(value))


_STRICT: dict[str, Function] = {
    "int bigint smallint tinyint": to_int,
    "double": to_double,
    "string": to_string,
    "boolean": to_boolean,
    "date to_date": to_date,
    "timestamp to_timestamp": to_timestamp,
    "abs": _abs,
    "round": _round,
    "floor": lambda value: math.floor(_number(value)),
    "ceil ceiling": lambda value: math.ceil(_number(value)),
    "sqrt": _sqrt,
    "div": quotient,
    "length len char_length character_length": _length,
    "lower lcase": lambda value: to_string(value).lower(),
    "upper ucase": lambda value: to_string(value).upper(),
    "trim": lambda value: to_string(value).strip(" "),
    "ltrim": lambda value: to_string(value).lstrip(" "),
    "rtrim": lambda value: to_string(value).rstrip(" "),
    "substring substr": _substring,
    "left": lambda value, length: _substring(value, 1, length),
    "right": lambda value, length: _substring(value, -length) if length > 0 else "",
    "concat": lambda *values: "".join(map(to_string, values)),
    "replace": _replace,
    "instr": lambda value, part: to_string(value).find(to_string(part)) + 1,
    "contains": lambda value, part: to_string(part) in to_string(value),
    "startswith": lambda value, part: to_string(value).startswith(to_string(part)),
    "endswith": lambda value, part: to_string(value).endswith(to_string(part)),
    "like": _like,
    "ilike": _ilike,
    "rlike regexp_like": _rlike,
    "size cardinality array_size": _size,
    "array_contains": _array_contains,
    "element_at": _element_at,
    "year": lambda value: to_date(value).year,
    "quarter": lambda value: (to_date(value).month + 2) // 3,
    "month": lambda value: to_date(value).month,
    "day dayofmonth": lambda value: to_date(value).day,
    "dayofweek": lambda value: to_date(value).isoweekday() % 7 + 1,
    "hour": lambda value: to_timestamp(value).hour,
    "minute": lambda value: to_timestamp(value).minute,
    "second": lambda value: to_timestamp(value).second,
    "datediff": lambda end, start: (to_date(end) - to_date(start)).days,
    "date_add": lambda start, days: to_date(start) + timedelta(days),
    "date_sub": lambda start, days: to_date(start) - timedelta(days),
    "cast_decimal": to_decimal,
}
FUNCTIONS: dict[str, Function] = {
    **{name: strict(function) for names, function in _STRICT.items() for name in names.split()},
    "isnull": lambda value: value is None,
    "isnotnull": lambda value: value is not None,
    "isnan": lambda value: value is not None and math.isnan(to_double(value)),
    "nullif": lambda value, other: value if order(value, other) else None,
    "equal_null": lambda left, right: not order(left, right),
    "greatest": _extreme(max),
    "least": _extreme(min),
}
COALESCING = ("coalesce", "nvl", "ifnull")  # these stop at the first value that is not null
