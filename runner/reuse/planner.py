"""Decides, stage by stage, what earlier runs can supply, and changes the stage to suit.

A changed stage yields exactly the blocks that the original would.
"""

import dataclasses
import os
from collections.abc import Callable, Iterable, Sequence

from ...analyzer.closures import Closure
from ...analyzer.errors import Refusal, logger
from ...analyzer.reuse.classes import defines_classes
from ...analyzer.reuse.functions import FunctionFacts
from ...analyzer.reuse.outline import Outline
from ...analyzer.reuse.pushing import Late, Pusher
from ...analyzer.steps import Combine, Given, Node, Route, Step
from ..engine import Engine
from ..masters import is_cluster
from ..stages.persisted import PersistedBlocks
from ..stages.stage import DeltaPatch, Stage
from ..store.blocks import BlockStore, Damaged, intact_buckets
from ..store.folder import RunFolder
from ..store.record import Decision, ReuseKind, RunRecord
from .catalogue import EarlierRun, KeptResult
from .deltas import Guarded
from .explaining import edit_in_words, plans_in_words
from .inspection import Inspection
from .late_edits import EditedStep, LateEdit
from .matching import Match, TaskMatcher
from .refolding import DAMAGED, WORTHWHILE
from .tasks import stages_before

EDITING = 7e-7  # seconds to read, edit and write a stored record
MOST_EDITED = 5_000_000  # records, which pass through the driver
NEGLIGIBLE = 0.25  # seconds of tasks that are not worth giving up their lineage for


@dataclasses.dataclass(frozen=True)
class Workers:
    """The engine that will run the stages, and the broadcast values that they may read."""

    engine: Engine
    shared: Callable[[int], bytes]  # a broadcast value


