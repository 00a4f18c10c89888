"""Runs the plan on chosen records in this process, keeping every step's values.

It uses the operators that tasks use. Each record stays in its partition and order, crashes are
trapped, and prints and accumulator updates are dropped.
"""

import dataclasses
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ...analyzer.closures import Adapter
from ...analyzer.search.records import Records, Ref
from ...analyzer.steps import (
    Combine,
    Concat,
    Each,
    Fetch,
    Group,
    Join,
    Node,
    Number,
    Opaque,
    Route,
    Sample,
    Step,
    Stored,
)
from ..lineage.files import Edge
from ..lineage.links import Positions, Slice
from ..lineage.walk import Reached, as_found, walk
from ..stages.batches import Batch, pick
from ..stages.live.channel import ControlChannel
from ..stages.live.fatal import FatalRecords
from ..stages.operators import OPERATORS
from ..stages.operators.fused import fused, run_ending_at
from ..stages.operators.shuffle import Parcel, fetch, route
from ..stages.running import Running, dry_run, working
from ..stages.scope import Halt, TaskScope
from ..stages.stage import TaskCrash, TaskReport, TaskSettings, parent_nodes
from .origins import UNKNOWN, Origins, Within

Observer = Callable[[Step, Ref, Any], None]  # a step, and the record that is about to enter it
_SETTINGS = TaskSettings(on_crash="skip", memory=1 << 62, quiet=True)


