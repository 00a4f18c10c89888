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
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Protocol

from ..closures import dumps
from ..display import cut, show
from ..errors import Refusal
from ..expressions import is_pure, parse, substitute
from ..fields import ATOMS, as_number, columns, is_pair, leaves
from .decimals import HELPERS, is_inexact, mixing
from .sql.evaluation import CONSTANTS, condition, expression
from .sql.values import SqlError

Guard = str | Callable[[Any], Any]
_FUNCTION = re.compile(r"(.+\.py):(\w+)")
_GIVEN = {"math": math, "Decimal": Decimal}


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
    """A condition on records: Python, SQL, FILE.py:FUNCTION, or a function given to the API.

    All but the last compile where they are used. SQL that gives null is not true.
    """

    option: str
    text: str
    file: str | None = None  # absolute
    given: Callable[[Any], Any] | None = None  # then `text` only names it
    sql: ast.expr | None = field(default=None, compare=False)  # the text's tree, if that is SQL

    @classmethod
    def parse(cls, option: str, guard: Guard, name: str = "") -> "Predicate":
        """Makes one, or refuses. `name` is what reports call a function."""
        if callable(guard):
            return cls(option, name or getattr(guard, "__name__", "a function"), given=guard)
        if not isinstance(guard, str):
            raise Refusal(f"{option} takes a function, or an expression as text, not {guard!r}.")
        named = _FUNCTION.fullmatch(text := guard.strip())
        predicate = cls(option, text, str(Path(named[1]).resolve()) if named else None)
        if not named and (sql := predicate._as_sql()):
            predicate = cls(option, text, sql=sql)
        _ = predicate._function  # a mistake is reported before the job runs
        return predicate

    @property
    def is_expression(self) -> bool:
        """Whether `text` is the condition itself, and not the name of a function."""
        return not self.file and self.given is None

    @functools.cached_property
    def tree(self) -> ast.expr | None:
        """The syntax tree of Python or of SQL. A lambda's parameter is named `record` in it."""
        if self.sql or not self.is_expression:
            return self.sql
        match tree := parse(self.text):
            case ast.Lambda(ast.arguments(args=[ast.arg(parameter)]), body):
                return substitute(body, {parameter: ast.Name("record")})
        return tree

    def part(self, tree: ast.expr) -> "Predicate":
        """Returns the predicate for a part of its tree."""
        return _part(self.option, tree, bool(self.sql))

    def __call__(self, record: Any) -> bool:
        try:
            return bool(self._function(record))
        except (Exception, SystemExit) as error:
            raise self._refusal(error, record) from None

    def value(self, record: Any) -> Any:
        """Returns what it gives, which for a part may be a number or null."""
        try:
            return self._function(record)
        except (Exception, SystemExit) as error:
            raise self._refusal(error, record) from None

    def _refusal(self, error: BaseException, record: Any) -> Refusal:
        hint = f" It can use {_names_for(record)}." if isinstance(error, NameError) else ""
        return Refusal(
            f"{self} raised {type(error).__name__}: {cut(str(error), 200)}, "
            f"on the output {show(record, 200)}.{hint} It must judge every output."
        )

    @property
    def unchecked(self) -> Callable[[Any], Any]:
        """The function itself, for a caller that deals with what it raises."""
        return self._function

    @property
    def of_pairs(self) -> str | None:
        """Its source, if that reads only `key` and `value` and so can be written into a loop."""
        if self.sql or not self.is_expression:
            return None
        tree = parse(self.text)
        is_plain = is_pure(tree, ("key", "value")) and not any(map(is_inexact, ast.walk(tree)))
        return ast.unparse(tree) if is_plain else None

    def __str__(self) -> str:
        return f"{self.option} {cut(self.text, 200)!r}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.option, self.text, self.file, dumps(self.given), self.sql)

    def _as_sql(self) -> ast.expr | None:
        """Returns the text's tree as SQL, unless it is Python. Refuses text that is neither."""
        try:
            if not _has_sql_words(parse(self.text)):
                return None
            mistake = ""
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            mistake = getattr(error, "msg", "invalid syntax")
        from .sql.parsing import parse_condition

        try:
            condition(tree := parse_condition(self.text))
        except SyntaxError as error:
            if not mistake:
                return None
            raise Refusal(
                f"{self} does not parse as Python ({mistake}) or as SQL ({error.msg}). "
                "Give a condition, such as 'value >= 0', or FILE.py:FUNCTION."
            ) from None
        except SqlError as error:
            raise Refusal(
                f"{self} is read as SQL, where {error}. "
                "Write it another way, or in Python, or as FILE.py:FUNCTION."
            ) from None
        return tree

    @functools.cached_property
    def _function(self) -> Callable[[Any], Any]:
        if self.given is not None:
            return self.given
        if self.sql:
            holds = condition(self.sql)
            return lambda record: holds(_names(record))
        try:
            if self.file:
                return _load(self.file, self.text.rpartition(":")[2], Path(self.file).read_bytes())
            return _compile(self.text)
        except SyntaxError as error:
            place = f" at line {error.lineno}" if self.file else ""
            raise Refusal(
                f"{self} does not parse{place}: {error.msg}. "
                "Give a Python expression, such as 'value >= 0', or FILE.py:FUNCTION."
            ) from None
        except (Exception, SystemExit) as error:
            raise Refusal(f"{self} cannot be loaded: {type(error).__name__}: {error}") from None


