"""What the edits that were tried say about where a fault is."""

import dataclasses
import re

from ...analyzer.findings import Operation
from ...rewriter.sites import Site
from ..diagnosis.localize import place
from .candidates import Candidate
from .goal import RepairGoal

LISTED = 3


def suspect_edited(
    goal: RepairGoal, fixes: list[Candidate], improvements: list[Candidate], is_shown: bool
) -> None:
    """Operations whose edits fix the failure come first, and then those whose edits help."""
    finding = goal.finding
    if fixes and fixes[0].leaves_out is not None:
        return
    known = finding.operations
    top = max((each.score for each in known), default=0.0)
    edited = _edited(goal, known, fixes, "fixes the failure", max(top, 1.0))
    if finding.kind != "wrong-output":
        # What raised or dropped a record comes first. An expected row may instead be absent
        # because an earlier operation changed its key, which a convincing edit shows.
        is_shown &= finding.kind != "crash" and not (known and goal.oracles.missing)
        edited = edited if is_shown else [*known[:1], *edited]
    if goal.blame != "data" and finding.kind != "crash":
        edited += _edited(goal, known, improvements, "brings the outputs closer", top)
    first = _distinct(edited)[:LISTED]
    if not first and goal.blame != "data":
        first = _with_unread_variable(goal)
    if fixes and (is_shown or finding.kind == "wrong-output"):
        # An edit can make up for a fault in a constant that it reads, or in the code nearby.
        first[1:1] = [each for each in known if _defines(each, first[0])][:1]
        if goal.oracles.expected:
            known = sorted(known, key=lambda each: _remoteness(first[0], each))
    finding.operations = _distinct([*first, *known])


def _edited(
    goal: RepairGoal, known: list[Operation], candidates: list[Candidate], effect: str, score: float
) -> list[Operation]:
    by_place = {place(each): each for each in known}
    found = []
    for edit in (each.edits[0] for each in candidates if each.leaves_out is None):
        new = _operation(goal, goal.inquiry.program.narrowed(edit))
        operation = by_place.get(place(new), new)
        evidence = "; ".join(filter(None, [operation.evidence, f"an edit here {effect}"]))
        found.append(dataclasses.replace(operation, evidence=evidence, score=score))
    return found


def _operation(goal: RepairGoal, site: Site) -> Operation:
    file = goal.inquiry.program.relative(site.file)
    return Operation(file, site.line, site.column, site.code, 0.0, site.function)


def _with_unread_variable(goal: RepairGoal) -> list[Operation]:
    """Returns a top operation whose function never reads a variable: code may be missing."""
    operations = goal.finding.operations
    best = {place(each): each for each in operations if each.score >= operations[0].score}
    for site in goal.case.sites if goal.case else ():
        found = best.get(place(_operation(goal, site)))
        if found and (name := goal.inquiry.program.forgotten(site)):
            evidence = f"{found.evidence}; its function never reads `{name}`"
            return [dataclasses.replace(found, evidence=evidence)]
    return []


def _distinct(operations: list[Operation]) -> list[Operation]:
    first: dict[object, Operation] = {}
    for each in operations:
        first.setdefault(place(each), each)
    return list(first.values())


def _defines(definition: Operation, reader: Operation) -> bool:
    name, is_definition, _ = definition.code.partition(" = ")
    return bool(is_definition) and definition != reader and name in re.findall(r"\w+", reader.code)


def _remoteness(edited: Operation, other: Operation) -> tuple[int, int]:
    """Returns a sort key: the definitions that it reads, then the code around it, then the rest."""
    if _defines(other, edited):
        return 0, 0
    is_beside = (edited.file, edited.line) == (other.file, other.line)
    if is_beside and (edited.code in other.code or other.code in edited.code):
        return 1 + (other.code in edited.code), abs(len(other.code) - len(edited.code))
    return 3, 0
