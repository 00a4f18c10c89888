"""Matches the SQL that Spark was given with the text that it was made from.

That text is a string or a file, in which `format`, an f-string or Jinja may have filled in fields.
"""

import ast
import functools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ...analyzer.magics import unprefixed
from ...analyzer.sources import SQL_COMMENT
from ..program import Program
from ..sites import Module
from ..source import Span, Splice, spliced

TELLING = 20  # characters that a text shares with a query, if it is only a part of that

_FIELD = r"\{\{.*?\}\}|\$?\{[^{}%#]*\}|\$[A-Za-z_]\w*|%(?:\(\w+\))?[sd]\b"
_HEAD = r"(?i:\b(?:INSERT|CREATE)\s[^;]*?(?=\b(?:SELECT|WITH)\b))"  # which a write's query lacks
_MARKS = rf"(?P<tag>\{{%.*?%\}})|\{{#.*?#\}}|(?P<comment>{SQL_COMMENT})|{_FIELD}|{_HEAD}"
_IN_A_FILE = re.compile(_MARKS, re.DOTALL)
_IN_PYTHON = re.compile(
    _MARKS.replace(r"--[^\r\n]", r"--[^\r\n\\]")
    + r"""|(?P<space>\\[nrt\r\n]|(?P<quote>["'])\s*\n\s*f?(?P=quote))|\\.""",
    re.DOTALL,
)
_QUOTES = re.compile(r"""\w*('{3}|"{3}|['"])""")
_OPENING = re.compile(r"\{%[-+]?\s*(if|for|macro)\b")
_CLOSING = re.compile(r"\{%[-+]?\s*end(if|for|macro)\b")


def fields(code: str) -> set[str]:
    """Returns the places in a text that the script may fill in, such as `{rate}`."""
    return set(re.findall(_FIELD, code))


class _Characters(NamedTuple):
    """Those of a text but for its white space, each with its offset."""

    text: str
    offsets: list[int]

    @classmethod
    def of(cls, text: str, start: int, end: int) -> "_Characters":
        offsets = [at for at in range(start, end) if not text[at].isspace()]
        return cls("".join(text[at] for at in offsets), offsets)


class _Piece(NamedTuple):
    """Text between fields. It is optional in a comment, or in a block of Jinja's."""

    characters: _Characters
    is_optional: bool


class _Gap(NamedTuple):
    filled: Span  # in the query
    written: Span  # in the file; empty if the text is only a part of the query


@dataclass
class Match:
    module: Module
    node: ast.expr
    query: str
    offsets: dict[int, int] = field(default_factory=dict)  # in the file, by those in the query
    gaps: list[_Gap] = field(default_factory=list)

    def written(self, start: int, end: int) -> Span | None:
        """Returns where that part of the query was written, unless a field hides it."""
        first, last = self.offsets.get(start), self.offsets.get(end - 1)
        for (left, right), (opening, closing) in (
            e for e in self.gaps if e.written[0] < e.written[1]
        ):
            if left <= start and end <= right:
                return (opening, closing) if (left, right) == (start, end) else None
            first = opening if left <= start < right else first
            last = closing - 1 if left < end <= right else last
        return None if first is None or last is None else (first, last + 1)

    def edited(self, splices: Sequence[Splice]) -> str | None:
        """Returns the query that the text would give with those splices, if they are of it."""
        starts = {there: here for here, there in self.offsets.items()}
        ends = {there + 1: here + 1 for here, there in self.offsets.items()}
        values = {}
        for filled, written in (each for each in self.gaps if each.written[0] < each.written[1]):
            starts[written[0]], ends[written[1]] = filled
            values[self.module.plain[slice(*written)]] = self.query[slice(*filled)]
        if not all(each.start in starts and each.end in ends for each in splices):
            return None
        pattern = re.compile("|".join(map(re.escape, sorted(values, key=len)[::-1])) or "(?!)")
        texts = (
            pattern.sub(lambda found: values[found[0]], unprefixed(each.text)) for each in splices
        )
        own = (Splice(starts[e.start], ends[e.end], t) for e, t in zip(splices, texts, strict=True))
        return spliced(self.query, own)


