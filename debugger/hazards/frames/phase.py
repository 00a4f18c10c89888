"""Looks for hazards in a run that no oracle judges, and for those behind failures in one."""

import functools
from collections.abc import Iterator

from ....analyzer.errors import Refusal
from ....analyzer.search.records import Records
from ...dataflow.dataframe.columns import Columns
from ...dataflow.dataframe.flow import FrameDataflow
from ...dataflow.dataframe.trial import FrameTrial
from ...dataflow.mixed.flow import MixedDataflow
from ...dataflow.opening import dataflow_of
from ...dataflow.recorded import is_frame, recording_of
from ...diagnosis.inquiry import Case, Inquiry, Suggestion
from ...diagnosis.listing import listed_inputs
from ..hazard import Hazard
from .joins import LOOKUP, note_doubled_keys, note_unmatched_key
from .ordering import strings_for_numbers
from .udfs import mistyped, unseeded

RUNS, RUN_LENGTH = 4, 300  # rows of each source
ACTIONS = 8


def look_for_frame_hazards(inquiry: Inquiry) -> None:
    try:
        with inquiry.timed("operations"), inquiry.budget.attempt():
            for case in inquiry.cases:
                if case.finding.kind == "wrong-output":
                    _explain(inquiry, case)
            if not inquiry.oracles.given:
                _report_all(inquiry)
            return
        reason = f"because {inquiry.budget.reason}."
    except Refusal as refusal:
        reason = f"at this: {refusal}"
    inquiry.report.unchecked.append(f"The search for hazards in DataFrames stopped {reason}")


def _report_all(inquiry: Inquiry) -> None:
    explained = {note for each in inquiry.report.findings for note in each.notes}
    for dataflow, hazard in _all_hazards(inquiry):
        if hazard.as_cause not in explained:
            finding = hazard.finding(inquiry)
            if all(each.origin.export is None for each in dataflow.sources.values()):
                finding.inputs = listed_inputs(dataflow, hazard.inputs.slice(0, 4))
            inquiry.report.findings.append(finding)
            if hazard.edits:
                is_fixed = functools.partial(_is_rid_of, hazard.cause, hazard.sites[0].line)
                inquiry.suggestions.append(
                    Suggestion(finding, hazard.edits, (), hazard.inputs, is_fixed)
                )


def _all_hazards(inquiry: Inquiry) -> Iterator[tuple[FrameDataflow, Hazard]]:
    """Of the frames that the last few actions read, less those that another is made from."""
    run, program = inquiry.run, inquiry.program
    actions = [a for a in run.record.actions if a.finished and is_frame(run.record, a.step)]
    covered, seen = set[int](), set[object]()
    for action in actions[: -ACTIONS - 1 : -1]:
        if (term := recording_of(run).term_of(action.step)) in covered:
            continue
        covered |= {each.id for each in recording_of(run).upto(term)}
        inquiry.budget.check()
        whole = dataflow_of(run, action.stage)
        dataflow = whole.last if isinstance(whole, MixedDataflow) else whole
        assert isinstance(dataflow, FrameDataflow)
        columns = dataflow.editor(program).columns
        trial = dataflow.trial(_sample(dataflow))
        for hazard in (*_of_results(columns, trial), *unseeded(columns, trial, actions)):
            if (place := (hazard.cause, hazard.sites[0])) not in seen:
                seen.add(place)
                yield dataflow, hazard


def _of_results(columns: Columns, trial: FrameTrial) -> Iterator[Hazard]:
    yield from mistyped(columns.program, trial)
    yield from strings_for_numbers(columns, trial)


def _sample(dataflow: FrameDataflow) -> Records:
    *others, largest = sorted((each.all for each in dataflow.sources.values()), key=len) or [
        Records()
    ]

    def runs(rows: Records) -> Records:
        starts = range(0, len(rows), max(len(rows) // RUNS, RUN_LENGTH))
        return Records().union(*(rows.slice(start, start + RUN_LENGTH) for start in starts))

    return runs(largest).union(*(each if len(each) <= LOOKUP else runs(each) for each in others))


def _is_rid_of(cause: str, line: int, inquiry: Inquiry) -> bool:
    found = _all_hazards(inquiry)
    return not any(each.cause == cause and each.sites[0].line == line for _, each in found)


def _explain(inquiry: Inquiry, case: Case) -> None:
    """A hazard explains a failure if the very inputs of that failure show it."""
    dataflow = case.dataflow.last if isinstance(case.dataflow, MixedDataflow) else case.dataflow
    if not isinstance(dataflow, FrameDataflow) or case.inputs - dataflow.inputs():
        return
    inquiry.budget.check()
    note_doubled_keys(inquiry, case, dataflow)
    note_unmatched_key(inquiry, case, dataflow)
    traced = case.lineage.inputs
    some = Records().union(*(traced.at(step).slice(0, RUNS * RUN_LENGTH) for step in traced.steps))
    trial = dataflow.trials.examined(case.inputs if case.reproduced else some)
    if hazard := next(_of_results(dataflow.editor(inquiry.program).columns, trial), None):
        hazard.explain(case.finding, inquiry)
        inquiry.suggestions.append(Suggestion(case.finding, hazard.edits))
