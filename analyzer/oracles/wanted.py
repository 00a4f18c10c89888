"""Outputs that should exist, as a search for them recognises them."""

import ast
import functools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, NamedTuple

from ..errors import Refusal
from ..fields import leaves
from .checks import Predicate
from .expected import Absent, Expected

MOST_CLUES = 200
TELLING = 4  # digits of a number, for a line that holds it to be worth naming


class Match(NamedTuple):
    position: int  # of a record that is a wanted output, or that makes one
    number: int  # of that output
    output: Any


@dataclass(frozen=True)
class Wanted:
    """Some outputs, known by number."""

    names: dict[int, str]  # such as "no output has key == 'a'"
    find: Callable[[Sequence[Any]], Iterable[Match]]
    clues: dict[int, tuple[str, ...]] = field(default_factory=dict)  # text that its inputs may hold
    is_portable: bool = True  # `find` can be sent to the workers
    predicate: Predicate | None = None  # that describes the one output

    def among(self, records: Sequence[Any]) -> list[Match]:
        return [each for each in self.find(records) if each.number in self.names]

    def without(self, found: Iterable[int]) -> "Wanted":
        gone = set(found)
        return replace(self, names={n: name for n, name in self.names.items() if n not in gone})

    @property
    def words(self) -> list[str]:
        every = (clue for number in self.names for clue in self.clues.get(number, ()))
        return list(dict.fromkeys(every))[:MOST_CLUES]

    @property
    def clues_of_one(self) -> tuple[str, ...]:
        return self.clues.get(min(self.names), ())

    @property
    def telling_words(self) -> list[str]:
        return [each for each in self.words if not each.isdigit() or len(each) >= TELLING]


def anything(name: str = "") -> Wanted:
    return Wanted({0: name}, functools.partial(_numbered, lambda _: 0))


def described(predicate: Predicate) -> Wanted:
    def number_of(record: Any) -> int | None:
        try:
            return 0 if predicate(record) else None
        except Refusal:  # a replay that drops less can make records that the job never does
            return None

    tree = predicate.tree
    names, clues = {0: f"no output has {predicate.text}"}, _clues(_literals(tree) if tree else ())
    return Wanted(names, functools.partial(_numbered, number_of), {0: clues}, predicate=predicate)


def listed(expected: Expected, absent: Sequence[Absent]) -> Wanted:
    """A row with a unique key is found by that key, since part of the input gives another value."""
    uses = Counter(expected.key_in(row.cells) for row in expected.rows)
    keys = ((expected.key_in(each.row.cells), each.index) for each in absent)
    by_key = {key: index for key, index in keys if uses[key] == 1}
    by_row = {expected.equal[each.row.cells][0]: each.index for each in absent}

    def number_of(record: Any) -> int | None:
        if (own := expected.key_of(record)) in by_key:
            return by_key[own]
        row = expected.find(record)
        row = expected.nearest(record) if row is None and _has_measure(record) else row
        return None if row is None else by_row.get(row)

    names = {each.index: f"{each.text} is absent" for each in absent}
    clues = {
        each.index: _clues([each.row.cells[0], *(c for c in each.row.cells if isinstance(c, str))])
        for each in absent[:MOST_CLUES]
    }
    return Wanted(names, functools.partial(_numbered, number_of), clues)


def keyed(key: Any) -> Wanted:
    def number_of(pair: Any) -> int | None:
        try:
            return 0 if pair[0] == key else None
        except Exception:  # the user's record may be no pair
            return None

    clues = _clues(leaf for _, leaf in leaves(key))
    return Wanted({0: ""}, functools.partial(_numbered, number_of), {0: clues})


def _numbered(number_of: Callable[[Any], int | None], records: Sequence[Any]) -> list[Match]:
    numbers = enumerate(map(number_of, records))
    return [Match(at, number, records[at]) for at, number in numbers if number is not None]


def _has_measure(record: Any) -> bool:
    """Returns whether it is a key of several fields and then, perhaps, an aggregate."""
    return isinstance(record, tuple) and len(record) == 2 and isinstance(record[0], tuple)


def _literals(node: ast.AST) -> Iterator[object]:
    """Yields the constants that an input may hold, which indices and bounds are not."""
    match node:
        case ast.Constant(value):
            yield value
        case ast.Subscript(value):
            yield from _literals(value)
        case ast.Call(ast.Name("like" | "ilike"), [_, ast.Constant(str(pattern)), *_]):
            yield from re.split(r"[%_\\]", pattern)
        case ast.Compare(ops=[ast.Eq() | ast.In()]) | ast.Call() | ast.BoolOp() | ast.Tuple():
            yield from (each for part in ast.iter_child_nodes(node) for each in _literals(part))
        case ast.Lambda() | ast.List() | ast.Set():
            yield from (each for part in ast.iter_child_nodes(node) for each in _literals(part))


def _clues(values: Iterable[object]) -> tuple[str, ...]:
    texts = (str(each).strip() for each in values if type(each) in (str, int, float, Decimal))
    return tuple(dict.fromkeys(filter(None, texts)))
