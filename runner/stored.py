"""A stored run, opened to be traced, read again and replayed."""

import contextlib
import dataclasses
import functools
import itertools
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, TypeVar

import numpy as np

from ..analyzer.closures import Adapter, Closure
from ..analyzer.deliveries import Delivery
from ..analyzer.display import show
from ..analyzer.errors import Refusal
from ..analyzer.plan import Plan
from ..analyzer.search.records import Records, Ref
from ..analyzer.steps import Given, Node, Step, Stored, Text
from .engine import Callbacks, CrashListener, Engine
from .inputs import check_unchanged
from .lineage.links import NOWHERE, Positions
from .lineage.walk import as_found
from .replay.replay import Observer, RddReplay
from .reuse.catalogue import Catalogue, opened
from .reuse.inspection import Inspection
from .stages.batches import objects
from .stages.blocks import on_first, pack, select, unpack_all
from .stages.live.fatal import FatalRecords
from .stages.stage import Stage, TaskReport, TaskStopped
from .store.blocks import BlockStore
from .store.folder import RunFolder
from .store.tracer import InputLine, Tracer

Result = TypeVar("Result")
_IMMUTABLE = {str, bytes, int, float, bool, type(None)}


class StoredRun:
    """Records are looked for among what a given stage, usually an action's, was computed from.

    Tracing and text lines need no pickle. All else calls the script's functions, and so needs
    its surroundings and its `pyspark`.
    """

    def __init__(self, folder: RunFolder, start_engine: Callable[[], Engine]) -> None:
        self.folder = folder
        self.record = folder.record
        self.tracer = Tracer(
            self.record, folder.lineage, capture=self._capture_deferred, recapture=self._recapture
        )
        # Puts the script's surroundings in place, if its caller has not.
        self.calling: Callable[[], AbstractContextManager[object]] = contextlib.nullcontext
        self.held = contextlib.ExitStack()  # whatever else lasts until it is closed
        self._start_engine = start_engine
        self._engine: Engine | None = None
        self._blocks = BlockStore(folder.private)
        self._ids = itertools.count(len(self.record.stages))
        self._loaded: dict[tuple[int, Node], tuple[Positions, Any]] = {}
        self._edges_into = functools.cache(self.tracer.edges_into)
        self._steps_from = functools.cache(self._find_steps)

    def close(self) -> None:
        self.held.close()
        if self._engine:
            self._engine.close()
        self._engine = None

    @property
    def engine(self) -> Engine:
        self._engine = self._engine or self._start_engine()
        return self._engine

    def shared(self, key: int) -> bytes:
        """Returns a broadcast value."""
        return self._blocks.shared(key)

    @property
    def plan(self) -> Plan:
        return self._private[0]

    @property
    def stages(self) -> list[Stage]:
        """The run's stages, made fit to run again: quiet, without effects, and past any crash."""
        return self._private[1]

    def delivered(self, stage: int) -> dict[int, Delivery]:
        """Returns what the stage's action gave in the run, by partition, as far as noted."""
        return self._private[2][stage]

    @property
    def has_fatal_records(self) -> bool:
        """Whether some of its records end the process that works on them."""
        return any(FatalRecords.at(stage.settings.channel) for stage in self.stages[:1])

    @functools.cached_property
    def _private(self) -> tuple[Plan, list[Stage], list[dict[int, Delivery]]]:
        plan, stages = self.folder.load_private("plan")
        again: list[Stage] = []
        for stage, record in zip(stages, self.record.stages, strict=True):
            settings = dataclasses.replace(
                stage.settings, lineage=None, on_crash="skip", quiet=True
            )
            feeds = {step: again[feed] for step, feed in record.feeds.items()}
            again.append(Stage(stage.id, stage.root, stage.steps, settings, feeds))
        return plan, again, [stage.delivered or {} for stage in stages]

    def scan(
        self,
        stage: int,
        function: Callable[[int, Iterator[Any]], Result],
        step: int | None = None,
        partitions: Sequence[int] | None = None,
        whole: bool = False,
    ) -> dict[Node, Result]:
        """Calls `function(partition, records)` on the workers, over a step's records.

        The default is what the stage's action delivered, or with `whole` all that it could have.
        Records come from stored blocks, or are computed again from the nearest.
        """
        top = self.stages[stage]
        step = top.root if step is None else step
        owner = self.stages[self.tracer.owner(stage, step).id]
        delivered = self._sizes(stage) if step == top.root and not whole else None
        if partitions is None:
            partitions = sorted(delivered or range(self.plan[step].partitions))
        consumer = functools.partial(on_first, delivered or {}, function)
        reader = dataclasses.replace(owner, root=step)
        if step == owner.root and not self._stopped_short(owner.id, step):
            kept = Step(
                len(self.record.steps), Stored(), (step,), owner.partitions, owner.steps[step].call
            )
            reader = Stage(0, kept.id, {kept.id: kept}, owner.settings, {kept.id: owner})
        reader = dataclasses.replace(reader, id=next(self._ids), consumer=Closure.freeze(consumer))
        listener = CrashListener()
        try:
            blocks = list(self.engine.run(reader, partitions, listener))
        except TaskStopped:
            raise Refusal(f"The run's records could not be read again: {listener.last}") from None
        return {
            (step, at): next(unpack_all(each)) for at, each in zip(partitions, blocks, strict=True)
        }

    def values(self, stage: int, records: Records) -> dict[Ref, Any]:
        """Returns fresh copies of records at any step."""
        found = as_found(records)
        return {
            (*node, position): value
            for node, values in self._values(stage, found).items()
            for position, value in zip(found[node].tolist(), values, strict=True)
        }

    def inputs(self, stage: int, records: Records) -> Iterator[InputLine]:
        """Yields each record's source, line and text. Records of no file are numbered from 1."""
        yield from self.tracer.lines(stage, records)
        others = [step for step in records.steps if not self.record.steps[step].splits]
        for ref, value in self.values(stage, records.at(*others)).items():
            step, counts = self.plan[ref[0]], self.record.steps[ref[0]].counts
            name = step.operator.name if isinstance(step.operator, Given) else step.call.method
            before = sum(counts.get(partition, 0) for partition in range(ref[1]))
            yield InputLine(ref, name, before + ref[2] + 1, show(value))

    def replay(
        self,
        stage: int,
        records: Records,
        step: int | None = None,
        hold: Records | None = None,
        adapt: Adapter | None = None,
        observer: Observer | None = None,
        given: Mapping[Node, tuple[Positions, list[Any]]] | None = None,
        keep: Callable[[Any], Any] | None = None,
    ) -> RddReplay:
        """Runs from these records of the run, at any steps, to `step` or the stage's outputs.

        With `hold`, a record of the run passes a shuffle only if it is among those.
        `given` has further records for its sources, which were not the run's.
        """
        root = self.record.stages[stage].root if step is None else step
        steps = self._steps_from(root, frozenset(records.steps))
        found = as_found(records)
        values = self._values(stage, found)
        start = {node: (positions, values[node]) for node, positions in found.items()}
        start |= given or {}
        edges = functools.partial(self._edges_into, stage)
        channel = self.stages[stage].settings.channel
        shared = self._blocks.shared
        return RddReplay(steps, start, edges, shared, hold, adapt, observer, channel, keep)

    def _capture_deferred(self, top: int) -> None:
        """Runs, with lineage, the tasks that reuse spared. Only repeatable ones are ever spared."""
        record = self.record
        deferred = [each for each in record.stages_upto(top) if each.deferred and record.lineage]
        if deferred and (edited := next(self._catalogue.baseline.edited(), None)):
            raise Refusal(f"{edited} has changed since the job read it. Run the job again.")
        for each in deferred:
            stage = self.stages[each.id]
            for step in stage.steps:
                for split in record.steps[step].splits:
                    check_unchanged(split)
            sizes = self._sizes(each.id)
            tasks = sorted(set(sizes or range(stage.partitions)).difference(each.traced))
            # A limit makes the engine run a task even though it has its blocks.
            limit = max(sizes.values()) + 1 if sizes else sys.maxsize if each.seconds else None
            settings = dataclasses.replace(stage.settings, lineage=self.folder.lineage)
            inspection = Inspection(record.script, is_extra=True)
            traced = dataclasses.replace(
                stage, settings=settings, limit=limit, inspection=inspection
            )
            listener = Callbacks(functools.partial(self._note_captured, each.id))
            deque(self.engine.run(traced, tasks, listener), maxlen=0)
            each.deferred = False
        if deferred:
            self.folder.save_record(record)

    def _note_captured(self, stage: int, report: TaskReport) -> None:
        if report.stage == stage:
            self.record.note_task(dataclasses.replace(report, crashes=[]))

    def _sizes(self, stage: int) -> dict[int, int] | None:
        """Returns how many records the stage's action delivered, by partition."""
        return next((each.sizes for each in self.record.actions if each.stage == stage), None)

    def _recapture(self, stage: int, task: int) -> bool:
        if stage not in self._catalogue.repeatable:
            return False
        self.record.stages[stage].traced.remove(task)
        self.record.stages[stage].deferred = True
        with self.calling():
            self._capture_deferred(stage)
        return True

    @functools.cached_property
    def _catalogue(self) -> Catalogue:
        """The run's catalogue for reuse, or an empty one if that is gone."""
        return run.catalogue if (run := opened(self.folder)) else Catalogue()

    def _find_steps(self, root: int, started: frozenset[int]) -> list[Step]:
        return self.plan.reach(root, started.__contains__)

    def _stopped_short(self, stage: int, step: int) -> bool:
        """Whether a `take` ran the stage, so that computing all of it would be a waste."""
        totals = self.record.steps[step].totals
        return any(task not in totals for task in self.record.stages[stage].seconds)

    def _values(self, stage: int, found: dict[Node, Positions]) -> dict[Node, list[Any]]:
        """Trials ask for the same records again and again, so those read once are kept."""
        absent: dict[int, dict[int, Positions]] = {}
        for node, positions in found.items():
            have = self._loaded.get((stage, node), (NOWHERE,))[0]
            at = np.searchsorted(have, positions).clip(max=len(have) - 1)
            lacking = positions[have[at] != positions] if len(have) else positions
            if len(lacking):
                absent.setdefault(node[0], {})[node[1]] = lacking
        for step, wanted in absent.items():
            for node, values in self._read(stage, step, wanted).items():
                if len(values) != len(wanted[node[1]]):
                    raise Refusal(
                        "Computed again, the job gave other records than in the run. "
                        "One of its functions may depend on chance, the clock or a changed file."
                    )
                have, kept = self._loaded.get((stage, node), (NOWHERE, objects([])))
                have = np.concatenate([have, wanted[node[1]]])
                order = np.argsort(have, kind="stable")
                self._loaded[stage, node] = have[order], np.append(kept, objects(values))[order]
        copies = {}
        for node, positions in found.items():
            have, kept = self._loaded[stage, node]
            values = kept[np.searchsorted(have, positions)].tolist()
            immutable = set(map(type, values)) <= _IMMUTABLE
            copies[node] = values if immutable else pickle.loads(pack(values))
        return copies

    def _read(self, stage: int, step: int, wanted: dict[int, Positions]) -> dict[Node, list[Any]]:
        operator = self.plan[step].operator
        if isinstance(operator, Text):
            lines = {at: self.tracer.texts(stage, (step, at), each) for at, each in wanted.items()}
            return {
                (step, at): list(each if operator.unicode else map(str.encode, each))
                for at, each in lines.items()
            }
        return self.scan(stage, functools.partial(select, wanted), step, list(wanted))
