"""One frame, computed again with tags: its rows, and the rows behind any of them."""

import copy
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from py4j.protocol import Py4JError
from pyspark.sql import DataFrame
from pyspark.sql.types import _create_row

from ....analyzer.errors import our_error
from ....analyzer.search.records import Records
from ..numbering import Numbers, is_among, numbers_of, records_of
from ..window_frames import Frames
from .session import Catalyst
from .tagging import Level, Memo, Owner, Tag, Tagged, Tagger, hidden, leaves_within, sources_within
from .trees import Java

if TYPE_CHECKING:
    import pyarrow

ABSENT = np.iinfo(np.int64).min  # in place of a tag that is null
FETCHED = 100_000  # traced rows of a source, that the driver takes in one go
Tags = dict[Owner, Numbers]
Swap = Callable[[Java], Java]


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

    def holding(self, known: Tags) -> "np.ndarray[Any, Any]":
        """Returns a mask of the rows that have one of these tags."""
        found = np.zeros(len(self), bool)
        for column, owner in enumerate(self.owners):
            if owner in known:
                found |= is_among(self.tags[:, column], known[owner])
        return found

    def among(self, others: "Rows") -> "np.ndarray[Any, Any]":
        """Returns a mask of the rows that have all the tags of one of the others."""
        size = f"V{self.tags.itemsize * len(self.owners)}"
        own, theirs = (np.ascontiguousarray(e.tags).view(size).ravel() for e in (self, others))
        return np.isin(own, theirs)

    def by_owner(self) -> Tags:
        columns = zip(self.owners, self.tags.T, strict=True)
        return joined(*({owner: tags[tags != ABSENT]} for owner, tags in columns))

    def listed(self) -> list[tuple[Any, ...]]:
        columns = self.values.columns if self.values is not None else []
        return list(zip(*(each.to_pylist() for each in columns), strict=True)) or [()] * len(self)


@dataclass(frozen=True)
class _Entered:
    """The rows of a level that have been read."""

    level: Level
    digests: Numbers
    rows: Rows
    places: Numbers  # in its window, if it has one

    @functools.cached_property
    def frames(self) -> Frames:
        assert self.level.window
        return Frames(self.level.window.frames, self.places)


