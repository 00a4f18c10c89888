"""A session of our own on a Spark Connect server."""

import contextlib
import copy
import itertools
import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.connect.dataframe import DataFrame as RemoteFrame
from pyspark.sql.types import StructType

from ...effects.guard import unguarded
from ...effects.sql import quoted
from ...engines.spark.deadlines import cancellers
from ...patches import Patches
from ..errors import SparkError, query_error_of
from ..replaying import ReplaySession
from ..terms import Term
from .facts import state_of

if TYPE_CHECKING:
    import pyarrow

ANSI = "spark.sql.ansi.enabled"
Result = TypeVar("Result")

_views = itertools.count()


class ConnectSession(ReplaySession):
    @classmethod
    def beside(cls, base: SparkSession) -> Self:
        session = _cloned(base)
        made = cls(session, state_of(session))
        cancellers.append(made._cancel)
        return made

    def close(self) -> None:
        cancellers.remove(self._cancel)
        self._kept.clear()
        release(self.session)

    def keep(self, rows: DataFrame) -> DataFrame:
        """The client takes a checkpoint for one of the active session."""
        with Patches() as patches:
            kind: Any = type(self.session)
            patches.replace(kind._active_session, session=self.session)
            return super().keep(rows)

    def activate(self) -> None:
        """Each request names its session."""

    def adopted(self, frame: DataFrame) -> DataFrame:
        return RemoteFrame(frame._plan, self.session)  # type: ignore[arg-type]

    def register(self, udf: Any) -> None:
        self.session.udf.register(udf._name, udf)

    def mark(self, frame: DataFrame, step: int) -> None:
        """There is no plan to mark."""

    def pinned(self, frame: DataFrame, term: Term, clock: float | None) -> DataFrame:
        """The server looks a view up anew for each query, and the next trial gives it other rows.

        So a frame that names one becomes a view itself, which the server keeps analysed.
        """
        if not term.needs:
            return frame
        name, columns = f"bigdebug_{next(_views)}", frame.columns
        frame.toDF(*(f"_{index}" for index in range(len(columns)))).createTempView(name)
        return self.session.table(name).toDF(*columns)

    def attempting(self, frame: DataFrame) -> DataFrame:
        return frame

    def attempt(self, query: Callable[[], Result]) -> Result:
        try:
            return query()
        except SparkError as error:
            complaint = query_error_of(error)
            if not complaint or complaint.frames or self.session.conf.get(ANSI) != "true":
                raise
        self.session.conf.set(ANSI, "false")
        try:
            return query()
        finally:
            self.session.conf.set(ANSI, "true")

    def hiding(self, frame: DataFrame, shown: range, hidden: int) -> DataFrame:
        """No column can be hidden, so a job that selects `_metadata` cannot be replayed."""
        return frame.select(*(quoted(frame.columns[each]) for each in shown))

    def local(self, table: "pyarrow.Table", schema: str) -> DataFrame:
        fields = StructType.fromJson(json.loads(schema))
        return self.session.createDataFrame(table.rename_columns(fields.names), fields)

    def _collected(self, frame: DataFrame) -> "pyarrow.Table":
        return frame.toArrow()

    def _cancel(self) -> None:
        self.session.interruptAll()


def _cloned(base: Any) -> SparkSession:
    """Before Spark 4.1 a session cannot be cloned. A new one lacks its views and functions."""
    with unguarded():
        if hasattr(type(base), "cloneSession"):
            with contextlib.suppress(PySparkException):
                return base.cloneSession()  # type: ignore[no-any-return]
        address = copy.copy(base.client._builder)
        address._params = {k: v for k, v in address._params.items() if k != "session_id"}
        return type(base)(address)  # type: ignore[no-any-return]


def release(session: Any) -> None:
    """Ends it on the server. `stop` would also take this process out of Connect's mode."""
    with contextlib.suppress(PySparkException):  # the server may have gone first
        session.client.release_session()
    session.client.close()
