"""Folds the pairs of a partition by key."""

import contextlib
import copy
import functools
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from ....analyzer.expressions import ADD, body_of, reduction
from ....analyzer.steps import Step
from ...effects.guard import Blocked
from ...lineage.links import Codes, Numbers
from ..batches import Batch, KeyTable, Pairs, as_pairs, pick
from ..blocks import BATCH
from ..live.functions import replaced
from ..running import dry_run
from ..scope import TRAPPED, LineageBuffer, Retry, TaskScope
from . import kernels

WITNESSES = 6
_UNSET = object()
_FOLD = """
def fold(held, codes, values, create, merge):
    for code, b in zip(codes, values):
        a = held[code]
        held[code] = ({merge}) if a is not UNSET else {create}
"""


def combine(
    scope: TaskScope, step: Step, partition: int, inputs: Sequence[Iterable[Batch]]
) -> Iterator[Batch]:
    folder = _Folder(scope, step, partition)
    scope.fold = folder.results
    for batch in inputs[0]:
        folder.add(as_pairs(batch))
    keys, values = folder.results()
    for start in range(0, len(keys), BATCH):
        yield Pairs(keys[start : start + BATCH], values[start : start + BATCH])


class _Folder:
    def __init__(self, scope: TaskScope, step: Step, partition: int) -> None:
        self.scope, self.step = scope, step
        self.node, self.parent = (step.id, partition), (step.parents[0], partition)
        self.create, self.merge = scope.functions(step)
        self.body = body_of(scope.expression(step), "a, b")
        self.operations = None if self.create else reduction(self.body)
        self.table = scope.tables[self.node] = KeyTable()
        self.held: list[Any] = [_UNSET]  # by code
        self.sizes = np.zeros(1, np.int64)
        self.unit: int | None = None  # set while the fold is only a count
        self.seen = 0
        self.lost: dict[int, list[int]] = defaultdict(list)  # the positions skipped, by code
        self.created: dict[int, tuple[Any, Any]] = {}  # with their values, by identity
        self.notes = LineageBuffer(scope)
        self.renumbered: Numbers | None = None
        scope.link(self.node, self.parent, self.link)

    def add(self, pairs: Pairs) -> None:
        def crashed(position: int, error: BaseException) -> None:
            at = self.seen + position
            self.scope.crashed(self.step, self.parent, at, pairs.at(position), error)

        codes = self.table.encode(pairs, crashed)
        self.notes.add(codes)
        if len(self.sizes) <= len(self.table):
            self.sizes = np.append(self.sizes, np.zeros(len(self.table) + 1, np.int64))
        np.add.at(self.sizes, codes, 1)
        fresh = len(self.table) + 1 - len(self.held)
        self.held += [_UNSET] * fresh
        counting = pairs.constant and (self.unit is not None or not self.seen)
        if counting and self.operations == ADD and type(pairs.values[0]) is int:
            self.unit = pairs.values[0]
        elif not codes.all():
            hashable = np.flatnonzero(codes)
            values = pick(pairs.values, hashable)
            self.fold(codes[hashable], values, pairs, hashable.tolist())
        elif fresh or not self.fold_by_kernel(codes, pairs.values):
            self.fold(codes, pairs.values, pairs, range(len(pairs)))
        self.seen += len(pairs)

    def fold_by_kernel(self, codes: Numbers, values: list[Any]) -> bool:
        if self.operations is None or len(self.held) > len(values):
            return False
        folded = kernels.fold(self.operations, self.held[1:], codes, values)
        if folded:
            self.held[1:] = folded
        return bool(folded)

    def fold(self, codes: Numbers, values: list[Any], pairs: Pairs, places: Sequence[int]) -> None:
        """Folds the values by their codes. `places` has where each stands among the pairs."""
        loop = _compile_fold(self.body or "merge(a, b)", "create(b)" if self.create else "b")
        create = self.remembering if self.scope.may_retry else self.create
        left_codes, left_values = iter(codes.tolist()), iter(values)
        while operator.length_hint(left_values):
            try:
                loop(self.held, left_codes, left_values, create, self.merge)
            except TRAPPED as raised:
                at = len(values) - operator.length_hint(left_values) - 1
                code, (key, value) = int(codes[at]), pairs.at(places[at])
                error = self.with_frames(raised, code, value)
                earlier = self.sizes[code] - np.count_nonzero(codes[at:] == code)
                others = values[at + 1 : at + 1 + WITNESSES] + values[max(at - WITNESSES, 0) : at]
                if earlier - len(self.lost[code]) != 1 or not self.is_first_at_fault(
                    code, value, others
                ):
                    self.refuse(code, key, self.seen + places[at], value, error)
                elif not self.refuse_first(code, key, self.seen + places[at], value, error):
                    # The record that met it goes first now.
                    self.held[code] = self.start(value, self.remembering)

    def remembering(self, value: Any) -> Any:
        created = self.create(value)
        self.created[id(created)] = created, value
        return created

    def start(self, value: Any, create: Any = None) -> Any:
        return (create or self.create)(value) if self.create else value

    def is_first_at_fault(self, code: int, value: Any, others: list[Any]) -> bool:
        """Whether the key's one value so far gets on with fewer others than the newcomer does."""

        def merges(make: Callable[[], Any], other: Any) -> bool:
            try:
                self.merge(make(), copy.deepcopy(other))
            except TRAPPED:
                return False
            return True

        held, mine, theirs = self.held[code], list(others), list(others)
        if not self.create or id(held) in self.created:
            mine, theirs = [*others, self.first_value(code)], [*others, value]
        old = new = 0
        with contextlib.suppress(Blocked), dry_run():
            old = sum(merges(lambda: copy.deepcopy(held), other) for other in mine)
            new = sum(merges(lambda: self.start(copy.deepcopy(value)), other) for other in theirs)
        return new > old and 2 * old <= len(mine)

    def first_value(self, code: int) -> Any:
        """Unless it was remembered, what `create` made of it has to stand for it."""
        return self.created.get(id(self.held[code]), (None, self.held[code]))[1]

    def refuse(self, code: int, key: Any, position: int, value: Any, error: BaseException) -> None:
        def attempt(pair: Any, fix: Any) -> Any:
            create, merge = self.fitted(fix)
            if self.held[code] is _UNSET:
                return create(_value_of(pair, key))
            return merge(self.held[code], _value_of(pair, key))

        role = "create" if self.held[code] is _UNSET else self.role
        self.crashed(code, position, (key, value), error, Retry(attempt, role))

    def refuse_first(self, code: int, key: Any, met: int, value: Any, error: BaseException) -> bool:
        def attempt(pair: Any, fix: Any) -> Any:
            return self.fitted(fix)[1](self.start(_value_of(pair, key)), value)

        # Without lineage nobody can ask where it stood.
        position = next((at for at in self.notes.where(code) if at not in self.lost[code]), met)
        pair = key, self.first_value(code)
        return self.crashed(code, position, pair, error, Retry(attempt, self.role))

    def crashed(self, code: int, at: int, pair: Any, error: BaseException, retry: Retry) -> bool:
        if retried := self.scope.crashed(self.step, self.parent, at, pair, error, retry):
            self.held[code] = retried[0]
        else:
            self.lost[code].append(at)
        return bool(retried)

    @property
    def role(self) -> str:
        return "merge a value" if self.create else "merge"

    def fitted(self, fix: Any) -> tuple[Any, ...]:
        if fix and self.step.closure:
            return replaced(self.step.closure.thaw(), fix)
        return self.create, self.merge

    def with_frames(self, error: BaseException, code: int, value: Any) -> BaseException:
        """Returns the error with the user's frame, by running an inlined, pure reducer again."""
        try:
            if self.body and self.held[code] is not _UNSET:
                self.merge(self.held[code], value)
        except TRAPPED as again:
            return again
        return error

    def results(self) -> tuple[list[Any], list[Any]]:
        keys, sizes = self.table.keys, self.sizes[1 : len(self.held)]
        self.scope.note_sizes(self.node, keys, sizes)
        if self.unit is not None:
            return keys, [self.unit * size for size in sizes.tolist()]
        if not self.scope.report.crashes:
            return keys, self.held[1:]
        alive = np.array([value is not _UNSET for value in self.held])  # unless `create` raised
        self.renumbered = np.cumsum(alive) * alive
        return pick(keys, alive[1:]), pick(self.held, alive)

    def link(self) -> Codes:
        # A record that the reducer refused keeps its code: the crash owes to its whole key.
        codes = self.notes.whole()
        return Codes(codes if self.renumbered is None else self.renumbered[codes])


def _value_of(pair: Any, key: Any) -> Any:
    corrected, value = pair
    if corrected != key and corrected is not key:
        raise ValueError(f"the record is already under the key {key!r}, which cannot change here")
    return value


@functools.lru_cache(maxsize=256)
def _compile_fold(merge: str, create: str) -> Callable[..., None]:
    namespace: dict[str, Any] = {"UNSET": _UNSET}
    exec(compile(_FOLD.format(merge=merge, create=create), "<bigdebug fold>", "exec"), namespace)
    loop: Callable[..., None] = namespace["fold"]
    return loop
