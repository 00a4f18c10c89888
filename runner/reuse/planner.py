"""Decides, stage by stage, what earlier runs can supply, and changes the stage to suit.

A changed stage yields exactly the blocks that the original would.
"""

import contextvars
import dataclasses
import operator
import os
from collections.abc import Callable, Sequence
from typing import Any

from ...analyzer.errors import Refusal
from ...analyzer.reuse import libraries
from ...analyzer.reuse.classes import defines_classes
from ...analyzer.reuse.outline import Outline
from ...analyzer.reuse.pushing import Late, Pusher
from ...analyzer.steps import Given, Route, Step
from ..engines.engine import Engine
from ..engines.spark.masters import is_cluster
from ..stages.blocks import pack_all
from ..stages.running import Running, rehearsal, working
from ..stages.stage import Stage
from ..store.blocks import BlockStore
from ..store.folder import RunFolder
from ..store.record import Decision, ReuseKind, RunRecord
from .catalogue import Earlier, KeptResult
from .explaining import edit_in_words, plans_in_words
from .imports import is_found
from .matching import Match, TaskMatcher
from .mending import mend
from .refolding import WORTHWHILE
from .tasks import stages_before

MENDING = 7e-7  # seconds to read, mend and write a stored record
MOST_MENDED = 5_000_000  # records, which pass through the driver
NEGLIGIBLE = 0.25  # seconds of tasks that are not worth giving up their lineage for


@dataclasses.dataclass(frozen=True)
class Host:
    """Where the stages will run."""

    engine: Engine
    shared: Callable[[int], bytes]  # a broadcast value


