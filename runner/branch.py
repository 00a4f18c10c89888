"""Runs part of a stored run again, with other functions or fewer records, on its workers.

Only the stages that a change reaches run. The others hand over the blocks that the run left.
A new function is an edit like any other, so the reuse planner may spare those stages too.
"""

import dataclasses
import itertools
import secrets
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from ..analyzer.closures import Closure
from ..analyzer.errors import Refusal
from ..analyzer.reuse.functions import examine
from ..analyzer.reuse.outline import Outline
from ..analyzer.search.records import Records
from ..analyzer.steps import Fetch, Number, Sample, Step, Stored
from .engine import CrashListener
from .masters import is_cluster
from .reuse.catalogue import earlier_runs
from .reuse.examining import fingerprinter_for
from .reuse.inspection import ImportCheck
from .reuse.planner import ReusePlanner, Workers
from .stages.blocks import unpack_all
from .stages.stage import Stage, TaskCrash, TaskStopped
from .store.blocks import BlockStore, discard
from .store.store import Store
from .stored import StoredRun


class Branch(NamedTuple):
    outputs: list[Any]
    crashes: list[TaskCrash]  # whose records were left out


def with_functions(run: StoredRun, stage: int, closures: Mapping[int, Closure]) -> Branch:
    """Returns the stage's outputs, if those steps had these functions."""

    def change(step: Step) -> list[Step]:
        return [dataclasses.replace(step, closure=closures.get(step.id, step.closure))]

    top, fresh = _changed(run, stage, change)
    return _run(run, _planned(run, top, closures), fresh)


def with_records(run: StoredRun, stage: int, records: Records, keep: bool) -> Branch:
    """Returns the stage's outputs, if the records' steps had only them, or all but them."""
    steps = run.plan.upto(run.record.stages[stage].root)
    if any(isinstance(step.operator, Number | Sample) for step in steps):
        return _replayed(run, stage, records, keep)

    def change(step: Step) -> list[Step]:
        if step.id not in records.steps:
            return [step]
        chosen = {node[1]: list(at) for node, at in records.at(step.id).positions.items()}
        closure = Closure.freeze(partial(_chooser(), chosen, keep))
        return [step, Step(-1 - step.id, Sample(), (step.id,), step.partitions, step.call, closure)]

    return _run(run, *_changed(run, stage, change))


def _chooser() -> Callable[..., Callable[[Any], bool]]:
    """Returns a local function, which travels by value, so executors need not import this."""

    def choose(chosen: dict[int, list[int]], keep: bool, partition: int) -> Callable[[Any], bool]:
        positions, counter = set(chosen.get(partition, ())), itertools.count()
        return lambda _: (next(counter) in positions) == keep

    return choose


def _replayed(run: StoredRun, stage: int, records: Records, keep: bool) -> Branch:
    """Replays the chosen records. That is slower, but keeps their indices and samples."""
    steps = run.plan.reach(run.record.stages[stage].root, records.steps.__contains__)
    starts = [step.id for step in steps if step.id in records.steps or not step.parents]
    everything = Records(
        {(at, part): range(n) for at in starts for part, n in run.record.steps[at].counts.items()}
    )
    left_out = everything.at(*records.steps) - records if keep else records
    if set(starts) - set((everything - left_out).steps) - run.tracer.sources:
        raise Refusal("That leaves no record at the step. Trace back to the inputs first.")
    replay = run.replay(stage, everything - left_out)
    return Branch(list(replay.outputs.values()), replay.crashes)


def _changed(
    run: StoredRun, stage: int, change: Callable[[Step], list[Step]]
) -> tuple[Stage, list[Stage]]:
    """Returns the stage as it is to run, and all the stages that are new.

    `change` gives the steps that stand for one; the last has its records.
    """
    first = secrets.randbits(40) << 20  # in a folder, an id must always mean the same stage
    fresh: dict[int, Stage] = {}
    for record in run.record.stages_upto(stage):
        old = run.stages[record.id]
        changed = {id: change(step) for id, step in old.steps.items()}
        steps = {each.id: each for own in changed.values() for each in own}
        for own in changed.values():
            if not isinstance(own[0].operator, Fetch | Stored):
                parents = tuple(changed[parent][-1].id for parent in own[0].parents)
                steps[own[0].id] = dataclasses.replace(own[0], parents=parents)
        feeds = {step: fresh.get(feed.id, feed) for step, feed in old.feeds.items()}
        # The blocks of a stage that skipped records would hide that it did.
        whole = len(record.seconds) == old.partitions
        if steps != old.steps or not whole or not fresh.keys().isdisjoint(record.feeds.values()):
            root = changed[old.root][-1].id
            fresh[old.id] = Stage(first + old.id, root, steps, old.settings, feeds)
    return fresh.get(stage, run.stages[stage]), list(fresh.values())


def _planned(run: StoredRun, top: Stage, closures: Mapping[int, Closure]) -> Stage:
    """Returns the stage, starting from what the run and those that it drew on can supply."""
    # A cluster's engine holds on to the records that it is given, and would use them next time.
    if is_cluster(run.record.master):
        return top
    earlier = earlier_runs(Store.holding(run.folder), run.folder)
    if not earlier or earlier[0].folder.id != run.folder.id:  # it kept no fingerprints
        return top
    catalogue = earlier[0].catalogue
    if not catalogue.is_steady or any(catalogue.baseline.edited()):
        return top
    outline, fingerprinter = Outline(), fingerprinter_for(run.record.script)
    outline.versions = catalogue.outline.versions
    for step in run.plan.upto(top.root):
        if closure := closures.get(step.id):
            examined = examine(closure.thaw(), fingerprinter)
            [facts] = ImportCheck(run.record.script).confirmed([examined], run.engine)
            outline.add(dataclasses.replace(step, closure=closure), facts)
        else:
            outline.add(step, catalogue.outline[step.id].facts)
    planner = ReusePlanner(run.folder, run.record, outline, earlier)
    planner.prepared = dict(enumerate(run.stages))  # those that no change reaches
    return planner.plan(top, Workers(run.engine, run.shared))


def _run(run: StoredRun, last: Stage, fresh: list[Stage]) -> Branch:
    heard = CrashListener()
    try:
        results = run.engine.run(last, range(last.partitions), heard)
        return Branch([each for blocks in results for each in unpack_all(blocks)], heard.crashes)
    except TaskStopped:
        raise Refusal(f"The job crashed: {heard.last}") from None
    finally:
        for each in fresh:
            run.engine.forget(each)
            for partition in range(each.partitions):
                discard(BlockStore(run.folder.private).task_path(each.id, partition))
