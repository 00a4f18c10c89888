"""Fingerprints a run as it goes, and files its results for later runs."""

import dataclasses
import functools
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from concurrent import futures
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import networkx as nx

from ...analyzer.closures import Closure
from ...analyzer.plan import Plan
from ...analyzer.reuse.fingerprints import digest
from ...analyzer.reuse.functions import FunctionFacts, examine
from ...analyzer.reuse.outline import Outline
from ...analyzer.steps import (
    Combine,
    Concat,
    Each,
    Fetch,
    Group,
    Join,
    Number,
    Relation,
    Route,
    Sample,
    Sort,
    Split,
    Step,
    Stored,
    Text,
)
from ..engine import Engine
from ..inputs import files, lines
from ..masters import is_cluster
from ..stages.blocks import unpack_all
from ..stages.stage import Stage, Summary, TaskEffects, TaskReport
from ..store.blocks import BlockStore, write_blocks
from ..store.folder import RunFolder
from ..store.record import RunRecord
from ..surface.shipped.parts import WholeFile
from .baseline import BaselineObserver
from .catalogue import NAME, VERSION, Catalogue, EarlierRun, KeptResult, KeptTask, save_summary
from .contents import Content, content_of, keep_copy
from .examining import examine_data, fingerprinter_for
from .inspection import ImportCheck
from .state import WorkerState
from .tasks import fold_key, lines_folded, splits_of, stages_before, task_key
from .versions import InputVersions
from .workers import workers_of

MOST_SUMMARIES = 8  # a job that iterates would otherwise keep every round
MOST_COPIED = 1 << 30  # bytes of one `textFile`
_MODELLED = Text | Each | Number | Concat | Group | Join | Sort | Route | Fetch | Stored


