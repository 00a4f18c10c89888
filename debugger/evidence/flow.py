"""Names the steps of a trial's flow as the report names the run's."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Hashable

from ...analyzer.evidence.events.occurrence import Trial
from ...analyzer.evidence.flow import flow_of
from ...analyzer.findings import HAND_OFF, Flow, StepSummary
from ...analyzer.logical.nodes import LogicalPlan
from ..dataflow.recorded import recording_of
from ..diagnosis.inquiry import Inquiry
from ..names import names_of
from ..summary import relative

Place = Callable[[LogicalPlan], tuple[str, int]]
_CLAUSES = {
    "Scan": "FROM",
    "Project": "SELECT",
    "Filter": "WHERE",
    "JoinOn": "JOIN",
    "Aggregate": "GROUP BY",
    "Distinct": "DISTINCT",
    "OrderBy": "ORDER BY",
    "Limit": "LIMIT",
    "Union": "UNION",
}


def flow(inquiry: Inquiry, trial: Trial, place: Place) -> Flow:
    record, recording = inquiry.run.record, recording_of(inquiry.run)
    handed = {recording.steps.get(term): each.place for term, each in recording.hand_offs.items()}
    # The parts of a query share one call, and so take ids that no call has.
    clauses: dict[Hashable, int] = defaultdict(itertools.count(-1, -1).__next__)

    def named(node: LogicalPlan) -> StepSummary:
        call = node.call
        name = next(iter(names_of(call, record.sources)), "")
        step = StepSummary(call.id, call.method, relative(record, call.file), call.line, [], name)
        step.column = call.column
        if node.step in handed and node.inputs:
            step.method, step.name = HAND_OFF, handed[node.step]
        elif call.method == "sql":
            step.step, step.method = clauses[node], _CLAUSES.get(type(node).__name__, "sql")
            if (own := place(node))[0]:
                step.file, step.line = own
        return step

    return flow_of(trial.outputs, trial.is_whole, named)
