"""The dataflow of a job in which one dataflow reads the outputs of others."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import TYPE_CHECKING, Any, NamedTuple

from ....analyzer.evidence.tables import Table
from ....analyzer.findings import Input
from ....analyzer.logical.nodes import LogicalPlan
from ....analyzer.oracles.checks import Check
from ....analyzer.oracles.wanted import Wanted
from ....analyzer.search.budget import Budget
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Node, Split
from ....runner.branch import Branch
from ....runner.store.record import RunRecord
from ..interactive import Function, Interactive, Intervention
from ..protocol import (
    Cost,
    Editor,
    Lineage,
    Probed,
    Reading,
    Result,
    Trial,
)
from .crossing import ByValue, Crossing, Downstream, InPlace
from .rows import attach
from .trial import Fed, MixedTrial

if TYPE_CHECKING:
    from ....rewriter.program import Program
    from ..drops import DropSearch
    from ..experiments import Experiments, Failing

FORESEEN = 64  # trials

TrialOf = Callable[[Interactive, Records], Trial]  # runs a part that is of one kind


class Feed(NamedTuple):
    """A dataflow whose outputs are the records of another's source."""

    dataflow: Interactive
    in_place: bool  # each keeps its partition and position
    passage: frozenset[int] = frozenset()  # the steps that PySpark adds on the way


