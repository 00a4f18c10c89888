"""Functions that the user supplies after the script was written, and where they fit in."""

import ast
import math
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ....analyzer.display import cut
from ....analyzer.errors import Refusal

Function = Callable[..., Any]
NAMED = re.compile(r"(.+\.py):(\w+)")
_OURS = (__name__.partition(".")[0], "pyspark")


@dataclass(frozen=True)
class Written:
    """A function as text: an expression such as a lambda, or FILE.py:FUNCTION."""

    expression: str
    file: str = "<given>"
    source: bytes = b""  # of the file, when it was named

    @classmethod
    def parse(cls, text: str) -> "Written":
        text = text.strip()
        try:
            if named := NAMED.fullmatch(text):
                written = cls(named[2], os.path.abspath(named[1]), Path(named[1]).read_bytes())
                if not any(_defines(each, named[2]) for each in ast.parse(written.source).body):
                    raise Refusal(f"{named[1]} has no function `{named[2]}`.")
                return written
            ast.parse(text, mode="eval")
        except OSError as error:
            raise Refusal(f"Cannot read {error.filename}: {error.strerror}.") from None
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            raise Refusal(
                f"{cut(text, 200)!r} does not parse: {getattr(error, 'msg', error)}. "
                "Give a lambda, or FILE.py:FUNCTION."
            ) from None
        return cls(text)

    def make(self, original: object = None) -> Function:
        """Compiles the function, which sees the one that it replaces and that one's globals.

        Of a file that may be a job itself, only imports, definitions and constants run.
        """
        names = {"math": math, **getattr(original, "__globals__", {}), "__name__": "<given>"}
        names.setdefault(getattr(original, "__name__", ""), original)  # it travels without its name
        try:
            body = ast.parse(self.source).body
            body = list(filter(_only_defines, body)) if b"spark" in self.source.lower() else body
            exec(compile(ast.Module(body, []), self.file, "exec"), names)
            function: Function = eval(compile(self.expression, self.file, "eval"), names)
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            raise Refusal(f"{cut(self.expression, 200)!r} cannot be loaded: {problem}") from None
        if not callable(function):
            raise Refusal(
                f"{cut(self.expression, 200)!r} is no function. Give a lambda, or FILE.py:FUNCTION."
            )
        return function


def supplied(function: Function | str) -> Function | Written:
    if isinstance(function, str):
        return Written.parse(function)
    if not callable(function):
        raise Refusal(f"{cut(repr(function), 200)} is no function.")
    return function


def users(functions: Sequence[Any]) -> Iterator[Function]:
    """Yields the user's own among a step's functions, some of which the surface has wrapped."""
    for function in functions:
        if _is_wrapper(function):
            yield from users(function.args)
        elif callable(function) and not _is_ours(function):
            yield function


def replaced(functions: Sequence[Any], fix: Function | Written) -> tuple[Any, ...]:
    """Returns the same functions, with `fix` in place of the user's."""

    def replace(function: Any) -> Any:
        if _is_wrapper(function):
            return partial(function.func, *map(replace, function.args), **function.keywords)
        if not callable(function) or _is_ours(function):
            return function
        return fix.make(function) if isinstance(fix, Written) else fix

    return tuple(map(replace, functions))


def _is_wrapper(function: object) -> bool:
    return isinstance(function, partial) and _is_ours(function.func)


def _is_ours(function: object) -> bool:
    return str(getattr(function, "__module__", "")).partition(".")[0] in _OURS


def _defines(node: ast.stmt, name: str) -> bool:
    match node:
        case ast.FunctionDef(defined) | ast.Assign([ast.Name(defined)], ast.Lambda()):
            return defined == name
    return False


def _only_defines(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign) and not isinstance(node.value, ast.Lambda):
        return not any(isinstance(each, ast.Call | ast.Name) for each in ast.walk(node.value))
    return isinstance(
        node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef | ast.Assign
    )
