"""Outputs and the rows of a file in one form, so that they can be compared."""

import ast
import csv
import math
import re
import unicodedata
import warnings
from collections.abc import Iterator, Mapping
from decimal import Decimal
from numbers import Integral
from typing import Any

from ..fields import DEPTH, as_number, leaves

Cell = str | int | float
Cells = tuple[Cell, ...]
LITERAL_LENGTH = 100_000  # longer text is compared as text
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_SPELLINGS = {"none": "", "null": "", "true": "true", "false": "false", "nan": "nan", "inf": "inf"}
_SPELLINGS |= {"-inf": "-inf", "infinity": "inf", "-infinity": "-inf"}


def cells(record: Any) -> Cells:
    """Returns the record's plain values in order.

    A line of text counts as the fields that it holds.
    """
    if isinstance(record, str) and literal(record) is record:
        record = _split(record)
    found = list(_flatten(record, 0))
    while found and found[-1] == "":
        found.pop()
    return tuple(found)


def cells_within(value: Any) -> Cells:
    """Returns those of a part of a record."""
    return tuple(_flatten(value, 0))


def literal(text: str) -> Any:
    """Returns the tuple, list or Row that was saved as this text, or else the text."""
    if not text.startswith(("(", "[", "{", "Row(")) or len(text) > LITERAL_LENGTH:
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            value = _value(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return text
    return value if isinstance(value, tuple | dict | set) else text  # (5) may mean -5


def _value(node: ast.expr) -> Any:
    match node:
        case ast.Tuple(items) | ast.List(items):
            return tuple(map(_value, items))
        case ast.Call(_, items, keywords):  # Row(a=1), np.float64(1.5), Decimal('1.5')
            return tuple(map(_value, [*items, *(keyword.value for keyword in keywords)]))
        case ast.Name("nan" | "inf") | ast.UnaryOp(ast.USub(), ast.Name("inf")):
            return ast.unparse(node)
    return ast.literal_eval(node)


def _split(line: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter="\t" if "\t" in line else ","))
    except csv.Error:
        return [line]


def _flatten(value: Any, depth: int) -> Iterator[Cell]:
    if isinstance(value, str):
        value = literal(value.strip())
    if isinstance(value, str) or depth >= DEPTH:
        yield _cell(value)
    elif isinstance(value, set | frozenset):
        yield from sorted((cell for item in value for cell in _flatten(item, depth + 1)), key=repr)
    elif isinstance(value, tuple | list | Mapping):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _flatten(item, depth + 1)
    else:
        yield from (_cell(leaf) for _, leaf in leaves(value))


def _cell(value: Any) -> Cell:
    if isinstance(value, Integral) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, Decimal) and value.as_tuple().exponent == 0:  # a float would lose digits
        return int(value)
    number = as_number(value)
    if number is not None and math.isfinite(number):
        return number
    text = unicodedata.normalize("NFC", str(value).strip())
    if NUMBER.fullmatch(text) and len(text) < 400:
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return _SPELLINGS.get(text.lower(), text)
