"""A copy of a report without the contents of any record.

The copy is built field by field from what is known to be safe, so a new field, or a sentence that
quotes a value, stays out until it is listed here.
"""

import os
import re

from ..analyzer.findings import (
    HAND_OFF,
    Answer,
    Breakdown,
    DerivedValue,
    Event,
    Finding,
    Flow,
    Frame,
    Input,
    Operation,
    Question,
    Repair,
    Report,
    StepSummary,
    StepValue,
)
from .masking import MaskedCode
from .vocabulary import ENDINGS

HIDDEN = "[redacted]"
_ACTION = re.compile(r"\w+ at .+:\d+")
UNCHECKED = "part of the job. The report that is not redacted says which part, and why."

_CHECK = re.compile(r"(some output has |matches |no NaN or infinity$|)(.*)", re.DOTALL)
_FAILS = "an output fails "
_QUOTED_VALUE = re.compile(
    r"""(?<![A-Za-z])b?'(?:[^'\\\n]|\\.)*'?|"(?:[^"\\\n]|\\.)*"?"""  # a string, perhaps cut short
    r"|(?<=Error: ).*?(?=, on the |$)"  # what the job's own exception said
    r"|[^\s/]+=[^\s/]+(?=/)"  # a partition's folder
    r"|(?<![\w:.-])(?<!line )-?\d[\d.]*\d"
)
_OUR_WORDS = re.compile(r"[\w.$]+|[A-Za-z ,._-]+|the script ended with status \d+")


def redacted(report: Report) -> Report:
    code, labels = MaskedCode(report.sources), _labels(report)
    return Report(
        format=report.format,
        engine=report.engine,
        seconds=report.seconds,
        findings=[_finding(finding, code, labels) for finding in report.findings],
        run=report.run,
        command=[os.path.basename(script) for script in report.command[:1]],
        checks=[_check(check, code) for check in report.checks],
        judged=report.judged,
        steps=[_step(step) for step in report.steps],
        sources=code.sources,
        redacted=True,
        unchecked=[UNCHECKED] if report.unchecked else [],
        unjudged=[each for each in report.unjudged if _ACTION.fullmatch(each)],
        flow=report.flow and Flow(list(map(_step, report.flow.steps)), report.flow.is_whole),
        actions=[each for each in report.actions if _ACTION.fullmatch(each)],
        number=report.number,
    )


def redacted_message(message: str) -> str:
    """Masks the values that a message of ours quotes, and keeps its sentence."""
    masked = _QUOTED_VALUE.sub("***", message)
    return masked if masked == message else f"{masked} Without --redact, the values are shown."


def _labels(report: Report) -> dict[str, str]:
    """Numbers the inputs, since any part of a path may be a key or a date."""
    calls = {step.method for step in report.steps}  # as `parallelize`, which reads no file
    sources = dict.fromkeys(source for found in report.findings for source in _sources(found))
    labels = {source: source for source in sources if source in calls}
    for number, file in enumerate((each for each in sources if each not in calls), 1):
        ending = os.path.splitext(file)[1].lower()
        labels[file] = f"input-{number}{ending if ending in ENDINGS else ''}"
    return labels


def _sources(finding: Finding) -> list[str]:
    named = [value.file for value in finding.derivation if value.is_input]
    named += [finding.breakdown.source] if finding.breakdown else []
    return [*(each.source for each in finding.inputs), *filter(None, named)]


def _check(words: str, code: MaskedCode) -> str:
    found = _CHECK.fullmatch(words)
    assert found
    ours, theirs = found.groups()
    return ours + ("the expected file" if ours == "matches " else code.expression(theirs))


def _cause(cause: str, code: MaskedCode) -> str:
    """Returns the cause, or nothing if it looks as though it quotes a record."""
    if cause.startswith(_FAILS):
        return _FAILS + _check(cause.removeprefix(_FAILS), code)
    return cause if _OUR_WORDS.fullmatch(cause) else ""


def _finding(finding: Finding, code: MaskedCode, labels: dict[str, str]) -> Finding:
    cause = _cause(finding.cause, code)
    return Finding(
        kind=finding.kind,
        summary=cause or HIDDEN,
        count=finding.count,
        traced=finding.traced,
        trials=finding.trials,
        minimal=finding.minimal,
        inputs=[_input(record, labels[record.source]) for record in finding.inputs],
        operations=[_operation(each, code) for each in finding.operations],
        repairs=[Repair(code.diff(repair.diff), repair.verified) for repair in finding.repairs],
        blame=finding.blame,
        exact=finding.exact,
        frames=[
            Frame(at.file, at.function, at.line, at.column, at.end_line, at.end_column)
            for at in finding.frames
        ],
        narrowing=finding.narrowing,
        cause=cause,
        derivation=[_derived(value, code, labels) for value in finding.derivation],
        events=[_event(event, code) for event in finding.events],
        breakdown=_breakdown(finding.breakdown, labels) if finding.breakdown else None,
        question=_question(finding.question, code) if finding.question else None,
        is_certain=finding.is_certain,
    )


def _operation(at: Operation, code: MaskedCode) -> Operation:
    return Operation(
        at.file, at.line, at.column, code.of(at), at.score, at.function, probability=at.probability
    )


def _derived(value: DerivedValue, code: MaskedCode, labels: dict[str, str]) -> DerivedValue:
    """Keeps the shape of the tree and its places. A pivot makes names of values, so they go too."""
    return DerivedValue(
        depth=value.depth,
        name="",
        value=HIDDEN,
        file=value.file if value.file in code.sources else labels.get(value.file, ""),
        line=value.line,
        is_input=value.is_input,
        left_out=value.left_out,
        is_key=value.is_key,
    )


def _event(event: Event, code: MaskedCode) -> Event:
    return Event(
        kind=event.kind,
        text=event.kind.replace("-", " "),
        file=event.file,
        line=event.line,
        column=event.column,
        code=code.of(Operation(event.file, event.line, event.column, event.code, 0)),
        failing=event.failing,
        of_failing=event.of_failing,
        passing=event.passing,
        of_passing=event.of_passing,
    )


def _breakdown(breakdown: Breakdown, labels: dict[str, str]) -> Breakdown:
    return Breakdown(
        column="",
        value=HIDDEN,
        condition=HIDDEN,
        source=labels.get(breakdown.source, ""),
        share=breakdown.share,
        rows=breakdown.rows,
        of_rows=breakdown.of_rows,
        without=HIDDEN,
    )


def _question(question: Question, code: MaskedCode) -> Question:
    answers = [Answer(HIDDEN, code.diff(each.diff)) for each in question.answers]
    return Question(HIDDEN, answers, question.chosen)


def _input(record: Input, label: str) -> Input:
    path = [StepValue(at.step, at.method, at.file, at.line, at.outcome) for at in record.path]
    return Input(label, record.line, HIDDEN, record.role, path)


def _step(step: StepSummary) -> StepSummary:
    is_variable = step.method != HAND_OFF and step.name.removeprefix("self.").isidentifier()
    return StepSummary(
        step=step.step,
        method=step.method,
        file=step.file,
        line=step.line,
        parents=step.parents,
        name=step.name if is_variable else "",
        records=step.records,
        task_seconds=step.task_seconds,
        largest_keys=[(HIDDEN, size) for _, size in step.largest_keys],
        slowest=[(HIDDEN, seconds) for _, seconds in step.slowest],
        column=step.column,
        lost=step.lost,
        extra=step.extra,
        nulls={f"column {at}": rows for at, rows in enumerate(step.nulls.values(), 1)},
    )
