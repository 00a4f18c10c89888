"""What a DataFrame job made of some of its input."""

import abc
import contextlib
import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol, Self

from pyspark.sql import DataFrame

from ....analyzer.display import show
from ....analyzer.findings import StepValue
from ....analyzer.search.records import Records, Ref
from ....runner.dataframe.errors import SparkError, query_error_of
from ....runner.dataframe.rebuild import Changes
from ....runner.dataframe.replayed import ReplayedUdf
from ....runner.dataframe.run import Build, FrameRun, Make
from ....runner.dataframe.selecting import Selection
from ....runner.dataframe.terms import QueryError, Term
from ....runner.dataframe.udfs import Raised
from ....runner.stages.stage import CrashedRecord, TaskCrash
from ..paths import SHOWN, several, step_value
from ..protocol import JoinKeys

TOGETHER = 64  # trials in a batch
BATCH_ROWS = 20_000
FEW = 512  # inputs of a trial that is examined along with others
FOLLOWED = 60  # calls on a row's path, beside the last: each takes a Spark job
_KEEPING = {"filter", "where", "orderBy", "sort", "limit", "dropna", "distinct", "dropDuplicates"}
_KEEPING |= {"cache", "persist", "repartition", "coalesce", "alias", "hint", "drop", "broadcast"}
_DIED = re.compile("worker exited unexpectedly|Fatal Python error")


Question = Callable[[Build], DataFrame]


class Batch(Protocol):
    """Trials that share their Spark jobs."""

    sets: Sequence[Records]
    changes: Changes | None


class FrameTrials(abc.ABC):
    """Makes and remembers the trials of one frame, in batches that share their Spark jobs."""

    def __init__(self, run: FrameRun, term: int, expects_crash: bool) -> None:
        self.run, self.term, self.expects_crash = run, term, expects_crash
        self.sources = run.sources(term)
        self.crashing = Records()  # a trial that crashes gives its outputs without these inputs
        self._trials: dict[Records, FrameTrial] = {}
        self._examined: dict[Records, FrameTrial] = {}
        self._foreseen: list[Records] = []

    @functools.cached_property
    def has_udfs(self) -> bool:
        """Whether it has udfs to call in this process. One that ended its worker would end this."""
        recording = self.run.recording
        is_deadly = any(_DIED.search(each.message) for each in recording.errors.values())
        return not is_deadly and any(each.kind == "udf" for each in recording.upto(self.term))

    @property
    @abc.abstractmethod
    def has_outer_join(self) -> bool: ...

    @abc.abstractmethod
    def step_of_join(self, number: int) -> int: ...

    @abc.abstractmethod
    def batched(self, sets: Sequence[Records], changes: Changes) -> list["FrameTrial"]:
        """Returns a new trial of each set, all in one batch."""

    @abc.abstractmethod
    def frame(self, inputs: Records, term: int) -> DataFrame:
        """Returns that frame of the job, over those inputs."""

    @abc.abstractmethod
    def computes(self, frame: DataFrame, udf: int) -> bool:
        """Whether that udf remains once Spark has pruned the columns that nothing reads."""

    @abc.abstractmethod
    def examples(
        self, build: Build, term: int, question: Question, most: int, traced: int
    ) -> tuple[list[Any], Records]:
        """Returns the first rows of a frame made from that term's, and inputs behind a few."""

    def inputs(self) -> Records:
        return Records().union(*(source.all for source in self.sources.values()))

    def foresee(self, sets: Iterable[Records]) -> None:
        self._foreseen = list(itertools.islice(sets, TOGETHER))

    def trial(self, records: Records) -> "FrameTrial":
        if records not in self._trials:
            self._trials |= self._together(records, self._foreseen, self._trials)
            self._foreseen = []
        return self._trials[records]

    def examined(self, records: Records) -> "FrameTrial":
        """Returns the trial in a batch with every small one so far, as they are compared next."""
        if records not in self._examined:
            few = [each for each in reversed(self._trials) if len(each) <= FEW]
            self._examined |= self._together(records, few, self._examined)
        return self._examined[records]

    def _together(
        self, first: Records, others: list[Records], known: dict[Records, "FrameTrial"]
    ) -> dict[Records, "FrameTrial"]:
        sets, size = {first: None}, len(first)
        for each in others:
            has_room = len(sets) < TOGETHER and size + len(each) <= BATCH_ROWS
            if each and each not in known and has_room:
                sets[each], size = None, size + len(each)
        return dict(zip(sets, self.batched(list(sets), Changes()), strict=True))


