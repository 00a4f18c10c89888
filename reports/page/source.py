"""The user's source, highlighted, with each operation shaded by suspicion."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from ...analyzer.findings import Finding, Operation
from ..snippets import Marked, located
from ..text import lines_of
from ..wording import EQUALS

FILES = 20
COLUMNS = 300
_STYLES = {
    Comment: "c",
    Keyword: "k",
    Operator.Word: "k",
    String: "s",
    Number: "n",
    Name.Function: "f",
    Name.Class: "f",
}


@dataclass(frozen=True)
class Suspect:
    operation: Operation
    finding: int
    rank: int  # which equals share
    is_certain: bool  # the evidence singles out its finding's first operation


@dataclass(frozen=True)
class Piece:
    """A stretch of a line that lies within the same operations."""

    tokens: list[tuple[str, str]]  # style, text
    suspects: list[Suspect]  # best first
    opens: bool  # one of them starts here, so the keyboard stops here


@dataclass(frozen=True)
class Line:
    number: int
    pieces: list[Piece]
    best: Suspect | None
    skipped: int  # lines left out just above


@dataclass(frozen=True)
class SourceListing:
    file: str
    lines: list[Line]
    left_out: int
    suspected: bool


def listings(
    sources: Mapping[str, str], findings: Sequence[Finding], most_operations: int, most_lines: int
) -> list[SourceListing]:
    """Lists the files, first those that hold operations."""
    suspects: dict[str, list[Suspect]] = defaultdict(list)
    for number, finding in enumerate(findings, 1):
        for position, operation in enumerate(finding.operations[:most_operations], 1):
            rank = position if finding.is_certain or position > EQUALS else 1
            suspects[operation.file].append(Suspect(operation, number, rank, finding.is_certain))
    files = sorted(sources, key=lambda file: file not in suspects)[:FILES]
    made = []
    for index, file in enumerate(files):
        share = most_lines // min(2, len(files) - index)
        if share:
            made.append(_listing(file, lines_of(sources[file]), suspects[file], share))
            most_lines -= len(made[-1].lines)
    return made


def _listing(file: str, lines: list[str], suspects: list[Suspect], most: int) -> SourceListing:
    spans: dict[int, list[tuple[Marked, Suspect]]] = defaultdict(list)
    for suspect in sorted(suspects, key=lambda suspect: (suspect.rank, suspect.finding)):
        for span in located(suspect.operation, lines):
            spans[span.number].append((span, suspect))
    numbers = _nearest(list(spans) or [1], len(lines), most)
    styles = _styles([_clipped(lines[number - 1]) for number in numbers])
    shown = [
        Line(
            number,
            list(_pieces(_clipped(lines[number - 1]), style, spans[number])),
            best=next((suspect for _, suspect in spans[number]), None),
            skipped=number - previous - 1,
        )
        for (previous, number), style in zip(pairwise([0, *numbers]), styles, strict=True)
    ]
    return SourceListing(file, shown, len(lines) - len(shown), bool(suspects))


def _nearest(centres: list[int], total: int, most: int) -> list[int]:
    chosen: set[int] = set()
    for distance in range(most):
        for centre in centres:
            for number in (centre - distance, centre + distance):
                if len(chosen) == min(most, total):
                    return sorted(chosen)
                if 0 < number <= total:
                    chosen.add(number)
    return sorted(chosen)


def _clipped(line: str) -> str:
    return line if len(line) <= COLUMNS else line[:COLUMNS] + " ..."


def _styles(lines: list[str]) -> list[list[str]]:
    """Returns a style for each character of each line."""
    flat: list[str] = []
    for _, token, text in PythonLexer().get_tokens_unprocessed("\n".join(lines) + "\n"):
        kinds = (css for kind, css in _STYLES.items() if token[: len(kind)] == kind)
        flat += [next(kinds, "")] * len(text)
    styles, start = [], 0
    for line in lines:
        styles.append(flat[start : start + len(line)])
        start += len(line) + 1
    return styles


def _pieces(text: str, styles: list[str], spans: list[tuple[Marked, Suspect]]) -> Iterator[Piece]:
    edges = {min(edge, len(text)) for span, _ in spans for edge in (span.start, span.end)}
    for start, end in pairwise(sorted({0, len(text), *edges})):
        runs = groupby(range(start, end), key=styles.__getitem__)
        over = [(span, suspect) for span, suspect in spans if span.start <= start < span.end]
        yield Piece(
            tokens=[(style, "".join(text[at] for at in run)) for style, run in runs],
            suspects=[suspect for _, suspect in over[:3]],
            opens=any(span.start == start for span, _ in over),
        )
