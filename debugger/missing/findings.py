"""Adds the findings about missing outputs to the report."""

from collections.abc import Sequence

from ...analyzer.findings import Finding
from ...analyzer.oracles.wanted import Wanted
from ...analyzer.ranking import suspect
from ...analyzer.search.records import Records
from ...analyzer.verdict import Evidence
from ...rewriter.program import Program
from ...rewriter.sites import Site
from ..dataflow.protocol import Dataflow
from ..diagnosis.inquiry import Inquiry, Loss, Suggestion
from ..diagnosis.listing import listed_inputs
from .accounts import Account

LISTED = 10  # inputs and outputs in a finding
WITNESSES = 3
TRIED = 2000  # inputs that are replayed beside those listed
UNSEARCHABLE = "there were too many, or some steps raised an error or have a coarse trace"


def report_account(
    inquiry: Inquiry, names: list[str], account: Account, trials: int, wanted: Wanted
) -> None:
    """Reports the outputs of those names. If a crash dropped them, its finding says so."""
    assert inquiry.dataflow
    program, drop, words = inquiry.program, account.drop, wanted.telling_words
    crashes = [each for each in inquiry.report.findings if each.kind == "crash"]
    if drop.crashed and len(crashes) == 1:
        crashes[0].notes.append(f"This may be why {names[0]}: {account.what}.")
        return
    finding, behind = _finding(names, account.what, account.cause), drop.inputs | drop.witnesses
    culprits = _of_each_source(_with_words(inquiry.dataflow, drop.inputs, words), LISTED)
    witnesses = _of_each_source(drop.witnesses - drop.inputs, WITNESSES)
    tried = culprits | witnesses | _of_each_source(behind, TRIED)
    finding.inputs = listed_inputs(inquiry.dataflow, witnesses, culprits, among=tried)
    _correct_paths(finding, account, is_partial=bool(behind - tried))
    finding.traced, finding.trials = len(behind), trials
    finding.operations, finding.notes = list(drop.operations), account.notes
    if drop.site:
        values = [f"dropped {drop.record}"] if drop.record and not drop.operations else []
        score = 0.5 if drop.operations else 1.0
        finding.operations.append(program.operation(drop.site, score, values))
    for turn, operation in enumerate(finding.operations, 1):
        operation.features = {"dropped": 1 / turn}
    for rival in drop.rivals:
        called = [program.operation(rival.site, 0.5)] if rival.site else []
        share = min(rival.count / drop.count, 1) / (1 + drop.is_near_miss)
        for operation in (rival.operations or called)[:1]:
            suspect(finding, operation, dropped=share)
    if Evidence.UNREADABLE_INPUT not in account.evidence:  # then no operation is to blame
        inquiry.losses.append(Loss(finding, drop.call, drop.inputs, tried, wanted, drop.node))
    inquiry.observe(finding, account.evidence)
    inquiry.report.findings.append(finding)
    inquiry.suggestions.append(Suggestion(finding, drop.edits, drop.sites, tried))


def report_nothing_found(inquiry: Inquiry, wanted: Wanted, is_thorough: bool) -> None:
    names = list(wanted.names.values())
    if is_thorough and not inquiry.budget.spent:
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
        sites, evidence = _sites_naming(inquiry.program, wanted.words), "is where the code names it"
        finding.operations = [inquiry.program.operation(e, 0.5, (), evidence) for e in sites]
        inquiry.suggestions.append(Suggestion(finding, (), sites))
        if is_thorough and not sites:
            inquiry.losses.append(Loss(finding, None, Records(), Records(), wanted))


def _correct_paths(finding: Finding, account: Account, is_partial: bool) -> None:
    """A trial of a few inputs passes a limit that the run did not, and may lose a join's match."""
    call = account.drop.call.id if account.drop.call else None
    for each in finding.inputs:
        if is_partial:
            each.path[:] = (s for s in each.path if s.outcome != "dropped" or s.step == call)
        for value in each.path if Evidence.CUT_BY_LIMIT in account.evidence else ():
            if value.step == call:
                value.outcome = "dropped"


def _with_words(dataflow: Dataflow, inputs: Records, words: Sequence[str]) -> Records:
    """A window brings in the rows of other keys, which are not the lost ones."""
    found = Records()
    for own in (inputs.at(source) for source in inputs.steps):
        lines = dataflow.describe(own.slice(0, TRIED)).items() if words and len(own) > 1 else ()
        held = (ref for ref, line in lines if any(e.lower() in line.text.lower() for e in words))
        found |= Records.of(*held) or own
    return found


def _of_each_source(inputs: Records, most: int) -> Records:
    share = max(most // max(len(inputs.steps), 1), 1)
    return Records().union(*(inputs.at(source).slice(0, share) for source in inputs.steps))


def _sites_naming(program: Program, words: list[str]) -> list[Site]:
    """Returns the innermost operations that hold one of the words as a string, as a table may."""
    quoted = [f"{quote}{word}{quote}" for word in words[:LISTED] for quote in "\"'"]
    holders = [site for site in program.sites() if any(each in site.code for each in quoted)]
    inner = (e for e in holders if not any(o.code != e.code and o.code in e.code for o in holders))
    return list(filter(program.is_computation, inner))[:3]


def _finding(names: list[str], what: str, cause: str) -> Finding:
    outputs = names[:LISTED] if len(names) > 1 else []
    return Finding(
        "missing-output", f"{names[0]}: {what}", len(names), outputs=outputs, cause=cause
    )
