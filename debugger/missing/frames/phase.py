"""Explains the rows that a DataFrame job lacks, and a result that is empty."""

import dataclasses
import functools
from collections.abc import Iterator
from typing import Any

from ....analyzer.search.records import Records
from ...dataflow.dataframe.flow import FrameDataflow
from ...dataflow.mixed.flow import MixedDataflow
from ...diagnosis.inquiry import Inquiry
from .. import goals
from ..findings import MOST_LOSSES, note_emptiness, report_loss, report_no_loss, unmet_goals
from ..goals import Goal
from ..loss import Loss
from .hunt import Hunt
from .losses import emptied, find_loss, first_empty

UNSEARCHED = "Steps on RDDs, and those whose trace is coarse or that raised, were not searched."


def explain_missing_rows(inquiry: Inquiry) -> None:
    if not isinstance(dataflow := inquiry.dataflow, FrameDataflow | MixedDataflow):
        return
    with inquiry.timed("inputs"):
        for goal in list(unmet_goals(inquiry)):
            _explain(inquiry, dataflow, goal)
        is_asked = inquiry.oracles.missing or inquiry.oracles.expected
        if not (is_asked or inquiry.run.record.crashes or inquiry.judgement.judged):
            _explain_emptiness(inquiry, dataflow)


def _hunts(inquiry: Inquiry, dataflow: FrameDataflow | MixedDataflow, goal: Goal) -> list[Hunt]:
    last = dataflow.last if isinstance(dataflow, MixedDataflow) else dataflow
    if isinstance(last, FrameDataflow):
        return [Hunt(last, goal, inquiry.budget)]
    assert isinstance(dataflow, MixedDataflow)
    feeds = ((step, getattr(feed, "last", feed)) for step, feed in dataflow.feeds.items())
    return [
        Hunt(feed, goal, inquiry.budget, functools.partial(_through, dataflow, step))
        for step, feed in feeds
        if isinstance(feed, FrameDataflow)
    ]


def _through(
    chain: MixedDataflow, step: int, goal: Goal, rows: list[Any]
) -> Iterator[tuple[int, int, Any]]:
    """The rows go on through the RDD that is made of them."""
    admitted, own = chain.last.admit(step, rows), chain.last.inputs()
    trial = chain.last.trial(admitted | (own - own.at(*chain.feeds)))
    positions = {ref: at for at, ref in enumerate(admitted)}
    for ref, output in trial.outputs.items():
        if (number := goal.which(output)) is not None:
            origins = trial.origins(Records.of(ref)) & admitted
            yield from ((positions[each], number, output) for each in origins)


def _explain(inquiry: Inquiry, dataflow: FrameDataflow | MixedDataflow, goal: Goal) -> None:
    for _ in range(MOST_LOSSES):
        hunts, loss = _hunts(inquiry, dataflow, goal), None
        with inquiry.budget.attempt():
            for hunt in hunts:
                if loss := _loss(inquiry, hunt):
                    break
        if not loss or (not loss.operations and inquiry.judgement.failing):
            report_no_loss(inquiry, goal, bool(loss) or all(hunt.thorough for hunt in hunts))
            if not loss and (
                isinstance(dataflow, MixedDataflow) or not all(h.thorough for h in hunts)
            ):
                _qualify(inquiry)
            return
        _report(inquiry, hunt.dataflow, goal, loss, hunt.trials)
        if not (goal := goal.without(loss.recovered)).names:
            return
    inquiry.report.unchecked.append(f"{len(goal.names):,} more absent outputs were not examined.")


def _qualify(inquiry: Inquiry) -> None:
    finding = inquiry.report.findings[-1]
    if finding.kind == "missing-output" and not inquiry.budget.spent:
        finding.notes, finding.exact = [UNSEARCHED], False


def _loss(inquiry: Inquiry, hunt: Hunt) -> Loss | None:
    columns = hunt.dataflow.editor(inquiry.program).columns
    step = None if inquiry.judgement.judged else first_empty(hunt.dataflow)
    if not step:
        return find_loss(columns, hunt)
    empty = emptied(columns, hunt.dataflow, step)
    empty.recovered = set(hunt.goal.names)
    if empty.is_near_miss or not (loss := find_loss(columns, hunt)):
        return empty
    loss.notes.insert(0, f"The result is empty: {empty.what}.")
    return loss


def _explain_emptiness(inquiry: Inquiry, dataflow: FrameDataflow | MixedDataflow) -> None:
    """Nothing may be the right answer. It is a fault only where a value all but matched."""
    goal = goals.anything("the result is empty")
    for frames in (hunt.dataflow for hunt in _hunts(inquiry, dataflow, goal)):
        if step := first_empty(frames):
            loss = emptied(frames.editor(inquiry.program).columns, frames, step)
            if loss.is_near_miss:
                _report(inquiry, frames, goal, dataclasses.replace(loss, recovered={0}), 0)
            else:
                note_emptiness(inquiry, loss.what)
            return


def _report(inquiry: Inquiry, frames: FrameDataflow, goal: Goal, loss: Loss, trials: int) -> None:
    """The row that is looked up is a witness, even where its key all but matched."""
    inputs, partners = loss.inputs, loss.partners
    if isinstance(inquiry.dataflow, MixedDataflow):
        inputs, partners = (inquiry.dataflow.behind(frames, each) for each in (inputs, partners))
    loss = dataclasses.replace(loss, inputs=inputs, partners=partners, is_near_miss=False)
    finding = report_loss(inquiry, goal, loss, trials)
    for value in (value for each in finding.inputs for value in each.path):
        if value.method == "limit" and value.step == loss.call:
            value.outcome = "dropped"  # alone, they have no rivals
