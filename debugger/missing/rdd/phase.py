"""Explains the outputs that an RDD job lacks, and a result that is empty."""

from ...dataflow.rdd.flow import RddDataflow
from ...diagnosis.inquiry import Inquiry
from .. import goals
from ..findings import MOST_LOSSES, note_emptiness, report_loss, report_no_loss, unmet_goals
from ..goals import Goal
from .hunt import Hunt
from .losses import emptied, emptiness, find_loss, slipped


def explain_missing(inquiry: Inquiry) -> None:
    if not isinstance(dataflow := inquiry.dataflow, RddDataflow):
        return
    with inquiry.timed("inputs"):
        for goal in list(unmet_goals(inquiry)):
            _explain(inquiry, dataflow, goal)
        if not (inquiry.oracles.missing or inquiry.oracles.expected or inquiry.run.record.crashes):
            _explain_emptiness(inquiry, dataflow)


def _hunt(inquiry: Inquiry, dataflow: RddDataflow, goal: Goal) -> Hunt:
    return Hunt(dataflow.run, dataflow.stage, dataflow.step, goal, inquiry.budget)


def _explain(inquiry: Inquiry, dataflow: RddDataflow, goal: Goal) -> None:
    for _ in range(MOST_LOSSES):
        hunt, loss = _hunt(inquiry, dataflow, goal), None
        empty = hunt.first_empty()
        with inquiry.budget.attempt():
            loss = find_loss(inquiry.program, hunt)
            if empty and not loss:
                loss = emptied(inquiry.program, hunt, empty)
                loss.recovered = set(goal.names)
        if not loss:
            report_no_loss(inquiry, goal, hunt.thorough)
            return
        if not loss.operations and inquiry.judgement.failing:
            report_no_loss(inquiry, goal, thorough=True)  # the wrong outputs are what they became
            return
        if empty:
            loss.notes.insert(0, f"The result is empty: {emptiness(inquiry.program, hunt, empty)}.")
        crashes = [each for each in inquiry.report.findings if each.kind == "crash"]
        if loss.crashed and len(crashes) == 1:
            name = goal.names[min(loss.recovered)]
            crashes[0].notes.append(f"This may be why {name}: {loss.what}.")
        else:
            report_loss(inquiry, goal, loss, hunt.trials)
        if not (goal := goal.without(loss.recovered)).names:
            return
    inquiry.report.unchecked.append(f"{len(goal.names):,} more absent outputs were not examined.")


def _explain_emptiness(inquiry: Inquiry, dataflow: RddDataflow) -> None:
    """Nothing may be the right answer. It is a fault only where a value all but matched."""
    judgement = inquiry.judgement
    if judgement.judged > 1 or any(each.text != "0" for each in judgement.passing.values()):
        return
    goal = goals.anything("the result is empty")
    hunt = _hunt(inquiry, dataflow, goal)
    if not (step := hunt.first_empty()):
        return
    words = emptiness(inquiry.program, hunt, step)
    with inquiry.budget.attempt():
        if loss := next((e for e in slipped(inquiry.program, hunt, step) if e.is_near_miss), None):
            loss.what, loss.recovered = words, {0}
            report_loss(inquiry, goal, loss, hunt.trials)
            return
    note_emptiness(inquiry, words)
