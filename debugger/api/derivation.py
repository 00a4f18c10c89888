"""How one cell of an output was computed. Nothing is searched for, and nothing is stored."""

from dataclasses import dataclass
from typing import Any

from ...analyzer.errors import Refusal
from ...analyzer.findings import DerivedValue, Finding, Flow, Report
from ...analyzer.oracles.checks import Labelled, Predicate
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.search.records import Records
from ...reports import wording
from ...runner.stages.live.fingerprints import fingerprint
from ..diagnosis.failures import WrongOutput
from ..diagnosis.inquiry import Case, Inquiry
from ..diagnosis.judging import judge_all
from ..evidence.phase import gather_evidence
from ..options import Options
from .opened import Opened
from .table import ShownAsTable, Table, table_of


@dataclass(frozen=True, repr=False)
class Derivation(ShownAsTable):
    values: list[DerivedValue]  # a tree in pre-order, as in the findings file
    flow: Flow | None
    notes: list[str]

    def _table(self) -> Table:
        rows = [
            ((". " * each.depth + each.name).strip(), each.value, each.how, wording.origin(each))
            for each in self.values
        ]
        return table_of(("name", "value", "how", "at"), rows, "derivation", self.notes)


def derive(opened: Opened, output: Any, options: Options) -> Derivation:
    chosen = fingerprint(output)
    is_chosen = Predicate.parse("wrong", lambda each: fingerprint(each) == chosen, "your choice")
    oracles = Oracles((Labelled(is_chosen, is_choice=True),))
    inquiry, finding = Inquiry(opened.run, Report(), oracles, options), Finding("wrong-output", "")
    with opened.calling():
        judge_all(inquiry)
        if not (inquiry.dataflow and inquiry.judgement.examples):
            raise Refusal("Computed again, the job does not give that output.")
        ref, (check, seen) = next(iter(inquiry.judgement.examples.items()))
        lineage = inquiry.dataflow.trace(start := Records.of(ref))
        found = inquiry.dataflow, WrongOutput(check, seen), lineage, lineage.inputs
        inquiry.add(Case(finding, *found, reproduced=False, start=start, outputs=start))
        gather_evidence(inquiry)
    if not finding.derivation:
        raise Refusal(
            "That cell could not be derived, as a small replay does not give its output. "
            "Its input lines can still be traced."
        )
    return Derivation(finding.derivation, inquiry.report.flow, wording.remarks(inquiry.report))
