"""What a job, edited or not, made of some input: small enough to pass between processes."""

import itertools
import operator
from array import array
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...analyzer.display import show
from ...analyzer.errors import Refusal
from ...analyzer.fields import is_pair
from ...analyzer.oracles.cells import Cells, cells
from ...analyzer.oracles.checks import Check, Predicate
from ...analyzer.oracles.columns import by_column
from ...analyzer.oracles.expected import Expected
from ...analyzer.oracles.oracles import Oracles
from ...analyzer.oracles.verdicts import key_of
from .digests import Digests, digests_of

SAMPLE = 300  # outputs kept from a partition, beside those asked for
LONGEST = 200  # cells kept of each
WIDTH = 16  # and compared with those of others
SHOWN = 80  # characters
START = 30  # characters of a key
CHUNK = 1000  # outputs that are judged at a time


class SampledOutput(NamedTuple):
    """One output, as an outcome's sample keeps it."""

    key: str | None
    row: Cells
    value: Cells
    text: str
    digest: int
    fails: bool
    columns: dict[str, str]  # each as text; empty if the output is short
    parts: tuple[Cells, ...] = ()  # the cells of each column, if some column has several

    def column(self, at: int) -> Cells:
        return self.parts[at] if at < len(self.parts) else self.row[at : at + 1]


@dataclass
class Outcome:
    judged: int = 0
    failing: int = 0
    nulls: int = 0  # in the columns of the outputs
    passing: Digests = field(default_factory=Digests)
    fingerprint: int = 0  # of all the outputs, in any order
    keys: int = 0  # the same, of the keys under which records were merged
    sample: list[SampledOutput] = field(default_factory=list)
    rows: Counter[int] = field(default_factory=Counter)  # of the expected file, that outputs equal
    gap: float = 0.0  # how far the failing outputs are from their rows, from 0 to 1 for each
    miss: float | None = None  # by how much the last number of one such output is too high
    known: list[bool] = field(default_factory=list)  # whether the first few keys are expected
    met: set[int] = field(default_factory=set)  # the `--missing` predicates that came true
    lacking: int = 0  # outputs absent or repeated, which only the whole input can show
    crashes: Counter[str] = field(default_factory=Counter)  # records, by exception
    merged: int | None = None  # records that reached the first step to merge them, or else the end

    @property
    def wrong(self) -> int:
        return self.failing + self.lacking + self.crashes.total()

    @property
    def distance(self) -> float:
        """Like `wrong`, but an output that is near its absent row makes up for most of it."""
        if not (self.gap and self.lacking):
            return self.gap or self.wrong
        return self.lacking + self.gap - 0.95 * self.failing + self.crashes.total()

    @property
    def behaviour(self) -> tuple[object, ...]:
        return self.fingerprint, self.merged, self.crashes.total()

    @property
    def routing(self) -> tuple[object, ...]:
        """What stays the same under an edit that changes only values."""
        return self.keys, self.merged

    @property
    def strays(self) -> float:
        """The share of keys that ground truth lacks. Part of the input can show that."""
        return self.known.count(False) / max(len(self.known), 1)

    def lost_since(self, before: "Outcome") -> int:
        """Returns how many fewer records it kept, if that is known."""
        return 0 if self.merged is None or before.merged is None else before.merged - self.merged

    @classmethod
    def of_partitions(cls, parts: Collection["Outcome"]) -> "Outcome":
        whole = cls(passing=Digests(part.passing.sorted for part in parts))
        for part in parts:
            whole.judged += part.judged
            whole.failing += part.failing
            whole.nulls += part.nulls
            whole.fingerprint += part.fingerprint
            whole.sample += part.sample
            whole.rows.update(part.rows)
            whole.gap += part.gap
            whole.met |= part.met
        return whole

    def count_lacking(self, oracles: Oracles) -> None:
        self.lacking = len(oracles.missing) - len(self.met)
        if expected := oracles.expected:
            doubtful = expected.doubtful
            for first, *others in expected.equal.values():
                is_excused = first in doubtful and not self.rows[first]
                self.lacking += abs(1 + len(others) - self.rows[first]) - is_excused


