"""Turns "this cell should be 4.5" into the expression that `--wrong` would take."""

import ast
import datetime
import keyword
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any

from ...analyzer.errors import Refusal
from ...analyzer.fields import NUMERAL, as_number, columns
from ...analyzer.oracles.columns import by_column

WIDEST_KEY = 6  # columns


def label(record: Any, column: str, right: str, is_unique: Callable[[str], bool]) -> str:
    """Returns a condition that holds of this output alone, for as long as its cell is not right."""
    complaint = _differs(_name(record, column), by_column(record)[column], right.strip())
    key: list[str] = []
    clauses = _key_clauses(record, column)
    while not is_unique(" and ".join(key) or "True"):
        if len(key) == WIDEST_KEY or not (clause := next(clauses, None)):
            raise Refusal(
                "No key tells this output from the others. "
                "Leave the right value out, or say what is wrong in an expression."
            )
        key.append(clause)
    return " and ".join([*key, complaint])


def _key_clauses(record: Any, wrong: str) -> Iterator[str]:
    for column, cell in by_column(record).items():
        if column != wrong and isinstance(cell, datetime.date):
            yield f"str({_name(record, column)}) == {str(cell)!r}"
        elif column != wrong and _is_key(cell):
            yield f"{_name(record, column)} == {cell!r}"


def _is_key(cell: Any) -> bool:
    return all(map(_is_key, cell)) if type(cell) is tuple else isinstance(cell, str | int | None)


def _name(record: Any, column: str) -> str:
    if column.isidentifier() and not keyword.iskeyword(column):
        return column
    return f"record[{column!r}]" if columns(record) else f"record[{column}]"


def _differs(name: str, cell: Any, right: str) -> str:
    if right.lower() in ("null", "none"):
        return f"{name} is not None"
    if NUMERAL.fullmatch(right) and not isinstance(cell, str):
        number = Decimal(right)
        if "." not in right and not isinstance(cell, float):
            return f"{name} != {number}"
        # A number is typed to a few places, so whatever rounds to it is right.
        margin = Decimal(5).scaleb(-len(right.partition(".")[2] or "00") - 1)
        outside = f"not {number - margin:f} <= {name} <= {number + margin:f}"
        return f"({name} is None or {outside})" if cell is None else outside
    if as_number(cell) is not None:
        raise Refusal(f"{name} is a number, and {right!r} is none. Type digits, such as 1234.5.")
    try:
        value = ast.literal_eval(right)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        value = right
    if isinstance(cell, str):
        return f"{name} != {value if isinstance(value, str) else right!r}"
    return f"str({name}) != {value!r}" if isinstance(value, str) else f"{name} != {value!r}"
