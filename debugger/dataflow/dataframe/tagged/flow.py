"""The dataflow of a DataFrame job on classic Spark, which is traced by a replay with tags."""

import contextlib
import copy
import functools
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from .....analyzer.closures import Closure
from .....analyzer.oracles.checks import Check
from .....analyzer.oracles.wanted import Wanted
from .....analyzer.search.budget import Budget
from .....analyzer.search.records import Records, Ref
from .....analyzer.steps import Node
from .....runner.branch import Branch
from .....runner.dataframe.catalyst.keys import key_columns, tags_from_keys
from .....runner.dataframe.catalyst.outputs import HeldOutputs, Outputs, computed
from .....runner.dataframe.catalyst.replay import Replay, Rows, inputs_among
from .....runner.dataframe.catalyst.sufficiency import Traced, sufficient
from .....runner.dataframe.catalyst.tagging import Level, Tagger
from .....runner.dataframe.errors import SparkError
from .....runner.dataframe.numbering import numbers_of, records_of
from .....runner.dataframe.tracer import FrameTracer
from .....runner.stages.live.functions import replaced
from ...interactive import Intervention
from ...protocol import (
    Cost,
    Lineage,
    Result,
)
from ..delivered import delivered_rows
from ..flow import CONTROLS, FrameDataflow
from ..session import tracer_of
from .trial import TaggedTrials

if TYPE_CHECKING:
    from .....rewriter.program import Program
    from ...drops import DropSearch

OUTPUTS = -1  # the step under which `scan` names them
TOGETHER = 500_000  # inputs, of outputs that are traced in one go
CELLS = 5_000_000  # of a source, that are fetched for those
EXTREMES = 3  # rows at each end of a merged value, which a search tries first


@dataclass(frozen=True)
class Found:
    """Rows of the whole job that a query gave, each with the tags that say where it came from."""

    replay: Replay
    rows: Rows
    company: Records | None = None  # inputs that go with any of them; None: all that may matter


