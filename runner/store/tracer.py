"""Traces records through a stored run. It reads the record and the lineage files, and no pickle."""

import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

from ...analyzer.errors import Refusal
from ...analyzer.search.records import Records, Ref
from ...analyzer.steps import Node
from ..inputs import check_unchanged, lines_before, read_lines
from ..lineage.files import DamagedLineage, Edge, TaskLineage
from ..lineage.links import BUCKET, NOWHERE, Positions, distinct
from ..lineage.walk import Found, Holder, Reached, as_found, load, merge, take, walk_task
from .record import RunRecord, StageRecord

Result = TypeVar("Result")
Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class InputLine(NamedTuple):
    ref: Ref
    source: str
    line: int
    text: str


class Tracer:
    def __init__(
        self,
        record: RunRecord,
        folder: str,
        capture: Callable[[int], None] = lambda _: None,
        recapture: Callable[[int, int], bool] = lambda stage, task: False,
    ) -> None:
        """`capture` makes up the lineage that reuse deferred, up to a stage.

        `recapture` writes a task's damaged lineage again, if it can.
        """
        self.capture, self.recapture = capture, recapture
        self.record, self.folder = record, folder
        self.mapper: Mapper = map  # where lineage is read: here, or on an engine's workers
        self.holder: Holder = dict  # a cluster's traces are kept `Compact`
        self.sources = frozenset(step.id for step in record.steps if not step.parents)

    def backward(self, stage: int, records: Records) -> Reached:
        """Returns what these records, of that stage or of one that feeds it, came from."""
        self.capture(stage)
        trace, pending = Reached(self.holder({}), self.sources), self.holder(as_found(records))
        for each in reversed(self.record.stages_upto(stage)):
            seeds = take(pending, set(each.steps), self.holder)
            for node in seeds:
                del pending[node]
            reached = self._walk(each, seeds, forward=False)
            roots = {self.record.stages[feed].root for feed in each.feeds.values()}
            merge(pending, take(reached.found, roots, self.holder))
            trace.add(reached)
        return trace

    def forward(self, stage: int, records: Records) -> Reached:
        """Returns what these records went into, as far as that stage's outputs."""
        self.capture(stage)
        trace, start = Reached(self.holder({}), self.sources), as_found(records)
        outputs: dict[int, Found] = {}
        for each in self.record.stages_upto(stage):
            seeds = take(start, set(each.steps), self.holder)
            for feed in each.feeds.values():
                merge(seeds, outputs[feed])
            reached = self._walk(each, seeds, forward=True)
            outputs[each.id] = take(reached.found, {each.root}, self.holder)
            trace.add(reached)
        return trace

    def owner(self, stage: int, step: int) -> StageRecord:
        """Returns the last stage up to that one in which the step ran."""
        return next(each for each in reversed(self.record.stages_upto(stage)) if step in each.steps)

    def edges_into(self, stage: int, node: Node) -> list[Edge]:
        for lineage in self._lineages(stage, node):
            if edges := [edge for edge in lineage.edges if edge.child == node]:
                return edges
        return []

    def texts(self, stage: int, node: Node, positions: Positions) -> Iterator[str]:
        """Yields the lines at those positions of a text source's partition."""
        split = self.record.steps[node[0]].splits[node[1]]
        check_unchanged(split)
        for lineage in self._lineages(stage, node):
            if (lines := lineage.lines.get(node)) and lines.counts.sum() > positions[-1]:
                return read_lines(split, lines.offsets, lines.counts, positions)
        raise Refusal(f"This action did not read that far into {split.name}.")

    def lines(self, stage: int, records: Records) -> Iterator[InputLine]:
        """Yields the file, line number and text of those records that text sources read."""
        for node, positions in as_found(records).items():
            if splits := self.record.steps[node[0]].splits:
                texts, first = self.texts(stage, node, positions), self.first_line(node)
                for position, text in zip(positions.tolist(), texts, strict=True):
                    yield InputLine((*node, position), splits[node[1]].name, first + position, text)

    def first_line(self, node: Node) -> int:
        """Returns the number, in its file, of the first line of a text source's partition."""
        step, partition = self.record.steps[node[0]], node[1]
        start = next(at for at in range(partition, -1, -1) if not step.splits[at].start)
        counts = [step.totals.get(earlier) for earlier in range(start, partition)]
        if None in counts:
            return lines_before(step.splits[partition]) + 1
        return sum(filter(None, counts)) + 1

    def _lineages(self, stage: int, node: Node) -> Iterator[TaskLineage]:
        self.capture(stage)
        for each in reversed(self.record.stages_upto(stage)):
            if node[0] in each.steps:
                for task in self._tasks(each, {node: NOWHERE}):
                    yield self._repairing(functools.partial(load, self.folder, each.id, task))

    def _walk(self, stage: StageRecord, seeds: Found, forward: bool) -> Reached:
        tasks = self._tasks(stage, seeds)
        walker = functools.partial(walk_task, self.folder, stage.id, forward, self.holder)

        def walk_all() -> Reached:
            trace = Reached(self.holder(seeds))
            for reached in self.mapper(walker, list(tasks.items())) if tasks else ():
                trace.add(reached)
            return trace

        return self._repairing(walk_all)

    def _repairing(self, read: Callable[[], Result]) -> Result:
        repaired = set()
        while True:
            try:
                return read()
            except DamagedLineage as damage:
                task = damage.stage, damage.partition
                if task in repaired or not self.recapture(*task):
                    raise
                repaired.add(task)

    def _tasks(self, stage: StageRecord, seeds: Found) -> dict[int, Found]:
        """Returns the seeds, shared out among the tasks that may hold them."""
        if not self.record.lineage:
            raise Refusal("This run was stored without lineage. Run it again without --no-lineage.")
        steps = self.record.steps
        ran = set(stage.traced)
        rearranged = any(steps[step].operator == "Concat" for step in stage.steps)
        tasks: dict[int, Found] = defaultdict(lambda: self.holder({}))
        for (step, partition), positions in seeds.items():
            holders: Iterable[int] = [partition]
            if step != stage.root and rearranged:
                holders = ran
            elif step != stage.root and steps[step].operator == "Route":
                holders = distinct(positions // BUCKET).tolist()
            for task in ran.intersection(holders):
                tasks[task][step, partition] = positions
        return tasks
