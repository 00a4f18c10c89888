"""A call of a udf in a replay, with the arguments that Spark gives it."""

import abc
import contextlib
import datetime
import decimal
import io
import numbers
import re
from collections.abc import Sequence
from typing import Any

from ...analyzer.search.records import Records
from .udfs import Raised, Udf

_TAKES: dict[str, Any] = {
    "(tiny|small|big)?int": numbers.Integral,
    "float|double": float,
    "string": str,
    "boolean": bool,
    "date|timestamp.*": datetime.date,
    "decimal.*": decimal.Decimal,
    "array<.*": list | tuple,
}


class ReplayedUdf(abc.ABC):
    """The udf can be called again in this process. Several trials may share one call."""

    term: int
    udf: Udf

    @property
    @abc.abstractmethod
    def declared(self) -> str:
        """The udf's return type, as SQL writes it."""

    @abc.abstractmethod
    def fetch(self) -> None:
        """Fetches all that `results` needs from Spark, which a fork cannot reach."""

    @abc.abstractmethod
    def columns(self, trial: int) -> list[Any]:
        """Returns the values of each argument: a list, or for a pandas udf a Series."""

    @abc.abstractmethod
    def in_spark(self, trial: int) -> list[Any]:
        """Returns what Spark makes of each result."""

    @abc.abstractmethod
    def origins(self, trial: int, positions: Sequence[int]) -> Records:
        """Returns the inputs behind some of the rows that it is called for."""

    def is_mistyped(self, result: object) -> bool:
        """Returns whether Spark would have to convert the result."""
        kinds = (kind for name, kind in _TAKES.items() if re.fullmatch(name, self.declared))
        return not isinstance(result, next(kinds, object) | Raised | None)

    def results(self, trial: int, adapt: Any = None) -> list[Any]:
        """Calls the function in this process, and drops what it prints."""
        columns, sink = self.columns(trial), io.StringIO()
        with contextlib.redirect_stdout(sink), contextlib.redirect_stderr(sink):
            return self.udf.results(columns, adapt) if columns else []
