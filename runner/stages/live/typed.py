"""A corrected record as the user typed it. The task builds it, as only that has its classes."""

import ast
import dataclasses
import datetime
import math
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from ....analyzer.errors import Refusal
from ....analyzer.fields import DEPTH

_NUMBERS = {"nan": math.nan, "inf": math.inf}


@dataclasses.dataclass(frozen=True)
class Typed:
    """A literal, in which classes may be called as their `repr` does: `Reading(snow=3)`."""

    text: str

    @classmethod
    def parse(cls, text: str) -> "Typed":
        try:
            if _is_record(ast.parse(text.strip(), mode="eval").body):
                return cls(text.strip())
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            pass
        raise Refusal("That is no literal, such as ('Texas', 1). Text needs quotes.")

    def in_place_of(self, record: Any) -> Any:
        classes = {type(each).__name__: type(each) for each in _within(record)}
        names = {"datetime": datetime, "Decimal": Decimal, **_NUMBERS}
        made = eval(compile(self.text, "<bigdebug correction>", "eval"), classes | names)
        is_named = hasattr(record, "_make") and type(made) is tuple
        return record._make(made) if is_named else made


def _is_record(node: ast.expr | None) -> bool:
    match node:
        case ast.Call(ast.Name() | ast.Attribute(ast.Name("datetime")), items, keywords):
            return all(map(_is_record, [*items, *(each.value for each in keywords)]))
        case ast.Tuple(items) | ast.List(items) | ast.Set(items):
            return all(map(_is_record, items))
        case ast.Dict(keys, values):
            return all(map(_is_record, [*keys, *values]))
        case ast.UnaryOp(ast.USub() | ast.UAdd(), operand):
            return _is_record(operand)
        case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant(complex())):
            return _is_record(left)
        case ast.Name(name):
            return name in _NUMBERS
    return isinstance(node, ast.Constant)


def _within(value: Any, depth: int = 0) -> Iterator[Any]:
    """Yields the value and all its parts."""
    yield value
    parts: Any = ()
    if isinstance(value, Mapping):
        parts = [*value, *value.values()]
    elif isinstance(value, tuple | list | set | frozenset):
        parts = value
    elif dataclasses.is_dataclass(value):
        parts = [getattr(value, each.name) for each in dataclasses.fields(value)]
    for part in parts if depth < DEPTH else ():
        yield from _within(part, depth + 1)
