"""What a wrong output's inputs do not tell of a join: a key that is doubled, or unmatched."""

import contextlib
from typing import cast

from ....analyzer.display import show
from ....analyzer.search.records import Records
from ....analyzer.verdict import Evidence
from ....runner.dataframe.catalyst.session import Java
from ....runner.dataframe.catalyst.tagging import Tagged
from ....runner.dataframe.complaints import SparkError
from ....runner.dataframe.sources import numbers_of
from ...dataflow.dataframe.flow import FrameDataflow
from ...dataflow.joins import duplicate_keys
from ...diagnosis.inquiry import Case, Inquiry, Suggestion
from ...missing.frames.accounts import Account
from ..hazard import lead_with

CULPRITS = 4
LOOKUP = 20_000  # rows of a source that is taken whole, so that others find their partners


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


def note_doubled_keys(inquiry: Inquiry, case: Case, dataflow: FrameDataflow) -> None:
    """Where the failure has two rows of a table whose other keys are unique."""
    lookups = [dataflow.sources[step].all for step in case.inputs.steps]
    lookup = min(lookups, key=len, default=Records())
    if len(lookups) < 2 or len(lookup) > LOOKUP or len(case.inputs & lookup) < 2:
        return
    trial = dataflow.trial(case.inputs | lookup)
    found = ((each, trial.origins(each.repeated)) for each in duplicate_keys(trial))
    doubled, repeated = next((each for each in found if not each[1] - lookup), (None, Records()))
    if not doubled or len(repeated & case.inputs) < 2:
        return
    columns, finding = dataflow.editor(inquiry.program).columns, case.finding
    step, key = columns.step_of(dataflow.replay.tagger.gates[doubled.join].node), doubled.key
    said = (
        f"the key {show(key[0] if len(key) == 1 else key, 80)} comes {len(doubled.repeated)} times"
    )
    finding.notes = [each for each in finding.notes if not each.startswith("A join meets a key")]
    finding.notes.append(
        f"At the {columns.where(step)}, {said} on a side whose other keys are unique, "
        "which multiplies each row that meets it."
    )
    lines = {(each.source, each.line) for each in dataflow.describe(repeated).values()}
    for each in finding.inputs:
        each.role = "culprit" if (each.source, each.line) in lines else "witness"
    finding.inputs.sort(key=lambda each: each.role)
    case.culprits = repeated & case.inputs
    inquiry.observe(finding, Evidence.DUPLICATE_KEY)
    if step.id in columns.places:
        site = columns.site_of_step(step)
        lead_with(finding, [inquiry.program.operation(site, 1.0, [said])])
        edits = (
            each
            for each in dataflow.editor(inquiry.program).edits(site, (), case.inputs)
            if each.discards
        )
        inquiry.suggestions.append(Suggestion(finding, list(edits)))
