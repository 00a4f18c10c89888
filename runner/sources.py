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
import warnings
from collections.abc import Iterator

from ..analyzer.errors import Refusal
from . import stand_ins

BOM = "\ufeff"

_STDLIB = sysconfig.get_path("stdlib")
_PYTHON_2 = re.compile(
    r"""^\s*(print|exec)\s+[^\s(=]|^\s*except\s+[\w.]+\s*,\s*\w+\s*:|^\s*raise\s+\w+\s*,"""
    r"""|\blambda\s*\(|\bdef\s+\w+\s*\((.*,)?\s*\(|<>|`.+`|\b\d+L\b|\bur['"]"""
)


def read_source(path: str) -> str:
    """Reads a source file. Line ends and a BOM are kept, so that a diff applies to the file."""
    try:
        with open(stand_ins.for_module(path), "rb") as file:
            data = file.read()
        encoding, _ = tokenize.detect_encoding(io.BytesIO(data).readline)
        return data.decode(encoding.removesuffix("-sig"))
    except OSError as error:
        raise Refusal(f"Cannot read the script {path}: {error.strerror}. Check the path.") from None
    except (SyntaxError, UnicodeError) as error:
        raise Refusal(
            f"Python cannot decode {path}: {error}. Save it as UTF-8, or correct its coding line."
        ) from None


def lines_of(source: str) -> list[str]:
    """Returns the lines as Python numbers them."""
    return io.StringIO(source.removeprefix(BOM), newline=None).readlines()


def syntax_refusal(error: SyntaxError, path: str) -> Refusal:
    text = (error.text or "").strip()
    where = f"{path}:{error.lineno}" if error.lineno else path
    old = "Missing parentheses in call" in error.msg or _PYTHON_2.search(text)
    remedy = (
        "This looks like Python 2. Port it to Python 3." if old else "Correct it and run again."
    )
    shown = [f"{where}: syntax error: {error.msg}", text and f"    {text[:200]}", remedy]
    return Refusal("\n".join(filter(None, shown)))


def imported_sources(path: str, source: str) -> dict[str, str]:
    """Returns a script, and the modules beside it that it imports, found without running anything.

    This also finds those that only a worker imports, inside a function.
    """
    folder = os.path.dirname(os.path.realpath(path))
    sources = {path: source}
    pending = [path]
    while pending:
        importer = pending.pop()
        for file in _imported_files(sources[importer], os.path.dirname(importer), folder):
            if file not in sources and os.path.isfile(file):
                with contextlib.suppress(Refusal):  # importing it will say what is wrong
                    sources[file] = read_source(file)
                    pending.append(file)
    return sources


def parsed(source: str) -> ast.Module:
    """Returns the source's tree, or an empty one, since importing it will say what is wrong."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source.removeprefix(BOM))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def is_users(file: str, folder: str) -> bool:
    """Whether a module's file is the user's own, given the folder of the script."""
    return file.endswith(".py") and not _is_installed(os.path.dirname(file), folder)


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


def _imported_files(source: str, package: str, folder: str) -> Iterator[str]:
    for node in ast.walk(parsed(source)):
        if isinstance(node, ast.Import):
            start, names = folder, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            above = os.path.normpath(os.path.join(package, *[".."] * (node.level - 1)))
            start = above if node.level else folder
            names = [".".join(filter(None, [node.module, alias.name])) for alias in node.names]
        else:
            continue
        for name in names:
            stem = start
            for part in name.split("."):
                stem = os.path.join(stem, part)
                yield from (f"{stem}.py", os.path.join(stem, "__init__.py"))
