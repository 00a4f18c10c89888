"""Runs a fused loop over batches, and turns its notes into counts and lineage."""

import bisect
import dataclasses
import functools
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import CodeType
from typing import Any

import numpy as np

from ....analyzer.steps import Each, Node, Step
from ...lineage.links import Fan, Link, Numbers, Slice, narrow
from ..batches import Batch, Pairs, as_list
from ..live.functions import replaced
from ..live.watching import BatchWatch, Watcher
from ..scope import TRAPPED, Halt, Retry, TaskScope
from .loop import Crashes, Note, Part, compile_loop

MOST_STEPS = 32
MOST_FLAT = 4  # Python compiles no more than 20 nested blocks
_FIRST_NOTES: dict[str, Note] = {"filter": "kept", "flat": "ends"}


def run_ending_at(
    last: Step, steps: Mapping[int, Step], may_join: Callable[[int], bool] = lambda _: True
) -> list[Step]:
    """Returns the element-wise steps that fit in one loop with `last`."""
    run: list[Step] = []
    flat, step = 0, last
    while isinstance(step.operator, Each) and len(run) < MOST_STEPS and flat < MOST_FLAT:
        run.append(step)
        flat += step.operator.kind == "flat"
        step = steps[step.parents[0]]
        if not may_join(step.id):
            break
    return run[::-1]


def fused(
    scope: TaskScope,
    steps: Sequence[Step],
    partition: int,
    batches: Iterable[Batch],
    limit: int | None = None,
) -> Iterator[Batch]:
    members = [_Member(scope, step, partition) for step in steps]
    functions = [member.function for member in members]
    taps = [member.tap for member in members]
    ends_in_pairs = members[-1].each.kind == "pair"

    crashes: Crashes = "stop" if scope.settings.on_crash == "stop" else "skip"
    crashes = "retry" if scope.may_retry else crashes

    def crashed(index: int, position: int, value: Any, error: BaseException) -> tuple[Any] | None:
        first = members[0]
        start = first.parent, first.seen + len(batch) - operator.length_hint(records) - 1
        return members[index].crashed(position, value, error, start)

    def retract(index: int, *counts: int) -> None:
        del out[counts[-1] :], values[counts[-1] :]
        for later, count in enumerate(counts[:-1], index + 1):
            members[later].retract(count, notes[later])

    for batch in batches:
        watch = scope.watching and BatchWatch(scope.watching, [each.parent for each in members])
        # Whoever hands the loop its records has shown them to their watchers.
        watchers = [[], *(watch.early[at] if watch else [] for at in range(1, len(members)))]
        parts = (member.guarded(own) for member, own in zip(members, watchers, strict=True))
        loop = compile_loop(tuple(parts), limit is not None, crashes, bool(watch))
        records = iter(as_list(batch))
        notes: list[list[int]] = [[] for _ in members]
        out: list[Any] = []
        values: list[Any] = []
        totals: list[int] = []
        halt = None
        try:
            given = records, functions, taps, watchers, watch
            loop.run(*given, notes, out, values, totals, crashed, retract, limit)
        except Halt as raised:
            halt = raised
        count = len(batch) - operator.length_hint(records)
        for member, noted in zip(members, notes, strict=True):
            count = member.settle(count, totals.pop(0) if member.part.varies else None, noted)
        if out and loop.constant:
            yield Pairs(out, [*loop.constant] * len(out), constant=True)
        elif out:
            yield Pairs(out, values) if ends_in_pairs else out
        # Raised only now: as in Spark, a crash beyond what is asked for never happens.
        if halt:
            raise halt
        if limit is not None and (limit := limit - len(out)) <= 0:
            return


