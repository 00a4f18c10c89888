"""A stored DataFrame run, opened on Spark to be replayed."""

import functools
import re
from collections.abc import Callable, Hashable, Sequence
from typing import Any, cast

from pyspark.sql import DataFrame, SparkSession

from ...analyzer.findings import Input
from ...analyzer.logical.nodes import LogicalPlan
from ...analyzer.search.records import Records, Ref
from ..stored import StoredRun
from .catalyst.calls import UdfFinder
from .catalyst.replay import ForTrials, Replay
from .catalyst.session import Catalyst
from .catalyst.tagging import Memo
from .classes import is_connect
from .lifting import Lifter
from .numbering import numbers_of
from .rdd_source import RddSource
from .rebuild import Changes, Rebuilder, arguments_of
from .recorder import TAKING_SQL, texts_in
from .replaying import ReplaySession
from .sources import FrameSource
from .terms import Conditions, Recording, Term
from .udfs import Udf

SMALL = 100_000  # input rows of a job whose levels are read whole

# A trial has few rows, so it is one task with nothing to compile. Spark would also evaluate its
# projections early, on rows that the job itself filters out first.
_FOR_TRIALS = {
    "spark.sql.shuffle.partitions": "1",
    "spark.sql.leafNodeDefaultParallelism": "1",
    "spark.sql.adaptive.enabled": "false",
    "spark.sql.autoBroadcastJoinThreshold": "-1",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.codegen.factoryMode": "NO_CODEGEN",
    "spark.sql.constraintPropagation.enabled": "false",
    "spark.sql.optimizer.excludedRules": (
        "org.apache.spark.sql.catalyst.optimizer.ConvertToLocalRelation"
    ),
}
# An expression that may raise is evaluated only where it stands.
_FOR_ALL = {
    "spark.sql.subexpressionElimination.enabled": "false",
    "spark.sql.execution.arrow.maxRecordsPerBatch": "10000",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",  # which takes as long as parsing
}

_EAGER = ("crosstab", "transpose")
_BY_PARTITION = re.compile(
    r"\b(sample|sampleBy|randomSplit|tablesample|monotonically_increasing_id|spark_partition_id)\b",
    re.IGNORECASE,
)
_SUBQUERY = re.compile(r"\bON\b.*\(\s*(SELECT|WITH)\b", re.IGNORECASE | re.DOTALL)

Make = Callable[[Rebuilder], DataFrame]


class FrameRun:
    """The frames of a run under the conditions that one of them was computed with."""

    def __init__(
        self,
        run: StoredRun,
        recording: Recording,
        base: SparkSession,
        conditions: Conditions,
    ) -> None:
        self.stored, self.record, self.recording = run, run.record, recording
        self.conditions = conditions
        kind = _kind_of(base)
        self.large = kind.in_state(base, conditions.state, _FOR_ALL)
        self.small = kind.in_state(base, conditions.state, _FOR_ALL | _FOR_TRIALS)
        self.source, self.udf = functools.cache(self._source), functools.cache(self._udf)
        self.blank = functools.cache(self._blank)
        self.alone = functools.lru_cache(maxsize=256)(lambda inputs: Build(self, [inputs]))
        self._pivots: dict[int, list[Any]] = {}
        self.whole = Build(self, is_whole=True)
        self._lifter = Lifter(run.plan, recording, lambda term: self.whole.rebuilder[term].schema)

    def close(self) -> None:
        self.large.close()
        self.small.close()

    def _source(self, term: int) -> FrameSource:
        conditions = self.recording.earlier.get(term, self.conditions)
        recording, large, state = self.recording, self.large, conditions.state
        origin, step, name = (
            recording.origins[term],
            recording.steps[term],
            recording.terms[term].method,
        )
        if origin.export is not None:
            return RddSource(step, name, origin, self.stored, large, state)
        rebuilder = Rebuilder(recording, self.record.id, large, clock=self.conditions.clock)
        make = functools.partial(rebuilder.__getitem__, term)
        parsed, asks = dict(conditions.parsed).get(term), bool(recording.asking_for_files)
        return FrameSource(
            step, name, origin, make, large, state, parsed, asks, self._may_join_on_subquery
        )

    def _blank(self, apart: bool) -> "Build":
        """The frames over no rows. Trials put their own in, so that they share one analysis."""
        return Build(self, [Records()] * (1 + apart))

    def quickest(self, term: int) -> "Build":
        """Returns the whole job up to that frame. A small one runs as a trial does."""
        sources, terms = self.sources(term).values(), self.recording.upto(term)
        if any(map(_depends_on_partitions, terms)) or not all(each.is_small for each in sources):
            return self.whole
        return Build(self, [Records().union(*(each.all for each in sources))], is_whole=True)

    @functools.cached_property
    def has_eager_steps(self) -> bool:
        """Whether some frame is computed as it is defined, and so cannot get its rows later."""
        return any(each.method in _EAGER for each in self.recording.terms)

    @functools.cached_property
    def _may_join_on_subquery(self) -> bool:
        queries = (each for each in self.recording.terms if each.method == "sql")
        return any(_SUBQUERY.search(text) for each in queries for text in _sql_of(each))

    def sources(self, term: int) -> dict[int, FrameSource]:
        """Returns the sources that the frame is made from, by step."""
        terms = (each.id for each in self.recording.upto(term) if each.id in self.recording.origins)
        return {source.step: source for source in map(self.source, terms)}

    def plan(self, term: int) -> LogicalPlan:
        """Returns the typed plan of that frame."""
        return self._lifter.plan(self.recording.steps[term])

    def describe(self, inputs: Records) -> dict[Ref, Input]:
        sources = (self.source(self.recording.term_of(step)) for step in inputs.steps)
        return {r: i for each in sources for r, i in each.describe(inputs.at(each.step)).items()}

    def _udf(self, term: int) -> Udf:
        made = self.recording.terms[term]
        assert made.arguments
        return Udf(made.arguments, arguments_of(made)[0][3])

    def pivots(self, term: Term) -> list[Any]:
        """Returns the whole input's values to pivot on, so that a trial has the same columns."""
        if term.id not in self._pivots:
            (_, *rest), keywords = arguments_of(term)
            frame = self.whole.rebuilder[self.recording.parents(term)[0]]
            column = (rest or [keywords["pivot_col"]])[0]
            self._pivots[term.id] = [
                r[0] for r in frame.select(column).distinct().sort(column).collect()
            ]
        return self._pivots[term.id]


