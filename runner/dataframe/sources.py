"""A source's rows, each with a number, and the file and line that it came from."""

import dataclasses
import functools
import json
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import unquote

import numpy as np
from pyroaring import BitMap64
from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegerType, LongType, StringType, StructField, StructType

from ...analyzer.display import show
from ...analyzer.errors import Refusal
from ...analyzer.findings import Input
from ...analyzer.search.records import Records, Ref
from ...analyzer.steps import Node, Split
from ..effects.sql import quoted
from ..inputs import check_unchanged
from .lines import DROPPING, FORMATS, Layout
from .numbering import SHIFT, Numbers, is_among, numbers_of, records_of
from .replaying import ROW, TRIAL, ReplaySession
from .terms import UNRECORDED, Origin, State

if TYPE_CHECKING:
    import pyarrow

SMALL = 4 << 20  # bytes of a source that the driver simply holds
KEPT = 1 << 30  # bytes of one that the executors keep, so that it is parsed once
RUNS = 100  # of consecutive rows, that a condition can name
NEAR = 10_000  # rows, as in one batch of a cache
METADATA = "_metadata"
FILE, PLACE = "bigdebug_file", "bigdebug_place"  # a row's `input_file_name` and its `_metadata`
ABSENT = "bigdebug_absent"  # a field that no record has

# `input_file_name` and its kin give what the task was last told, as a reader of files tells it.
_ANNOUNCE_FILE = (
    f"reflect('org.apache.spark.rdd.InputFileBlockHolder', 'set', {FILE}, "
    f"{PLACE}.file_block_start, {PLACE}.file_block_length)"
)


class Block(NamedTuple):
    """Rows with consecutive numbers, from one part of one file."""

    first: int
    count: int  # type: ignore[assignment]
    file: Split | None