class FrameTrial(abc.ABC):
    def __init__(self, trials: FrameTrials, batch: Batch, number: int) -> None:
        self._trials, self.batch, self.number = trials, batch, number
        self.run, self.term, self.inputs = trials.run, trials.term, batch.sets[number]
        self._step = self.run.recording.steps[self.term]
        self._raised: Raised | None = None
        self._joins: dict[bool, list[JoinKeys]] = {}

    def failing(self, raised: Raised) -> Self:
        """Returns it with an edited udf that failed so before Spark was asked."""
        other = type(self)(self._trials, self.batch, self.number)
        other._raised = raised
        return other

    @property
    def outputs(self) -> dict[Ref, Any]:
        """If some inputs are known to crash it, these are the outputs of the others."""
        if not self._has_raised:
            return self._result[0]
        rest = self.inputs - self._trials.crashing
        is_known = rest and rest != self.inputs and not (self.batch.changes or self._raised)
        return self._trials.trial(rest).outputs if is_known else {}

    @property
    def complaint(self) -> QueryError | None:
        """What Spark said, if it was asked and raised."""
        error = vars(self).get("_result", (None, None))[1]
        return error and query_error_of(error)

    @functools.cached_property
    def crashes(self) -> list[TaskCrash]:
        """A udf is called here, since that is quicker than Spark and gives the exact operation."""
        if self._raised:
            return [as_crash(self._raised, self._step)]
        if not self._trials.expects_crash and not self._result[1]:
            return []
        if self._udf_crashes or not (error := self._result[1]):
            return self._udf_crashes
        complaint = query_error_of(error)
        name, message = (complaint.error, complaint.message) if complaint else ("Error", str(error))
        frames = complaint.user_frames(self.run.record.sources) if complaint else []
        return [as_crash(Raised(name, frames, message), self._step)]

    def contributions(self) -> list[dict[Ref, Any]]:
        return self._contributions

    def joins(self, outer: bool = False) -> list[JoinKeys]:
        if outer and not self._trials.has_outer_join:
            return []
        if outer not in self._joins:
            try:
                self._joins[outer] = [e for e in self._joined(outer) if any(e.outer) or not outer]
            except SparkError:
                self._joins[outer] = []
        return self._joins[outer]

    @abc.abstractmethod
    def origins(self, records: Records) -> Records: ...

    def path(self, source: Ref) -> list[StepValue]:
        recording, values = self.run.recording, list[StepValue]()
        reached = {recording.term_of(source[0])}
        rereading = {term for each in recording.followed for term in each.terms}  # by calls of ours
        for term in recording.frames_upto(self.term):
            if reached.isdisjoint(recording.parents(term)):
                continue
            if term.id in rereading:
                reached.add(term.id)
            else:
                is_followed = len(values) < FOLLOWED or term.id == self.term
                values += [self._step_value(term, source)] if is_followed else []
                is_lost = is_followed and values[-1].outcome in ("dropped", "raised")
                reached |= set() if is_lost else {term.id}
        return values

    def udf_calls(self) -> Iterator[tuple[ReplayedUdf, int]]:
        """Yields each call with this trial's number in it, up to the first that cannot run."""
        if not self._trials.has_udfs or self._edit_error:
            return
        with contextlib.suppress(*SparkError):
            yield from self.every_udf_call()

    @abc.abstractmethod
    def every_udf_call(self) -> Iterator[tuple[ReplayedUdf, int]]:
        """Does what `udf_calls` does, but lets Spark raise."""

    @abc.abstractmethod
    def rows(self, term: int, make: Make | None = None) -> list[Any]:
        """Returns its rows of that frame, or of one that `make` derives from it."""

    @abc.abstractmethod
    def behind(self, selection: Selection, positions: list[int]) -> Records:
        """Returns the inputs of some of its `rows` of that selection."""

    @abc.abstractmethod
    def _define(self) -> None:
        """Makes the calls up to the last frame, and has Spark analyse them."""

    @abc.abstractmethod
    def _outputs(self) -> dict[Ref, Any]: ...

    @abc.abstractmethod
    def _merged(self) -> list[dict[Ref, Any]]: ...

    @abc.abstractmethod
    def _joined(self, outer: bool) -> list[JoinKeys]:
        """With `outer`, it may leave out the other joins."""

    @abc.abstractmethod
    def _made_of(self, term: int, source: Ref) -> list[Any]:
        """Returns the rows of that frame which come from that input."""

    @property
    def _has_raised(self) -> bool:
        """A udf that raises in Spark takes its worker with it, and another is slow to start."""
        is_known = self._raised or (self._trials.expects_crash and self._udf_crashes)
        return bool(is_known or self._result[1])

    @functools.cached_property
    def _edit_error(self) -> Exception | None:
        """What an edited expression raised on being evaluated, as when it gives no Column."""
        if not self.batch.changes:
            return None
        try:
            self._define()
        except Exception as error:  # this runs the user's edited code
            return error
        return None

    @functools.cached_property
    def _result(self) -> tuple[dict[Ref, Any], BaseException | None]:
        if self._edit_error:
            return {}, self._edit_error
        try:
            return self._outputs(), None
        except SparkError as error:
            return {}, error

    @functools.cached_property
    def _contributions(self) -> list[dict[Ref, Any]]:
        return [{}] if self._has_raised else self._merged()

    @functools.cached_property
    def _udf_crashes(self) -> list[TaskCrash]:
        sources, changes = list(self.run.record.sources), self.batch.changes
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
                    as_crash(r, self._step, len(n))
                    for r, n in zip(own, causes.values(), strict=True)
                ]
        return []

    def _step_value(self, term: Term, source: Ref) -> StepValue:
        value = functools.partial(step_value, self.run.record, self.run.recording.steps[term.id])
        if term.id == self.term and self.crashes:
            return value("raised", f"{self.crashes[0].error}: {self.crashes[0].records[0].message}")
        try:
            made = self._made_of(term.id, source)
        except SparkError:  # it computes a column that the job never reads
            return value("kept")
        if not made:
            return value("dropped")
        earlier = self._earlier(term, source)
        if term.method in _KEEPING or [row.asDict() for row in made] == [earlier]:
            return value("kept")
        shown = [_new_in(row, earlier) for row in made[:SHOWN]]
        return value("value", several(shown, len(made), "; "))

    def _earlier(self, term: Term, source: Ref) -> dict[str, Any]:
        """Returns the row that a step added columns to."""
        if not term.method.startswith("withColumn"):
            return {}
        with contextlib.suppress(*SparkError, IndexError):
            parent = self.run.recording.parents(term)[0]
            found: dict[str, Any] = self._made_of(parent, source)[0].asDict()
            return found
        return {}


def as_crash(raised: Raised, step: int, count: int = 1) -> TaskCrash:
    record = CrashedRecord((step, 0), None, "a row", raised.message)
    return TaskCrash(0, 0, step, raised.error, raised.frames, count, [record])


def _new_in(row: Any, earlier: dict[str, Any]) -> str:
    fields = list(zip(row.__fields__, row, strict=True))
    new = [(name, value) for name, value in fields if name not in earlier or earlier[name] != value]
    return ", ".join(f"{name}={show(value, 80)}" for name, value in new or fields)