class Template:
    def __init__(self, module: Module, node: ast.expr) -> None:
        self._module, self._node = module, node
        start, end = module.span(node)
        quotes = None if node in module.strings else _QUOTES.match(module.text, start, end)
        self._span = (quotes.end(), end - len(quotes[1])) if quotes else (start, end)
        self._pieces = list(self._split(_IN_PYTHON if quotes else _IN_A_FILE))

    def match(self, query: str, within: Span | None = None) -> Match | None:
        """Finds its pieces in the query, in their order."""
        text, offsets = _characters(query, *(within or (0, len(query))))
        found, reached, resumed = Match(self._module, self._node, query), 0, self._span[0]

        def skip(upto: int, closing: int) -> None:
            if reached < upto:
                own = _Characters.of(self._module.plain, resumed, closing).offsets
                written = (own[0], own[-1] + 1) if own else (resumed, resumed)
                found.gaps.append(_Gap((offsets[reached], offsets[upto - 1] + 1), written))

        for index, (own, is_optional) in enumerate(self._pieces):
            is_last = index == len(self._pieces) - 1 and index and text.endswith(own.text)
            at = (text.rfind if is_last else text.find)(own.text, reached)
            if is_optional and (at < 0 or self._next_required(text, index, at + len(own.text)) < 0):
                continue
            if at < 0:
                return None
            skip(at, own.offsets[0])
            reached, resumed = at + len(own.text), own.offsets[-1] + 1
            found.offsets |= zip(offsets[at:reached], own.offsets, strict=True)
        skip(len(text), self._span[1])
        return found

    def _next_required(self, text: str, index: int, start: int) -> int:
        later = (each.characters.text for each in self._pieces[index + 1 :] if not each.is_optional)
        return text.find(next(later, ""), start)

    def _split(self, marks: re.Pattern[str]) -> Iterator[_Piece]:
        text, (start, end), depth = self._module.plain, self._span, 0
        offsets: list[int] = []
        for mark in (*marks.finditer(text, start, end), None):
            offsets += _Characters.of(text, start, mark.start() if mark else end).offsets
            start = mark.end() if mark else end
            if mark and mark.lastgroup == "space":
                continue
            if offsets:
                yield _Piece(_Characters("".join(text[at] for at in offsets), offsets), depth > 0)
            offsets = []
            if mark and mark["comment"]:
                yield _Piece(_Characters.of(text, *mark.span()), True)
            elif mark and mark["tag"]:
                depth += bool(_OPENING.match(mark[0])) - bool(_CLOSING.match(mark[0]))


class Templates:
    """All the strings and files of a program that SQL may have been made from."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.of = functools.cache(Template)
        self.matches = functools.cache(self._matches)

    def _matches(self, query: str, within: Span | None = None) -> list[Match]:
        """Returns the text that makes up most of it, after those that fill its gaps."""
        found = filter(None, (each.match(query, within) for each in self._all))
        telling = sorted(filter(_is_telling, found), key=lambda each: -len(each.offsets))
        if not telling or (telling[1:] and len(telling[1].offsets) == len(telling[0].offsets)):
            return []  # of two that fit as well, either may be the wrong one
        inner = (each for gap in telling[0].gaps for each in self.matches(query, gap.filled))
        return [*inner, telling[0]]

    @functools.cached_property
    def _all(self) -> list[Template]:
        return [self.of(each, node) for each in self._program.modules for node in _strings(each)]


@functools.lru_cache(maxsize=64)
def _characters(query: str, start: int, end: int) -> _Characters:
    return _Characters.of(query, start, end)


def _strings(module: Module) -> list[ast.expr]:
    return module.strings + [
        node
        for node in module.walk(module.tree)
        if isinstance(node, ast.JoinedStr)
        or (isinstance(node, ast.Constant) and isinstance(node.value, str))
        if not isinstance(module.parents[node], ast.Expr)  # a docstring
    ]


def _is_telling(match: Match) -> bool:
    """A short text has to be all of it, and more than a name or a number."""
    if match.gaps:
        return len(match.offsets) >= TELLING
    return not re.fullmatch(r"[\w.-]*", "".join(match.query[at] for at in match.offsets))
