"""Compiles a notebook's cells, and those that it `%run`s, with every call at its own place."""

import ast
import bisect
import os
import re
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any

from ...analyzer.cells import is_ipynb
from ...analyzer.errors import Refusal
from ...analyzer.magics import PREFIX, Magic, parts_of, place_of
from ...analyzer.sources import statements
from ..sources import BOM, compiling, lines_of, read_cells, read_source
from ..sql_script import is_shown, padded, placed
from .kernel import HANDLED, NAME, Kernel

_ENDINGS = ("", ".py", ".ipynb", ".sql")  # Databricks names a notebook without one
_SESSION = frozenset({"spark", "sc", "sqlContext"})
# Those that only show something, or set up an editor.
_IDLE = re.compile(
    r"""(?x)(md|md-sandbox|markdown|html|HTML|latex|svg|javascript|js|matplotlib|config|pinfo
    |load_ext|reload_ext|autoreload|aimport|lsmagic|who|whos|pwd|ls|time|timeit|restart_python
    |bigdebug|fs\s+(ls|head))(\s|$)"""
)
_INSTALLING = re.compile(
    r"(!\s+(\S*python\S*\s+-m\s+|\S+executable\S+\s+-m\s+)?)?(pip3?|conda|mamba|uv)\s"
)


class Notebook:
    def __init__(self, path: str, source: str | None) -> None:
        """A `source` stands for the text of the file."""
        self.path = path
        self.sources: dict[str, str] = {}  # by the path of each cell, or of a source file
        self.notes: list[str] = []
        self.first_sql = ""  # its place
        self._trees: dict[str, ast.Module] = {}
        self._files: dict[str, list[str]] = {}  # the sources of each notebook
        self._runs: dict[tuple[str, int], str] = {}  # the notebook, by the place of a `%run`
        self._load(path, source, ())
        self._provide_session()
        codes = {}
        for each, tree in self._trees.items():
            with compiling(os.path.relpath(each)):
                codes[each] = compile(tree, each, "exec", dont_inherit=True)
        self._codes = {file: [codes[each] for each in own] for file, own in self._files.items()}

    def run(self, arguments: Sequence[str], namespace: dict[str, Any]) -> None:
        with Kernel(namespace, self._codes, arguments, self.notes) as kernel:
            kernel.run(self.path)

    def _load(self, file: str, source: str | None, callers: tuple[str, ...]) -> None:
        if is_ipynb(file):
            sources = read_cells(file, source)
        else:
            sources = {file: read_source(file) if source is None else source}
        self.sources |= sources
        self._files[file] = list(sources)
        for path, text in sources.items():
            self._trees[path] = self._tree(path, text.removeprefix(BOM), (*callers, file))

    def _tree(self, path: str, source: str, callers: tuple[str, ...]) -> ast.Module:
        python, magics, ends = parts_of(source)
        with compiling(os.path.relpath(path), source):
            tree = ast.parse(python, path)
        calls, sql = {}, []
        for magic in magics:
            line, column = place_of(python, magic.start)
            code = self._code(magic, path, line, callers)
            if magic.is_of_cell:
                sql += [*_statements(magic, source), *placed(code, line, column)]
            else:
                calls[line, column] = placed(code, line, column)[0]
        _show_last_values(tree, python, ends)
        _Rewriter(calls, lines_of(source)).visit(tree)
        tree.body = sorted([*tree.body, *sql], key=lambda statement: statement.lineno)
        return tree

    def _code(self, magic: Magic, path: str, line: int, callers: tuple[str, ...]) -> str:
        """Returns the expression that does what the magic does, but for its SQL."""
        where, name = f"{os.path.relpath(path)}:{line}", magic.name
        words = f"{name} {magic.arguments.strip()}"
        if magic.sql and not re.match(r"[ \t]*--?[a-z]", magic.arguments):
            self.first_sql = self.first_sql or (where if statements(magic.sql) else "")
        elif name == "run":
            return f"{NAME}.run({self._load_other(magic, path, line, callers)!r})"
        elif _INSTALLING.match(words):
            self.notes.append(f"{where} was skipped. Install the job's packages beforehand.")
        elif name in HANDLED:
            arguments = textwrap.dedent(magic.arguments).strip()
            return f"{NAME}.{HANDLED[name]}({arguments!r})"
        elif not _IDLE.match(words):
            what = f"%{name} with options" if magic.sql else f"%{name}"
            raise Refusal(
                f"{where}: {what} cannot be run here. A cell may hold Python, or SQL after a "
                "first line of %sql. Rewrite it, or take it out."
            )
        return "None"

    def _load_other(self, magic: Magic, path: str, line: int, callers: tuple[str, ...]) -> str:
        where = f"{os.path.relpath(path)}:{line}"
        try:
            [name] = (e for e in shlex.split(magic.arguments, comments=True) if e != "-i")
        except ValueError:
            raise Refusal(f"{where}: %run takes the path of a notebook, and no more.") from None
        stem = os.path.normpath(os.path.join(os.path.dirname(callers[-1]), name))
        if not (file := next(filter(os.path.isfile, (stem + each for each in _ENDINGS)), None)):
            raise Refusal(f"{where}: %run finds no {os.path.relpath(stem)}. Export it to there.")
        if file in callers:
            raise Refusal(f"{where}: %run {name} would never end, as that leads back here.")
        if file not in self._files:
            self._load(file, None, callers)
        self._runs[path, line] = file
        return file

    def _provide_session(self) -> None:
        """Has the session made first of all, or else just after the notebook has made its own."""
        wanted, made = set[str]().union(*map(_session_reads, self._trees.values())), None
        for body, statement in self._in_order(self.path):
            if isinstance(statement, ast.FunctionDef | ast.ClassDef):
                continue
            if _session_reads(statement) - _bound(statement):
                break
            if _SESSION & _bound(statement):
                made = body, body.index(statement) + 1, statement.end_lineno or 1
                break
        if wanted:
            first = self._trees[self._files[self.path][0]].body
            futures = sum(getattr(each, "module", "") == "__future__" for each in first)
            body, index, line = made or (first, futures, 1)
            body[index:index] = placed(f"{NAME}.provide({sorted(wanted)})", line, 0)

    def _in_order(self, file: str) -> Iterator[tuple[list[ast.stmt], ast.stmt]]:
        """Yields each top-level statement as it is to run, with the list that holds it."""
        for path in self._files[file]:
            for statement in (body := self._trees[path].body):
                for line in range(statement.lineno, (statement.end_lineno or 0) + 1):
                    if other := self._runs.get((path, line)):
                        yield from self._in_order(other)
                yield body, statement


