"""Another type of join."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.nodes import JoinOn, JoinType
from ..mutations import Mutation, Target

_LIKELIEST: tuple[JoinType, ...] = ("left", "inner", "right", "full")
_OPPOSITES: dict[JoinType, JoinType] = {"semi": "anti", "anti": "semi"}
_OPTIONAL: dict[JoinType, tuple[int, ...]] = {"left": (1,), "right": (0,), "full": (0, 1)}


def other_join(target: Target) -> Iterator[Mutation]:
    """A side whose columns nothing reads is there to filter, and an outer join would undo that."""
    if not isinstance(join := target.part, JoinOn):
        return
    if opposite := _OPPOSITES.get(join.how):
        yield Mutation("negation", 1.5, join, replace(join, how=opposite))
        return
    filtering = set(target.clues.unread_inputs).difference(_OPTIONAL.get(join.how, ()))
    for rank, how in enumerate(_LIKELIEST):
        if how != join.how and filtering.isdisjoint(_OPTIONAL.get(how, ())):
            yield Mutation("join", 2 + 0.5 * rank, join, replace(join, how=how))
