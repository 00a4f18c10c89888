"""Explains the records that crashed, with one finding for each cause. It rewrites no code."""

import ast
import dataclasses
import re
from collections import Counter, defaultdict

from ...analyzer.display import cut
from ...analyzer.findings import Finding, Frame, Operation
from ...analyzer.search.records import Records
from ...analyzer.steps import Call
from ...analyzer.verdict import Evidence
from ...runner.stages.stage import TaskCrash
from ...runner.store.record import RunRecord
from ..dataflow.opening import dataflow_of, is_frame
from ..dataflow.protocol import Dataflow
from ..summary import relative
from .controls import Pool, Usual
from .failures import Cause, Crashing, cause_of, own_crashes
from .inquiry import Case, Inquiry
from .isolate import isolate, list_inputs
from .roles import find_culprits

CAUSES = 20
RECORDS = 5  # of one cause, whose inputs are listed
NEARLY_ALL = 0.9


def explain_crashes(inquiry: Inquiry) -> None:
    record = inquiry.run.record
    if of_frames := [crash for crash in own_crashes(record) if is_frame(record, crash.step)]:
        from ..dataflow.dataframe.crashes import explain_frame_crashes

        explain_frame_crashes(inquiry, of_frames)
    groups = grouped(record)
    for crashes in groups[:CAUSES]:
        finding = crash_finding(record, crashes)
        if not record.lineage:
            finding.notes.append(f"The record was {crashes[0].records[0].value}.")
            finding.notes.append("Run it without --no-lineage to see its input lines.")
            inquiry.report.findings.append(finding)
            continue
        with inquiry.timed("inputs"):
            inquiry.add(_trace(inquiry, crashes, finding))
    if groups and inquiry.judgement.failing:
        inquiry.report.notes.append("The outputs were computed without the records that crashed.")
    if rest := groups[CAUSES:]:
        inquiry.report.notes.append(
            f"{sum(map(_count, rest)):,} more records crashed, of {len(rest):,} rarer causes."
        )


def grouped(record: RunRecord, with_frames: bool = False) -> list[list[TaskCrash]]:
    """The run's crashes by cause, the commonest first."""
    causes: dict[Cause, list[TaskCrash]] = defaultdict(list)
    for crash in own_crashes(record):
        if with_frames or not is_frame(record, crash.step):
            causes[cause_of(crash)].append(crash)
    return sorted((_once(record, each) for each in causes.values()), key=_count, reverse=True)


def _count(crashes: list[TaskCrash]) -> int:
    return sum(crash.count for crash in crashes)


def _once(record: RunRecord, crashes: list[TaskCrash]) -> list[TaskCrash]:
    """A call that several stages computed crashed on the same records in each."""
    counts: dict[int, Counter[int]] = defaultdict(Counter)
    for crash in crashes:
        counts[record.steps[crash.step].call.id][crash.stage] += crash.count
    fullest = {call: max(by, key=lambda stage: (by[stage], stage)) for call, by in counts.items()}
    chosen = (each for each in crashes if fullest[record.steps[each.step].call.id] == each.stage)
    return sorted(chosen, key=lambda crash: (crash.stage, crash.step, crash.partition))


def crash_finding(record: RunRecord, crashes: list[TaskCrash]) -> Finding:
    first = crashes[0]
    message = first.records[0].message
    summary = cut(f"{first.error}: {message}" if message else first.error)
    finding = Finding("crash", summary, _count(crashes), cause=first.error)
    finding.frames = [dataclasses.replace(f, file=relative(record, f.file)) for f in first.frames]
    call = record.steps[first.step].call
    raiser = _raised_at(record, first.frames[-1]) if first.frames else _call(record, call)
    finding.operations = [raiser]
    return finding


def _trace(inquiry: Inquiry, crashes: list[TaskCrash], finding: Finding) -> Case:
    first, record = crashes[0], inquiry.run.record
    dataflow = dataflow_of(inquiry.run, first.stage, first.step)
    alike = [each for each in crashes if (each.stage, each.step) == (first.stage, first.step)]
    refs = [(*r.node, r.position) for each in alike for r in each.records if r.position is not None]
    node = first.records[0].node
    entered = record.steps[node[0]].counts
    start = Records.of(*refs[:1]) or Records({node: range(entered.get(node[1], 0))})
    # A save or a foreach has effects, so no replay runs it.
    failure = Crashing(cause_of(first), general=node[0] != first.step)
    starts = [start, *map(Records.of, refs[1:RECORDS])]
    is_general = _count(alike) > 2 and _count(alike) >= NEARLY_ALL * sum(entered.values())
    return explain_crash(inquiry, dataflow, failure, starts, finding, is_general)


