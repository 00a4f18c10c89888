"""What the rules for Python and for plans share: numbers, units, date patterns and names."""

import ast
import functools
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from ..source import Source

COMMONEST = 12  # how many numbers, strings or words of a file or an input are tried
LONGEST_STRING = 40

ROUND_UNITS = (2, 7, 10, 12, 24, 60, 100, 365, 1000, 1024, 3600, 86400)
_METRIC_AND_IMPERIAL = (
    ((1, 10, 1000, 1e6), (25.4, 304.8, 914.4, 1_609_344)),  # mm, cm, m, km; in, ft, yd, mile
    ((1, 1000), (28.349523125, 453.59237)),  # g, kg; ounce, pound
    ((1, 1000), (473.176473, 3785.411784)),  # ml, l; US pint, US gallon
)
# The factors between units that are seldom in code by chance.
KNOWN_UNITS = [unit for unit in ROUND_UNITS if unit > 12] + [
    float(f"{imperial / metric:.12g}")
    for metrics, imperials in _METRIC_AND_IMPERIAL
    for imperial in imperials
    for metric in metrics
]
_ALIKE_UNITS = ((60, 3600), (3600, 86400), (1000, 1024), (1000, 1_000_000))
_NAMED_UNITS = {"pct": 100, "percent": 100, "cents": 100, "ms": 1000, "millis": 1000}
_NAMED_UNITS |= {"pence": 100, "months": 12}
_FIELD = re.compile(r"(%[a-zA-Z]|yyyy|YYYY|yy|MM|mm|dd|DD|HH|hh|ss)")  # Python's and Spark's
_CONFUSED = [
    each.split("/") for each in "%m/%M %H/%I %y/%Y %Y/%G %W/%V MM/mm dd/DD HH/hh yyyy/YYYY".split()
]
_TURNED = (("%d", "%m"), ("dd", "MM"))


def other_units(number: float) -> list[int]:
    """Returns the factors that convert the same quantity, such as 3600 for 60."""
    return [other for each in _ALIKE_UNITS if number in each for other in each if other != number]


def in_place_of(number: float, value: float) -> float:
    """Returns `value` without rounding noise and, if it is whole, with the type of `number`.

    A float must stay one, or a column would get two types.
    """
    value = float(f"{value:.12g}") if isinstance(value, float) else value
    return type(number)(value) if value == int(value) and abs(value) < 1e15 else value


def relatives(families: Iterable[str], name: str) -> Iterator[list[str]]:
    """Yields the other members of each family, such as "min max sum", that has the name."""
    for family in map(str.split, families):
        if name in family:
            yield [each for each in family if each != name]


def named_unit(code: str) -> int | None:
    """Returns what a value such as `price_cents` or `row["ms"]` may have to be divided by."""
    named = re.fullmatch(r"""(?:[\w.\["']*[_."'])?([a-z]+)["'\]]*""", code)
    return _NAMED_UNITS.get(named[1]) if named else None


def other_formats(string: str) -> Iterator[tuple[float, str]]:
    """Yields a date pattern with one field confused, as `%M` for `%m`, and each edit's size."""
    parts = _FIELD.split(string)
    fields = parts[1::2]
    has_words = re.search(r"[^\WTZ]", "".join(parts[::2]))
    if has_words or (len(fields) < 2 and not string.startswith("%")):
        return
    for at, field in enumerate(parts):
        for pair in (each for each in _CONFUSED if field in each):
            yield 1.5, "".join([*parts[:at], pair[field == pair[0]], *parts[at + 1 :]])
    for day, month in (each for each in _TURNED if set(each) <= set(fields)):
        yield 1.5, "".join({day: month, month: day}.get(each, each) for each in parts)


@functools.lru_cache(maxsize=8)
def commonest(source: Source) -> tuple[list[float], list[str]]:
    """Returns the numbers and the strings that a file has most often."""
    numbers: Counter[float] = Counter()
    strings: Counter[str] = Counter()
    for node, parent in source.parents.items():
        if isinstance(node, ast.Constant) and not isinstance(parent, ast.Expr | ast.JoinedStr):
            match node.value:
                case bool() | 0 | "__main__":
                    pass
                case int() | float() as number if not isinstance(parent, ast.Subscript):
                    numbers[number] += 1
                case str() as string if len(string) <= LONGEST_STRING:
                    strings[string] += 1
    return (
        [number for number, _ in numbers.most_common(COMMONEST)],
        [string for string, _ in strings.most_common(COMMONEST)],
    )
