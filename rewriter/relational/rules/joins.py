"""Another type of join."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.nodes import JoinOn, JoinType
from ..mutations import Mutation, Target

_LIKELIEST: tuple[JoinType, ...] = ("left", "inner", "right", "full")
_OPPOSITES: dict[JoinType, JoinType] = {"semi": "anti", "anti": "semi"}


def other_join(target: Target) -> Iterator[Mutation]:
    if isinstance(join := target.part, JoinOn):
        if opposite := _OPPOSITES.get(join.how):
            yield Mutation("negation", 1.5, join, replace(join, how=opposite))
        for rank, how in enumerate(_LIKELIEST):
            if how != join.how:
                yield Mutation("join", 2 + 0.5 * rank, join, replace(join, how=how))
