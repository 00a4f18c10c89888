"""The source of a frame that was made from an RDD."""

import functools
from collections.abc import Sequence
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql.types import IntegerType, LongType, StructField, StructType

from ...analyzer.search.records import Records
from ..stored import StoredRun
from .catalyst.session import Catalyst
from .numbering import SHIFT, Numbers, numbers_of
from .replaying import TRIAL, ReplaySession
from .sources import FrameSource
from .terms import Origin, State

_MADE = 1 << 29  # the partition of rows that a trial of the RDD made


class RddSource(FrameSource):
    """A row has the partition and position of the record that it was made from."""

    def __init__(
        self,
        step: int,
        name: str,
        origin: Origin,
        run: StoredRun,
        spark: ReplaySession,
        state: State,
    ) -> None:
        super().__init__(step, name, origin, lambda: self._placed, spark, state)
        assert origin.export is not None
        self._run, self.action = run, run.record.actions[origin.export]
        self._made: list[Any] = []

    def admit(self, records: Sequence[Any]) -> Records:
        """Names for records that were not the run's, so that a trial can begin with them."""
        start = len(self._made)
        self._made += records
        return Records({(self.step, _MADE): range(start, len(self._made))})

    def of(self, records: Sequence[Any]) -> DataFrame:
        """Returns the frame that the script would have had if the RDD held these records."""
        rows = [(number, *record) for number, record in enumerate(records)]
        return self._as_the_scripts(self._frame(self._spark, rows, 1, apart=False), self._spark)

    def leaf(self, spark: ReplaySession, trials: list[Numbers], apart: bool) -> DataFrame:
        rows = [
            (number, *[trial] * apart, *self._record(number))
            for trial, numbers in enumerate(trials)
            for number in numbers.tolist()
        ]
        return self._frame(spark, rows, 1, apart)

    @functools.cached_property
    def _placed(self) -> DataFrame:
        rows = [(number, *self._record(number)) for number in numbers_of(self.all).tolist()]
        slices = len(rows) // 50_000 + 1
        return self._spark.keep(self._frame(self._spark, rows, slices, apart=False))

    @functools.cached_property
    def all(self) -> Records:
        return Records({(self.step, at): range(len(each)) for at, each in self._records.items()})

    @functools.cached_property
    def _records(self) -> dict[int, list[Any]]:
        self._run.tracer.capture(self.action.stage)  # or the scan would run its tasks untraced
        partitions = range(self._run.record.steps[self.action.step].partitions)
        found = self._run.scan(self.action.stage, lambda _, each: list(each), None, partitions)
        return {partition: records for (_, partition), records in found.items()}

    def _record(self, number: int) -> Any:
        partition, position = divmod(number, 1 << SHIFT)
        return (self._made if partition == _MADE else self._records[partition])[position]

    def _frame(self, spark: ReplaySession, rows: list[Any], slices: int, apart: bool) -> DataFrame:
        assert isinstance(spark, Catalyst)
        fields = [StructField(self._row, LongType()), *[StructField(TRIAL, IntegerType())] * apart]
        return spark.parallelized(rows, slices, StructType(fields + self.schema.fields).json())
