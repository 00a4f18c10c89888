"""Explains the rows that a DataFrame job lacks, and a result that is empty."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from ....analyzer.search.records import Records
from ...diagnosis.inquiry import Inquiry
from ...frames.chain import Chain
from ...frames.subject import FrameSubject
from .. import goals
from ..findings import MOST_LOSSES, note_emptiness, report_loss, report_no_loss, unmet_goals
from ..goals import Goal
from ..loss import Loss
from .hunt import Hunt
from .losses import emptied, find_loss, first_empty

UNSEARCHED = "Steps on RDDs, and those whose trace is coarse or that raised, were not searched."


def explain_missing_rows(inquiry: Inquiry) -> None:
    if not isinstance(subject := inquiry.subject, FrameSubject | Chain):
        return
    with inquiry.timed("inputs"):
        for goal in list(unmet_goals(inquiry)):
            _explain(inquiry, subject, goal)
        is_asked = inquiry.oracles.missing or inquiry.oracles.expected
        if not (is_asked or inquiry.run.record.crashes or inquiry.judgement.judged):
            _explain_emptiness(inquiry, subject)


def _hunts(inquiry: Inquiry, subject: FrameSubject | Chain, goal: Goal) -> list[Hunt]:
    last = subject.last if isinstance(subject, Chain) else subject
    if isinstance(last, FrameSubject):
        return [Hunt(last, goal, inquiry.budget)]
    assert isinstance(subject, Chain)
    feeds = ((step, getattr(feed, "last", feed)) for step, feed in subject.feeds.items())
    return [
        Hunt(feed, goal, inquiry.budget, functools.partial(_through, subject, step))
        for step, feed in feeds
        if isinstance(feed, FrameSubject)
    ]


def _through(
    chain: Chain, step: int, goal: Goal, rows: list[Any]
) -> Iterator[tuple[int, int, Any]]:
    """The rows go on through the RDD that is made of them."""
    admitted, own = chain.last.admit(step, rows), chain.last.inputs()
    trial = chain.last.trial(admitted | (own - own.at(*chain.feeds)))
    positions = {ref: at for at, ref in enumerate(admitted)}
    for ref, output in trial.outputs.items():
        if (number := goal.which(output)) is not None:
            origins = trial.origins(Records.of(ref)) & admitted
            yield from ((positions[each], number, output) for each in origins)


def _explain(inquiry: Inquiry, subject: FrameSubject | Chain, goal: Goal) -> None:
    for _ in range(MOST_LOSSES):
        hunts, loss = _hunts(inquiry, subject, goal), None
        with inquiry.budget.attempt():
            for hunt in hunts:
                if loss := _loss(inquiry, hunt):
                    break
        if not loss or (not loss.operations and inquiry.judgement.failing):
            report_no_loss(inquiry, goal, bool(loss) or all(hunt.thorough for hunt in hunts))
            if not loss and (isinstance(subject, Chain) or not all(h.thorough for h in hunts)):
                _qualify(inquiry)
            return
        _report(inquiry, hunt.subject, goal, loss, hunt.trials)
        if not (goal := goal.without(loss.recovered)).names:
            return
    inquiry.report.unchecked.append(f"{len(goal.names):,} more absent outputs were not examined.")


def _qualify(inquiry: Inquiry) -> None:
    finding = inquiry.report.findings[-1]
    if finding.kind == "missing-output" and not inquiry.budget.spent:
        finding.notes, finding.exact = [UNSEARCHED], False


def _loss(inquiry: Inquiry, hunt: Hunt) -> Loss | None:
    columns = hunt.subject.columns(inquiry.program)
    step = None if inquiry.judgement.judged else first_empty(hunt.subject)
    if not step:
        return find_loss(columns, hunt)
    empty = emptied(columns, hunt.subject, step)
    empty.recovered = set(hunt.goal.names)
    if empty.is_slip or not (loss := find_loss(columns, hunt)):
        return empty
    loss.notes.insert(0, f"The result is empty: {empty.what}.")
    return loss


def _explain_emptiness(inquiry: Inquiry, subject: FrameSubject | Chain) -> None:
    """Nothing may be the right answer. It is a fault only where a value all but matched."""
    goal = goals.anything("the result is empty")
    for frames in (hunt.subject for hunt in _hunts(inquiry, subject, goal)):
        if step := first_empty(frames):
            loss = emptied(frames.columns(inquiry.program), frames, step)
            if loss.is_slip:
                _report(inquiry, frames, goal, dataclasses.replace(loss, recovered={0}), 0)
            else:
                note_emptiness(inquiry, loss.what)
            return


def _report(inquiry: Inquiry, frames: FrameSubject, goal: Goal, loss: Loss, trials: int) -> None:
    """The row that is looked up is a witness, even where its key all but matched."""
    inputs, partners = loss.inputs, loss.partners
    if isinstance(inquiry.subject, Chain):
        inputs, partners = (inquiry.subject.behind(frames, each) for each in (inputs, partners))
    loss = dataclasses.replace(loss, inputs=inputs, partners=partners, is_slip=False)
    finding = report_loss(inquiry, goal, loss, trials)
    for value in (value for each in finding.inputs for value in each.path):
        if value.method == "limit" and value.step == loss.call:
            value.outcome = "dropped"  # alone, they have no rivals
