"""Finds the earlier tasks that are the same as a stage's, or near enough to patch."""

import dataclasses
import functools
from collections.abc import Sequence

from ...analyzer.errors import logger
from ...analyzer.expressions import ADD
from ...analyzer.reuse.classes import defines_classes
from ...analyzer.reuse.outline import Outline, OutlineStep
from ...analyzer.steps import Split
from ..masters import is_cluster
from ..places import place
from ..stages.persisted import PersistedBlocks
from ..stages.stage import DeltaPatch, Stage
from ..store.record import RunRecord
from .catalogue import EarlierRun, KeptTask
from .contents import Content
from .deltas import Appended, Edited, Rewritten
from .examining import fingerprinter_for
from .refolding import WORTHWHILE, Base
from .tasks import fold_key, is_repeatable, lines_folded, splits_of, task_key

Match = tuple[EarlierRun, KeptTask]


class TaskMatcher:
    def __init__(self, outline: Outline, earlier: Sequence[EarlierRun], record: RunRecord) -> None:
        self.outline, self.earlier, self.record = outline, earlier, record
        self._old_contents = {each for run in earlier for each in run.catalogue.contents}
        # Of the splits that earlier runs had as they are.
        self.contents = {(each.split, each.version): each for each in self._old_contents}
        self._folds = {
            key: (run, task) for run in earlier[::-1] for key, task in run.catalogue.folds.items()
        }
        self._alike: dict[tuple[str, int], list[Match]] = {}  # by skeleton and partition
        for run in earlier:
            for task in (
                t for t in run.catalogue.folds.values() if t.report.traced and not t.checkpoint
            ):
                skeleton = run.catalogue.outline[task.steps[-1]].skeleton
                self._alike.setdefault((skeleton, task.report.partition), []).append((run, task))
        self._same: dict[int, dict[int, Match]] = {}
        self._earlier_contents = functools.cache(self._find_earlier_contents)
        self._intact = functools.cache(self._is_intact)

    def same(self, stage: Stage) -> dict[int, Match]:
        """Returns the earlier tasks that are the same as the stage's, by partition."""
        if stage.id not in self._same:
            tasks = range(stage.partitions if is_repeatable(self.outline, stage) else 0)
            found = {partition: self._same_task(stage, partition) for partition in tasks}
            self._same[stage.id] = {at: match for at, match in found.items() if match}
        return self._same[stage.id]

    def patch(self, stage: Stage, partition: int) -> tuple[Match, str, DeltaPatch] | None:
        """Returns the earlier task, the rule, and the patch for the stage's last step but one."""
        if not (run := lines_folded(self.outline, stage.root)):
            return None
        [split] = splits_of(stage, partition)
        for content in self._earlier_contents(split):
            key = task_key(self.outline, stage, partition, self._inputs(content), routed=False)
            if match := self._folds.get(key):
                blocks = match[1].fold_path(match[0].blocks)
                return match, "appended lines", Appended(blocks, content.stop)
        key = fold_key(self.outline, stage)
        for earlier in self.earlier:
            for content, task in earlier.catalogue.copied.get(key, ()):
                if _overlap(content.split, split) > 1 - WORTHWHILE / 2:
                    copy = str(content.copy_in(earlier.folder.private))
                    return (earlier, task), "changed lines", Rewritten(_base(earlier, task), copy)
        for earlier, task in self._alike.get((self.outline[stage.root].skeleton, partition), ()):
            if patch := self._edited(run, earlier, task):
                return (earlier, task), "edited steps", patch
        return None

    @functools.cached_property
    def _tasks(self) -> dict[str, Match]:
        """The earlier tasks whose blocks are in the shared store, or on this machine."""
        names = functools.cache(lambda folder: set(place(folder).names()))

        def is_at_hand(persisted: PersistedBlocks | None) -> bool:
            if not is_cluster(self.record.master):
                return not persisted
            return bool(persisted and persisted.name in names(persisted.folder))

        return {
            key: (run, task)
            for run in reversed(self.earlier)
            for key, task in run.catalogue.tasks.items()
            if is_at_hand(task.report.persisted)
        }

    def _same_task(self, stage: Stage, partition: int) -> Match | None:
        def reading(inputs: list[object]) -> Match | None:
            return self._tasks.get(task_key(self.outline, stage, partition, inputs))

        splits = splits_of(stage, partition)
        if (match := reading(self.outline.inputs(splits))) or len(splits) != 1:
            return match
        whole = (old for old in self._earlier_contents(splits[0]) if old.is_all_of(splits[0]))
        return next(filter(None, (reading(self._inputs(old)) for old in whole)), None)

    def _inputs(self, content: Content) -> list[object]:
        return self.outline.inputs([content.split], content.version)

    def _find_earlier_contents(self, split: Split) -> list[Content]:
        """Returns what this split began with when its file was different, longest first."""
        found, version = [], self.outline.versions[split.url]
        for content in self._old_contents:
            if content.version != version and content.is_in(split):
                found.append(content)
                if content.is_all_of(split):
                    same = dataclasses.replace(content, split=split, version=version)
                    self.contents[split, version] = same
        return sorted(found, key=lambda content: -content.stop)

    def _edited(self, run: list[OutlineStep], earlier: EarlierRun, task: KeptTask) -> Edited | None:
        if not (old := lines_folded(earlier.catalogue.outline, task.steps[-1])):
            return None
        if any(step.is_lazy for step in run + old):  # both versions are given the same records
            return None
        shared = _shared(run, old)
        run, old = run[shared:], old[shared:]
        tail = _shared(run[::-1], old[::-1])
        replaced = [each.id for each in old[: len(old) - tail]]
        if not all(self._intact(earlier, step) for step in replaced):
            return None
        steps = tuple(earlier.plan[step] for step in replaced)
        facts = (earlier.catalogue.outline[step].facts for step in replaced)
        imported = tuple(each.imported for each in facts if each.imported)
        new = len(run) - tail
        return Edited(_base(earlier, task), shared, steps, new, self.record.script, imported)

    def _is_intact(self, earlier: EarlierRun, step: int) -> bool:
        """Whether an old step would still do what it did: its helpers may have been edited."""
        try:
            closure = earlier.plan[step].closure
            facts = earlier.catalogue.outline[step].facts
            if closure and defines_classes(closure.pickled):
                return False
            fingerprinter = fingerprinter_for(self.record.script)
            return not closure or facts.describe(closure.thaw()[0], fingerprinter)
        except Exception:  # such as a helper that is gone
            logger.debug("An earlier run's step could not be checked.", exc_info=True)
            return False


def _base(earlier: EarlierRun, task: KeptTask) -> Base:
    outline = earlier.catalogue.outline
    sums = outline[outline[task.steps[-1]].parents[0]].reduction == ADD
    return Base(task.fold_path(earlier.blocks), earlier.folder.lineage, task.report, sums)


def _overlap(old: Split, new: Split) -> float:
    """Returns the share of their offsets that two splits have in common."""
    common = min(old.end, new.end) - max(old.start, new.start)
    return common / max(old.end - old.start, new.end - new.start) if old.url == new.url else 0


def _shared(mine: list[OutlineStep], theirs: list[OutlineStep]) -> int:
    pairs = enumerate(zip(mine, theirs, strict=False))
    return next((at for at, (a, b) in pairs if a.own != b.own), min(len(mine), len(theirs)))
