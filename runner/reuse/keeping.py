"""Fingerprints a run as it goes, and files its results for later runs."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import networkx as nx

from ...analyzer.closures import Closure
from ...analyzer.plan import Plan
from ...analyzer.reuse.fingerprints import digest
from ...analyzer.reuse.functions import Facts, examine
from ...analyzer.reuse.outline import Outline
from ...analyzer.steps import (
    Combine,
    Concat,
    Each,
    Fetch,
    Group,
    Join,
    Number,
    Route,
    Sample,
    Sort,
    Split,
    Step,
    Stored,
    Text,
)
from ..engines.engine import Engine
from ..inputs import files, lines
from ..stages.stage import Stage, Summary, TaskReport
from ..store.blocks import BlockStore, write_blocks
from ..store.folder import RunFolder
from ..store.record import RunRecord
from .catalogue import NAME, Catalogue, KeptResult, KeptTask, save_summary
from .contents import Content, content_of
from .examining import examine_data, fingerprinter_for
from .imports import Imports
from .tasks import is_repeatable, lines_folded, splits_of, stages_before, task_key

MOST_SUMMARIES = 8  # a job that iterates would otherwise keep every round
_MODELLED = Text | Each | Number | Concat | Group | Join | Sort | Route | Fetch | Stored


class Keeper:
    def __init__(self, folder: RunFolder, record: RunRecord) -> None:
        self.folder, self.record = folder, record
        self.outline = Outline()
        self.fingerprinter = fingerprinter_for(record.script)
        self.reports: dict[tuple[int, int], TaskReport] = {}
        self._imports = Imports(record.script)
        self._facts: dict[Closure | int, Facts] = {}  # by closure, or by Given step
        self._summaries: dict[int, tuple[Stage, dict[int, Summary]]] = {}
        self._checkpoints: dict[tuple[int, int], tuple[Split, bytes]] = {}  # by task
        self._hashing = ThreadPoolExecutor(1)
        self._contents: dict[Split, Future[Content | None]] = {}

    def freeze(self, functions: Sequence[Any]) -> Closure:
        facts = examine(functions, self.fingerprinter)  # first, since that names their classes
        closure = Closure.freeze(*functions)
        self._facts[closure] = facts
        return closure

    def given(self, step: int, partitions: Sequence[list[bytes]]) -> None:
        self._facts[step] = examine_data(partitions, self.fingerprinter)

    def catch_up(self, plan: Plan, engine: Engine) -> None:
        steps = [plan[at] for at in range(len(self.outline), len(plan.graph))]
        facts = self._imports.confirmed(list(map(self._facts_of, steps)), engine)
        for step, known in zip(steps, facts, strict=True):
            self.outline.add(step, known)

    def with_summaries(self, stage: Stage) -> Stage:
        """The stage, set to report its aggregates."""
        summaries = {}
        for step in stage.steps.values() if stage.limit is None else ():
            start, run = self.outline.run_ending_at(step.id)
            followers = [each.operator for each in stage.steps.values() if step.id in each.parents]
            if isinstance(start.operator, Group):  # its groups are as large as the input
                shapes = [each.operator for each in run]
                wanted = (
                    bool(run) and all(map(_is_map, shapes)) and not any(map(_is_map, followers))
                )
            else:
                wanted = isinstance(start.operator, Combine) and not run
            shuffled = wanted and isinstance(self.outline[start.parents[0]].operator, Fetch)
            room = step.id not in self._summaries and len(self._summaries) < MOST_SUMMARIES
            if shuffled and room and self.outline[step.id].deep:
                summaries[step.id], self._summaries[step.id] = start.id, (stage, {})
        return dataclasses.replace(stage, summaries=summaries)

    def with_checkpoints(self, stage: Stage) -> Stage:
        """A file's last split may run over a block's size, and an append will then cut it there."""
        tasks = range(stage.partitions if lines_folded(self.outline, stage.root) else 0)
        checkpoints = {
            partition: split.start + files.BLOCK_SIZE - 2 * lines.BATCH_BYTES
            for partition in tasks
            for split in splits_of(stage, partition)
            if split.end - split.start > files.BLOCK_SIZE
        }
        return dataclasses.replace(stage, checkpoints=checkpoints)

    def task_finished(
        self, report: TaskReport, stage: Stage, known: Mapping[Split, Content]
    ) -> None:
        """The `known` contents need not be read again."""
        if report.crashes or report.stopped or stage.root >= len(self.outline):
            return
        for (step, partition), summary in report.summaries.items():
            self._summaries[step][1][partition] = summary
        self.reports[report.stage, report.partition] = dataclasses.replace(
            report, summaries={}, checkpoint=None
        )
        if report.checkpoint:
            [split] = splits_of(stage, report.partition)
            first = dataclasses.replace(split, end=report.checkpoint[0] - 1)
            self._contents[first] = self._hashing.submit(content_of, first)
            self._checkpoints[stage.id, report.partition] = first, report.checkpoint[1]
        for split in splits_of(stage, report.partition):
            if split not in known and split not in self._contents and self.outline[stage.root].deep:
                self._contents[split] = self._hashing.submit(content_of, split)

    def save(
        self, stages: Sequence[Stage], bases: list[str], known: Mapping[Split, Content]
    ) -> None:
        catalogue = Catalogue(script=self.record.script, outline=self.outline, bases=bases)
        blocks, graph = BlockStore(self.folder.private), self.outline.graph
        # What follows a skipped or corrected record is not what the code alone would give.
        crashed = {crash.step for crash in self.record.crashes}
        tainted = crashed.union(*(nx.descendants(graph, step) for step in crashed if step in graph))
        kept: dict[int, int] = defaultdict(int)
        for (stage_id, partition), report in self.reports.items():
            stage = stages[stage_id]
            is_here = os.path.exists(blocks.task_path(stage_id, partition))
            sound = is_repeatable(self.outline, stage) and tainted.isdisjoint(stage.feeds)
            if sound and (is_here or report.shelved):
                splits, task = splits_of(stage, partition), KeptTask(tuple(stage.steps), report)
                catalogue.tasks[task_key(self.outline, stage, partition, splits)] = task
                kept[stage_id] += is_here
                if stage.routes and splits and is_here:
                    catalogue.folds[task_key(self.outline, stage, partition, splits, False)] = task
                if checkpoint := self._checkpoints.get((stage_id, partition)):
                    task = dataclasses.replace(task, checkpoint=True)
                    write_blocks(task.fold_path(blocks), [(0, checkpoint[1])])
                    catalogue.folds[
                        task_key(self.outline, stage, partition, checkpoint[:1], False)
                    ] = task
        for step in self.record.steps:
            if len(step.totals) == step.partitions:
                catalogue.counts[step.id] = sum(step.totals.values())
        for stage in stages:
            root = stage.steps[stage.root]
            last = stage.steps[root.parents[0]] if stage.routes else root
            readable = not stage.routes or isinstance(last.operator, Combine)
            if readable and kept[stage.id] == stage.partitions:
                self._note_result(catalogue, last.id, stage, stage.id)
        for step_id, (stage, parts) in self._summaries.items():
            if len(parts) == self.outline[step_id].partitions and step_id not in tainted:
                save_summary(self.folder, step_id, [parts[at] for at in sorted(parts)])
                self._note_result(catalogue, step_id, stage, None)
        read = (each.result() for each in self._contents.values())
        catalogue.contents = [*known.values(), *filter(None, read)]
        self.folder.save_private(NAME, catalogue)

    def _note_result(
        self, catalogue: Catalogue, step: int, stage: Stage, blocks: int | None
    ) -> None:
        # A stage that was itself served from a stored result says nothing of the cost.
        if step in catalogue.counts and not self.record.stages[stage.id].deferred:
            seconds = sum(self.record.stages[stage.id].seconds.values())
            before = sum(
                sum(self.record.stages[each.id].seconds.values()) for each in stages_before(stage)
            )
            routed = blocks is not None and stage.routes
            count = catalogue.counts[step]
            catalogue.results.append(KeptResult(step, count, blocks, routed, seconds, before))

    def close(self) -> None:
        self._hashing.shutdown(cancel_futures=True)

    def _facts_of(self, step: Step) -> Facts:
        if step.closure and isinstance(step.operator, Sample):  # chance, but from a seed
            return Facts(digest(step.closure.pickled))
        if step.closure or not isinstance(step.operator, _MODELLED):
            return self._facts.get(step.closure or step.id, Facts(doubt="is computed by Spark"))
        return Facts()


def _is_map(operator: object) -> bool:
    return isinstance(operator, Each) and operator.kind == "map"
