"""One of the user's files: its text, its abstract syntax tree and the positions that tie them.

The tree is for analysis. It comes from `ast`, whose positions are those of code objects and
tracebacks. Edits and hooks are written through LibCST: see `syntax` and `writing`.
"""

import ast
import bisect
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

MAX_CHARACTERS = 500_000  # of one file
BOM = "\ufeff"
_FIRST = re.compile(r"#!|[ \t\f]*#.*coding[:=]")
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")

Span = tuple[int, int]  # offsets in the text
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Unrewritable(Exception):
    """The source cannot be changed at some place. A message, if there is one, says why."""


class Splice(NamedTuple):
    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice], offset: int = 0) -> str:
    """Makes the splices in `text`, which begins at `offset` of its file."""
    pieces, done = [], 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        if start - offset < done:
            raise ValueError("the edits overlap")
        pieces += [text[done : start - offset], new]
        done = end - offset
    return "".join(pieces) + text[done:]


def split_lines(text: str) -> list[str]:
    return _LINE.findall(text)


def parse(text: str, path: str = "<edit>") -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # the run has shown them already
        return ast.parse(text, path)


class Source:
    def __init__(self, path: str, text: str) -> None:
        self.path = path
        self.bom = BOM if text.startswith(BOM) else ""
        self.text = text.removeprefix(BOM)
        self.lines = split_lines(self.text)
        self.starts = [0, *itertools.accumulate(map(len, self.lines))]
        self.plain = self.text  # without the `# MAGIC` before lines of a notebook
        self.strings: list[ast.expr] = []  # stand for what is no Python, as a statement of SQL
        self.tree = self._parse()

    def _parse(self) -> ast.Module:
        return parse(self.text, self.path)

    def add_strings(self, spans: Iterable[Span]) -> list[ast.stmt]:
        """Makes a string without quotes of each span, and returns a statement for each."""
        added: list[ast.stmt] = []
        for start, end in spans:
            (line, column), (end_line, end_column) = map(self._position, (start, end))
            where = {"lineno": line, "col_offset": column, "end_lineno": end_line}
            string = ast.Constant(self.plain[start:end], None, **where, end_col_offset=end_column)
            self.strings.append(string)
            added.append(ast.copy_location(ast.Expr(string), string))
        return added

    def _position(self, offset: int) -> tuple[int, int]:
        line, column = self.place(offset)
        return line, len(self.lines[line - 1][:column].encode())

    @cached_property
    def parents(self) -> dict[ast.AST, ast.AST]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    @cached_property
    def functions(self) -> list[FunctionNode]:
        """Every `def` and lambda, outer ones first."""
        return [node for node in ast.walk(self.tree) if isinstance(node, FunctionNode)]

    @cached_property
    def chunks(self) -> list["Chunk"]:
        found: list[Chunk] = []
        for statement in self.tree.body:
            first = first_line(statement)
            before: list[ast.stmt] = []
            if found and found[-1].last == first:
                first, _, before = found.pop()
            found.append(Chunk(first, statement.end_lineno or first, [*before, statement]))
        return found

    @cached_property
    def preamble(self) -> int:
        """The number of lines that must stay first: shebang, coding, docstring, future imports."""
        count = max(
            (n for n, line in enumerate(self.lines[:2], 1) if _FIRST.match(line)), default=0
        )
        for statement in self.tree.body:
            match statement:
                case ast.Expr(ast.Constant(str())) | ast.ImportFrom("__future__"):
                    count = statement.end_lineno or count
                case _:
                    return min(count, statement.lineno - 1)
        return 0

    @cached_property
    def newline(self) -> str:
        found = re.search(r"\r\n?|\n", self.text)
        return found[0] if found else "\n"

    def chunk_at(self, line: int) -> "Chunk":
        return self.chunks[bisect.bisect(self.chunks, line, key=lambda chunk: chunk.first) - 1]

    def functions_in(self, chunk: "Chunk") -> list[FunctionNode]:
        return [each for each in self.functions if chunk.first <= each.lineno <= chunk.last]

    def text_of(self, chunk: "Chunk") -> str:
        return "".join(self.lines[chunk.first - 1 : chunk.last])

    def offset(self, line: int, byte_column: int) -> int:
        text = self.lines[line - 1] if line <= len(self.lines) else ""
        if not text.isascii():
            byte_column = len(text.encode()[:byte_column].decode(errors="ignore"))
        return self.starts[min(line - 1, len(self.lines))] + byte_column

    def place(self, offset: int) -> tuple[int, int]:
        """Returns the line of an offset, and its column in characters."""
        line = min(bisect.bisect(self.starts, offset), len(self.lines))
        return line, offset - self.starts[line - 1]

    def span(self, node: Any) -> Span:
        start = self.offset(node.lineno, node.col_offset)
        return start, self.offset(node.end_lineno, node.end_col_offset)

    def name_span(self, method: ast.expr) -> Span:
        """Returns the span of an attribute's name, or of the whole of any other expression."""
        start, end = self.span(method)
        return end - len(method.attr) if isinstance(method, ast.Attribute) else start, end

    def follows_word(self, offset: int) -> bool:
        """Whether a name put there would run into the word before it, as in `return-x`."""
        return self.text[offset - 1 : offset].isalpha()

    def code(self, node: ast.AST) -> str:
        start, end = self.span(node)
        return self.text[start:end]

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def is_called(self, node: ast.AST) -> bool:
        return getattr(self.parents[node], "func", None) is node

    def children(self, node: ast.AST) -> list[ast.AST]:
        """Returns the parts that run as the user wrote them and can be rewritten in place."""
        if isinstance(node, ast.FormattedValue):
            return [node.value] if self._is_rewritable(node.value) else []
        if isinstance(node, ast.JoinedStr):
            return [part for part in node.values if isinstance(part, ast.FormattedValue)]
        hints = [getattr(node, name, None) for name in ("annotation", "returns", "pattern")]
        return [child for child in ast.iter_child_nodes(node) if child not in hints]

    def _is_rewritable(self, field: ast.expr) -> bool:
        """False for an f-string's field that is printed, as in `{x=}`, or that 3.11 misplaces."""
        if self.text[self.span(field)[1] :][:80].lstrip(" )").startswith("="):
            return False
        try:
            return ast.dump(parse(f"({self.code(field)})").body[0]) == ast.dump(ast.Expr(field))
        except SyntaxError:
            return False


class Chunk(NamedTuple):
    """Whole lines that compile alone: a top-level statement, with any that share its lines."""

    first: int
    last: int
    statements: list[ast.stmt]


def first_line(node: ast.stmt | ast.expr) -> int:
    return min(each.lineno for each in [node, *getattr(node, "decorator_list", ())])


def name_of(function: FunctionNode) -> str:
    return "<lambda>" if isinstance(function, ast.Lambda) else function.name


def parameters(function: FunctionNode) -> list[ast.arg]:
    """Returns all the parameters, the positional ones first."""
    given = function.args
    every = [*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg]
    return [parameter for parameter in every if parameter]


def is_literal(node: ast.AST) -> bool:
    match node:
        case ast.Constant() | ast.UnaryOp(ast.USub() | ast.UAdd(), ast.Constant()):
            return True
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return all(map(is_literal, items))
        case ast.Dict(keys, values):
            return all(item is not None and is_literal(item) for item in [*keys, *values])
    return False
