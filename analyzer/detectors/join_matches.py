"""A join that matches nothing, or whose keys repeat on both sides and multiply its rows."""

import functools
import re
from collections.abc import Sequence
from typing import Any

from ..display import show
from ..logical.nodes import LogicalPlan
from ..mismatches import closest, contrast, is_null, normal
from ..verdict import Evidence
from .hazard import Hazard
from .observations import JoinCounts

GROWTH = 2  # a join that blows up makes at least this many times the rows of its larger side
REPEATS = 5  # and some key comes this often on both sides, as a stray duplicate does not
COMPARED = 20  # keys for which a similar one is looked for


def detect(seen: JoinCounts, plan: LogicalPlan) -> Hazard | None:
    if not all(seen.sizes):
        return None
    return _many_to_many(seen) if seen.pairs else _nothing(seen)


def _many_to_many(seen: JoinCounts) -> Hazard | None:
    assert seen.busiest
    key, left, right = seen.busiest
    if seen.pairs < GROWTH * max(seen.sizes) or min(left, right) < REPEATS or seen.wants_pairs():
        return None
    return Hazard(
        "a join is many-to-many",
        f"a many-to-many join makes {seen.pairs:,} rows of {seen.sizes[0]:,} and {seen.sizes[1]:,}",
        seen.where,
        [f"the key {show(key, 60)} has {left:,} rows and {right:,}, which give {left * right:,}"],
        ["Each row is repeated for every match. A key may be missing, or a side not yet grouped."],
        seen.examples(key, key),
        Evidence.PLAIN_FAULT,
    )


def _nothing(seen: JoinCounts) -> Hazard | None:
    left, right = seen.keys()
    known = {normal(each): each for each in right if not is_null(each)}
    near = next(((key, known[normal(key)]) for key in left if normal(key) in known), None)
    # A table of exceptions, such as refunds, may well have none that apply.
    is_alike = seen.has_default and not {*map(_form, left)}.isdisjoint(map(_form, right))
    if (seen.may_match_nothing or is_alike) and not near:
        return None
    one, other = near or _nearest(left, right)
    facing = contrast(one, other) if near and one != other else show(other, 80)
    return Hazard(
        "a join matches nothing",
        f"a join matches none of {seen.sizes[0]:,} rows with any of {seen.sizes[1]:,}",
        seen.where,
        [f"the left side has the key {show(one, 80)}, and the right side {facing}"],
        inputs=seen.examples(one, other),
        evidence=Evidence.PLAIN_FAULT,
        may_follow=True,
    )


def _form(key: Any) -> str:
    """Returns the same for keys that differ only in their letters and digits."""
    forms = {"[a-z]+": "a", "[A-Z]+": "A", "[0-9]+": "9"}
    return functools.reduce(lambda text, each: re.sub(each, forms[each], text), forms, repr(key))


def _nearest(left: Sequence[Any], right: Sequence[Any]) -> tuple[Any, Any]:
    left, right = ([key for key in side if not is_null(key)] or side for side in (left, right))
    pairs = ((key, other) for key in left[:COMPARED] for other in closest(key, right))
    return next(pairs, (left[0], right[0]))
