"""A job's code with the literals that may be records masked."""

import ast
import re
import warnings
from collections.abc import Iterator

from ..analyzer.findings import Operation
from .snippets import located
from .text import lines_of

_LITERAL = re.compile(
    r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*"|(?<![\w.])(?:\.\d|\d[\w.])[\w.]*"""
)
_DISPLAYS = (ast.List, ast.Tuple, ast.Set, ast.Dict)
_SOURCES = ("parallelize", "createDataFrame")


class MaskedCode:
    def __init__(self, sources: dict[str, str]) -> None:
        self._original = sources
        self.sources = {file: _without_tables(text) for file, text in sources.items()}
        self._lines = {
            before: after
            for file, text in sources.items()
            for before, after in zip(lines_of(text), lines_of(self.sources[file]), strict=True)
        }
        self._known = {found for text in self.sources.values() for found in _LITERAL.findall(text)}

    def masked(self, code: str) -> str:
        """Masks the literals that the job's own code lacks: a check or a repair quotes records."""
        return _LITERAL.sub(lambda m: m[0] if m[0] in self._known else _mask(m[0]), code)

    def diff(self, diff: str) -> str:
        headers = ("--- a/", "+++ b/", "@@ -")
        lines = lines_of(diff)
        return "".join(f"{x if x.startswith(headers) else self._diff_line(x)}\n" for x in lines)

    def _diff_line(self, line: str) -> str:
        known = self._lines.get(line[1:])
        return self.masked(line) if known is None else line[:1] + known

    def of(self, operation: Operation) -> str:
        if spans := located(operation, lines_of(self._original.get(operation.file, ""))):
            lines = lines_of(self.sources[operation.file])
            pieces = [lines[span.number - 1][: span.end] for span in spans]
            return "\n".join(pieces)[operation.column :]
        return self.masked(operation.code)


def _mask(text: str) -> str:
    """Keeps the length, so columns stay right."""
    return re.sub(r"""[^\s'"]""", "*", text)


def _without_tables(source: str) -> str:
    """Masks the data written into a script, as for `parallelize`."""
    lines = lines_of(source)
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse("\n".join(lines))
    except (SyntaxError, ValueError, RecursionError):
        return "\n".join(_LITERAL.sub(lambda m: _mask(m[0]), line) for line in lines) + "\n"
    encoded = [line.encode() for line in lines]
    masked = [list(line) for line in lines]
    for node in _data(tree):
        for number in range(node.lineno, (node.end_lineno or node.lineno) + 1):
            line = lines[number - 1]
            start = node.col_offset if number == node.lineno else 0
            end = node.end_col_offset if number == node.end_lineno else None
            if not line.isascii():  # the tree counts bytes
                start, end = (len(encoded[number - 1][:at].decode()) for at in (start, end))
            masked[number - 1][start:end] = _mask(line[start:end])
    return "\n".join(map("".join, masked)) + "\n"


def _data(tree: ast.AST) -> Iterator[ast.Constant]:
    """The constants of tables and of what is made a source, and strings of several lines."""
    docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    given = set(map(id, _given_as_source(tree)))
    pending = [tree]
    while pending:
        node = pending.pop()
        if id(node) in given or _is_table(node):
            yield from (each for each in ast.walk(node) if isinstance(each, ast.Constant))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            if id(node) not in docstrings and "\n" in node.value.strip():
                yield node
        else:
            pending.extend(ast.iter_child_nodes(node))


def _given_as_source(tree: ast.AST) -> Iterator[ast.expr]:
    """The records of each `parallelize`, and what is assigned to the variables that they read."""
    nodes, names = list(ast.walk(tree)), set[str]()
    for node in nodes:
        match node:
            case ast.Call(ast.Attribute(attr=method), [records, *_]) if method in _SOURCES:
                names.update(each.id for each in ast.walk(records) if isinstance(each, ast.Name))
                yield records
    for node in nodes:
        match node:
            case ast.Assign([ast.Name(name)], value) if name in names:
                yield value


def _is_table(node: ast.AST) -> bool:
    """One row that is written out is enough: another may hold `math.nan` or a named constant."""
    if not isinstance(node, _DISPLAYS):
        return False
    rows = (each for each in ast.iter_child_nodes(node) if isinstance(each, _DISPLAYS))
    return _is_written_out(node) or (isinstance(node, ast.List) and any(map(_is_written_out, rows)))


def _is_written_out(display: ast.AST) -> bool:
    """Whether it reads no variable. Calls such as `Row(...)` and `date(...)` are still data."""
    nodes = list(ast.walk(display))
    called = {id(n) for call in nodes if isinstance(call, ast.Call) for n in ast.walk(call.func)}
    return all(id(node) in called for node in nodes if isinstance(node, ast.Name))
