"""Fingerprints a run as it goes, and files its results for later runs."""

import dataclasses
import functools
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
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
from ..engines.spark.masters import is_cluster
from ..inputs import files, lines
from ..stages.stage import Stage, Summary, TaskReport
from ..store.blocks import BlockStore, write_blocks
from ..store.folder import RunFolder
from ..store.record import RunRecord
from .catalogue import NAME, Catalogue, KeptResult, KeptTask, save_summary
from .contents import Content, content_of, keep_copy
from .examining import examine_data, fingerprinter_for
from .imports import Imports
from .tasks import fold_key, is_repeatable, lines_folded, splits_of, stages_before, task_key

MOST_SUMMARIES = 8  # a job that iterates would otherwise keep every round
MOST_COPIED = 1 << 30  # bytes of one `textFile`
_MODELLED = Text | Each | Number | Concat | Group | Join | Sort | Route | Fetch | Stored


class Keeper:
    def __init__(
        self, folder: RunFolder, record: RunRecord, copies: bool, caches: Sequence[Path]
    ) -> None:
        """`copies` keeps the lines that are folded, which the earlier `caches` may have already."""
        self.folder, self.record, self.copies, self.caches = folder, record, copies, caches
        self.outline = Outline()
        self.fingerprinter = fingerprinter_for(record.script)
        self._reports: dict[tuple[int, int], TaskReport] = {}
        self._imports = Imports(record.script)
        self._facts: dict[Closure | int, Facts] = {}  # by closure, or by Given step
        self._summaries: dict[int, tuple[Stage, dict[int, Summary]]] = {}
        self._checkpoints: dict[tuple[int, int], tuple[Split, bytes]] = {}  # by task
        self._reading = ThreadPoolExecutor(1)
        self._contents: dict[Split, Future[Content | None]] = {}
        self._copies: dict[tuple[int, int], Future[Content | None]] = {}  # by task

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
        if report.stopped or stage.root >= len(self.outline):
            return
        task = stage.id, report.partition
        self._reports[task] = dataclasses.replace(report, summaries={}, checkpoint=None)
        if not report.crashes:
            for (step, partition), summary in report.summaries.items():
                self._summaries[step][1][partition] = summary
        splits = splits_of(stage, report.partition) if self.outline[stage.root].deep else []
        if report.checkpoint:
            first = dataclasses.replace(splits[0], end=report.checkpoint[0] - 1)
            self._contents[first] = self._reading.submit(content_of, first)
            self._checkpoints[task] = first, report.checkpoint[1]
        for split in splits:
            if split not in self._contents:
                self._contents[split] = self._reading.submit(_content, split, known.get(split))
        if self._is_base(report, stage):
            self._copies[task] = self._reading.submit(self._copied, self._contents[splits[0]])

    def save(self, stages: Sequence[Stage], bases: list[str]) -> None:
        catalogue = Catalogue(script=self.record.script, outline=self.outline, bases=bases)
        graph = self.outline.graph
        # What follows a skipped record is not what the code alone would give.
        crashed = {crash.step for crash in self.record.crashes}
        tainted = crashed.union(*(nx.descendants(graph, step) for step in crashed if step in graph))
        kept: Counter[int] = Counter()
        for (stage_id, _), report in self._reports.items():
            stage = stages[stage_id]
            if is_repeatable(self.outline, stage) and tainted.isdisjoint(stage.feeds):
                kept[stage_id] += self._note_task(catalogue, stage, report)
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
        catalogue.contents = list(filter(None, map(Future.result, self._contents.values())))
        self.folder.save_private(NAME, catalogue)

    def _is_base(self, report: TaskReport, stage: Stage) -> bool:
        """Whether a change to the task's lines could be served as a delta, given their copy."""
        run = lines_folded(self.outline, stage.root)
        if not (self.copies and run and report.traced) or is_cluster(self.record.master):
            return False
        text = self.outline[run[0].parents[0]].operator
        assert isinstance(text, Text)
        steps = {step.id for step in run}
        return sum(split.end - split.start for split in text.splits) <= MOST_COPIED and all(
            crash.step in steps and crash.count == len(crash.records) for crash in report.crashes
        )

    def _copied(self, read: Future[Content | None]) -> Content | None:
        content = read.result()
        return content if content and keep_copy(content, self.folder.private, self.caches) else None

    def _note_task(self, catalogue: Catalogue, stage: Stage, report: TaskReport) -> bool:
        """Whether its blocks are on this machine, and hold all that they should."""
        blocks, name = BlockStore(self.folder.private), (stage.id, report.partition)
        task, is_here = (
            KeptTask(tuple(stage.steps), report),
            os.path.exists(blocks.task_path(*name)),
        )
        if is_here and name in self._copies and (content := self._copies[name].result()):
            catalogue.copied.setdefault(fold_key(self.outline, stage), []).append((content, task))
        if report.crashes or not (is_here or report.shelved):
            return False
        key = functools.partial(task_key, self.outline, stage, report.partition)
        splits = splits_of(stage, report.partition)
        catalogue.tasks[key(splits)] = task
        if is_here and lines_folded(self.outline, stage.root):
            catalogue.folds[key(splits, routed=False)] = task
        if name in self._checkpoints:
            first, fold = self._checkpoints[name]
            task = dataclasses.replace(task, checkpoint=True)
            catalogue.folds[key([first], routed=False)] = task
            write_blocks(task.fold_path(blocks), [(0, fold)])
        return is_here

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
        self._reading.shutdown(cancel_futures=True)

    def _facts_of(self, step: Step) -> Facts:
        if step.closure and isinstance(step.operator, Sample):  # chance, but from a seed
            return Facts(digest(step.closure.pickled))
        if step.closure or not isinstance(step.operator, _MODELLED):
            return self._facts.get(step.closure or step.id, Facts(doubt="is computed by Spark"))
        return Facts()


def _content(split: Split, known: Content | None) -> Content | None:
    return known or content_of(split)


def _is_map(operator: object) -> bool:
    return isinstance(operator, Each) and operator.kind == "map"