class _Rewriter(ast.NodeTransformer):
    """Puts each magic's call in place of its 0, and keeps our `display` from IPython's."""

    def __init__(self, calls: dict[tuple[int, int], Any], lines: list[str]) -> None:
        self._calls, self._lines = calls, lines

    def visit_Constant(self, node: ast.Constant) -> Any:
        prefix = node.lineno != node.end_lineno and PREFIX.match(self._lines[node.lineno - 1])
        if prefix and isinstance(node.value, str):  # its later lines have spaces in that place
            node.value = re.sub(rf"\n {{0,{prefix.end()}}}", "\n", node.value)
        call = self._calls.get((node.lineno, node.col_offset))
        return call.value if call else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.stmt:
        if node.module in ("IPython.display", "IPython.core.display"):
            node.names = [each for each in node.names if each.asname or each.name != "display"]
        return node if node.names else ast.copy_location(ast.Pass(), node)


def _statements(magic: Magic, source: str) -> Iterator[ast.stmt]:
    for start, end in statements(magic.sql):
        sql = padded(magic.sql[start:end], *place_of(source, start))
        code = f"_sqldf = spark.sql(*{NAME}.filled({sql!r}))"
        yield from placed(code + f"; {NAME}.show(_sqldf)" * is_shown(sql), *place_of(source, start))


def _show_last_values(tree: ast.Module, python: str, ends: list[int]) -> None:
    """Has the expression that ends a cell shown, unless a semicolon follows it."""
    lasts, lines = [place_of(python, end)[0] for end in ends], python.encode().splitlines()
    for statement in {bisect.bisect(lasts[:-1], e.lineno): e for e in tree.body}.values():
        while isinstance(statement, ast.If) and isinstance(statement.test, ast.Constant):
            statement = statement.body[-1]
        match statement:
            case ast.Expr(ast.Call(ast.Attribute(attr="cache" | "persist" | "unpersist"))):
                pass  # nobody asks to see the frame that these give
            case ast.Expr(value, end_lineno=int(line), end_col_offset=int(end)):
                if not lines[line - 1][end:].lstrip().startswith(b";"):
                    shown: Any = placed(f"{NAME}.show()", value.lineno, value.col_offset)[0]
                    shown.value.args, statement.value = [value], shown.value


def _session_reads(node: ast.AST) -> set[str]:
    """Returns the names of the session that it reads, but for a function's own variables."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        return {node.id} & _SESSION
    found = set[str]().union(*map(_session_reads, ast.iter_child_nodes(node)))
    return found - _bound(node) if isinstance(node, ast.FunctionDef | ast.Lambda) else found


def _bound(root: ast.AST) -> set[str]:
    names = (each for each in ast.walk(root) if isinstance(each, ast.Name))
    parameters = {each.arg for each in ast.walk(root) if isinstance(each, ast.arg)}
    return parameters | {each.id for each in names if isinstance(each.ctx, ast.Store)}
