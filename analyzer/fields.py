"""Takes a record of any shape apart."""

import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from numbers import Number
from typing import Any

DEPTH = 20  # below it, a container counts as one value; this also ends cycles
ATOMS = frozenset({str, int, float, bool, bytes, type(None)})
NUMERAL = re.compile(r"\s*[-+]?(\d{1,15}(\.\d*)?|\.\d+)\s*", re.ASCII)


def is_pair(record: object) -> bool:
    return isinstance(record, tuple | list) and len(record) == 2


def columns(record: Any) -> dict[str, Any]:
    """Returns the fields of a Row, a named tuple or a dict, by name."""
    if isinstance(record, Mapping):
        return {name: value for name, value in record.items() if isinstance(name, str)}
    if isinstance(record, tuple) and type(record) is not tuple:
        names = getattr(record, "__fields__", None) or getattr(record, "_fields", ())
        return dict(zip(names, record, strict=False))
    return {}


def leaves(value: Any, width: int | None = None, path: str = "") -> Iterator[tuple[str, Any]]:
    """Yields the plain values within, each with its path. A list's items share one path.

    No more than `width` items are taken from each container.
    """
    if type(value) in ATOMS or path.count("/") >= DEPTH or (parts := _parts(value)) is None:
        yield path, value
        return
    for name, part in itertools.islice(parts, width):
        yield from leaves(part, width, f"{path}/{name}")


def as_number(value: object) -> float | None:
    if type(value) is float:
        return value
    if not isinstance(value, Number) or isinstance(value, bool):
        return None
    try:
        return float(value)  # type: ignore[arg-type]
    except (TypeError, OverflowError, ValueError):
        return None


def last_number(record: object) -> float | None:
    """Returns the number that best stands for an output: keys come first, and values last."""
    numbers = [as_number(leaf) for _, leaf in leaves(record, width=8)]
    return next((number for number in reversed(numbers) if number is not None), None)


def _parts(value: Any) -> Iterable[tuple[object, Any]] | None:
    if isinstance(value, tuple):
        return enumerate(value)
    if isinstance(value, Mapping):
        return value.items()
    if isinstance(value, str | bytes | bytearray | Number | type):
        return None
    if hasattr(value, "__dataclass_fields__"):
        return ((name, getattr(value, name)) for name in value.__dataclass_fields__)
    is_collection = hasattr(type(value), "__len__") and hasattr(type(value), "__iter__")
    if is_collection and getattr(value, "ndim", None) != 0:
        return zip(itertools.repeat("*"), value)
    return None


def likeness(row: Any) -> str:
    """Returns text that is equal for rows that differ only by the order of adding floats."""
    return repr([f"{each:.9g}" if isinstance(each, float) else each for each in row])


def quoted(code: str) -> list[str]:
    """Returns the text of each string in an expression of Python or SQL."""
    return [text for _, text in re.findall(r"""(["'])(.+?)\1""", code)]
