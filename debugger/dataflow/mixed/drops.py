"""Searches each part of a mixed job for dropped records."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ....analyzer.oracles.wanted import Match, Wanted
from ....analyzer.search.records import Records
from ..drops import Drop, DropSearch, EmptyStep, Tracing
from ..protocol import Dataflow
from .crossing import Downstream


class MixedDropSearch(DropSearch):
    def __init__(
        self,
        last: Downstream,
        feeds: Mapping[int, Dataflow],
        trace: Tracing,
        fed: Callable[[int, Records], Records],
        wanted: Wanted,
        search: Callable[[Dataflow, Wanted], DropSearch],
    ) -> None:
        """`trace` leads from the last part's inputs to the job's, and `fed` from the job's
        outputs to those of the feed of a step.
        """
        self._last, self._trace, self._fed = search(last, wanted), trace, fed
        self._feeds = {s: search(feed, _through(last, s, wanted)) for s, feed in feeds.items()}
        # Each question about a feed takes a trial of the last part, which may be a Spark job.
        earlier = list(self._feeds.values())
        self._parts = [*earlier, self._last] if last.cost.is_local else [self._last, *earlier]

    @property
    def trials(self) -> int:
        return sum(part.trials for part in self._parts)

    @property
    def is_thorough(self) -> bool:
        return all(part.is_thorough for part in self._parts)

    def confirmed(self) -> Drop | None:
        return self._first(lambda part: part.confirmed())

    def cut_off(self) -> Drop | None:
        return self._first(lambda part: part.cut_off())

    def mentioning(self) -> Drop | None:
        return self._first(lambda part: part.mentioning())

    def first_empty(self) -> EmptyStep | None:
        if not (empty := self._last.first_empty()):
            return None
        earlier = self._feeds[empty.step].first_empty() if empty.step in self._feeds else None
        return earlier or empty._replace(drop=empty.drop.traced(self._trace))

    def null_padded(self, inputs: Records, outputs: Records) -> list[Drop]:
        found = [each.traced(self._trace) for each in self._last.null_padded(inputs, outputs)]
        for step, feed in self._feeds.items():
            found += feed.null_padded(inputs, self._fed(step, outputs))
        return found

    def _first(self, ask: Callable[[DropSearch], Drop | None]) -> Drop | None:
        return next((self._own(part, drop) for part in self._parts if (drop := ask(part))), None)

    def _own(self, part: DropSearch, drop: Drop) -> Drop:
        return drop.traced(self._trace) if part is self._last else drop


def _through(last: Downstream, step: int, wanted: Wanted) -> Wanted:
    """Returns what is wanted of a feed: records of which the last part makes a wanted output."""

    def find(records: Sequence[Any]) -> list[Match]:
        if not records:
            return []
        admitted, own = last.admit(step, records), last.inputs()
        trial = last.trial(admitted | (own - own.at(step)))
        refs, positions = list(trial.outputs), {ref: at for at, ref in enumerate(admitted)}
        return [
            match._replace(position=positions[origin])
            for match in wanted.among(list(trial.outputs.values()))
            for origin in trial.origins(Records.of(refs[match.position])) & admitted
        ]

    return dataclasses.replace(wanted, find=find, is_portable=False)
