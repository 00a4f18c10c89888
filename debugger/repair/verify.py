"""Runs a repair on the whole input, and says what it changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...analyzer.errors import ChildError
from ...rewriter.edits.edit import Edit
from ...runner.process.sandbox import Stopped
from ..diagnosis.actions import chosen_action
from ..diagnosis.inquiry import Inquiry
from .differences import contrasted, counterpart
from .effects import changed, is_nearly_right
from .goal import RepairGoal
from .outcome import Outcome
from .patched_run import NotRun
from .reruns import Reruns

_SETS_ASIDE = {
    "filter": "it leaves the bad records out, and does not correct them",
    "guard": "it puts a default in place of the bad values",
    "distinct": "it drops repeated records",
}


@dataclass(frozen=True)
class Verification:
    """What a run of the repaired script on the whole input showed."""

    verified: bool
    effect: str
    refuted: bool = False  # the whole input showed that the edits do not fix the finding
    clean: bool = False  # nothing failed, as far as the script was let run


class Verifier:
    def __init__(self, inquiry: Inquiry, reruns: Reruns) -> None:
        self._inquiry, self._reruns = inquiry, reruns

    def verify(self, edits: tuple[Edit, ...], goals: Sequence[RepairGoal]) -> Verification:
        tests = tuple(test for goal in goals for test in goal.tests)
        try:
            ran = self._reruns.whole(edits, tests)
        except NotRun as why:
            return Verification(False, f"the repaired script {why}")
        except Stopped as stopped:
            return Verification(
                False, f"on the whole input the repaired job {stopped}", refuted=True
            )
        except ChildError as error:
            self._inquiry.note_error(error, "the verification of a repair")
            return Verification(False, "an error in bigdebug stopped its run on the whole input")
        before, after = self._reruns.original, ran.outcome
        record, stop = self._inquiry.run.record, ran.stopped_at
        unrun = f"{stop}, which an edited script may not do"
        if stop and not (ran.judged and ran.actions > self._judged_action()):
            return Verification(False, f"it passes on a sample of the input, but {unrun}")
        if not ran.judged or ran.status:
            return Verification(False, f"the repaired script ends with status {ran.status}", True)
        if before.judged > 1 and not after.judged:
            return Verification(False, "the repaired job has no output at all", refuted=True)
        changes = "".join(f"; {each}" for each in _changes(before, after, edits, goals))
        if after.wrong or False in ran.fixed:
            effect = f"on the whole input it leaves {_remaining(before, after)}{changes}"
            return Verification(
                False, effect, False in ran.fixed or not _is_fixed(goals, before, after)
            )
        if None in ran.fixed:
            unknown = "it runs on the whole input, but whether the fault is gone was not checked"
            return Verification(False, unknown + changes)
        # Only a run that got to the script's end shows that no action follows the effect.
        if stop and (record.stopped_at or record.status or ran.actions < len(record.actions)):
            return Verification(
                False, f"it passes on the whole input, but {unrun}{changes}", clean=True
            )
        ending = f"; after its last action {unrun}, so it was stopped there" if stop else ""
        return Verification(True, f"it passes on the whole input{changes}{ending}", clean=True)

    def _judged_action(self) -> int:
        """Returns its index among the run's actions, or the last index if the job crashed."""
        record = self._inquiry.run.record
        action, stages = (
            chosen_action(record, self._inquiry.options),
            [e.stage for e in record.actions],
        )
        return stages.index(action.stage) if action else len(stages) - 1


def _is_fixed(goals: Sequence[RepairGoal], before: Outcome, after: Outcome) -> bool:
    """Returns whether what still fails may all belong to other findings."""
    if is_nearly_right(before, after):
        return True
    examined = {key for goal in goals for key in goal.examined}
    if any(seen.fails for seen in after.sample if seen.key in examined):
        return False
    return after.wrong < before.wrong and all(goal.others_share for goal in goals)


def _remaining(before: Outcome, after: Outcome) -> str:
    counts = {
        "failing output": (after.failing, before.failing),
        "crashing record": (after.crashes.total(), before.crashes.total()),
        "absent or repeated output": (after.lacking, before.lacking),
    }
    parts = [f"{_counted(now, noun)} (of {then:,})" for noun, (now, then) in counts.items() if now]
    return " and ".join(parts) or "the fault"


def _changes(
    before: Outcome, after: Outcome, edits: Sequence[Edit], goals: Sequence[RepairGoal]
) -> Iterator[str]:
    keys = {key for goal in goals for key in goal.examined}
    for old in [seen for seen in before.sample if seen.fails and seen.key in keys][:1]:
        if (new := counterpart(old, before, after)) and new.digest != old.digest:
            yield " becomes ".join(contrasted([old, new]))
        elif not new:
            yield f"{old.text} is gone"
    if count := changed(before, after):
        yield f"{count:,} of {_counted(len(before.passing), 'passing output')} changed"
    elif before.passing:
        yield "no passing output changed"
    if after.judged != before.judged:
        yield f"{_counted(after.judged, 'output')} in place of {before.judged:,}"
    if lost := after.lost_since(before):
        yield f"it {'drops' if lost > 0 else 'recovers'} {_counted(abs(lost), 'record')}"
    elif None not in (before.merged, after.merged) and not any(e.discards for e in edits):
        yield "it keeps every record"
    for kind in dict.fromkeys(edit.kind for edit in edits if edit.discards):
        yield _SETS_ASIDE[kind]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
