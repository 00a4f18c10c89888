"""What a DataFrame job made of some of its input."""

import contextlib
import functools
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ....analyzer.display import cut, show
from ....analyzer.findings import StepValue
from ....analyzer.search.records import Records, Ref
from ....runner.dataframe.catalyst.replay import Replay, Rows
from ....runner.dataframe.catalyst.tagging import join_keys
from ....runner.dataframe.complaints import SparkError, complaint_of
from ....runner.dataframe.run import Build
from ....runner.dataframe.terms import Complaint, Term
from ....runner.dataframe.udfs import Raised
from ....runner.stages.stage import CrashedRecord, TaskCrash
from ...summary import relative
from ..rdd.trial import NEARLY_UNIQUE, SIBLINGS
from . import batch
from .batch import Batch, Calls

if TYPE_CHECKING:
    from ....rewriter.probes.spectrum import Spectrum
    from ....rewriter.program import Program
    from .flow import FrameDataflow

FOLLOWED = 60  # calls on a row's path, beside the last: each takes a Spark job
_KEEPING = {"filter", "where", "orderBy", "sort", "limit", "dropna", "distinct", "dropDuplicates"}
_KEEPING |= {"cache", "persist", "repartition", "coalesce", "alias", "hint", "drop", "broadcast"}


class Joined(NamedTuple):
    """The keys of the rows on each side of a join."""

    gate: int
    how: str
    sides: list[Rows]


class Doubled(NamedTuple):
    """Rows that share a key where a join's keys are mostly unique, and one that they multiply."""

    gate: int
    key: tuple[Any, ...]
    repeated: Records
    multiplied: Records


