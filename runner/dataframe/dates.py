"""Lets a replay collect dates past Python's years, which the job may hold and never collect."""

import contextlib
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch

from pyspark.sql.types import DateType, TimestampNTZType, TimestampType

from ...analyzer.far_dates import Unit, far_date

_UNITS: dict[type, Unit] = {DateType: "D", TimestampType: "us", TimestampNTZType: "us"}


@contextlib.contextmanager
def collecting_any_date() -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        for kind, unit in _UNITS.items():
            stack.enter_context(patch.object(kind, "fromInternal", _converter(kind, unit)))
        yield


def _converter(kind: Any, unit: Unit) -> Any:
    original = kind.fromInternal

    def convert(self: Any, count: int) -> Any:
        try:
            return original(self, count)
        except (ValueError, OverflowError):
            return far_date(count, unit)

    return convert
