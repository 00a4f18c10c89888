"""The outputs that a run lacks, and the findings that are made of their losses."""

import functools
from collections.abc import Iterator
from typing import Any

from ...analyzer.errors import Refusal
from ...analyzer.findings import Finding
from ...analyzer.oracles.checks import Predicate
from ...analyzer.search.records import Records
from ...rewriter.program import Program
from ...rewriter.sites import Site
from ..diagnosis.inquiry import Inquiry, Suggestion
from ..diagnosis.listing import listed_inputs
from . import goals
from .goals import Goal
from .loss import Loss

MOST_LOSSES = 5  # for one goal
LISTED = 10  # inputs and outputs in a finding
WITNESSES = 3
UNSEARCHABLE = "there were too many, or some steps could not be searched"
TRIED = 2000  # inputs that are replayed beside those listed


def unmet_goals(inquiry: Inquiry) -> Iterator[Goal]:
    dataflow, oracles = inquiry.dataflow, inquiry.oracles
    for predicate in oracles.missing if dataflow else ():
        assert dataflow
        verdicts = list(dataflow.scan(functools.partial(_holds_of_any, predicate)).values())
        if True in verdicts:
            continue
        if refusals := [each for each in verdicts if isinstance(each, str)]:
            raise Refusal(refusals[0])
        yield goals.described(predicate)
    if oracles.expected and inquiry.judgement.absent:
        yield goals.listed(oracles.expected, inquiry.judgement.absent)


def _holds_of_any(predicate: Predicate, records: Iterator[Any]) -> bool | str:
    try:
        return any(map(predicate, records))
    except Refusal as refusal:
        return str(refusal)


def report_loss(inquiry: Inquiry, goal: Goal, loss: Loss, trials: int) -> Finding:
    assert inquiry.dataflow
    names = [name for number, name in goal.names.items() if number in loss.recovered]
    finding = _finding(names, loss.what, loss.cause)
    witnesses = loss.witnesses if loss.is_near_miss else loss.witnesses | loss.partners
    behind = loss.inputs | loss.partners | loss.witnesses
    witnesses -= loss.inputs
    culprits = _of_each_source(behind - witnesses, LISTED)
    witnesses = _of_each_source(witnesses, WITNESSES)
    tried = culprits | witnesses | _of_each_source(behind, TRIED)
    finding.inputs = listed_inputs(inquiry.dataflow, witnesses, culprits, among=tried)
    for each in finding.inputs if behind - tried else ():
        # Without all the others, a line can be lost where the run kept it, as at a join.
        each.path[:] = (s for s in each.path if s.outcome != "dropped" or s.step == loss.call)
    finding.traced, finding.trials = len(behind), trials
    finding.operations, finding.notes = loss.operations, loss.notes
    inquiry.observe(finding, loss.evidence)
    inquiry.report.findings.append(finding)
    if loss.edits or loss.sites:
        inquiry.suggestions.append(Suggestion(finding, loss.edits, loss.sites, tried))
    return finding


def _of_each_source(inputs: Records, most: int) -> Records:
    share = max(most // max(len(inputs.steps), 1), 1)
    return Records().union(*(inputs.at(source).slice(0, share) for source in inputs.steps))


def report_no_loss(inquiry: Inquiry, goal: Goal, thorough: bool) -> None:
    names = list(goal.names.values())
    if thorough and not inquiry.budget.spent:
        what = "no input was found that could have made it"
        note = "It does not appear even when filters, joins and limits let every record through."
    else:
        what = "the search for its inputs stopped early"
        why = inquiry.budget.reason if inquiry.budget.spent else UNSEARCHABLE
        note = f"Not every dropped record was tried, because {why}."
    if wrong := [each for each in inquiry.report.findings if each.kind == "wrong-output"]:
        more = f" ({len(names):,} outputs in all)" * (len(names) > 1)
        wrong[0].notes.append(f"Also, {names[0]}{more}, and {what}.")
    else:
        inquiry.report.findings.append(finding := _finding(names, what, what))
        finding.notes.append(note)
        if sites := _spelling(inquiry.program, goal.words):
            evidence = "is where the code names it"
            finding.operations = [inquiry.program.operation(e, 0.5, (), evidence) for e in sites]
            inquiry.suggestions.append(Suggestion(finding, (), sites))


def note_emptiness(inquiry: Inquiry, why: str) -> None:
    hint = "If it should not be, --missing True says why."
    inquiry.report.notes.append(f"The result is empty: {why}. {hint}")


def _spelling(program: Program, words: list[str]) -> list[Site]:
    """The innermost operations that hold one of the words as a string, as a table may."""
    quoted = [f"{quote}{word}{quote}" for word in words[:LISTED] for quote in "\"'"]
    holders = [site for site in program.sites() if any(each in site.code for each in quoted)]
    inner = (e for e in holders if not any(o.code != e.code and o.code in e.code for o in holders))
    return list(filter(program.is_computation, inner))[:3]


def _finding(names: list[str], what: str, cause: str) -> Finding:
    outputs = names[:LISTED] if len(names) > 1 else []
    return Finding(
        "missing-output", f"{names[0]}: {what}", len(names), outputs=outputs, cause=cause
    )
