"""A job that crosses between RDDs and DataFrames: one dataflow reads the outputs of others."""

import functools
from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ...analyzer.closures import dumps
from ...analyzer.fields import likeness
from ...analyzer.findings import Input, StepValue
from ...analyzer.search.records import Records, Ref
from ...analyzer.steps import Node
from ...runner.dataframe.handed import Handed
from ...runner.dataframe.udfs import Raised
from ...runner.replay.replay import Replay
from ...runner.stages.stage import TaskCrash
from .dataframe.flow import TOGETHER, FrameDataflow
from .dataframe.mutants import Mutant, within_limits
from .dataframe.trial import as_crash
from .protocol import Dataflow, Lineage, Result, Trial, Variant
from .rdd.flow import RddDataflow
from .rdd.trial import RddTrial

if TYPE_CHECKING:
    from ...rewriter.edits.edit import Edit
    from ...rewriter.probes.spectrum import Spectrum
    from ...rewriter.program import Program
    from ...rewriter.sites import Site

_MADE = 1 << 40  # the first position of a record that a trial of a frame made


class Fed(Dataflow, Protocol):
    def admit(self, step: int, records: Sequence[Any]) -> Records:
        """Names for records at a source that were not the run's, for a trial to begin with."""


class FedRun(RddDataflow):
    """An RDD job of which some sources are the `rdd` of a frame."""

    @functools.cached_property
    def _made(self) -> list[Any]:
        return []

    def admit(self, step: int, records: Sequence[Any]) -> Records:
        start = _MADE + len(self._made)
        self._made.extend(records)
        return Records({(step, 0): range(start, start + len(records))})

    def trial(
        self, records: Records, variant: Variant | None = None, hold: Lineage | None = None
    ) -> RddTrial:
        made = {node: each for node, each in records.positions.items() if each.min() >= _MADE}
        given = {
            n: (np.array(each), [self._made[at - _MADE] for at in each]) for n, each in made.items()
        }
        adapt = variant.adapt if variant else None
        replay: Replay = self.run.replay(
            self.stage, records - Records(made), self.step, None, adapt, given=given
        )
        return RddTrial(replay, self.run.record)


