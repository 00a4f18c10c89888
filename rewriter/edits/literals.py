"""Other values for a literal."""

import ast
import difflib
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from ..sites import Module
from .edit import Change, Writer

FROM_FILE = 12  # how many of the file's other numbers, and of its strings, are tried
ALIKE = 4  # suggested strings
LONGEST_STRING = 40
FURTHEST_INDEX = 12

_UNITS = (2, 7, 10, 12, 24, 60, 100, 365, 1000, 1024, 3600, 86400, 2.54, 25.4, 30.48, 304.8)
KNOWN_UNITS = [unit for unit in _UNITS if unit not in (2, 7, 10, 12)]  # seldom there by chance
_ALIKE_UNITS = ((60, 3600), (3600, 86400), (1000, 1024), (1000, 1_000_000))
_STRIPPING = ("strip", "lstrip", "rstrip")
_PUNCTUATION = frozenset(".,;:!?()[]$%#*")
_FIELD = re.compile(r"(%[a-zA-Z]|yyyy|YYYY|yy|MM|mm|dd|DD|HH|hh|ss)")  # Python's and Spark's
_CONFUSED = [
    each.split("/") for each in "%m/%M %H/%I %y/%Y %Y/%G %W/%V MM/mm dd/DD HH/hh yyyy/YYYY".split()
]
_TURNED = (("%d", "%m"), ("dd", "MM"))
_DELIMITERS = (",", "\t", " ", ";", ":", "|", "-", "/", "")


def number_in(node: ast.AST) -> int | float | None:
    match node:
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant() as inner):
            return None if (size := number_in(inner)) is None else -size
    return None


def _other_characters(string: str, words: Sequence[str]) -> list[tuple[float, str]]:
    """For a set of characters to strip: one more, or one less."""
    has_digits = any(map(str.isdigit, string))
    marks = [w for w in words if len(w) == 1 and not w.isalpha() and w.isdigit() <= has_digits]
    more = [string + mark for mark in marks if mark not in string][:FROM_FILE]
    more = ["".join(sorted(each)) if each.isdigit() else each for each in more]
    return [(2.2, each) for each in more] + [(3, string.replace(c, "")) for c in string[:FROM_FILE]]


def other_units(number: float) -> list[int]:
    """Those that convert the same quantity, as 3600 for 60."""
    return [other for each in _ALIKE_UNITS if number in each for other in each if other != number]


def other_formats(string: str) -> Iterator[tuple[float, str]]:
    """If it is a pattern of dates or times, the same with a field that is often taken for one."""
    parts = _FIELD.split(string)
    fields = parts[1::2]
    has_words = re.search(r"[^\WTZ]", "".join(parts[::2]))
    if has_words or (len(fields) < 2 and not string.startswith("%")):
        return
    for at, field in enumerate(parts):
        for pair in (each for each in _CONFUSED if field in each):
            yield 1.5, "".join([*parts[:at], pair[field == pair[0]], *parts[at + 1 :]])
    for day, month in (each for each in _TURNED if set(each) <= set(fields)):
        yield 1.5, "".join({day: month, month: day}.get(each, each) for each in parts)