class ReusePlanner:
    """Plans stages whose blocks go in `folder`, and whose steps are in `outline`."""

    def __init__(
        self, folder: RunFolder, record: RunRecord, outline: Outline, earlier: Sequence[EarlierRun]
    ) -> None:
        self.folder, self.record, self.outline = folder, record, outline
        self.decisions: list[Decision] = []
        self.prepared: dict[int, Stage] = {}
        self.linked: dict[int, dict[int, Match]] = {}  # by stage and partition
        self.patched: dict[tuple[int, int], Decision] = {}  # the tasks that may try a delta
        self._latest: dict[tuple[int, ReuseKind, EarlierRun], Decision] = {}
        self.imported: dict[str, None] = {}  # the modules that spared tasks would have imported
        self.draw_on(earlier)

    def draw_on(self, earlier: Sequence[EarlierRun]) -> None:
        """Makes these the runs that are searched from now on."""
        self.earlier = earlier
        self.matcher = TaskMatcher(self.outline, earlier, self.record)
        self._pushers = {
            run: Pusher(self.outline, run.catalogue.outline, run.dropped_none) for run in earlier
        }
        self._results: dict[str, list[tuple[EarlierRun, KeptResult]]] = {}
        for run in earlier:
            for result in run.catalogue.results:
                skeleton = run.catalogue.outline[result.step].skeleton
                self._results.setdefault(skeleton, []).append((run, result))

    def plan(self, top: Stage, workers: Workers) -> Stage:
        changed: dict[int, Stage] = {}
        pending = [top]
        while pending:
            stage = pending.pop()
            if stage.id not in self.prepared and stage.id not in changed:
                changed[stage.id] = self._decide(stage, workers)
                if not self.is_all_linked(stage):
                    pending += changed[stage.id].feeds.values()
        for stage_id, stage in sorted(changed.items()):
            feeds = {step: self.prepared.get(feed.id, feed) for step, feed in stage.feeds.items()}
            self.prepared[stage_id] = self.inspected(dataclasses.replace(stage, feeds=feeds))
        return dataclasses.replace(self.prepared[top.id], limit=top.limit)

    def took(self, stage: Stage, partition: int, match: Match) -> None:
        """Hears that a task has an earlier one's blocks."""

    def may_reuse(self, stage: Stage) -> bool:
        return bool(self.earlier)

    def spared(self, stage: Stage, workers: Workers) -> None:
        """Hears that the stage's first steps, and all the stages before it, will not run."""

    def inspected(self, stage: Stage) -> Stage:
        """Returns the stage, set to report what its tasks do besides computing."""
        return stage

    def equipped(self, stage: Stage) -> Stage:
        """Returns a stage that was not shortened, as it is to go to the engine."""
        return stage

    def link(self, stage: Stage, workers: Workers) -> None:
        """Gives the stage the blocks of those of its tasks that ran before."""
        if stage.id in self.linked:
            return
        linked = self.linked[stage.id] = {}
        same = self.matcher.same(stage)
        for (partition, (run, task)), is_intact in zip(
            same.items(), _intact(same, workers), strict=True
        ):
            if not is_intact:
                self.decision(stage, "same", run).why = DAMAGED
                continue
            try:
                if not task.report.persisted:
                    os.link(
                        run.blocks.task_path(task.report.stage, partition),
                        BlockStore(self.folder.private).task_path(stage.id, partition),
                    )
            except OSError:  # such as a cache evicted a moment ago
                continue
            linked[partition] = run, task
            self._note_imports(stage)
            decision = self.decision(stage, "same", run)
            decision.tasks += 1
            decision.estimates["recompute"] += task.report.seconds
            self.took(stage, partition, (run, task))

    def is_all_linked(self, stage: Stage) -> bool:
        return len(self.linked.get(stage.id, ())) == stage.partitions > 0

    def decision(self, stage: Stage, kind: ReuseKind, run: EarlierRun) -> Decision:
        """Returns the decision that counts the stage's tasks which this run serves in this way."""
        if (stage.id, kind, run) not in self._latest:
            fresh = Decision(stage.id, stage.root, kind, run.folder.id, estimates={"recompute": 0})
            self._latest[stage.id, kind, run] = fresh
            self.decisions.append(fresh)
        return self._latest[stage.id, kind, run]

    def _decide(self, stage: Stage, workers: Workers) -> Stage:
        if not self.may_reuse(stage):
            return self.equipped(stage)
        self.link(stage, workers)
        if self.is_all_linked(stage):
            self.spared(stage, workers)
            return self.equipped(stage)
        if edited := self._from_stored(stage, workers):
            self.spared(stage, workers)
            return edited
        return self.equipped(stage if is_cluster(self.record.master) else self._with_patches(stage))

    def _from_stored(self, stage: Stage, workers: Workers) -> Stage | None:
        """Returns the stage, starting from the latest stored result that can be made to fit."""
        # Lineage is captured later by running it again, which must give the same.
        if not self.outline[stage.root].deep:
            return None
        for step in reversed(stage.steps.values()):
            if isinstance(step.operator, Route) or stage.is_fed(step.id) or not step.parents:
                continue
            for run, result in self._results.get(self.outline[step.id].skeleton, ()):
                late = self._pushers[run].late(step.id, result.step)
                if (
                    late
                    and late.applies
                    and self._apply_late(stage, step.id, run, result, late, workers)
                ):
                    return _starting_at(stage, step)
        return None

    def _apply_late(
        self,
        stage: Stage,
        step: int,
        run: EarlierRun,
        result: KeptResult,
        late: Late,
        workers: Workers,
    ) -> bool:
        if late.way and result.stage is not None:
            return False
        cost, saved = result.records * EDITING, result.seconds + result.seconds_before
        feeds = stage.feeds.values()
        fed = bool(feeds) and all(len(self.matcher.same(f)) == f.partitions for f in feeds)
        if fed:  # the feeds are to be had as they are, with their lineage
            cost, saved = cost + NEGLIGIBLE, result.seconds
        kind: ReuseKind = "same" if late.changes_nothing else "late"
        decision = Decision(stage.id, step, kind, run.folder.id, rules=list(late.rules))
        decision.estimates = {"reuse": cost, "recompute": saved}
        if cost > saved or result.records > MOST_EDITED:
            if fed:
                return False
            decision.why = (
                "applying the edit to the stored result would cost more than computing it"
            )
        else:
            try:
                edit = self._late_edit(stage, step, late, workers)
                [(parts, rules)] = workers.engine.map(edit, [list(run.read(result))])
                workers.engine.give(step, parts)
                for each in (stage, *stages_before(stage)):
                    self._note_imports(each)
                decision.rules += rules
                decision.tasks = stage.partitions
            except Damaged:
                decision.why = DAMAGED
            except Refusal as refusal:
                decision.why = str(refusal)
            except Exception as error:  # the job will meet it too, and name the record
                logger.debug("A late edit failed.", exc_info=True)
                decision.why = f"the edit raised {type(error).__name__} on a stored record"
        old, new = run.catalogue.outline.upto(result.step), self.outline.upto(step)
        decision.edit = edit_in_words(late, new)
        decision.before, decision.after = plans_in_words(old, new)
        self.decisions.append(decision)
        return bool(decision.tasks)

    def _late_edit(self, stage: Stage, step: int, late: Late, workers: Workers) -> LateEdit:
        """Raises Refusal if the edit cannot run apart from the steps around it."""
        if shared := self.outline.shared_state(stage.root):
            raise Refusal(f"one step may change {min(shared)}, which another reads")
        source = " ".join([late.record, late.key or "", *(event.term for event in late.events)])
        read: list[tuple[FunctionFacts, Closure]] = []
        for each in (s for one in (stage, *stages_before(stage)) for s in one.steps.values()):
            facts = self.outline[each.id].facts
            if each.closure and any(name in source for name in facts.variables):
                if defines_classes(each.closure.pickled):
                    raise Refusal("the edit uses one of the script's own classes")
                read.append((facts, each.closure))
        known, before = self.outline[step], [each.facts for each in self.outline.upto(step)]
        target = EditedStep(known.partitions, isinstance(known.operator, Combine), known.reduction)
        broadcasts = {key: workers.shared(key) for facts in before for key in facts.broadcasts}
        inspection = Inspection(self.record.script, _modules(before), is_extra=True)
        return LateEdit(late, target, read, broadcasts, inspection)

    def _note_imports(self, stage: Stage) -> None:
        facts = (self.outline[step].facts for step in stage.steps if step in self.outline.graph)
        self.imported.update(dict.fromkeys(_modules(facts)))

    def _with_patches(self, stage: Stage) -> Stage:
        patches: dict[Node, DeltaPatch] = {}
        for partition in set(range(stage.partitions)) - self.linked[stage.id].keys():
            if found := self.matcher.patch(stage, partition):
                (run, task), rule, patch = found
                patches[stage.steps[stage.root].parents[0], partition] = Guarded(
                    patch, self.record.script
                )
                self.patched[stage.id, partition] = decision = self.decision(stage, "delta", run)
                decision.rules = list(dict.fromkeys([*decision.rules, rule]))
                decision.estimates["recompute"] += task.report.seconds
                decision.estimates["reuse"] = WORTHWHILE * decision.estimates["recompute"]
                old, new = run.catalogue.outline.upto(task.steps[-1]), self.outline.upto(stage.root)
                decision.before, decision.after = plans_in_words(old, new)
        return dataclasses.replace(stage, patches=patches)


def _intact(matches: dict[int, Match], workers: Workers) -> list[bool]:
    """Checks the blocks of each match. Those of a cluster are read by its executors."""
    if persisted := [
        task.report.persisted for _, task in matches.values() if task.report.persisted
    ]:
        return workers.engine.map(PersistedBlocks.is_intact, persisted)
    paths = (run.blocks.task_path(task.report.stage, at) for at, (run, task) in matches.items())
    return [intact_buckets(path) is not None for path in paths]


def _modules(facts: Iterable[FunctionFacts]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(m for each in facts if each.imported for m in each.imported.modules))


def _starting_at(stage: Stage, step: Step) -> Stage:
    steps = {step.id: dataclasses.replace(step, operator=Given("reuse"), parents=(), closure=None)}
    pending = [stage.root]
    while pending:
        if (each := pending.pop()) not in steps:
            steps[each] = stage.steps[each]
            pending += () if stage.is_fed(each) else steps[each].parents
    feeds = {each: feed for each, feed in stage.feeds.items() if each in steps}
    settings = dataclasses.replace(stage.settings, lineage=None)
    return dataclasses.replace(
        stage, steps=dict(sorted(steps.items())), feeds=feeds, settings=settings
    )
