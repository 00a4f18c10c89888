"""SQL's casts, order and arithmetic, on Python values that are not null."""

import decimal
import math
import operator
import re
from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

from ...display import show

WIDE = decimal.Context(prec=100, rounding=decimal.ROUND_HALF_UP)  # Spark's decimals have 38 digits
_BLANKS = "".join(map(chr, range(33)))
_WHOLE = re.compile(r"[-+]?\d+", re.ASCII)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|NaN|[-+]?Infinity", re.ASCII)
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?", re.ASCII)
_TRUTHS = dict.fromkeys("t true y yes 1".split(), True)
_TRUTHS |= dict.fromkeys("f false n no 0".split(), False)
_KINDS: dict[type, type] = {
    **{each: each for each in (bool, int, float, Decimal, str, datetime, date, timedelta)},
    bytes: bytes,
    bytearray: bytes,
    tuple: tuple,
    list: tuple,
}


class SqlError(ValueError):
    """Spark would raise here, or we cannot be sure of its answer."""


def kind(value: Any) -> type:
    """Returns the type that stands for the value's SQL type. Structs and arrays are tuples."""
    own = type(value)
    return _KINDS.get(own) or next((_KINDS[each] for each in own.__mro__ if each in _KINDS), own)


def is_number(value: Any) -> bool:
    return kind(value) in (int, float, Decimal)


def _uncastable(value: Any, target: str) -> SqlError:
    return SqlError(f"{show(value, 60)} cannot be read as {target}")


def _spelled(value: Any, spelling: re.Pattern[str], target: str) -> str:
    if not (isinstance(value, str) and spelling.fullmatch(text := value.strip(_BLANKS))):
        raise _uncastable(value, target)
    return text


def to_int(value: Any) -> int:
    if isinstance(value, int | float | Decimal) and math.isfinite(value):
        return int(value)
    return int(_spelled(value, _WHOLE, "a whole number"))


def to_double(value: Any) -> float:
    is_numeric = isinstance(value, int | float | Decimal)
    return float(value if is_numeric else _spelled(value, _NUMBER, "a number"))


def to_decimal(value: Any, places: int) -> Decimal:
    text = str(value) if is_number(value) else value
    exact = Decimal(_spelled(text, _NUMBER, "a decimal"))
    return exact.quantize(Decimal(1).scaleb(-places), context=WIDE)


def to_timestamp(value: Any) -> datetime:
    if isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    return datetime.fromisoformat(_spelled(value, _MOMENT, "YYYY-MM-DD [HH:MM[:SS]]"))


def to_date(value: Any) -> date:
    return to_timestamp(value).date()


def to_boolean(value: Any) -> bool:
    if isinstance(value, int | float | Decimal):
        return value != 0
    if isinstance(value, str) and (word := value.strip(_BLANKS).lower()) in _TRUTHS:
        return _TRUTHS[word]
    raise _uncastable(value, "true or false")


def to_string(value: Any) -> str:
    """Refuses doubles and collections, which Java spells in ways of its own."""
    match value:
        case bool():
            return str(value).lower()
        case datetime(microsecond=fraction):
            return str(value).rstrip("0" if fraction else "")
        case Decimal():
            return f"{value:f}"
        case str() | int() | date():
            return str(value)
    raise _uncastable(value, "text")


_FROM_TEXT: dict[type, Callable[[Any], Any]] = {
    bool: to_boolean,
    int: to_int,
    float: to_double,
    Decimal: to_double,
    date: to_date,
    datetime: to_timestamp,
}


def alike(left: Any, right: Any) -> tuple[Any, Any]:
    """Casts two values to the type in which Spark would compare them."""
    kinds = {kind(left), kind(right)}
    if len(kinds) == 1:
        return left, right
    if str in kinds:
        cast = _FROM_TEXT.get((kinds - {str}).pop())
    elif kinds <= {int, float, Decimal}:
        cast = float if float in kinds else Decimal
    else:
        cast = to_timestamp if kinds == {date, datetime} else None
    if not cast:
        raise SqlError(f"{show(left, 60)} and {show(right, 60)} have no common type")
    return cast(left), cast(right)


def order(left: Any, right: Any) -> int:
    """Returns -1, 0 or 1. NaN equals itself and is the greatest, and a nested null is the least."""
    if left is None or right is None:
        return (right is None) - (left is None)
    left, right = alike(left, right)
    if isinstance(left, tuple | list):
        return next(filter(None, map(order, left, right)), 0) or order(len(left), len(right))
    if left != left or right != right:
        return int(left != left) - int(right != right)
    return int(left > right) - int(left < right)


def _numbers(left: Any, right: Any) -> tuple[Any, Any]:
    left, right = alike(left, right)
    if not is_number(left):
        raise SqlError(f"{show(left, 60)} and {show(right, 60)} are not numbers")
    return left, right


def _calculate(operation: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    with decimal.localcontext(WIDE):
        return operation(*_numbers(left, right))


def add(left: Any, right: Any) -> Any:
    if isinstance(left, date) and isinstance(right, timedelta):
        return left + right
    if kind(left) is date and kind(right) is int:
        return left + timedelta(right)
    return _calculate(operator.add, left, right)


def subtract(left: Any, right: Any) -> Any:
    if isinstance(left, date) and kind(right) in (int, timedelta):
        return add(left, -right)
    return _calculate(operator.sub, left, right)


def multiply(left: Any, right: Any) -> Any:
    return _calculate(operator.mul, left, right)


def _dividing(operation: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def divide(left: Any, right: Any) -> Any:
        if not _numbers(left, right)[1]:
            raise SqlError("division by zero; nullif(divisor, 0) makes that null")
        return _calculate(operation, left, right)

    return divide


def _remainder(left: Any, right: Any) -> Any:
    """It has the sign of the dividend."""
    rest = abs(left) % abs(right)
    return -rest if left < 0 else rest


def _quotient(left: Any, right: Any) -> int:
    if isinstance(left, float):
        raise SqlError("DIV takes no doubles")
    return int(Decimal(left) // Decimal(right))


divide, remainder, quotient = map(_dividing, (operator.truediv, _remainder, _quotient))
