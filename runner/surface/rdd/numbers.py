"""Actions that count and summarise. Each ends in a step that holds the very number returned."""

import itertools
import math
import operator
from collections.abc import Sequence
from functools import partial
from typing import Any

from ....analyzer.steps import Each
from ..calls import traced
from ..shipped import partitions, statistics
from ..shipped.statistics import BoundedFloat, StatCounter
from .actions import TOTAL, Actions
from .narrow import Unary
from .shuffles import Binary


@traced
class Numbers(Actions):
    def count(self) -> Any:
        return self._added(partitions.count)

    def sum(self) -> Any:
        return self._added(sum)

    def stats(self) -> Any:
        return self._summary(StatCounter, StatCounter.mergeStats)

    def mean(self) -> Any:
        return self._summary(StatCounter, StatCounter.mergeStats, "x.mean()")

    def variance(self) -> Any:
        return self._summary(StatCounter, StatCounter.mergeStats, "x.variance()")

    def stdev(self) -> Any:
        return self._summary(StatCounter, StatCounter.mergeStats, "x.stdev()")

    def sampleVariance(self) -> Any:
        return self._summary(StatCounter, StatCounter.mergeStats, "x.sampleVariance()")

    def sampleStdev(self) -> Any:
        return self._summary(StatCounter, StatCounter.mergeStats, "x.sampleStdev()")

    def countApprox(self, timeout: int, confidence: float = 0.95) -> Any:
        return self.count()

    def sumApprox(self, timeout: int, confidence: float = 0.95) -> BoundedFloat:
        total = float(self.sum())
        return BoundedFloat(total, 1.0, total, total)

    def meanApprox(self, timeout: int, confidence: float = 0.95) -> BoundedFloat:
        mean = self.map(float).mean()
        return BoundedFloat(mean, 1.0, mean, mean)

    def countApproxDistinct(self, relativeSD: float = 0.05) -> Any:
        if relativeSD < 0.000017:
            raise ValueError("relativeSD should be greater than 0.000017")
        return self.distinct().count()

    def histogram(self, buckets: int | Sequence[Any]) -> tuple[Sequence[Any], list[int]]:
        if isinstance(buckets, int):
            if buckets < 1:
                raise ValueError("number of buckets must be >= 1")
            known = self.filter(statistics.is_known)
            spans = known._then(Each("map", "(x, x)"))
            low, high = spans._reduce(statistics.widen, "internal")
            if low == high or buckets == 1:
                return [low, high], [known.count()]
            width = _width_for(low, high, buckets)
            edges: Sequence[Any] = [*(index * width + low for index in range(buckets)), high]
        elif isinstance(buckets, list | tuple):
            edges, width = buckets, _width_of(buckets)
        else:
            raise TypeError("buckets should be a list or tuple or number(int or long)")
        tally = partial(statistics.tally, edges, width)
        return edges, self._summary(tally, statistics.add_tallies)

    def _added(self, measure: Unary) -> Any:
        partials = self._recipe.then(TOTAL, partial(partitions.whole, measure))
        total = partial(partitions.fold, operator.add, 0)
        return self._job.conclude(partials.step(), "value", (TOTAL, (total,)))[0]

    def _summary(self, measure: Unary, merge: Binary, result: str | None = None) -> Any:
        self._need_partitions()
        partials = self._recipe.then(TOTAL, partial(partitions.whole, measure))
        merged = TOTAL, (partial(partitions.reduce, merge),)
        shaped = [(Each("map", result), ())] if result else []
        return self._job.conclude(partials.step(), "value", merged, *shaped)[0]


def _width_for(low: Any, high: Any, buckets: int) -> Any:
    try:
        width = (high - low) / buckets
    except TypeError:
        raise TypeError("Can not generate buckets with non-number in RDD") from None
    if math.isinf(width):
        raise ValueError("Can not generate buckets with infinite value")
    return int(width) if int(width) * buckets == high - low else (high - low) * 1.0 / buckets


def _width_of(edges: Sequence[Any]) -> Any:
    """Returns the common width of these buckets, if they have one."""
    if len(edges) < 2:
        raise ValueError("buckets should have more than one value")
    if not all(map(statistics.is_known, edges)):
        raise ValueError("can not have None or NaN in buckets")
    if sorted(edges) != list(edges):
        raise ValueError("buckets should be sorted")
    if len(set(edges)) < len(edges):
        raise ValueError("buckets should not contain duplicated values")
    try:
        widths = [high - low for low, high in itertools.pairwise(edges)]
    except TypeError:
        return None
    return (edges[-1] - edges[0]) / len(widths) if max(widths) - min(widths) < 1e-10 else None
