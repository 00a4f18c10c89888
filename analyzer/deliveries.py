"""What an action gave in the run, in a few numbers, to check a replay's outputs against."""

import itertools
import math
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

HEAD = 2000  # records of an RDD's partition that are digested
LEAST_HEAD = 100  # where the driver digests many partitions
ROWS = 10_000  # of a frame, that are digested at a time
ITEMS = 16  # of a longer collection, only the length counts
DEPTH = 6
NOISE = 1e-9  # what may be left of floats that cancel out
_NOT_FINITE = "\0not finite "


def canonical(value: Any, depth: int = DEPTH) -> str:
    """Returns text that is equal for values that differ only by the order of additions or items."""
    if isinstance(value, str):
        return value.strip(" ")
    if isinstance(value, float):
        if not math.isfinite(value):
            return f"{_NOT_FINITE}{float(value)}"
        # The factor keeps round numbers, such as sums of cents, off the edges of the rounding.
        return f"{value / math.pi:.4e}" if abs(value) > NOISE else "0"
    if isinstance(value, int):
        return hex(value)
    if isinstance(value, Decimal):
        return canonical(float(value)) if not value.is_snan() else "sNaN"
    if isinstance(value, bytes | bytearray):
        return str(zlib.crc32(value))
    if depth and isinstance(value, tuple):
        return "\1".join([canonical(each, depth - 1) for each in value])
    if depth and isinstance(value, list | set | frozenset | dict):
        items = value.items() if isinstance(value, dict) else value
        few = items if len(value) <= ITEMS else ()
        return "\2".join([str(len(value)), *sorted(canonical(each, depth - 1) for each in few)])
    if type(value).__module__ == "datetime":
        return str(value)
    return type(value).__name__  # its own repr may hold an address, or do anything


def _canonical_column(values: Sequence[Any]) -> list[str]:
    kinds = set(map(type, values))
    if kinds == {str}:
        return [each.strip(" ") for each in values]
    return list(map(hex if kinds == {int} else canonical, values))


@dataclass
class Delivery:
    """A digest of an action's outputs. An RDD has one for each partition, with a single column."""

    names: Sequence[str] = ()  # of a frame's columns
    count: int | None = None
    digests: dict[int, int] = field(default_factory=dict)  # by column, whatever the order
    samples: dict[int, set[str]] = field(default_factory=dict)  # by column, some canonical values
    not_finite: set[int] = field(default_factory=set)  # the columns that had NaN or infinity
    head: int = HEAD

    def tally(self, records: Iterable[Any]) -> Iterator[Any]:
        """Passes on an RDD's records, and digests the first of them before anything alters one."""
        records = iter(records)

        def head() -> Iterator[Any]:
            digest = 0
            for record in itertools.islice(records, self.head):
                digest += self._digest(0, [canonical(record)])
                yield record
            self.digests[0] = digest

        return itertools.chain(head(), records)

    def tally_rows(self, rows: Iterable[Any], sought: Mapping[int, set[str]]) -> Iterator[Any]:
        """Passes on a frame's rows, and digests these columns. It samples the values sought."""
        rows = iter(rows)
        self.digests |= dict.fromkeys(sought, 0)
        self.samples |= {column: set() for column in sought}
        while chunk := list(itertools.islice(rows, ROWS)):
            columns = list(zip(*chunk, strict=True)) if sought else []
            for column, values in sought.items():
                texts = _canonical_column(columns[column])
                self.digests[column] += self._digest(column, texts)
                self.samples[column] |= values.intersection(texts)
            yield from chunk

    def sample(self, column: int, values: Iterable[Any]) -> None:
        texts = self.samples[column] = set(map(canonical, values))
        self._digest(column, list(texts))

    def follow(self, records: Iterable[Any]) -> tuple["Delivery", Iterator[Any]]:
        """Passes on a replay's outputs. Once they end, the new delivery is of those."""
        again = Delivery(self.names, head=self.head)
        if not self.names:
            return again, again.tally(records)
        sought = {column: set[str]() for column in self.digests} | self.samples
        return again, again.tally_rows(records, sought)

    def joined(self, other: "Delivery") -> "Delivery":
        """Returns that of two partitions of a frame together."""
        return Delivery(
            self.names,
            (self.count or 0) + (other.count or 0),
            {column: each + other.digests[column] for column, each in self.digests.items()},
            {column: each | other.samples[column] for column, each in self.samples.items()},
            self.not_finite | other.not_finite,
        )

    def differences(self, again: "Delivery") -> list[int]:
        """Returns the columns in which a replay's values are not these."""
        columns = {at for at, digest in self.digests.items() if digest != again.digests.get(at)}
        columns |= {at for at, values in self.samples.items() if values != again.samples.get(at)}
        return sorted(columns)

    def _digest(self, column: int, texts: list[str]) -> int:
        if _NOT_FINITE in "".join(texts):
            self.not_finite.add(column)
        return sum(map(zlib.crc32, [each.encode("utf-8", "surrogatepass") for each in texts]))


def delivery_of(records: Sequence[Any], partitions: int = 1) -> Delivery:
    """Digests one partition of an RDD. The more partitions there are, the fewer records count."""
    head = max(min(HEAD, 2 * HEAD // partitions), LEAST_HEAD)
    delivery = Delivery(count=len(records), head=head)
    deque(delivery.tally(records[:head]), 0)
    return delivery


def tallied(
    consumer: Callable[[int, Iterator[Any]], Any], partition: int, records: Iterator[Any]
) -> tuple[Any, Delivery]:
    """Calls a save or a foreach on a partition. Returns its result and a digest of its records."""
    delivery = Delivery()
    return consumer(partition, delivery.tally(records)), delivery
