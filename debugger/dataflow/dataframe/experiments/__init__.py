"""Experiments on a job of DataFrames. Spark computes a sample, and udfs are called here."""

from collections.abc import Callable, Generator, Iterator
from typing import Any

from .....analyzer.detectors import observations
from . import joins, ordering, udfs
from .sampling import FrameSampler, on_spark

_EXPERIMENTS: dict[type, Callable[[FrameSampler], Iterator[observations.Observation]]] = {
    observations.Comparisons: ordering.comparisons,
    observations.JoinSide: joins.join_sides,
    observations.Randomness: udfs.randomness,
    observations.UdfResults: udfs.udf_results,
}


class FrameExperiments(FrameSampler):
    def observe(self, kind: type) -> Generator[Any, None, None]:
        if kind in _EXPERIMENTS:
            with self.gaps.noting(self.about(self.step)[2]), on_spark():
                yield from _EXPERIMENTS[kind](self)
