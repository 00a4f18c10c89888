"""Applies the checks to one partition of the outputs, on a worker."""

import itertools
from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..display import show
from ..errors import Refusal
from ..fields import is_pair, last_number
from .cells import Cells, cells
from .checks import Check
from .columns import by_column, wrong_columns
from .expected import Expected
from .targets import Place, Target, numbers_in, targets

SAMPLE = 100  # passing outputs that come back from a partition, at most
EXAMPLES = 1000  # and failing ones


@dataclass(frozen=True)
class Output:
    """What the driver learns of an output, which may itself be huge."""

    position: int
    text: str
    key: str | None  # as `key_of` gives it
    number: float | None
    complaint: str = ""
    row: int | None = None  # of the expected file, that it was meant to equal
    numbers: dict[Place, float] = field(default_factory=dict, compare=False)
    wrong_columns: list[str] = field(default_factory=list, compare=False)
    targets: dict[Place, Target] = field(default_factory=dict, compare=False)


@dataclass
class Verdicts:
    judged: int = 0
    failing: list["array[int]"] = field(default_factory=list)  # by the first check that fails
    examples: list[list[Output]] = field(default_factory=list)  # of those
    passing: list[Output] = field(default_factory=list)  # a sample
    rows: "array[int]" = field(default_factory=lambda: array("q"))  # that each equals, or -1
    strays: set[Cells] = field(default_factory=set)  # the keys of those that equal none
    stray: Cells = ()  # one of them
    columns: list[str] = field(default_factory=list)  # of the sampled outputs
    refusal: str | None = None


def key_of(record: Any) -> str | None:
    """Returns a pair's key as text. The key of a longer row or of a line is its leading names."""
    if is_pair(record):
        return show(record[0])
    fields = cells(record) if isinstance(record, str) else record
    if not isinstance(fields, tuple | list) or len(fields) < 2:
        return None
    names = itertools.takewhile(lambda field: isinstance(field, str), fields[1:-1])
    return ", ".join(map(show, (fields[0], *names)))


def judge(checks: Sequence[Check], records: Iterable[Any]) -> Verdicts:
    try:
        return _judge(checks, records)
    except Refusal as refusal:
        return Verdicts(refusal=str(refusal))


def _judge(checks: Sequence[Check], records: Iterable[Any]) -> Verdicts:
    verdicts = Verdicts(failing=[array("Q") for _ in checks])
    failing, passing = [_Sampler(EXAMPLES) for _ in checks], _Sampler(SAMPLE)
    tests = [
        _tallying(check, verdicts) if isinstance(check, Expected) else check.fails
        for check in checks
    ]
    for position, record in enumerate(records):
        failed = [test(record) for test in tests]
        if True in failed:
            verdicts.failing[failed.index(True)].append(position)
            failing[failed.index(True)].offer(position, record)
        else:
            passing.offer(position, record)
        verdicts.judged += 1
    sampled = (record for sampler in (*failing, passing) for _, record in sampler.kept)
    verdicts.columns = list(dict.fromkeys(name for each in sampled for name in by_column(each)))
    verdicts.passing = [_output(*kept) for kept in passing.kept]
    verdicts.examples = [
        [_output(*kept, check) for kept in sampler.kept]
        for check, sampler in zip(checks, failing, strict=True)
    ]
    return verdicts


def _tallying(expected: Expected, verdicts: Verdicts) -> Callable[[Any], bool]:
    """Returns a test that also notes which row each output matches, to count them all later."""

    def fails(record: Any) -> bool:
        if not expected.judges(record):
            verdicts.rows.append(-1)
            return False
        row = expected.find(record)
        verdicts.rows.append(-1 if row is None else row)
        if row is None:
            verdicts.stray = expected.cells_of(record)
            verdicts.strays.add(expected.key_of(record))
        return row is None

    return fails


def _output(position: int, record: Any, check: Check | None = None) -> Output:
    complaint = check.complaint(record) if check else ""
    row = check.nearest(record) if isinstance(check, Expected) else None
    said = (wrong_columns(check, record), targets(check, record)) if check else ([], {})
    text, key, numbers = show(record), key_of(record), numbers_in(record)
    return Output(position, text, key, last_number(record), complaint, row, numbers, *said)


class _Sampler:
    """Keeps evenly spaced items of a stream whose length is unknown."""

    def __init__(self, size: int) -> None:
        self._size = size
        self.kept: list[tuple[int, Any]] = []
        self._seen = 0
        self._stride = 1

    def offer(self, position: int, record: Any) -> None:
        if self._seen % self._stride == 0:
            self.kept.append((position, record))
            if len(self.kept) > self._size:
                self.kept, self._stride = self.kept[::2], self._stride * 2
        self._seen += 1
