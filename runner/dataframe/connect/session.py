"""A session of our own on a Spark Connect server."""

import contextlib
import copy
import itertools
import json
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, TypeVar

import grpc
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
from ..terms import State, Term, view_key
from .facts import parse, state_of

if TYPE_CHECKING:
    import pyarrow

ANSI = "spark.sql.ansi.enabled"
Result = TypeVar("Result")

_ENDING = re.compile(r"(;\s*(--.*)?\s*)+\Z")
_views = itertools.count()


class ConnectSession(ReplaySession):
    """The server looks a view up anew for each query, and uncaches by its name when it changes.

    So each of ours has a name of its own for good, and a query is told what the job's names mean.
    """

    def __init__(self, session: SparkSession, state: State) -> None:
        super().__init__(session, state)
        self._names: dict[str, str] = {}  # ours, by the job's
        self._sql, self._table = session.sql, session.table
        vars(session).update(sql=self._query, table=self._view)  # edited code calls these too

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

    def define(self, name: str, frame: DataFrame, is_global: bool) -> None:
        if is_global:
            frame.createOrReplaceGlobalTempView(name)  # which the guard stops
        self._names[view_key(name)] = own = f"bigdebug_{next(_views)}"
        frame.createTempView(own)

    def forget(self, name: str) -> None:
        self._names.pop(view_key(name), None)

    def register(self, udf: Any) -> None:
        self.session.udf.register(udf._name, udf)

    def mark(self, frame: DataFrame, step: int) -> None:
        """There is no plan to mark."""

    def pinned(self, frame: DataFrame, term: Term, clock: float | None) -> DataFrame:
        """The client cannot give Spark other seeds, or another time."""
        return frame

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

    def _query(self, sqlQuery: str, *rest: Any, **more: Any) -> DataFrame:
        words = set(re.findall(r"\w+", sqlQuery.lower()))
        views = (f"`{name}` AS (TABLE {own})" for name, own in self._names.items() if name in words)
        if (meanings := ", ".join(views)) and parse(
            self.session, sqlQuery, False
        ).kind != "function":
            sqlQuery = f"WITH {meanings} (\n{_ENDING.sub('', sqlQuery)}\n)"
        return self._sql(sqlQuery, *rest, **more)

    def _view(self, tableName: str) -> DataFrame:
        own = self._names.get(name := view_key(tableName))
        return self._table(own).alias(name) if own else self._table(tableName)

    def _cancel(self) -> None:
        self.session.interruptAll()


def _cloned(base: Any) -> SparkSession:
    """Before Spark 4.1 a session cannot be cloned. A new one lacks its views and functions."""
    with unguarded():
        if hasattr(type(base), "cloneSession"):
            base.conf.get(ANSI)  # the server has a session only once it has been asked something
            with contextlib.suppress(PySparkException, grpc.RpcError):
                return base.cloneSession()  # type: ignore[no-any-return]
        address = copy.copy(base.client._builder)
        address._params = {k: v for k, v in address._params.items() if k != "session_id"}
        return type(base)(address)  # type: ignore[no-any-return]


def release(session: Any) -> None:
    """Ends it on the server. `stop` would also take this process out of Connect's mode."""
    with contextlib.suppress(PySparkException):  # the server may have gone first
        session.client.release_session()
    session.client.close()