class Planner:
    """Plans stages whose blocks go in `folder`, and whose steps are in `outline`."""

    def __init__(
        self, folder: RunFolder, record: RunRecord, outline: Outline, earlier: Sequence[Earlier]
    ) -> None:
        self.folder, self.record, self.outline, self.earlier = folder, record, outline, earlier
        self.matcher = TaskMatcher(outline, earlier, record)
        self.decisions: list[Decision] = []
        self.prepared: dict[int, Stage] = {}
        self.linked: dict[int, dict[int, Match]] = {}  # by stage and partition
        self.patched: dict[tuple[int, int], Decision] = {}  # the tasks that may try a delta
        self._latest: dict[tuple[int, ReuseKind, Earlier], Decision] = {}
        self._workers_settings: list[object] = []
        self._pushers = {
            run: Pusher(outline, run.catalogue.outline, run.dropped_none) for run in earlier
        }
        self._results: dict[str, list[tuple[Earlier, KeptResult]]] = {}
        for run in earlier:
            for result in run.catalogue.results:
                skeleton = run.catalogue.outline[result.step].skeleton
                self._results.setdefault(skeleton, []).append((run, result))

    def plan(self, top: Stage, host: Host) -> Stage:
        changed: dict[int, Stage] = {}
        pending = [top]
        while pending:
            stage = pending.pop()
            if stage.id not in self.prepared and stage.id not in changed:
                changed[stage.id] = self._decide(stage, host)
                if not self.is_all_linked(stage):
                    pending += changed[stage.id].feeds.values()
        for stage_id, stage in sorted(changed.items()):
            feeds = {step: self.prepared.get(feed.id, feed) for step, feed in stage.feeds.items()}
            self.prepared[stage_id] = dataclasses.replace(stage, feeds=feeds)
        return dataclasses.replace(self.prepared[top.id], limit=top.limit)

    def took(self, stage: Stage, partition: int, match: Match) -> None:
        """Hears that a task has an earlier one's blocks."""

    def spared(self, stage: Stage) -> None:
        """Hears that the stage's first steps, and all the stages before it, will not run."""

    def equipped(self, stage: Stage) -> Stage:
        """A stage that starts where it did, as it is to go to the engine."""
        return stage

    def link(self, stage: Stage) -> None:
        """Gives the stage the blocks of those of its tasks that ran before."""
        if stage.id in self.linked:
            return
        linked = self.linked[stage.id] = {}
        for partition, (run, task) in self.matcher.same(stage).items():
            try:
                if not task.report.shelved:
                    os.link(
                        run.blocks.task_path(task.report.stage, partition),
                        BlockStore(self.folder.private).task_path(stage.id, partition),
                    )
            except OSError:  # such as a cache evicted a moment ago
                continue
            linked[partition] = run, task
            decision = self.decision(stage, "same", run)
            decision.tasks += 1
            decision.estimates["recompute"] += task.report.seconds
            self.took(stage, partition, (run, task))

    def is_all_linked(self, stage: Stage) -> bool:
        return len(self.linked.get(stage.id, ())) == stage.partitions > 0

    def decision(self, stage: Stage, kind: ReuseKind, run: Earlier) -> Decision:
        """The one that counts the stage's tasks that this run serves in this way."""
        if (stage.id, kind, run) not in self._latest:
            fresh = Decision(stage.id, stage.root, kind, run.folder.id, estimates={"recompute": 0})
            self._latest[stage.id, kind, run] = fresh
            self.decisions.append(fresh)
        return self._latest[stage.id, kind, run]

    def _decide(self, stage: Stage, host: Host) -> Stage:
        if not self.earlier:
            return self.equipped(stage)
        self.link(stage)
        if self.is_all_linked(stage):
            self.spared(stage)
            return self.equipped(stage)
        if mended := self._mended(stage, host):
            self.spared(stage)
            return mended
        return self.equipped(stage if is_cluster(self.record.master) else self._with_patches(stage))

    def _mended(self, stage: Stage, host: Host) -> Stage | None:
        """The stage, starting from the latest stored result that can be made to fit."""
        # Lineage is captured later by running it again, which must give the same.
        if not self.outline[stage.root].deep:
            return None
        for step in reversed(stage.steps.values()):
            if isinstance(step.operator, Route) or stage.is_fed(step.id) or not step.parents:
                continue
            for run, result in self._results.get(self.outline[step.id].skeleton, ()):
                late = self._pushers[run].late(step.id, result.step)
                if late and late.applies and self._mend(stage, step.id, run, result, late, host):
                    return _starting_at(stage, step)
        return None

    def _mend(
        self, stage: Stage, step: int, run: Earlier, result: KeptResult, late: Late, host: Host
    ) -> bool:
        def apply() -> tuple[list[list[Any]], list[str]]:
            with working(Running(-1, 0, host.shared)), rehearsal():
                return mend(late, self.outline[step], run.read(result), self._captured(stage, late))

        if late.way and result.stage is not None:
            return False
        cost, saved = result.records * MENDING, result.seconds + result.seconds_before
        feeds = stage.feeds.values()
        fed = bool(feeds) and all(len(self.matcher.same(f)) == f.partitions for f in feeds)
        if fed:  # the feeds are to be had as they are, with their lineage
            cost, saved = cost + NEGLIGIBLE, result.seconds
        kind: ReuseKind = "same" if late.changes_nothing else "late"
        decision = Decision(stage.id, step, kind, run.folder.id, rules=list(late.rules))
        decision.estimates = {"reuse": cost, "recompute": saved}
        if cost > saved or result.records > MOST_MENDED:
            if fed:
                return False
            decision.why = (
                "applying the edit to the stored result would cost more than computing it"
            )
        else:
            try:
                self._check_surroundings(stage, host)
                # The script's decimal context, for one, must not reach the edit: workers lack it.
                parts, rules = contextvars.Context().run(apply)
                host.engine.give(step, [list(pack_all(records)) for records in parts])
                decision.rules += rules
                decision.tasks = stage.partitions
            except Refusal as refusal:
                decision.why = str(refusal)
            except Exception as error:  # the job will meet it too, and name the record
                decision.why = f"the edit raised {type(error).__name__} on a stored record"
        old, new = run.catalogue.outline.upto(result.step), self.outline.upto(step)
        decision.edit = edit_in_words(late, new)
        decision.before, decision.after = plans_in_words(old, new)
        self.decisions.append(decision)
        return bool(decision.tasks)

    def _check_surroundings(self, stage: Stage, host: Host) -> None:
        """The edit will run in the driver, and apart from the steps around it."""
        if shared := self.outline.shared_state(stage.root):
            raise Refusal(f"one step may change {min(shared)}, which another reads")
        if not self._workers_settings:
            [self._workers_settings] = host.engine.map(operator.call, [libraries.settings])
        if libraries.settings() != self._workers_settings:
            raise Refusal("the driver's time zone, locale or library settings are not the workers'")

    def _captured(self, stage: Stage, late: Late) -> dict[str, Any]:
        """The values that the edit reads, by their names in it."""
        source = " ".join([late.record, late.key or "", *(event.term for event in late.events)])
        names: dict[str, Any] = {}
        for step in (s for each in (stage, *stages_before(stage)) for s in each.steps.values()):
            facts = self.outline[step.id].facts
            if step.closure and any(name in source for name in facts.variables.keys() - names):
                if defines_classes(step.closure.pickled):
                    raise Refusal("the edit uses one of the script's own classes")
                if not is_found(self.record.script, facts.imported):
                    raise Refusal("the script has since changed a module that the edit reads")
                names |= facts.bindings(step.closure.thaw()[0])
        return names

    def _with_patches(self, stage: Stage) -> Stage:
        patches = {}
        for partition in set(range(stage.partitions)) - self.linked[stage.id].keys():
            if found := self.matcher.patch(stage, partition):
                (run, task), rule, patch = found
                patches[stage.steps[stage.root].parents[0], partition] = patch
                self.patched[stage.id, partition] = decision = self.decision(stage, "delta", run)
                decision.rules = list(dict.fromkeys([*decision.rules, rule]))
                decision.estimates["recompute"] += task.report.seconds
                decision.estimates["reuse"] = WORTHWHILE * decision.estimates["recompute"]
                old, new = run.catalogue.outline.upto(task.steps[-1]), self.outline.upto(stage.root)
                decision.before, decision.after = plans_in_words(old, new)
        return dataclasses.replace(stage, patches=patches)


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
