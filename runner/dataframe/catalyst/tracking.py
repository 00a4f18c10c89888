"""Tags that tell a frame's rows apart, so that they can be followed from any step to any other.

A row's tags say which inputs and groups it came from, and are the same in every replay. Their
digest is the row's identity. A marked step adds it as one more tag, as a source adds its number.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from ....analyzer.errors import Refusal
from ..numbering import Numbers
from ..replaying import NUMBER
from ..udfs import ROW_BY_ROW
from .calls import UdfFinder
from .replay import Replay, Rows, Tags, as_numbers
from .session import Catalyst
from .tagging import Tagged, Tagger, hidden
from .trees import Java, items


class Selection(NamedTuple):
    """Some rows of a step: a source's by their numbers, and any other's by their identities."""

    step: int
    is_source: bool
    tags: Numbers


class NumberedRows(NamedTuple):
    """A step's rows, which the executors keep. A row's position is its rank among them."""

    frame: DataFrame  # a number that rises with the rank, and then the script's columns
    numbers: Numbers
    identities: Numbers
    rows: Rows


@dataclass
class Tracker(Tagger):
    marks: frozenset[int] = frozenset()  # steps, none of them a source
    met: list[int] = field(default_factory=list)  # the sources and marks that tag some rows
    windowed: set[int] = field(default_factory=set)  # those of them that pass through a window

    def tag(self, plan: Java, is_root: bool = True, step: int = -1) -> Tagged:
        earlier = len(self.met)
        rows = super().tag(plan, is_root, step)
        if plan.nodeName() == "Window":
            self.windowed.update(self.met[earlier:])
        for mark in self._marks_on([plan]):
            self.met.append(mark)
            rows = self._with(rows, self.identity(rows), mark)
        return rows

    def identity(self, rows: Tagged) -> Java:
        return self.catalyst.digest(self._keys(rows))

    def loses(self, step: int) -> bool:
        """Returns whether the tags lose track of that step's rows, so that any may matter."""
        return step in self.whole or step not in self.met

    def _keys(self, rows: Tagged) -> list[Java]:
        return [tag.column for tag in rows.tags if tag.owner not in self.marks]

    def _source(self, plan: Java, row: Java) -> Tagged:
        rows = super()._source(plan, row)
        self.met += [tag.owner for tag in rows.tags if isinstance(tag.owner, int)]
        return rows

    def _opaque(self, plan: Java) -> Tagged:
        return self._apart(super()._opaque(plan), items(plan.output()))

    def _note_whole(self, plan: Java) -> None:
        super()._note_whole(plan)
        self.whole.update(self._marks_on(self.catalyst.nodes(plan)))

    def _expand(self, plan: Java, child: Tagged) -> Tagged:
        old = plan.child().outputSet()
        new = [column for column in items(plan.output()) if not old.contains(column)]
        return self._apart(super()._expand(plan, child), new)

    def _flatmapgroupsinpandas(self, plan: Java, child: Tagged) -> Tagged:
        return self._apart(super()._flatmapgroupsinpandas(plan, child), items(plan.output()))

    def _marks_on(self, nodes: Iterable[Java]) -> list[int]:
        found = (step for node in nodes for step in self.catalyst.marks(node))
        return [step for step in found if step in self.marks] if self.marks else []


class TrackedReplay(Replay):
    """A replay of the whole input, in which rows have identities."""

    tagger: Tracker

    def with_identities(self, identities: Numbers) -> Rows:
        chosen = self.catalyst.among(self.tagger.identity(self.tagged), identities.tolist())
        return self.query(self.tagged, where=chosen)

    def identities_holding(self, known: Tags) -> Numbers:
        """Returns the identities of the outputs that have one of these tags."""
        return self.holding(self.tagged, known, self.tagger.identity(self.tagged))

    def numbered(self) -> NumberedRows:
        """Computes the outputs, and has the executors keep them."""
        catalyst = self.catalyst
        tags = [catalyst.named(self.tagger.identity(self.tagged)), *hidden(self.tagged)]
        columns = catalyst.extended(self.plan.output(), tags)
        rows = catalyst.frame(catalyst.plan("Project", columns, self.tagged.plan))
        names = [f"_{index}" for index in range(len(rows.columns))]
        own, ours = names[: -len(tags)], names[-len(tags) :]
        kept = rows.toDF(*names).withColumn(NUMBER, F.monotonically_increasing_id())
        kept = catalyst.keep(kept)
        table = catalyst.arrow(kept.select(NUMBER, *ours)).sort_by("_0")
        numbers, identities, *rest = map(as_numbers, table.columns)
        lines = np.stack(rest, 1) if rest else np.empty((len(numbers), 0), np.int64)
        return NumberedRows(kept.select(NUMBER, *own), numbers, identities, self.from_hidden(lines))

    def arguments(self, finder: UdfFinder, udf: int, row: Selection) -> list[Any]:
        """Returns what the udf of that term is given for that row."""
        catalyst = self.catalyst
        for spot in (each for each in reversed(self.tagger.spots) if each.merged is None):
            for term, call in finder.within(spot.expressions):
                if term == udf and not catalyst.holds(call, "AGGREGATE_EXPRESSION"):
                    plan = _filtered(catalyst, spot.rows.plan, row, keep=True)
                    given = catalyst.arguments(call)
                    if finder.udf_of(udf).kind not in ROW_BY_ROW:
                        return [each.to_pandas() for each in catalyst.table(plan, given).columns]
                    for values in catalyst.rows(plan, given):
                        return list(values)
        raise Refusal("The next step's function is not called with that row by itself.")


def restricted(
    catalyst: Catalyst, frame: DataFrame, selections: Iterable[Selection], keep: bool
) -> DataFrame:
    """Returns the frame as if those steps had only the selected rows, or all but them."""
    plan = catalyst.analysed(frame)
    for each in selections:
        marked = [node for node in catalyst.nodes(plan) if each.step in catalyst.marks(node)]
        if not marked:
            raise Refusal("Spark merges that step with the next. Trace back to the inputs first.")
        plan = catalyst.replaced(plan, [(_filtered(catalyst, n, each, keep), n) for n in marked])
    return catalyst.frame(plan)


def _filtered(catalyst: Catalyst, node: Java, selection: Selection, keep: bool) -> Java:
    tracker = Tracker(catalyst)
    rows = tracker.tag_sharing(node, {})
    tag = rows.tags[0].column if selection.is_source else tracker.identity(rows)
    chosen = catalyst.among(tag, selection.tags.tolist())
    kept = catalyst.where(rows.plan, chosen if keep else catalyst.make("Not", chosen))
    return catalyst.plan("Project", node.output(), kept)
