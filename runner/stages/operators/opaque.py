"""Runs a function over a whole partition, and finds the records that make it raise."""

import contextlib
import copy
import itertools
import operator
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from ....analyzer.steps import Opaque, Step
from ...effects.guard import Blocked
from ...lineage.links import Whole
from ..batches import Batch, as_list
from ..blocks import BATCH
from ..live.functions import replaced
from ..running import dry_run
from ..scope import TRAPPED, Retry, TaskScope, crash_site

Function = Callable[[int, Iterator[Any]], Iterable[Any]]


def opaque(
    scope: TaskScope, step: Step, partition: int, inputs: Sequence[Iterable[Batch]]
) -> Iterator[Batch]:
    assert isinstance(step.operator, Opaque)
    total, parent = step.operator.total, (step.parents[0], partition)
    cursor = Cursor(inputs[0], retain=scope.settings.on_crash != "stop")
    emitted = 0
    scope.link((step.id, partition), parent, lambda: Whole(cursor.pulled, emitted, total))
    records: Iterator[Any] = cursor.records
    skipped = set[int]()
    timer = scope.timer(step, parent)
    fixed, fixes = None, 0

    def thaw(fix: Any = None) -> Function:
        functions = replaced(step.closure.thaw(), fix) if fix and step.closure else None
        function: Function = (functions or scope.functions(step))[0]
        return function

    while True:
        pending: list[Any] = []
        try:
            function = timer.of_partitions(thaw(fixed)) if timer and not skipped else thaw(fixed)
            results = iter(function(partition, records))
            if cursor.retained is not None and not scope.stops_short:
                results = _ahead(results)
            # After a skip the function starts over, and what it yielded before is passed over.
            for batch in _ramp(itertools.islice(results, emitted, None), pending):
                emitted += len(batch)
                yield batch
            return
        except TRAPPED as error:
            cursor.raise_upstream()
            if cursor.retained is None:
                emitted += len(pending)
                yield pending
                scope.crashed(step, parent, *cursor.last(), error)
            everything = cursor.drain()
            rest = [at for at in range(len(everything)) if at not in skipped]
            search = _CulpritSearch(partial(thaw, fixed), partition, everything, error)
            found = False
            for position, raised, head in search.culprits(rest):
                found, prefix = True, [everything[at] for at in head]
                retry = Retry(partial(_attempt, thaw, fixed, partition, prefix), f"fix {fixes}")
                retried = scope.crashed(step, parent, position, everything[position], raised, retry)
                if not retried:
                    skipped.add(position)
                    continue
                everything[position], fix = retried[0]
                if fix:
                    fixed, fixes = fix, fixes + 1
                    break
            if not found:
                scope.crashed(step, parent, None, None, error)
            records = (record for at, record in enumerate(everything) if at not in skipped)


def _attempt(
    thaw: Callable[[Any], Function],
    fixed: Any,
    partition: int,
    prefix: list[Any],
    record: Any,
    fix: Any,
) -> tuple[Any, Any]:
    with contextlib.suppress(Blocked), dry_run():
        deque(thaw(fix or fixed)(partition, iter([*prefix, record])), 0)
    return record, fix


def _ahead(results: Iterator[Any]) -> Iterator[Any]:
    """Runs the function to its end first, so that nothing owed to a bad record has gone on.

    One that yields the same mutable object again and again must still be read as it goes.
    """
    first = list(itertools.islice(results, 1))
    if not first or type(first[0]).__hash__ is not None:
        return iter([*first, *results])
    before, second = copy.copy(first[0]), list(itertools.islice(results, 1))
    if second and second[0] is first[0]:
        return itertools.chain([before], second, results)
    return iter([*first, *second, *results])


def _ramp(results: Iterator[Any], pending: list[Any]) -> Iterator[list[Any]]:
    """Batches that start small, so that a `take` pulls little.

    They stay at one record if the function yields one mutable object again and again. When it
    raises, `pending` holds what it had yielded since the last batch.
    """
    size, previous = 1, None
    while True:
        pending.extend(itertools.islice(results, size))
        if not pending:
            return
        batch = pending.copy()
        pending.clear()
        if previous and not (batch[0] is previous[0] and type(batch[0]).__hash__ is None):
            size = min(2 * size, BATCH)
        previous = batch
        yield batch


