"""The planner of a script's run, which also keeps the run's record and lineage right.

Where reuse skips work whose lineage no earlier run has, the stage is marked `deferred`: its lineage
is captured on first use.
"""

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Sequence

from ...analyzer.closures import Closure
from ..driver import Driver, Function
from ..effects.audit import listening
from ..lineage.files import lineage_path
from ..masters import is_cluster
from ..stages.stage import Stage, TaskReport
from ..store.folder import RunFolder
from ..store.record import RunRecord
from .catalogue import EarlierRun
from .explaining import place, summary
from .keeping import ResultKeeper
from .matching import Match
from .planner import ReusePlanner, Workers
from .tasks import is_repeatable, stages_before


class Reuser(ReusePlanner):
    """Listens to the driver, and is asked by it before any stage runs."""

    def __init__(
        self, folder: RunFolder, record: RunRecord, earlier: Sequence[EarlierRun], copies: bool
    ) -> None:
        """With `copies`, it keeps a cluster's results, or the input lines, for later runs."""
        self.keeper = ResultKeeper(folder, record, copies, earlier)
        super().__init__(folder, record, self.keeper.outline, earlier)
        self._stack = contextlib.ExitStack()
        self._differences: dict[
            EarlierRun, str
        ] = {}  # of the runs whose baseline is not this one's
        self._compared: object = None

    def __enter__(self) -> "Reuser":
        self._stack.callback(self.keeper.close)
        self._stack.enter_context(listening(self.keeper.observer.hear, self.record.script))
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def freeze(self, functions: Sequence[Function]) -> Closure:
        return self.keeper.freeze(functions)

    def given(self, step: int, partitions: Sequence[list[bytes]]) -> None:
        self.keeper.given(step, partitions)

    def prepare(self, top: Stage, driver: Driver) -> Stage:
        self.keeper.before_action(top, driver.plan, driver.engine, bool(self.earlier))
        self._compare_baselines()
        return self.plan(top, Workers(driver.engine, driver.shared.__getitem__))

    def inspected(self, stage: Stage) -> Stage:
        inspection = self.keeper.state.inspection(stage)
        inspection = dataclasses.replace(inspection, modules=tuple(self.imported))
        return dataclasses.replace(stage, inspection=inspection)

    def task_finished(self, report: TaskReport, stage: Stage) -> None:
        self.keeper.task_finished(report, stage, self.matcher.contents)
        if report.patched:
            self.record.stages[stage.id].deferred = True
            self.patched[stage.id, report.partition].tasks += 1
        elif report.unpatched:
            self.patched[stage.id, report.partition].why = report.unpatched
        if linked := self.linked.get(stage.id, {}).pop(report.partition, None):
            # The engine did not look at the file that it was offered.
            self.decision(stage, "same", linked[0]).tasks -= 1

    def finish(self, stages: Sequence[Stage]) -> None:
        self.record.reuse = [each for each in self.decisions if each.tasks or each.why]
        used = {decision.run for decision in self.record.reuse if decision.tasks}
        for run in [*self.earlier, *self._differences]:
            if run.folder.id in used:
                with contextlib.suppress(OSError):
                    os.utime(run.folder.private)
        self.record.notes += summary(self.record, self.outline, self.earlier, self._reasons())
        self.keeper.save(stages, sorted(used))

    def took(self, stage: Stage, partition: int, match: Match) -> None:
        names = dict(zip(match[1].steps, stage.steps, strict=True))
        report = _renamed(match[1].report, stage.id, names)
        report.traced = self._link_lineage(stage, partition, match)
        self.record.stages[stage.id].deferred |= not report.traced and any(report.counts.values())
        self.record.note_task(report)
        self.keeper.task_finished(report, stage, self.matcher.contents)

    def may_reuse(self, stage: Stage) -> bool:
        return bool(self.earlier) and self.keeper.is_sound(stage)

    def spared(self, stage: Stage, workers: Workers) -> None:
        for each in (stage, *stages_before(stage)):
            self.link(each, workers)
            if not self.is_all_linked(each):
                self.record.stages[each.id].deferred = True

    def equipped(self, stage: Stage) -> Stage:
        if not self.is_all_linked(stage):
            stage = self.keeper.with_summaries(stage)
        if not is_cluster(self.record.master):
            return self.keeper.with_checkpoints(stage)
        reports = {at: task.report for at, (_, task) in self.linked.get(stage.id, {}).items()}
        persisted = {at: report.persisted for at, report in reports.items() if report.persisted}
        kept = self.keeper.copies and self.record.lineage and is_repeatable(self.outline, stage)
        persist_to = self.folder.results.path if kept else None
        return dataclasses.replace(stage, persist_to=persist_to, persisted=persisted)

    def _compare_baselines(self) -> None:
        """Drops the runs whose baseline differs. It looks again whenever this run's has grown."""
        observer = self.keeper.observer
        if self._compared == observer.extent:
            return
        for run in self.earlier:
            if difference := observer.difference(run.catalogue.baseline):
                self._differences[run] = difference
        self._compared = observer.extent
        if not self._differences.keys().isdisjoint(self.earlier):
            self.draw_on([run for run in self.earlier if run not in self._differences])

    def _reasons(self) -> Iterator[str]:
        """Yields why stages had to run, whatever their steps."""
        own = [run for run in self._differences if run.catalogue.script == self.record.script]
        if own and not any(run.catalogue.script == self.record.script for run in self.earlier):
            yield f"{self._differences[own[0]]} has changed since run {own[0].folder.id}"
        elif any(run.catalogue.script == self.record.script for run in self.earlier):
            if change := self.keeper.observer.change:
                yield f"{change} changed while the job ran"
            for step, effect in self.keeper.effects.items():
                yield f"the stage up to {place(self.outline[step].call)} {effect}"

    def _link_lineage(self, stage: Stage, partition: int, match: Match) -> bool:
        # A lineage file names steps by their ids, which an edit further on leaves as they were.
        (run, task), new = match, self.outline
        alike = task.steps == tuple(stage.steps) and all(
            run.catalogue.outline[step].parents == new[step].parents for step in task.steps
        )
        if alike and task.report.traced and self.record.lineage:
            with contextlib.suppress(OSError):
                os.link(
                    lineage_path(run.folder.lineage, task.report.stage, partition),
                    lineage_path(self.folder.lineage, stage.id, partition),
                )
                return True
        return False


def _renamed(report: TaskReport, stage: int, names: dict[int, int]) -> TaskReport:
    return dataclasses.replace(
        report,
        stage=stage,
        counts={(names[step], at): count for (step, at), count in report.counts.items()},
        complete={(names[step], at) for step, at in report.complete},
        largest_keys={(names[step], at): keys for (step, at), keys in report.largest_keys.items()},
    )
