"""Another column of the same type. One that the job never reads is the likeliest."""

from collections.abc import Iterator
from dataclasses import replace

from ....analyzer.logical.expressions import Expression, Reference
from ....analyzer.logical.functions import is_aggregate
from ....analyzer.logical.nodes import Aggregate, LogicalPlan
from ..mutations import Mutation, Target

ALIKE = 4  # columns that are tried in place of one
ORPHANED = 1.5  # added if afterwards nothing reads a column that the job computes


def other_column(target: Target) -> Iterator[Mutation]:
    column, parent, clues, node = target
    if not (isinstance(column, Reference) and (own := clues.types.get(column.name))):
        return
    name = column.name
    alike = (
        n for n, kind in clues.types.items() if kind == own or (kind.is_number and own.is_number)
    )
    taken = {name, *_keys(node, parent)}
    others = sorted((e for e in alike if e not in taken), key=clues.unread_score, reverse=True)
    is_only_use = name in clues.computed and clues.mentions[name] <= 2  # beside its definition
    for rank, other in enumerate(others[:ALIKE]):
        size = 2.4 + 0.2 * rank - clues.unread_score(other) + ORPHANED * is_only_use
        yield Mutation("variable", size, column, replace(column, name=other))


def _keys(node: LogicalPlan, parent: object) -> list[str]:
    """Returns the keys of an aggregate's groups, which it would make no sense to aggregate."""
    is_merged = isinstance(parent, Expression) and is_aggregate(parent)
    keys = node.keys if is_merged and isinstance(node, Aggregate) else ()
    return [each.name for each in keys if isinstance(each, Reference)]