@functools.lru_cache(maxsize=256)
def _part(option: str, tree: ast.expr, is_sql: bool) -> Predicate:
    if not is_sql:
        return Predicate(option, ast.unparse(tree))
    evaluate = expression(tree)
    return Predicate(option, ast.unparse(tree), given=lambda record: evaluate(_names(record)))


def _unpickled(
    option: str, text: str, file: str | None, given: bytes, sql: ast.expr | None
) -> Predicate:
    return Predicate(option, text, file, pickle.loads(given), sql)


def _has_sql_words(tree: ast.expr) -> bool:
    """Returns whether it says `is null` or the like, or calls a function that Python lacks."""
    nodes = list(ast.walk(tree))
    known = {*dir(builtins), *_GIVEN, "record", "key", "value"}
    known |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    known |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    for node in nodes:
        match node:
            case ast.Call(ast.Name(name)) if name not in known:
                return True
            case ast.Compare(_, [ast.Is() | ast.IsNot()], [ast.Name(name)]):
                if name.lower() in CONSTANTS:
                    return True
    return False


def _compile(text: str) -> Callable[[Any], Any]:
    tree, known = parse(text), {**_GIVEN, **HELPERS}
    code = compile(source := ast.unparse(mixing(tree)), "<test>", "eval")
    if isinstance(tree, ast.Lambda):  # would be true of everything
        function: Callable[[Any], Any] = eval(code, known)
        return function
    as_sql = functools.cache(lambda: condition(tree))

    @functools.lru_cache(maxsize=16)
    def of_rows(fields: tuple[str, ...]) -> Callable[[Any], Any]:
        """Returns the test for Rows with those columns. It fetches only those that it reads."""
        positions = {"key": 0, "value": 1} if len(fields) == 2 else {}
        positions |= {name: at for at, name in enumerate(fields)}
        read = {each.id for each in ast.walk(tree) if isinstance(each, ast.Name)} & positions.keys()
        given = {"record": "row"} | {name: f"row[{positions[name]}]" for name in read}
        test = eval(f"lambda {', '.join(given)}: ({source})", dict(known))
        call = f"lambda row: test({', '.join(given.values())})"
        function: Callable[[Any], Any] = eval(call, {"test": test})
        return function

    def in_general(record: Any) -> Any:
        fields = getattr(record, "__fields__", None) if isinstance(record, tuple) else None
        if fields and len(fields) == len(record):
            try:
                return of_rows(tuple(fields))(record)
            except (NameError, TypeError):
                pass  # it is raised again below, where SQL gets its turn
        names = _names(record)
        try:
            return eval(code, {"__builtins__": builtins, **known, **names})
        except (NameError, TypeError):
            # It may have been meant as SQL, which knows nulls, dates and any letter case.
            if columns(record):
                with contextlib.suppress(NameError, TypeError, ValueError):
                    return as_sql()(names)
            raise

    # A watchpoint runs it on every record, so plain tuples and values take a single call.
    lines = [
        "def evaluate(record):",
        "    if type(record) is tuple and len(record) == 2:",
        f"        key, value = record; return ({source})",
        f"    if type(record) is tuple and {set(code.co_names).isdisjoint(('key', 'value'))}:",
        f"        return ({source})",
        f"    if type(record) in ATOMS and {'key' not in code.co_names}:",
        f"        value = record; return ({source})",
        "    return in_general(record)",
    ]
    names: dict[str, Any] = {**known, "ATOMS": ATOMS, "in_general": in_general}
    exec(compile("\n".join(lines), "<test>", "exec"), names)
    evaluate: Callable[[Any], Any] = names["evaluate"]
    return evaluate


def _names(record: Any) -> dict[str, Any]:
    names = {"record": record}
    if is_pair(record):
        names["key"], names["value"] = record
    elif not isinstance(record, tuple):
        names["value"] = record
    return names | columns(record)


def _names_for(record: Any) -> str:
    return cut(", ".join(["math", *_names(record)]), 200)


@functools.cache
def _load(file: str, name: str, source: bytes) -> Callable[[Any], Any]:
    """The source is part of the cache's key, so that a file which was edited is loaded again."""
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
        for node in ast.parse(source).body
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
class Forbidden(Holds):
    """A condition that is true of no good output. The predicate is its opposite."""

    condition: str

    @classmethod
    def of(cls, wrong: Predicate) -> "Forbidden":
        opposite = f"not ({wrong.text})"
        if not wrong.sql:
            return cls(Predicate.parse(wrong.option, opposite), wrong.text)
        is_null = ast.Compare(wrong.sql, [ast.Is()], [ast.Constant(None)])
        tree = ast.BoolOp(ast.Or(), [is_null, ast.UnaryOp(ast.Not(), wrong.sql)])
        return cls(Predicate(wrong.option, opposite, sql=tree), wrong.text)

    def complaint(self, record: Any) -> str:
        return f"has {self.condition}"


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
