"""The finding for a script that failed in the driver, with the step that lost a column it needs."""

from ...analyzer.findings import Finding
from ...rewriter.code import method_site
from ..dataflow.opening import find_lost_column
from ..dataflow.recorded import recording_of
from ..ending import driver_failure
from ..summary import relative
from .inquiry import Inquiry


def note_driver_failure(inquiry: Inquiry) -> None:
    """It comes last if the rows that failed the job's own check have been found."""
    finding, findings = driver_failure(inquiry.run.folder), inquiry.report.findings
    findings.insert(len(findings) if inquiry.options.rows else 0, finding)
    _locate_column(inquiry, finding)


def _locate_column(inquiry: Inquiry, finding: Finding) -> None:
    asked, program = recording_of(inquiry.run).unresolved, inquiry.program
    if not (asked and (lost := find_lost_column(inquiry.run, asked))):
        return
    places = ", ".join(f"{relative(inquiry.run.record, e.file)}:{e.line}" for e in lost.calls)
    said = f"`{asked.name}` was there before this step, and is gone after it"
    said = said if lost.was_there else f"this source has no `{asked.name}`, and no step makes one"
    said += f"; the nearest name is `{lost.nearest}`" * bool(lost.nearest)
    sites = (site for each in lost.calls for site in list(method_site(program, each))[:1])
    finding.operations = [program.operation(site, 1.0, evidence=said) for site in sites]
    finding.is_certain = len(lost.calls) == 1
    if not finding.operations:
        finding.notes.append(f"At {places}, {said}.")
