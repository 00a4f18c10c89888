"""Other records to compare a failure with."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass

from ...analyzer.search.influence import Norm, Oddity, text_fields
from ...analyzer.search.records import Records, Ref
from ..dataflow.protocol import Dataflow, Lineage

LARGEST_UNIT = 8  # inputs; more come only of coarse lineage
ENOUGH = 12  # sets
REFERENCE_RUNS, RUN_LENGTH = 24, 12  # lines are read in runs, which is much quicker


def thinned(
    dataflow: Dataflow,
    records: Records,
    lineage: Lineage,
    count: int,
    choose: Callable[[Records, int], list[Ref]] = Records.sample,
) -> Records:
    """Returns a few times `count` traced inputs, cut after the joins so that the sides match."""
    while len(lineage.inputs) > 4 * count:
        whole, records = records, dataflow.parts(records, lineage)
        if len(records) > count or records == whole:  # or else they have the same lineage
            records = Records.of(*choose(records, count))
            lineage = dataflow.trace(records)
    return lineage.inputs


@dataclass(frozen=True)
class Pool:
    """Units: the inputs that make one contribution to an output, such as a joined pair."""

    by_output: list[list[Records]]

    @classmethod
    def behind(cls, dataflow: Dataflow, records: Records, lineage: Lineage | None = None) -> "Pool":
        if not records:
            return cls([])
        inputs = thinned(
            dataflow, records, lineage or dataflow.trace(records), dataflow.cost.controls
        )
        trial = dataflow.trial(inputs)
        merged = [*trial.contributions(), {}]
        last = Records.of(*next((each for each in reversed(merged) if each), ()))
        units = [trial.origins(Records.of(ref)) for ref in last.sample(4 * dataflow.cost.controls)]
        if not units or any(len(unit) > LARGEST_UNIT for unit in units):
            units = [Records.of(ref) for ref in inputs]
        remaining, groups = dict.fromkeys(units), []
        for output in Records.of(*trial.outputs).sample(dataflow.cost.controls):
            origins = trial.origins(Records.of(output))
            if group := [unit for unit in remaining if not unit - origins]:
                groups.append(group)
                remaining = {unit: None for unit in remaining if unit not in group}
        return cls(groups + [[unit] for unit in remaining])

    def sets(self, size: int) -> list[Records]:
        """Returns sets of up to `size` units that meet in one output, from each output in turn."""
        chunks = (
            [group[start : start + size] for start in range(0, len(group), size)]
            for group in self.by_output
        )
        found = filter(None, itertools.chain.from_iterable(itertools.zip_longest(*chunks)))
        chosen = sorted(found, key=len, reverse=True)
        if len(full := [units for units in chosen if len(units) == size]) >= ENOUGH:
            chosen = full  # smaller sets skip the reducer, which would then look guilty
        return [Records().union(*units) for units in chosen]


class Usual:
    """What the raw records of each source look like."""

    def __init__(self, dataflow: Dataflow) -> None:
        self._dataflow = dataflow
        self._sample = functools.cache(self._read_sample)
        self._norm = functools.cache(self._norm_without)
        self.oddity = functools.cache(self._oddity)

    def odd_among(self, inputs: Records) -> Records:
        return Records.of(*(ref for ref in inputs if self.oddity(ref).striking))

    def _oddity(self, ref: Ref) -> Oddity:
        norm = self._norm(ref[0], ref if ref in self._sample(ref[0]) else None)
        return norm.oddity(text_fields(self._dataflow.describe(Records.of(ref))[ref].text))

    def _norm_without(self, step: int, ref: Ref | None) -> Norm:
        return Norm(fields for each, fields in self._sample(step).items() if each != ref)

    def _read_sample(self, step: int) -> dict[Ref, object]:
        source = self._dataflow.inputs().at(step)
        # The first line is left out of a long source, as it may be a header.
        first = int(len(source) > RUN_LENGTH)
        starts = range(first, len(source), max(len(source) // REFERENCE_RUNS, RUN_LENGTH))
        sample = Records().union(*(source.slice(start, start + RUN_LENGTH) for start in starts))
        described = self._dataflow.describe(sample)
        return {ref: text_fields(record.text) for ref, record in described.items()}