class _Member:
    """One step of the loop."""

    def __init__(self, scope: TaskScope, step: Step, partition: int) -> None:
        assert isinstance(step.operator, Each)
        self.scope, self.step, self.each = scope, step, step.operator
        self.node, self.parent = (step.id, partition), (step.parents[0], partition)
        self.function = scope.functions(step)[0]
        note = _FIRST_NOTES.get(self.each.kind) if scope.tracing else None
        self.tap = scope.tap(step, self.parent)
        expression = scope.expression(step)
        if self.function and (timer := scope.timer(step, self.parent)):
            self.function = timer.of_records(self.function, lazy=self.each.kind == "flat")
            self.tap, expression = timer.enter, None
        self.part = Part(self.each, expression, note, self.tap is not None)
        self.fixed: tuple[Any, Any] = None, None  # the user's latest fix, and its function
        self.seen = self.yielded = 0
        self.lost: list[int] = []  # positions that crashed in this batch
        self.fans: list[Numbers | int] = []  # an int stands for so many records kept
        scope.link(self.node, self.parent, self.link)

    def guarded(self, watchers: list[Watcher]) -> Part:
        guards = tuple(watcher.of_pairs for watcher in watchers)
        return dataclasses.replace(self.part, guards=guards) if guards else self.part

    def crashed(
        self, position: int, value: Any, error: BaseException, start: tuple[Node, int]
    ) -> tuple[Any] | None:
        if self.part.expression:
            error = self.without_inlining(value) or error
        self.lost.append(position)
        retry = Retry(self.attempt, self.each.kind, start)
        at = self.seen + position
        if retried := self.scope.crashed(self.step, self.parent, at, value, error, retry):
            self.lost.pop()
        return retried

    def attempt(self, record: Any, fix: Any) -> tuple[Any, Any]:
        """Returns the record, and its result in a form that can no longer raise."""
        function = self.function
        if fix and self.step.closure:
            self.fixed = self.fixed if fix is self.fixed[0] else (fix, self.fitted(fix))
            function = self.fixed[1]
        result = eval(_template(self.each.template), {"f": function, "x": record})
        if self.each.kind == "pair":
            key, value = result
            return record, (key, value)
        return record, {"filter": bool, "flat": list}.get(self.each.kind, lambda each: each)(result)

    def fitted(self, fix: Any) -> Any:
        assert self.step.closure
        return replaced(self.step.closure.thaw(), fix)[0]

    def retract(self, count: int, noted: list[int]) -> None:
        """Forgets all but the batch's first `count` records."""
        del noted[count if self.part.note == "ends" else bisect.bisect_left(noted, count) :]
        kept = bisect.bisect_left(self.lost, count)
        self.scope.retract(self.parent, self.seen + count, kept < len(self.lost))
        del self.lost[kept:]

    def without_inlining(self, value: Any) -> BaseException | None:
        """Returns the same error with the user's frame in it. Only pure functions are inlined."""
        try:
            eval(_template(self.each.template), {"f": self.function, "x": value})
        except TRAPPED as error:
            return error
        return None

    def settle(self, seen: int, total: int | None, noted: list[int]) -> int:
        """Books a batch of `seen` records, and returns how many came out."""
        yielded = seen - len(self.lost) if total is None else total
        if self.scope.tracing:
            self.fans.append(self.fan(seen, yielded, noted))
        self.seen += seen
        self.yielded += yielded
        self.scope.report.counts[self.node] = self.yielded
        self.lost.clear()
        return yielded

    def fan(self, seen: int, yielded: int, noted: list[int]) -> Numbers | int:
        note = self.part.note
        if note == "ends":
            every = itertools.chain([0], noted, [yielded])  # the last may be cut short
            ends = np.fromiter(every, np.int64, min(seen + 1, len(noted) + 2))
            return narrow(ends[1:] - ends[:-1])
        if note:
            # Listing the rarer outcome costs less.
            rarer: Note = "kept" if 2 * yielded < seen else "dropped"
            self.part = Part(self.each, self.part.expression, rarer, self.part.tapped)
        if yielded == seen:
            return seen
        kept = np.full(seen, note != "kept")
        kept[noted] = note == "kept"
        kept[self.lost] = False
        return kept

    def link(self) -> Link:
        if all(isinstance(fan, int) for fan in self.fans):
            return Slice()
        fans = [np.ones(fan, bool) if isinstance(fan, int) else fan for fan in self.fans]
        return Fan(np.concatenate(fans))


@functools.cache
def _template(template: str) -> CodeType:
    return compile(template, "<bigdebug template>", "eval")
