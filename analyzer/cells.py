"""How the cells of an .ipynb file are named. Each is a source of its own, with its own lines."""

import re
from typing import TYPE_CHECKING

from .magics import is_databricks

if TYPE_CHECKING:  # which the command line would import before it has parsed its options
    from .steps import Call

Line = int | str  # 12, or in a notebook a cell, as 3, or a line of one, as "3:2"

_CELL = re.compile(r"(?i)(.+\.ipynb), cell (\d+)")


def is_ipynb(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def is_of_notebook(path: str, source: str) -> bool:
    """Whether the source is a cell, or a Databricks source file."""
    return bool(cell_of(path)) or is_databricks(source)


def cell_path(notebook: str, number: int | str) -> str:
    return f"{notebook}, cell {number}"


def cell_of(path: str) -> tuple[str, int] | None:
    """Returns the notebook and the cell's number, or None if the path is a file's."""
    found = _CELL.fullmatch(path)
    return (found[1], int(found[2])) if found else None


def line_of(script: str, call: "Call") -> Line:
    """Returns what `--at` takes to name the call's line."""
    notebook, number = cell_of(call.file) or (call.file, 0)
    if not (number or is_ipynb(script)):
        return call.line
    return f"{number if notebook == script else call.file.rpartition('/')[2]}:{call.line}"


def is_at(script: str, call: "Call", at: Line) -> bool:
    """Whether the call is at that line of the script, or of the file or cell before a colon."""
    file, _, line = str(at).rpartition(":")
    if is_ipynb(script) and not file:
        return call.file == cell_path(script, line)
    return str(call.line) == line and is_named(script, call.file, file)


def is_named(script: str, path: str, name: str) -> bool:
    """Whether the name is the end of the path, or the number of that cell of the script."""
    name = cell_path(script, name) if name.isdecimal() else name or script
    return path.endswith(f"/{name.removeprefix('./').lstrip('/')}")
