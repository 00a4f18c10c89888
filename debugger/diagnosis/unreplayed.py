"""What lineage alone says of crashes and wrong outputs, when no function can run again."""

import contextlib
import dataclasses
from collections.abc import Callable, Iterator

from ...analyzer.display import cut
from ...analyzer.findings import Finding
from ...analyzer.search.records import Records
from ...runner.effects.guard import Blocked
from ...runner.effects.guarding import guarded
from ...runner.process.confinement import for_replay
from ..dataflow.opening import dataflow_of
from ..dataflow.protocol import Dataflow
from ..safety import why_not_replayed
from .crashes import crash_finding, grouped
from .inquiry import Inquiry

LISTED = 10  # outputs, and inputs
_NOTE = "These are the inputs that it was computed from. Without replays they cannot be narrowed."


Phase = Callable[[Inquiry], None]


@contextlib.contextmanager
def replays_permitting(inquiry: Inquiry) -> Iterator[Callable[[Phase], None]]:
    """Gives a function that runs a phase, as far as the job's effects let it."""
    reasons: dict[str, None] = {}

    def attempt(phase: Phase) -> None:
        try:
            with guarded(for_replay()):
                phase(inquiry)
        except Blocked as blocked:
            reasons[why_not_replayed(blocked)] = None

    yield attempt
    if reasons:
        attempt(_explain)  # which a frame's trace, being a replay, may cut short too
    inquiry.report.unchecked += reasons


def _explain(inquiry: Inquiry) -> None:
    """Adds a finding for each kind of failure that has none yet."""
    record, judgement, findings = inquiry.run.record, inquiry.judgement, inquiry.report.findings
    explained = {finding.kind for finding in findings}
    for crashes in grouped(record) if "crash" not in explained else ():
        findings.append(finding := crash_finding(record, crashes))
        first, (crashed, *_) = crashes[0], crashes[0].records
        if record.lineage and crashed.position is not None:
            start = Records.of((*crashed.node, crashed.position))
            _trace(dataflow_of(inquiry.run, first.stage, first.step), start, finding)
    if inquiry.dataflow and judgement.examples and "wrong-output" not in explained:
        ref, (check, output) = next(iter(judgement.examples.items()))
        finding = Finding(
            "wrong-output", f"{output.text} {output.complaint}", len(judgement.failing)
        )
        finding.cause = f"an output fails {check.words}"
        finding.outputs = [each.text for _, each in judgement.examples.values()][:LISTED]
        findings.append(finding)
        _trace(inquiry.dataflow, Records.of(ref), finding)


def _trace(dataflow: Dataflow, start: Records, finding: Finding) -> None:
    inputs = dataflow.trace(start).inputs
    finding.traced, finding.minimal = len(inputs), len(inputs) == 1
    finding.inputs = [
        dataclasses.replace(
            each, text=cut(each.text), role="culprit" if finding.minimal else "witness"
        )
        for each in dataflow.describe(inputs.slice(0, LISTED)).values()
    ]
    finding.notes += [] if finding.minimal else [_NOTE]
