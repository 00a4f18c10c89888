"""A hazard, whatever kind of job it was found in, and how it enters a report."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ...analyzer.findings import Finding, Operation
from ...analyzer.search.records import Records
from ...analyzer.verdict import Evidence
from ...rewriter.edits.edit import Edit
from ...rewriter.program import Program
from ...rewriter.sites import Site
from ..diagnosis.inquiry import Inquiry


@dataclass
class Hazard:
    cause: str  # its kind, with no value in it
    summary: str
    sites: list[Site]  # the one to change comes first
    values: list[str] = field(default_factory=list)  # the evidence, shown under that one
    notes: list[str] = field(default_factory=list)
    inputs: Records = field(default_factory=Records)  # that gave the evidence
    edits: Sequence[tuple[Edit, ...]] = ()  # each may mend it
    step: int = 0  # that the inputs reached

    @property
    def as_cause(self) -> str:
        return f"The cause is a hazard: {self.summary}."

    def operations(self, program: Program) -> list[Operation]:
        return [
            program.operation(site, 1 / rank, self.values if rank == 1 else [])
            for rank, site in enumerate(self.sites, 1)
        ]

    def finding(self, inquiry: Inquiry) -> Finding:
        finding = Finding("hazard", self.summary, cause=self.cause)
        finding.operations, finding.notes = self.operations(inquiry.program), list(self.notes)
        inquiry.observe(finding, Evidence.HAZARD)
        return finding

    def explain(self, finding: Finding, inquiry: Inquiry) -> None:
        """Makes this the cause that a finding gives."""
        lead_with(finding, self.operations(inquiry.program)[:1])
        inquiry.observe(finding, Evidence.HAZARD)
        finding.notes += [self.as_cause, *self.notes]


def lead_with(finding: Finding, first: list[Operation]) -> None:
    places = {(each.file, each.line, each.column, each.code) for each in first}
    rest = (o for o in finding.operations if (o.file, o.line, o.column, o.code) not in places)
    finding.operations = [*first, *rest]
