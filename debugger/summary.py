"""What can be said of a stored run without running anything: its command, calls and counts."""

import os
from collections import defaultdict
from pathlib import PurePath

from ..analyzer.findings import Report, Seconds, StepSummary
from ..analyzer.secrets.masker import masker
from ..runner.store.folder import RunFolder
from ..runner.store.record import RunRecord, StepRecord
from .names import names_of
from .timings import timings

KEYS = 5  # of a step, the largest
# Calls whose records are fewer only if some were dropped. Most others merge records.
_DROPPING = {"filter", "where", "flatMap", "flatMapValues", "join", "dropna", "subtractByKey"}


def outline(folder: RunFolder) -> Report:
    """Returns a report without findings, and without secrets."""
    folder.learn_secrets()
    record, steps, timed = folder.record, calls(folder.record), timings(folder)
    for step in steps:
        step.slowest = [(slow.record, slow.seconds) for slow in timed.get(step.step, ())]
    report = Report(
        engine=record.engine,
        seconds=Seconds(job=record.seconds),
        run=record.id,
        command=record.command,
        steps=steps,
        sources={relative(record, path): text for path, text in record.sources.items()},
        notes=list(record.notes),
    )
    return masker.mask_fields(report)


def relative(record: RunRecord, path: str) -> str:
    """Returns a source file's path from the run's root, as findings name it."""
    if not os.path.isabs(path):
        return path
    return PurePath(os.path.relpath(path, record.root)).as_posix()


def calls(record: RunRecord) -> list[StepSummary]:
    """Summarises each call by that one of its steps whose records go on to other calls."""
    steps: dict[int, list[StepRecord]] = defaultdict(list)
    onward = {action.step for action in record.actions if action.kind != "internal"}
    parents: dict[int, dict[int, None]] = defaultdict(dict)
    for step in record.steps:
        steps[step.call.id].append(step)
        for parent in (record.steps[each] for each in step.parents):
            if parent.call.id != step.call.id:
                onward.add(parent.id)
                parents[step.call.id][parent.call.id] = None
    # A call such as `groupByKey` ends a stage on each side of its shuffle. The slowest is kept.
    stages = sorted(record.stages, key=lambda stage: max(stage.seconds.values(), default=0))
    seconds = {record.steps[each.root].call.id: list(each.seconds.values()) for each in stages}
    summaries = []
    for members in steps.values():
        last = max(members, key=lambda step: (step.id in onward, bool(step.counts), step.id))
        call = last.call
        summaries.append(
            StepSummary(
                call.id,
                call.method,
                relative(record, call.file),
                call.line,
                list(parents[call.id]),
                next(iter(names_of(call, record.sources)), ""),
                sum(last.counts.values()) if last.counts else None,
                seconds.get(call.id, []),
                next((step.largest_keys[:KEYS] for step in members if step.largest_keys), []),
                column=call.column,
            )
        )
    _compare_counts(summaries, _counted_in_full(record))
    return sorted(summaries, key=lambda summary: summary.step)


def _counted_in_full(record: RunRecord) -> set[int]:
    """Returns the calls that some stage ran to their end, as a `take` or a crash does not."""
    found = {step.call.id for step in record.steps if step.operator == "Relation"}
    for stage in record.stages:
        root = record.steps[stage.root]
        last = record.steps[root.parents[0]] if root.operator == "Route" else root
        if len(last.totals) == last.partitions:
            found.update(record.steps[step].call.id for step in stage.steps)
    return found


def _compare_counts(summaries: list[StepSummary], complete: set[int]) -> None:
    """Notes the least that each step must have lost or added, given its count and its parents'."""
    counts = {e.step: e.records for e in summaries if e.step in complete and e.records is not None}
    for step in summaries:
        if step.parents and counts.keys() >= {step.step, *step.parents}:
            entered = [counts[parent] for parent in step.parents]
            is_join = "join" in step.method.lower()
            change = counts[step.step] - (max(entered) if is_join else sum(entered))
            step.extra = max(change, 0) * (not step.method.startswith("union"))
            step.lost = max(-change, 0) * (step.method in _DROPPING)
