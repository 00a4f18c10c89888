"""Joins the inputs of a failure with the whole of the smallest table that they come from."""

import functools
from collections.abc import Iterator
from typing import Any

from .....analyzer.detectors.observations import JoinSide
from .....analyzer.search.records import Records, Ref
from .sampling import LOOKUP, FrameSampler


def join_sides(sampler: FrameSampler) -> Iterator[JoinSide]:
    sources = sampler.trials.sources
    inputs = sampler.failing.inputs if sampler.failing else Records()
    tables = sorted((sources[step].all for step in inputs.steps), key=len)
    if len(tables) < 2 or len(table := tables[0]) > LOOKUP or len(inputs & table) < 2:
        return
    trial = sampler.trials.trial(inputs | table)

    def origins(*refs: Ref) -> Records:
        return trial.origins(Records.of(*refs))

    for join in trial.joins():
        left, right = ({r: k[0] if len(k) == 1 else k for r, k in e.items()} for e in join.sides)
        for side, facing in (left, right), (right, left):
            if side and origins(next(iter(side))).steps == table.steps:
                about = sampler.about(sampler.trials.step_of_join(join.number), origins)
                yield JoinSide(*about, side, set(facing.values()), functools.partial(_size, side))


def _size(side: dict[Ref, Any]) -> tuple[int, int]:
    return len(set(side.values())), len(side)
