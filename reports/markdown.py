"""A report to paste into a ticket. Users' text stands only in code spans and fences."""

import re
import shlex
from collections.abc import Iterable, Iterator

from ..analyzer.findings import Finding, Operation, Question, Report
from . import derivations, snippets, wording
from .text import brief, lines_of

FINDINGS = 10
ITEMS = 10
DIFF_LINES = 60
DERIVED_VALUES = 300

# Notes quote records, so they are escaped: markup, entities, and what a tracker turns into a link.
_ACTIVE = re.compile(r"[\\`*_\[\]<>&|~#$!]|^[-+=]|(?<=\d)[.)](?=\s)")
_LINKED = re.compile(r"(\S*(?:://|www\.|@|#\d)\S*)")


def render(report: Report) -> str:
    return "\n\n".join(filter(None, _blocks(report))) + "\n"


def _blocks(report: Report) -> Iterator[str]:
    yield f"# bigdebug: {_span(shlex.join(report.command))}" if report.command else "# bigdebug"
    if not report.findings:
        heading = wording.clear_heading(report).capitalize()
        yield f"**{heading}:** {_prose(wording.all_clear(report))}."
    for finding in report.findings[:FINDINGS]:
        yield from _finding(finding, report)
    yield wording.rest(report.findings, FINDINGS, "finding")
    yield "---"
    yield _notes(wording.remarks(report))
    times = [f"{name} {wording.duration(s)}" for name, s in wording.phases(report).items()]
    facts = [f"Engine {_span(report.engine)}", *times]
    yield ", ".join([*facts, f"run {_span(report.run)}"] if report.run else facts) + "."


def _finding(finding: Finding, report: Report) -> Iterator[str]:
    extent = wording.extent(finding, report)
    yield f"## {wording.kind(finding).capitalize()}" + (f" ({extent})" if extent else "")
    yield _fence([finding.summary])
    yield wording.blame(finding)
    if finding.outputs:
        yield "### Outputs"
        yield _fence(finding.outputs[:ITEMS])
        yield wording.outputs_left(finding, ITEMS)
    if finding.inputs:
        yield "### Input"
        yield from _inputs(finding)
    if frames := snippets.callers(finding):
        yield "### Stack"
        yield wording.rest(frames, ITEMS, "outer frame")
        yield _fence(wording.place(frame) for frame in frames[-ITEMS:])
    if finding.operations:
        yield "### Code"
        yield from _code(finding, report) if finding.is_certain else _equals(finding)
    if finding.derivation:
        yield "### Value"
        yield _fence(map(_derived, derivations.entries(finding.derivation[:DERIVED_VALUES])))
        yield wording.rest(finding.derivation, DERIVED_VALUES, "value")
    if finding.breakdown:
        yield "### Share"
        yield _fence([wording.share(finding.breakdown), wording.without(finding.breakdown)])
    if finding.events:
        yield "### Events"
        yield "\n".join(
            f"- {_span(f'{event.file}:{event.line}')} {_span(event.text)}, {wording.behind(event)}"
            for event in finding.events[:ITEMS]
        )
        yield wording.rest(finding.events, ITEMS, "event")
    for repair in finding.repairs[:3]:
        yield f"### Repair ({wording.verdict(repair)})"
        yield from _diff(repair.diff)
        yield _prose(wording.effect(repair))
    yield wording.rest(finding.repairs, 3, "repair")
    if finding.question:
        yield "### Question"
        yield from _question(finding.question)
    yield _notes(wording.caveats(finding))


def _inputs(finding: Finding) -> Iterator[str]:
    yield wording.search(finding)
    for record in wording.culprits_first(finding)[:ITEMS]:
        yield f"{_span(f'{record.source}:{record.line}')} ({record.role})"
        yield _fence([record.text])
        if record.parsed is not None:
            yield f"Read as {_span(record.parsed)}"
        yield "\n".join(
            f"1. {_span(step.method)} at {_span(f'{step.file}:{step.line}')}"
            + (f": {_span(value)}" if (value := wording.outcome(step)) else "")
            for step in record.path[:ITEMS]
        )
        yield wording.rest(record.path, ITEMS, "step")
    yield wording.rest(finding.inputs, ITEMS, "input")


def _code(finding: Finding, report: Report) -> Iterator[str]:
    first, *others = finding.operations
    is_ranked = others or first.probability is not None
    yield _span(wording.place(first)) + f" ({wording.first_likelihood(finding)})" * bool(is_ranked)
    drawn = []
    for gutter, line in snippets.underlined(snippets.excerpt(first, report.sources)):
        drawn.append(gutter + ("".join(line.parts()) if line else ""))
        if line:
            drawn.append("| ".rjust(len(gutter)) + line.carets())
    yield _fence([*drawn, *first.values[:ITEMS]])
    yield _prose(first.evidence)
    if others:
        yield "Next:"
        yield "\n".join(f"- {_mention(other)}{_odds(other)}" for other in others[:3])


def _mention(operation: Operation) -> str:
    return f"{_span(snippets.one_line(operation.code))} at {_span(wording.place(operation))}"


def _odds(operation: Operation) -> str:
    return "" if operation.probability is None else f" ({wording.likelihood(operation)})"


def _equals(finding: Finding) -> Iterator[str]:
    yield wording.UNCERTAIN
    yield "\n".join(
        f"- {_mention(each)}{_odds(each)}" + (f": {_prose(each.evidence)}" if each.evidence else "")
        for each in finding.operations[: wording.EQUALS]
    )


def _derived(entry: derivations.Entry) -> str:
    value = entry.value
    how = f"= {snippets.one_line(value.how)}" if value.how else ""
    remark = f"({said})" if (said := wording.annotation(value)) else ""
    place = f" [{at}]" if (at := wording.origin(value)) else ""
    parts = value.name, value.value, how, remark, place
    return "  " * entry.level + " ".join(brief(part) for part in parts if part)


def _question(question: Question) -> Iterator[str]:
    yield wording.asking(question)
    yield f"It is now {_span(question.output)}."
    for answer in question.answers[:ITEMS]:
        yield f"It would be {_span(answer.value)} with:"
        yield from _diff(answer.diff)
    yield wording.rest(question.answers, ITEMS, "answer")


def _diff(diff: str) -> Iterator[str]:
    lines = lines_of(diff)
    yield _fence(lines[:DIFF_LINES], "diff")
    yield wording.rest(lines, DIFF_LINES, "line")


def _notes(notes: list[str]) -> str:
    lines = [*map(_prose, notes[:ITEMS]), wording.rest(notes, ITEMS, "note")]
    return "\n".join(f"- {line}" for line in lines if line)


def _prose(text: str) -> str:
    pieces = _LINKED.split(brief(text, wording.PROSE).strip())
    return "".join(
        _span(piece) if index % 2 else _ACTIVE.sub(r"\\\g<0>", piece)
        for index, piece in enumerate(pieces)
    )


def _ticks(text: str, least: int) -> str:
    """Returns a run of backticks that the text cannot close."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def _span(text: str) -> str:
    text = brief(text) or " "
    ticks = _ticks(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text or text != text.strip() else f"`{text}`"


def _fence(lines: Iterable[str], language: str = "text") -> str:
    text = "\n".join(brief(line, wording.PROSE) for line in lines)
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{text}\n{ticks}"
