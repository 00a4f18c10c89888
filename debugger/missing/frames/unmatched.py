"""Says where an outer join filled the row of a wrong output's culprit with nulls."""

import contextlib
from typing import cast

from ....runner.dataframe.catalyst.errors import SparkError
from ....runner.dataframe.catalyst.session import Java
from ....runner.dataframe.catalyst.tagging import Tagged
from ....runner.dataframe.numbering import numbers_of
from ...dataflow.dataframe.flow import FrameDataflow
from ...dataflow.mixed.flow import MixedDataflow
from ...diagnosis.inquiry import Case, Inquiry, Suggestion
from .accounts import Account

CULPRITS = 4


def note_unmatched_keys(inquiry: Inquiry) -> None:
    for case in (each for each in inquiry.cases if each.finding.kind == "wrong-output"):
        dataflow = case.dataflow.last if isinstance(case.dataflow, MixedDataflow) else case.dataflow
        if isinstance(dataflow, FrameDataflow) and not case.inputs - dataflow.inputs():
            with inquiry.timed("operations"), inquiry.budget.attempt():
                inquiry.budget.check()
                note_unmatched_key(inquiry, case, dataflow)


def note_unmatched_key(inquiry: Inquiry, case: Case, dataflow: FrameDataflow) -> None:
    """Where an outer join fills a culprit's row with nulls."""
    if not (dataflow.trials.has_outer_join and 0 < len(case.culprits) <= CULPRITS):
        return
    replay, columns = dataflow.replay, dataflow.editor(inquiry.program).columns

    def of_culprits(rows: Tagged) -> Java:
        found = replay.catalyst.literal(False)
        for tag in (each for each in rows.tags if each.owner in case.culprits.steps):
            numbers = numbers_of(case.culprits.at(cast(int, tag.owner))).tolist()
            found = replay.catalyst.make("Or", found, replay.catalyst.among(tag.column, numbers))
        return found

    joins = [at for at, gate in enumerate(replay.tagger.gates) if gate.kind == "join"]
    for gate in joins:
        with contextlib.suppress(*SparkError):
            if loss := Account(columns, replay, gate, of_culprits).outer():
                case.finding.notes += loss.notes
                case.failing = [each | loss.partners for each in case.failing]  # for repairs
                inquiry.suggestions.append(Suggestion(case.finding, loss.edits))
