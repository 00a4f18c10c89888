"""The text of running code, as it was when that code was compiled: a cell, or a user's file."""

import contextlib
import functools
import linecache
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

from ..sources import BOM, FRAMEWORKS, is_users, read_source

HISTORY, STATEMENT = 200, 30  # lines of Python's own prompt that are searched, and of a statement
REACHED = 500  # functions and modules behind a function


class Text(NamedTuple):
    file: str
    text: str
    cell: str = ""  # its name, if it is one


def text_of(code: CodeType) -> Text | None:
    """Returns None for a library's code, and where no text is known to be that of the code."""
    return _text_of(code, code.co_filename)


def texts_behind(values: Iterable[Any]) -> Iterator[Text]:
    """Yields those of the user's functions among the values, and of the ones that they call."""
    pending: list[tuple[Any, tuple[str, ...]]] = [(each, ()) for each in values]
    seen = set[int]()
    while pending and len(seen) < REACHED:
        value, names = pending.pop()
        if id(value) in seen and not isinstance(value, ModuleType):
            continue
        if isinstance(value, MethodType | functools.partial):
            pending.append((getattr(value, "__func__", None) or value.func, ()))  # type: ignore[union-attr]
        elif isinstance(value, ModuleType) and _is_users(getattr(value, "__file__", None) or ""):
            pending += [(vars(value)[each], ()) for each in names if each in vars(value)]
        elif isinstance(value, FunctionType) and (text := text_of(value.__code__)):
            seen.add(id(value))
            yield text
            pending += _named_by(value)


def _named_by(function: FunctionType) -> Iterator[tuple[Any, Any]]:
    names = tuple(name for each in _within(function.__code__) for name in each.co_names)
    yield from ((function.__globals__[e], names) for e in names if e in function.__globals__)
    for cell in function.__closure__ or ():
        with contextlib.suppress(ValueError):  # it is empty
            yield cell.cell_contents, names


@functools.lru_cache(maxsize=1024)
def _text_of(code: CodeType, file: str) -> Text | None:
    """Code objects of different files can be equal, so the file is part of the key."""
    entry: tuple[Any, ...] = linecache.cache.get(file, ())
    if len(entry) == 4 and entry[1] is None:  # it is of no file: a shell has put it there
        return Text(file, "".join(entry[2]), _cell_name(file))
    if file == "<stdin>":
        return _typed(code)
    if not (_is_users(file) and os.path.isfile(file)):
        return None
    text, codes = _compiled(file, os.stat(file).st_mtime_ns)
    is_rewritten = any(each.startswith("@py") for each in code.co_names)  # by pytest
    return Text(file, text) if is_rewritten or code in codes else None


def _is_users(file: str) -> bool:
    homes = (os.path.dirname(sys.modules[e].__file__ or "") for e in FRAMEWORKS if e in sys.modules)
    return is_users(file, os.getcwd()) and not file.startswith(tuple(f"{e}/" for e in homes))


@functools.lru_cache(maxsize=64)
def _compiled(file: str, _modified: int) -> tuple[str, set[CodeType]]:
    text = read_source(file)
    return text, set(_codes_of(text.removeprefix(BOM), file, "exec"))


def _codes_of(text: str, file: str, mode: str) -> Iterator[CodeType]:
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        yield from list(_within(compile(text, file, mode, dont_inherit=True)))


def _within(code: CodeType) -> Iterator[CodeType]:
    yield code
    for each in code.co_consts:
        yield from _within(each) if isinstance(each, CodeType) else ()


def _cell_name(file: str) -> str:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    said = shell and shell.compile.format_code_name(file)
    number = re.search(r"In\s*\[(\d+)\]|python-input-(\d+)", said[1] if said else file)
    return f"cell {number[1] or number[2]}" if number else ""


def _typed(code: CodeType) -> Text | None:
    """Python's own prompt keeps no text, but its history has lines that compile to the code."""
    if not (readline := sys.modules.get("readline")):
        return None
    last = readline.get_current_history_length()
    for start in range(last, max(last - HISTORY, 0), -1):
        text = ""
        for at in range(start, min(start + STATEMENT, last + 1)):
            text += f"{readline.get_history_item(at)}\n"
            if code in list(_codes_of(text, "<stdin>", "single")):
                return Text(f"<stdin-{start}>", text, f"statement {start}")
    return None