class FrameSource:
    def __init__(
        self,
        step: int,
        name: str,
        origin: Origin,
        make: Callable[[], DataFrame],
        spark: ReplaySession,
        state: State,
        parsed: frozenset[str] | None = None,
        asks_for_files: bool = False,
        joins_on_subquery: bool = False,
    ) -> None:
        """`make` gives the frame as the script had it. The run `parsed` these columns, or all."""
        self.step, self.name, self.origin = step, name, origin
        self.layout = Layout(*origin.reader[:2]) if origin.reader else Layout("", {})
        self.schema = StructType.fromJson(json.loads(origin.schema))
        self._make, self._spark, self._parsed = make, spark, parsed
        self._asks_for_files = asks_for_files and METADATA not in self.schema.names
        self._joins_on_subquery = joins_on_subquery
        self._held: pyarrow.Table | None = None  # in the order of their numbers
        self._lines: dict[int, Input] = {}
        self._has_lines = functools.cache(self._agrees)
        self._corrupt = self.layout.corrupt_column(state)
        self._minds_malformed = self.layout.minds_malformed(self.schema.names, state)
        self.is_strict = self.layout.mode == "FAILFAST"
        self._size = sum(file.size for file in origin.files.values())
        for file in origin.files.values():
            if file.size >= 0:
                check_unchanged(file)

    @functools.cached_property
    def numbered(self) -> DataFrame:
        """The number, and then the script's columns."""
        return self._placed.drop(FILE, PLACE) if self._keeps_places else self._placed

    @functools.cached_property
    def _placed(self) -> DataFrame:
        """The same, and then where each row was read, if the script asks."""
        places = [F.input_file_name().alias(FILE), _renamed(METADATA, PLACE, ours=True)]
        rows = self._read.select(self._number, "*", *places * self._keeps_places)
        if self._minds_malformed:
            rows = self._as_the_run_parsed(rows)
        # Spark refuses a subquery in a join's condition if it can see that the rows are numbered.
        is_hidden = self._joins_on_subquery or self._is_computed
        if (is_hidden and self._size <= KEPT) or not self.origin.files:
            return self._spark.keep(rows)
        return self._spark.cache(rows) if self._is_cached else rows

    def load(self) -> None:
        """Has the executors parse the files now, if they are to keep the rows."""
        if self._is_cached:
            self._placed.count()

    @property
    def _is_cached(self) -> bool:
        return SMALL < self._size <= KEPT

    def _as_the_run_parsed(self, rows: DataFrame) -> DataFrame:
        """Treats as malformed the records that the run did, which parsed other columns."""
        names = [
            each for each in rows.columns if each != self._corrupt or each in self.schema.names
        ]
        fields = [StructField(self._row, LongType()), StructField(self._corrupt, StringType())]
        texts = self._spark.local(self._malformed_texts, StructType(fields).json())
        rows = rows.drop(self._corrupt)
        if self.layout.mode in DROPPING:
            rows = rows.join(F.broadcast(texts), self._row, "left_anti")
            rows = rows.withColumn(self._corrupt, F.lit(None).cast("string"))
        else:
            rows = rows.join(F.broadcast(texts), self._row, "left")
        return rows.select(*map(quoted, names))

    def whole(self, without: Numbers) -> DataFrame:
        rows = self._placed
        if len(without):
            if len(without) > RUNS and (within := _in_runs(self._row, without)):
                rows = rows.where(f"NOT ({within})")  # which spares sending them all
            else:
                rows = rows.join(listed(self._spark, self._row, without), self._row, "left_anti")
        return self._as_the_scripts(rows, self._spark)

    def subset(self, spark: ReplaySession, trials: list[Numbers], apart: bool) -> DataFrame:
        """Returns the trials' rows. With `apart`, each row also has its trial's number."""
        return self._as_the_scripts(self.leaf(spark, trials, apart).coalesce(1), spark)

    def leaf(self, spark: ReplaySession, trials: list[Numbers], apart: bool) -> DataFrame:
        """Returns the relation that holds the rows of a `subset`."""
        import pyarrow

        table = self.rows(np.concatenate(trials))
        schema = StructType(list(self._placed.schema.fields))
        if apart:
            which = np.repeat(np.arange(len(trials), dtype=np.int32), [len(t) for t in trials])
            table = table.add_column(1, TRIAL, pyarrow.array(which))
            schema.fields.insert(1, StructField(TRIAL, IntegerType(), False))
        return spark.local(table, schema.json())

    def rows(self, numbers: Numbers) -> "pyarrow.Table":
        import pyarrow

        held = self._held
        if held is None and self.is_small:
            held = self._spark.arrow(self._placed).sort_by("_0")
        lacking = numbers if held is None else numbers[~is_among(numbers, held[0].to_numpy())]
        if held is None or len(lacking):
            more = self._spark.arrow(with_numbers(self._spark, self._placed, np.unique(lacking)))
            parts = [more] if held is None else [held, more]  # an empty one is nullable throughout
            held = pyarrow.concat_tables(parts, promote_options="default").sort_by("_0")
        self._held = held
        return held.take(np.searchsorted(held[0].to_numpy(), numbers))

    @property
    def is_small(self) -> bool:
        return self._size <= SMALL and len(self.all) <= SMALL // 16

    @functools.cached_property
    def all(self) -> Records:
        positions: defaultdict[Node, BitMap64] = defaultdict(BitMap64)
        for block in self._blocks:
            partition, first = divmod(block.first, 1 << SHIFT)
            positions[self.step, partition].add_range(first, first + block.count)
        return Records(positions) - self.malformed

    @functools.cached_property
    def malformed(self) -> Records:
        """The rows that the reader drops or fails on."""
        if self.layout.mode not in DROPPING:
            return Records()
        return records_of(self.step, self._malformed_texts[0].to_numpy())

    def salvaged(self, malformed: Records) -> dict[Ref, tuple[Any, ...]]:
        """Returns what can be read of each of those records, with null for the rest."""
        if not malformed:
            return {}
        wanted = listed(self._spark, self._row, numbers_of(malformed))
        rows = self._read.select(self._number, *map(quoted, self.schema.names))
        found = sorted(rows.join(wanted, self._row, "left_semi").collect(), key=lambda row: row[0])
        return {ref: row[1:] for ref, row in zip(malformed, found, strict=True)}

    def malformed_with(self, words: Sequence[str]) -> Records:
        """Returns the records that the reader drops, and that hold one of the words."""
        if not self.malformed:
            return Records()
        pattern = re.compile("|".join(rf"(?<!\w){re.escape(e)}(?!\w)" for e in words), re.I)
        pairs = zip(*(each.to_pylist() for each in self._malformed_texts.columns), strict=True)
        numbers = [number for number, text in pairs if pattern.search(text)]
        return records_of(self.step, np.array(numbers, np.int64))

    @functools.cached_property
    def _malformed_texts(self) -> "pyarrow.Table":
        """The number and the text of each record that is malformed in the columns of the run."""
        parsed = self.schema.names if self._parsed is None else self._parsed
        names = [each for each in self.schema.names if each in parsed and each != self._corrupt]
        if not names and self.layout.format == "csv":  # Spark then parses nothing
            nothing = self._read.select(self._number, F.lit("")).limit(0)
            return self._spark.arrow(nothing)
        read = self._read if names else self._reading(StructField(ABSENT, StringType()))
        texts = (F.col(quoted(name)).cast("string") for name in names or [ABSENT])
        rows = read.select(self._number, quoted(self._corrupt), F.length(F.concat(*texts)))
        return self._spark.arrow(rows.where(F.col(quoted(self._corrupt)).isNotNull())).select(
            [0, 1]
        )

    def describe(self, records: Records, parsed: bool = True) -> dict[Ref, Input]:
        numbers = numbers_of(records).tolist()
        self._locate([number for number in numbers if number not in self._lines])
        found = {
            ref: dataclasses.replace(self._lines[number])
            for ref, number in zip(records, numbers, strict=True)
        }
        if parsed and self.layout.format in ("csv", "json"):
            readable = records - self.malformed
            for ref, row in zip(readable, self.values(numbers_of(readable)), strict=True):
                if self._loses(found[ref].text, row):
                    found[ref].parsed = ", ".join(f"{k}={show(v)}" for k, v in row.items())
        return found

    def at_line(self, file: Split, line: int) -> Records:
        """Returns the rows that were made of that line of a file, or its row of that number."""
        numbers: list[int] = []
        for block in (each for each in self._blocks if each.file and each.file.url == file.url):
            assert block.file
            if self._has_lines(block):
                positions = self.layout.positions(block.file, line)
            elif self.layout.format in FORMATS:
                raise Refusal(f"The rows of {file.name} could not be matched with its lines.")
            else:
                positions = [line - self._rank(block, block.first)]
            numbers += [block.first + each for each in positions if 0 <= each < block.count]
        return records_of(self.step, np.array(numbers, np.int64)) - self.malformed

    def values(self, numbers: Numbers) -> list[dict[str, Any]]:
        own = self.rows(numbers).columns[1 : 1 + len(self.schema)]
        columns = (column.to_pylist() for column in own)
        return [
            dict(zip(self.schema.names, row, strict=True)) for row in zip(*columns, strict=True)
        ]

    def _locate(self, numbers: list[int]) -> None:
        firsts, by_block = [block.first for block in self._blocks], defaultdict(list)
        for number in numbers:
            by_block[int(np.searchsorted(firsts, number, "right")) - 1].append(number)
        unplaced = {}
        for index, wanted in by_block.items():
            block = self._blocks[index]
            file, found = block.file, {}
            if file and self._has_lines(block):
                found = self.layout.find(file, [number - block.first for number in wanted])
            for number in wanted:
                if file and (raw := found.get(number - block.first)):
                    self._lines[number] = Input(file.name, raw.line, raw.text)
                else:
                    name = file.name + ", row" * (self.layout.format in FORMATS) if file else ""
                    unplaced[number] = name or self.name, self._rank(block, number)
        rows = self.values(np.array(list(unplaced), np.int64)) if unplaced else []
        for (number, place), row in zip(unplaced.items(), rows, strict=True):
            self._lines[number] = Input(*place, json.dumps(row, default=str, ensure_ascii=False))

    def _agrees(self, block: Block) -> bool:
        """Whether we find as many records in it as Spark did. If not, any line may be wrong."""
        file, layout = block.file, self.layout
        return bool(
            file and file.size >= 0 and layout.has_lines and layout.size(file) == block.count
        )

    def _rank(self, block: Block, number: int) -> int:
        """Returns the row's rank among those of its file, or else of the source, from 1."""

        def order(each: Block) -> tuple[int, int]:
            return each.file.start if each.file else 0, each.first

        url = block.file and block.file.url
        alike = (each for each in self._blocks if (each.file and each.file.url) == url)
        return sum(b.count for b in alike if order(b) < order(block)) + number - block.first + 1

    def _loses(self, text: str, row: dict[str, Any]) -> bool:
        """Whether the reader nulled or shifted a field."""
        if self.layout.format == "json":
            try:
                given = json.loads(text)
            except (ValueError, RecursionError):
                return True
            names = given.keys() & row.keys() if isinstance(given, dict) else ()
            return any(row[name] is None and given[name] is not None for name in names)
        fields = self.layout.fields(text)
        if fields is None:
            return None in row.values()
        empty = ("", self.layout.options.get("nullvalue"))
        pairs = zip(fields, row.values(), strict=False)
        is_nulled = any(value is None and field not in empty for field, value in pairs)
        return is_nulled or len(fields) != self.width

    @functools.cached_property
    def width(self) -> int:
        """How many columns are the file's own, and not a partition folder's or a corrupt record."""
        paths = "".join(file.url for file in list(self.origin.files.values())[:1])
        return sum(f"/{each}=" not in paths and each != self._corrupt for each in self.schema.names)

    @functools.cached_property
    def _has_metadata(self) -> bool:
        if not self.origin.files or not (self.origin.reader or self.name == "load"):
            return False
        try:
            self._read.select(f"{METADATA}.file_block_start")
        except AnalysisException:  # a format that is not read from files by Spark itself
            return False
        return True

    @property
    def _is_computed(self) -> bool:
        """Whether unseen calls made it, whose functions nothing guards, and so are to run once."""
        return self.name == UNRECORDED

    @property
    def _keeps_places(self) -> bool:
        return self._asks_for_files and self._has_metadata

    @functools.cached_property
    def _blocks(self) -> list[Block]:
        if self._has_metadata:
            parts = ("path", "block_start", "block_length")
            rows = self._read.select(self._number, *(f"{METADATA}.file_{each}" for each in parts))
        else:
            rows = self.numbered.select(self._row, F.lit(None).cast("string"), F.lit(0), F.lit(0))
        rows = rows.toDF("row", "path", "start", "length")
        groups = rows.groupBy(F.shiftright("row", SHIFT), "path", "start", "length")
        files = {_comparable(uri): file for uri, file in self.origin.files.items()}
        blocks = []
        for _, path, start, length, first, count in groups.agg(
            F.min("row"), F.count("*")
        ).collect():
            file = files.get(_comparable(path or ""))
            part = file and dataclasses.replace(file, start=start, end=start + length)
            blocks.append(Block(first, count, part))
        return sorted(blocks, key=lambda block: block.first)

    @functools.cached_property
    def _read(self) -> DataFrame:
        rows = self._reading() if self.origin.reader else self._make()
        known = {_comparable(uri) for uri in self.origin.files}
        for uri in sorted(each for each in rows.inputFiles() if _comparable(each) not in known):
            raise Refusal(f"{unquote(uri)} has joined the input since the run. Run the job again.")
        return rows

    def _reading(self, *more: StructField) -> DataFrame:
        """Reads every record with the run's schema, which spares inferring it again."""
        options, schema = {}, StructType([*self.schema.fields, *more])
        if self._minds_malformed:
            options = {"mode": "PERMISSIVE", "columnnameofcorruptrecord": self._corrupt}
            if self._corrupt not in schema.names:
                schema.add(self._corrupt, StringType())
        return self.reread(options, schema)

    def reread(self, options: Mapping[str, str], schema: StructType | None = None) -> DataFrame:
        """Reads the files as the script did, but for those options and perhaps the schema."""
        assert self.origin.reader
        options = {**self.layout.options, **{name.lower(): e for name, e in options.items()}}
        reader = self._spark.session.read.schema(schema or self.schema).options(**options)
        paths = self.origin.reader.paths
        if not self.origin.reader.has_patterns:
            paths = [re.sub(r"[*?\[\]{}\\]", r"\\\g<0>", each) for each in paths]
        return reader.load(paths, self.layout.format)

    @property
    def _row(self) -> str:
        return f"{ROW}{self.step}"

    @property
    def _number(self) -> Any:
        return F.monotonically_increasing_id().alias(self._row)

    def _as_the_scripts(self, rows: DataFrame, spark: ReplaySession) -> DataFrame:
        rows = rows.alias(self.origin.alias) if self.origin.alias else rows
        if not self._keeps_places:
            return rows.drop(self._row, TRIAL)
        own = rows.columns[:-2]
        metadata = _renamed(PLACE, METADATA, __metadata_col=METADATA)
        rows = rows.where(F.expr(_ANNOUNCE_FILE).isNotNull()).select(*map(quoted, own), metadata)
        return spark.hiding(rows, range(len(own) - len(self.schema), len(own)), len(own))


