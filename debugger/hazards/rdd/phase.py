"""Looks for hazards in a run that no oracle judges, and for those behind failures in one."""

import functools
from collections.abc import Callable, Iterator

from ....analyzer.errors import Refusal
from ....analyzer.findings import Finding, Input
from ....analyzer.search.records import Records
from ....analyzer.verdict import Evidence
from ....runner.stored import StoredRun
from ...dataflow.addresses import Addresses
from ...dataflow.rdd.flow import RddDataflow
from ...diagnosis.inquiry import Case, Inquiry, Suggestion
from ...diagnosis.listing import listed_inputs
from ..hazard import Hazard
from .flow import calling_functions
from .loops import late_bindings
from .notes import note_doubled_keys, note_driver_tables, skewed_keys
from .ordering import strings_for_numbers
from .reducers import unlawful_reducers
from .repeats import recounted, unseeded
from .sharing import shared_objects
from .survey import LINES, Survey

Search = Callable[[Survey], Iterator[Hazard]]
OF_RESULTS: tuple[Search, ...] = (
    late_bindings,
    shared_objects,
    unlawful_reducers,
    strings_for_numbers,
)
LISTED = 8  # inputs in a finding


def look_for_hazards(inquiry: Inquiry) -> None:
    inquiry.report.notes += skewed_keys(inquiry.run.record)
    try:
        with inquiry.timed("operations"), inquiry.budget.attempt():
            _look(inquiry)
            return
        reason = f"because {inquiry.budget.reason}."
    except Refusal as refusal:  # such as an input that the script itself removed
        reason = f"at this: {refusal}"
    inquiry.report.unchecked.append(f"The search for hazards stopped {reason}")


def _look(inquiry: Inquiry) -> None:
    for case in inquiry.cases:
        if isinstance(case.dataflow, RddDataflow):
            _explain_case(inquiry, case, case.dataflow)
    if not inquiry.oracles.given:
        _report_all(inquiry)
    elif isinstance(inquiry.dataflow, RddDataflow):
        _explain_missing(inquiry, inquiry.dataflow)


def _hazards(inquiry: Inquiry, survey: Survey, *searches: Search) -> Iterator[Hazard]:
    """One for each operation to change."""
    seen = set()
    for search in searches:
        inquiry.budget.check()
        with calling_functions(inquiry.run):
            found = list(search(survey))
        for hazard in found:
            if (place := (hazard.cause, *hazard.sites[:1])) not in seen:
                seen.add(place)
                yield hazard


def _all_hazards(inquiry: Inquiry) -> Iterator[tuple[Survey, Hazard]]:
    survey = Survey(inquiry.run, inquiry.program)
    found = _hazards(inquiry, survey, *OF_RESULTS, recounted, unseeded)
    return ((survey, hazard) for hazard in found)


def _report_all(inquiry: Inquiry) -> None:
    explained = {note for each in inquiry.report.findings for note in each.notes}
    for survey, hazard in _all_hazards(inquiry):
        if hazard.as_cause not in explained:
            finding = hazard.finding(inquiry)
            if 0 < len(hazard.inputs) <= LISTED:
                finding.inputs = _witnesses(inquiry.run, survey, hazard)
            inquiry.report.findings.append(finding)
            _suggest(inquiry, finding, hazard)


def _witnesses(run: StoredRun, survey: Survey, hazard: Hazard) -> list[Input]:
    dataflow = RddDataflow(run, survey.stage_of[hazard.step], hazard.step)
    inputs = listed_inputs(dataflow, hazard.inputs)
    if hazard.step not in Addresses(run.record).shown:  # half way through a call, such as a reducer
        call = run.record.steps[hazard.step].call.id
        for each in inputs:
            each.path[:] = (value for value in each.path if value.step != call)
    return inputs


def _explain_case(inquiry: Inquiry, case: Case, dataflow: RddDataflow) -> None:
    """A hazard explains a failure if the very inputs of that failure show it."""
    note_driver_tables(inquiry, case)
    if case.finding.kind != "wrong-output":
        return
    note_doubled_keys(inquiry, case, dataflow)
    traced = case.lineage.inputs
    inputs = case.inputs if case.reproduced else _some(traced) | _rivals(dataflow)
    survey = Survey(inquiry.run, inquiry.program, dataflow.stage, inputs)
    chance = functools.partial(unseeded, disagreed=True)
    hazard = next(_hazards(inquiry, survey, *OF_RESULTS, chance), None)
    if hazard and (inquiry.blame(case.finding) != "data" or not _has_odd_culprit(case)):
        hazard.explain(case.finding, inquiry)
        _suggest(inquiry, case.finding, hazard)


def _some(inputs: Records) -> Records:
    return Records().union(*(inputs.at(step).slice(0, LINES) for step in inputs.steps))


def _rivals(dataflow: RddDataflow) -> Records:
    """Where a few records were picked from many, the lineage holds none that they beat."""
    steps = dataflow.run.plan.upto(dataflow.step)
    picks = any(getattr(step.operator, "limit", None) for step in steps)
    return _some(dataflow.inputs()) if picks else Records()


def _has_odd_culprit(case: Case) -> bool:
    return len(case.inputs) == 1 or len(case.culprits) < len(case.inputs)


def _explain_missing(inquiry: Inquiry, dataflow: RddDataflow) -> None:
    """A hazard in the operation that dropped a record is why it did."""
    findings = [each for each in inquiry.report.findings if each.kind == "missing-output"]
    if not findings:
        return
    survey = Survey(inquiry.run, inquiry.program, dataflow.stage)
    for hazard in _hazards(inquiry, survey, *OF_RESULTS):
        places = {(each.file, each.line) for each in hazard.operations(inquiry.program)}
        for finding in findings:
            if not finding.operations:
                finding.operations = hazard.operations(inquiry.program)
                finding.notes.append(f"A hazard may be the cause: {hazard.summary}.")
            elif (finding.operations[0].file, finding.operations[0].line) in places:
                finding.notes += [hazard.as_cause, *hazard.notes]
                inquiry.observe(finding, Evidence.HAZARD)
            else:
                continue
            _suggest(inquiry, finding, hazard)


def _suggest(inquiry: Inquiry, finding: Finding, hazard: Hazard) -> None:
    """Another reducer would have no hazard and mean something else: only an oracle can choose."""
    if hazard.edits:
        is_fixed = functools.partial(_is_rid_of, hazard.cause, hazard.sites[0].line)
        inquiry.suggestions.append(Suggestion(finding, hazard.edits, (), hazard.inputs, is_fixed))


def _is_rid_of(cause: str, line: int, inquiry: Inquiry) -> bool:
    """An edit may add a line."""
    return not any(
        hazard.cause == cause and hazard.sites[0].line in (line, line + 1)
        for _, hazard in _all_hazards(inquiry)
    )
