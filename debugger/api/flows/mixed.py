"""The flow of a job that crosses between RDDs and DataFrames, by `toDF` or `.rdd`."""

import dataclasses
import functools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ....analyzer.fields import likeness
from ....analyzer.findings import Input
from ....analyzer.search.records import Records, Ref
from ....analyzer.steps import Split
from ....runner.branch import Branch
from .flow import Change, Flow, Function


class Feed(NamedTuple):
    """Its outputs are the records of a source."""

    flow: Flow
    in_place: bool  # each keeps its partition and position
    passage: frozenset[int] = frozenset()  # the steps that PySpark adds on the way


class MixedFlow:
    def __init__(self, last: Flow, feeds: dict[int, Feed]) -> None:
        self._last, self._feeds, self.root = last, feeds, last.root
        self._parts = [last, *(feed.flow for feed in feeds.values())]
        self.steps = last.steps.union(*(f.flow.steps - f.passage for f in feeds.values()))
        self.sources = (last.sources - feeds.keys()).union(*(p.sources for p in self._parts[1:]))
        self._pairs = functools.cache(self._pair)

    def all_at(self, step: int) -> Records:
        return self._owner(step).all_at(step)

    def follow(self, records: Records, steps: set[int], forward: bool) -> tuple[Records, bool]:
        verdicts = []

        def along(part: Flow, start: Records, ends: set[int]) -> Records:
            start, ends = start.at(*part.steps, part.root), ends & {*part.steps, part.root}
            found, exact = (
                part.follow(start, ends, forward) if start and ends else (Records(), True)
            )
            verdicts.append(exact)
            return found

        def crossed(source: int, start: Records) -> Records:
            found, exact = self._cross(source, start, forward) if start else (start, True)
            verdicts.append(exact)
            return found

        found, start = Records(), records
        for source, (feed, _, _) in self._feeds.items():
            if forward:
                found |= along(feed, records, steps)
                if steps & self._last.steps:
                    start |= crossed(source, along(feed, records, {feed.root}))
            elif steps & feed.steps:
                handed = crossed(source, along(self._last, records, {source}))
                found |= along(feed, records | handed, steps)
        return found | along(self._last, start, steps), all(verdicts)

    def values(self, records: Records) -> dict[Ref, Any]:
        return {
            ref: v for part, own in self._shared(records) for ref, v in part.values(own).items()
        }

    def matching(self, records: Records, holds: Callable[[Any], bool]) -> Records:
        return Records().union(*(part.matching(own, holds) for part, own in self._shared(records)))

    def has_lines(self, step: int) -> bool:
        return step in self.sources and self._owner(step).has_lines(step)

    def lines(self, records: Records) -> dict[Ref, Input]:
        return {ref: v for part, own in self._shared(records) for ref, v in part.lines(own).items()}

    def line(self, step: int, file: Split, number: int) -> Records:
        return self._owner(step).line(step, file, number)

    def functions(self, step: int) -> list[Function]:
        return self._owner(step).functions(step)

    def rerun(self, change: Change) -> Branch:
        given, crashes = {}, []
        for source, (feed, _, _) in self._feeds.items():
            own = _within(change, feed)
            if (own.records or own.functions) and source not in change.records.steps:
                given[source], more = feed.rerun(own)
                crashes += more
        made = self._last.rerun(dataclasses.replace(_within(change, self._last), given=given))
        return Branch(made.outputs, crashes + made.crashes)

    def call(self, record: Records, step: int, run: Callable[..., Any]) -> Any:
        return self._owner(step).call(record, step, run)

    def notes(self) -> Iterator[str]:
        return iter(dict.fromkeys(note for part in self._parts for note in part.notes()))

    def _owner(self, step: int) -> Flow:
        return next(part for part in self._parts if step in part.steps)

    def _shared(self, records: Records) -> Iterator[tuple[Flow, Records]]:
        return ((self._owner(step), records.at(step)) for step in records.steps)

    def _cross(self, source: int, records: Records, forward: bool) -> tuple[Records, bool]:
        feed = self._feeds[source]
        if feed.in_place:
            step = source if forward else feed.flow.root
            return Records({(step, at): each for (_, at), each in records.positions.items()}), True
        found, exact = [], True
        for outputs, read, is_sure in self._pairs(source):
            start, end = (outputs, read) if forward else (read, outputs)
            if hits := sum(ref in records for ref in start):
                found += end
                exact &= is_sure and hits == len(start)
        return Records.of(*found), exact

    def _pair(self, source: int) -> list[tuple[list[Ref], list[Ref], bool]]:
        """The feed's outputs, the source's records that are the same rows, and whether any are.

        Spark has computed them anew. If the order differs, equal rows cannot be told apart.
        """
        feed, last = self._feeds[source].flow, self._last
        outputs, read = (
            {ref: likeness(row) for ref, row in sorted(part.values(part.all_at(step)).items())}
            for part, step in ((feed, feed.root), (last, source))
        )
        if list(read.values()) == list(outputs.values())[: len(read)]:
            return [([output], [ref], True) for output, ref in zip(outputs, read, strict=False)]
        groups: dict[str, tuple[list[Ref], list[Ref]]] = defaultdict(lambda: ([], []))
        for side, rows in enumerate((outputs, read)):
            for ref, alike in rows.items():
                groups[alike][side].append(ref)
        every = list(outputs)
        return [(own or every, refs, bool(own)) for own, refs in groups.values()]


def _within(change: Change, part: Flow) -> Change:
    functions = {step: fix for step, fix in change.functions.items() if step in part.steps}
    return Change(change.records.at(*part.steps), change.keep, functions)