def summarise(
    oracles: Oracles, wanted: Collection[str | None], records: Iterable[Any], only: bool = False
) -> Outcome:
    """Judges the outputs. Those with `wanted` keys are sampled; with `only`, no others count."""
    outcome, passing, records = Outcome(), array("Q"), iter(records)
    while chunk := list(itertools.islice(records, CHUNK)):
        digests, is_wanted = digests_of(chunk), _have_keys(chunk, wanted)
        outcome.fingerprint += sum(digests)
        if expected := oracles.expected:
            first = chunk[: WIDTH - len(outcome.known)]
            outcome.known += [expected.nearest(each) is not None for each in first]
        if only:
            chunk, digests = (list(itertools.compress(e, is_wanted)) for e in (chunk, digests))
            is_wanted = [True] * len(chunk)
        fails = _judge(outcome, oracles, chunk, min(wanted, key=str, default=None))
        passing.extend(itertools.compress(digests, map(operator.not_, fails)))
        for at in range(len(chunk)) if any(is_wanted) or len(outcome.sample) < SAMPLE else ():
            if len(outcome.sample) < SAMPLE * (1 + is_wanted[at]):
                outcome.sample.append(_sampled(chunk[at], digests[at], fails[at]))
    outcome.passing = Digests([passing])
    return outcome


def _judge(outcome: Outcome, oracles: Oracles, records: list[Any], gauge: str | None) -> list[bool]:
    """Counts the records into the outcome, and returns which fail. `gauge` is the key of `miss`."""
    expected, fails = oracles.expected, [False] * len(records)
    for check in (each for each in oracles.checks if each is not expected):
        fails = [failed or _fails(check, each) for failed, each in zip(fails, records, strict=True)]
    if expected:
        differ = [_differs(outcome, expected, each, gauge) for each in records]
        fails = list(map(operator.or_, fails, differ))
    for index, predicate in enumerate(oracles.missing):
        if index not in outcome.met and any(_holds(predicate, each) for each in records):
            outcome.met.add(index)
    outcome.judged += len(records)
    outcome.failing += sum(fails)
    fields = itertools.chain.from_iterable(each for each in records if isinstance(each, tuple))
    outcome.nulls += sum(map(operator.is_, fields, itertools.repeat(None)))
    return fails


def _differs(outcome: Outcome, expected: Expected, record: Any, gauge: str | None) -> bool:
    """Notes the row that it equals, or else how far it is from one."""
    if (row := expected.find(record)) is not None:
        outcome.rows[row] += 1
        return False
    outcome.gap += _gap(expected, record, found := cells(record))
    if key_of(record) == gauge:
        outcome.miss = _miss(expected, record, found)
    return True


def _have_keys(records: list[Any], keys: Collection[str | None]) -> list[bool]:
    """A key's text is slow to make, and most records can be ruled out by their first value."""
    if not keys or None in keys:
        return [bool(keys) and key_of(each) in keys for each in records]
    texts = [key.lstrip("(") for key in keys if key]
    starts = {text[:end] for text in texts for end in range(START + 1)}

    def may_have(record: Any) -> bool:
        first = record[0] if isinstance(record, tuple) and record else None
        while type(first) is tuple and first:
            first = first[0]
        return type(first) not in (str, int) or repr(first)[:START] in starts

    return [may_have(each) and key_of(each) in keys for each in records]


def _sampled(record: Any, digest: int, fails: bool) -> SampledOutput:
    found, text = cells(record), show(record, SHOWN)
    value = cells(record[1]) if is_pair(record) else found
    named = dict(itertools.islice(by_column(record).items(), LONGEST))
    shown = {n: show(e, SHOWN) for n, e in named.items()} if 2 * len(text) > SHOWN else {}
    is_flat = len(found) == len(named)
    parts = () if is_flat else tuple(cells(each)[:WIDTH] for each in named.values())
    key = key_of(record)
    return SampledOutput(key, found[:LONGEST], value[:WIDTH], text, digest, fails, shown, parts)


def _fails(check: Check, record: Any) -> bool:
    try:
        return check.fails(record)
    except Refusal:  # an edit gave an output of a kind that the test cannot judge
        return True


def _holds(predicate: Predicate, record: Any) -> bool:
    try:
        return predicate(record)
    except Refusal:
        return False


def _miss(expected: Expected, record: Any, found: Cells) -> float | None:
    row = expected.nearest(record)
    right = () if row is None else expected.rows[row].cells
    pairs = zip(found[::-1], right[::-1], strict=False)
    return next(
        (a - b for a, b in pairs if a != b and not isinstance(a, str) and not isinstance(b, str)),
        None,
    )


def _gap(expected: Expected, record: Any, found: Cells) -> float:
    row = expected.nearest(record)
    if row is None:
        return 1.0
    distance = expected.distance(record, expected.rows[row])
    numbers = (*found, *expected.rows[row].cells)
    scale = sum(abs(cell) for cell in numbers if not isinstance(cell, str))
    return 0.9 * (distance / scale if distance < scale else 1.0)
