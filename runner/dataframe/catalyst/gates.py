"""The rows that a filter, a join, an explode or a limit drops."""

import functools
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from ....analyzer.search.records import Records
from ..numbering import Numbers, numbers_of
from .replay import ABSENT, Replay, Rows
from .session import Catalyst
from .tagging import Gate, Tagged, join_keys
from .trees import Java, items

MOST_BESIDE = 100_000  # rows whose values are fetched


class GateRows:
    """The rows that reach one gate of a replay."""

    def __init__(
        self,
        replay: Replay,
        gate: Gate,
        outputs: Rows | None = None,
        inputs: Records | None = None,
        with_frames: bool = True,
    ) -> None:
        """Only the rows that lead to `outputs`, and that come from one of `inputs`, count.

        `with_frames` counts those that are only in the frame of such a row's window.
        """
        self._with_frames = with_frames
        self.replay, self.gate, self._catalyst = replay, gate, replay.catalyst
        self._outputs, self._inputs = outputs, inputs

    def failing(self, limit: int) -> Rows:
        """Returns the rows that a filter or an explode drops."""
        catalyst, node, (rows,) = self._catalyst, self.gate.node, self.gate.sides
        if self.gate.kind == "explode":
            size = catalyst.make("Size", node.generator().child(), False)
            condition = catalyst.make("GreaterThan", size, catalyst.literal(0))
        else:
            condition = node.condition()
        holds = catalyst.make("EqualNullSafe", condition, catalyst.literal(True))
        where = catalyst.make("And", self._chosen(rows), catalyst.make("Not", holds))
        return self.replay.query(rows, [], where, limit)

    def dropped(self, side: int, limit: int) -> tuple[Rows, list[Any]]:
        """Returns the rows of a join's side with no match (in an anti join, with one), and keys."""
        catalyst, gate = self._catalyst, self.gate
        own, other = gate.sides[side], gate.sides[1 - side]
        kind = catalyst.join_type("semi" if gate.how == "anti" else "anti")
        plan = catalyst.changed(gate.node, left=own.plan, right=other.plan, joinType=kind)
        return self._keyed(Tagged(plan, own.tags), side, self._chosen(own), limit)

    def entering(self, side: int, limit: int) -> tuple[Rows, list[Any]]:
        """Returns the rows of a join's side, chosen or not, and their keys."""
        return self._keyed(self.gate.sides[side], side, None, limit)

    def sources(self, side: int) -> list[int]:
        """Returns the steps whose rows reach that side without being merged."""
        return [tag.owner for tag in self.gate.sides[side].tags if isinstance(tag.owner, int)]

    def _keyed(self, rows: Tagged, side: int, where: Java, limit: int) -> tuple[Rows, list[Any]]:
        """A join that requires no equality has no keys. An array or a struct is given as text."""
        columns = [_uncast(pair[side]) for pair in join_keys(self.gate.node)]
        found = self.replay.query(rows, columns, where, limit)
        keys = (tuple(str(v) if type(v) in (list, dict) else v for v in e) for e in found.listed())
        return found, [each if len(each) > 1 else each[0] for each in keys if each]

    def _chosen(self, rows: Tagged) -> Java:
        catalyst = self._catalyst
        found = catalyst.literal(self._inputs is None)
        for column, owner, _ in rows.tags:
            if self._inputs and isinstance(owner, int) and (own := self._inputs.at(owner)):
                found = catalyst.make("Or", found, catalyst.among(column, numbers_of(own).tolist()))
        if self._outputs is None:
            return found
        behind = (self._behind[tag.reading or tag.owner] for tag in rows.tags)
        return catalyst.make("And", found, _only(catalyst, rows, behind))

    @functools.cached_property
    def _behind(self) -> dict[object, Numbers]:
        """The tags that the outputs come from, by their level or the place where they were read."""
        found: dict[object, Numbers] = defaultdict(lambda: np.empty(0, np.int64))

        def spread(place: Tagged, rows: Rows) -> None:
            for tag, tags in zip(place.tags, rows.tags.T, strict=True):
                key = tag.reading or tag.owner
                found[key] = np.union1d(found[key], tags[tags != ABSENT])

        assert self._outputs is not None
        spread(self.replay.tagged, self._outputs)
        for level in reversed(self.replay.tagger.levels):
            if len(found[level]) and (self._with_frames or not level.window):
                spread(level.rows, self.replay.entering(level, found[level])[1])
        return found


def values_beside(selection: Replay, rows: Rows, count: int) -> list[tuple[int, tuple[Any, ...]]]:
    """Returns the last `count` columns that were selected beside those rows, by their positions."""
    if len(selection.tagged.tags) != len(rows.owners):
        return []  # the selection has a step that cannot be traced
    positions = {tuple(tags): at for at, tags in enumerate(rows.tags.tolist())}
    where = _only(selection.catalyst, selection.tagged, map(np.unique, rows.tags.T))
    columns = items(selection.plan.output())[-count:]
    found = selection.query(selection.tagged, columns, where, MOST_BESIDE)
    pairs = zip(map(tuple, found.tags.tolist()), found.listed(), strict=True)
    own = ((positions[tags], values) for tags, values in pairs if tags in positions)
    return sorted(own, key=lambda each: each[0])


def without_last_limit(replay: Replay) -> tuple[DataFrame, int] | None:
    """Returns the frame without the last limit that follows all joins, and that limit's step."""
    catalyst, node, step = replay.catalyst, replay.plan, -1
    while len(children := items(node.children())) == 1:
        step = min(catalyst.marks(node), default=step)
        if node.nodeName() == "GlobalLimit":
            plan = catalyst.replaced(replay.plan, [(node.child().child(), node)])
            return catalyst.frame(plan), step
        node = children[0]
    return None


def _only(catalyst: Catalyst, rows: Tagged, allowed: Iterable[Numbers]) -> Java:
    """Returns the condition that each of a row's tags is null or among those allowed for it."""
    make, found = catalyst.make, catalyst.literal(True)
    for tag, numbers in zip(rows.tags, allowed, strict=True):
        among = catalyst.among(tag.column, numbers.tolist() or [ABSENT + 1])
        found = make("And", found, make("Or", make("IsNull", tag.column), among))
    return found


def _uncast(expression: Java) -> Java:
    return _uncast(expression.child()) if expression.nodeName() == "Cast" else expression
