"""A frame's outputs with their tags. The driver holds a few, and the executors keep many.

An output's number has its partition and its position there, as a source row's does.
"""

import functools
import itertools
import pickle
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import _create_row

from ....analyzer.closures import dumps
from ....analyzer.errors import logger
from ...driver import KEPT_OUTPUTS
from ...engines.spark.shipping import ship_ourselves
from ..errors import SparkError
from ..numbering import SHIFT, Numbers
from ..replaying import NUMBER
from ..sources import with_numbers
from .replay import Replay, Rows, Tags, as_numbers
from .tagging import Tag, Tagged
from .trees import items

Result = TypeVar("Result")


class Outputs(Protocol):
    @property
    def sizes(self) -> dict[int, int]:
        """By partition."""

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[int, Result]:
        """Calls the function on the outputs of each partition."""

    def values(self, numbers: Numbers) -> list[Any]:
        """The numbers rise, here and for `tags`."""

    def tags(self, numbers: Numbers) -> Rows: ...

    def holding(self, known: Tags) -> Numbers:
        """Returns the numbers of those that have one of these tags."""


def computed(replay: Replay) -> Outputs:
    """Runs the replay, once."""
    if replay.is_small:
        return HeldOutputs(*replay.outputs)
    kept = KeptOutputs(replay)
    return HeldOutputs(*kept.collected()) if sum(kept.sizes.values()) <= KEPT_OUTPUTS else kept


class HeldOutputs:
    def __init__(self, values: Sequence[Any], tags: Rows) -> None:
        self._values, self._tags = values, tags

    @property
    def sizes(self) -> dict[int, int]:
        return {0: len(self._values)}

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[int, Result]:
        return {0: function(iter(self._values))}

    def values(self, numbers: Numbers) -> list[Any]:
        return [self._values[at] for at in numbers.tolist()]

    def tags(self, numbers: Numbers) -> Rows:
        return self._tags[numbers]

    def holding(self, known: Tags) -> Numbers:
        return np.flatnonzero(self._tags.holding(known))


class KeptOutputs:
    def __init__(self, replay: Replay) -> None:
        self._replay, self._catalyst, self._names = replay, replay.catalyst, replay.columns
        rows = replay.frame.toDF(*(f"_{at}" for at in range(len(replay.frame.columns))))
        self._own, self._hidden = rows.columns[: len(self._names)], rows.columns[len(self._names) :]
        self._rows = self._catalyst.cache(rows.withColumn(NUMBER, F.monotonically_increasing_id()))

    @functools.cached_property
    def sizes(self) -> dict[int, int]:
        return dict(sorted(self._rows.groupBy(F.shiftright(NUMBER, SHIFT)).count().collect()))

    def collected(self) -> tuple[list[Any], Rows]:
        return self._replay.untagged(self._rows.drop(NUMBER).collect())

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[int, Result]:
        rows = self._rows.select(*self._own).rdd
        ship_ourselves(rows.context)
        apply = functools.partial(_applier(), dumps(function), self._names)
        try:
            found = rows.mapPartitionsWithIndex(apply).collect()
        except SparkError:  # they lack Python or a module; any other error comes again here
            logger.debug("The executors could not judge the outputs.", exc_info=True)
            return self._scan_here(function)
        return {at: pickle.loads(result) for at, result in found if at in self.sizes}

    def values(self, numbers: Numbers) -> list[Any]:
        found = self._chosen(numbers, self._own).collect()
        return [_create_row(self._names, row[1:]) for row in sorted(found, key=lambda e: e[0])]

    def tags(self, numbers: Numbers) -> Rows:
        table = self._catalyst.arrow(self._chosen(numbers, self._hidden)).sort_by("_0")
        return self._replay.from_hidden(np.stack(list(map(as_numbers, table.columns)), 1)[:, 1:])

    def holding(self, known: Tags) -> Numbers:
        plan = self._catalyst.analysed(self._rows.select(NUMBER, *self._hidden))
        number, *columns = items(plan.output())
        tags = (Tag(c, t.owner) for c, t in zip(columns, self._replay.tagged.tags, strict=True))
        return self._replay.holding(Tagged(plan, tuple(tags)), known, number)

    def _chosen(self, numbers: Numbers, columns: list[str]) -> DataFrame:
        return with_numbers(self._catalyst, self._rows.select(NUMBER, *columns), numbers)

    def _scan_here(self, function: Callable[[Iterator[Any]], Result]) -> dict[int, Result]:
        rows = self._rows.select(NUMBER, *self._own).toLocalIterator()
        return {
            partition: function(_create_row(self._names, row[1:]) for row in own)
            for partition, own in itertools.groupby(rows, lambda row: row[0] >> SHIFT)
        }


def _applier() -> Callable[[bytes, list[str], int, Iterator[Any]], list[tuple[int, bytes]]]:
    """Returns a local function, which travels by value, so executors need not import this."""

    def apply(
        function: bytes, names: list[str], partition: int, rows: Iterator[Any]
    ) -> list[tuple[int, bytes]]:
        def renamed(row: Any) -> Any:
            vars(row)["__fields__"] = names
            return row

        result = pickle.loads(function)(map(renamed, rows))
        return [(partition, dumps(result))]

    return apply