class MixedDataflow:
    def __init__(self, last: Fed, feeds: dict[int, Dataflow]) -> None:
        """Each feed gives the records of one of the last dataflow's sources, by step."""
        self.last, self.feeds = last, feeds
        self._admitted: dict[tuple[int, str], Records] = {}
        self._crossings = functools.cache(self._crossing)

    @property
    def controls(self) -> int:
        return min(each.controls for each in self.frames)

    @property
    def frames(self) -> list[FrameDataflow]:
        parts = [self.last, *self.feeds.values()]
        inner = [
            found for each in parts if isinstance(each, MixedDataflow) for found in each.frames
        ]
        return [each for each in parts if isinstance(each, FrameDataflow)] + inner

    def scan(self, function: Callable[[Iterator[Any]], Result]) -> dict[Node, Result]:
        return self.last.scan(function)

    def inputs(self) -> Records:
        own = self.last.inputs()
        return (own - own.at(*self.feeds)).union(*(feed.inputs() for feed in self.feeds.values()))

    def trace(self, records: Records) -> Lineage:
        known = records.at(*self.inputs().steps)
        own = self.last.trace(records - known)
        inputs, exact = known | (own.inputs - own.inputs.at(*self.feeds)), own.exact
        for step, feed in self.feeds.items():
            if crossed := own.inputs.at(step):
                lineage = feed.trace(self._crossings(step)[0](crossed))
                inputs, exact = inputs | lineage.inputs, exact and lineage.exact
        return Lineage(inputs, exact, own)

    def behind(self, part: Dataflow, inputs: Records) -> Records:
        """The job's own inputs, for some that a part of it begins with."""
        if part is self.last:
            return self.trace(inputs).inputs
        chains = (each for each in self.feeds.values() if isinstance(each, MixedDataflow))
        return next((each.behind(part, inputs) for each in chains if each.last is part), inputs)

    def affected(self, inputs: Records) -> Records:
        own = inputs.at(*self.last.inputs().steps)
        for step, feed in self.feeds.items():
            own |= self._crossings(step)[1](feed.affected(inputs.at(*feed.inputs().steps)))
        return self.last.affected(own)

    def parts(self, records: Records, lineage: Lineage) -> Records:
        if records == lineage.inputs or not lineage.way.inputs:
            return lineage.inputs
        found = self.last.parts(records, lineage.way)
        return lineage.inputs if found == records else found

    def stored(self, records: Records) -> bool:
        return False

    def neighbours(self, records: Records) -> Records:
        return Records()

    def foresee(self, sets: Iterable[Records], hold: Lineage | None = None) -> None:
        chosen = [each for each, _ in zip(sets, range(TOGETHER), strict=False)]
        for feed in self.feeds.values():
            feed.foresee(each.at(*feed.inputs().steps) for each in chosen)
        self.last.foresee(self._begin(each, None)[0] for each in chosen)

    def trial(
        self, records: Records, variant: Variant | None = None, hold: Lineage | None = None
    ) -> "MixedTrial":
        start, fed = self._begin(records, variant)
        return MixedTrial(_trial(self.last, start, variant), fed, self._conversions)

    def describe(self, inputs: Records) -> dict[Ref, Input]:
        found: dict[Ref, Input] = {}
        for part in (*self.feeds.values(), self.last):
            found |= part.describe(inputs.at(*part.inputs().steps) - Records.of(*found))
        return found

    def edits(
        self, program: "Program", site: "Site", suggested: Sequence[object], tried: Records
    ) -> "list[Edit]":
        tried |= self._begin(tried, None)[0]
        own = [edit for each in self.frames for edit in each.edits(program, site, suggested, tried)]
        return own or [each for each in program.edits(site, suggested) if each.swappable]

    def filters(
        self, program: "Program", bad: Records, tried: Records
    ) -> "Iterable[tuple[Edit, float, Records]]":
        return [found for each in self.frames for found in each.filters(program, bad, tried)]

    def variant(self, program: "Program", *edits: "Edit") -> Any:
        return next(filter(None, (each.variant(program, *edits) for each in self.frames)), None)

    @functools.cached_property
    def _conversions(self) -> set[int]:
        """The calls that PySpark makes itself on the way from an RDD to a frame."""
        found = set()
        for source in self.last.sources.values() if isinstance(self.last, FrameDataflow) else ():
            if isinstance(source, Handed) and source.origin.rdd is not None:
                plan = self.frames[0].run.stored.plan
                own = {each.call.id for each in plan.upto(source.origin.rdd)}
                found |= {each.call.id for each in plan.upto(source.action.step)} - own
        return found

    def _begin(
        self, records: Records, variant: Variant | None
    ) -> tuple[Records, list[tuple[Trial, dict[Ref, Ref]]]]:
        """What the last dataflow begins with, and each feed's trial with its outputs' names."""
        own = self.last.inputs()
        start, fed = records.at(*(own - own.at(*self.feeds)).steps), []
        for step, feed in self.feeds.items():
            trial = _trial(feed, records.at(*feed.inputs().steps), variant)
            values = list(trial.outputs.values())
            key = step, repr(values)  # equal trials share a name, and so a Spark job
            if key not in self._admitted:
                self._admitted[key] = self.last.admit(step, values)
            start |= self._admitted[key]
            fed.append((trial, dict(zip(self._admitted[key], trial.outputs, strict=True))))
        return start, fed

    def _crossing(
        self, step: int
    ) -> tuple[Callable[[Records], Records], Callable[[Records], Records]]:
        """From a source's records to its feed's outputs, and back."""
        feed = self.feeds[step]
        if isinstance(self.last, FrameDataflow):  # a row has its record's partition and position
            root = feed.last.step if isinstance(feed, MixedDataflow) else feed.step  # type: ignore[attr-defined]
            return functools.partial(_moved, root), functools.partial(_moved, step)
        # Spark computed the frame anew, perhaps in another order, so rows are paired by value.
        assert isinstance(self.last, RddDataflow)
        outputs: dict[Hashable, list[Ref]] = defaultdict(list)
        for node, values in feed.scan(list).items():
            for position, value in enumerate(values):
                outputs[likeness(value)].append((*node, position))
        read = self.last.run.values(self.last.stage, self.last.inputs().at(step))
        pairs = {ref: outputs[likeness(value)] for ref, value in read.items()}
        every = [ref for refs in outputs.values() for ref in refs]

        def backward(records: Records) -> Records:
            return Records.of(*(each for ref in records for each in pairs[ref] or every))

        def forward(records: Records) -> Records:
            return Records.of(*(r for r, refs in pairs.items() if any(e in records for e in refs)))

        return backward, forward