def listed(spark: ReplaySession, name: str, numbers: Numbers) -> DataFrame:
    """Returns a broadcast frame of these numbers, to join rows with."""
    import pyarrow

    table = pyarrow.table([pyarrow.array(numbers, pyarrow.int64())], [name])
    schema = StructType([StructField(name, LongType())])
    return F.broadcast(spark.local(table, schema.json()))


def with_numbers(spark: ReplaySession, rows: DataFrame, numbers: Numbers) -> DataFrame:
    """Returns the rows whose first column has one of these rising numbers."""
    name = rows.columns[0]
    if within := _in_runs(name, numbers, NEAR):  # Spark then skips most batches of a cache
        rows = rows.where(within)
    return rows.join(listed(spark, name, numbers), name, "left_semi")


def _in_runs(name: str, numbers: Numbers, step: int = 1) -> str | None:
    """Returns SQL for the runs of numbers that rise by no more than `step`, if they are few."""
    breaks = np.flatnonzero(np.diff(numbers) > step)
    if not len(numbers) or len(breaks) >= RUNS:
        return None
    runs = zip(numbers[[0, *breaks + 1]], numbers[[*breaks, -1]], strict=True)
    return " OR ".join(f"{name} >= {first}L AND {name} <= {last}L" for first, last in runs)


def _renamed(old: str, new: str, **metadata: object) -> Column:
    return F.col(old).alias(new, metadata=metadata)


def _comparable(uri: str) -> str:
    return unquote(uri).replace(":///", ":/")