class ResultKeeper:
    def __init__(
        self, folder: RunFolder, record: RunRecord, copies: bool, earlier: Sequence[EarlierRun]
    ) -> None:
        """With `copies`, the folded lines are kept too, unless the `earlier` runs have them."""
        self.folder, self.record, self.copies = folder, record, copies
        self.caches = [run.folder.private for run in earlier]
        self.outline = Outline()
        baselines, private = (run.catalogue.baseline for run in earlier), str(folder.private)
        self.observer = BaselineObserver(record.script, record.arguments, private, baselines)
        self.inputs = InputVersions(
            self.outline.versions, (run.catalogue.inputs for run in earlier)
        )
        self.state = WorkerState(record.script, self.outline)
        self.effects: dict[int, str] = {}  # that were observed, by the last step of their stage
        self._unsound: set[int] = set()  # steps that had effects or changing inputs, and later ones
        self._before_change: set[int] | None = None  # the stages that ran before the baseline's
        self.fingerprinter = fingerprinter_for(record.script)
        self._reports: dict[tuple[int, int], TaskReport] = {}
        self._imports = ImportCheck(record.script, self.observer.note)
        self._facts: dict[Closure | int, FunctionFacts] = {}  # by closure, or by Given step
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
        if not (files := _whole_files(partitions)):
            self._facts[step] = examine_data(partitions, self.fingerprinter)
            return
        self.inputs.add(step, (file for each in files for file in each))
        self._facts[step] = FunctionFacts(digest(list(map(self.outline.inputs, files))))

    def before_action(self, top: Stage, plan: Plan, engine: Engine, reuses: bool) -> None:
        self.observer.before_action(workers_of(engine))
        if self.observer.change and self._before_change is None:
            self._before_change = {stage for stage, _ in self._reports}
        steps = [plan[at] for at in range(len(self.outline), len(plan.graph))]
        facts = self._imports.confirmed(list(map(self._facts_of, steps)), engine)
        for step, known in zip(steps, facts, strict=True):
            if isinstance(step.operator, Text):
                self.inputs.add(step.id, step.operator.splits)
            self.outline.add(step, known)
        stages = self.state.before_action(
            top, self._facts.get(top.consumer) if top.consumer else None
        )
        changed = self.inputs.changed_readers({s for each in stages for s in each.steps if reuses})
        self._distrust(changed | {s.id for s in steps if self._unsound.intersection(s.parents)})
        if any(isinstance(step.operator, Relation) for step in steps):
            self.state.changed_by(None)  # its udfs run on the same workers

    def is_sound(self, stage: Stage) -> bool:
        """Whether nothing has been seen that its fingerprint leaves out."""
        if self._before_change is not None and stage.id not in self._before_change:
            return False
        return self._unsound.isdisjoint(stage.steps) and not self.state.affects(stage)

    def with_summaries(self, stage: Stage) -> Stage:
        """Returns the stage, set to report its aggregates."""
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
        """Sets a checkpoint in a split over a block's size, where an append would cut it."""
        tasks = range(stage.partitions if lines_folded(self.outline, stage.root) else 0)
        checkpoints = {
            partition: split.start + files.BLOCK_SIZE - 2 * lines.BATCH_BYTES
            for partition in tasks
            for split in splits_of(stage, partition)
            if split.end - split.start > files.BLOCK_SIZE
        }
        return dataclasses.replace(stage, checkpoints=checkpoints)

    def task_finished(
        self, report: TaskReport, stage: Stage, known: Mapping[tuple[Split, str], Content]
    ) -> None:
        """Notes a task's results. The `known` contents need not be read again."""
        if report.stopped or stage.root >= len(self.outline):
            return
        task = stage.id, report.partition
        self._reports[task] = dataclasses.replace(
            report, summaries={}, checkpoint=None, observed=TaskEffects()
        )
        self._note_observed(report.observed, stage)
        if not report.crashes:
            for (step, partition), summary in report.summaries.items():
                self._summaries[step][1][partition] = summary
        splits = splits_of(stage, report.partition) if self.outline[stage.root].deep else []
        if report.checkpoint:
            first = dataclasses.replace(splits[0], end=report.checkpoint[0] - 1)
            self._contents[first] = self._reading.submit(
                content_of, first, self.outline.versions[first.url]
            )
            self._checkpoints[task] = first, report.checkpoint[1]
        for split in splits:
            if split not in self._contents:
                file = split, self.outline.versions[split.url]
                self._contents[split] = self._reading.submit(_content, *file, known.get(file))
        if self._is_base(report, stage):
            self._copies[task] = self._reading.submit(self._copied, self._contents[splits[0]])

    def save(self, stages: Sequence[Stage], bases: list[str]) -> None:
        # Hashing must be over before the files are seen to be unchanged.
        contents = list(filter(None, map(Future.result, self._contents.values())))
        futures.wait(self._copies.values())
        baseline, changed = self.observer.finish(), self.inputs.changed_readers()
        self._distrust(changed)
        if any(baseline.edited()):  # a worker may have read either version
            self._before_change = set()
        catalogue = Catalogue(
            VERSION, self.record.script, baseline, self.inputs.versions, self.outline
        )
        catalogue.bases = bases
        catalogue.contents = [each for each in contents if not self.inputs.has_changed(each.split)]
        catalogue.is_steady = not (changed or self.state.is_changed) and self._before_change is None
        catalogue.repeatable = {
            stage.id
            for stage in stages
            if stage.root < len(self.outline)
            and self.outline[stage.root].deep
            and self.is_sound(stage)
        }
        graph = self.outline.graph
        # What follows a skipped record is not what the code alone would give.
        crashed = {crash.step for crash in self.record.crashes}
        tainted = crashed.union(*(nx.descendants(graph, step) for step in crashed if step in graph))
        kept: Counter[int] = Counter()
        for (stage_id, _), report in self._reports.items():
            stage = stages[stage_id]
            if (
                stage_id in catalogue.repeatable
                and stage.is_whole
                and tainted.isdisjoint(stage.feeds)
            ):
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
            if (
                len(parts) == self.outline[step_id].partitions
                and step_id not in tainted
                and stage.id in catalogue.repeatable
            ):
                save_summary(self.folder, step_id, [parts[at] for at in sorted(parts)])
                self._note_result(catalogue, step_id, stage, None)
        self.folder.save_private(NAME, catalogue)

    def _note_observed(self, observed: TaskEffects, stage: Stage) -> None:
        self.observer.note(observed)
        if observed.left_state:
            self.state.changed_by(stage)
        effect = observed.effect or "changes a module or a broadcast value" * observed.left_state
        if effect and self.outline[stage.root].deep and stage.root not in self.effects:
            steps = [step.id for step in stage.steps.values() if step.closure]
            if steps and not stage.consumer:
                self.effects[stage.root] = effect
                self._distrust(steps)

    def _distrust(self, steps: Iterable[int]) -> None:
        graph = self.outline.graph
        for step in set(steps) - self._unsound:
            self._unsound |= {step, *(nx.descendants(graph, step) if step in graph else ())}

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
        if report.crashes or not (is_here or report.persisted):
            return False
        key = functools.partial(task_key, self.outline, stage, report.partition)
        inputs = self.outline.inputs(splits_of(stage, report.partition))
        catalogue.tasks[key(inputs)] = task
        if is_here and lines_folded(self.outline, stage.root):
            catalogue.folds[key(inputs, routed=False)] = task
        if name in self._checkpoints:
            first, fold = self._checkpoints[name]
            task = dataclasses.replace(task, checkpoint=True)
            catalogue.folds[key(self.outline.inputs([first]), routed=False)] = task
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

    def _facts_of(self, step: Step) -> FunctionFacts:
        if step.closure and isinstance(step.operator, Sample):  # chance, but from a seed
            return FunctionFacts(digest(step.closure.pickled))
        if step.closure or not isinstance(step.operator, _MODELLED):
            return self._facts.get(
                step.closure or step.id, FunctionFacts(doubt="is computed by Spark")
            )
        return FunctionFacts()


def _content(split: Split, version: str, known: Content | None) -> Content | None:
    return known or content_of(split, version)


def _whole_files(partitions: Sequence[list[bytes]]) -> list[list[Split]] | None:
    """Returns the records, if they are the files that `wholeTextFiles` or the like will read."""
    first = next((block for blocks in partitions for block in blocks), b"")
    if WholeFile.__module__.encode() not in first:
        return None
    records = [list(unpack_all(blocks)) for blocks in partitions]
    return records if all(type(r) is WholeFile for each in records for r in each) else None


def _is_map(operator: object) -> bool:
    return isinstance(operator, Each) and operator.kind == "map"
