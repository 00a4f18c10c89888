"""Filters that tell bad input records from the rest, written as a person would write them."""

import contextlib
import json
import math
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ....analyzer.fields import as_number

MOST_DROPPED = 0.02  # of ordinary records, by a filter that still counts as one for bad ones
LONGEST_LITERAL = 120
MOST_FIELDS = 64
_SEPARATORS = (",", "\t", ";", "|", " ")
_UNIT = re.compile(r"[-+]?[\d.]+\s*([^\W\d]+|%)")

Clause = tuple[float, str]  # how unlikely it is to be what the user would write, and its text


@dataclass(frozen=True)
class Condition:
    text: str  # a lambda
    size: float
    keeps: Callable[[Any], bool]


def conditions(
    bad: Sequence[Any], good: Sequence[Any], first: Any, has_json: bool
) -> Iterator[Condition]:
    """`first` is the source's first record: a script may rely on a header being there."""
    name = "line" if isinstance(bad[0], str) else "record"
    clauses = _of_lines(bad, good, first, has_json) if name == "line" else _of_records(bad, good)
    for size, clause in sorted(dict.fromkeys(clauses), key=lambda each: each[0]):
        verdict = _verdict(f"lambda {name}: {clause}")
        if any(verdict(each) is not False for each in bad):
            continue
        others = Counter(map(verdict, good))
        if others[None] or others[False] > MOST_DROPPED * len(good):
            continue
        if name == "line" and first not in bad and not verdict(first):
            clause = f"{_is_line(first)} or {clause}"
        text = f"lambda {name}: {clause}"
        yield Condition(text, size + bool(others[False]), _keeper(text))


def _verdict(text: str) -> Callable[[Any], bool | None]:
    function = eval(text, {"json": json})  # our own text, in which the data is quoted

    def verdict(record: Any) -> bool | None:
        try:
            return bool(function(record))
        except Exception:
            return None

    return verdict


def _keeper(text: str) -> Callable[[Any], bool]:
    verdict = _verdict(text)
    return lambda record: verdict(record) is not False


def _quoted(text: str) -> str:
    literal = ascii(text)
    return literal if '"' in text or "'" in text else f'"{literal[1:-1]}"'


def _is_line(line: str, negated: bool = False) -> str:
    if len(line) > LONGEST_LITERAL:
        return f"{'not ' * negated}line.startswith({_quoted(line[:LONGEST_LITERAL])})"
    return f"line {'!=' if negated else '=='} {_quoted(line)}"


def _of_lines(
    bad: Sequence[str], good: Sequence[str], first: str, has_json: bool
) -> Iterator[Clause]:
    yield 0, "line.strip()"
    yield 0, 'not line.startswith("#")'
    yield (0 if bad[0] == first else 1.5), _is_line(bad[0], negated=True)
    if len(distinct := list(dict.fromkeys(bad))) > 1 and sum(map(len, distinct)) < LONGEST_LITERAL:
        yield 2, f"line not in ({', '.join(map(_quoted, distinct))})"
    if not good:
        return
    if good[0].startswith("{"):
        yield from _of_json(bad, good, has_json)
        return
    marks = re.findall(r"[^\w\s.+%-]+", good[0])[:MOST_FIELDS]  # such as ::
    separator = max([*_SEPARATORS, *marks], key=lambda each: _regularity(good, each))
    split = f"line.split({_quoted(separator)})"
    width = statistics.mode(line.count(separator) + 1 for line in good)
    yield 0.1, f"len({split}) == {width}"
    yield 0.2, f"len({split}) >= {width}"
    rows = [row for line in good if len(row := line.split(separator)) == width]
    odd = [row for line in bad if len(row := line.split(separator)) == width]
    whole = f"len({split}) == {width} and " * (len(rows) + len(odd) < len(good) + len(bad))
    for index in range(min(width, MOST_FIELDS) if odd else 0):
        field = f"{split}[{index}]" if width > 1 else "line"
        found = _of_text(field, [row[index] for row in odd], [row[index] for row in rows])
        yield from ((size, whole + clause) for size, clause in found)


def _regularity(lines: Sequence[str], separator: str) -> int:
    count, times = Counter(line.count(separator) for line in lines).most_common(1)[0]
    return times if count else 0


