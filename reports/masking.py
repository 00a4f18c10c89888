"""Masks all of a job's code except what is known not to be a record's value.

A mask has the length of what it hides, so lines and columns stay right.
"""

import ast
import builtins
import io
import keyword
import re
import tokenize
from collections.abc import Iterable, Iterator

from ..analyzer.expressions import module_of
from ..analyzer.findings import Operation
from ..analyzer.magics import python_of
from . import vocabulary
from .snippets import located
from .text import lines_of

Place = tuple[int, int]  # a line from 1, and a column in characters

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,\d+)? @@")
_STRING = re.compile(r"""([A-Za-z]*(\'\'\'|\"\"\"|['"]))(.*)(\2)""", re.DOTALL)
_SEPARATOR = re.compile(r"(?:[\s,;|:/=_.-]|\\[tnr]){0,2}")
_QUERY = re.compile(r"\s*(select|with)\b.*\bfrom\b", re.IGNORECASE | re.DOTALL)
_SQL_PART = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|--.*|[^\s(),=<>!+*/-]+""")
_MASKED_SECRET = re.compile(r"\*{4,}")


class MaskedCode:
    def __init__(self, sources: dict[str, str]) -> None:
        self._lines = {file: lines_of(text) for file, text in sources.items()}
        trees = filter(None, (module_of(_parsable(each)) for each in self._lines.values()))
        self._defined = {name for tree in trees for name in _defined(tree)}
        self._masked = {file: self._mask(lines) for file, lines in self._lines.items()}
        self.sources = {file: "\n".join(lines) + "\n" for file, lines in self._masked.items()}

    def expression(self, code: str) -> str:
        """Masks code from outside the source, such as a test, whose names may come from a pivot."""
        tree = module_of(_parsable(lines_of(code)))
        if not tree or any(isinstance(each, ast.Assign) for each in tree.body):  # so it is SQL
            return _SQL_PART.sub(lambda part: _sql_part(part[0]), code)
        return "\n".join(self._mask(lines_of(code), {"record", "key", "value", "math"}))

    def of(self, operation: Operation) -> str:
        if spans := located(operation, self._lines.get(operation.file, [])):
            lines = self._masked[operation.file]
            pieces = [lines[span.number - 1][: span.end] for span in spans]
            return "\n".join(pieces)[operation.column :]
        return _stars(operation.code)

    def diff(self, diff: str) -> str:
        """Masks each line of a diff as in its whole file, before or after the repair."""
        parts = re.split(r"(?m)^(?=--- a/.*\n\+\+\+ b/)", diff)
        return "".join(f"{line}\n" for part in parts if part for line in self._diff(lines_of(part)))

    def _diff(self, lines: list[str]) -> list[str]:
        file = lines[0].removeprefix("--- a/").rstrip("\t")
        if file not in self._lines:
            return []
        old, new = self._lines[file], list[str]()
        shown: list[tuple[str, int | None]] = []  # a sign, and the line in `old` or `new`
        read = 0
        for line in lines[2:]:
            if hunk := _HUNK.match(line):
                start = int(hunk[1]) - (hunk[2] != "0")
                new, read = new + old[read:start], start
                shown.append((hunk[0], None))
            elif line.startswith("-"):
                shown.append(("-", read))
                read += 1
            elif line.startswith(("+", " ")):
                shown.append((line[0], len(new)))
                new.append(line[1:])
                read += line[0] == " "
        before, after = self._masked[file], self._mask(new + old[read:])
        return lines[:2] + [
            sign if at is None else sign + "".join((before if sign == "-" else after)[at : at + 1])
            for sign, at in shown
        ]

    def _mask(self, lines: list[str], given: set[str] | None = None) -> list[str]:
        """Masks the lines. With `given`, any other undefined variable is masked too."""
        masked = [list(_stars(line)) for line in lines]
        if tree := module_of(_parsable(lines)):  # or else all of it stays masked
            defined = set(_defined(tree)) | (self._defined if given is None else given)
            for (line, column), text in _Safe(lines, tree, defined, given is None).pieces():
                for offset, part in enumerate(text.split("\n")):
                    start = 0 if offset else column
                    masked[line + offset - 1][start : start + len(part)] = part
        return ["".join(line) for line in masked]


class _Safe:
    """Decides what of some code may be shown."""

    def __init__(self, lines: list[str], tree: ast.AST, defined: set[str], runs: bool) -> None:
        self._lines, self._defined, self._runs = lines, defined, runs
        self._modules = {"math", *_libraries(tree)}
        self._names: set[Place] = set()  # the ends of those that may be columns or keys
        self._fields: set[str] = set()  # of class patterns, whose places the tree lacks
        self._numbers: set[Place] = set()  # the starts of those that may be shown
        self._sql: set[Place] = set()
        self._words: set[Place] = set()  # of Spark's API, such as a join's kind
        for parent in ast.walk(tree):
            for node in ast.iter_child_nodes(parent):
                self._classify(node, parent)

    def pieces(self) -> Iterator[tuple[Place, str]]:
        depth = 0  # of f-strings, which Python 3.12 and later take apart
        for token in tokenize.generate_tokens(io.StringIO(_parsable(self._lines)).readline):
            kind = tokenize.tok_name[token.type]
            depth -= kind.endswith("STRING_END")
            if not depth and (text := self._shown(kind, token)):
                yield token.start, text
            depth += kind.endswith("STRING_START")

    def _shown(self, kind: str, token: tokenize.TokenInfo) -> str:
        text = token.string
        match kind:
            case "NAME" | "NUMBER" if "0000" in text:
                return ""  # a masked secret
            case "OP" | "FSTRING_START" | "FSTRING_END":
                return text
            case "NAME" if token.end not in self._names and text not in self._fields:
                return text
            case "NUMBER" if text in ("0", "1", "0.0", "1.0") or token.start in self._numbers:
                return text
            case "COMMENT":
                return "#"
            case "STRING" if found := _STRING.fullmatch(text):
                return found[1] + self._inside(found[3], token.start) + found[4]
        return ""

    def _inside(self, text: str, start: Place) -> str:
        is_word = text == "__main__" or (start in self._words and text in vocabulary.JOINS)
        if is_word or _SEPARATOR.fullmatch(text):
            return text
        if start in self._sql or _QUERY.match(text):
            return _SQL_PART.sub(lambda part: _sql_part(part[0]), text)
        return _stars(text, spaces=True)

    def _classify(self, node: ast.AST, parent: ast.AST) -> None:
        match node, parent:
            case ast.Attribute(), ast.Call(function) if function is node:
                pass  # a method
            case ast.Attribute(value, name), _:
                if not (self._is_known(name, vocabulary.ATTRIBUTES) or self._is_module(value)):
                    self._names.add(self._end(node))
            case ast.Name(name), _ if not (self._runs or self._is_known(name, dir(builtins))):
                self._names.add(self._end(node))
            case ast.MatchClass(kwd_attrs=names), _:
                self._fields.update(set(names) - self._defined)
            case ast.keyword(str(name)), _:
                if not self._is_known(name, vocabulary.PARAMETERS):
                    line, column = self._start(node)
                    self._names.add((line, column + len(name)))
                elif name == "how":
                    self._words.add(self._start(node.value))
            case ast.Constant(int() | float() as number), ast.BinOp() | ast.AugAssign():
                self._numbers.update([self._start(node)] * (number in vocabulary.UNITS))
            case ast.Constant(int(number)), ast.Subscript() | ast.Slice():
                self._numbers.update([self._start(node)] * (number < 10))
            case ast.Constant() | ast.JoinedStr(), ast.Call(function):
                method = getattr(function, "attr", None) or getattr(function, "id", None)
                if method in vocabulary.TAKING_SQL:
                    self._sql.add(self._start(node))
                elif method == "join":
                    self._words.add(self._start(node))

    def _is_known(self, name: str, words: Iterable[str]) -> bool:
        return name in self._defined or name in words or keyword.iskeyword(name)

    def _is_module(self, node: ast.expr) -> bool:
        while isinstance(node, ast.Attribute):
            node = node.value
        return isinstance(node, ast.Name) and node.id in self._modules

    def _start(self, node: ast.expr | ast.keyword) -> Place:
        return self._place(node.lineno, node.col_offset)

    def _end(self, node: ast.expr) -> Place:
        return self._place(node.end_lineno or node.lineno, node.end_col_offset or 0)

    def _place(self, line: int, offset: int) -> Place:
        """Converts the tree's offset in bytes to a column in characters."""
        return line, len(
            "".join(self._lines[line - 1 : line]).encode()[:offset].decode(errors="ignore")
        )


def _stars(text: str, spaces: bool = False) -> str:
    return re.sub(r"[^\n]" if spaces else r"\S", "*", text)


def _sql_part(part: str) -> str:
    return part if part.lower() in vocabulary.SQL else _stars(part, spaces=True)


def _parsable(lines: list[str]) -> str:
    """Joins the lines, with zeros for each masked secret, which may have been a number."""
    return python_of(_MASKED_SECRET.sub(lambda stars: "0" * len(stars[0]), "\n".join(lines)) + "\n")


def _defined(tree: ast.AST) -> Iterator[str]:
    """Yields the names that the code's author chose."""
    for node in ast.walk(tree):
        match node:
            case ast.Name(name, ast.Store()) | ast.Attribute(_, name, ast.Store()) | ast.arg(name):
                yield name
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                yield name


def _libraries(tree: ast.AST) -> Iterator[str]:
    """Yields the names of imported libraries.

    A module of the job's may hold a DataFrame or a record.
    """
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for each in node.names:
                package = (getattr(node, "module", None) or each.name).partition(".")[0]
                if package in vocabulary.LIBRARIES:
                    yield each.asname or each.name.partition(".")[0]
