"""Experiments on a job of DataFrames. Spark computes a sample, and udfs are called here."""

from collections.abc import Callable, Generator, Iterator
from typing import Any

from .....analyzer.detectors import observations
from . import conditions, files, joins, matches, nulls, ordering, splits, udfs
from .sampling import FrameSampler, on_spark

_EXPERIMENTS: dict[type, Callable[[FrameSampler], Iterator[observations.Observation]]] = {
    observations.Comparisons: ordering.comparisons,
    observations.Disjunction: conditions.disjunctions,
    observations.HeaderLines: files.header_lines,
    observations.JoinCounts: matches.join_counts,
    observations.JoinSide: joins.join_sides,
    observations.Misreading: files.misreadings,
    observations.NullColumn: nulls.null_columns,
    observations.NulledField: nulls.nulled_fields,
    observations.QuotedSeparators: splits.quoted_separators,
    observations.Randomness: udfs.randomness,
    observations.UdfResults: udfs.udf_results,
}


class FrameExperiments(FrameSampler):
    def observe(self, kind: type) -> Generator[Any, None, None]:
        if kind in _EXPERIMENTS:
            with self.gaps.noting(self.about(self.step)[2]), on_spark():
                yield from _EXPERIMENTS[kind](self)