def _of_text(field: str, bad: list[str], good: list[str]) -> Iterator[Clause]:
    yield 0.3, f'{field} != ""'
    yield 0.4, f"{field}.isdigit()"
    numeric = f'{field}.lstrip("-").replace(".", "", 1).isdigit()'
    yield 0.5, numeric
    yield 0.6, f"{field}.isalpha()"
    if bad[0]:
        yield 1.2, f"{field} != {_quoted(bad[0])}"
    units = {match[1] if (match := _UNIT.fullmatch(cell)) else "" for cell in good}
    if 0 < len(units) <= 4 and "" not in units:
        listed = ", ".join(map(_quoted, sorted(units)))
        yield 0.3, f"{field}.endswith({f'({listed})' if len(units) > 1 else listed})"
    usual, odd = _numbers(good), _numbers(bad)
    if usual and odd:
        is_clean = len(usual) == len(good) and len(odd) == len(bad)
        for size, clause in _bounds(f"float({field})", odd, usual):
            yield size, clause if is_clean else f"{numeric} and {clause}"
            if not is_clean:  # the job may have its own way with a field that is no number
                yield size + 0.2, f"(not {numeric} or {clause})"


def _numbers(cells: Sequence[Any]) -> list[float]:
    found = []
    for cell in cells:
        with contextlib.suppress(ValueError, TypeError, OverflowError):
            found.append(float(cell))
    return [number for number in found if math.isfinite(number)]


def _bounds(number: str, bad: list[float], good: list[float]) -> Iterator[Clause]:
    """Round ones, well clear of the ordinary values."""
    yield 0.3, f"{number} >= 0"
    yield 0.35, f"{number} > 0"
    yield 0.4, f"{number} != 0"
    usual = sorted(map(abs, good))[len(good) - 1 - len(good) // 100]
    nearest = min(map(abs, bad))
    if 0 < 1.5 * usual < nearest < 1e100:
        middle = math.sqrt(usual) * math.sqrt(nearest)
        for bound in 10.0 ** round(math.log10(middle)), float(f"{middle:.1g}"), middle:
            if 1.2 * usual < bound <= nearest:
                text = f"{bound:.0f}" if bound >= 1 and bound == int(bound) else f"{bound:.3g}"
                yield 0.45, f"{number if min(bad) > 0 else f'abs({number})'} < {text}"
                return


def _of_json(bad: Sequence[str], good: Sequence[str], has_json: bool) -> Iterator[Clause]:
    yield 0.3, 'line.startswith("{") and line.rstrip().endswith("}")'
    usual, odd = _objects(good), _objects(bad)
    for key in list(usual[0])[:MOST_FIELDS] if usual else ():
        yield 0.2, f"{_quoted(json.dumps(key))} in line"
    if has_json and usual and odd:
        yield from _of_fields("json.loads(line)", odd, usual)


def _objects(lines: Sequence[str]) -> list[dict[str, Any]]:
    found = []
    for line in lines:
        with contextlib.suppress(ValueError, RecursionError):
            found.append(json.loads(line))
    return [each for each in found if isinstance(each, dict)]


def _of_records(bad: Sequence[Any], good: Sequence[Any]) -> Iterator[Clause]:
    return _of_fields("record", bad, good) if good else iter(())


def _of_fields(
    value: str, bad: Sequence[Any], good: Sequence[Any], depth: int = 3
) -> Iterator[Clause]:
    yield 0.3, f"{value} is not None"
    usual = good[0]
    if as_number(usual) is not None:
        yield 0.5, f"isinstance({value}, (int, float))"
        yield 0.6, f"{value} == {value}"  # NaN is not
        if (odd := _numbers(bad)) and (others := _numbers(good)):
            yield from _bounds(value, odd, others)
    elif isinstance(usual, str):
        yield 0.5, f"isinstance({value}, str)"
        if all(isinstance(each, str) for each in [*bad, *good]):
            yield from _of_text(value, list(bad), list(good))
    elif depth and isinstance(usual, tuple | list | dict):
        yield 0.4, f"len({value}) == {len(usual)}"
        is_named = isinstance(usual, dict)
        keys = [key for key in usual if isinstance(key, str)] if is_named else range(len(usual))
        for key in list(keys)[:MOST_FIELDS]:
            part = f"{value}.get({_quoted(str(key))})" if is_named else f"{value}[{key}]"
            sides = ([_part(each, key) for each in side] for side in (bad, good))
            yield from _of_fields(part, next(sides), next(sides), depth - 1)


def _part(value: Any, key: Any) -> Any:
    try:
        return value[key]
    except (LookupError, TypeError):
        return None
