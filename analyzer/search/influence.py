"""How far a record stands out from others. The oddest records sway an aggregate most."""

import itertools
import math
import operator
import re
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..fields import DEPTH, as_number, leaves

WIDTH = 16  # items looked at in each container
FAR = 3.0  # a number this many spreads from the median is an outlier
_SEPARATOR = re.compile(r"\s*[,;|\t]\s*")
_MARKS = re.compile(r"[^\w.+%-]+")  # any other separator, such as ::
_QUANTITY = re.compile(r"([-+]?\d+\.?\d*(?:e[-+]?\d+)?|nan$|[-+]?inf$)\s*([a-z%]*)", re.I)


@dataclass(frozen=True)
class Oddity:
    """The field in which a record differs most from the others."""

    score: float = 0.0  # in spreads from the median; 1 is the edge of the usual
    field: str = ""
    kind: Literal["high", "low", "not finite", "unusual"] = "unusual"
    value: Any = None

    @property
    def striking(self) -> bool:
        return self.score >= FAR


class Norm:
    """What is usual for each field of some records."""

    def __init__(self, records: Iterable[Any]) -> None:
        values = defaultdict(list)
        for record in records:
            for field, leaf in leaves(record, WIDTH):
                values[field].append(leaf)
        self._fields = {field: _Field(seen) for field, seen in values.items()}

    def oddity(self, record: Any) -> Oddity:
        found = (
            self._fields[field].oddity(field, leaf)
            for field, leaf in leaves(record, WIDTH)
            if field in self._fields
        )
        return max(found, key=lambda oddity: oddity.score, default=Oddity())


class _Field:
    def __init__(self, values: Sequence[Any]) -> None:
        numbers = sorted(n for n in map(as_number, values) if n is not None and math.isfinite(n))
        self.size = len(values)
        self.types = Counter(map(_type, values))
        self.words = Counter(value for value in values if isinstance(value, str))
        self.finite = len(numbers)
        if numbers:
            self.median = statistics.median(numbers)
            # Each side has its own spread, so that the tail of a skewed field is not odd.
            trim = len(numbers) // 20 if len(numbers) >= 20 else int(len(numbers) > 2)
            self.below = self.median - numbers[trim]
            self.above = numbers[-1 - trim] - self.median
            if len(numbers) < 20:  # too few to show a skew
                self.below = self.above = max(self.below, self.above)
            self.positive = numbers[trim] >= 0 and numbers[-1 - trim] > 0

    def oddity(self, field: str, value: Any) -> Oddity:
        number = as_number(value)
        if number is not None and not math.isfinite(number) and self.finite:
            return Oddity(math.inf, field, "not finite", value)
        if self._rare(self.types[_type(value)]):
            return Oddity(2 * FAR, field, "unusual", value)
        if number is not None and self.finite:
            high = number > self.median
            spread = (self.above if high else self.below) or self.above or self.below
            score = abs(number - self.median) / (spread or abs(self.median) or 1.0)
            if number < 0 and self.positive:
                score += FAR
            return Oddity(score, field, "high" if high else "low", value)
        few_words = len(self.words) <= max(2, self.size // 20)
        if isinstance(value, str) and few_words and self._rare(self.words[value]):
            return Oddity(FAR, field, "unusual", value)
        return Oddity()

    def _rare(self, count: int) -> bool:
        return self.size >= 4 and count <= self.size // 100


def _type(value: object) -> type:
    return type(value) if as_number(value) is None else float


def extremes(values: Sequence[Any], count: int) -> dict[int, Oddity]:
    """Finds the values that hold a field's highest or lowest number, or its rarest type, by index.

    The oddest come first. Unlike a full ranking, this takes one quick pass.
    """
    found = set(_ends(values, range(len(values)), 0))
    norm = Norm(values[:: len(values) // 256 + 1])
    oddities = [(index, norm.oddity(values[index])) for index in sorted(found)]
    return dict(sorted(oddities, key=lambda each: -each[1].score)[:count])


def _ends(column: Sequence[Any], indices: Sequence[int], depth: int) -> Iterator[int]:
    """Yields the indices of extreme values. It takes a field at a time, so loops run in C."""
    types = list(map(type, column))
    if len(set(types)) > 1:
        for kind in dict.fromkeys(types):
            mask = list(map(operator.is_, types, itertools.repeat(kind)))
            chosen = list(itertools.compress(indices, mask))
            yield chosen[0]
            yield from _ends(list(itertools.compress(column, mask)), chosen, depth)
    elif not column or depth > DEPTH or isinstance(column[0], str | bytes | None):
        return
    elif as_number(column[0]) is not None:
        nan = next(itertools.compress(indices, map(operator.ne, column, column)), None)
        if nan is not None:
            yield nan
        else:
            yield from (indices[column.index(end(column))] for end in (min, max))
    elif isinstance(column[0], tuple):
        for field in range(min(WIDTH, *set(map(len, column)))):
            yield from _ends(list(map(operator.itemgetter(field), column)), indices, depth + 1)
    else:
        fields: dict[str, tuple[list[Any], list[int]]] = defaultdict(lambda: ([], []))
        for index, value in zip(indices, column, strict=True):
            for path, leaf in leaves(value, WIDTH):
                fields[path][0].append(leaf)
                fields[path][1].append(index)
        for path in filter(None, fields):
            yield from _ends(*fields[path], depth + 1)


def text_fields(line: str) -> dict[str, Any]:
    """Guesses the fields of a raw line, to compare it with others: 70in is (70, "in")."""
    cells = _SEPARATOR.split(line.strip())
    if len(cells) == 1:
        cells = line.split() if " " in cells[0] else _MARKS.split(cells[0])
    return {"fields": str(len(cells)), **dict(_quantities(cells))}


def _quantities(cells: list[str]) -> Iterator[tuple[str, Any]]:
    for number, cell in enumerate(cells, 1):
        name, _, value = cell.rpartition('":')
        bare = value.strip(" {}[]()" if name else ' "[]()')  # in JSON, quotes make a string
        match = _QUANTITY.fullmatch(bare)
        yield str(number), (float(match[1]), match[2]) if match else (bare, "")