class Literals(Writer):
    def __init__(self, module: Module, suggested: Sequence[object]) -> None:
        super().__init__(module)
        self.suggested = suggested

    def changes(self, node: ast.AST) -> Iterator[Change]:
        if (number := number_in(node)) is not None:
            match self.module.parents[node]:
                case ast.Subscript() | ast.Slice() if isinstance(number, int):
                    yield from self._indices(node, number)
                case _ if abs(number) < 1e100:
                    yield from self._numbers(node, number)
        elif isinstance(node, ast.Constant) and isinstance(node.value, bool):
            yield self.replace("constant", 1.5, node, str(not node.value))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield from self._strings(node, node.value)

    def punctuation(self) -> Iterator[tuple[float, str]]:
        """Literals of the marks in the input, to strip from a word: each alone, and all."""
        marks = [each for each in self.suggested if isinstance(each, str) and each in _PUNCTUATION]
        yield from ((3.6, f'"{mark}"') for mark in marks[:ALIKE])
        if len(marks) > 1:
            yield 3.4, f'"{"".join(marks)}"'

    def _indices(self, node: ast.AST, index: int) -> Iterator[Change]:
        for other in {index - 1, index + 1, -index, *range(-2, FURTHEST_INDEX + 1)}:
            distance = abs(other - index)
            size = 1.5 if distance == 1 else min(2 + distance / 4, 4.5)
            turns = other > 0 if isinstance(node, ast.UnaryOp) else other < 0  # to the other end
            # From the first item to the last is no step of one, and in a pair it reads one twice.
            size += turns * (1.2 if distance == 1 else 0.2)
            yield self.replace("index", size, node, str(other))

    def _numbers(self, node: ast.AST, number: float) -> Iterator[Change]:
        parent = self.module.parents[node]
        operator = getattr(parent, "op", None)
        is_factor = isinstance(operator, ast.Mult | ast.Div | ast.FloorDiv | ast.Mod)
        is_bound = not isinstance(parent, ast.BinOp)
        others: list[tuple[float, object]] = [(1.6, number + 1), (1.6, number - 1)]
        others += [(2.5, value) for value in (-number, number * 10, number / 10)]
        others += [(2.8 if is_bound else 3.8, value) for value in self.suggested]
        others += [(3, value) for value in (0, 1, *self._in_file[0])]
        others += [(3.2 if is_factor else 4.2, unit) for unit in _UNITS]
        others += [(3.8, number + step) for step in (2, -2)]
        if number in KNOWN_UNITS:  # one conversion of two may be missing
            others += [(2.4, number * unit) for unit in self.units() if unit != number]
        others += [(1.2, unit) for unit in other_units(number)]
        for factor in (2, 60, 100, 1000):
            others += [(4, number * factor), (4, number / factor)]
        near = (number + 1, number - 1, number * 2, number / 2, number * 10, number / 10)
        others += [(1.3, unit) for unit in KNOWN_UNITS if any(math.isclose(unit, n) for n in near)]
        is_exponent = isinstance(operator, ast.Pow | ast.LShift)
        is_count = number == 1 and not is_factor and not isinstance(parent, ast.Compare | ast.Call)
        is_zero = number == 0 and self._starts_fold(node)
        for size, other in others:
            size += is_count and other != 0  # the 1 that counts a record is seldom a slip
            size += 0.6 * (number in KNOWN_UNITS) + 2 * is_zero
            if type(other) not in (int, float) or not isinstance(other, int | float):
                continue
            if not abs(other) < (10 if is_exponent else math.inf):
                continue
            if isinstance(other, float):
                other = float(f"{other:.12g}")
            if other == int(other) and abs(other) < 1e15:
                other = type(number)(other)
            yield self.replace("constant", size, node, repr(other), 7 if other < 0 else 8)

    def _starts_fold(self, node: ast.AST) -> bool:
        parent = self.module.parents[node]
        call = self.module.parents[parent] if isinstance(parent, ast.Tuple) else parent
        return getattr(getattr(call, "func", None), "attr", "").startswith(("fold", "aggregate"))

    def units(self) -> list[float]:
        """Those that the file uses."""
        return [number for number in self._in_file[0] if number in KNOWN_UNITS]

    def _strings(self, node: ast.AST, string: str) -> Iterator[Change]:
        words = [value for value in self.suggested if isinstance(value, str)]
        others = [(2.3, word) for word in difflib.get_close_matches(string, words, ALIKE, 0.5)]
        others += [(3.5, word) for word in words[:ALIKE]]
        others += other_formats(string)
        if getattr(getattr(self.module.parents[node], "func", None), "attr", "") in _STRIPPING:
            others += _other_characters(string, words)
        if len(string) <= LONGEST_STRING:
            cased = (string.lower(), string.upper(), string.capitalize(), string.strip())
            others += [(2.5, other) for other in cased]
            others += [(3, other) for other in self._in_file[1]]
        if len(string) <= 2 and not string.isalnum():
            marks = [each for each in words if len(each) == 1 and not each.isalnum()]
            others += [(2.5, each) for each in dict.fromkeys([*_DELIMITERS, *marks[:FROM_FILE]])]
        for size, other in others:
            if other != string:
                yield self.replace("constant", size, node, self._quoted(other, node))

    def words(self, like: ast.AST) -> Iterator[tuple[float, str]]:
        """Literals of the input's commonest words."""
        words = [each for each in self.suggested if isinstance(each, str) and each.isalpha()]
        for rank, word in enumerate(words[:FROM_FILE]):
            yield 3 + rank / 20, self._quoted(word, like)

    def _quoted(self, string: str, like: ast.AST) -> str:
        text = ascii(string) if self.module.text.isascii() else repr(string)
        is_double = self.module.code(like).endswith('"')
        return f'"{text[1:-1]}"' if is_double and '"' not in string and "'" not in string else text

    @cached_property
    def _in_file(self) -> tuple[list[float], list[str]]:
        """The commonest numbers and strings."""
        numbers: Counter[float] = Counter()
        strings: Counter[str] = Counter()
        for node, parent in self.module.parents.items():
            if isinstance(node, ast.Constant) and not isinstance(parent, ast.Expr | ast.JoinedStr):
                if (number := number_in(node)) and not isinstance(parent, ast.Subscript):
                    numbers[number] += 1
                elif isinstance(node.value, str) and len(node.value) <= LONGEST_STRING:
                    strings[node.value] += node.value != "__main__"
        return (
            [number for number, _ in numbers.most_common(FROM_FILE)],
            [string for string, _ in (+strings).most_common(FROM_FILE)],
        )
