"""Looks for hazards in a run that no oracle judges, and for those behind failures in one."""

import functools
from collections.abc import Callable

from ...analyzer.detectors import (
    DETECTORS,
    PLAIN_FAULTS,
    Detector,
    always_true,
    driver_table,
    header,
)
from ...analyzer.errors import Refusal
from ...analyzer.findings import Finding, Input, Operation
from ...analyzer.ranking import ANOMALIES, OF_A_VALUE, place, suspect
from ...analyzer.verdict import Evidence
from ..dataflow.addresses import Addresses
from ..dataflow.experiments import Failing
from ..dataflow.opening import experiments_on
from ..dataflow.protocol import Dataflow
from ..diagnosis.inquiry import Case, Inquiry, Suggestion
from ..diagnosis.listing import listed_inputs
from .detection import Detection, HazardSearch
from .skew import skewed_keys

LISTED = 8  # inputs in a finding
_LOSING = [each for each in PLAIN_FAULTS if each not in (always_true.detect, header.detect)]
_HAZARDS = [each for each in DETECTORS if each not in PLAIN_FAULTS]


def look_for_hazards(inquiry: Inquiry) -> None:
    report, search = inquiry.report, HazardSearch(inquiry)
    report.notes += skewed_keys(inquiry.run.record)
    if stopped := _attempt(inquiry, functools.partial(_look, inquiry, search)):
        report.unchecked.append(stopped)
    report.notes += dict.fromkeys(search.gaps)


def is_gone(detector: Detector, cause: str, line: int, inquiry: Inquiry) -> bool | None:
    """Returns whether a patched run lacks a hazard, or None if that could not be checked."""
    search, lines = HazardSearch(inquiry), list[int]()

    def look() -> None:
        for experiments, _ in experiments_on(inquiry.run, inquiry.program):
            found = search.run(experiments, [detector])
            lines.extend(s.line for e in found if e.hazard.cause == cause for s in e.sites[:1])

    stopped = _attempt(inquiry, look)
    if line in lines or line + 1 in lines:  # an edit may add a line
        return False
    return None if stopped or inquiry.errors or search.gaps else True


def _attempt(inquiry: Inquiry, look: Callable[[], None]) -> str | None:
    """Returns why the search stopped, if it did."""
    try:
        with inquiry.timed("operations"), inquiry.budget.attempt():
            look()
            return None
        return f"The search for hazards stopped because {inquiry.budget.reason}."
    except Refusal as refusal:  # such as an input that the script itself removed
        return f"The search for hazards stopped at this: {refusal}"


def _look(inquiry: Inquiry, search: HazardSearch) -> None:
    explained = {_explain_case(inquiry, search, case) for case in inquiry.cases}
    if not inquiry.oracles.given:
        _report_all(inquiry, search, explained)
    elif inquiry.dataflow:
        _explain_missing(inquiry, search, inquiry.dataflow)


def _report_all(inquiry: Inquiry, search: HazardSearch, explained: set[str | None]) -> None:
    """The counts of a run that crashed are partial, so its crashes are its only plain faults."""
    places, earlier = set(), list[Detection]()
    detectors = _HAZARDS if inquiry.cases or inquiry.run.record.crashes else DETECTORS
    for experiments, entering in experiments_on(inquiry.run, inquiry.program):
        for found in search.run(experiments, detectors):
            hazard, where = found.hazard, (found.hazard.cause, *found.sites[:1])
            is_new = hazard.summary not in explained and where not in places
            if is_new and not (hazard.may_follow and _is_accounted_for(inquiry, found, earlier)):
                earlier.append(found)
                finding = Finding("hazard", hazard.summary, cause=hazard.cause)
                finding.operations, finding.notes = _operations(inquiry, found), [*hazard.notes]
                if 0 < len(hazard.inputs) <= LISTED and (dataflow := entering(found.seen.step)):
                    finding.inputs = _witnesses(inquiry, dataflow, found)
                inquiry.report.findings.append(finding)
                inquiry.observe(finding, Evidence.HAZARD)
                _suggest(inquiry, search, finding, found)
            places.add(where)


