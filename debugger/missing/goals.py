"""What is being looked for. A goal travels to the workers."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ...analyzer.fields import leaves
from ...analyzer.oracles.cells import Cell, cells
from ...analyzer.oracles.checks import Predicate
from ...analyzer.oracles.expected import Absent, Expected

MOST_CLUES = 200
TELLING = 4  # digits of a number, for a line that holds it to be worth naming


@dataclass(frozen=True)
class Goal:
    """Some outputs, known by number."""

    names: dict[int, str]  # such as "no output has key == 'a'"
    find: Callable[[Any], int | None]  # which of them a record is
    clues: dict[int, tuple[str, ...]] = field(default_factory=dict)  # text that its inputs may hold

    def which(self, record: Any) -> int | None:
        try:
            found = self.find(record)
        except Exception:  # a record of a kind that the job itself never makes
            return None
        return found if found in self.names else None

    def without(self, found: Iterable[int]) -> "Goal":
        gone = set(found)
        return replace(self, names={n: name for n, name in self.names.items() if n not in gone})

    @property
    def words(self) -> list[str]:
        every = (clue for number in self.names for clue in self.clues.get(number, ()))
        return list(dict.fromkeys(every))[:MOST_CLUES]

    @property
    def telling_words(self) -> list[str]:
        return [each for each in self.words if not each.isdigit() or len(each) >= TELLING]


def anything(name: str) -> Goal:
    return Goal({0: name}, lambda _: 0)


def described(predicate: Predicate) -> Goal:
    tree = ast.parse(predicate.text, mode="eval") if predicate.is_expression else None
    clues = _clues(_literals(tree) if tree else ())
    name = f"no output has {predicate.text}"
    return Goal({0: name}, lambda record: 0 if predicate(record) else None, {0: clues})


def listed(expected: Expected, absent: Sequence[Absent]) -> Goal:
    """A row whose key is its own is found by that key, as part of the input gives another value."""
    uses = Counter(row.cells[0] for row in expected.rows)
    by_key: dict[Cell, int] = {e.row.cells[0]: e.index for e in absent if uses[e.row.cells[0]] == 1}
    by_row = {expected.equal[each.row.cells][0]: each.index for each in absent}

    def find(record: Any) -> int | None:
        if (key := cells(record)[0]) in by_key:
            return by_key[key]
        row = expected.find(record)
        row = expected.nearest(record) if row is None and _has_measure(record) else row
        return None if row is None else by_row.get(row)

    names = {each.index: f"{each.text} is absent" for each in absent}
    clues = {
        each.index: _clues([each.row.cells[0], *(c for c in each.row.cells if isinstance(c, str))])
        for each in absent[:MOST_CLUES]
    }
    return Goal(names, find, clues)


def keyed(key: Any) -> Goal:
    clues = _clues(leaf for _, leaf in leaves(key))
    return Goal({0: ""}, lambda pair: 0 if pair[0] == key else None, {0: clues})


def pattern(words: Sequence[str]) -> re.Pattern[str]:
    """Finds the words in lower case, but not within longer ones. A number may be zero-padded."""
    choices = ("0*" * word.isdigit() + re.escape(word.lower()) for word in words)
    return re.compile(rf"(?<![^\W_])(?:{'|'.join(choices)})(?![^\W_])")


def _has_measure(record: Any) -> bool:
    """Whether it is a key of several fields and then a number, which may be an aggregate."""
    return isinstance(record, tuple) and len(record) == 2 and isinstance(record[0], tuple)


def _literals(node: ast.AST) -> Iterator[object]:
    """Not indices, nor bounds: no input need hold those."""
    match node:
        case ast.Constant(value):
            yield value
        case ast.Subscript(value):
            yield from _literals(value)
        case ast.Compare(ops=[ast.Eq() | ast.In()]) | ast.Call() | ast.BoolOp() | ast.Tuple():
            yield from (each for part in ast.iter_child_nodes(node) for each in _literals(part))
        case ast.Expression() | ast.Lambda() | ast.List() | ast.Set():
            yield from (each for part in ast.iter_child_nodes(node) for each in _literals(part))


def _clues(values: Iterable[object]) -> tuple[str, ...]:
    texts = (str(each).strip() for each in values if type(each) in (str, int, float))
    return tuple(dict.fromkeys(filter(None, texts)))