class FrameTrial:
    """Its own records are named by negative steps, one for each set of rows that it gives."""

    def __init__(
        self, dataflow: "FrameDataflow", trials: Batch, number: int, raised: Raised | None = None
    ) -> None:
        """`raised` is how an edited udf failed before Spark was asked."""
        self.dataflow, self.batch, self.number, self._raised = dataflow, trials, number, raised
        self.inputs = trials.sets[number]
        self._named: list[tuple[Replay, Rows]] = []

    @property
    def outputs(self) -> dict[Ref, Any]:
        """Those of the other inputs, if some are known to crash it."""
        if not self._has_raised:
            return self._result[0]
        rest = self.inputs - self.dataflow.crashing
        is_known = rest and rest != self.inputs and not (self.batch.changes or self._raised)
        return self.dataflow.trial(rest).outputs if is_known else {}

    @property
    def complaint(self) -> Complaint | None:
        """What Spark said, if it was asked and raised."""
        error = vars(self).get("_result", (None, None))[1]
        return error and complaint_of(error)

    @functools.cached_property
    def crashes(self) -> list[TaskCrash]:
        """A udf is called here, since that is quicker than Spark and gives the exact operation."""
        if self._raised:
            return [as_crash(self._raised, self.dataflow.step, 1)]
        if not self.dataflow.expects_crash and not self._result[1]:
            return []
        if self._udf_crashes or not (error := self._result[1]):
            return self._udf_crashes
        complaint = complaint_of(error)
        name, message = (complaint.error, complaint.message) if complaint else ("Error", str(error))
        frames = complaint.user_frames(self.dataflow.run.record.sources) if complaint else []
        return [as_crash(Raised(name, frames, message), self.dataflow.step, 1)]

    def contributions(self) -> list[dict[Ref, Any]]:
        return self._contributions

    def duplicates(self) -> tuple[Records, Records]:
        found = next(self.doubled(), None)
        return (found.repeated, found.multiplied) if found else (Records(), Records())

    def doubled(self) -> Iterator[Doubled]:
        for gate, _, sides in self._joins:
            for side, facing in sides, sides[::-1]:
                counts, others = Counter(side.values()), {key: ref for ref, key in facing.items()}
                met = [key for key, count in counts.items() if count > 1 and key in others]
                if met and (len(side) - 1) / len(counts) <= NEARLY_UNIQUE:
                    repeated = (ref for ref, key in side.items() if key == met[0])
                    yield Doubled(gate, met[0], Records.of(*repeated), Records.of(others[met[0]]))

    def orphans(self) -> frozenset[Hashable]:
        found: set[Hashable] = set()
        joins = self._joins if self.dataflow.has_outer_join else []
        for index, (_, how, sides) in enumerate(joins):
            left, right = (set(side.values()) for side in sides)
            lonely = left - right if how in ("LeftOuter", "LeftAnti", "FullOuter") else set()
            lonely |= right - left if how in ("RightOuter", "FullOuter") else set()
            found |= {(index, key) for key in lonely}
        return frozenset(found)

    def origins(self, records: Records) -> Records:
        found = Records()
        for (step, _), positions in records.positions.items():
            replay, rows = self._named[~step]
            found |= replay.origins(rows[list(positions)]) | self.inputs.at(*replay.tagger.whole)
        return found

    def path(self, source: Ref) -> list[StepValue]:
        recording, values = self.dataflow.run.recording, list[StepValue]()
        reached = {recording.term_of(source[0])}
        for term in recording.frames_upto(self.dataflow.term):
            if reached & set(recording.parents(term)):
                is_followed = len(values) < FOLLOWED or term.id == self.dataflow.term
                values += [self._outcome(term, source)] if is_followed else []
                is_lost = is_followed and values[-1].outcome in ("dropped", "raised")
                reached |= set() if is_lost else {term.id}
        return values

    def observed(self, program: "Program", spectrum: "Spectrum") -> "Spectrum":
        """Adds the Column expressions that ran to what probes saw inside udfs."""
        return self.dataflow.columns(program).observe(self.dataflow.examined(self.inputs), spectrum)

    def udf_calls(self) -> Iterator[tuple[Calls, int]]:
        """Each with the number that this trial has in it. They end at the first that cannot run."""
        if not self.dataflow.has_udfs:
            return
        with contextlib.suppress(*SparkError, *(Exception,) * bool(self.batch.changes)):
            count = len(self.batch.ask(self.number, self.dataflow.term, batch.calls)[0])
            for index in range(count):
                found, _, number = self.batch.ask(self.number, self.dataflow.term, _fetched(index))
                yield found, number

    def rows_at(self, term: int) -> tuple[list[Any], Rows, Replay]:
        (values, rows), replay, number = self.batch.ask(self.number, term, batch.outputs)
        own = np.flatnonzero(rows.trials == number)
        return [values[at] for at in own], rows[own], replay

    @property
    def _has_raised(self) -> bool:
        """A udf that raises in Spark takes its worker with it, and another is slow to start."""
        is_known = self._raised or (self.dataflow.expects_crash and self._udf_crashes)
        return bool(is_known or self._result[1])

    @functools.cached_property
    def _result(self) -> tuple[dict[Ref, Any], BaseException | None]:
        try:
            if self.batch.changes and len(self.batch.sets) == 1:  # nothing asks for their origins
                self.batch.build.catalyst.activate()
                found = self.batch.build.rebuilder[self.dataflow.term].collect()
                return {(-1, 0, at): row for at, row in enumerate(found)}, None
            values, rows, replay = self.rows_at(self.dataflow.term)
        except SparkError as error:
            return {}, error
        except Exception as error:  # an edited expression may be no Column at all
            if not self.batch.changes:
                raise
            return {}, error
        return self._name(replay, rows, values), None

    @functools.cached_property
    def _contributions(self) -> list[dict[Ref, Any]]:
        if self._has_raised:
            return [{}]
        levels, replay, number = self.batch.ask(self.number, self.dataflow.term, batch.merged)
        own = (rows[rows.trials == number] for rows in levels)
        return [self._name(replay, rows, rows.listed()) for rows in own if rows] or [self.outputs]

    @functools.cached_property
    def _joins(self) -> list[tuple[int, str, list[dict[Ref, Any]]]]:
        try:
            joins, replay, number = self.batch.ask(self.number, self.dataflow.term, _joined)
        except SparkError:
            return []

        def own(side: Rows) -> dict[Ref, Any]:
            rows = side[side.trials == number]
            return self._name(replay, rows, rows.listed())

        return [(gate, how, list(map(own, sides))) for gate, how, sides in joins]

    def _name(self, replay: Replay, rows: Rows, values: list[Any]) -> dict[Ref, Any]:
        self._named.append((replay, rows))
        return {(-len(self._named), 0, at): value for at, value in enumerate(values)}

    @functools.cached_property
    def _udf_crashes(self) -> list[TaskCrash]:
        sources, changes = list(self.dataflow.run.record.sources), self.batch.changes
        if changes and changes.functions:
            return []
        for found, number in self.udf_calls():
            causes: dict[str, list[Raised]] = defaultdict(list)
            for each in found.results(number):
                if isinstance(each, Raised):
                    causes[each.as_text(sources).partition("\t")[0]].append(each)
            if causes:
                own = (Raised.from_text(each[0].as_text(sources)) for each in causes.values())
                return [
                    as_crash(r, self.dataflow.step, len(n))
                    for r, n in zip(own, causes.values(), strict=True)
                ]
        return []

    def _outcome(self, term: Term, source: Ref) -> StepValue:
        run = self.dataflow.run
        call = run.record.steps[run.recording.steps[term.id]].call
        value = StepValue(call.id, call.method, relative(run.record, call.file), call.line, "value")
        if term.id == self.dataflow.term and self.crashes:
            crash = self.crashes[0]
            value.outcome, value.value = "raised", cut(f"{crash.error}: {crash.records[0].message}")
            return value
        try:
            heirs = self._heirs(term.id, source)
        except SparkError:  # it computes a column that the job never reads
            value.outcome = "kept"
            return value
        earlier = self._earlier(term, source)
        if not heirs or term.method in _KEEPING or [r.asDict() for r in heirs] == [earlier]:
            value.outcome = "kept" if heirs else "dropped"
        else:
            shown = [_new_in(row, earlier) for row in heirs[:SIBLINGS]]
            more = [f"and {len(heirs) - SIBLINGS:,} more"] * (len(heirs) > SIBLINGS)
            value.value = cut("; ".join(shown + more))
        return value

    def _heirs(self, term: int, source: Ref) -> list[Any]:
        values, rows, replay = self.rows_at(term)
        if source[0] in replay.tagger.whole:
            return values
        known = replay.descent(Records.of(source))
        if source[0] in rows.owners:  # a window gives it the other rows of its partition too
            own = np.flatnonzero(rows.holding({source[0]: known[source[0]]}))
            return [values[at] for at in own]
        return [values[at] for at in np.flatnonzero(rows.holding(known))]

    def _earlier(self, term: Term, source: Ref) -> dict[str, Any]:
        """The row that a step added columns to."""
        if not term.method.startswith("withColumn"):
            return {}
        with contextlib.suppress(*SparkError, IndexError):
            parent = self.dataflow.run.recording.parents(term)[0]
            found: dict[str, Any] = self._heirs(parent, source)[0].asDict()
            return found
        return {}


def as_crash(raised: Raised, step: int, count: int) -> TaskCrash:
    record = CrashedRecord((step, 0), None, "a row", raised.message)
    return TaskCrash(0, 0, step, raised.error, raised.frames, count, [record])


def _new_in(row: Any, earlier: dict[str, Any]) -> str:
    fields = list(zip(row.__fields__, row, strict=True))
    new = [(name, value) for name, value in fields if name not in earlier or earlier[name] != value]
    return ", ".join(f"{name}={show(value, 80)}" for name, value in new or fields)


@functools.cache
def _fetched(index: int) -> Any:
    def question(build: Build, replay: Replay) -> Calls:
        found = batch.calls(build, replay)[index]
        found.fetch()
        return found

    return question


def _joined(_: Build, replay: Replay) -> list[Joined]:
    found = []
    for number, gate in enumerate(replay.tagger.gates):
        if gate.kind == "join" and (keys := join_keys(gate.node)):
            sides = [
                replay.query(side, [replay.catalyst.text(pair[index]) for pair in keys])
                for index, side in enumerate(gate.sides)
            ]
            found.append(Joined(number, gate.node.joinType().toString(), sides))
    return found
