"""Tells a notebook's Python from its magics, in one cell or in a Databricks source file.

Whatever is not Python is blanked where it stands, so a place in the Python is that place in the
source. IPython's own transformer moves code, and so cannot serve.
"""

import ast
import functools
import itertools
import re
import warnings
from collections.abc import Iterator
from typing import NamedTuple

_BLOCK = "if 1:"  # stands before Python that a magic has moved to the right

_HEADER = re.compile(r"\ufeff?(#|--) Databricks notebook source")
_COMMENT = r"(?<![^\r\n])(?:#|--) "  # at the start of a line
_SEPARATOR = re.compile(rf"{_COMMENT}(?:COMMAND -|Databricks notebook source)[^\r\n]*")
_TITLE = re.compile(rf"{_COMMENT}DBTITLE [^\r\n]*")
PREFIX = re.compile(rf"{_COMMENT}MAGIC\b ?")
_LANGUAGES = "sql|md-sandbox|md|python|py|scala|r|sh|fs"  # which Databricks names with one sign
_OF_A_CELL = re.compile(rf"\s*(?:%%(?P<any>[\w-]+)|%(?P<language>{_LANGUAGES})(?!\S))")
_OF_PYTHON = ("python", "py", "time", "timeit", "capture")  # what follows them is Python
_OF_SQL = ("sql", "sparksql")
_OF_A_LINE = re.compile(
    r"""(?m)(?<![^\r\n])(?P<before>[ \t]*(?:\w[\w, .]*=[ \t]*)?)
    (?:%(?P<name>\w+)|(?P<shell>!+)|(?P<help>\?|[\w.]+\?+(?=\s*$))|(?=(?:pip|conda)\ install\ ))
    (?P<arguments>(?:(?<=%run)\s+)?(?:\\\r?\n|[^\r\n])*)""",
    re.VERBOSE,
)
_LINE_END = re.compile(r"\r\n?|\n")


class Magic(NamedTuple):
    name: str  # "!" for a shell command, or "sx" where its output is assigned
    arguments: str  # all the rest of its line, or of its cell
    start: int
    end: int
    is_of_cell: bool = False

    @property
    def sql(self) -> str:
        """The text of a cell of SQL, after as many spaces as put it at its place in the source."""
        return self.arguments.rjust(self.end) if self.is_of_cell and self.name in _OF_SQL else ""


class Parts(NamedTuple):
    python: str  # in which the magic of a line is a 0
    magics: list[Magic]
    ends: list[int]  # of the cells


def is_databricks(source: str) -> bool:
    return bool(_HEADER.match(source))


def unprefixed(code: str) -> str:
    """Blanks the `# MAGIC` that makes a comment of each line of a Databricks cell."""
    return PREFIX.sub(lambda found: _blank(found[0]), code)


def python_of(source: str) -> str:
    """Returns the source without a BOM, and without magics. Plain Python stays as it is."""
    return parts_of(source.removeprefix("\ufeff")).python


def place_of(source: str, offset: int) -> tuple[int, int]:
    """Returns the line of an offset, and its column in bytes, as a syntax tree has them."""
    lines = _LINE_END.split(source[:offset])
    return len(lines), len(lines[-1].encode(errors="replace"))


@functools.lru_cache(maxsize=256)
def parts_of(source: str) -> Parts:
    python, magics, ends = "", [], []
    for separator, cell, language in _cells(source):
        start = len(python) + len(separator)
        is_prefixed = separator and PREFIX.match(cell.lstrip())
        if is_prefixed:
            cell, language = unprefixed(cell), "python"
        code, own = _of_cell(cell, start, language)
        is_indented = is_prefixed and re.search(r"[\r\n]\s*[^\s#]", code)
        python += (_BLOCK if is_indented else "").ljust(len(separator)) + code
        magics += own
        ends.append(len(python))
    while found := _unparsed_magic(python):
        python = _without(found, magics)
    return Parts(python, sorted(magics, key=lambda each: each.start), ends)


def _cells(source: str) -> Iterator[tuple[str, str, str]]:
    """Yields the line before each cell, its text, and its language unless it names one."""
    if not (header := _HEADER.match(source)):
        yield "", source, "python"
        return
    for before, after in itertools.pairwise([*_SEPARATOR.finditer(source), None]):
        assert before
        cell = source[before.end() : after.start() if after else None]
        language = "python" if header[1] == "#" else "sql"
        yield before[0], _TITLE.sub(lambda title: _blank(title[0]), cell), language


def _of_cell(cell: str, start: int, language: str) -> tuple[str, list[Magic]]:
    """Returns its Python, and the magic that the cell is, if it is no Python."""
    found = _OF_A_CELL.match(cell)
    name, rest = (found["any"] or found["language"], found.end()) if found else (language, 0)
    if name not in _OF_PYTHON:
        first = start + len(cell) - len(cell.lstrip())
        return _blank(cell), [Magic(name, cell[rest:], first, start + len(cell), True)]
    if not found:
        return cell, []
    rest += len(_LINE_END.split(cell[rest:])[0])
    code, magics = _of_cell(cell[rest:], start + rest, "python")  # as in %%time and then %%sql
    return _blank(cell[:rest]) + code, magics


def _unparsed_magic(python: str) -> re.Match[str] | None:
    """Finds the magic at which Python gives up. A line of a string may only look like one."""
    if not _OF_A_LINE.search(python):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(python)
    except SyntaxError as error:
        starts = [0, *(each.end() for each in _LINE_END.finditer(python))]
        return _OF_A_LINE.match(python, starts[min(error.lineno or 1, len(starts)) - 1])
    except (ValueError, RecursionError, MemoryError):  # whoever parses it next will say so
        pass
    return None


def _without(found: re.Match[str], magics: list[Magic]) -> str:
    """Returns the text without that magic, which is added to the `magics`."""
    start, end, python = found.end("before"), found.end(), found.string
    is_assigned = bool(found["before"].strip())
    if found["name"] == "time" and found["arguments"].strip():
        end, code = found.start("arguments"), "" if is_assigned else _BLOCK
    else:
        name = found["name"] or ("pinfo" if found["help"] else "sx" if is_assigned else "!")
        magics.append(Magic(name, found["arguments"], start, end))
        code = "0"
    return python[:start] + code + _blank(python[start + len(code) : end]) + python[end:]


def _blank(text: str) -> str:
    return re.sub(r"[^\r\n]", " ", text)
