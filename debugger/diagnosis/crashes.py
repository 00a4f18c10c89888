"""Explains the records that crashed, with one finding for each cause. It rewrites no code."""

import ast
import dataclasses
import re
from collections import Counter, defaultdict

from ...analyzer.display import cut
from ...analyzer.findings import Finding, Frame, Operation
from ...analyzer.magics import python_of
from ...analyzer.search.records import Records
from ...analyzer.steps import Call
from ...analyzer.verdict import Evidence
from ...runner.stages.stage import TaskCrash
from ...runner.store.record import RunRecord
from ..dataflow.opening import crash_groups, latent_crash_groups
from ..dataflow.protocol import TRACED_CRASHES, Crashed, CrashGroup, Dataflow
from ..dataflow.recorded import CrashCause, cause_of, own_crashes
from ..summary import relative
from .controls import Pool, Usual
from .failures import Crashing
from .inquiry import Case, Inquiry
from .isolate import isolate, list_inputs
from .listing import LONGEST
from .roles import find_culprits

CAUSES = 20
NEARLY_ALL = 0.9
HEADER = "Only the first line crashes. If it is a header, filter it out."
LATENT = "The run did not crash, as its action left some rows or columns uncomputed."
UNREPRODUCED = "No row was found that makes a replay fail as the run did."


def explain_crashes(inquiry: Inquiry) -> None:
    noted, report = grouped(inquiry.run.record), inquiry.report
    groups: dict[CrashCause, CrashGroup] = {}
    with inquiry.timed("inputs"):
        for crashes in noted[:CAUSES]:
            found = crash_groups(inquiry.run, crashes, inquiry.budget)
            for group in [each for each in found if cause_of(each.crash) not in groups]:
                groups[cause_of(group.crash)] = group
                _explain(inquiry, group)
    if inquiry.judgement.failing and any(each.was_skipped for each in groups.values()):
        report.notes.append("The outputs were computed without the records that crashed.")
    if rest := noted[CAUSES:]:
        report.notes.append(
            f"{sum(map(_count, rest)):,} more records crashed, of {len(rest):,} rarer causes."
        )


def explain_latent_crash(inquiry: Inquiry, stage: int, crashed: Crashed) -> None:
    """Explains a crash that the run did not meet, and judging all of its outputs did."""
    for group in latent_crash_groups(inquiry.run, stage, crashed, inquiry.budget):
        _explain(inquiry, group).notes.append(LATENT)


def grouped(record: RunRecord) -> list[list[TaskCrash]]:
    """Returns the run's crashes by cause, the commonest first."""
    causes: dict[CrashCause, list[TaskCrash]] = defaultdict(list)
    for crash in own_crashes(record):
        causes[cause_of(crash)].append(crash)
    return sorted((_once(record, each) for each in causes.values()), key=_count, reverse=True)


def _count(crashes: list[TaskCrash]) -> int:
    return sum(crash.count for crash in crashes)


def _once(record: RunRecord, crashes: list[TaskCrash]) -> list[TaskCrash]:
    """Keeps one stage's crashes of each call, as the same records crashed in every stage."""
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


def _explain(inquiry: Inquiry, group: CrashGroup) -> Finding:
    finding, report = crash_finding(inquiry.run.record, [group.crash]), inquiry.report
    report.unchecked += [each for each in group.unchecked if each not in report.unchecked]
    if group.unreadable is not None:
        inquiry.observe(finding, Evidence.UNREADABLE_INPUT)
        lines = group.unreadable
        finding.inputs = [dataclasses.replace(each, text=cut(each.text, LONGEST)) for each in lines]
        finding.traced = finding.count if lines else 0
    if not group.dataflow:
        finding.notes += group.notes
        finding.operations = finding.operations if group.is_located or finding.frames else []
        report.findings.append(finding)
        return finding
    case = _isolate(inquiry, group, group.dataflow, finding)
    finding.notes += group.notes
    finding.exact &= group.is_located
    if not (group.is_located or case.reproduced):
        budget = inquiry.budget
        stopped = f"The search for the row stopped because {budget.reason}."
        finding.notes = [stopped if budget.cut_short or budget.spent else UNREPRODUCED]
        finding.inputs = []
    group.set_aside(case.culprits)
    _excuse_partners(case, group)
    if case.reproduced and group.raiser and not finding.frames:
        raiser = group.raiser(inquiry.program, case.inputs)
        finding.operations = [raiser] if raiser else finding.operations
    inquiry.add(case)
    return finding


def _isolate(inquiry: Inquiry, group: CrashGroup, dataflow: Dataflow, finding: Finding) -> Case:
    """Narrows the first crash of the group to its inputs, and compares those with others."""
    failure, (start, *further) = Crashing(cause_of(group.crash), group.is_replayable), group.starts
    case = isolate(inquiry, dataflow, failure, start, dataflow.trace(start), finding)
    if not failure.general:
        case.culprits = case.inputs
    usual = Usual(dataflow)
    if finding.minimal and len(case.inputs) > 1:
        with inquiry.budget.attempt():
            others = [Records.of(ref) for ref in case.wider.sample(dataflow.cost.controls)]
            find_culprits(case, Pool([others]), usual, Records(), inquiry.budget)
    list_inputs(case)
    if case.reproduced:
        _add_further(inquiry, case, failure, further)
    culprits = case.culprits.slice(0, TRACED_CRASHES)
    if finding.count > 2 and group.share >= NEARLY_ALL:
        inquiry.observe(finding, Evidence.ALL_FAIL)
    elif case.reproduced and any(usual.oddity(ref).striking for ref in culprits):
        inquiry.observe(finding, Evidence.ODD_RECORD)
        if [each.line for each in finding.inputs] == [1]:
            inquiry.observe(finding, Evidence.FIRST_LINE)
            finding.notes.append(HEADER)
    return case


def _excuse_partners(case: Case, group: CrashGroup) -> None:
    """Of joined records that crash, one that passes with its other partners is a witness."""
    if len(case.culprits) == len(case.culprits.steps) > 1:
        excused = Records.of(*filter(group.passes, case.culprits))
        if excused and excused != case.culprits:
            case.culprits -= excused
            list_inputs(case)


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
    """Widens a frame that points at the names of a failed unpacking, to take in the value."""
    place = frame.line, frame.column, frame.end_line, frame.end_column
    for node in ast.walk(ast.parse(python_of(source))):
        match node:
            case ast.Assign([ast.Tuple() | ast.List() as names]) if place == (
                *(names.lineno, names.col_offset),
                *(names.end_lineno, names.end_col_offset),
            ):
                ends = node.end_lineno, node.end_col_offset
                return dataclasses.replace(frame, end_line=ends[0], end_column=ends[1])
    return frame


def _call(record: RunRecord, call: Call) -> Operation:
    """Returns the call as the operation, where Spark's own code raised, as for a bad pair."""
    lines = _lines(record, call.file)
    code = call.method
    for node in ast.walk(ast.parse(python_of("".join(lines)))) if lines else ():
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