class Build:
    """The job's frames over the whole input, or over the inputs of some trials."""

    def __init__(
        self,
        run: FrameRun,
        trials: Sequence[Records] | None = None,
        changes: Changes | None = None,
        without: Records | None = None,
        is_whole: bool = False,
    ) -> None:
        """With `is_whole`, it has all the input, as its one trial or none, and marks its steps."""
        self._is_subset = trials is not None and not is_whole
        self.run, self._trials, self._without = run, trials, without or Records()
        self.spark = run.large if trials is None else run.small
        self.rebuilder = Rebuilder(
            run.recording,
            run.record.id,
            self.spark,
            self._source,
            run.pivots,
            changes or Changes(),
            clock=run.conditions.clock,
            marks_steps=is_whole,
        )
        if trials is not None:  # most columns belong to no frame
            self.rebuilder.inherit(run.whole.rebuilder, run.recording.origins)
        self._replays: dict[Hashable, Replay] = {}
        self._memo: Memo = {}

    @property
    def inputs(self) -> Records | None:
        """Those of its trials, or None if it reads the sources themselves."""
        return None if self._trials is None else Records().union(*self._trials)

    @property
    def catalyst(self) -> Catalyst:
        """Its session, for what only classic Spark can do."""
        assert isinstance(self.spark, Catalyst)
        return self.spark

    def edited(self, changes: Changes) -> "Build":
        """Returns it with those changes. The frames that they leave alone are not made again."""
        other = Build(self.run, self._trials, changes, self._without)
        other.rebuilder.inherit(self.rebuilder)
        other._memo = self._memo
        return other

    def replay(self, term: int, make: Make | None = None, opened: tuple[int, ...] = ()) -> Replay:
        """Returns the replay of that frame, or of one that `make` derives from it."""
        key = term, make, opened
        if key not in self._replays:
            self.catalyst.activate()
            with self.catalyst.under(self.run.recording.terms[term].state if make else None):
                frame = make(self.rebuilder) if make else self.rebuilder[term]
            sources, subset = self.run.sources(term), self._is_subset
            is_small = subset or sum(len(each.all) for each in sources.values()) <= SMALL
            small = cast(Catalyst, self.run.small)
            for_trials = ForTrials(small, lambda at, own: sources[at].leaf(small, [own], False))
            self._replays[key] = Replay(
                self.catalyst,
                frame,
                sources,
                subset,
                is_small,
                opened,
                None,
                for_trials,
                self._memo,
            )
        return self._replays[key]

    @property
    def udfs(self) -> UdfFinder:
        """A finder of the udfs that have been made so far."""
        run, terms = self.run, self.run.recording.terms
        made = {t: udf for t, udf in self.rebuilder.made.items() if terms[t].kind == "udf"}
        return UdfFinder(self.catalyst, made, run.udf, list(run.record.sources))

    def _source(self, term: int) -> DataFrame:
        source = self.run.source(term)
        if self._trials is None:
            return source.whole(numbers_of(self._without.at(source.step)))
        trials = [numbers_of(each.at(source.step)) for each in self._trials]
        return source.subset(self.spark, trials, apart=len(trials) > 1)


def _kind_of(base: SparkSession) -> type[ReplaySession]:
    if is_connect(base):
        from .connect.session import ConnectSession

        return ConnectSession
    return Catalyst


def _depends_on_partitions(term: Term) -> bool:
    return bool(term.seeds) or any(map(_BY_PARTITION.search, [term.method, *_sql_of(term)]))


def _sql_of(term: Term) -> list[str]:
    return texts_in(arguments_of(term)) if term.method in TAKING_SQL else []
