"""Counts how the rows of each join match. Sides are grouped by key first, so nothing blows up."""

import functools
import json
import operator
from collections.abc import Iterator
from typing import Any

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from .....analyzer.detectors.join_matches import GROWTH
from .....analyzer.detectors.observations import JoinCounts, KeyRows
from .....analyzer.logical import uses
from .....analyzer.logical.expressions import Expression, refer
from .....analyzer.logical.lineage import dependencies
from .....analyzer.logical.nodes import Aggregate, JoinOn, LogicalPlan, Union, Unknown
from .....analyzer.search.records import Records
from ...experiments import is_met
from .counting import Frames, as_json, can_select
from .sampling import FrameSampler

ROUNDING = 0.011  # of weights that add up to one
KEYS = 5000  # of each side, among which the nearest are looked for


def join_counts(sampler: FrameSampler) -> Iterator[JoinCounts]:
    joins = [
        _Join(sampler, node, keys)
        for node in sampler.frame_nodes
        if isinstance(node, JoinOn) and node.how != "anti" and (keys := uses.equal_keys(node))
        if all(map(can_select, (*keys[0], *keys[1])))
    ]
    met = _counted(Frames(sampler, sampler.sample), joins) if joins and sampler.failing else {}
    if sampler.failing:
        joins = [e for e, own in met.items() if own["pairs"] != 1 and own["left"] + own["right"]]
    for join, counts in _counted(Frames(sampler, sampler.whole), joins).items() if joins else ():
        is_felt = not sampler.failing or is_met(met[join]["pairs"], counts["pairs"])
        if is_felt and (counts["pairs"] or join.needs_matches):
            yield join.observation(counts)


def _counted(frames: Frames, joins: list["_Join"]) -> dict["_Join", dict[str, Any]]:
    questions = {}
    for join in joins:
        with frames.noting(join.node.step):
            left, right = (join.grouped(frames, side) for side in (0, 1))
            if left is not None and right is not None:
                questions[join] = join.node.step, functools.partial(_matches, left, right)
    return frames.answers(questions)


def _matches(left: DataFrame, right: DataFrame) -> DataFrame:
    names = left.columns[:-1]
    left = left.withColumnRenamed("count", "left")
    right = right.toDF(*(f"_{name}" for name in names), "right")
    equal = functools.reduce(operator.and_, (F.col(name) == F.col(f"_{name}") for name in names))
    product = F.col("left") * F.col("right")
    busiest = F.struct(
        F.least("left", "right"), product, as_json(*names).alias("key"), "left", "right"
    )
    matches = left.join(right, equal).agg(
        F.coalesce(F.sum(product), F.lit(0)).alias("pairs"), F.max(busiest).alias("busiest")
    )
    for side, name in (left, "left"), (right, "right"):
        matches = matches.crossJoin(side.agg(F.coalesce(F.sum(name), F.lit(0)).alias(name)))
    return matches


