"""Which of a script's actions the oracles judge."""

import dataclasses

from ...analyzer.cells import Line, is_at, is_ipynb, line_of
from ...analyzer.errors import Refusal
from ...runner.store.record import ActionRecord, RunRecord
from ..dataflow.recorded import outputs_key
from ..options import Options

_PEEKS = ("first", "isEmpty")  # as for a header
_PREVIEWS = ("show", "take", "head", "tail", "takeSample", "top", "takeOrdered")
_CHOOSING = ("limit", "sample", "select", "orderBy", "sort")  # the rows or columns for a preview
_WRITES = (
    "csv",
    "json",
    "parquet",
    "orc",
    "text",
    "xml",
    "jdbc",
    "insertInto",
    "append",
    "replace",
)


class NoAction(Refusal):
    """The script ended well, and did not give Spark the work that is to be judged."""


def chosen_action(record: RunRecord, options: Options) -> ActionRecord | None:
    """Returns the action that the options name, at the step whose records are to be judged."""
    if not options.rows:
        return judged_action(record, options.at)
    for action in (each for each in record.actions[options.rows.action :][:1] if each.finished):
        step = action.step
        for _ in range(options.rows.back):
            step = record.steps[step].parents[0]
        return dataclasses.replace(action, step=step)
    return None


def judged_action(record: RunRecord, line: Line | None) -> ActionRecord | None:
    """Returns the last action at that line, or else the last that gives or saves records.

    Failing that, it is the last that gives a number or has an effect. A script that crashed first
    has none.
    """
    actions = [action for action in record.actions if action.kind != "internal"]
    if line is not None:
        there = [action for action in actions if is_at(record.script, action.call, line)]
        if not there and not is_ipynb(record.script):  # it may be a module's
            there = [action for action in actions if action.call.line == line]
        if not there and not record.status:
            lines = dict.fromkeys(
                f"{line_of(record.script, e.call)} ({e.call.method})" for e in actions
            )
            raise NoAction(
                f"--at {line}: no action ran at that line. "
                f"The actions are at lines {', '.join(list(lines)[:20])}."
            )
        actions = there
    if not actions or not actions[-1].finished:
        return None

    def fitness(action: ActionRecord) -> int:
        return 0 if action.call.method in _PEEKS else 1 + (action.kind == "records")

    return max(reversed([action for action in actions if action.finished]), key=fitness)


def other_actions(record: RunRecord, judged: ActionRecord) -> list[ActionRecord]:
    """Returns the other actions that have outputs of their own, the last first."""
    found = {outputs_key(record, judged): judged}
    for action in reversed(record.actions):
        is_output = action.kind != "internal" and action.call.method not in (*_PEEKS, "count")
        if is_output and action.finished:
            found.setdefault(outputs_key(record, action), action)
    return list(found.values())[1:]


def is_save(action: ActionRecord) -> bool:
    method = action.call.method
    return method.startswith(("save", "overwrite", "create")) or method in _WRITES


def is_preview(record: RunRecord, action: ActionRecord, judged: ActionRecord) -> bool:
    """Returns whether it previews records on their way to the judged action, as `show` may."""
    if action.call.method not in _PREVIEWS:
        return False
    own = record.steps[action.step]
    while own.call.id == action.call.id and own.parents:  # `top` and the like add steps
        own = record.steps[own.parents[0]]
    while own.call.method in _CHOOSING and own.parents:
        own = record.steps[own.parents[0]]
    seen, pending = set[int](), [judged.step]
    while pending:
        fresh = set(record.steps[pending.pop()].parents) - seen
        seen |= fresh
        pending += fresh
    earlier = {record.steps[step].call.id for step in seen} - {record.steps[judged.step].call.id}
    return own.call.id in earlier
