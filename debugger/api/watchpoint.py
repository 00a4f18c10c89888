"""Watchpoints, as the user reads them."""

import itertools
import os
from collections.abc import Callable

from ...analyzer.closures import dumps
from ...analyzer.errors import Refusal
from ...analyzer.oracles.checks import Guard, Predicate
from ...analyzer.steps import Node
from ...reports.text import counted
from ...runner.stages.live.channel import ControlChannel
from ...runner.stages.live.functions import NAMED, Written
from ...runner.stages.live.watching import TALLIES, Watch, WatchCounts
from ..dataflow.addresses import At
from .table import Table

LIMIT = 100
MOST = 100_000
_ids = itertools.count()


class Watchpoint:
    """A guard that workers check on a step's records. They send back only the first matches."""

    def __init__(
        self,
        at: At,
        guard: Guard,
        limit: int,
        tell: Callable[[int, tuple[At, Watch] | None], None],
        channel: Callable[[], ControlChannel | None],
    ) -> None:
        if not 0 <= limit <= MOST:
            raise Refusal(f"A watchpoint keeps from 0 to {MOST:,} matches, not {limit:,}.")
        self.id, self.at, self.limit = next(_ids), at, limit
        self._tell, self._channel = tell, channel
        self.guard = guard

    @property
    def guard(self) -> Guard:
        """The condition. A new one sees every later record, and its matches start afresh."""
        return self._guard

    @guard.setter
    def guard(self, guard: Guard) -> None:
        if isinstance(guard, str) and NAMED.fullmatch(guard.strip()):  # as the file is now
            holds = Predicate.parse(
                "the guard", Written.parse(guard).make(), os.path.basename(guard)
            )
        else:
            holds = Predicate.parse("the guard", guard)
        try:
            watch = Watch(str(next(_ids)), dumps(holds), self.limit)
        except Exception as error:
            raise Refusal(f"The guard cannot be sent to the workers: {error}") from None
        self._tell(self.id, (self.at, watch))
        self._guard, self._words, self._name = guard, holds.text, watch.name

    @property
    def count(self) -> int:
        """All the matches so far, kept or not."""
        return sum(tally.count for tally in self._tallies())

    @property
    def errors(self) -> str:
        """How often the guard raised, and the first time that it did. Empty if it never has."""
        return _errors(self._tallies())

    def matches(self) -> Table:
        tallies = self._tallies()
        kept = itertools.chain.from_iterable(tally.matches for tally in tallies)
        rows = [(at, sent.value) for at, sent in enumerate(itertools.islice(kept, self.limit))]
        count = sum(tally.count for tally in tallies)
        place = getattr(self.at, "line", self.at)
        title = f"{counted(count, 'record')} at {place} matched {self._words}"
        errors = _errors(tallies)
        return Table(("#", "record"), list(rows), count, title, [errors] if errors else [])

    def remove(self) -> None:
        self._tell(self.id, None)

    def __repr__(self) -> str:
        return repr(self.matches())

    def _repr_html_(self) -> str:
        return self.matches()._repr_html_()

    def _tallies(self) -> list[WatchCounts]:
        """Returns each partition's counts. If several actions computed one, the highest is kept."""
        if not (channel := self._channel()):
            return []
        topic = f"{TALLIES}-{self._name}"
        read = filter(None, (channel.read(topic, name) for name in channel.names(topic)))
        fullest: dict[Node, WatchCounts] = {
            tally.node: tally for tally in sorted(read, key=lambda t: (t.count, t.failures))
        }
        return [fullest[node] for node in sorted(fullest)]


def _errors(tallies: list[WatchCounts]) -> str:
    failures = sum(tally.failures for tally in tallies)
    first = next((tally.failure for tally in tallies if tally.failure), "")
    return first and f"The guard raised on {counted(failures, 'record')}, first {first}"
