"""Actions that return records, or fold them into a value.

Whatever PySpark merges on the driver is a step here too, so that the result can be traced.
"""

import math
import operator
import random
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from ....analyzer.steps import Combine, Each, Number, Opaque, Sort
from ...effects.guard import Blocked, despite
from ..calls import traced
from ..shipped import partitions
from .narrow import Unary
from .recipe import Recipe
from .shuffles import Binary, Shuffles

if TYPE_CHECKING:
    from ...store.record import ActionKind

TOTAL = Opaque(total=True)
EMPTY = "Can not reduce() empty RDD"
LARGEST_SAMPLE = sys.maxsize - int(10 * math.sqrt(sys.maxsize))


@traced
class Actions(Shuffles):
    def collect(self) -> list[Any]:
        return self._job.collect(self._recipe.step())

    def collectAsMap(self) -> dict[Any, Any]:
        return dict(self.collect())

    def collectWithJobGroup(
        self, groupId: str, description: str, interruptOnCancel: bool = False
    ) -> list[Any]:
        warnings.warn("collectWithJobGroup is deprecated", FutureWarning, stacklevel=3)
        return self.collect()

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Any]:
        return self._job.stream(self._recipe.step(), self._job.call)

    def take(self, num: int) -> list[Any]:
        return self._job.take(self._recipe.afresh(), num)

    def first(self) -> Any:
        for record in self.take(1):
            return record
        raise ValueError("RDD is empty")

    def isEmpty(self) -> bool:
        return not self._job.take(self._recipe.afresh(), 1, "internal")

    def lookup(self, key: Any) -> list[Any]:
        values = self._then(Each("filter", "f(x[0])"), partial(operator.eq, key)).values()
        chosen = [self.partitioner(key)] if self.partitioner else None
        return self._job.collect(values._recipe.step(), partitions=chosen)

    def top(self, num: int, key: Unary | None = None) -> list[Any]:
        self._need_partitions()
        return self._ranked(Sort(reverse=True, limit=max(num, 0)), key, "records")

    def takeOrdered(self, num: int, key: Unary | None = None) -> list[Any]:
        if num < 0:
            raise ValueError("top N cannot be negative.")
        return self._ranked(Sort(limit=num), key, "records") if num else []

    def max(self, key: Unary | None = None) -> Any:
        return _only(self._ranked(Sort(reverse=True, limit=1), key, "value"))

    def min(self, key: Unary | None = None) -> Any:
        return _only(self._ranked(Sort(limit=1), key, "value"))

    def takeSample(self, withReplacement: bool, num: int, seed: int | None = None) -> list[Any]:
        if num < 0:
            raise ValueError("Sample size cannot be negative.")
        if num > LARGEST_SAMPLE:
            raise ValueError(f"Sample size cannot be greater than {LARGEST_SAMPLE}.")
        if not num or not (size := sum(self._sizes())):
            return []
        generator, pool = random.Random(seed), self
        if withReplacement or num < size:
            fraction = _ample_fraction(num, size, withReplacement)
            pool = self.sample(withReplacement, fraction, seed).cache()
            while (size := sum(pool._sizes())) < num:
                seed = generator.randint(0, sys.maxsize)
                pool = self.sample(withReplacement, fraction, seed).cache()
        order = list(range(size))
        generator.shuffle(order)
        ranks = {position: rank for rank, position in enumerate(order[:num])}
        return self._job.conclude(
            pool._recipe.step(),
            "records",
            (Number((0,)), ()),
            (Each("filter", "f(x[1])"), (frozenset(ranks).__contains__,)),
            (Sort(), (partial(partitions.rank, ranks),)),
            (Each("map", "x[0]"), ()),
        )

    def foreach(self, f: Unary) -> None:
        self.foreachPartition(partial(partitions.for_each, f))

    def foreachPartition(self, f: Unary) -> None:
        job, step = self._job, self._recipe.afresh()
        try:
            job.consume(step, "effect", partial(partitions.exhaust, f))
        except Blocked as blocked:  # what the function would have been given can still be judged
            with despite(blocked):
                job.driver.record.actions.pop()
                job.consume(step, "effect", partial(partitions.exhaust, iter))
            raise

    def reduce(self, f: Binary) -> Any:
        return self._reduce(f, "value")

    def fold(self, zeroValue: Any, op: Binary) -> Any:
        return self.aggregate(zeroValue, op, op)

    def aggregate(self, zeroValue: Any, seqOp: Binary, combOp: Binary) -> Any:
        partials = self._recipe.then(TOTAL, partial(partitions.fold, seqOp, zeroValue))
        merge = partial(partitions.fold, combOp, zeroValue)
        return _only(self._job.conclude(partials.step(), "value", (TOTAL, (merge,))))

    def treeReduce(self, f: Binary, depth: int = 2) -> Any:
        partials = self._then(TOTAL, partial(partitions.reduce, f))
        # An empty partition still takes its key's place in the order of a reducer.
        boxed = partials.glom()._tree(partial(partitions.merge_boxes, f), depth)
        merge = (TOTAL, (partial(partitions.reduce, f),))
        results = self._job.conclude(boxed.step(), "value", (Each("flat", "x"), ()), merge)
        return _only(results, "Cannot reduce empty RDD.")

    def treeAggregate(self, zeroValue: Any, seqOp: Binary, combOp: Binary, depth: int = 2) -> Any:
        partials = self._then(TOTAL, partial(partitions.fold, seqOp, zeroValue))
        top = self._derive(partials._tree(combOp, depth))
        return top.reduce(combOp) if self._recipe.partitions else zeroValue

    def reduceByKeyLocally(self, func: Binary) -> dict[Any, Any]:
        return dict(self._combine_here("x", func))

    def countByValue(self) -> dict[Any, int]:
        return defaultdict(int, self._combine_here("(x, 1)", operator.add))

    def countByKey(self) -> dict[Any, int]:
        return defaultdict(int, self._combine_here("(x[0], 1)", operator.add))

    def _ranked(self, sort: Sort, key: Unary | None, kind: "ActionKind") -> list[Any]:
        functions = (key,) if key else ()
        best = self._recipe.then(sort, *functions)
        return self._job.conclude(best.step(), kind, (sort, functions))

    def _reduce(self, f: Binary, kind: "ActionKind") -> Any:
        merge = partial(partitions.reduce, f)
        partials = self._recipe.then(TOTAL, merge)
        return _only(self._job.conclude(partials.step(), kind, (TOTAL, (merge,))))

    def _tree(self, merge: Binary, depth: int) -> Recipe:
        """Merges the one record of each partition, level by level, until few are left."""
        if depth < 1:
            raise ValueError(f"Depth cannot be smaller than 1 but got {depth}.")
        level, width = self, float(self._recipe.partitions)
        scale = max(math.ceil(width ** (1 / depth)), 2)
        while width > scale + width / scale:
            width /= scale
            keys = tuple(part % int(width) for part in range(level._recipe.partitions))
            keyed = level._then(Number(keys, 0))._then(Each("map", "(x[1], x[0])"))
            level = keyed.reduceByKey(merge, int(width)).values()
        return level._recipe

    def _combine_here(self, template: str, merge: Binary) -> list[Any]:
        self._need_partitions()
        combined = self._recipe.then(Each("pair", template)).then(Combine(), None, merge)
        tail = (Each("pair", "x"), ()), (Combine(), (None, merge))
        return self._job.conclude(combined.step(), "records", *tail)

    def _need_partitions(self) -> None:
        if not self._recipe.partitions:
            raise ValueError(EMPTY)


def _only(results: list[Any], if_empty: str = EMPTY) -> Any:
    if not results:
        raise ValueError(if_empty)
    return results[0]


def _ample_fraction(wanted: int, size: int, with_replacement: bool) -> float:
    """Returns Spark's sampling rate for getting at least `wanted` records, almost surely."""
    fraction = wanted / size
    if with_replacement:
        return fraction + (9 if wanted < 12 else 5) * math.sqrt(fraction / size)
    margin = -math.log(5e-05) / size
    return min(1, fraction + margin + math.sqrt(margin * margin + 2 * margin * fraction))