def _is_accounted_for(inquiry: Inquiry, found: Detection, earlier: list[Detection]) -> bool:
    """Whether another kind of fault lies before it, or an empty result is put down to it."""
    before = {each.id for each in inquiry.run.plan.upto(found.seen.step)}
    if any(e.seen.step in before and e.hazard.cause != found.hazard.cause for e in earlier):
        return True
    empty = (each for each in inquiry.report.findings if each.kind == "missing-output")
    lines = {_line(first) for each in empty for first in each.operations[:1]}
    return any(_line(each) in lines for each in _operations(inquiry, found))


def _witnesses(inquiry: Inquiry, dataflow: Dataflow, found: Detection) -> list[Input]:
    record, inputs = inquiry.run.record, listed_inputs(dataflow, found.hazard.inputs)
    if found.hazard.evidence == Evidence.PLAIN_FAULT:  # alone, they lack the rows that they met
        for each in inputs:
            each.path.clear()
    elif dataflow.step not in Addresses(record).shown:  # half way through a call, such as a reducer
        call = record.steps[dataflow.step].call.id
        for each in inputs:
            each.path[:] = (value for value in each.path if value.step != call)
    return inputs


def _explain_case(inquiry: Inquiry, search: HazardSearch, case: Case) -> str | None:
    """Gives a failure the hazard that its own inputs show, and returns that hazard's summary."""
    finding = case.finding
    failing = Failing(case.inputs, case.reproduced, case.lineage.inputs, case.culprits, case.sites)
    experiments = case.dataflow.experiments(inquiry.program, failing)
    detectors = DETECTORS if finding.kind == "wrong-output" else [driver_table.detect]
    for found in search.run(experiments, detectors) if experiments else ():
        if found.hazard.evidence == Evidence.PLAIN_FAULT:
            if _add_plain_fault(inquiry, finding, found):
                break
            continue
        if found.hazard.evidence != Evidence.HAZARD:
            _add_to_case(inquiry, case, found)
            continue
        is_odd = len(case.inputs) == 1 or len(case.culprits) < len(case.inputs)
        if is_odd and inquiry.blame(finding) == "data" and not found.hazard.explains_odd_records:
            break
        _put_first(finding, _operations(inquiry, found)[:1])
        _give_as_cause(inquiry, search, finding, found)
        return found.hazard.summary
    return None


def _add_plain_fault(inquiry: Inquiry, finding: Finding, found: Detection) -> bool:
    """Blames the code for a fault that the failing inputs met, and returns whether they did."""
    if not found.hazard.inputs:
        return False
    is_at_source = len(inquiry.run.plan.upto(found.seen.step)) == 1
    if is_at_source:  # so the anomalies follow from it
        for each in finding.operations:
            each.features = {n: value for n, value in each.features.items() if n not in ANOMALIES}
    _put_first(finding, _operations(inquiry, found)[:1])
    finding.notes += [f"Its inputs meet a fault: {found.hazard.summary}.", *found.hazard.notes]
    inquiry.observe(finding, Evidence.PLAIN_FAULT)
    return True