class MixedDataflow(Interactive):
    def __init__(self, record: RunRecord, last: Downstream, feeds: dict[int, Feed]) -> None:
        """`feeds` are by the step of the source that reads each."""
        self._record, self.last, self._feeds = record, last, feeds
        self.feeds = {step: feed.dataflow for step, feed in feeds.items()}
        self._parts = [last, *self.feeds.values()]
        self._admitted: dict[tuple[int, str], Records] = {}
        self._crossing = functools.cache(self._find_crossing)

    @property
    def step(self) -> int:
        return self.last.step

    @functools.cached_property
    def steps(self) -> Set[int]:
        fed = (feed.dataflow.steps - feed.passage for feed in self._feeds.values())
        return set(self.last.steps).union(*fed)

    @functools.cached_property
    def readings(self) -> Mapping[int, Reading]:
        every = (each for part in self._parts for each in part.readings.items())
        return {step: reading for step, reading in every if step not in self.feeds}

    @property
    def caveats(self) -> list[str]:
        return list(dict.fromkeys(each for part in self._parts for each in part.caveats))

    @functools.cached_property
    def plan(self) -> LogicalPlan:
        return self.last.plan_after({step: feed.plan for step, feed in self.feeds.items()})

    def inputs(self) -> Records:
        return Records().union(*(part.inputs() for part in self._parts)).at(*self.readings)

    def records(self, step: int) -> Records:
        return self._owner(step).records(step)

    def values(self, records: Records) -> dict[Ref, Any]:
        found = (part.values(own) for part, own in self._by_owner(records))
        return {ref: value for each in found for ref, value in each.items()}

    def describe(self, inputs: Records) -> dict[Ref, Input]:
        found = (part.describe(own) for part, own in self._by_owner(inputs))
        return {ref: line for each in found for ref, line in each.items()}

    def line(self, step: int, file: Split, number: int) -> Records:
        return self._owner(step).line(step, file, number)

    def functions(self, step: int) -> list[Function]:
        return self._owner(step).functions(step)

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[Node, Result]:
        return self.last.scan(function)

    def where(self, records: Records, holds: Callable[[Any], bool]) -> Records:
        return Records().union(*(part.where(own, holds) for part, own in self._by_owner(records)))

    def follow(self, records: Records, steps: Set[int], forward: bool) -> tuple[Records, bool]:
        exact = True

        def noted(found: Records, is_exact: bool) -> Records:
            nonlocal exact
            exact &= is_exact
            return found

        def along(part: Interactive, start: Records, ends: Set[int]) -> Records:
            start, ends = start.at(*part.steps), ends & part.steps
            return noted(*part.follow(start, ends, forward)) if start and ends else Records()

        def crossed(source: int, start: Records) -> Records:
            return start and noted(*self._crossing(source, False).cross(start, forward))

        found, start = Records(), records
        for source, feed in self.feeds.items():
            if forward:
                found |= along(feed, records, steps)
                if steps & self.last.steps:
                    start |= crossed(source, along(feed, records, {feed.step}))
            elif steps & feed.steps:
                handed = crossed(source, along(self.last, records, {source}))
                found |= along(feed, records | handed, steps)
        found |= along(self.last, start, steps)
        return found, exact

    def trace(self, records: Records) -> Lineage:
        """Equal rows serve alike in a trial, so mistaking one for another leaves it exact."""
        known = records.at(*self.readings)
        own = self.last.trace(records - known)
        inputs, exact = known | own.inputs.at(*self.readings), own.exact
        for step, feed in self.feeds.items():
            if read := own.inputs.at(step):
                lineage = feed.trace(self._crossing(step, True).cross(read, forward=False)[0])
                inputs, exact = inputs | lineage.inputs, exact and lineage.exact
        return Lineage(inputs, exact, own)

    def affected(self, inputs: Records) -> Records:
        own = inputs.at(*self.last.readings)
        for step, feed in self.feeds.items():
            outputs = feed.affected(inputs.at(*feed.readings))
            own |= self._crossing(step, True).cross(outputs, forward=True)[0]
        return self.last.affected(own)

    def parts(self, records: Records, lineage: Lineage) -> Records:
        if records == lineage.inputs or not lineage.way.inputs:
            return lineage.inputs
        found = self.last.parts(records, lineage.way)
        return lineage.inputs if found == records else found

    @property
    def cost(self) -> Cost:
        costs = [part.cost for part in self._parts]
        return Cost(min(each.controls for each in costs), False, min(each.linked for each in costs))

    def trial(
        self, records: Records, variant: Probed | None = None, hold: Lineage | None = None
    ) -> MixedTrial:
        return self._compose(records, lambda part, own: part.trial(own, variant))

    def table(self, inputs: Records, budget: Budget) -> Table | None:
        start, fed = inputs.at(*self.last.readings.keys() - self.feeds.keys()), {}
        for step, feed in self.feeds.items():
            if not (made := feed.table(inputs.at(*feed.readings), budget)):
                return None
            admitted = self.last.admit(step, [made.record(row.cells) for row in made.rows])
            start, fed[step] = start | admitted, dict(zip(admitted, made.rows, strict=True))
        if outputs := self.last.table(start, budget):
            for step, rows in fed.items():
                attach(outputs, step, rows, self._feeds[step].passage)
        return outputs

    def rerun(self, change: Intervention) -> Branch:
        given, crashes = {}, []
        for source, feed in self.feeds.items():
            own = _within(change, feed)
            if (own.records or own.functions) and source not in change.records.steps:
                given[source], more = feed.rerun(own)
                crashes += more
        made = self.last.rerun(dataclasses.replace(_within(change, self.last), given=given))
        return Branch(made.outputs, crashes + made.crashes)

    def call(self, record: Records, step: int, run: Callable[..., Any]) -> Any:
        return self._owner(step).call(record, step, run)

    def experiments(
        self, program: "Program", failing: "Failing | None" = None
    ) -> "Experiments | None":
        """An experiment stays within one part, so it cannot begin with a feed's inputs."""
        is_own = failing and set(failing.sample.steps) <= self.last.readings.keys()
        return self.last.experiments(program, failing) if is_own else None

    def drop_search(self, wanted: Wanted, program: "Program", budget: Budget) -> "DropSearch":
        from .drops import MixedDropSearch

        def fed(step: int, outputs: Records) -> Records:
            read = self.last.trace(outputs).inputs.at(step)
            return self._crossing(step, True).cross(read, forward=False)[0] if read else Records()

        return MixedDropSearch(
            self.last,
            self.feeds,
            lambda inputs: self.trace(inputs).inputs,
            fed,
            wanted,
            lambda part, own: part.drop_search(own, program, budget),
        )

    def editor(self, program: "Program") -> Editor:
        from .editor import MixedEditor

        return MixedEditor(program, list(self._leaves()), self._shares, self._compose)

    def foresee(self, sets: Iterable[Records], hold: Lineage | None = None) -> None:
        chosen = list(itertools.islice(sets, FORESEEN))
        for feed in self.feeds.values():
            feed.foresee(each.at(*feed.readings) for each in chosen)
        self.last.foresee(self._shares(each)[self.last] for each in chosen)

    def focus(
        self, checks: Sequence[Check], failing: Records, names: Sequence[str], column: str | None
    ) -> None:
        self.last.focus(checks, failing, names, column)

    def _leaves(self) -> Iterator[Interactive]:
        for part in self._parts:
            yield from part._leaves() if isinstance(part, MixedDataflow) else [part]

    def _owner(self, step: int) -> Interactive:
        return next(part for part in self._parts if step in part.steps)

    def _by_owner(self, records: Records) -> Iterator[tuple[Interactive, Records]]:
        return ((self._owner(step), records.at(step)) for step in records.steps)

    def _compose(self, records: Records, trial_of: TrialOf) -> MixedTrial:
        start, fed = self._feed(records, trial_of)
        return MixedTrial(trial_of(self.last, start), fed, self._conversions)

    def _shares(self, records: Records) -> dict[Interactive, Records]:
        """Returns what each part of one kind begins with, in a trial of these inputs."""
        found = {}

        def note(part: Interactive, own: Records) -> Trial:
            found[part] = own
            return part.trial(own)

        found[self.last] = self._feed(records, note)[0]
        return found

    def _feed(self, records: Records, trial_of: TrialOf) -> tuple[Records, Fed]:
        """Runs the feeds, and returns what the last dataflow begins with."""
        start = records.at(*self.last.readings.keys() - self.feeds.keys())
        fed: Fed = []
        for step, feed in self.feeds.items():
            own = records.at(*feed.readings)
            if isinstance(feed, MixedDataflow):
                trial: Trial = feed._compose(own, trial_of)
            else:
                trial = trial_of(feed, own)
            values = list(trial.outputs.values())
            key = step, repr(values)  # equal trials share a name, and so a Spark job
            if key not in self._admitted:
                self._admitted[key] = self.last.admit(step, values)
            start |= self._admitted[key]
            fed.append((trial, dict(zip(self._admitted[key], trial.outputs, strict=True))))
        return start, fed

    @functools.cached_property
    def _conversions(self) -> set[int]:
        """The calls that PySpark makes itself on the way from an RDD to a frame."""
        steps = self._record.steps
        passed = {steps[each].call.id for feed in self._feeds.values() for each in feed.passage}
        return passed - {steps[each].call.id for each in self.steps - self.feeds.keys()}

    def _find_crossing(self, source: int, as_scanned: bool) -> Crossing:
        """The feed's outputs are named as its `scan` names them, or else as its `records` does."""
        feed, last = self.feeds[source], self.last
        if self._feeds[source].in_place:
            return InPlace(feed.step, source)
        if as_scanned:
            parts = feed.scan(list).items()
            outputs = {(*node, at): row for node, rows in parts for at, row in enumerate(rows)}
        else:
            outputs = feed.values(feed.records(feed.step))
        return ByValue(outputs, last.values(last.records(source)))


def _within(change: Intervention, part: Interactive) -> Intervention:
    functions = {step: fix for step, fix in change.functions.items() if step in part.steps}
    return Intervention(change.records.at(*part.steps), change.keep, functions)