class Cursor:
    """The records of some batches as one iterator, which knows how far it has been read."""

    def __init__(self, batches: Iterable[Batch], retain: bool = False) -> None:
        self.retained: list[Any] | None = [] if retain else None
        self.records = itertools.chain.from_iterable(self._open(batches))
        self._batch: list[Any] = []
        self._left = iter(self._batch)
        self._opened = 0
        self._ended = False
        self._upstream: Exception | None = None

    def _open(self, batches: Iterable[Batch]) -> Iterator[Iterator[Any]]:
        try:
            for batch in batches:
                self._batch = as_list(batch)
                self._left = iter(self._batch)
                self._opened += len(batch)
                if self.retained is not None:
                    self.retained += self._batch
                yield self._left
        except Exception as error:
            self._upstream = error
            raise
        self._ended = True

    @property
    def pulled(self) -> int:
        return self._opened - operator.length_hint(self._left)

    def last(self) -> tuple[int | None, Any]:
        """Returns the position and record last read, unless the reader took none or all."""
        if self._ended or not self.pulled:
            return None, None
        return self.pulled - 1, self._batch[self.pulled - 1 - self._opened]

    def drain(self) -> list[Any]:
        for _ in self.records:
            pass
        return self.retained or []

    def raise_upstream(self) -> None:
        """Raises again an error of the input, such as a full disk, which is not the reader's."""
        if self._upstream:
            raise self._upstream


class _CulpritSearch:
    """Finds records that raise an error again when they follow the partition's first one.

    The first record goes along because it is often a header, or the start of a fold.
    """

    def __init__(
        self, thaw: Callable[[], Function], partition: int, records: list[Any], error: BaseException
    ) -> None:
        self.thaw, self.partition, self.records = thaw, partition, records
        self.site = crash_site(error)

    def culprits(self, positions: list[int]) -> Iterator[tuple[int, BaseException, list[int]]]:
        """Yields each culprit's position and error, and the records that went before it."""
        if self.attempt([])[0]:
            return
        start = 0
        while start < len(positions) and (
            error := self.error_of_first(positions[start : start + 4])
        ):
            yield positions[start], error, []
            start += 1
        if start:  # a corrected one may be the first again
            return
        head, start = positions[:1], 1
        while start < len(positions):
            error, pulled = self.attempt(itertools.chain(head, _from(positions, start)))
            if not error:
                break
            end = start + pulled - 1
            at = end - 1  # right for a function that works a record at a time
            if not self.attempt([*head, positions[at]])[0]:
                at = self.bisect(head, positions, start, end)
            if not (error := self.attempt([*head, positions[at]])[0]):
                break
            yield positions[at], error, head
            start = at + 1

    def error_of_first(self, positions: list[int]) -> BaseException | None:
        """Returns the error if the first record raises it alone, or with each of sound others."""
        first, *others = positions
        if (error := self.attempt([first])[0]) or len(others) < 2:
            return error
        errors = [self.attempt([first, other])[0] for other in others]
        return errors[0] if all(errors) and not self.attempt(others, anything=True)[0] else None

    def bisect(self, head: list[int], positions: list[int], low: int, high: int) -> int:
        while high - low > 1:
            middle = (low + high) // 2
            if self.attempt(head + positions[low:middle])[0]:
                high = middle
            else:
                low = middle
        return low

    def attempt(
        self, positions: Iterable[int], anything: bool = False
    ) -> tuple[BaseException | None, int]:
        """Returns the error if these records raise it again, and how many of them were read."""
        counter = itertools.count()
        records = (self.records[at] for at, _ in zip(positions, counter, strict=False))
        try:
            with contextlib.suppress(Blocked), dry_run():
                for _ in self.thaw()(self.partition, records):
                    pass
        except TRAPPED as error:
            if anything or crash_site(error) == self.site:
                return error, next(counter)
        return None, next(counter)


def _from(positions: list[int], start: int) -> Iterator[int]:
    return map(positions.__getitem__, range(start, len(positions)))
