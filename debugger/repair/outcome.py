"""What a job, edited or not, made of some input: small enough to pass between processes."""

import itertools
import zlib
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

SAMPLE = 300  # outputs kept from a partition, beside those asked for
LONGEST = 200  # cells kept of each
WIDTH = 16  # and compared with those of others
SHOWN = 80  # characters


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
    passing: Counter[int] = field(default_factory=Counter)  # by digest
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
    def of_partitions(cls, parts: Iterable["Outcome"]) -> "Outcome":
        whole = cls()
        for part in parts:
            whole.judged += part.judged
            whole.failing += part.failing
            whole.nulls += part.nulls
            whole.passing.update(part.passing)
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
    outcome, expected = Outcome(), oracles.expected
    checks = [check for check in oracles.checks if check is not expected]
    gauge = min(wanted, key=str, default=None)
    for record in records:
        found = cells(record)
        digest = _digest(found)
        outcome.fingerprint += digest
        key = key_of(record) if wanted or len(outcome.sample) < SAMPLE else None
        is_wanted = bool(wanted) and key in wanted
        if expected and len(outcome.known) < WIDTH:
            outcome.known.append(expected.nearest(record) is not None)
        if only and not is_wanted:
            continue
        fails = any(_fails(check, record) for check in checks)
        if expected and (row := expected.find(record)) is not None:
            outcome.rows[row] += 1
        elif expected:
            fails = True
            outcome.gap += _gap(expected, record, found)
            if key == gauge:
                outcome.miss = _miss(expected, record, found)
        outcome.met.update(i for i, each in enumerate(oracles.missing) if _holds(each, record))
        outcome.judged += 1
        outcome.failing += fails
        outcome.nulls += sum(each is None for each in record) if isinstance(record, tuple) else 0
        if not fails:
            outcome.passing[digest] += 1
        if len(outcome.sample) < SAMPLE * (1 + is_wanted):
            value = cells(record[1]) if is_pair(record) else found
            text = show(record, SHOWN)
            named = dict(itertools.islice(by_column(record).items(), LONGEST))
            shown = {n: show(e, SHOWN) for n, e in named.items()} if 2 * len(text) > SHOWN else {}
            is_flat = len(found) == len(named)
            parts = () if is_flat else tuple(cells(each)[:WIDTH] for each in named.values())
            outcome.sample.append(
                SampledOutput(
                    key, found[:LONGEST], value[:WIDTH], text, digest, fails, shown, parts
                )
            )
    return outcome


def _digest(found: Cells) -> int:
    """Returns a hash in which floats that differ only by the order of additions are equal."""
    text = repr([f"{cell:.10g}" if isinstance(cell, float) else str(cell) for cell in found])
    data = text.encode(errors="replace")
    return zlib.crc32(data) << 32 | zlib.adler32(data)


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