def explain_crash(
    inquiry: Inquiry,
    dataflow: Dataflow,
    failure: Crashing,
    starts: list[Records],
    finding: Finding,
    nearly_all_crash: bool = False,
) -> Case:
    """`starts` has the first few records that crashed."""
    case = isolate(inquiry, dataflow, failure, starts[0], dataflow.trace(starts[0]), finding)
    if not failure.general:
        case.culprits = case.inputs
    usual = Usual(dataflow)
    if finding.minimal and len(case.inputs) > 1:
        with inquiry.budget.attempt():
            others = [Records.of(ref) for ref in case.wider.sample(dataflow.controls)]
            find_culprits(case, Pool([others]), usual, Records(), inquiry.budget)
    list_inputs(case)
    if case.reproduced:
        _add_further(inquiry, case, failure, starts[1:])
    if nearly_all_crash:
        inquiry.observe(finding, Evidence.ALL_FAIL)
    elif case.reproduced and any(usual.oddity(r).striking for r in case.culprits.slice(0, RECORDS)):
        inquiry.observe(finding, Evidence.ODD_RECORD)
        if [each.line for each in finding.inputs] == [1]:
            inquiry.observe(finding, Evidence.FIRST_LINE)
            finding.notes.append("Only the first line crashes. If it is a header, filter it out.")
    return case


def _add_further(inquiry: Inquiry, case: Case, failure: Crashing, starts: list[Records]) -> None:
    """Lists further lines that crash alone. Where it takes several, one example stays minimal."""
    finding, dataflow = case.finding, case.dataflow
    starts = starts if len(case.inputs) == 1 else []
    dataflow.foresee(dataflow.trace(start).inputs for start in starts)
    for start in starts:
        if inquiry.budget.spent:
            return
        other = isolate(
            inquiry, dataflow, failure, start, dataflow.trace(start), Finding("crash", "")
        )
        finding.trials += other.finding.trials
        if other.reproduced and len(other.inputs) == 1 and other.inputs not in case.failing:
            list_inputs(other)
            case.failing.append(other.inputs)
            finding.inputs += other.finding.inputs
            finding.traced += other.finding.traced
            finding.minimal = False  # each of them crashes without the others


def _raised_at(record: RunRecord, frame: Frame) -> Operation:
    frame = _with_value(frame, "".join(_lines(record, frame.file)))
    lines = _lines(record, frame.file)[frame.line - 1 : frame.end_line or frame.line] or [""]
    first, last = lines[0].encode(), lines[-1].encode()
    indent = len(first) - len(first.lstrip())
    column = len(first[: indent if frame.column is None else frame.column].decode(errors="ignore"))
    lines[-1] = last[: frame.end_column].decode(errors="ignore").rstrip("\r\n")
    code = "".join(lines)[column:]
    return Operation(
        relative(record, frame.file), frame.line, column, code, 1.0, frame.function, [], "raised it"
    )


def _with_value(frame: Frame, source: str) -> Frame:
    """Python points at the names that could not be unpacked. The value is as much to blame."""
    place = frame.line, frame.column, frame.end_line, frame.end_column
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Assign([ast.Tuple() | ast.List() as names]) if place == (
                *(names.lineno, names.col_offset),
                *(names.end_lineno, names.end_col_offset),
            ):
                ends = node.end_lineno, node.end_col_offset
                return dataclasses.replace(frame, end_line=ends[0], end_column=ends[1])
    return frame


def _call(record: RunRecord, call: Call) -> Operation:
    """Spark's own code raised, as when a record is no pair: the call that was given it."""
    lines = _lines(record, call.file)
    code = call.method
    for node in ast.walk(ast.parse("".join(lines))) if lines else ():
        match node:
            case ast.Call(ast.Attribute(attr=call.method, end_lineno=call.line)) if (
                node.end_lineno == call.line
            ):
                line = lines[call.line - 1].encode()[: node.end_col_offset].decode()
                code = line[call.column :] if line[call.column :].startswith(code) else code
    return Operation(
        relative(record, call.file), call.line, call.column, code, 1.0, evidence="raised it"
    )


def _lines(record: RunRecord, file: str) -> list[str]:
    text = record.sources.get(file, "").removeprefix("\ufeff")
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)