def _add_to_case(inquiry: Inquiry, case: Case, found: Detection) -> None:
    """Adds what a failure's inputs met on their way. The inputs of a duplicate key are culprits."""
    finding, hazard = case.finding, found.hazard
    if hazard.evidence == Evidence.DUPLICATE_KEY:
        if len(hazard.inputs & case.inputs) < 2 or hazard.evidence in inquiry.evidence(finding):
            return
        case.culprits = hazard.inputs & case.inputs
        lines = {(e.source, e.line) for e in case.dataflow.describe(hazard.inputs).values()}
        for each in finding.inputs:
            each.role = "culprit" if (each.source, each.line) in lines else "witness"
        finding.inputs.sort(key=lambda each: each.role)
        finding.notes = [each for each in finding.notes if "join meets a key" not in each]
        editor = case.dataflow.editor(inquiry.program)
        edits = (each for site in found.sites for each in editor.edits(site, (), case.inputs))
        inquiry.suggestions.append(Suggestion(finding, [each for each in edits if each.discards]))
    raiser = finding.operations[:1] if finding.kind == "crash" else []
    _put_first(finding, [*raiser, *_operations(inquiry, found)])
    finding.notes += hazard.notes
    inquiry.observe(finding, hazard.evidence)


def _explain_missing(inquiry: Inquiry, search: HazardSearch, dataflow: Dataflow) -> None:
    """A hazard in the operation that dropped a record is why it did."""
    findings = [each for each in inquiry.report.findings if each.kind == "missing-output"]
    for loss in (each for each in inquiry.losses if each.inputs):
        failing = Failing(loss.inputs, True, loss.tried, loss.inputs, (), is_lost=True)
        experiments = dataflow.experiments(inquiry.program, failing)
        for found in search.run(experiments, _LOSING) if experiments else ():
            if _add_plain_fault(inquiry, loss.finding, found):
                break
    experiments = dataflow.experiments(inquiry.program) if findings else None
    detectors = DETECTORS if any(map(_is_unplaced, findings)) else _HAZARDS
    for found in search.run(experiments, detectors) if experiments else ():
        operations = _operations(inquiry, found)
        for finding in findings:
            said = any(found.hazard.cause in note for note in finding.notes)
            if _is_unplaced(finding):
                _put_first(finding, operations)
                finding.notes.append(f"A hazard may be the cause: {found.hazard.summary}.")
                _suggest(inquiry, search, finding, found)
            elif not said and _line(finding.operations[0]) in map(_line, operations):
                suspect(finding, finding.operations[0], hazard=1)
                _give_as_cause(inquiry, search, finding, found)


def _is_unplaced(finding: Finding) -> bool:
    """Whether all that speaks against its operations is that they made another output."""
    return all(each.features and each.features.keys() <= OF_A_VALUE for each in finding.operations)


def _give_as_cause(
    inquiry: Inquiry, search: HazardSearch, finding: Finding, found: Detection
) -> None:
    finding.notes += [f"The cause is a hazard: {found.hazard.summary}.", *found.hazard.notes]
    inquiry.observe(finding, Evidence.HAZARD)
    _suggest(inquiry, search, finding, found)


def _suggest(inquiry: Inquiry, search: HazardSearch, finding: Finding, found: Detection) -> None:
    from .fixes import fixes  # which imports LibCST

    if found.sites and (edits := fixes(search.locator, found)):
        test = functools.partial(is_gone, found.detector, found.hazard.cause, found.sites[0].line)
        inquiry.suggestions.append(Suggestion(finding, edits, (), found.hazard.inputs, test))


def _operations(inquiry: Inquiry, found: Detection) -> list[Operation]:
    return [
        inquiry.program.operation(site, 1 / rank, found.hazard.values if rank == 1 else [])
        for rank, site in enumerate(found.sites, 1)
    ]


def _put_first(finding: Finding, first: list[Operation]) -> None:
    for turn, operation in enumerate(first, 1):
        # What tells against a part of it tells against the whole.
        for part in [e for e in finding.operations if _line(e) == _line(operation)]:
            if part.code in operation.code:
                suspect(finding, operation, **part.features)
        listed = suspect(finding, operation, hazard=1 / turn)
        listed.values = operation.values or listed.values
    places = list(map(place, first))
    finding.operations.sort(
        key=lambda e: places.index(place(e)) if place(e) in places else len(places)
    )


def _line(operation: Operation) -> tuple[str, int]:
    return operation.file, operation.line
