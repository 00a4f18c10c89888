"""Transformations that bring equal or neighbouring keys together."""

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal, Self

from ....analyzer.steps import Combine, Each, Group, Join, Number, Sort
from ...stages.hashing import portable_hash
from ..calls import traced
from ..shipped import keyed
from ..shipped.rows import ResultIterable
from .core import Core, recipe_of
from .narrow import Narrow, Unary
from .recipe import Partitioner, Placement, Recipe, union_placement, unite
from .xorshift import first_below

Binary = Callable[[Any, Any], Any]
Hasher = Callable[[Any], int]
SAMPLES_PER_RANGE = 20.0
MOVED_TOGETHER = 10  # `repartition` deals out batches of this many records


@traced
class Shuffles(Narrow):
    def partitionBy(self, numPartitions: int | None, partitionFunc: Hasher = portable_hash) -> Self:
        partitioner = Partitioner(self._reducers(numPartitions), partitionFunc)
        if self._recipe.partitioner == partitioner:
            return self
        return self._derive(self._recipe.shuffled(partitioner))

    def combineByKey(
        self,
        createCombiner: Unary | None,
        mergeValue: Binary,
        mergeCombiners: Binary,
        numPartitions: int | None = None,
        partitionFunc: Hasher = portable_hash,
    ) -> Self:
        partitioner = Partitioner(self._reducers(numPartitions), partitionFunc)
        combined = self._recipe.pairs().then(Combine(), createCombiner, mergeValue, keeps=True)
        if combined.partitioner == partitioner:
            return self._derive(combined)
        merged = combined.shuffled(partitioner).then(Combine(), None, mergeCombiners, keeps=True)
        return self._derive(merged)

    def reduceByKey(
        self, func: Binary, numPartitions: int | None = None, partitionFunc: Hasher = portable_hash
    ) -> Self:
        return self.combineByKey(None, func, func, numPartitions, partitionFunc)

    def aggregateByKey(
        self,
        zeroValue: Any,
        seqFunc: Binary,
        combFunc: Binary,
        numPartitions: int | None = None,
        partitionFunc: Hasher = portable_hash,
    ) -> Self:
        create = keyed.starting_from(zeroValue, seqFunc)
        return self.combineByKey(create, seqFunc, combFunc, numPartitions, partitionFunc)

    def foldByKey(
        self,
        zeroValue: Any,
        func: Binary,
        numPartitions: int | None = None,
        partitionFunc: Hasher = portable_hash,
    ) -> Self:
        return self.aggregateByKey(zeroValue, func, func, numPartitions, partitionFunc)

    def distinct(self, numPartitions: int | None = None) -> Self:
        marked = self._then(Each("map", "(x, None)"))
        return marked.reduceByKey(keyed.first, numPartitions).keys()

    def groupByKey(
        self, numPartitions: int | None = None, partitionFunc: Hasher = portable_hash
    ) -> Self:
        placed, partitioner = (
            self._recipe,
            Partitioner(self._reducers(numPartitions), partitionFunc),
        )
        if placed.partitioner != partitioner:
            placed = placed.shuffled(partitioner, grouped=True)
        groups = self._derive(placed.pairs().then(Group(), keeps=True))
        return groups._then(Each("map", "(x[0], f(x[1][0]))"), ResultIterable, keeps=True)

    def groupBy(
        self, f: Unary, numPartitions: int | None = None, partitionFunc: Hasher = portable_hash
    ) -> Self:
        return self.keyBy(f).groupByKey(numPartitions, partitionFunc)

    def cogroup(self, other: Core, numPartitions: int | None = None) -> Self:
        return self._cogroup([other], numPartitions)

    def groupWith(self, other: Core, *others: Core) -> Self:
        return self._cogroup([other, *others], None)

    def join(self, other: Core, numPartitions: int | None = None) -> Self:
        return self._join("inner", other, numPartitions)

    def leftOuterJoin(self, other: Core, numPartitions: int | None = None) -> Self:
        return self._join("left", other, numPartitions)

    def rightOuterJoin(self, other: Core, numPartitions: int | None = None) -> Self:
        return self._join("right", other, numPartitions)

    def fullOuterJoin(self, other: Core, numPartitions: int | None = None) -> Self:
        return self._join("full", other, numPartitions)

    def subtractByKey(self, other: Core, numPartitions: int | None = None) -> Self:
        return self._join("anti", other, numPartitions)

    def subtract(self, other: Core, numPartitions: int | None = None) -> Self:
        return self._as_keys(self).subtractByKey(self._as_keys(other), numPartitions).keys()

    def intersection(self, other: Core) -> Self:
        groups = self._bring_together(Group(), [self._as_keys(self), self._as_keys(other)], None)
        return groups._then(Each("filter", "x[1][0] and x[1][1]")).keys()

    def sortByKey(
        self, ascending: bool = True, numPartitions: int | None = None, keyfunc: Unary | None = None
    ) -> Self:
        count = self._reducers(numPartitions)
        if count == 1:
            placed = self._merged(1) if self._recipe.partitions > 1 else self
            return placed._sorted(ascending, keyfunc)
        if not (size := sum(self._sizes())):
            return self
        sample = self.sample(False, min(count * SAMPLES_PER_RANGE / size, 1.0), 1).keys()
        keys = sorted(self._job.collect(sample._recipe.step(), "internal"), key=keyfunc)
        bounds = [keys[int(len(keys) * index / count)] for index in range(1, count)]
        placed = self.partitionBy(count, keyed.by_range(bounds, keyfunc, ascending))
        return placed._sorted(ascending, keyfunc)

    def sortBy(
        self, keyfunc: Unary, ascending: bool = True, numPartitions: int | None = None
    ) -> Self:
        return self.keyBy(keyfunc).sortByKey(ascending, numPartitions).values()

    def repartitionAndSortWithinPartitions(
        self,
        numPartitions: int | None = None,
        partitionFunc: Hasher = portable_hash,
        ascending: bool = True,
        keyfunc: Unary | None = None,
    ) -> Self:
        return self.partitionBy(numPartitions, partitionFunc)._sorted(ascending, keyfunc)

    def repartition(self, numPartitions: int) -> Self:
        return self.coalesce(numPartitions, shuffle=True)

    def coalesce(self, numPartitions: int, shuffle: bool = False) -> Self:
        if not numPartitions > 0:
            raise ValueError("Number of partitions must be positive.")
        if not shuffle:
            return self._merged(numPartitions)
        firsts = (first_below(numPartitions, part) + 1 for part in range(self._recipe.partitions))
        numbered = self._recipe.then(Number(tuple(first * MOVED_TOGETHER for first in firsts)))
        dealt = numbered.then(Each("pair", f"(x[1] // {MOVED_TOGETHER}, x[0])"))
        return self._derive(dealt.shuffled(Partitioner(numPartitions))).values()

    def _sorted(self, ascending: bool, keyfunc: Unary | None) -> Self:
        key = partial(keyed.of_key, keyfunc) if keyfunc else operator.itemgetter(0)
        return self._then(Sort(reverse=not ascending), key, keeps=True)

    def _as_keys(self, rdd: Core) -> Self:
        return self._derive(recipe_of(rdd).then(Each("map", "(x, None)")))

    def _cogroup(self, others: Sequence[Core], count: int | None) -> Self:
        groups = self._bring_together(Group(), [self, *others], count)
        sides = ", ".join(f"f(x[1][{side}])" for side in range(len(others) + 1))
        return groups._then(Each("map", f"(x[0], ({sides}))"), ResultIterable, keeps=True)

    def _join(
        self, how: Literal["inner", "left", "right", "full", "anti"], other: Core, count: int | None
    ) -> Self:
        return self._bring_together(Join(how), [self, other], count)

    def _bring_together(self, how: Group | Join, rdds: Sequence[Core], count: int | None) -> Self:
        """Shuffles each side alone, which gives the same order as PySpark's grouped union."""
        job, sides = self._job, [recipe_of(rdd) for rdd in rdds]
        united = union_placement(sides)
        width = united.partitioner.numPartitions if united else sum(s.partitions for s in sides)
        target = Partitioner(self._reducers(count, width))
        aligned = bool(united and united.visible and united.partitioner == target)
        if united and united.partitioner != target and how not in _IN_LEFT_ORDER:
            return self._interleaved(how, sides, united, target)
        steps = []
        for side in sides:
            pairs = side.pairs("(x[0], x[1])")  # a third element is dropped, as by `mapValues`
            stays = aligned or (side.is_stored and side.placement == Placement(target))
            steps.append(pairs.afresh() if stays else pairs.shuffled(target, grouped=True).step())
        placement = united if aligned else Placement(target)
        return self._derive(Recipe.of(job, job.add(how, steps), placement))

    def _interleaved(
        self, how: Group | Join, sides: Sequence[Recipe], united: Placement, target: Partitioner
    ) -> Self:
        """Sides that are partitioned alike, but not as wanted, reach a reducer by turns."""
        tagged = [
            side.then(Each("map", f"(x[0], ({tag}, x[1]))")).step()
            for tag, side in enumerate(sides)
        ]
        groups = unite(tagged, united, self._job).shuffled(target).then(Group(), keeps=True)
        untag = partial(keyed.untag, len(sides))
        lists = self._derive(groups.then(Each("map", "(x[0], f(x[1][0]))"), untag, keeps=True))
        if isinstance(how, Group):
            return lists
        return lists.flatMapValues(partial(keyed.outer_product, how.how == "full"))


_IN_LEFT_ORDER = (Join("inner"), Join("left"), Join("anti"))
