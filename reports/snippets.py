"""Finds an expression in its source, and underlines it."""

import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from rich.cells import cell_len

from ..analyzer.display import cut
from ..analyzer.findings import Finding, Frame, Operation
from ..analyzer.magics import unprefixed
from .text import lines_of, visible

COLUMNS = 240
LINES = 4

_lines = functools.lru_cache(maxsize=32)(lines_of)


@dataclass(frozen=True)
class Marked:
    """A line of source, of which the characters `start:end` belong to the expression."""

    number: int
    text: str
    start: int
    end: int

    def parts(self, width: int = COLUMNS) -> tuple[str, str, str]:
        """Returns what comes before, in and after the expression, cut to that many columns."""
        before, inside, after = map(_printable, self.whole())
        if len(before + inside + after) <= width:
            return before, inside, after
        if len(inside) > (most := width * 2 // 3):
            inside = f"{inside[: most // 2]} ... {inside[-most // 4 :]}"
        spare = width - len(inside)
        after = cut(after, max(spare // 3, spare - len(before), len("...")))
        return cut(before[::-1], max(spare - len(after), len("...")))[::-1], inside, after

    def whole(self) -> tuple[str, str, str]:
        """Returns what comes before, in and after the expression, uncut and unescaped."""
        return self.text[: self.start], self.text[self.start : self.end], self.text[self.end :]

    def carets(self, width: int = COLUMNS) -> str:
        before, inside, _ = self.parts(width)
        return " " * cell_len(before) + "^" * cell_len(inside)


def _printable(code: str) -> str:
    return visible(code).replace("\t", "    ")


def located(operation: Operation, lines: list[str]) -> list[Marked]:
    """Returns the lines that the operation spans, or none if its code is not where it says."""
    marked = []
    for offset, piece in enumerate(lines_of(operation.code)):
        number, start = operation.line + offset, 0 if offset else operation.column
        if not 0 < number <= len(lines) or not lines[number - 1].startswith(piece, start):
            return []
        marked.append(Marked(number, lines[number - 1], start + _indent(piece), start + len(piece)))
    return marked


def excerpt(operation: Operation, sources: Mapping[str, str]) -> list[Marked]:
    """Returns the operation in its source lines, or by itself without them.

    A long one loses its middle.
    """
    marked = located(operation, lines_of(sources.get(operation.file, ""))) or [
        Marked(number, text, _indent(text), len(text))
        for number, text in enumerate(lines_of(operation.code), operation.line)
    ]
    return marked if len(marked) <= LINES else [*marked[: LINES - 1], marked[-1]]


def callers(finding: Finding) -> list[Frame]:
    """Returns a crash's frames, less the last if it is the line that is shown as the operation."""
    shown = finding.operations[:1] if finding.is_certain else []
    raised = [(operation.file, operation.line) for operation in shown]
    last = [(frame.file, frame.line) for frame in finding.frames[-1:]]
    return finding.frames[:-1] if last == raised else finding.frames


def frame_line(frame: Frame, sources: Mapping[str, str]) -> Marked | None:
    lines = lines_of(sources.get(frame.file, ""))
    if not 0 < frame.line <= len(lines) or not lines[frame.line - 1].strip():
        return None
    text = lines[frame.line - 1]
    encoded = text.encode(errors="replace")
    last = frame.end_column if frame.end_line in (None, frame.line) else None
    start, end = (len(encoded[:at].decode(errors="ignore")) for at in (frame.column or 0, last))
    indent = _indent(text)
    return Marked(frame.line, text[indent:], max(start - indent, 0), end - indent)


def underlined(marked: list[Marked]) -> Iterator[tuple[str, Marked | None]]:
    """Yields each line with its gutter. None stands where lines are left out."""
    width = len(str(marked[-1].number))
    for previous, line in zip([None, *marked], marked, strict=False):
        if previous and line.number > previous.number + 1:
            yield "...", None
        yield f"{line.number:>{width}} | ", line


def one_line(code: str) -> str:
    return " ".join(line.strip() for line in lines_of(unprefixed(code)))


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())


def source_line(sources: Mapping[str, str], file: str, number: int) -> str:
    """Returns a line without its indent, or nothing if the sources lack it."""
    lines = _lines(sources.get(file, ""))
    return one_line(lines[number - 1]) if 0 < number <= len(lines) else ""
