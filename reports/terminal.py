"""Draws a report as text that fits one screen."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from textwrap import wrap
from typing import TextIO

from rich.cells import cell_len
from rich.console import Console, Group
from rich.live import Live
from rich.segment import Segment, Segments
from rich.style import Style
from rich.text import Text

from ..analyzer.findings import Finding, Input, Operation, Report
from . import derivations, diffs, performance, snippets, wording
from .text import brief, counted

Line = list[tuple[str, str]]  # pieces of text with their styles; never parsed as markup

WIDTH = 100  # of prose
COLUMNS = 130  # of a line of code, where no terminal says
SCREEN = 48  # lines
LABEL = 10
SO_FAR = "So far, while repairs are looked for:"
MORE = "`bigdebug report -o report.html` shows more"


@dataclass(frozen=True)
class ScreenLimits:
    """How many of each thing a finding may show."""

    outputs: int
    inputs: int
    paths: int
    frames: int
    values: int
    runners_up: int
    changes: int
    notes: int
    derived: int
    answers: int


AMPLE = ScreenLimits(
    outputs=3,
    inputs=6,
    paths=2,
    frames=4,
    values=2,
    runners_up=2,
    changes=8,
    notes=5,
    derived=12,
    answers=3,
)
TIGHT = ScreenLimits(
    outputs=0,
    inputs=3,
    paths=1,
    frames=2,
    values=1,
    runners_up=0,
    changes=4,
    notes=3,
    derived=10,
    answers=2,
)


def render(report: Report) -> str:
    return "".join("".join(text for text, _ in line) + "\n" for line in _screen(report, COLUMNS))


def print_report(report: Report, file: TextIO) -> None:
    """Writes the report, in colour if `file` is a terminal."""
    console = Console(file=file)
    console.print(_drawn(report, console), crop=False, end="")


@contextlib.contextmanager
def for_now(report: Report, terminal: TextIO) -> Iterator[None]:
    """Shows the report until the block ends, and then erases it."""
    console = Console(file=terminal)
    shown = Group(Text(SO_FAR, "dim"), _drawn(report, console))
    with Live(
        shown,
        console=console,
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    ):
        yield


def _drawn(report: Report, console: Console) -> Segments:
    columns = max(console.width, 40) if console.is_terminal else COLUMNS
    encoding = console.encoding
    # Segments reach the file as they are, so a record keeps its tabs and is never wrapped.
    segments = [
        Segment(
            text.encode(encoding, "backslashreplace").decode(encoding), Style.parse(style or "none")
        )
        for line in _screen(report, columns)
        for text, style in [*line, ("\n", "")]
    ]
    return Segments(segments)


def _screen(report: Report, columns: int) -> list[Line]:
    footer = list(_footer(report, min(columns, WIDTH)))
    if not report.findings:
        detail = brief(wording.all_clear(report), wording.PROSE)
        colour = "yellow" if report.unchecked else "green"
        verdict = [(wording.clear_heading(report), f"bold {colour}"), (f": {detail}", "")]
        return [verdict, *_delays(report), *footer]
    for first in (AMPLE, TIGHT):
        lines: list[Line] = []
        shown = 0
        for finding in report.findings:
            block = list(_finding(finding, report, TIGHT if shown else first, columns))
            others = list(_others(report.findings[shown + 1 :], report))
            if shown and sum(map(len, (lines, block, others, footer))) >= SCREEN:
                break
            lines += [[], *block] if shown else block
            shown += 1
        if shown == len(report.findings) and len(lines) + len(footer) <= SCREEN:
            break
    return [*lines, *_others(report.findings[shown:], report), *footer]


def _finding(
    finding: Finding, report: Report, limits: ScreenLimits, columns: int
) -> Iterator[Line]:
    yield _headline(finding, report)
    prose = min(columns, WIDTH) - LABEL
    sections = {
        "outputs": _outputs(finding, limits),
        "input": _inputs(finding, limits, prose),
        "stack": _stack(finding, report, limits),
        "code": _code(finding, report, limits, prose, columns - LABEL),
        "value": _derivation(finding, limits, columns - LABEL),
        "share": _breakdown(finding, prose),
        "repair": _repair(finding, limits, prose, columns - LABEL),
        "ask": _question(finding, limits, prose, columns - LABEL),
        "note": _notes([wording.blame(finding), *wording.caveats(finding)], limits.notes, prose),
    }
    for label, section in sections.items():
        lines = list(_labelled(label, section))
        yield from [[], *lines] if lines and limits is AMPLE else lines


def _headline(finding: Finding, report: Report) -> Line:
    colour = "yellow" if finding.kind == "hazard" else "red"
    line = [(wording.kind(finding), f"bold {colour}"), (f": {brief(finding.summary)}", "bold")]
    extent = wording.extent(finding, report)
    return [*line, (f"  ({extent})", "dim")] if extent else line


def _labelled(label: str, lines: Iterable[Line]) -> Iterator[Line]:
    for index, line in enumerate(lines):
        yield [(("" if index else f"  {label}").ljust(LABEL), "bold blue"), *line]


def _prose(text: str, width: int, style: str = "") -> list[Line]:
    lines = wrap(brief(text, wording.PROSE), width, break_long_words=False, break_on_hyphens=False)
    return [[(line, style)] for line in lines]


def _aside(text: str) -> list[Line]:
    return [[(text, "dim")]] if text else []


def _outputs(finding: Finding, limits: ScreenLimits) -> Iterator[Line]:
    shown = finding.outputs[: limits.outputs]
    if not shown or (finding.count == 1 and shown[0] in finding.summary):
        return
    yield from ([(brief(output), "")] for output in shown)
    yield from _aside(wording.outputs_left(finding, limits.outputs))


def _inputs(finding: Finding, limits: ScreenLimits, width: int) -> Iterator[Line]:
    records = wording.culprits_first(finding)[: limits.inputs]
    places = [f"{brief(record.source)}:{record.line}" for record in records]
    column = max(map(cell_len, places), default=0)
    followed = [] if finding.derivation else wording.followed(records)[: limits.paths]
    for record, place in zip(records, places, strict=True):
        # The record comes last, so that it can be selected to the end of the line.
        yield [
            (place, "cyan"),
            (" " * (column - cell_len(place) + 2), ""),
            (record.role, "red" if record.role == "culprit" else "dim"),
            (f"  {brief(record.text)}", "bold") if record.text else ("  (empty line)", "dim"),
        ]
        if record.parsed is not None:
            yield [("  read as ", "dim"), (brief(record.parsed), "")]
        if record in followed:
            yield from _path(record, width)
    yield from _aside(wording.rest(finding.inputs, limits.inputs, "input"))
    yield from _aside(wording.search(finding))


def _path(record: Input, width: int) -> Iterator[Line]:
    steps = [
        (brief(step.method), brief(wording.outcome(step), 2 * WIDTH))
        for step in record.path
        if step.outcome != "value" or step.value != repr(record.text)
    ]
    if len(steps) > 6:
        steps[2:-3] = [("...", counted(len(steps) - 5, "more step"))]
    across: Line = []
    for method, value in steps:
        across += [(f" -> {method}", "dim"), (f" {value}".rstrip(), "")]
    if sum(cell_len(text) for text, _ in across) < width:
        yield from [[(" ", ""), *across]] if across else []
        return
    column = max(len(method) for method, _ in steps)
    for method, value in steps:
        yield [(f"  -> {method:{column if value else 0}}", "dim"), (f"  {value}".rstrip(), "")]


def _stack(finding: Finding, report: Report, limits: ScreenLimits) -> Iterator[Line]:
    frames = snippets.callers(finding)
    if len(frames) > limits.frames:
        yield from _aside(counted(len(frames) - limits.frames, "outer frame") + " left out")
    for frame in frames[-limits.frames :]:
        line = snippets.frame_line(frame, report.sources)
        code = [("  ", ""), *_source(line)] if line else []
        yield [(brief(wording.place(frame)), "cyan"), *code]


def _source(line: snippets.Marked, columns: int = COLUMNS) -> Line:
    return list(zip(line.parts(columns), ("", "bold", ""), strict=True))


def _code(
    finding: Finding, report: Report, limits: ScreenLimits, width: int, columns: int
) -> Iterator[Line]:
    if not finding.operations:
        return
    if not finding.is_certain:
        yield from _equals(finding.operations[: wording.EQUALS], limits, width)
        return
    first, *others = finding.operations
    odds = [(f"  ({wording.first_likelihood(finding)})", "dim")] * (first.probability is not None)
    yield [(brief(wording.place(first)), "cyan"), *odds]
    drawn: list[Line] = []
    for gutter, line in snippets.underlined(snippets.excerpt(first, report.sources)):
        left = columns - len(gutter)  # a line that wrapped would part from its underline
        drawn.append([(gutter, "blue"), *(_source(line, left) if line else [])])
        if line and line.end > line.start:
            drawn.append([("| ".rjust(len(gutter)), "blue"), (line.carets(left), "bold red")])
    values = [brief(value) for value in first.values[: limits.values]]
    if values and sum(cell_len(text) for text, _ in drawn[-1]) + cell_len(values[0]) < width:
        drawn[-1].append((f" {values.pop(0)}", "red"))
    yield from drawn
    yield from ([(value, "red")] for value in values)
    yield from _prose(first.evidence, width, "" if finding.events else "dim")
    for other in others[: limits.runners_up]:
        yield [("or ", "dim"), *_mention(other, 50), *_odds(other)]


def _odds(operation: Operation) -> Line:
    is_ranked = operation.probability is not None
    return [(f"  ({wording.likelihood(operation)})", "dim")] if is_ranked else []


def _mention(operation: Operation, width: int) -> Line:
    code = brief(snippets.one_line(operation.code), width)
    return [(f"{brief(operation.file)}:{operation.line}", "cyan"), (f"  {code}", "")]


def _equals(operations: list[Operation], limits: ScreenLimits, width: int) -> Iterator[Line]:
    yield from _prose(wording.UNCERTAIN, width, "yellow")
    for each in operations:
        yield [*_mention(each, 70), *_odds(each)]
        for detail in [*filter(None, [each.evidence, *each.values])][: limits.values]:
            yield from ([("  ", ""), *line] for line in _prose(detail, width - 2, "dim")[:2])


def _derivation(finding: Finding, limits: ScreenLimits, columns: int) -> Iterator[Line]:
    """Yields a line for each key value, with its place in a column to the right."""
    entries = derivations.key_entries(finding.derivation, limits.derived)
    places = [brief(wording.origin(entry.value)) for entry in entries]
    room = max(columns - max(map(cell_len, places), default=0) - 2, 60)
    lines = [_derived(entry, room) for entry in entries]
    widths = [sum(cell_len(text) for text, _ in line) for line in lines]
    for entry, line, width, place in zip(entries, lines, widths, places, strict=True):
        yield [*line, (" " * (max(widths) - width + 2), ""), (place, "cyan")] if place else line
        if remark := entry.value.remark:
            yield [("  " * entry.level + f"^ {brief(remark, room)}", "yellow")]
    if left := wording.rest(finding.derivation, len(entries), "value"):
        yield from _aside(f"{left}; {MORE}")


def _derived(entry: derivations.Entry, width: int) -> Line:
    derived = entry.value
    name = "  " * entry.level + "... " * entry.is_remote
    name += f"{brief(derived.name, 30)} " if derived.name else ""
    left = max(width - len(name), 40)
    value = brief(derived.value, max(left - len(derived.how) - 3, left // 2))
    how = (
        f" = {brief(snippets.one_line(derived.how), left - len(value) - 3)}" if derived.how else ""
    )
    return [(name, ""), (value, "bold"), (how, "")]


def _breakdown(finding: Finding, width: int) -> Iterator[Line]:
    if finding.breakdown:
        yield from _prose(wording.share(finding.breakdown), width, "bold")
        yield from _prose(wording.without(finding.breakdown), width)


def _question(finding: Finding, limits: ScreenLimits, width: int, columns: int) -> Iterator[Line]:
    if not finding.question:
        return
    yield from _prose(wording.asking(finding.question), width)
    yield [("now  ", "dim"), (brief(finding.question.output), "")]
    for number, answer in enumerate(finding.question.answers[: limits.answers], 1):
        yield [(f"({number})  ", "dim"), (brief(answer.value), "bold")]
        yield [("       with ", "dim"), *_change(answer.diff, columns - len("       with "))]
    yield from _aside(wording.rest(finding.question.answers, limits.answers, "answer"))


def _repair(finding: Finding, limits: ScreenLimits, width: int, columns: int) -> Iterator[Line]:
    if not finding.repairs:
        return
    best = finding.repairs[0]
    yield from [[(brief(place), "cyan")]] if (place := diffs.changed_place(best.diff)) else []
    changes = diffs.changes(best.diff)
    for sign, line in changes[: limits.changes]:
        colour = "red" if sign == "-" else "green"
        styles = colour, f"bold underline {colour}", colour
        yield [(f"{sign} ", colour), *zip(map(brief, line.whole()), styles, strict=True)]
    yield from _aside(wording.rest(changes, limits.changes, "changed line"))
    verdict = wording.verdict(best)
    said = wording.effect(best)
    said = said if said.startswith(verdict) else f"{verdict}: {said}"
    yield from _prose(said, width, "bold green" if best.verified else "bold yellow")
    shown = finding.repairs[: 1 + bool(limits.runners_up)]
    for other in shown[1:]:
        aside = f"  ({wording.verdict(other)})"
        change = _change(other.diff, columns - len(f"or {aside}"))
        yield [("or ", "dim"), *change, (aside, "dim")]
    yield from _aside(wording.rest(finding.repairs, len(shown), "repair"))


def _change(diff: str, columns: int) -> Line:
    """Draws where a diff applies and, if it adds just one line, that line."""
    added = [line for sign, line in diffs.changes(diff) if sign == "+"]
    place = diffs.changed_place(diff)
    code = [("  ", ""), *_edit(added[0], columns - len(place) - 2)] if len(added) == 1 else []
    return [(brief(place), "cyan"), *code]


def _edit(line: snippets.Marked, columns: int) -> Line:
    """Draws an edited line. What surrounds the edit may be cut, but the edit never is."""
    return _source(line, max(columns, min(2 * (line.end - line.start), snippets.COLUMNS)))


def _notes(notes: list[str], most: int, width: int) -> Iterator[Line]:
    notes = [note for note in notes if note]
    yield from chain.from_iterable(_prose(note, width) for note in notes[:most])
    yield from _aside(wording.rest(notes, most, "note"))


def _others(findings: list[Finding], report: Report, most: int = 6) -> Iterator[Line]:
    """Yields the gist of each finding that the screen has no room for."""
    if not findings:
        return
    yield []
    for finding in findings[:most]:
        line = _headline(finding, report)
        for operation in finding.operations[:1] if finding.is_certain else []:
            line.append((f"  {brief(operation.file)}:{operation.line}", "cyan"))
        yield line
        for record in wording.culprits_first(finding)[:1]:
            place = f"{brief(record.source)}:{record.line}"
            yield from _labelled("input", [[(place, "cyan"), (f"  {brief(record.text)}", "bold")]])
    yield from _aside("; ".join(filter(None, [wording.rest(findings, most, "finding"), MORE])))


def _delays(report: Report, most: int = 3) -> Iterator[Line]:
    """Yields the slowest records, and the largest keys of a job with a skewed stage."""
    rows = [
        (step, wording.duration(seconds), f"on {record}")
        for step, record, seconds in performance.slowest_records(report.steps)[:most]
    ]
    if any(
        performance.skew(step.task_seconds) for step in performance.slowest_stages(report.steps)
    ):
        keys = performance.largest_keys(report.steps)[:most]
        rows += [(step, counted(size, "record"), f"with key {key}") for step, key, size in keys]
    if not rows:
        return
    from tabulate import tabulate  # most reports have no use for it

    cells = [
        [brief(text) for text in (f"{step.file}:{step.line}", step.method, amount, what)]
        for step, amount, what in rows
    ]
    table = tabulate(cells, tablefmt="plain", disable_numparse=True)
    yield []
    yield from _labelled("slow", ([(line, "")] for line in table.split("\n")))


def _footer(report: Report, width: int) -> Iterator[Line]:
    most = max(AMPLE.notes, len(report.unchecked) + 1)
    notes = list(_labelled("note", _notes(wording.remarks(report), most, width - LABEL)))
    yield from [[], *notes] if notes else []
    times = [f"{name} {wording.duration(s)}" for name, s in wording.phases(report).items()]
    if times:
        yield []
        yield from _aside(f"{', '.join(times)} ({brief(report.engine)} engine)")