class RddReplay(TaskScope):
    def __init__(
        self,
        steps: Sequence[Step],
        start: dict[Node, tuple[Positions, list[Any]]],
        edges_in_run: Callable[[Node], list[Edge]],
        shared: Callable[[int], bytes],
        hold: Records | None = None,
        adapt: Adapter | None = None,
        observer: Observer | None = None,
        channel: ControlChannel | None = None,
        keep: Callable[[Any], Any] | None = None,
    ) -> None:
        """`steps` come parents first; `start` has the run's positions and values to begin with.

        `keep` is called on each record before a later step can change it, for `kept`.
        """
        super().__init__(dataclasses.replace(_SETTINGS, channel=channel), TaskReport(-1, 0), adapt)
        self.tracing = True
        self.steps = {step.id: step for step in steps}
        self.root = steps[-1].id
        self.values: dict[Node, list[Any]] = {node: values for node, (_, values) in start.items()}
        self._keep = keep
        self.kept = {node: [*map(keep, own)] for node, own in self.values.items()} if keep else {}
        self._start = {node: positions for node, (positions, _) in start.items()}
        self._started = frozenset(step for step, _ in start)
        self._origins = Origins(self._start, edges_in_run)
        self._edges: list[Edge] = []
        self._parcels: dict[Node, list[Parcel]] = defaultdict(list)  # by Route step and bucket
        self._hold = None if hold is None else as_found(hold)
        self._observer = observer
        self._entering: dict[Node, list[Any]] = {}
        later = [step for step in steps if step.parents and step.id not in self._started]
        self.fatal_records = FatalRecords.at(channel)
        with working(Running(-1, 0, shared, adapt=adapt)), dry_run():
            if self.fatal_records:
                self.fatal_records.find_for_replay(lambda: self._run(later))
            self._run(later)

    @property
    def outputs(self) -> dict[Ref, Any]:
        return self.at(self.root)

    @property
    def crashes(self) -> list[TaskCrash]:
        """The crashes, with the positions that their records have in the replay."""
        return self.report.crashes

    @property
    def links(self) -> Sequence[Edge]:
        return self._edges

    def at(self, step: int) -> dict[Ref, Any]:
        return {
            (*node, position): value
            for node in sorted(node for node in self.values if node[0] == step)
            for position, value in enumerate(self.values[node])
        }

    def __getitem__(self, ref: Ref) -> Any:
        return self.values[ref[:2]][ref[2]]

    def backward(self, records: Records) -> Reached:
        return self._walk(records, forward=False)

    def forward(self, records: Records) -> Reached:
        return self._walk(records, forward=True)

    def in_run(self, records: Records) -> Records:
        """Returns the run's names for those of these records that the replay began with."""
        found = as_found(records).items()
        return Records({n: self._start[n][at].tolist() for n, at in found if n in self._start})

    def in_replay(self, records: Records) -> Records:
        """Returns the replay's names for those of these records of the run that it began with."""
        return Records(
            {
                node: np.flatnonzero(np.isin(self._start[node], positions)).tolist()
                for node, positions in as_found(records).items()
                if node in self._start
            }
        )

    def tap(self, step: Step, parent: Node) -> Callable[[Any], None] | None:
        entering = self._entering[parent] = []
        if (keep := self._keep) and parent not in self.values:
            return lambda value: entering.append(keep(value))
        if not (observer := self._observer):
            return None if parent in self.values else entering.append

        def observe(value: Any) -> None:
            observer(step, (*parent, len(entering)), value)
            entering.append(value)

        return observe

    def retract(self, node: Node, count: int, crashed: bool) -> None:
        super().retract(node, count, crashed)
        del self._entering[node][count:]

    def positions_in_run(self, node: Node) -> list[int]:
        positions = self._origins.of(node, len(self.values[node])).tolist()
        # A record that the run did not have is numbered after the one before it.
        known = itertools.accumulate(positions, lambda a, b: max(a + 1, b), initial=UNKNOWN)
        return list(known)[1:]

    def position_in_run(self, node: Node, position: int) -> int:
        return int(self._origins.of(node, position + 1)[position])

    def copies_in_run(self, sample: Node, parent: Node) -> Iterator[int]:
        return iter(self._origins.copies(sample, parent, len(self.values[parent])))

    def _walk(self, records: Records, forward: bool) -> Reached:
        trace = walk(self._edges, as_found(records), forward)
        trace.sources = self._started
        return trace

    def _run(self, steps: list[Step]) -> None:
        readers = Counter(parent for step in steps for parent in step.parents)
        elementwise = {step.id for step in steps if isinstance(step.operator, Each)}
        # A step that only the next one reads stays inside that one's loop, as it does in a task.
        inner = {parent for step in elementwise for parent in self.steps[step].parents}
        # Answers to equal records differ by position, which is known only between loops.
        by_position = bool(self._answers and self._answers.tell_copies_apart)
        inner = {step for step in inner & elementwise if readers[step] == 1 and not by_position}
        runs: dict[int, list[Step]] = {}
        done: set[int] = set()
        for step in reversed(steps):
            if step.id in elementwise and step.id not in done:
                runs[step.id] = run_ending_at(step, self.steps, inner.__contains__)
                done.update(member.id for member in runs[step.id][:-1])
        held = {
            parent
            for step in steps
            if self._hold is not None and isinstance(step.operator, Combine | Group | Join | Route)
            for parent in step.parents
        }
        numbered = bool(held) or any(isinstance(step.operator, Number | Sample) for step in steps)
        busy: dict[int, set[int]] = defaultdict(set)  # the partitions that have records, by step
        for step_id, partition in self.values:
            busy[step_id].add(partition)
        for step in steps:
            if step.id in done:
                continue
            run = runs.get(step.id, [step])
            for partition in self._partitions(run[0], busy):
                self._compute(run, partition)
                edges, self._links = self.edges(), []
                if numbered or by_position:
                    self._origins.follow(edges)
                if step.id in held and not isinstance(step.operator, Route):
                    edges = self._held((step.id, partition), edges)
                self._edges += edges
                if self.values.get((step.id, partition)):
                    busy[step.id].add(partition)

    def _partitions(self, step: Step, busy: dict[int, set[int]]) -> list[int]:
        match step.operator:
            case Opaque():  # it may yield something from nothing
                return list(range(step.partitions))
            case Fetch():
                return sorted(
                    bucket for sender, bucket in self._parcels if sender == step.parents[0]
                )
            case Concat(pieces):
                return [
                    partition
                    for partition, own in enumerate(pieces)
                    if any(part in busy[step.parents[index]] for index, part in own)
                ]
        return sorted(set().union(*(busy[parent] for parent in step.parents)))

    def _compute(self, run: list[Step], partition: int) -> None:
        step = run[-1]
        self.namespaces = dict.fromkeys((member.id for member in run), {})  # noqa: RUF024
        values: list[Any] = []
        try:
            for batch in self._batches(run, partition):
                values += batch
        except Halt as halt:
            self.halted(halt)
        for member in run[:-1]:
            inner = self.kept if self._keep else self.values
            inner[member.id, partition] = self._entering[member.id, partition]
        if not isinstance(step.operator, Route):
            self.values[step.id, partition] = values
            if self._keep and not isinstance(step.operator, Fetch | Stored):
                self.kept[step.id, partition] = [*map(self._keep, values)]

    def _batches(self, run: list[Step], partition: int) -> Iterable[Batch]:
        step, parents = run[0], parent_nodes(run[0], partition)
        match step.operator:
            case Each():
                return fused(self, run, partition, [self.values[parents[0]]])
            case Fetch():
                return fetch(self, step, partition, self._parcels[step.parents[0], partition])
            case Stored():
                self.link((step.id, partition), parents[0], Slice())
                return [self.values[parents[0]]]
            case Route():
                for bucket, pairs in route(self, step, partition, self._input(step, parents[0])):
                    self._parcels[step.id, bucket].append((partition, pairs))
                return []
        inputs = [self._input(step, parent) for parent in parents]
        return OPERATORS[type(step.operator)](self, step, partition, inputs)

    def _input(self, step: Step, parent: Node) -> Iterator[Batch]:
        values = self.values.get(parent, [])
        if self._observer:
            for position, value in enumerate(values):
                self._observer(step, (*parent, position), value)
                yield [value]
        elif values:
            yield values

    def _held(self, node: Node, edges: list[Edge]) -> list[Edge]:
        """Drops the node's records that the run had and the trace does not."""
        assert self._hold is not None
        origins = self._origins.of(node, len(self.values[node]))
        kept = np.flatnonzero((origins == UNKNOWN) | np.isin(origins, self._hold.get(node, [])))
        self.values[node] = pick(self.values[node], kept)
        self._origins.keep(node, kept)
        return [
            edge._replace(link=Within(kept, edge.link)) if edge.child == node else edge
            for edge in edges
        ]