class ForTrials(NamedTuple):
    """A session for a few rows, and a frame in it of those of a source that have some numbers."""

    catalyst: Catalyst
    rows: Callable[[int, Numbers], DataFrame]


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
        for_trials: ForTrials | None = None,
        memo: Memo | None = None,
    ) -> None:
        """A small replay reads each level once and whole, and a large one reads only some keys."""
        self.catalyst, self.is_small, self._for_trials = catalyst, is_small, for_trials
        self.plan = catalyst.analysed(frame)
        self.columns = frame.columns
        self.tagger = tagger or Tagger(catalyst, subset, opened)
        try:
            self.tagged = self.tagger.tag_sharing(self.plan, {} if memo is None else memo)
        except Py4JError as error:  # this version of Spark has a step in another shape
            our_error(error, "the tagging of a plan, so a trace is coarse")
            self.tagger = type(self.tagger)(
                catalyst, whole=set(sources), exact=False, separable=False
            )
            self.tagged = Tagged(self.plan)
        self.is_steady = True  # no group has been seen to change its keys between queries
        self._levels: dict[Level, _Entered] = {}
        self._swaps: tuple[Swap, ...] = ()  # of the sources, in each query

    @property
    def is_separable(self) -> bool:
        """Whether it tells the rows of several trials apart."""
        return self.tagger.separable and self.tagged.trial is not None

    @functools.cached_property
    def outputs(self) -> tuple[list[Any], Rows]:
        return self.untagged(self.frame.collect())

    def untagged(self, rows: Iterable[Any]) -> tuple[list[Any], Rows]:
        """Takes rows of `frame` apart."""
        found = list(self._split(rows))
        return [row for row, _ in found], self.from_hidden([tags for _, tags in found])

    def stream(self) -> Iterator[tuple[Any, tuple[int, ...]]]:
        """Yields each output with its hidden columns, holding one partition at a time."""
        return self._split(self.frame.collect() if self.is_small else self.frame.toLocalIterator())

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
        table = self._table(plan, [*hidden(rows), *expressions, catalyst.literal(0)])
        numbers = [as_numbers(column) for column in table.columns[:width]]
        trials = numbers.pop() if rows.trial is not None else np.zeros(len(table), np.int64)
        tags = np.stack(numbers, 1) if numbers else np.empty((len(table), 0), np.int64)
        return Rows(
            _owners(rows.tags), tags, trials, table.select(range(width, width + len(expressions)))
        )

    def entering(self, level: Level, digests: Numbers | None = None) -> tuple[Numbers, Rows]:
        """Returns the rows that enter the level, or those behind these digests, and their digests.

        A row that is in the frames of several of them comes once, with one of those.
        """
        read = self._read(level, digests)
        if digests is None:
            return read.digests, read.rows
        chosen = is_among(read.digests, digests)
        if not level.window:
            return read.digests[chosen], read.rows[chosen]
        owners = read.frames.within(chosen)
        return read.digests[owners[owners >= 0]], read.rows[owners >= 0]

    def partitions(self, level: Level, digests: Numbers) -> Numbers:
        """Returns the digests of all the rows that share a window's partition with these."""
        read = self._read(level, digests)
        partitions = read.frames.partitions
        return read.digests[is_among(partitions, partitions[is_among(read.digests, digests)])]

    def has_ties(self, tags: Tags) -> bool:
        """Returns whether one of these frames ends among rows that Spark may order either way."""
        windows = (self._levels[e] for e in self._levels if e.window and e in tags)
        return any(e.frames.is_tied[is_among(e.digests, tags[e.level])].any() for e in windows)

    def restricted(self, tags: Tags) -> "Replay":
        """Returns this replay as if the sources had only the rows with these tags.

        A few rows come from the driver, as a trial's do, which spares a pass over the sources.
        """
        are_few = all(len(own) <= FETCHED for owner, own in tags.items() if isinstance(owner, int))
        trials = self._for_trials if are_few else None
        catalyst = trials.catalyst if trials else self.catalyst

        def only(step: int, source: Java) -> Java:
            numbers, columns = tags.get(step, np.empty(0, np.int64)), source.output()
            held = trials and catalyst.analysed(trials.rows(step, numbers))
            if held and held.output().size() == columns.size():
                return catalyst.changed(held, output=columns)
            return catalyst.where(source, catalyst.among(columns.head(), numbers.tolist() or [-1]))

        @functools.cache
        def swap() -> Swap:  # most are never queried
            return catalyst.replacing((only(*each), each[1]) for each in self._sources)

        other = self.swapping(lambda plan: swap()(plan))
        other.catalyst = catalyst
        return other

    def swapping(self, swap: Swap) -> "Replay":
        """Returns this replay over other sources, which spares tagging its plan again."""
        other = copy.copy(self)
        other._levels, other._swaps = {}, (swap, *self._swaps)
        for name in ("outputs", "frame"):
            vars(other).pop(name, None)
        return other

    def swapped(self, plan: Java) -> Java:
        """Returns a part of the tagged plan, over the sources of this replay."""
        return functools.reduce(lambda each, swap: swap(each), self._swaps, plan)

    @functools.cached_property
    def _sources(self) -> list[tuple[int, Java]]:
        return list(sources_within(self.plan))

    @functools.cached_property
    def leaves(self) -> list[tuple[int, Java]]:
        return list(leaves_within(self.plan))

    def origins(self, rows: Rows) -> Records:
        """Returns the rows' inputs. Any row of the sources in `tagger.whole` may matter too."""
        return inputs_among(self.reached(rows.by_owner()))

    def reached(self, start: Tags) -> Tags:
        """Returns these tags, and those of all the rows that they descend from."""
        tags = dict(start)
        for level in reversed(self.tagger.levels):
            if len(digests := tags.get(level, np.empty(0, np.int64))):
                more = self.entering(level, digests)[1].by_owner()
                tags |= joined({owner: tags[owner] for owner in more if owner in tags}, more)
                if level.has_rows:
                    self.is_steady &= bool(is_among(digests, self._levels[level].digests).all())
        return tags

    def descent(self, inputs: Records, directly: bool = False) -> Tags:
        """Returns the tags of the rows that descend from those inputs."""
        return self.ahead({step: numbers_of(inputs.at(step)) for step in inputs.steps}, directly)

    def ahead(self, start: dict[int, Numbers], directly: bool = False) -> Tags:
        """Returns the tags of the rows that descend from those with these tags.

        `directly` leaves out the rows that only have them in a window's frame or a subquery.
        """
        known: Tags = dict(start.items())
        for level in (each for each in self.tagger.levels if not (directly and each.is_context)):
            if not any(len(known.get(tag.owner, ())) for tag in level.rows.tags):
                continue
            if self._is_read_whole(level):
                digests, rows = self.entering(level)
                known[level] = digests[rows.holding(known)]
            else:
                known[level] = self.holding(level.rows, known, level.digest)
            if level.window and len(known[level]):
                read = self._read(level, known[level])
                known[level] = read.digests[
                    read.frames.holding(is_among(read.digests, known[level]))
                ]
        return known

    def holding(self, rows: Tagged, known: Tags, digest: Java) -> Numbers:
        """Returns the distinct digests of the rows that have one of these tags."""
        catalyst, tags = self.catalyst, [t for t in rows.tags if len(known.get(t.owner, ()))]
        if not tags:
            return np.empty(0, np.int64)
        tests = (catalyst.among(tag.column, known[tag.owner].tolist()) for tag in tags)
        where = functools.reduce(functools.partial(catalyst.make, "Or"), tests)
        return self._distinct(digest, rows, where)

    def _distinct(self, digest: Java, rows: Tagged, where: Java) -> Numbers:
        return np.unique(
            as_numbers(self._table(self.catalyst.where(rows.plan, where), [digest])[0])
        )

    def _table(self, plan: Java, expressions: Sequence[Java]) -> "pyarrow.Table":
        return self.catalyst.table(self.swapped(plan), expressions)

    def _is_read_whole(self, level: Level) -> bool:
        return self.is_small and not level.is_quadratic

    def _read(self, level: Level, digests: Numbers | None) -> _Entered:
        """Returns at least the rows with these digests, and the rest of their partitions."""
        import pyarrow

        where, values, earlier = None, level.values, self._levels.get(level)
        places = level.window.places if level.window else []
        if earlier and self._is_read_whole(level):
            return earlier
        if digests is not None and not self._is_read_whole(level):
            if earlier and not len(digests := digests[~is_among(digests, earlier.digests)]):
                return earlier
            where = self.catalyst.among(level.digest, digests.tolist() or [0])
            if places:
                partitions = self._distinct(places[0], level.rows, where)
                where = self.catalyst.among(places[0], partitions.tolist() or [0])
            values = [each for each in values if _is_number(each)]
        found = self.query(level.rows, [level.digest, *places, *values], where)
        assert found.values is not None
        width, tags, trials = 1 + len(places), found.tags, found.trials
        ours = np.stack([as_numbers(each) for each in found.values.columns[:width]], 1)
        table = found.values.select(range(width, found.values.num_columns))
        if earlier and where is not None:
            ours = np.concatenate([np.column_stack([earlier.digests, earlier.places]), ours])
            tags = np.concatenate([earlier.rows.tags, tags])
            trials = np.concatenate([earlier.rows.trials, trials])
            table = pyarrow.concat_tables([earlier.rows.values, table])
        rows = Rows(found.owners, tags, trials, table)
        self._levels[level] = _Entered(level, ours[:, 0], rows, ours[:, 1:])
        return self._levels[level]

    @functools.cached_property
    def frame(self) -> DataFrame:
        """The outputs' columns, and then the hidden ones."""
        columns = self.catalyst.extended(self.plan.output(), hidden(self.tagged))
        plan = self.catalyst.plan("Project", columns, self.swapped(self.tagged.plan))
        return self.catalyst.frame(plan)

    def _split(self, rows: Iterable[Any]) -> Iterator[tuple[Any, tuple[int, ...]]]:
        names, width, limit = self.columns, len(self.columns), self.tagger.limit
        taken: dict[int, Iterator[int]] = defaultdict(itertools.count)
        for row in rows:
            values = tuple(row)
            trial = values[-1] if self.tagged.trial is not None else 0
            if limit is None or next(taken[trial]) < limit:
                tags = values[width:]
                tags = tuple(ABSENT if t is None else t for t in tags) if None in tags else tags
                yield _create_row(names, values[:width]), tags


def joined(*parts: Tags) -> Tags:
    """Returns the tags of all the parts, each once."""
    found: dict[Owner, list[Numbers]] = defaultdict(list)
    for part in parts:
        for owner, tags in part.items():
            found[owner].append(tags)
    return {owner: np.unique(np.concatenate(each)) for owner, each in found.items()}


def inputs_among(tags: Tags) -> Records:
    return Records().union(*(records_of(s, own) for s, own in tags.items() if isinstance(s, int)))


def _owners(tags: Iterable[Tag]) -> tuple[Owner, ...]:
    return tuple(tag.owner for tag in tags)


def as_numbers(column: Any) -> Numbers:
    numbers: Numbers = column.cast("int64").fill_null(ABSENT).to_numpy()
    return numbers


def _is_number(expression: Java) -> bool:
    name = expression.dataType().typeName()
    return bool(name.startswith(("byte", "short", "integer", "long", "float", "double", "decimal")))
