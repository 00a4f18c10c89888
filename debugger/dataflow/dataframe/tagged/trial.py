"""Trials whose rows carry tags. Those of a batch run as one query."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from .....analyzer.search.records import Records, Ref
from .....runner.dataframe.catalyst.joins import has_outer_join
from .....runner.dataframe.catalyst.replay import Replay, Rows
from .....runner.dataframe.rebuild import Changes
from .....runner.dataframe.replayed import ReplayedUdf
from .....runner.dataframe.run import Build, Make
from .....runner.dataframe.selecting import Selection
from ...protocol import JoinKeys
from ..trial import FrameTrial, FrameTrials, Question
from . import batch
from .batch import Batch


class TaggedTrials(FrameTrials):
    @functools.cached_property
    def has_outer_join(self) -> bool:
        return has_outer_join(self.run.whole.replay(self.term))

    def step_of_join(self, number: int) -> int:
        return self.run.whole.replay(self.term).tagger.gates[number].step

    def batched(self, sets: Sequence[Records], changes: Changes) -> list[FrameTrial]:
        if changes:
            Batch(self.run, sets).build.rebuilder[self.term]  # for the edit to take frames from
        made = Batch(self.run, sets, changes)
        return [TaggedTrial(self, made, number) for number in range(len(sets))]

    def frame(self, inputs: Records, term: int) -> DataFrame:
        return Batch(self.run, [inputs]).frame(term)

    def computes(self, frame: DataFrame, udf: int) -> bool:
        return udf in self.run.whole.udfs.computed(frame)

    def examples(
        self, build: Build, term: int, question: Question, most: int, traced: int
    ) -> tuple[list[Any], Records]:
        replay = build.replay(term, lambda _: question(build).limit(most))
        rows, tags = replay.outputs
        return rows, replay.origins(tags[:traced])


class TaggedTrial(FrameTrial):
    """Its own records are named by negative steps, one for each set of rows that it gives."""

    batch: Batch

    @functools.cached_property
    def _named(self) -> list[tuple[Replay, Rows]]:
        return []

    def origins(self, records: Records) -> Records:
        found = Records()
        for (step, _), positions in records.positions.items():
            replay, rows = self._named[~step]
            found |= replay.origins(rows[list(positions)]) | self.inputs.at(*replay.tagger.whole)
        return found

    def every_udf_call(self) -> Iterator[tuple[ReplayedUdf, int]]:
        for index in range(len(self.batch.ask(self.number, self.term, batch.calls)[0])):
            found, _, number = self.batch.ask(self.number, self.term, batch.fetched(index))
            yield found, number

    def rows(self, term: int, make: Make | None = None) -> list[Any]:
        return self._rows_at(term, make)[0]

    def behind(self, selection: Selection, positions: list[int]) -> Records:
        _, rows, replay = self._rows_at(self.run.recording.term_of(selection.node.step), selection)
        return replay.origins(rows[positions])

    def _rows_at(self, term: int, make: Make | None = None) -> tuple[list[Any], Rows, Replay]:
        (values, rows), replay, number = self.batch.ask(self.number, term, batch.outputs, make)
        own = np.flatnonzero(rows.trials == number)
        return [values[at] for at in own], rows[own], replay

    def _define(self) -> None:
        self.batch.build.spark.activate()
        self.batch.build.rebuilder[self.term]

    def _outputs(self) -> dict[Ref, Any]:
        if self.batch.changes and len(self.batch.sets) == 1:  # nothing asks for their origins
            found = self.batch.frame(self.term).collect()
            return {(-1, 0, at): row for at, row in enumerate(found)}
        values, rows, replay = self._rows_at(self.term)
        return self._name(replay, rows, values)

    def _merged(self) -> list[dict[Ref, Any]]:
        levels, replay, number = self.batch.ask(self.number, self.term, batch.merged)
        own = (rows[rows.trials == number] for rows in levels)
        named = [self._name(replay, rows, rows.listed()) for rows in own if rows]
        merges = any(each.is_merge and not each.is_in_subquery for each in replay.tagger.levels)
        return named if named and merges else [*named, self.outputs]

    def _joined(self, outer: bool) -> list[JoinKeys]:
        joins, replay, number = self.batch.ask(self.number, self.term, batch.joined)

        def own(side: Rows) -> dict[Ref, Any]:
            rows = side[side.trials == number]
            return self._name(replay, rows, rows.listed())

        return [JoinKeys(gate, list(map(own, sides)), outer) for gate, sides, outer in joins]

    def _name(self, replay: Replay, rows: Rows, values: list[Any]) -> dict[Ref, Any]:
        self._named.append((replay, rows))
        return {(-len(self._named), 0, at): value for at, value in enumerate(values)}

    def _made_of(self, term: int, source: Ref) -> list[Any]:
        values, rows, replay = self._rows_at(term)
        if source[0] in replay.tagger.whole:
            return values
        known = replay.descent(Records.of(source))
        # Its own rows say more than those that have it in a frame or a subquery.
        own = rows.holding({source[0]: known[source[0]]})
        return [values[at] for at in np.flatnonzero(own if own.any() else rows.holding(known))]
