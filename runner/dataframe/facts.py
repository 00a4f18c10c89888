"""What a recorder asks of Spark. Over Spark Connect, the client knows less."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from pyspark.sql import DataFrame, SparkSession

from .classes import is_connect
from .terms import Reader, State, Statement, Zones


class Facts(Protocol):
    def state_of(self, session: SparkSession, variables: Iterable[str] = ()) -> State: ...

    def zones_of(self, session: SparkSession) -> Zones: ...

    def parse(self, session: SparkSession, text: str, is_template: bool) -> Statement: ...

    def schema_of(self, frame: DataFrame) -> str: ...

    def alias_of(self, frame: DataFrame) -> str: ...

    def reader_of(self, frame: DataFrame) -> Reader | None:
        """Returns None if the frame is anything more than files that Spark itself reads."""

    def parsed_columns(
        self, frame: DataFrame, sources: Mapping[int, DataFrame]
    ) -> dict[int, frozenset[str]]: ...

    def reads_the_clock(self, frame: DataFrame) -> bool: ...

    def seeds_of(self, frame: DataFrame) -> tuple[int, ...]: ...

    def starts_a_program(self, frame: DataFrame) -> bool: ...

    def rows_written(self, frame: DataFrame, since: float) -> int | None: ...

    def folder_written(self, frame: DataFrame, since: float) -> str | None: ...


def facts_of(frame_or_session: object) -> Facts:
    if is_connect(frame_or_session):
        from .connect import facts as of_connect

        return of_connect
    from .catalyst import facts

    return facts
