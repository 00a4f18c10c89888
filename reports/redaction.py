"""A copy of a report without the contents of any record.

The copy is built field by field from what is known to be safe, so a new field, or a sentence that
quotes a value, stays out until it is listed here.
"""

from ..analyzer.findings import (
    Finding,
    Input,
    Operation,
    Repair,
    Report,
    StepSummary,
    StepValue,
)
from .masking import MaskedCode

HIDDEN = "[redacted]"


def redacted(report: Report) -> Report:
    code = MaskedCode(report.sources)
    return Report(
        format=report.format,
        engine=report.engine,
        seconds=report.seconds,
        findings=[_finding(finding, code) for finding in report.findings],
        run=report.run,
        command=report.command[:1],
        checks=[code.masked(check) for check in report.checks],
        judged=report.judged,
        steps=[_step(step) for step in report.steps],
        sources=code.sources,
        redacted=True,
    )


def _finding(finding: Finding, code: MaskedCode) -> Finding:
    cause = code.masked(finding.cause)
    return Finding(
        kind=finding.kind,
        summary=cause or HIDDEN,
        count=finding.count,
        traced=finding.traced,
        trials=finding.trials,
        minimal=finding.minimal,
        inputs=[_input(record) for record in finding.inputs],
        operations=[
            Operation(each.file, each.line, each.column, code.of(each), each.score, each.function)
            for each in finding.operations
        ],
        repairs=[Repair(code.diff(repair.diff), repair.verified) for repair in finding.repairs],
        blame=finding.blame,
        exact=finding.exact,
        frames=finding.frames,
        narrowing=finding.narrowing,
        cause=cause,
    )


def _input(record: Input) -> Input:
    path = [StepValue(at.step, at.method, at.file, at.line, at.outcome) for at in record.path]
    return Input(record.source, record.line, HIDDEN, record.role, path)


def _step(step: StepSummary) -> StepSummary:
    return StepSummary(
        step=step.step,
        method=step.method,
        file=step.file,
        line=step.line,
        parents=step.parents,
        name=step.name,
        records=step.records,
        task_seconds=step.task_seconds,
        largest_keys=[(HIDDEN, size) for _, size in step.largest_keys],
        slowest=[(HIDDEN, seconds) for _, seconds in step.slowest],
        column=step.column,
    )
