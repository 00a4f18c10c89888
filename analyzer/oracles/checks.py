"""The oracles that look at one output at a time."""

import ast
import builtins
import contextlib
import functools
import math
import pickle
import re
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from ..closures import dumps
from ..display import cut, show
from ..errors import Refusal
from ..expressions import is_pure, parse, substitute
from ..fields import ATOMS, as_number, columns, is_pair, leaves

Guard = str | Callable[[Any], Any]
_FUNCTION = re.compile(r"(.+\.py):(\w+)")


class Check(Protocol):
    @property
    def words(self) -> str:
        """The check as the user gave it."""

    @property
    def general(self) -> bool:
        """Whether it also judges what the job makes of part of its input, as a label cannot."""

    def fails(self, record: Any) -> bool:
        """Raises `Refusal` if it cannot tell."""

    def complaint(self, record: Any) -> str:
        """Returns what is wrong with a failing output, in words that follow it in a sentence."""


@dataclass(frozen=True)
class Predicate:
    """A condition on records: an expression, FILE.py:FUNCTION, or a function given to the API.

    The first two pickle as text, and compile where they are used.
    """

    option: str
    text: str
    file: str | None = None  # absolute
    given: Callable[[Any], Any] | None = None  # then `text` only names it

    @classmethod
    def parse(cls, option: str, guard: Guard, name: str = "") -> "Predicate":
        """Makes one, or refuses. `name` is what reports call a function."""
        if callable(guard):
            return cls(option, name or getattr(guard, "__name__", "a function"), given=guard)
        if not isinstance(guard, str):
            raise Refusal(f"{option} takes a function, or an expression as text, not {guard!r}.")
        named = _FUNCTION.fullmatch(text := guard.strip())
        predicate = cls(option, text, str(Path(named[1]).resolve()) if named else None)
        _ = predicate._function  # a mistake is reported before the job runs
        return predicate

    @property
    def is_expression(self) -> bool:
        """Whether `text` is the condition itself, and not the name of a function."""
        return not self.file and self.given is None

    @functools.cached_property
    def tree(self) -> ast.expr | None:
        """The condition as a Python expression, in which a lambda's parameter is `record`."""
        if not self.is_expression:
            return None
        match tree := parse(self.text):
            case ast.Lambda(ast.arguments(args=[ast.arg(parameter)]), body):
                return substitute(body, {parameter: ast.Name("record")})
        return tree

    def part(self, tree: ast.expr) -> "Predicate":
        """Returns the predicate for a part of its tree."""
        return _part(self.option, tree)

    def __call__(self, record: Any) -> bool:
        try:
            return bool(self._function(record))
        except (Exception, SystemExit) as error:
            hint = f" It can use {_names_for(record)}." if isinstance(error, NameError) else ""
            raise Refusal(
                f"{self} raised {type(error).__name__}: {cut(str(error), 200)}, "
                f"on the output {show(record, 200)}.{hint} It must judge every output."
            ) from None

    @property
    def unchecked(self) -> Callable[[Any], Any]:
        """The function itself, for a caller that deals with what it raises."""
        return self._function

    @property
    def of_pairs(self) -> str | None:
        """Its source, if that reads only `key` and `value` and so can be written into a loop."""
        if not self.is_expression:
            return None
        tree = parse(self.text)
        return ast.unparse(tree) if is_pure(tree, ("key", "value")) else None

    def __str__(self) -> str:
        return f"{self.option} {cut(self.text, 200)!r}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.option, self.text, self.file, dumps(self.given))  # by value

    @functools.cached_property
    def _function(self) -> Callable[[Any], Any]:
        if self.given is not None:
            return self.given
        try:
            return (
                _load(self.file, self.text.rpartition(":")[2]) if self.file else _compile(self.text)
            )
        except SyntaxError as error:
            place = f" at line {error.lineno}" if self.file else ""
            raise Refusal(
                f"{self} does not parse{place}: {error.msg}. "
                "Give a Python expression, such as 'value >= 0', or FILE.py:FUNCTION."
            ) from None
        except (Exception, SystemExit) as error:
            raise Refusal(f"{self} cannot be loaded: {type(error).__name__}: {error}") from None


