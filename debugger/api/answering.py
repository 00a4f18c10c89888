"""The user's answer where edits disagree on an output."""

from ...analyzer.errors import Refusal
from ...analyzer.findings import Repair, Report

_NO_REPAIR = "No repair is offered"


def choose(report: Report, finding: int, answer: int) -> None:
    """Makes the edit behind the answer the finding's repair. Both are counted from 0."""
    asked = report.findings[finding] if 0 <= finding < len(report.findings) else None
    if not (asked and (question := asked.question)):
        raise Refusal("That finding has no question.")
    if not 0 <= answer < len(question.answers):
        raise Refusal(f"The question has {len(question.answers)} answers, counted from 0.")
    question.chosen, chosen = answer, question.answers[answer]
    effect = f"it gives {chosen.value}, which you chose; the whole script was not run with it"
    asked.repairs = [Repair(chosen.diff, False, effect)]
    asked.notes = [each for each in asked.notes if not each.startswith(_NO_REPAIR)]
