"""Finds the inputs that meet a fault in the code, once a repair can judge part of the input."""

import dataclasses

from ...analyzer.oracles.verdicts import key_of
from ...analyzer.search.budget import Budget
from ...analyzer.search.ddmin import Search
from ...analyzer.search.records import Records
from ...rewriter.edits.edit import Edit
from ..diagnosis.comparison import GUESSED
from ..diagnosis.isolate import list_inputs, places
from ..diagnosis.localize import Localizer
from .goal import WHOLE, RepairGoal
from .outcome import summarise

FEW = 4  # inputs; more say nothing


def reveal(goal: RepairGoal, edit: Edit, budget: Budget) -> None:
    """Under a label, puts first the fewest inputs of which the edit changes the output."""
    case, dataflow = goal.case, goal.dataflow
    if not case or case.failure.general or case.is_stray or case.finding.kind != "wrong-output":
        return
    if case.is_repeated:  # the rows that meet a duplicate are ordinary ones
        return
    if not (dataflow and goal.is_local and goal.editor.can_try((edit,))):
        return
    edited = goal.editor.edited((edit,))

    def differs(inputs: Records) -> bool:
        sides = (each.outputs.values() for each in (dataflow.trial(inputs), edited(inputs, None)))
        own = (
            [r for r in side if not goal.examined or key_of(r) in goal.examined] for side in sides
        )
        return len({summarise(goal.oracles, (), side).fingerprint for side in own}) > 1

    search = Search(differs, budget)
    # A trace lacks the records that the fault dropped.
    starts = (case.lineage.inputs.slice(0, WHOLE), goal.wide.inputs.slice(0, WHOLE))
    if any(map(search.fails, starts)):
        search.minimise()
    if not (found := search.best) or len(found) > FEW:
        return
    case.ranking = places([*found, *case.ranking])
    case.inputs, case.culprits = Records.of(*case.ranking), found
    list_inputs(case)
    case.finding.notes = [each for each in case.finding.notes if each != GUESSED]
    them = "the culprits" if len(found) > 1 else "the culprit"
    case.finding.notes.append(f"Run on {them} alone, the job gives another output once repaired.")
    if values := Localizer(goal.inquiry).spectrum(dataflow, found, None).values(edit.site):
        operations = case.finding.operations
        operations[0] = dataclasses.replace(operations[0], values=values)
