"""A descending order, where none was named."""

from collections.abc import Iterator

from ....analyzer.logical.expressions import Expression, Over, apply
from ....analyzer.logical.functions import is_direction
from ....analyzer.logical.nodes import OrderBy
from ..mutations import Mutation, Target


def descending(target: Target) -> Iterator[Mutation]:
    key = target.part
    if isinstance(key, Expression) and is_sort_key(target) and not is_direction(key):
        yield Mutation("direction", 1.6, key, apply("desc", key))


def is_sort_key(target: Target) -> bool:
    key, parent, _, _ = target
    return isinstance(parent, OrderBy) or (isinstance(parent, Over) and key in parent.order)
