"""Counts how the records of a join match, where the run's counts or a sample give cause to."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .....analyzer.detectors.join_matches import GROWTH
from .....analyzer.detectors.observations import JoinCounts, KeyRows
from .....analyzer.display import show
from .....analyzer.search.records import Records
from .....analyzer.steps import Combine, Each, Join, Route, Step
from ...experiments import is_met
from .pipeline import pipe
from .sampling import Sampler, spot

KEYS = 5000  # of each side, among which the nearest are looked for
PAIRED = 12  # values of each side, whose pairs are followed


def join_counts(sampler: Sampler) -> Iterator[JoinCounts]:
    """In a loop, only the first round is looked at, since the last may well match nothing."""
    joins = {spot(e.call): e for e in sorted(sampler.steps, key=lambda e: -e.id) if _is_join(e)}
    for step in sorted(joins.values(), key=lambda each: each.id):
        steps = [sampler.run.record.steps[each] for each in (step.id, *step.parents)]
        if any(len(each.totals) < each.partitions for each in steps):
            continue  # the action did not need all of it
        made, *sizes = (sum(each.totals.values()) for each in steps)
        has_grown = made >= GROWTH * max(sizes)
        if not all(sizes) or not (has_grown or made == _unmatched(step, *sizes)):
            continue
        replay = sampler.sample(step).replay
        met = [Counter(pair[0] for pair in replay.at(each).values()) for each in step.parents]
        if (_pairs(*met) and not has_grown) or (sampler.failing and not any(met)):
            continue
        sides = [_key_counts(sampler, step, each) for each in step.parents]
        if not sampler.failing or is_met(_pairs(*met), _pairs(*sides)):
            yield _observation(sampler, step, *sides)


def _is_join(step: Step) -> bool:
    """Other calls, such as `cartesian` and `zip`, are made of joins too."""
    return isinstance(step.operator, Join) and step.call.method.lower().endswith("join")


def _unmatched(step: Step, left: int, right: int) -> int:
    """Returns how many records the join makes if nothing matches."""
    assert isinstance(step.operator, Join)
    return {"left": left, "right": right, "full": left + right}.get(step.operator.how, 0)


def _pairs(left: Counter[Any], right: Counter[Any]) -> int:
    return sum(count * right[key] for key, count in left.items())


def _key_counts(sampler: Sampler, join: Step, side: int) -> Counter[Any]:
    found = Counter[Any]()
    for each in sampler.run.scan(sampler.stage_of[join.id], _count_keys, side).values():
        found.update(each)
    return found


def _count_keys(_: int, pairs: Iterator[Any]) -> Counter[Any]:
    return Counter(pair[0] for pair in pairs)


def _observation(
    sampler: Sampler, step: Step, left: Counter[Any], right: Counter[Any]
) -> JoinCounts:
    shared = (KeyRows(key, count, right[key]) for key, count in left.items() if key in right)
    busiest = max(shared, key=lambda e: (min(e.left, e.right), e.left * e.right), default=None)
    return JoinCounts(
        *sampler.about(step),
        [step.call],
        (left.total(), right.total()),
        _pairs(left, right),
        busiest,
        lambda: (list(itertools.islice(left, KEYS)), list(itertools.islice(right, KEYS))),
        functools.partial(_examples, sampler, step),
        lambda: bool(busiest and _wants_pairs(sampler, step, busiest.key)),
        step.operator != Join("inner") and _is_filtered(sampler, step),
        step.operator != Join("inner"),
    )


def _is_filtered(sampler: Sampler, step: Step) -> bool:
    """A filter straight after an outer join usually asks which records found no match."""
    return any(
        each.operator == Each("filter") for each in itertools.islice(sampler.onward(step), 1)
    )


def _with_key(key: Any, most: int, _: int, pairs: Iterator[Any]) -> dict[int, Any]:
    found = ((at, pair[1]) for at, pair in enumerate(pairs) if pair[0] == key)
    return dict(itertools.islice(found, most))


def _examples(sampler: Sampler, step: Step, *keys: Any) -> Records:
    if sampler.failing:
        return sampler.failing.sample
    run, stage, found = sampler.run, sampler.stage_of[step.id], Records()
    for side, key in zip(step.parents, keys, strict=True):
        records = Records(run.scan(stage, functools.partial(_with_key, key, 2), side))
        found |= run.tracer.backward(stage, records.slice(0, 2)).inputs.slice(0, 2)
    return found


def _wants_pairs(sampler: Sampler, step: Step, key: Any) -> bool:
    """Follows the pairs of one key as far as the next shuffle."""
    run, stage = sampler.run, sampler.stage_of[step.id]
    sources = ({e.id for e in run.plan.upto(side) if not e.parents} for side in step.parents)
    if next(sources) == next(sources):
        return True
    ask = functools.partial(_with_key, key, PAIRED)
    left, right = (
        [value for each in run.scan(stage, ask, side).values() for value in each.values()]
        for side in step.parents
    )
    steps = list(sampler.onward(step))
    pairs = [[(key, (one, other)) for other in right] for one in left]
    every = [pair for row in pairs for pair in row]
    if steps and isinstance(steps[-1].operator, Combine):
        once, twice = (list(map(show, pipe(steps, every * n))) for n in (1, 2))
        if once == twice:  # as for a maximum, or `distinct`
            return True
    mapping = list(itertools.takewhile(lambda each: isinstance(each.operator, Each), steps))
    following = sampler.children(mapping[-1] if mapping else step)
    is_keyed = any(isinstance(each.operator, Combine | Route) for each in following)

    def groups(pair: Any) -> tuple[str, ...]:
        """Returns the keys that the pair goes on under, which are blank if no shuffle follows."""
        return tuple(show(each[0]) if is_keyed else "" for each in pipe(mapping, [pair]))

    by_left = [[groups(pair) for pair in row] for row in pairs]
    sides = by_left, [list(column) for column in zip(*by_left, strict=True)]
    depends_on_both = all(any(len(set(row)) > 1 for row in side) for side in sides)
    return depends_on_both or any(all(map(_is_once_in_each, side)) for side in sides)


def _is_once_in_each(groups: list[tuple[str, ...]]) -> bool:
    """Whether the pairs that one record is part of never go to the same group."""
    return max(Counter(each for own in groups for each in own).values(), default=0) <= 1
