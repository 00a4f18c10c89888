"""A session of our own, in which recorded calls are made again."""

import abc
import contextlib
import os
import time
from collections.abc import Callable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from ..effects.sql import quoted
from .terms import State, Term

if TYPE_CHECKING:
    import pyarrow

ROW, TRIAL = "bigdebug_row_", "bigdebug_trial"  # the hidden columns of a source
NUMBER = "bigdebug_number"  # that of a row which the executors keep
TIME_ZONE = "spark.sql.session.timeZone"
PASSING = ("spark.app.", "spark.driver.", "spark.executor.")  # set anew for each application

Result = TypeVar("Result")

_fixed: set[str] = set()  # settings that Spark has refused to change, which is slow to find out


class ReplaySession(abc.ABC):
    def __init__(self, session: SparkSession, state: State) -> None:
        self.session, self._state = session, state
        self._overrides: Mapping[str, str] = {}
        self._kept: list[DataFrame] = []

    @classmethod
    def in_state(cls, base: SparkSession, state: State, overrides: Mapping[str, str]) -> Self:
        """Starts a new session in that state, with the overrides in place of those settings."""
        made = cls.beside(base)
        made._overrides = overrides
        made._switch(state)
        return made

    @contextlib.contextmanager
    def under(self, state: State | None) -> Iterator[None]:
        """Switches to that state for the block, since it decides what a new frame means."""
        earlier = self._state
        self._switch(state or earlier)
        try:
            yield
        finally:
            self._switch(earlier)

    def keep(self, rows: DataFrame) -> DataFrame:
        """Has the executors keep the rows once they are computed, until `close`."""
        self._kept.append(rows.localCheckpoint(eager=False))
        return self._kept[-1]

    def cache(self, rows: DataFrame) -> DataFrame:
        """Does what `keep` does, for rows that may be computed again if an executor is lost."""
        return self.keep(rows)

    def arrow(self, frame: DataFrame) -> "pyarrow.Table":
        """Collects the rows. Their columns are named `_0`, `_1` and so on."""
        return self._collected(frame.toDF(*(f"_{index}" for index in range(len(frame.columns)))))

    def attempt(self, query: Callable[[], Result]) -> Result:
        """Runs a query of frames from `attempting`, which alone may not keep it from raising."""
        return query()

    @classmethod
    @abc.abstractmethod
    def beside(cls, base: SparkSession) -> Self:
        """Starts a session that has the views and functions of `base`, and leaves those alone."""

    @abc.abstractmethod
    def close(self) -> None: ...

    @abc.abstractmethod
    def activate(self) -> None:
        """Expressions read their settings from the session that is active on their thread."""

    @abc.abstractmethod
    def adopted(self, frame: DataFrame) -> DataFrame:
        """Returns another session's frame as a frame of this one."""

    @abc.abstractmethod
    def define(self, name: str, frame: DataFrame, is_global: bool) -> None:
        """Makes a view. Replacing one as Spark does would uncache the user's frames that use it."""

    @abc.abstractmethod
    def forget(self, name: str) -> None:
        """Takes away the temporary view of that name, if there is one."""

    @abc.abstractmethod
    def register(self, udf: Any) -> None:
        """Makes a Python udf callable from SQL, under its own name."""

    @abc.abstractmethod
    def mark(self, frame: DataFrame, step: int) -> None:
        """Marks the frame's plan with its step, where a plan can be read."""

    @abc.abstractmethod
    def pinned(self, frame: DataFrame, term: Term, clock: float | None) -> DataFrame:
        """Returns the frame that the call has just made, so that it goes on meaning the same."""

    @abc.abstractmethod
    def attempting(self, frame: DataFrame) -> DataFrame:
        """Returns the selection or aggregate with a null wherever computing a result raises."""

    @abc.abstractmethod
    def hiding(self, frame: DataFrame, shown: range, hidden: int) -> DataFrame:
        """Returns the shown columns. The hidden one can be selected by name, as `_metadata` can."""

    @abc.abstractmethod
    def local(self, table: "pyarrow.Table", schema: str) -> DataFrame:
        """Returns a frame of the driver's rows, which Spark filters and projects with no job."""

    @abc.abstractmethod
    def _collected(self, frame: DataFrame) -> "pyarrow.Table": ...

    def _switch(self, state: State) -> None:
        settings = dict(state.settings) | dict(self._overrides)
        state = state._replace(settings=tuple(sorted(settings.items())))
        if state != self._state:
            _switch(self.session, self._state, state)
            self._state = state


def _switch(session: SparkSession, old: State, new: State) -> None:
    before, after = dict(old.settings), dict(new.settings)
    for name in (before.keys() | after.keys()) - _fixed:
        try:
            if name not in after:
                session.conf.unset(name)
            elif after[name] != before.get(name):
                session.conf.set(name, after[name])
        except AnalysisException:
            _fixed.add(name)
    if new.namespace != old.namespace:
        with contextlib.suppress(AnalysisException):  # the in-memory catalog ended with its Spark
            session.sql(f"USE {new.namespace}")
    for name, kind, value in set(new.variables) - set(old.variables):
        session.sql(f"DECLARE OR REPLACE VARIABLE {quoted(name)} {kind} = CAST({value} AS {kind})")


@contextlib.contextmanager
def in_driver_zone(zone: str | None) -> Iterator[None]:
    """Sets this process's time zone for the block. None is the machine's."""
    earlier = os.environ.get("TZ")
    _set_zone(zone)
    try:
        yield
    finally:
        _set_zone(earlier)


def _set_zone(zone: str | None) -> None:
    os.environ.pop("TZ", None)
    os.environ.update({} if zone is None else {"TZ": zone})
    if hasattr(time, "tzset"):
        time.tzset()
