"""A date or a time that Spark can hold and Python cannot, as when milliseconds count as seconds."""

import datetime
import re
from typing import Any, Literal

import numpy as np

Unit = Literal["D", "us"]
_WRITTEN = re.compile(r"\+\d{5,6}-\d\d-\d\d\b")


class _Far:
    """Is ordered as Python's first or last day, and shown as it is."""

    text: str

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Far) and self.text == other.text

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.text)

    def __repr__(self) -> str:
        return self.text

    __str__ = __repr__

    def __reduce_ex__(self, _: object) -> tuple[Any, ...]:
        return _of_text, (type(self), self.text)


class _FarDate(_Far, datetime.date):
    pass


class _FarTime(_Far, datetime.datetime):
    pass


def far_date(count: int, unit: Unit) -> datetime.date:
    """Takes days or microseconds since 1970. A time is shown in UTC."""
    text = str(np.datetime64(count, unit)).replace("T", " ").removesuffix(".000000")
    return _of_text(_FarDate if unit == "D" else _FarTime, text)


def is_far(value: object) -> bool:
    """Spark writes such a year with a sign."""
    return isinstance(value, _Far) or (isinstance(value, str) and bool(_WRITTEN.match(value)))


def _of_text(kind: type[_FarDate | _FarTime], text: str) -> datetime.date:
    is_early = int(text[: text.index("-", 1)]) < 1970
    made = kind(1, 1, 1) if is_early else kind(9999, 12, 31)
    made.text = text
    return made