class TaggedDataflow(FrameDataflow):
    """`records` names a step's rows by their rank, which takes a Spark job to find.

    Rows that `scan` and `parts` have at hand are named without one, under negative steps.
    """

    @functools.cached_property
    def trials(self) -> TaggedTrials:
        return TaggedTrials(self.run, self.term, self._expects_crash)

    @functools.cached_property
    def _found(self) -> list[Found]:
        return []

    @functools.cached_property
    def _affected(self) -> dict[Records, Records]:
        return {}

    @property
    def replay(self) -> Replay:
        return self.run.whole.replay(self.term)

    def count(self, step: int) -> int:
        with self._tracing() as tracer:
            return tracer.count(step)

    def records(self, step: int) -> Records:
        with self._tracing() as tracer:
            return tracer.all_at(step)

    def values(self, records: Records) -> dict[Ref, Any]:
        with self._tracing() as tracer:
            return tracer.values(records)

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[Node, Result]:
        return {(OUTPUTS, at): each for at, each in self._outputs.scan(function).items()}

    def output_rows(self, outputs: Records) -> list[Any]:
        return self._outputs.values(numbers_of(outputs))

    @property
    def outputs(self) -> Records:
        return Records({(OUTPUTS, at): range(size) for at, size in self._outputs.sizes.items()})

    @functools.cached_property
    def _outputs(self) -> Outputs:
        try:
            return self._delivered() or computed(self.replay)
        except SparkError as error:
            raise self._uncomputable(error) from None

    def _delivered(self) -> Outputs | None:
        """What the run gave spares computing a large job again, if its keys give it tags."""
        replay, conditions = self.replay, self._recording.actions
        if replay.is_small or (keys := key_columns(replay)) is None:
            return None
        for action in self._stored.record.actions:
            if action.step == self.step and conditions.get(action.stage) == self._conditions:
                with self._stored.calling():
                    values = delivered_rows(self._stored, action, replay.catalyst.session)
                if values and (tags := tags_from_keys(replay, keys, values)):
                    return HeldOutputs(values, tags)
        return None

    def focus(
        self, checks: Sequence[Check], failing: Records, names: Sequence[str], column: str | None
    ) -> None:
        """Large sources are parsed here, if no replay has, and not out of the search's budget."""
        super().focus(checks, failing, names, column)
        with self._replaying():
            for source in self.sources.values() if failing else ():
                source.load()

    def where(self, records: Records, holds: Callable[[Any], bool]) -> Records:
        with self._tracing() as tracer:
            return tracer.matching(records, holds)

    def name(self, found: Found) -> Records:
        self._found.append(found)
        return Records({(OUTPUTS - len(self._found), 0): range(len(found.rows))})

    def everything(self) -> Records:
        replay = copy.copy(self.replay)
        replay.tagger = Tagger(replay.catalyst, whole=set(self.sources), exact=False)
        return self.name(Found(replay, Rows((), np.empty((1, 0), np.int64), np.zeros(1, np.int64))))

    def follow(self, records: Records, steps: Set[int], forward: bool) -> tuple[Records, bool]:
        found = [(records.at(*steps), True)]
        with self._tracing() as tracer:
            for step in steps if forward else records.steps:
                earlier = self._steps_upto(step) - {step}
                if forward and (start := records.at(*earlier)):
                    found.append(tracer.forward(start, step))
                elif not forward and (ends := earlier.intersection(steps)):
                    found.append(tracer.backward(records.at(step), ends))
        return Records().union(*(each for each, _ in found)), all(exact for _, exact in found)

    def trace(self, records: Records) -> Lineage:
        """Only the trace of a failing output is worth the Spark jobs that check it."""
        inputs, exact = records.at(*self.sources), True
        for found in self._chosen(records):
            replay = found.replay
            if records - self._failing:
                tags = replay.reached(found.rows.by_owner())
                traced = Traced(tags, not replay.has_ties(tags))
            else:
                traced = sufficient(replay, found.rows)
            own = self.inputs() if traced.tags is None else inputs_among(traced.tags)
            inputs |= own | self._company(found)
            exact &= traced.is_exact and replay.tagger.exact
        if records and not inputs and not self._is_of_nothing(records):
            inputs, exact = self.inputs(), False  # its keys differ from one query to the next
        return Lineage(inputs, exact)

    def affected(self, inputs: Records) -> Records:
        outputs = self.outputs
        if not outputs or self.replay.tagger.whole & set(inputs.steps):
            return outputs
        if inputs not in self._affected:
            reached = self._outputs.holding(self.replay.descent(inputs))
            self._affected[inputs] = records_of(OUTPUTS, reached)
        return self._affected[inputs]

    def directly_affected(self, inputs: Records) -> Records:
        """Each window on the way would take three more passes over a large input."""
        if self.replay.is_small or self.replay.tagger.whole & set(inputs.steps):
            return self.affected(inputs)
        return records_of(OUTPUTS, self._outputs.holding(self.replay.descent(inputs, True)))

    def foresee_traces(self, outputs: Records) -> None:
        """Each pass over a large input then serves them all, unless that would fetch too much."""
        are_held = all(source.is_small for source in self.sources.values())
        if are_held or len(self.inputs()) * len(outputs) > TOGETHER * len(self.outputs):
            return
        for found in self._chosen(outputs):
            tags = self.replay.reached(found.rows.by_owner())
            for step, source in self.sources.items():
                if step in tags and len(tags[step]) * len(source.schema) <= CELLS:
                    source.rows(tags[step])

    def parts(self, records: Records, lineage: Lineage) -> Records:
        """The most extreme come first, so that the first trial is likely to have the culprit."""
        for found in self._chosen(records):
            if found.replay.tagger.whole and found.company is None:
                largest = max(map(lineage.inputs.at, lineage.inputs.steps), key=len)
                tags = numbers_of(largest)[:, None]
                rows = Rows((*largest.steps,), tags, np.zeros(len(tags), np.int64))
                return self.name(Found(found.replay, rows, lineage.inputs - largest))
            if (behind := _behind(found.replay, found.rows)) is not None:
                return self.name(replace(found, rows=_extremes_first(behind)))
        return lineage.inputs

    @property
    def cost(self) -> Cost:
        """Fewer trials are affordable where a coarse step keeps them from sharing a Spark job."""
        return Cost(CONTROLS // 2 if self.replay.tagger.whole else CONTROLS, is_local=False)

    def rerun(self, change: Intervention) -> Branch:
        with self._tracing() as tracer:
            functions = {
                step: {
                    udf: Closure.freeze(*replaced([self.run.udf(udf).function()], fix))
                    for udf in self._udfs(step)
                }
                for step, fix in change.functions.items()
            }
            made = tracer.rerun(self.step, change.records, change.keep, functions, change.given)
        return Branch(made, [])

    def call(self, record: Records, step: int, run: Callable[..., Any]) -> Any:
        udf = self._udfs(step)[0]
        with self._tracing() as tracer:
            function, arguments = self.run.udf(udf).function(), tracer.arguments(record, step, udf)
        return run(function, *arguments)

    def drop_search(self, wanted: Wanted, program: "Program", budget: Budget) -> "DropSearch":
        from .drops import TaggedDropSearch

        return TaggedDropSearch(
            self, self.run, lambda e: next(self._chosen(e)).rows, wanted, program, budget
        )

    @contextlib.contextmanager
    def _tracing(self) -> Iterator[FrameTracer]:
        with self._replaying():
            yield tracer_of(self.run)

    def _chosen(self, records: Records) -> Iterator[Found]:
        for step in records.steps:
            if step == OUTPUTS:
                yield Found(self.replay, self._outputs.tags(numbers_of(records.at(step))))
            elif step < OUTPUTS:
                found = self._found[OUTPUTS - 1 - step]
                yield replace(found, rows=found.rows[numbers_of(records.at(step))])

    def _company(self, found: Found) -> Records:
        if found.company is not None:
            return found.company
        return Records().union(*(self.sources[step].all for step in found.replay.tagger.whole))

    def _is_of_nothing(self, records: Records) -> bool:
        """An aggregate without keys gives a row even for no rows."""
        levels = (owner for found in self._chosen(records) for owner in found.rows.owners)
        return not any(isinstance(each, Level) and each.has_rows for each in levels)


def _behind(replay: Replay, rows: Rows) -> Rows | None:
    """Returns the rows that entered the largest merge behind these, with their other tags."""
    best: Rows | None = None
    for column, level in enumerate(rows.owners):
        if isinstance(level, Level):
            digests, first = np.unique(rows.tags[:, column], return_index=True)
            keys, entered = replay.entering(level, digests)
            others = np.delete(rows.tags[first[np.searchsorted(digests, keys)]], column, axis=1)
            owners = (*entered.owners, *rows.owners[:column], *rows.owners[column + 1 :])
            found = replace(entered, owners=owners, tags=np.hstack([entered.tags, others]))
            best = found if len(found) > len(best or ()) else best
    return best


def _extremes_first(rows: Rows) -> Rows:
    """Returns the extreme rows, and then all in the order of the input, as a window needs."""
    import pyarrow

    chosen = []
    for column in rows.values.columns if rows.values is not None else ():
        kind = column.type
        if pyarrow.types.is_primitive(kind) or pyarrow.types.is_decimal(kind):
            if pyarrow.types.is_temporal(kind):
                continue
            numbers = column.cast("double", safe=False).to_numpy()
            order, known = np.argsort(numbers), np.count_nonzero(~np.isnan(numbers))
            chosen += [
                order[:EXTREMES],
                order[max(known - EXTREMES, 0) : known + EXTREMES],
                order[-1:],
            ]
    in_order = np.argsort(rows.tags[:, 0]) if rows.owners else np.arange(len(rows))
    return replace(rows, values=None)[np.concatenate([*chosen, in_order])]
