"""The source text of a script and of the user's own modules."""

import ast
import contextlib
import functools
import glob
import io
import os
import re
import sys
import sysconfig
import tokenize
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..analyzer.cells import cell_of, cell_path
from ..analyzer.errors import Refusal
from ..analyzer.expressions import module_of
from . import stand_ins
from .ipynb import code_cells

BOM = "\ufeff"
FRAMEWORKS = (__name__.partition(".")[0], "pyspark", "py4j")  # which are never the user's code

_STDLIB = sysconfig.get_path("stdlib")
_IN_ARCHIVE = re.compile(r"(.+\.(?:zip|egg|whl))/(.+)")
_PYTHON_2 = re.compile(
    r"""^\s*(print|exec)\s+[^\s(=]|^\s*except\s+[\w.]+\s*,\s*\w+\s*:|^\s*raise\s+\w+\s*,"""
    r"""|\blambda\s*\(|\bdef\s+\w+\s*\((.*,)?\s*\(|<>|`.+`|\b\d+L\b|\bur['"]"""
)


def read_source(path: str) -> str:
    """Reads a source file or a cell. Line ends and a BOM are kept, so that a diff applies to it."""
    if cell := cell_of(stand_ins.for_module(path)):
        if (code := read_cells(cell[0]).get(path)) is None:
            raise Refusal(f"Cannot read {path}: it holds no code any more. Run the job again.")
        return code
    try:
        return decoded(_read(path))
    except (SyntaxError, UnicodeError) as error:
        raise Refusal(
            f"Python cannot decode {path}: {error}. Save it as UTF-8, or correct its coding line."
        ) from None


def read_cells(notebook: str, text: str | None = None) -> dict[str, str]:
    """Returns the code by the path of each cell. Stand-ins for cells make up the whole notebook."""
    others = sorted(filter(None, map(cell_of, stand_ins.announced())))
    if paths := [cell_path(*each) for each in others if each[0] == notebook]:
        return {path: read_source(path) for path in paths}
    name = os.path.relpath(notebook)
    cells = code_cells(_read(name) if text is None else text.encode(), name)
    return {cell_path(notebook, number): code for number, code in cells.items()}


def _read(path: str) -> bytes:
    try:
        return _file(stand_ins.for_module(path)).read_bytes()
    except OSError as error:
        why = error.strerror or "it is not in its archive"
        raise Refusal(f"Cannot read the script {path}: {why}. Check the path.") from None


def decoded(data: bytes) -> str:
    encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
    return data.decode(encoding.removesuffix("-sig"))


def exists(path: str) -> bool:
    if cell := cell_of(path := stand_ins.for_module(path)):
        return os.path.isfile(cell[0]) and path in read_cells(cell[0])
    return _file(path).is_file()


def _file(path: str) -> Path | zipfile.Path:
    """A module's path may lead into an archive, as in deps.zip/shop/clean.py."""
    inside = _IN_ARCHIVE.fullmatch(path)
    is_inside = inside and zipfile.is_zipfile(inside[1])
    return zipfile.Path(inside[1], inside[2]) if inside and is_inside else Path(path)


def lines_of(source: str) -> list[str]:
    """Returns the lines as Python numbers them."""
    return io.StringIO(source.removeprefix(BOM), newline=None).readlines()


@contextlib.contextmanager
def compiling(name: str, source: str = "") -> Iterator[None]:
    """Refuses code that Python cannot compile. A `source` has the lines as the user wrote them."""
    try:
        yield
    except SyntaxError as error:
        if source and error.lineno:
            error.text = "".join(lines_of(source)[error.lineno - 1 : error.lineno])
        raise syntax_refusal(error, name) from None
    except (ValueError, RecursionError, MemoryError) as error:
        reason = str(error) or "it nests too deeply"
        raise Refusal(f"Python cannot compile {name}: {reason}.") from None


def syntax_refusal(error: SyntaxError, path: str) -> Refusal:
    text = (error.text or "").strip()
    where = f"{path}:{error.lineno}" if error.lineno else path
    old = "Missing parentheses in call" in error.msg or _PYTHON_2.search(text)
    remedy = (
        "This looks like Python 2. Port it to Python 3." if old else "Correct it and run again."
    )
    shown = [f"{where}: syntax error: {error.msg}", text and f"    {text[:200]}", remedy]
    return Refusal("\n".join(filter(None, shown)))


def parsed(source: str) -> ast.Module:
    """Returns the source's tree, or an empty one, since importing it will say what is wrong."""
    return module_of(source) or ast.Module([], [])


def is_users(file: str, folder: str, packages: Iterable[str] = ()) -> bool:
    """Whether a module's file is the user's own, given the folder of the script."""
    return file.endswith(".py") and is_own_file(file, folder, packages)


def is_own_file(file: str, folder: str, packages: Iterable[str]) -> bool:
    """`packages` are installed, and are the user's all the same."""
    is_within = any(file.startswith((f"{each}/", f"{each}.py")) for each in packages)
    return is_within or not _is_installed(os.path.dirname(file), folder)


@functools.lru_cache(maxsize=4096)
def _is_installed(directory: str, folder: str) -> bool:
    """Whether this is part of Python or of what an installer wrote."""
    if directory in (folder, os.path.dirname(directory)):
        return False
    return (
        directory == _STDLIB
        or os.path.basename(directory) in ("site-packages", "dist-packages")
        or _is_installed(os.path.dirname(directory), folder)
        or (directory in sys.path and bool(glob.glob("*.dist-info", root_dir=directory)))
    )
