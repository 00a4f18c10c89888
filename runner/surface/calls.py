"""Finds the user's call that the surface is serving: its method, file, line and column."""

import dis
import functools
import linecache
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import CodeType, FrameType, FunctionType
from typing import Any, TypeVar

from ...analyzer.steps import Call

Class = TypeVar("Class", bound=type)
_RUNNER = __name__.rsplit(".", 2)[0]
_LIBRARIES = (
    *(
        f"{_RUNNER}.{package}."
        for package in ("surface", "engines.spark", "dataframe", "effects", "session")
    ),
    *(
        f"{_RUNNER}.patches",
        f"{_RUNNER}.notebooks.",
        f"{_RUNNER}.inline_readers",
        f"{_RUNNER.rpartition('.')[0]}.debugger.session.",
        "pyspark.",
        "importlib.",
        "_frozen_importlib",
        "functools",
        "contextlib",
    ),
)


@dataclass
class _Serving:
    method: str
    frame: FrameType
    call: Call | None = None


_serving: ContextVar[_Serving] = ContextVar("serving")


def traced(cls: Class) -> Class:
    """Makes the public methods note who called them. Those they call in turn share the note."""
    for name, member in list(vars(cls).items()):
        if isinstance(member, FunctionType) and not name.startswith("_"):
            setattr(cls, name, _noting(member))
    return cls


@contextmanager
def serving(method: str) -> Iterator[None]:
    """Gives the steps that are made meanwhile to this call, unless another is under way."""
    outer = _serving.get(None)
    token = _serving.set(outer or _Serving(method, user_frame()))
    try:
        yield
    finally:
        _serving.reset(token)


def current_call(fresh_id: Callable[[], int]) -> Call:
    note = _serving.get()
    if not note.call:
        frame = note.frame
        line, column = where_named(frame, note.method)
        note.call = Call(fresh_id(), note.method, frame.f_code.co_filename, line, column)
    return note.call


def user_frame() -> FrameType:
    if note := _serving.get(None):
        return note.frame
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_LIBRARIES):
        frame = frame.f_back
    return frame


def at_user_line(message: str) -> str:
    frame = user_frame()
    file, line = frame.f_code.co_filename, frame.f_lineno
    source = linecache.getline(file, line).strip()
    located = f"{file.removeprefix(os.getcwd() + os.sep)}:{line}: {message}"
    return f"{located}\n    {source}" if source else located


def _noting(method: FunctionType) -> Callable[..., Any]:
    @functools.wraps(method)
    def noted(*arguments: Any, **keywords: Any) -> Any:
        with serving(method.__name__):
            return method(*arguments, **keywords)

    return noted


def positions_of(frame: FrameType) -> tuple[Any, ...]:
    """Returns the first and last lines and columns of the expression that the frame is running."""
    return _index(frame.f_code, frame.f_code.co_filename)[0][frame.f_lasti // 2]


def where_named(frame: FrameType, method: str) -> tuple[int, int]:
    """Returns where the method's name stands, or the expression if it has none, as `a + b`."""
    code = frame.f_code
    positions, attributes = _index(code, code.co_filename)
    line, _, column, _ = positions[frame.f_lasti // 2]
    line, column = line or frame.f_lineno, column or 0
    last_line = positions[frame.f_lasti // 2][1] or line
    loads = [
        where
        for offset, where in attributes.get(method, ())
        if offset < frame.f_lasti and line <= (where.end_lineno or 0) <= last_line
    ]
    # A call in the arguments may name the same method, but does not start where this one does.
    own = [where for where in loads if (where.lineno, where.col_offset) == (line, column)]
    if loads and (name := (own or loads)[-1]).end_lineno and name.end_col_offset:
        line, column = name.end_lineno, name.end_col_offset - len(method)
    text = linecache.getline(code.co_filename, line)
    if not text.isascii():  # code objects count bytes
        column = len(text.encode()[:column].decode(errors="ignore"))
    return line, column


@functools.lru_cache(maxsize=256)
def _index(
    code: CodeType, _file: str
) -> tuple[list[tuple[int | None, ...]], dict[str, list[tuple[int, dis.Positions]]]]:
    attributes: dict[str, list[tuple[int, dis.Positions]]] = {}
    for each in dis.get_instructions(code):
        if each.opname in ("LOAD_METHOD", "LOAD_ATTR") and each.positions:
            attributes.setdefault(each.argval, []).append((each.offset, each.positions))
    return list(code.co_positions()), attributes
