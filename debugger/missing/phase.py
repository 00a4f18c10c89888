"""Explains the outputs that a job lacks, a result that is empty, and a key without a match."""

import functools
from collections.abc import Iterator
from typing import Any

from ...analyzer.errors import Refusal
from ...analyzer.oracles.checks import Predicate
from ...analyzer.oracles.wanted import Wanted, anything, described, listed
from ...rewriter.program import Program
from ..dataflow.drops import DropSearch
from ..dataflow.protocol import Dataflow
from ..diagnosis.inquiry import Inquiry, Suggestion
from . import accounts
from .accounts import Account
from .findings import report_account, report_nothing_found

MOST_FINDINGS = 5  # for the outputs that one oracle lacks
MOST_CULPRITS = 4  # of a wrong output, for their keys to be looked at


def explain_missing(inquiry: Inquiry) -> None:
    if not (dataflow := inquiry.dataflow):
        return
    with inquiry.timed("inputs"):
        for wanted in list(_absent_outputs(inquiry, dataflow)):
            _explain(inquiry, dataflow, wanted)
        is_asked = inquiry.oracles.missing or inquiry.oracles.expected
        if not (is_asked or inquiry.run.record.crashes) and _may_be_empty(inquiry):
            with inquiry.budget.attempt():
                _explain_emptiness(inquiry, dataflow)


def note_unmatched_keys(inquiry: Inquiry) -> None:
    """Notes each outer join that filled a culprit's row with nulls on its way to a wrong output."""
    for case in inquiry.cases:
        if case.finding.kind == "wrong-output" and 0 < len(case.culprits) <= MOST_CULPRITS:
            with inquiry.timed("operations"), inquiry.budget.attempt():
                inquiry.budget.check()
                search = case.dataflow.drop_search(anything(), inquiry.program, inquiry.budget)
                for drop in search.null_padded(case.culprits, case.start):
                    case.finding.notes += drop.notes
                    case.failing = [each | drop.witnesses for each in case.failing]  # for repairs
                    inquiry.suggestions.append(Suggestion(case.finding, drop.edits))


def _absent_outputs(inquiry: Inquiry, dataflow: Dataflow) -> Iterator[Wanted]:
    oracles = inquiry.oracles
    for predicate in oracles.missing:
        verdicts = list(dataflow.scan(functools.partial(_holds_of_any, predicate)).values())
        if True in verdicts:
            continue
        if refusals := [each for each in verdicts if isinstance(each, str)]:
            raise Refusal(refusals[0])
        yield described(predicate)
    if oracles.expected and inquiry.judgement.absent:
        yield listed(oracles.expected, inquiry.judgement.absent)


def _holds_of_any(predicate: Predicate, records: Iterator[Any]) -> bool | str:
    try:
        return any(map(predicate, records))
    except Refusal as refusal:
        return str(refusal)


def _may_be_empty(inquiry: Inquiry) -> bool:
    """A count or a sum of no records is one output, which is 0."""
    judgement = inquiry.judgement
    return judgement.judged <= 1 and all(each.text == "0" for each in judgement.passing.values())


def _explain(inquiry: Inquiry, dataflow: Dataflow, wanted: Wanted) -> None:
    program = inquiry.program
    for _ in range(MOST_FINDINGS):
        search, empty, account = dataflow.drop_search(wanted, program, inquiry.budget), None, None
        with inquiry.budget.attempt():
            if _may_be_empty(inquiry) and (step := search.first_empty()):
                empty = accounts.of_empty_step(program, step)
            account = _likeliest(program, search, wanted)
        if empty and (not account or empty.drop.is_near_miss > account.drop.is_near_miss):
            account = empty
        elif empty and account:
            account.notes.insert(0, f"The result is empty: {empty.what}.")
        # If nothing dropped the inputs, they went into the wrong outputs, which have a finding.
        if not account or (not account.drop.call and inquiry.judgement.failing):
            report_nothing_found(inquiry, wanted, bool(account) or search.is_thorough)
            return
        explained = account.explained or wanted.names.keys()
        names = [name for number, name in wanted.names.items() if number in explained]
        report_account(inquiry, names, account, search.trials, wanted)
        if not (wanted := wanted.without(explained)).names:
            return
    inquiry.report.unchecked.append(f"{len(wanted.names):,} more absent outputs were not examined.")


def _likeliest(program: Program, search: DropSearch, wanted: Wanted) -> Account | None:
    """Returns the account from the strongest kind of evidence that the search finds."""
    if drop := search.confirmed():
        return accounts.of_replay(program, drop)
    if drop := search.cut_off():
        return accounts.of_limit(program, drop)
    if wanted.telling_words and (drop := search.mentioning()):
        return accounts.of_mentions(program, wanted, drop)
    return None


def _explain_emptiness(inquiry: Inquiry, dataflow: Dataflow) -> None:
    """An empty result may be right, so it is a finding only if a value almost matched."""
    search = dataflow.drop_search(anything(), inquiry.program, inquiry.budget)
    if step := search.first_empty():
        account = accounts.of_empty_step(inquiry.program, step)
        if account.drop.is_near_miss:
            report_account(inquiry, ["the result is empty"], account, search.trials, anything())
        else:
            hint = "If it should not be, --missing True says why."
            inquiry.report.notes.append(f"The result is empty: {account.what}. {hint}")
