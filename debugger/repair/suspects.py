"""What the edits that were tried say about where a fault is."""

import math

from ...analyzer.findings import Operation
from ...analyzer.ranking import place, rank, suspect
from ...analyzer.search.influence import FAR
from .belief import Objection, Support, is_credible, ranked
from .candidates import Candidate
from .goal import RepairGoal
from .search import SearchResult

LISTED = 3  # places of edits
DOUBTED = 0.5  # of the credit, for an edit with an objection; one that only helps gets half of that


def suspect_edited(goal: RepairGoal, result: SearchResult, repair: Candidate | None) -> None:
    """What raised stays a crash's first operation."""
    finding, program, improvements = goal.finding, goal.inquiry.program, result.improvements
    fixes = list(dict.fromkeys([*filter(None, [repair]), *ranked(result.fixes)]))
    least = min(map(_unlikeliness, [*result.fixes, *improvements]), default=0)
    if fixes and fixes[0].leaves_out is not None:
        return
    is_crash = finding.kind == "crash"
    fixes = [each for each in fixes if _is_telling(goal, each)]
    effects = [(each, "passes the oracle") for each in fixes]
    if goal.blame != "data" and not (is_crash or goal.is_labelled):
        effects += [(each, "brings the outputs closer") for each in improvements]
    known, edited = list(finding.operations), list[Operation]()
    for candidate, effect in (each for each in effects if each[0].leaves_out is None):
        operation = program.operation(program.narrowed(candidate.edits[0]), 0.0)
        if len(edited) < LISTED and place(operation) not in map(place, edited):
            is_remedy = candidate.support == Support.UNDOES_CAUSE or not candidate.discards
            fixed = candidate is repair and is_remedy
            passes = 1 if fixed else math.exp(least - _unlikeliness(candidate))
            passes *= DOUBTED ** ((candidate not in fixes) + _is_doubted(candidate))
            edited.append(
                listed := suspect(finding, operation, edit_passes=passes, edit_fixes=fixed)
            )
            listed.evidence = "; ".join(filter(None, [listed.evidence, f"an edit here {effect}"]))
    if is_crash:
        ordered = {place(each): each for each in (*known[:1], *edited, *known)}
        finding.operations = list(ordered.values())
        return
    if not edited and goal.blame != "data":
        _suspect_forgetful(goal)
    rank(finding)


def _unlikeliness(fix: Candidate) -> float:
    """A far-fetched edit says little where a commoner one passes too, even if to no purpose."""
    return fix.rarity + len(_objections(fix)) / 2 + (fix.oddity > FAR)


def _is_doubted(fix: Candidate) -> bool:
    return bool(_objections(fix) or not fix.support)


def _objections(fix: Candidate) -> set[Objection]:
    return fix.objections - {Objection.REFUTED}  # its rivals were never put to that test


def _is_telling(goal: RepairGoal, fix: Candidate) -> bool:
    """Almost any change passes a label, and any laxer condition brings a missing row back."""
    least = Support.UNDOES_CAUSE if goal.is_labelled else Support.PLAUSIBLE
    return is_credible(fix) or fix.support >= least


def suspect_unused(goal: RepairGoal) -> None:
    """Where no edit is tried, a result that nothing reads is in doubt: it may be a leftover."""
    finding, program = goal.finding, goal.inquiry.program
    for edit, evidence in program.unused_results[:LISTED]:
        listed = suspect(finding, program.operation(edit.site, 0.0), unread=DOUBTED)
        listed.evidence = "; ".join(filter(None, [listed.evidence, evidence]))
    rank(finding, goal.inquiry.only_names(finding))


def _suspect_forgetful(goal: RepairGoal) -> None:
    """Where a function never reads one of its variables, code may be missing."""
    finding, program = goal.finding, goal.inquiry.program
    for site in goal.case.sites if goal.case else ():
        operation = program.operation(site, 0.0)
        if place(operation) in map(place, finding.operations) and (name := program.forgotten(site)):
            listed = suspect(finding, operation, unread=1)
            listed.evidence += f"; its function never reads `{name}`"
            return