class MixedTrial:
    def __init__(
        self, last: Trial, fed: list[tuple[Trial, dict[Ref, Ref]]], unseen: Container[int] = ()
    ) -> None:
        self._last, self._fed, self._unseen = last, fed, unseen
        self._parts = [*(trial for trial, _ in fed), last]

    @property
    def outputs(self) -> dict[Ref, Any]:
        return self._last.outputs

    @property
    def crashes(self) -> list[TaskCrash]:
        return [crash for part in self._parts for crash in part.crashes]

    def contributions(self) -> list[dict[Ref, Any]]:
        """A part that merges nothing has only its outputs to give."""
        found = [
            {_marked(index, ref): value for ref, value in each.items()}
            for index, part in enumerate(self._parts)
            for each in part.contributions()
            if each is not part.outputs
        ]
        return found or [self.outputs]

    def duplicates(self) -> tuple[Records, Records]:
        for index, part in enumerate(self._parts):
            if (found := part.duplicates())[0]:
                repeated, multiplied = (
                    Records.of(*(_marked(index, r) for r in each)) for each in found
                )
                return repeated, multiplied
        return Records(), Records()

    def orphans(self) -> frozenset[Hashable]:
        return frozenset(
            (index, key) for index, part in enumerate(self._parts) for key in part.orphans()
        )

    def origins(self, records: Records) -> Records:
        by_part: dict[int, list[Ref]] = defaultdict(list)
        for step, partition, position in records:
            mark, partition = divmod(partition, _MADE)
            by_part[mark - 1 if mark else len(self._fed)].append((step, partition, position))
        last = by_part.pop(len(self._fed), [])
        found = self._last.origins(Records.of(*last)) if last else Records()
        for index, (trial, names) in enumerate(self._fed):
            crossed = [names[ref] for ref in found if ref in names]
            found -= Records.of(*names)
            if own := Records.of(*crossed, *by_part[index]):
                found |= trial.origins(own)
        return found

    def path(self, source: Ref) -> list[StepValue]:
        for trial, names in self._fed:
            heirs = (
                ref for ref, output in names.items() if source in trial.origins(Records.of(output))
            )
            if heir := next(heirs, None):
                values = trial.path(source) + self._last.path(heir)
                return [each for each in values if each.step not in self._unseen]
        owner = next((t for t, _ in self._fed if t.crashes or not t.outputs), self._last)
        return owner.path(source)

    def observed(self, program: "Program", spectrum: "Spectrum") -> "Spectrum":
        for part in self._parts:
            if observed := getattr(part, "observed", None):
                spectrum = observed(program, spectrum)
        return spectrum


class Stopped(MixedTrial):
    """Of an edit that broke a limit, or made what cannot cross to Spark."""

    def __init__(self, unedited: Trial, step: int, raised: Raised) -> None:
        super().__init__(unedited, [])
        self._crash = as_crash(raised, step, 1)

    @property
    def outputs(self) -> dict[Ref, Any]:
        return {}

    @property
    def crashes(self) -> list[TaskCrash]:
        return [self._crash]

    def contributions(self) -> list[dict[Ref, Any]]:
        return []


def _trial(dataflow: Dataflow, records: Records, variant: Variant | None) -> Trial:
    if not (isinstance(dataflow, RddDataflow) and isinstance(variant, Mutant)):
        return dataflow.trial(records, variant)

    def edited() -> Trial:
        with variant.in_python():
            return dataflow.trial(records, variant)

    unedited = dataflow.trial(records)  # this also loads the records, which a copy could not do
    if not variant.edits_functions:
        return unedited
    size = within_limits(lambda: len(dumps(list(edited().outputs.values()))))
    return Stopped(unedited, dataflow.step, size) if isinstance(size, Raised) else edited()


def _marked(part: int, ref: Ref) -> Ref:
    """Each part's trial names its own records, so its number goes into the partition."""
    return ref[0], (part + 1) * _MADE + ref[1], ref[2]


def _moved(step: int, records: Records) -> Records:
    return Records({(step, partition): each for (_, partition), each in records.positions.items()})