class _Join:
    def __init__(
        self, sampler: FrameSampler, node: JoinOn, keys: tuple[list[Expression], list[Expression]]
    ) -> None:
        self._sampler, self.node, self._keys = sampler, node, keys
        self._texts: list[tuple[Any, str]] = []  # each key that Spark gave, with its JSON

    def grouped(self, frames: Frames, side: int, *more: Expression) -> DataFrame | None:
        keys = frames.after(self.node.inputs[side], [*self._keys[side], *more])
        return None if keys is None else keys.groupBy(*keys.columns).count()

    @property
    def needs_matches(self) -> bool:
        """False for an outer join whose optional columns do not bear on the outputs."""
        if (side := {"left": 1, "right": 0}.get(self.node.how)) is None:
            return True
        used = self._sampler.used_fields(self.node.inputs[side])
        return bool(set(used) - dependencies(self._keys[side]).fields)

    def observation(self, counts: dict[str, Any]) -> JoinCounts:
        node, sampler, own = self.node, self._sampler, counts["busiest"]
        sizes = counts["left"], counts["right"]
        earlier = (each for side in node.inputs for each in side.walk() if each.step != node.step)
        is_later_round = any(_spot(each) == _spot(node) for each in earlier)
        in_sql = node.condition and node.condition.location and node.condition.location.fragment
        return JoinCounts(
            *sampler.about(node.step),
            [node.condition if in_sql and node.condition else node.keyword or node],
            sizes,
            counts["pairs"],
            own and KeyRows(self._key(own["key"]), own["left"], own["right"]),
            self._some_keys,
            self._examples,
            functools.partial(self._wants_pairs, max(sizes)),
            is_later_round or uses.looks_for_unmatched(node, sampler.plan(node.step)),
            uses.has_default(node, sampler.plan(node.step)),
        )

    def _key(self, text: str) -> Any:
        parts = tuple(json.loads(text).values())
        self._texts.append((key := parts[0] if len(parts) == 1 else parts, text))
        return key

    def _some_keys(self) -> tuple[list[Any], list[Any]]:
        frames, found = Frames(self._sampler, self._sampler.whole), []
        with frames.at(self.node.step):
            for side in 0, 1:
                keys = self.grouped(frames, side)
                assert keys is not None
                texts = keys.select(as_json(*keys.columns[:-1]).alias("key")).orderBy("key")
                found.append([self._key(text) for (text,) in texts.take(KEYS)])
        return found[0], found[1]

    def _examples(self, *keys: Any) -> Records:
        if failing := self._sampler.failing:
            return failing.sample
        frames = Frames(self._sampler, self._sampler.whole)

        def having(side: int, frames: Frames) -> DataFrame:
            rows = frames.after(self.node.inputs[side], self._keys[side])
            assert rows is not None
            texts = [text for key, text in self._texts if key == keys[side]]
            return rows.where(as_json(*rows.columns).isin(texts))

        found = (frames.examples(self.node.step, functools.partial(having, e), 2) for e in (0, 1))
        return Records().union(*(inputs for _, inputs in found))

    def _wants_pairs(self, larger: int) -> bool:
        node, frames = self.node, Frames(self._sampler, self._sampler.whole)
        later = list(uses.onward(node, self._sampler.plan(node.step)))
        if node.how == "semi" or uses.is_self_join(node) or uses.compares_sides(node, later):
            return True
        end = later.pop() if later and isinstance(later[-1], Aggregate | Union | Unknown) else None
        with frames.at(node.step):
            if isinstance(end, Aggregate):
                sides = (self._is_kept_apart(frames, side, end) for side in (0, 1))
                if uses.ignores_repeats(end) or any(sides):
                    return True
            if any(self._is_shared_out(frames, side) for side in (0, 1)):
                return True
            last = next((e for e in map(frames.rows, later[::-1]) if e is not None), None)
            return last is not None and last.limit(GROWTH * larger).count() < GROWTH * larger

    def _is_shared_out(self, frames: Frames, side: int) -> bool:
        """Whether that side has a weight, or a divisor, that shares a row out among its matches."""
        own, keys = self.node.inputs[side], self._keys[side]
        used = self._sampler.used_fields(own)
        weights = [refer(e) for e in own.schema if e in used and e.type.is_number]
        rows = frames.after(own, [*keys, *weights]) if weights else None
        if rows is None:
            return False
        columns = [F.col(each).cast("double") for each in rows.columns[len(keys) :]]
        shares = [e for each in columns for e in (each, each / 100, F.try_divide(F.lit(1), each))]
        gaps = (F.coalesce(F.abs(F.sum(each) - 1), F.lit(1)) for each in shares)
        by_key = rows.groupBy(*rows.columns[: len(keys)]).agg(*gaps)
        by_key = by_key.toDF(*(f"_{at}" for at in range(len(by_key.columns))))
        [widest] = by_key.agg(*map(F.max, by_key.columns[len(keys) :])).collect()
        return bool(min(widest) < ROUNDING)

    def _is_kept_apart(self, frames: Frames, side: int, merge: Aggregate) -> bool:
        """Whether the rows that share a key on that side all go to different groups."""
        grouped_by = dependencies(merge.keys).fields
        own = [refer(each) for each in self.node.inputs[side].schema if each in grouped_by]
        counts = self.grouped(frames, side, *own) if own else None
        return counts is not None and counts.where(F.col("count") > 1).isEmpty()


def _spot(node: LogicalPlan) -> tuple[str, int, int]:
    return node.call.file, node.call.line, node.call.column
