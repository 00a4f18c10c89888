"""Computes a frame again with some of its filters and joins letting every row through."""

import contextlib
import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from ....analyzer.search.budget import Budget
from ....runner.dataframe.catalyst.errors import SparkError
from ....runner.dataframe.catalyst.replay import ABSENT, Owner, Replay, Rows
from ....runner.dataframe.catalyst.session import Java, items
from ....runner.dataframe.catalyst.tagging import Tagged
from ....runner.dataframe.numbering import Numbers
from ....runner.dataframe.rebuild import Rebuilder
from ...dataflow.dataframe.flow import FrameDataflow
from ..goals import Goal

CHUNK = 10_000  # rows
ENOUGH = 50  # outputs, beyond one for each that is looked for

# For some rows of the frame: the positions of those that make an output of the goal, and which.
Meeting = Callable[[Goal, list[Any]], Iterable[tuple[int, int, Any]]]


def directly(goal: Goal, rows: list[Any]) -> Iterator[tuple[int, int, Any]]:
    numbers = enumerate(map(goal.which, rows))
    return ((at, number, rows[at]) for at, number in numbers if number is not None)


@dataclass
class Passage:
    """Outputs that appear once some gates are open."""

    opened: tuple[int, ...]
    replay: Replay
    rows: Rows
    outputs: dict[int, Any]  # by the goal's numbers

    def leads_to_them(self, rows: Tagged) -> Java:
        """A condition on rows that come earlier in the plan."""
        catalyst, found = self.replay.catalyst, self.replay.catalyst.literal(True)
        for tag in rows.tags:
            among = catalyst.among(tag.column, self._behind[tag.owner].tolist() or [ABSENT + 1])
            either = catalyst.make("Or", catalyst.make("IsNull", tag.column), among)
            found = catalyst.make("And", found, either)
        return found

    @functools.cached_property
    def _behind(self) -> dict[Owner, Numbers]:
        found: dict[Owner, Numbers] = defaultdict(lambda: np.empty(0, np.int64))

        def spread(rows: Rows) -> None:
            for owner, tags in zip(rows.owners, rows.tags.T, strict=True):
                found[owner] = np.union1d(found[owner], tags[tags != ABSENT])

        spread(self.rows)
        for level in reversed(self.replay.tagger.levels):
            if len(found[level]):
                spread(self.replay.entering(level, found[level])[1])
        return found


@dataclass
class Hunt:
    dataflow: FrameDataflow
    goal: Goal
    budget: Budget
    meeting: Meeting = directly
    trials: int = 0
    thorough: bool = True  # no replay raised, and no step was opaque

    def passages(self) -> list[Passage]:
        """One for each gate that alone loses an output. Failing that, the fewest that do so."""
        self.thorough &= not self.dataflow.replay.tagger.whole
        gates = range(len(self.dataflow.replay.tagger.gates))
        if found := list(filter(None, (self._passage((gate,)) for gate in gates))):
            return found
        best = self._passage(tuple(gates)) if len(gates) > 1 else None
        for gate in gates:
            if best and len(best.opened) > 2:
                best = self._passage(tuple(each for each in best.opened if each != gate)) or best
        return [best] if best else []

    def beyond_limit(self) -> tuple[Passage, Java] | None:
        """What the frame would have without its last limit, and that limit."""
        plan = self.dataflow.replay.plan
        while len(children := items(plan.children())) == 1 and plan.nodeName() != "GlobalLimit":
            plan = children[0]
        if plan.nodeName() != "GlobalLimit":
            return None
        catalyst = self.dataflow.replay.catalyst

        def unlimited(_: Rebuilder) -> DataFrame:
            pairs = [(plan.child().child(), plan)]
            return catalyst.frame(catalyst.replaced(self.dataflow.replay.plan, pairs))

        found = self._passage((), unlimited)
        return (found, plan) if found else None

    def _passage(self, opened: tuple[int, ...], make: Any = None) -> Passage | None:
        self.budget.check()
        self.trials += 1
        replay = self.dataflow.run.whole.replay(self.dataflow.term, make, opened)
        tags, outputs = list[tuple[int, ...]](), dict[int, Any]()
        with contextlib.suppress(*SparkError):  # a filter may be there to keep such rows out
            stream = replay.stream()
            while len(tags) < ENOUGH and (chunk := list(itertools.islice(stream, CHUNK))):
                self.budget.check()
                for at, number, output in self.meeting(self.goal, [row for row, _ in chunk]):
                    if number not in outputs or len(tags) < ENOUGH:
                        tags.append(chunk[at][1])
                        outputs.setdefault(number, output)
            return Passage(opened, replay, replay.from_hidden(tags), outputs) if tags else None
        self.thorough = False
        return None
