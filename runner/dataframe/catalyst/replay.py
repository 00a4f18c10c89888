"""One frame, computed again with tags: its rows, and the rows behind any of them."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from py4j.protocol import Py4JError
from pyspark.sql import DataFrame
from pyspark.sql.types import _create_row

from ....analyzer.errors import our_error
from ....analyzer.search.records import Records
from ..numbering import Numbers, numbers_of, records_of
from .session import Catalyst, Java
from .tagging import Level, Tag, Tagged, Tagger, hidden

if TYPE_CHECKING:
    import pyarrow

ABSENT = np.iinfo(np.int64).min  # in place of a tag that is null
Owner = int | Level


@dataclass(frozen=True)
class Rows:
    """Some rows at one place in a plan, known by their tags."""

    owners: tuple[Owner, ...]
    tags: Numbers  # a line for each row, and a column for each owner
    trials: Numbers
    values: "pyarrow.Table | None" = None  # of the expressions that were asked for

    def __len__(self) -> int:
        return len(self.trials)

    def __getitem__(self, chosen: Any) -> "Rows":
        at = np.arange(len(self))[chosen]
        values = (
            self.values.take(at) if self.values is not None and self.values.num_columns else None
        )
        return Rows(self.owners, self.tags[at], self.trials[at], values)

    def holding(self, known: dict[Owner, Numbers]) -> "np.ndarray[Any, Any]":
        """Returns a mask of the rows that have one of these tags."""
        found = np.zeros(len(self), bool)
        for column, owner in enumerate(self.owners):
            if owner in known:
                found |= np.isin(self.tags[:, column], known[owner])
        return found

    def listed(self) -> list[tuple[Any, ...]]:
        columns = self.values.columns if self.values is not None else []
        return list(zip(*(each.to_pylist() for each in columns), strict=True)) or [()] * len(self)


class Replay:
    def __init__(
        self,
        catalyst: Catalyst,
        frame: DataFrame,
        sources: Iterable[int],
        subset: bool,
        is_small: bool,
        opened: tuple[int, ...] = (),
        tagger: Tagger | None = None,
    ) -> None:
        """A small replay reads each level once and whole, and a large one reads only some keys."""
        self.catalyst, self._is_small = catalyst, is_small
        self.plan = catalyst.analysed(frame)
        self._columns = frame.columns
        self.tagger = tagger or Tagger(catalyst, subset, opened)
        try:
            self.tagged = self.tagger.tag(self.plan)
        except Py4JError as error:  # this version of Spark has a step in another shape
            our_error(error, "the tagging of a plan, so a trace is coarse")
            self.tagger = type(self.tagger)(
                catalyst, whole=set(sources), exact=False, separable=False
            )
            self.tagged = Tagged(self.plan)
        self.is_steady = True  # no group has been seen to change its keys between queries
        self._levels: dict[Level, tuple[Numbers, Rows]] = {}

    @property
    def is_separable(self) -> bool:
        """Whether it tells the rows of several trials apart."""
        return self.tagger.separable and self.tagged.trial is not None

    @functools.cached_property
    def outputs(self) -> tuple[list[Any], Rows]:
        found = list(self._split(self._frame.collect()))
        return [row for row, _ in found], self.from_hidden([tags for _, tags in found])

    def stream(self) -> Iterator[tuple[Any, tuple[int, ...]]]:
        """Yields each output with its hidden columns, holding one partition at a time."""
        return self._split(
            self._frame.collect() if self._is_small else self._frame.toLocalIterator()
        )

    def from_hidden(self, lines: Any) -> Rows:
        width = len(self.tagged.tags)
        table = np.array(lines, np.int64).reshape(len(lines), len(hidden(self.tagged)))
        trials = table[:, -1] if self.tagged.trial is not None else np.zeros(len(table), np.int64)
        return Rows(_owners(self.tagged.tags), table[:, :width], trials)

    def query(
        self, rows: Tagged, expressions: Sequence[Java] = (), where: Java = None, limit: int = 0
    ) -> Rows:
        catalyst, width = self.catalyst, len(hidden(rows))
        plan = rows.plan if where is None else catalyst.where(rows.plan, where)
        plan = catalyst.first(plan, limit) if limit else plan
        table = catalyst.table(plan, [*hidden(rows), *expressions, catalyst.literal(0)])
        numbers = [as_numbers(column) for column in table.columns[:width]]
        trials = numbers.pop() if rows.trial is not None else np.zeros(len(table), np.int64)
        tags = np.stack(numbers, 1) if numbers else np.empty((len(table), 0), np.int64)
        return Rows(
            _owners(rows.tags), tags, trials, table.select(range(width, width + len(expressions)))
        )

    def entering(self, level: Level, digests: Numbers | None = None) -> tuple[Numbers, Rows]:
        """Returns the rows that enter the level, or those with these digests, and their digests."""
        if level not in self._levels or not self._is_small:
            self._read(level, digests)
        keys, rows = self._levels[level]
        if digests is None:
            return keys, rows
        chosen = np.isin(keys, digests)
        return keys[chosen], rows[chosen]

    def origins(self, rows: Rows) -> Records:
        """Returns the rows' inputs. Any row of the sources in `tagger.whole` may matter too."""
        return Records().union(*(records_of(*each) for each in self.behind(rows).items()))

    def behind(self, rows: Rows) -> dict[int, Numbers]:
        """Returns the tags of the rows that these descend from, by step."""
        pending: dict[Owner, list[Numbers]] = defaultdict(list)

        def spread(rows: Rows) -> None:
            for column, owner in enumerate(rows.owners):
                pending[owner].append(rows.tags[rows.tags[:, column] != ABSENT, column])

        spread(rows)
        for level in reversed(self.tagger.levels):
            if level in pending and len(digests := np.concatenate(pending.pop(level))):
                keys, entered = self.entering(level, digests := np.unique(digests))
                self.is_steady &= not level.is_keyed or bool(np.isin(digests, keys).all())
                spread(entered)
        return {s: np.concatenate(each) for s, each in pending.items() if isinstance(s, int)}

    def descent(self, inputs: Records) -> dict[Owner, Numbers]:
        """Returns the tags of the rows that descend from those inputs."""
        return self.ahead({step: numbers_of(inputs.at(step)) for step in inputs.steps})

    def ahead(self, start: dict[int, Numbers]) -> dict[Owner, Numbers]:
        """Returns the tags of the rows that descend from those with these tags."""
        known: dict[Owner, Numbers] = dict(start.items())
        for level in self.tagger.levels:
            if not any(len(known.get(tag.owner, ())) for tag in level.rows.tags):
                continue
            if self._is_small:
                digests, rows = self.entering(level)
                known[level] = digests[rows.holding(known)]
            else:
                known[level] = self.holding(level.rows, known, level.digest)
        return known

    def holding(self, rows: Tagged, known: dict[Owner, Numbers], digest: Java) -> Numbers:
        """Returns the distinct digests of the rows that have one of these tags."""
        catalyst, tags = self.catalyst, [t for t in rows.tags if len(known.get(t.owner, ()))]
        if not tags:
            return np.empty(0, np.int64)
        tests = (catalyst.among(tag.column, known[tag.owner].tolist()) for tag in tags)
        where = functools.reduce(functools.partial(catalyst.make, "Or"), tests)
        return np.unique(as_numbers(catalyst.table(catalyst.where(rows.plan, where), [digest])[0]))

    def _read(self, level: Level, digests: Numbers | None) -> None:
        import pyarrow

        where, values = None, level.values
        keys, earlier = self._levels.get(level, (np.empty(0, np.int64), None))
        if not self._is_small and digests is not None:
            if not len(digests := np.setdiff1d(digests, keys)) and earlier is not None:
                return
            where = self.catalyst.among(level.digest, digests.tolist() or [0])
            values = [each for each in values if _is_number(each)]
        found = self.query(level.rows, [level.digest, *values], where)
        assert found.values is not None
        fresh, table = as_numbers(found.values[0]), found.values.remove_column(0)
        tags, trials = found.tags, found.trials
        if earlier is not None and where is not None:
            fresh = np.concatenate([keys, fresh])
            tags, trials = (
                np.concatenate([earlier.tags, tags]),
                np.concatenate([earlier.trials, trials]),
            )
            table = pyarrow.concat_tables([earlier.values, table])
        self._levels[level] = fresh, Rows(found.owners, tags, trials, table)

    @functools.cached_property
    def _frame(self) -> DataFrame:
        columns = self.catalyst.extended(self.plan.output(), hidden(self.tagged))
        return self.catalyst.frame(self.catalyst.plan("Project", columns, self.tagged.plan))

    def _split(self, rows: Iterable[Any]) -> Iterator[tuple[Any, tuple[int, ...]]]:
        names, width, limit = self._columns, len(self._columns), self.tagger.limit
        taken: dict[int, Iterator[int]] = defaultdict(itertools.count)
        for row in rows:
            values = tuple(row)
            trial = values[-1] if self.tagged.trial is not None else 0
            if limit is None or next(taken[trial]) < limit:
                tags = values[width:]
                tags = tuple(ABSENT if t is None else t for t in tags) if None in tags else tags
                yield _create_row(names, values[:width]), tags


def _owners(tags: Iterable[Tag]) -> tuple[Owner, ...]:
    return tuple(tag.owner for tag in tags)


def as_numbers(column: Any) -> Numbers:
    numbers: Numbers = column.cast("int64").fill_null(ABSENT).to_numpy()
    return numbers


def _is_number(expression: Java) -> bool:
    name = expression.dataType().typeName()
    return bool(name.startswith(("byte", "short", "integer", "long", "float", "double", "decimal")))
