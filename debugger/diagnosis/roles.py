"""Tells culprits from witnesses, which are ordinary records that a failure merely needs."""

import functools
from collections.abc import Callable, Iterable

from ...analyzer.search.budget import Budget
from ...analyzer.search.ddmin import Search
from ...analyzer.search.records import Records, Ref
from ..dataflow.joins import duplicates, orphans, repeats_behind
from .controls import Pool, Usual
from .inquiry import Case
from .isolate import REPEATED

MOST_MEMBERS = 8  # of a failing set that are each replaced; in a larger one, the oddest
WIDEST = 5000  # records in a trial without one of them
UNKNOWN = 0.5
MARGIN = 0.25


def find_culprits(case: Case, pool: Pool, usual: Usual, failing: Records, budget: Budget) -> None:
    """Replaces each record of the failing set by others from the same trace.

    The failure outlives a witness. Where that decides nothing, a culprit is a record that a wider
    set needs too, one that is unlike the rest of its file, or one whose other outputs fail.
    A key's repeats in a lookup table outrank all that, if the failure goes when one is left.
    """
    members = list(case.inputs)
    if len(members) > MOST_MEMBERS:
        members = [ref for ref in members[:256] if usual.oddity(ref).striking][:MOST_MEMBERS]
    substitutes = pool.sets(1)
    need = {ref: _need(case, ref, substitutes, budget) for ref in members}
    if len(case.inputs) == 1:
        return
    if repeats := _guilty_repeats(case, budget):
        case.culprits, case.is_repeated = repeats, True
        case.finding.notes.append(REPEATED)
    elif case.finding.kind == "crash" and (unmatched := _unmatched(case, members)):
        case.culprits = unmatched  # a witness keeps its partner, or it would be one too
    else:
        _single_out(case, need, usual, failing, budget)
    # A culprit that lost its partner in a join passes, but shows nothing of how good records run.
    case.passing = [test for test in case.passing if not case.culprits & test]


def _single_out(
    case: Case, need: dict[Ref, float], usual: Usual, failing: Records, budget: Budget
) -> None:
    members = list(need)
    suspects = _highest([ref for ref in members if need[ref] >= UNKNOWN], need.__getitem__)
    if len(suspects) > 1 and len(case.inputs) < len(case.wider) <= WIDEST:
        suspects = _highest(suspects, lambda ref: _is_needed(case, ref))
    odd = [ref for ref in suspects or members if usual.oddity(ref).striking]
    if len(chosen := odd or suspects) > 1 and suspects and failing:
        chosen = _highest(chosen, _shares_failing(case, chosen, failing).__getitem__)
    case.culprits = Records.of(*chosen)
    if not odd and len(chosen) > 2:
        trial = case.dataflow.trial(case.inputs, hold=case.hold)
        repeated, multiplied = map(trial.origins, duplicates(trial))
        case.culprits = case.culprits & (repeated - multiplied) or case.culprits
    if case.culprits and len(case.culprits) < len(case.inputs) <= MOST_MEMBERS:
        _shrink(case, lambda dropped: not dropped & case.culprits, budget)


def dismiss_partners(case: Case, budget: Budget) -> None:
    """Drops a partner in an outer join, if passing records do not fail for the lack of one."""

    @functools.cache
    def is_optional(source: int) -> bool:
        tests = [test - test.at(source) for test in case.passing[:MOST_MEMBERS]]
        trials = (case.dataflow.trial(test) for test in tests if test and not test & case.inputs)
        return not any(case.failure.as_in(trial).shown_by(trial) for trial in trials)

    if len(case.inputs.steps) < 2 or len(case.inputs) > case.dataflow.cost.controls:
        return
    sides = (case.dataflow.trial(case.inputs.at(source)) for source in case.inputs.steps)
    if any(map(orphans, sides)):
        _shrink(case, lambda dropped: all(map(is_optional, dropped.steps)), budget)
        case.culprits &= case.inputs


def _shrink(case: Case, may_go: Callable[[Records], bool], budget: Budget) -> None:
    """Drops the inputs that may go. Until now both sides of an outer join had to be kept."""

    def fails(inputs: Records) -> bool:
        if not may_go(case.inputs - inputs):
            return False
        trial = case.dataflow.trial(inputs, hold=case.hold)
        return case.failure.as_in(trial).shown_by(trial)

    search = Search(fails, budget)
    search.best = case.inputs
    search.minimise()
    if search.best != case.inputs:
        case.inputs = case.failing[0] = search.best
        case.failure = case.failure.as_in(case.dataflow.trial(case.inputs, hold=case.hold))


def _unmatched(case: Case, members: list[Ref]) -> Records:
    """Returns those that an outer join finds no match for, if the others have one."""
    keys, trial = case.failure.orphans, case.dataflow.trial
    found = [ref for ref in members if keys and keys & orphans(trial(Records.of(ref)))]
    return Records.of(*found) if len(found) < len(members) else Records()


def _guilty_repeats(case: Case, budget: Budget) -> Records:
    """Returns the case's rows of a repeated key, if it passes with some one row for that key."""
    for duplicate in repeats_behind(case.dataflow, case.inputs):
        if len(own := duplicate.repeated & case.inputs) > 1:  # the failure needs every input
            return own
        rest, rows = case.inputs - duplicate.repeated, duplicate.repeated.slice(0, MOST_MEMBERS)
        case.dataflow.foresee(candidates := [rest | Records.of(ref) for ref in rows], case.hold)
        for candidate in candidates:
            budget.check()
            if case.failure.absent_from(case.dataflow.trial(candidate, hold=case.hold)):
                return own
    return Records()


def _need(case: Case, member: Ref, substitutes: list[Records], budget: Budget) -> float:
    """Returns the share of replacements that remove the failure, and keeps them as tests."""
    rest = case.inputs - Records.of(member)
    usable = [unit for unit in substitutes if member not in unit and (unit - rest).at(member[0])]
    failed = passed = 0
    candidates = [rest | unit for unit in usable[: max(case.dataflow.cost.controls // 6, 6)]]
    case.dataflow.foresee(candidates, case.hold)
    for candidate in candidates:
        budget.check()
        trial = case.dataflow.trial(candidate, hold=case.hold)
        if case.failure.shown_by(trial):
            failed += 1
            case.failing.append(candidate)
        elif case.failure.absent_from(trial):
            passed += 1
            case.passing.append(candidate)
    return passed / (passed + failed) if passed + failed else UNKNOWN


def _is_needed(case: Case, ref: Ref) -> bool:
    trial = case.dataflow.trial(case.wider - Records.of(ref), hold=case.hold)
    return not case.failure.shown_by(trial)


def _shares_failing(case: Case, refs: list[Ref], failing: Records) -> dict[Ref, float]:
    """All are followed equally far, so that their shares can be compared."""
    outputs = {ref: case.dataflow.directly_affected(Records.of(ref)) for ref in refs}
    if not all(each & failing for each in outputs.values()):
        outputs = {ref: case.dataflow.affected(Records.of(ref)) for ref in refs}
    return {ref: len(each & failing) / max(len(each), 1) for ref, each in outputs.items()}


def _highest(refs: Iterable[Ref], score: Callable[[Ref], float]) -> list[Ref]:
    scores = {ref: score(ref) for ref in refs}
    return [ref for ref in scores if scores[ref] > max(scores.values()) - MARGIN]