@functools.lru_cache(maxsize=256)
def _part(option: str, tree: ast.expr) -> Predicate:
    return Predicate(option, ast.unparse(tree))


def _unpickled(option: str, text: str, file: str | None, given: bytes) -> Predicate:
    return Predicate(option, text, file, pickle.loads(given))


def _compile(text: str) -> Callable[[Any], Any]:
    tree = ast.parse(text, mode="eval")
    code = compile(tree, "<test>", "eval")
    if isinstance(tree.body, ast.Lambda):  # would be true of everything
        function: Callable[[Any], Any] = eval(code, {"math": math})
        return function
    expression = ast.unparse(tree)

    def in_general(record: Any) -> Any:
        return eval(code, {"__builtins__": builtins, **_names(record)})

    # A watchpoint runs it on every record, so plain tuples and values take a single call.
    lines = [
        "def evaluate(record):",
        "    if type(record) is tuple and len(record) == 2:",
        f"        key, value = record; return ({expression})",
        f"    if type(record) is tuple and {set(code.co_names).isdisjoint(('key', 'value'))}:",
        f"        return ({expression})",
        f"    if type(record) in ATOMS and {'key' not in code.co_names}:",
        f"        value = record; return ({expression})",
        "    return in_general(record)",
    ]
    names: dict[str, Any] = {"math": math, "ATOMS": ATOMS, "in_general": in_general}
    exec(compile("\n".join(lines), "<test>", "exec"), names)
    evaluate: Callable[[Any], Any] = names["evaluate"]
    return evaluate


def _names(record: Any) -> dict[str, Any]:
    names = {"math": math, "record": record}
    if is_pair(record):
        names["key"], names["value"] = record
    elif not isinstance(record, tuple):
        names["value"] = record
    return names | columns(record)


def _names_for(record: Any) -> str:
    return cut(", ".join(_names(record)), 200)


@functools.cache
def _load(file: str, name: str) -> Callable[[Any], Any]:
    sys.path.insert(0, folder := str(Path(file).parent))
    try:
        with contextlib.redirect_stdout(sys.stderr):
            function = runpy.run_path(file, run_name=Path(file).stem).get(name)
    finally:
        sys.path.remove(folder)
    if not callable(function):
        raise LookupError(f"the file has no function `{name}`")
    only_asserts = any(
        isinstance(node, ast.FunctionDef) and node.name == name and _only_asserts(node)
        for node in ast.parse(Path(file).read_bytes()).body
    )

    def evaluate(record: Any) -> Any:
        try:
            return function(record) or only_asserts
        except AssertionError:
            return False

    return evaluate


def _only_asserts(function: ast.FunctionDef) -> bool:
    return not any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))


@dataclass(frozen=True)
class Holds:
    """`--test`: true of a good output."""

    predicate: Predicate
    general = True

    @property
    def words(self) -> str:
        return self.predicate.text

    def fails(self, record: Any) -> bool:
        return not self.predicate(record)

    def complaint(self, record: Any) -> str:
        return f"fails {self.words}"


@dataclass(frozen=True)
class Labelled:
    """`--wrong`: true of an output that is known to be wrong."""

    predicate: Predicate
    is_choice: bool = False  # it recognises outputs that the user pointed at
    general = False

    @property
    def words(self) -> str:
        return f"not ({self.predicate.text})"

    def fails(self, record: Any) -> bool:
        return self.predicate(record)

    def complaint(self, record: Any) -> str:
        return f"is labelled wrong by {self.predicate.text}"


@dataclass(frozen=True)
class Finite:
    """What is checked when the user gives no oracle."""

    words = "no NaN or infinity"
    general = True

    def fails(self, record: Any) -> bool:
        numbers = (as_number(leaf) for _, leaf in leaves(record))
        return any(number is not None and not math.isfinite(number) for number in numbers)

    def complaint(self, record: Any) -> str:
        return "holds NaN or infinity"
